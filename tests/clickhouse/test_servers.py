"""Several servers on one database, which know nothing of each other."""

import random
import threading
import time
from functools import partial

from clickhouse import ClickHouseCase, at_once, long
from harness import TIMEOUT
from server import PUSH, Server, pprof, push_request

T = 1767225000  # ten minutes before a midnight
HEAP = ["alloc_objects:count", "alloc_space:bytes", "inuse_objects:count", "inuse_space:bytes"]


def heap(minute, **allocated):
    samples = [(f"main;{name}", [n, n, 1, 7]) for name, n in allocated.items()]
    return pprof(HEAP, samples, T + 60 * minute, "space:bytes")


class Servers(ClickHouseCase):
    def pair(self):
        """Two servers, and `race`, which has both look before either commits."""
        proxy = self.proxy()
        servers = [self.serve(), self.serve()]

        def race(*bodies, **parameters):
            meeting, met = threading.Barrier(2, timeout=TIMEOUT), threading.Event()

            def behave(request):
                if request.statement.startswith("INSERT INTO profiles FORMAT") and not met.is_set():
                    meeting.wait()
                    met.set()
                request.relay()

            proxy.behave = behave
            posts = [
                partial(s.post, "/api/ingest", b, **parameters) for s, b in zip(servers, bodies)
            ]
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

    def test_many_clients_share_about_a_commit_a_second(self):
        server, start = self.serve(), time.monotonic()

        def send(client):
            for turn in range(3):
                self.ok(server.post("/api/ingest", "main 1", label=f"pod={client}", time=T + turn))

        at_once(*[partial(send, client) for client in range(24)])
        # A client that finds nobody waiting commits alone, as the first and the last may.
        self.assertLess(server.metric("commits_total"), time.monotonic() - start + 4)
        self.assertEqual(self.stacks("{}"), {"main": 72})
