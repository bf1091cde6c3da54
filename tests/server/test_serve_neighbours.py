"""No one client, query or reader of the log stops the others, or takes the server's memory."""

import concurrent.futures
import contextlib
import gzip
import http.client
import os
import re
import socket
import subprocess
import time
from pathlib import Path

from harness import PROFDB, SANITIZED, TIMEOUT
from server import ServerCase, pprof, read_answer, wait_until

MOST_MEMORY = 150 << 20
# Left to run, the work that this caps takes many minutes.
SOON = 20
DOUBLE = ' | rename "(?s).+" to "$0$0"'


def head(path, length):
    return f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n".encode()


class Costs(ServerCase):
    def assert_small(self, server):
        if not SANITIZED:
            self.assertLess(server.peak_memory(), MOST_MEMORY)

    def test_rename_cannot_grow_names_without_end(self):
        server = self.serve()
        self.ok(server.post("/api/ingest", "a 1\n", label="size=one"))
        many = "".join(f"function{i} 1\n" for i in range(5000))
        self.ok(server.post("/api/ingest", many, label="size=many"))
        self.refused(server.post("/api/query", '{size="one"}' + DOUBLE * 40), 422, "64 KiB")
        self.refused(server.post("/api/query", '{size="many"}' + DOUBLE * 40), 422, "all names")
        parts = [(f"function{i}", [1], {"e": f"{e}"}) for e in range(60) for i in range(100)]
        self.ok(server.post("/api/ingest", pprof(["cpu:ns"], parts), label="size=parts"))
        each = '{size="parts"}' + DOUBLE * 12 + " | each e | top 100"
        self.refused(server.post("/api/query", each), 422, "all names")
        at_once = '{size="one"}' + DOUBLE * 16 + f' | rename ".+" to "{"$0" * 100_000}"'
        self.refused(server.post("/api/query", at_once), 422, "64 KiB")
        self.assertEqual(server.query('{size="one"}' + DOUBLE * 16)["rows"][0]["name"], "a" * 65536)
        self.assert_small(server)

    def test_a_query_has_a_budget_of_memory(self):
        server = self.serve("--max-query-memory", "2M")
        self.ok(server.post("/api/ingest", "".join(f"f{i};g 1\n" for i in range(30_000))))
        for _ in range(3):
            self.refused(server.get("/api/query", q="{} | tree"), 422, "--max-query-memory")
            self.assertEqual(len(server.query("{} | profiles")["rows"]), 1)

    def test_a_result_is_refused_while_it_is_written(self):
        """The tree is small, and its folded text would take 500 MB."""
        server = self.serve("--max-result", "1M")
        stack = ";".join(["f"] * 1000)
        self.ok(server.post("/api/ingest", "".join(f"{stack};g{i} 1\n" for i in range(500))))
        long_names = f'{{}} | rename "^f$" to "{"f" * 1000}"'
        for form in ("folded", "json", "csv", "html"):
            answer = server.post("/api/query", long_names + " | tree 9999", format=form)
            self.refused(answer, 422, "--max-result")
        self.assert_small(server)

    def test_the_parts_of_each_count_towards_the_result(self):
        server = self.serve("--max-result", "1M")
        stack = ";".join(f"{i}{'f' * 60_000}" for i in range(5))
        parts = [(stack, [1], {"e": f"{e}"}) for e in range(600)]
        self.ok(server.post("/api/ingest", pprof(["cpu:ns"], parts)))
        self.refused(server.post("/api/query", "{} | names raw | each e"), 422, "--max-result")
        self.assert_small(server)

    def test_a_large_pprof_result_is_packed_in_pieces_to_the_same_content(self):
        self.profdb("ingest", "-", stdin="".join(f"{i}{'f' * 60_000} 1\n" for i in range(100)))
        served = self.ok(self.serve().get("/api/query", q="{}", format="pprof")).body
        printed = self.profdb("query", "{}", "--format", "pprof", binary=True).stdout
        self.assertTrue(gzip.decompress(served) == gzip.decompress(printed))

    def test_the_limit_on_a_regex_holds_for_a_whole_name(self):
        self.profdb("ingest", "-", stdin=f"{'a' * 4000} 1\n")
        long_list = "|".join(f"pod-{i:06}" for i in range(1200))
        for pattern in (r"\\w*\\w*[#%]{2}", r"\\w*\\w*[#%]{2}|" + long_list):
            for stage in (f'focus "{pattern}"', f'rename "{pattern}" to "x"'):
                self.assertIn("steps", self.profdb("query", "{} | " + stage, status=2).stderr)
        for pattern in (r"\\w+[#%]|a$", "^a+$|" + long_list):
            self.assertEqual(self.query(f'{{}} | focus "{pattern}"')["rows"][0]["self"], 1)


