"""Real Go processes are scraped and fetched from. They allocate 64 MiB for each request."""

import http.client
import json
import subprocess

from harness import ROOT, TIMEOUT, needs
from server import wait_until
from target import TargetCase

PROGRAM = ROOT / "build/interop/served"
STEP = 64 << 20


@needs("go")
class Go(TargetCase):
    @classmethod
    def setUpClass(cls):
        source = ROOT / "tests/interop/programs/served.go"
        subprocess.run(["go", "build", "-o", PROGRAM, source], check=True, timeout=900)

    def start(self, address="127.0.0.1:0"):
        process = subprocess.Popen([PROGRAM, address], stdout=subprocess.PIPE)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process, process.stdout.readline().decode().strip()

    def work(self, address, times):
        for _ in range(times):
            connection = http.client.HTTPConnection(address, timeout=TIMEOUT)
            connection.request("GET", "/work")
            self.assertEqual(connection.getresponse().status, 200)
            connection.close()

    def allocated(self, address):
        return self.total(f'alloc_space{{instance="{address}"}} | focus "main.allocate"')

    def await_allocated(self, address, steps):
        wait_until(lambda: self.allocated(address) == steps * STEP, f"{steps} allocations")

    def test_scraping_through_restarts(self):
        (process, first), (_, second) = self.start(), self.start()
        self.work(first, 2)
        file = self.write("t", json.dumps([{"targets": [first, second], "labels": {"job": "go"}}]))
        flags = ["--scrape", file, "--scrape-interval", "1s"]
        server = self.serve(*flags)
        self.await_allocated(first, 0)  # what came before the first scrape is only a base
        self.await_allocated(second, 0)
        self.work(first, 1)
        self.work(second, 2)
        self.await_allocated(first, 1)
        self.await_allocated(second, 2)

        self.assertEqual(server.stop(), 0)
        self.work(first, 2)
        server = self.serve(*flags)
        self.await_allocated(first, 3)

        process.kill()
        wait_until(lambda: 'cause="connection"} 1' in server.get("/metrics").text, "the cause")
        process.wait()
        self.start(first)
        self.work(first, 1)
        self.await_allocated(first, 4)
        for kind, name in (
            ("cpu", "main.spin"),
            ("goroutine", "main.spin"),
            ("block:delay", "main.contend"),
            ("mutex:delay", "main.contend.func1"),
        ):
            selector = f'{kind}{{service="go"}} | focus "{name}"'
            wait_until(lambda selector=selector: self.total(selector), selector)

    def test_urls(self):
        _, address = self.start()
        heap = f"http://{address}/debug/pprof/heap"
        self.work(address, 2)
        self.profdb("ingest", heap)
        self.work(address, 1)
        self.profdb("ingest", heap)
        self.assertEqual(self.allocated(address), STEP)
        index = self.profdb("ingest", f"http://{address}/debug/pprof", status=1)
        self.assertIn("an HTML page", index.stderr)
