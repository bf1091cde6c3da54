"""Several servers on one database, which know nothing of each other."""

import random
import threading
import time
from functools import partial

from clickhouse import ClickHouseCase, at_once, long
from harness import TIMEOUT
from server import PUSH, Server, pprof, push_request

T = 1767225000  # ten minutes before a midnight
TICK = 10**7  # what a sample counts as in Pyroscope's /ingest
HEAP = ["alloc_objects:count", "alloc_space:bytes", "inuse_objects:count", "inuse_space:bytes"]


def heap(minute, **allocated):
    samples = [(f"main;{name}", [n, n, 1, 7]) for name, n in allocated.items()]
    return pprof(HEAP, samples, T + 60 * minute, "space:bytes")


class Servers(ClickHouseCase):
    def pair(self):
        """Two servers, and `race`, which has both look before either commits."""
        proxy = self.proxy()
        servers = [self.serve(), self.serve()]

        def race(*bodies, route="/api/ingest", **parameters):
            meeting, met = threading.Barrier(2, timeout=TIMEOUT), threading.Event()

            def behave(request):
                if request.statement.startswith("INSERT INTO profiles FORMAT") and not met.is_set():
                    meeting.wait()
                    met.set()
                request.relay()

            proxy.behave = behave
            posts = [partial(s.post, route, b, **parameters) for s, b in zip(servers, bodies)]
            for answer in at_once(*posts):
                self.ok(answer)

        return servers, race

    def totals(self, server, selector):
        """Of each profile, oldest first."""
        return [row["total"] for row in reversed(server.query(f"{selector} | profiles")["rows"])]

    def test_an_upload_that_reaches_two_at_once_counts_once(self):
        servers, race = self.pair()
        race("main;timed 3", "main;timed 3", time=T)
        race("main;timeless 40", "main;timeless 40")
        self.ok(servers[1].post("/api/ingest", "main;timeless 40"))
        self.assertEqual(self.stacks("{}"), {"main;timed": 3, "main;timeless": 40})

    def test_snapshots_that_reach_two_at_once_give_the_increases(self):
        servers, race = self.pair()
        race(heap(0, a=100), heap(3, a=180, b=9), label="pod=p")
        race(heap(2, a=170, b=5), heap(1, a=150), label="pod=p")
        self.assertEqual(self.totals(servers[0], "alloc_space"), [0, 50, 25, 14])

    @long
    def test_snapshots_in_any_order_over_three_servers(self):
        servers = at_once(*[partial(self.serve_as, name) for name in "abc"])
        # The process restarts before the seventh.
        sizes = [100, 150, 170, 200, 300, 340, 30, 35, 45, 60, 61, 90]
        uploads = [(pod, minute) for pod in "pq" for minute in range(len(sizes))] * 2
        random.Random(1).shuffle(uploads)

        def send(server, share):
            for pod, minute in share:
                body = heap(minute, a=sizes[minute])
                while server.post("/api/ingest", body, label=f"pod={pod}").status == 503:
                    pass

        at_once(*[partial(send, servers[i % 3], uploads[i::12]) for i in range(12)])
        for pod, server in zip("pq", servers):
            self.assertEqual(
                self.totals(server, f'alloc_space{{pod="{pod}"}}'),
                [0, 50, 20, 30, 100, 40, 30, 5, 10, 15, 1, 29],
            )
        self.assertEqual(self.stacks("alloc_space"), {"main;a": 2 * 330})
        self.profdb("verify")

    def serve_as(self, name):
        """For servers that start at once, and so all make the schema."""
        server = Server([], self.dir / name, env=self.env, cwd=self.dir)
        self.addCleanup(lambda: self.assertEqual(server.stop(), 0, server.log))
        return server

    @long
    def test_pyroscopes_retry_to_another_server_counts_once(self):
        push = push_request(({"__name__": "process_cpu"}, pprof(["n:count"], [("a", [5])], T)))
        for server in self.serve(), self.serve():
            self.ok(server.call(PUSH, push))
            self.ok(server.post("/ingest", "b 1", name="app", **{"from": T}))
        self.assertEqual(len(self.query("{} | profiles")["rows"]), 2)

    def test_pyroscopes_upload_with_no_time_counts_once(self):
        servers, race = self.pair()
        race("together 3", "together 3", route="/ingest", name="app")
        for server in servers:
            self.ok(server.post("/ingest", "in_turn 40", name="app"))
        self.assertEqual(self.stacks("{}"), {"together": 3 * TICK, "in_turn": 40 * TICK})

    @long
    def test_equal_captures_with_no_time_are_not_retries(self):
        first, second = self.serve(), self.serve()
        self.ok(first.post("/ingest", "a 1", name="app", **{"from": int(time.time()) - 90}))
        self.ok(second.post("/ingest", "a 1", name="app"))
        self.ok(first.post("/ingest", "a 1", name="app{pod=other}"))
        self.assertEqual(self.stacks("{}"), {"a": 3 * TICK})

    @long
    def test_a_browser_that_signs_in_on_one_is_known_to_all(self):
        tokens = [f"--{x}-file={self.write(x, x + '-secret')}" for x in ("token", "read-token")]
        first, second = self.serve(*tokens), self.serve(*tokens)
        stranger = self.serve(f"--token-file={self.write('other', 'other-secret')}")
        for token, writes in ("token-secret", True), ("read-token-secret", False):
            answer = first.post("/session", b"", {"Authorization": f"Bearer {token}", "Host": "lb"})
            cookie = answer.headers["Set-Cookie"].split(";")[0]
            browser = {"Cookie": cookie, "Host": "lb"}
            self.assertEqual(self.ok(second.get("/session", browser)).json["writes"], writes)
            self.refused(stranger.get("/session", browser), 401)
            for i in -48, -20, -1:
                digit = "1" if cookie[i] == "2" else "2"
                changed = cookie[:i] + digit + cookie[i:][1:]
                self.refused(second.get("/session", browser | {"Cookie": changed}), 401)
            second.post("/sign-out", b"", browser)
            self.refused(second.get("/session", browser), 401)

        # ClickHouse has the same hashes, and so can sign a key that ends when we like.
        secret = "xxh3_128('token-secret')"
        for seconds, status in (60, 200), (-60, 401):
            end = time.time_ns() + seconds * 10**9
            signature = self.sql(
                f"SELECT sipHash64Keyed((toUInt64({secret}), toUInt64(bitShiftRight({secret}, 64))),"
                f" unhex('{end.to_bytes(16, 'little').hex()}'))"
            )
            key = f"{cookie[:-48]}{end:016x}{0:016x}{int(signature):016x}"
            self.assertEqual(first.get("/session", browser | {"Cookie": key}).status, status)

    def test_many_clients_share_about_a_commit_a_second(self):
        server, start = self.serve(), time.monotonic()

        def send(client):
            for turn in range(3):
                self.ok(server.post("/api/ingest", "main 1", label=f"pod={client}", time=T + turn))

        at_once(*[partial(send, client) for client in range(24)])
        # A client that finds nobody waiting commits alone, as the first and the last may.
        self.assertLess(server.metric("commits_total"), time.monotonic() - start + 4)
        self.assertEqual(self.stacks("{}"), {"main": 72})