class Stopping(ServerCase):
    """The regex stays under its limit on each of many values of one profile."""

    SLOW = b'{span=~"(a|aa)+"} | top 1'

    def setUp(self):
        super().setUp()
        samples = [("f", [1], {"span": f"{'a' * 27}{i}"}) for i in range(10_000)]
        self.profdb("ingest", "-", stdin=pprof(["cpu:nanoseconds"], samples))
        self.started = time.monotonic()

    def tearDown(self):
        self.assertLess(time.monotonic() - self.started, SOON)

    def test_at_the_deadline(self):
        self.refused(self.serve("--query-timeout", "200ms").post("/api/query", self.SLOW), 504)

    def test_when_the_client_leaves_running_or_waiting(self):
        server = self.serve("--query-timeout", "1h", "--max-queries", "1")
        with server.socket() as running:
            running.sendall(head("/api/query", len(self.SLOW)) + self.SLOW)
            server.wait_for("queries", 1)
            with server.socket() as waiting:
                waiting.sendall(head("/api/query", len(self.SLOW)) + self.SLOW)
                server.wait_for("queries", 2)
            server.wait_for("queries", 1)
        server.wait_for("queries", 0)


class Clients(ServerCase):
    def test_more_clients_than_places_lose_nothing(self):
        server = self.serve("--max-connections", "8")

        def upload(pod):
            client = http.client.HTTPConnection("127.0.0.1", server.port, TIMEOUT)
            self.addCleanup(client.close)
            for second in range(1, 4):
                client.request(
                    "POST", f"/api/ingest?label=pod={pod}&time={1767225600 + second}", b"a 1\n"
                )
                with client.getresponse() as answer:
                    self.assertEqual(answer.status, 200, answer.read())

        with concurrent.futures.ThreadPoolExecutor(100) as pool:
            list(pool.map(upload, range(100)))
        self.assertEqual(server.query("{}")["set"]["total"], 300)

    def test_silent_connections_give_way(self):
        server = self.serve("--max-connections", "4", "--client-timeout", "1h")
        with contextlib.ExitStack() as stack:
            silent = [stack.enter_context(server.socket()) for _ in range(4)]
            self.ok(server.post("/api/ingest", b"a 1\n"))
            self.assertEqual(silent[0].recv(1), b"")
            silent[3].sendall(head("/api/ingest", 4) + b"b 1\n")
            self.ok(read_answer(silent[3]))

    def test_an_upload_that_stalls_near_its_end_is_dropped(self):
        server, piece = self.serve("--client-timeout", "1s"), bytes(32 << 20)
        with server.socket() as client:
            client.sendall(head("/api/ingest", len(piece) + 1) + piece)
            self.assertEqual(client.recv(1), b"")
        server.wait_for("held_bytes", 0)

    def test_an_answer_goes_on_only_while_it_is_read(self):
        server = self.serve("--client-timeout", "1s")
        self.profdb("ingest", "-", stdin="".join(f"{i}{'f' * 60_000} 1\n" for i in range(200)))
        ask = head("/api/query?format=folded", 2) + b"{}"
        with server.socket() as stalled, server.socket() as slow:
            for client in (stalled, slow):
                client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 17)
                client.sendall(ask)
            answer = http.client.HTTPResponse(slow)
            answer.begin()
            size = 0
            while piece := answer.read(1 << 19):
                size += len(piece)
                time.sleep(0.1)
            self.assertEqual(size, int(answer.headers["Content-Length"]))
            server.wait_for("held_bytes", 0)

    def test_a_log_that_nobody_reads_holds_no_thread(self):
        command = [PROFDB, "serve", "--listen", "127.0.0.1:0"]
        with subprocess.Popen(command, env=self.env, stderr=subprocess.PIPE) as server:
            try:
                port = int(re.findall(rb":(\d+)$", server.stderr.readline())[0])
                for _ in range(400):
                    self.touch(port, "/" + "x" * 300)
                tasks = Path(f"/proc/{server.pid}/task")
                wait_until(lambda: len(list(tasks.iterdir())) < 10, "the threads to end")
                os.set_blocking(server.stderr.fileno(), False)

                def says_so():
                    self.touch(port, "/ready")
                    return b"lines dropped" in (server.stderr.read() or b"")

                wait_until(says_so, "a count of what was dropped")
            finally:
                server.terminate()
        self.assertEqual(server.returncode, 0)

    def test_a_terminal_that_nobody_reads_does_not_keep_the_server_from_ending(self):
        screen, terminal = os.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        command = [PROFDB, "serve", "--listen", "127.0.0.1:0"]
        with subprocess.Popen(command, env=self.env, stderr=terminal) as server:
            try:
                port = int(re.findall(rb":(\d+)\s*$", os.read(screen, 999))[0])
                for _ in range(400):
                    self.touch(port, "/" + "x" * 300)
                server.terminate()
                self.assertEqual(server.wait(SOON), 0)
            finally:
                server.kill()

    def touch(self, port, path):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, TIMEOUT)) as client:
            client.request("GET", path)
            client.getresponse().read()
