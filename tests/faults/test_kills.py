"""kill -9 at random moments, and several processes at once."""

import collections
import concurrent.futures
import contextlib
import http.client
import re
import shutil
import signal
import subprocess
import threading
import time

from faults import FaultCase, folded, numbers_in, sized, tell, time_of
from harness import PROFDB, TIMEOUT

KILLS = sized(2, 200)  # of each kind
MOST_PROFILES = 64


class Kills(FaultCase):
    def setUp(self):
        super().setUp()
        self.next = 0
        self.stored = set()
        self.window = 0.02
        self.outcomes = collections.Counter()

    def fresh(self, count):
        self.next += count
        return range(self.next - count, self.next)

    def start(self, *args):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
        return subprocess.Popen([PROFDB, *map(str, args)], env=self.env, **streams)

    def kill(self, process):
        """Gives its output. The window follows how long the work takes on this machine."""
        time.sleep(self.dice.uniform(0, self.window))
        process.kill()
        output = process.stdout.read()
        process.stdout.close()
        self.assertIn(process.wait(TIMEOUT), (0, -signal.SIGKILL))
        self.window *= 1.08 if process.returncode else 0.7
        self.outcomes["killed" if process.returncode else "ended first"] += 1
        return output

    def top_up(self, least):
        if len(self.stored) < least:
            numbers = self.fresh(least)
            self.profdb(*self.files(numbers))
            self.stored |= set(numbers)

    def repeat(self, what, attempt):
        """`attempt` gives the profiles that must be there afterwards, and those that may."""
        self.top_up(1)
        while self.outcomes["killed"] < KILLS:
            if len(self.stored) > MOST_PROFILES:
                self.profdb("delete", f"{{run<{self.next - 40}}}", "--yes")
                self.stored = {n for n in self.stored if n >= self.next - 40}
            must, may = attempt()
            self.stored = self.held()
            self.assertEqual((must - self.stored, self.stored - may), (set(), set()))
        tell(what, self.outcomes)

    def test_ingest(self):
        def attempt():
            if self.dice.random() < 0.1:  # so that creation is interrupted too
                shutil.rmtree(self.db)
                self.stored = set()
            numbers = self.fresh(16)
            listed = self.kill(self.start(*self.files(numbers), "--verbose"))
            if not (self.db / "data.mdb").exists():
                self.top_up(1)
            acknowledged = set(map(int, re.findall(r"run=(\d+) ", listed)))
            return self.stored | acknowledged, self.stored | set(numbers)

        self.repeat("ingest", attempt)

    def test_roll_up(self):
        def attempt():
            self.top_up(40)
            numbers = self.fresh(8)
            process = self.start(*self.files(numbers), "--verbose")
            for _ in numbers:  # all are stored, so it has turned to their buckets
                process.stdout.readline()
            self.kill(process)
            return (self.stored | set(numbers),) * 2

        self.repeat("roll-up", attempt)

    def test_delete(self):
        def attempt():
            self.top_up(40)
            bound = self.dice.choice(sorted(self.stored))
            report = self.kill(self.start("delete", f"{{run<={bound}}}", "--yes"))
            kept = {n for n in self.stored if n > bound}
            untouched = not report and self.json("stats")["profiles"] != len(kept)
            return (self.stored if untouched else kept,) * 2

        self.repeat("delete", attempt)

    def test_compact(self):
        def attempt():
            self.top_up(len(self.stored) + 1 if len(self.stored) < 8 else 40)
            oldest = min(self.stored)
            self.profdb("delete", f"{{run={oldest}}}", "--yes")
            self.assertFalse((self.db / "data.mdb.new").exists())
            self.kill(self.start("compact"))
            return (self.stored - {oldest},) * 2

        self.repeat("compact", attempt)

    def test_compact_beside_a_server(self):
        server, unfinished = self.serve(), self.db / "data.mdb.new"

        def send(numbers):
            for n in numbers:
                self.ok(server.post("/api/ingest", folded(n), label=f"run={n}", time=time_of(n)))

        def attempt():
            numbers = self.fresh(4)
            send(numbers[:2])
            unfinished.unlink(missing_ok=True)
            process = self.start("compact")
            while process.poll() is None and not unfinished.exists():  # the server makes way
                time.sleep(0.001)
            with concurrent.futures.ThreadPoolExecutor(1) as pool:
                waiting = pool.submit(send, numbers[2:])
                self.kill(process)
                waiting.result()
            return (self.stored | set(numbers),) * 2

        self.repeat("compact beside a server", attempt)

    def test_serve(self):
        def send(server, numbers, acknowledged):
            with contextlib.suppress(OSError, http.client.HTTPException):
                for n in numbers:
                    labels = [f"run={n}", f"service=s{n % 2}"]
                    answer = server.post("/api/ingest", folded(n), label=labels, time=time_of(n))
                    if answer.status == 200:
                        acknowledged.add(n)

        def attempt():
            server, acknowledged, numbers = self.serve(), set(), self.fresh(60)
            clients = [
                threading.Thread(target=send, args=(server, numbers[i::3], acknowledged))
                for i in range(3)
            ]
            for client in clients:
                client.start()
            time.sleep(self.dice.uniform(0, 0.04))
            server.stop(signal.SIGKILL)
            for client in clients:
                client.join()
            self.outcomes.update(killed=1, acknowledged=len(acknowledged))
            return self.stored | acknowledged, self.stored | set(numbers)

        self.repeat("serve", attempt)


class Crowd(FaultCase):
    size = 1000

    def test_writers_and_readers_while_the_map_grows(self):
        self.env["PROFDB_MAP_SIZE"] = "1"
        writers, rounds = 3, sized(3, 8)
        numbers = range(writers * rounds * 8)
        ingests = [self.files(numbers[at : at + 8]) for at in numbers[::8]]
        server, done = self.serve(), threading.Event()
        reads = collections.Counter()

        def write(index):
            for args in ingests[index::writers]:
                self.profdb(*args)

        def read(name, ask):
            while not done.wait(0.01):
                if text := ask():
                    self.assert_sum(text, numbers_in(text))
                    reads[name] += 1

        def ask_server():
            answer = server.get("/api/query", q="{}", format="folded")
            self.assertLess(answer.status, 500, answer.text)
            return answer.status == 200 and answer.text

        def ask_command():
            self.profdb("verify")
            answer = self.profdb("query", "{}", "--format", "folded", status=None)
            self.assertRegex(answer.stderr, "^$|match")
            return answer.stdout

        with concurrent.futures.ThreadPoolExecutor(writers + 2) as pool:
            readers = [
                pool.submit(read, "served", ask_server),
                pool.submit(read, "by command", ask_command),
            ]
            try:
                list(pool.map(write, range(writers)))
            finally:
                done.set()
            for reader in readers:
                reader.result()
        self.assertGreater(self.file_size(), 1 << 20)  # the least that is mapped
        self.assertEqual(self.held(), set(numbers))
        self.assert_sum(ask_server(), numbers)
        tell("crowd", {**reads, "profiles": len(numbers), "MiB": self.file_size() >> 20})
