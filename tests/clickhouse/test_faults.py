"""Nothing acknowledged is lost, and no failure gives a smaller total."""

import contextlib
import http.client
import itertools
import signal
import threading
import unittest
from functools import partial

from clickhouse import PASSWORD, USER, ClickHouseCase, Relay, at_once, long
from harness import SANITIZED
from server import pprof, wait_until

T = 1767225600


def stacks_of(number):
    """Stacks that no other profile has."""
    return {f"main;p{number};f{i}": number + i + 1 for i in range(5)}


def upload(server, number):
    body = "".join(f"{stack} {n}\n" for stack, n in stacks_of(number).items())
    return server.post("/api/ingest", body, label=f"pod={number % 3}", time=T + number)


class Faults(ClickHouseCase):
    own_engines = 1

    def held(self):
        """The numbers of the profiles, each of which must be whole, and there once."""
        stacks = self.stacks("{}")
        numbers = {int(stack.split(";")[1][1:]) for stack in stacks}
        self.assertEqual(stacks, {s: n for each in numbers for s, n in stacks_of(each).items()})
        return numbers

    def unavailable(self, answer, words=""):
        self.assertGreater(int(self.refused(answer, 503, words).headers["Retry-After"]), 0)

    def await_trouble(self, server, words):
        wait_until(lambda: server.get("/ready").status == 503, "it to notice")
        self.assertIn(words, server.get("/ready").text)

    def await_recovery(self, server):
        wait_until(lambda: server.get("/ready").status == 200, "it to recover")

    def write_until_killed(self, server, kill, numbers):
        """Gives the uploads that were acknowledged, and those that were not."""
        acknowledged, others = set(), set()

        def send():
            for number in numbers:
                others.add(number)
                try:
                    answer = upload(server, number)
                except (OSError, http.client.HTTPException):
                    return
                if answer.status != 200:
                    return self.unavailable(answer, "ClickHouse at")
                acknowledged.add(number)

        def strike():
            wait_until(lambda: len(acknowledged) > 1, "some commits")
            kill()

        at_once(strike, *[send] * 4)
        return acknowledged, others - acknowledged


class Kills(Faults):
    def test_clickhouse_is_killed_during_writes(self):
        server = self.serve()
        acknowledged, others = self.write_until_killed(server, self.node.kill, itertools.count())
        self.await_trouble(server, "ClickHouse at")
        self.unavailable(upload(server, 99), "ClickHouse at")
        self.unavailable(server.get("/api/query", q="{}"))
        self.assertIn("cannot reach", self.profdb("query", "{}", status=1).stderr)
        self.node.revive()
        self.await_recovery(server)
        self.assertLessEqual(acknowledged, self.held())
        for answer in at_once(*[partial(upload, server, number) for number in others]):
            self.ok(answer)
        self.assertEqual(self.held(), acknowledged | others)

    @long
    def test_a_server_that_starts_before_clickhouse(self):
        self.node.kill()
        server = self.serve("--watch", "--retain", "36500d")
        self.assertIn("cannot reach", self.refused(server.get("/ready"), 503).text)
        self.unavailable(upload(server, 0), "cannot reach")
        self.unavailable(server.get("/api/query", q="{}"), "ClickHouse at")
        self.node.revive()
        self.await_recovery(server)
        self.ok(upload(server, 1))
        self.assertEqual(self.held(), {1})
        wait_until(lambda: server.get("/api/services").json["services"], "the watcher to look")

    @long
    def test_the_server_is_killed_during_writes(self):
        numbers = itertools.count()
        for _ in range(3):
            server = self.serve()
            kill = partial(server.stop, signal.SIGKILL)
            acknowledged, _ = self.write_until_killed(server, kill, numbers)
            self.assertLessEqual(acknowledged, self.held())
        self.profdb("verify")

    @long
    def test_the_server_is_killed_after_each_insert(self):
        proxy, stored = self.proxy(), {0}
        self.ok(upload(first := self.serve(), 0))
        self.assertEqual(first.stop(), 0)
        for day, table in enumerate(("series", "frames", "nodes", "vectors", "profiles"), 1):
            server, number = self.serve(), 86400 * day

            def behave(request, server=server, table=table):
                reply = request.ask()
                if f"&query=INSERT INTO {table} " in request.url:
                    server.stop(signal.SIGKILL)
                request.answer(*reply)

            proxy.behave = behave
            self.assertRaises(OSError, upload, server, number)
            proxy.behave = Relay.relay
            self.assertEqual(self.held(), stored | ({number} if table == "profiles" else set()))
            self.ok(upload(self.serve(), number))
            stored.add(number)
        self.assertEqual(self.held(), stored)
        self.profdb("verify")


