"""The OpenTelemetry Collector's own HTTP exporter sends to our server: `make test-collector`."""

import re
import subprocess
from pathlib import Path

from harness import ROOT, TIMEOUT
from server import ServerCase, wait_until

PROGRAM = ROOT / "build/interop/collector"
TOKEN = "only-for-this-test"


def setUpModule():
    command = ["go", "build", "-buildvcs=false", "-o", PROGRAM, "."]
    subprocess.run(command, cwd=Path(__file__).parent, check=True, timeout=1800)


class Collector(ServerCase):
    def setUp(self):
        super().setUp()
        self.server = self.serve("--token-file", self.write("token", TOKEN))

    def start(self, shape, encoding="proto", compression="gzip", token=TOKEN):
        command = [PROGRAM, self.server.url, encoding, compression, token, shape]
        process = subprocess.Popen(
            command, env=self.env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        self.addCleanup(process.kill)
        return process

    def send(self, *args, status=0, **options):
        """Gives what the exporter logged."""
        process = self.start(*args, **options)
        said = process.communicate(timeout=TIMEOUT)[0]
        self.assertEqual(process.returncode, status, said)
        return said

    def folded(self, selector):
        return self.profdb("query", selector, "--format", "folded").stdout

    def test_every_encoding_and_compression(self):
        for encoding in ("proto", "json"):
            for compression in ("gzip", "zstd", "none"):
                self.assertNotIn("warn", self.send("good", encoding, compression))
        self.assertEqual(
            sorted(self.folded('cpu{service="shop", version="1.2", pod="shop-0"}').splitlines()),
            [f"main;encode {6 * 330_000_000}", f"main;price {6 * 900_000_000}"],
        )
        bare = self.folded('cpu{service="worker", pid="7"}')
        self.assertRegex(bare, rf"^.*worker.* {6 * 150_000_000}\n$")

    def test_it_hears_of_partial_success(self):
        for encoding in ("proto", "json"):
            said = self.send("partly-bad", encoding)
            self.assertRegex(said, r'Partial success.*stack 999.*"dropped_\w+":1')

    def test_it_does_not_retry_a_refusal(self):
        self.assertRegex(self.send("bad", status=1), "Permanent error.*400.*stack 999")
        self.assertRegex(self.send("good", token="wrong", status=1), "Permanent error.*401")
        wait_until(lambda: self.server.log.count("POST") == 2, "two requests in the log")

    def test_it_retries_while_the_database_is_away(self):
        self.db.rename(self.dir / "away")
        process = self.start("good")
        wait_until(lambda: re.search("POST .* 503", self.server.log), "a refusal")
        (self.dir / "away").rename(self.db)
        said = process.communicate(timeout=TIMEOUT)[0]
        self.assertEqual(process.returncode, 0, said)
        self.assertIn("main;price 900000000", self.folded('cpu{service="shop"}'))