class Hangs(Faults):
    @long
    def test_a_stopped_clickhouse(self):
        server = self.serve("--query-timeout", "5s")
        self.ok(upload(server, 0))
        self.node.process.send_signal(signal.SIGSTOP)
        for answer in at_once(*[partial(upload, server, number) for number in range(1, 5)]):
            self.unavailable(answer, "no reply in time")
        self.await_trouble(server, "no reply in time")
        self.node.revive()
        self.await_recovery(server)
        for number in range(1, 5):
            self.ok(upload(server, number))
        self.assertEqual(self.held(), set(range(5)))

    @long
    @unittest.skipIf(SANITIZED, "a sanitizer holds on to what is freed")
    def test_memory_stays_bounded(self):
        server = self.serve("--query-timeout", "2s")
        self.node.process.send_signal(signal.SIGSTOP)
        body = "".join(f"main;{'f' * 1000}{i} 1\n" for i in range(2000))  # 2 MB

        def send(client):
            for turn in range(40):
                answer = server.post("/api/ingest", body, label=f"pod={client}", time=T + turn)
                self.assertIn(answer.status, (429, 503))

        at_once(*[partial(send, client) for client in range(8)])
        self.assertLess(server.peak_memory(), 200 << 20)  # of the 640 MB that were sent

    def test_sigterm_ends_a_server_that_waits_for_clickhouse(self):
        proxy, ended = self.proxy(), threading.Event()
        self.addCleanup(ended.set)
        server = self.serve("--query-timeout=1h", "--client-timeout=1s", "--retain=9d", "--watch")
        waiting = []
        proxy.behave = lambda request: (waiting.append(request.statement), ended.wait())

        def ask(call):
            with contextlib.suppress(OSError, http.client.HTTPException):
                self.assertEqual(call().status, 503)

        def end():
            for words in ("FROM records", "AS horizon"):
                wait_until(lambda words=words: words in "".join(waiting), words)
            self.assertEqual(server.stop(), 0)

        calls = partial(upload, server, 0), partial(server.get, "/api/query", q="{}")
        at_once(end, *[partial(ask, call) for call in calls])


class Cuts(Faults):
    """ClickHouse has sent status 200, and then the reply breaks off."""

    def each_reply_cut(self, proxy, cut, *args, **options):
        """Runs the command with its first reply cut, then its second, and so on."""
        for nth in itertools.count():
            turns = itertools.count()

            def behave(request, nth=nth, turns=turns):
                status, body = request.ask()
                request.answer(status, *(cut(body) if next(turns) == nth else [body]))

            proxy.behave = behave
            done = self.profdb(*args, status=None, **options)
            proxy.behave = Relay.relay
            if next(turns) <= nth:
                self.assertEqual(done.returncode, 0, done.stderr)
                return
            yield done

    def check_reads(self, cut):
        samples = [("main;a", [1], {"route": "x"}), ("main;b", [2], {"route": "y"})]
        self.profdb("ingest", "-", stdin=pprof(["n:count"], samples, T))
        runs = list(self.each_reply_cut(self.proxy(), cut, "query", '{route="x"}'))
        self.assertGreater(len(runs), 5)
        for done in runs:
            self.assertEqual((done.returncode, done.stdout), (1, ""), done.stderr)
            self.assertIn("cut", done.stderr)

    def test_reads_that_seem_to_end_well(self):
        self.check_reads(lambda body: [body[:-1]])

    @long
    def test_reads_that_break_off(self):
        self.check_reads(lambda body: [body[: len(body) // 2], len(body)])

    @long
    def test_reads_with_nothing_in_them(self):
        self.check_reads(lambda body: [b""])

    @long
    def test_reads_that_end_in_an_exception(self):
        self.check_reads(lambda body: [body + b"Code: 241. DB::Exception: Memory limit exceeded"])

    @long
    def test_a_delete_that_ends_in_an_exception(self):
        self.profdb("ingest", "-", stdin="a 1")

        def behave(request):
            if not request.statement.startswith("INSERT"):
                return request.relay()
            request.answer(200, b"Code: 252. DB::Exception: Too many parts")

        self.proxy().behave = behave
        self.assertIn("cut", self.profdb("delete", "{}", "--yes", status=1).stderr)

    def test_inserts(self):
        proxy = self.proxy()
        server = self.serve()
        for number, table, done, reply in [
            (0, "nodes", False, (b"", 1)),
            (1, "vectors", False, (b"Code: 252. DB::Exception: Too many parts",)),
            (2, "profiles", True, (b"", 1)),
        ]:

            def behave(request, table=table, done=done, reply=reply):
                if f"&query=INSERT INTO {table} " not in request.url:
                    return request.relay()
                request.answer(request.ask()[0] if done else 200, *reply)

            proxy.behave = behave
            self.unavailable(upload(server, number), "cut")
            proxy.behave = Relay.relay
            self.ok(upload(server, number))
        self.assertEqual(self.held(), {0, 1, 2})


class Users(Faults):
    def test_a_read_only_user(self):
        self.ok(upload(self.serve(), 0))
        self.env |= {USER: "reader", PASSWORD: "sesame"}
        self.assertEqual(self.held(), {0})
        server = self.serve()
        self.unavailable(upload(server, 1), "readonly")
        self.await_trouble(server, "readonly")
        self.assertEqual(server.query("{} | profiles")["rows"][0]["total"], 15)
        self.assertIn("readonly", self.profdb("delete", "{}", "--yes", status=1).stderr)

    @long
    def test_a_password_that_changes_under_a_server(self):
        self.env |= {USER: "writer", PASSWORD: "sesame"}
        proxy = self.proxy()
        server = self.serve()

        def behave(request):
            request.headers.replace_header("X-ClickHouse-Key", "stale")
            request.relay()

        proxy.behave = behave
        self.unavailable(upload(server, 0), f"${PASSWORD}")
        self.await_trouble(server, "403")
        proxy.behave = Relay.relay
        self.await_recovery(server)
        self.ok(upload(server, 0))
        self.assertEqual(self.held(), {0})
        self.assertNotIn("sesame", server.log + server.get("/metrics").text)

    @long
    def test_a_table_that_refuses_rows(self):
        server = self.serve()
        self.ok(upload(server, 0))
        self.sql("ALTER TABLE vectors MODIFY SETTING parts_to_throw_insert = 1")
        self.unavailable(upload(server, 1), "Too many parts")
        self.await_trouble(server, "Too many parts")
        self.sql("ALTER TABLE vectors RESET SETTING parts_to_throw_insert")
        self.await_recovery(server)
        self.ok(upload(server, 1))
        self.assertEqual(self.held(), {0, 1})
