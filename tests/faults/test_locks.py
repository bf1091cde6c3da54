"""Processes that open, leave and reopen one database. Some are played by taking the locks that
docs/format.md describes."""

import concurrent.futures
import contextlib
import fcntl
import os
import shutil
import signal
import subprocess
import sys
import time
import unittest
from pathlib import Path

from faults import FaultCase, folded
from harness import PROFDB, TIMEOUT
from server import Server, wait_until

NOBODY = 65534
WANTED_ALONE = 2


class LockFile(FaultCase):
    def ingest_behind_a_failed_opener(self, number):
        """A share of LMDB's lock stands for one who waited, so that nobody resets the file."""
        with open(self.db / "lock.mdb", "rb") as lock:
            fcntl.lockf(lock, fcntl.LOCK_SH, 1)
            command = [PROFDB, *self.files([number])]
            ingest = subprocess.Popen(command, env=self.env, stderr=subprocess.DEVNULL)
            with contextlib.suppress(subprocess.TimeoutExpired):
                ingest.wait(0.5)
        self.assertEqual(ingest.wait(TIMEOUT), 0)

    def test_a_process_that_fails_while_it_opens_costs_others_no_profile(self):
        data = self.db / "data.mdb"
        self.profdb(*self.files([0]))
        for number in (8, 16, 24):  # of one quarter of an hour, so each ingest is one commit
            whole = data.read_bytes()
            data.write_bytes(b"text " * 9999)
            self.profdb("stats", status=1)
            data.write_bytes(whole)
            self.ingest_behind_a_failed_opener(number)
            self.assertEqual(self.held(), set(range(0, number + 1, 8)))

    def test_the_lock_file_of_an_earlier_state_is_not_believed(self):
        self.profdb(*self.files([0]))
        for missed, late in [((8, 16, 24), 32), ((40,), 48)]:
            earlier = (self.db / "lock.mdb").read_bytes()
            for number in missed:
                self.profdb(*self.files([number]))
            (self.db / "lock.mdb").write_bytes(earlier)
            self.ingest_behind_a_failed_opener(late)
            self.assertEqual(self.held(), set(range(0, late + 1, 8)))

    def test_a_server_mends_one_that_is_a_commit_behind(self):
        server, last_commit = self.serve(), 48  # where LMDB notes that, after its first mutex
        self.ok(server.post("/api/ingest", folded(0)))
        with open(self.db / "lock.mdb", "r+b", buffering=0) as lock:
            earlier = os.pread(lock.fileno(), 8, last_commit)
            self.ok(server.post("/api/ingest", folded(1)))
            if os.pread(lock.fileno(), 1, last_commit)[0] != earlier[0] + 1:
                self.skipTest("LMDB's lock file is laid out otherwise here")
            os.pwrite(lock.fileno(), earlier, last_commit)
        self.ok(server.post("/api/ingest", folded(2)))
        self.assertEqual(self.held(), {0, 1, 2})

    def test_removing_it_beside_two_writers_loses_nothing(self):
        servers = [self.serve(), self.serve()]

        def send(number):
            if number % 10 == 3:
                (self.db / "lock.mdb").unlink(missing_ok=True)
            return servers[number % 2].post("/api/ingest", folded(number)).status

        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            self.assertEqual(set(pool.map(send, range(60))), {200})
        self.assertEqual(self.held(), set(range(60)))

    @unittest.skipUnless(os.getuid() == 0, "it gives files away")
    def test_root_does_not_lock_the_owner_out_of_a_backup(self):
        self.profdb(*self.files([0]))
        self.profdb("backup", "copy")
        os.chown(self.dir / "copy/data.mdb", NOBODY, NOBODY)
        self.profdb("--db", "copy", "verify")
        self.assertEqual((self.dir / "copy/lock.mdb").stat().st_uid, NOBODY)


class Restoring(FaultCase):
    """A server is running while a backup is put back."""

    def assert_refuses_after(self, restore):
        self.profdb(*self.files([0]))
        copy = shutil.copytree(self.db, self.dir / "copy")
        server = self.serve()
        # Its first round writes, and a commit that is under way would damage what is put back.
        wait_until(lambda: server.metric("upkeep_runs_total"), "a round of upkeep")
        for number in (1, 2):
            self.ok(server.post("/api/ingest", folded(number)))
        restore(copy)
        self.refused(server.post("/api/ingest", folded(3)), 503, "replaced")
        self.refused(server.get("/api/query", q="{}"), 503, "replaced")
        wait_until(lambda: "not ready" in server.log, "a line in the log")
        self.refused(server.get("/ready"), 503, "replaced")
        self.assertEqual(server.stop(), 0)
        self.assertEqual(self.held(), {0})

    def overwrite(self, copy, *names):
        for name in names:
            with open(self.db / name, "r+b") as file:
                file.write((copy / name).read_bytes())

    def test_as_a_folder(self):
        self.assert_refuses_after(lambda copy: (shutil.rmtree(self.db), copy.rename(self.db)))

    def test_as_a_file(self):
        self.assert_refuses_after(lambda copy: (copy / "data.mdb").rename(self.db / "data.mdb"))

    def test_as_the_folder_that_the_server_runs_in(self):
        self.profdb("--db", "site/db", *self.files([0]))
        server = Server(["--db", "db"], self.dir / "log", env=self.env, cwd=self.dir / "site")
        self.addCleanup(server.stop)
        shutil.copytree((self.dir / "site").rename(self.dir / "aside"), self.dir / "site")
        self.refused(server.post("/api/ingest", folded(1)), 503, "replaced")

    def test_in_place(self):
        self.assert_refuses_after(lambda copy: self.overwrite(copy, "data.mdb"))

    def test_in_place_with_its_lock_file(self):
        self.assert_refuses_after(lambda copy: self.overwrite(copy, "data.mdb", "lock.mdb"))

    def test_in_place_by_another_database_of_the_same_shape(self):
        """The server cannot always tell, but it must not mix the two call trees."""
        server = self.serve()
        self.ok(server.post("/api/ingest", "ours 1\n"))
        for count in (1, 2, 4):
            self.profdb("--db", "other", "ingest", "-", stdin=f"theirs {count}\n")
        self.overwrite(self.dir / "other", "data.mdb", "lock.mdb")
        stored = server.post("/api/ingest", "ours 8\n").status == 200
        lines = self.profdb("query", "{}", "--format", "folded").stdout.splitlines()
        self.assertEqual(sorted(lines), ["ours 8"] * stored + ["theirs 7"])


HOLD = """import fcntl, sys
file = open(sys.argv[1] + "/data.mdb", "r+b")
fcntl.lockf(file, fcntl.LOCK_EX, 1)
print(flush=True)
while sys.argv[2] == "busy":
    pass
sys.stdin.read()
"""


class WriteLock(FaultCase):
    @contextlib.contextmanager
    def writer(self, state):
        command = [sys.executable, "-c", HOLD, self.db, state]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            try:
                process.stdout.readline()
                yield process
            finally:
                process.kill()

    def test_a_long_write_is_waited_for_until_it_is_suspended(self):
        server = self.serve("--query-timeout", "1500ms")
        with concurrent.futures.ThreadPoolExecutor(1) as pool, self.writer("busy") as writer:
            upload = pool.submit(server.post, "/api/ingest", folded(0))
            self.assertFalse(concurrent.futures.wait([upload], 2.3).done)
            self.ok(server.get("/ready"))
            writer.send_signal(signal.SIGSTOP)
            self.refused(upload.result(), 503, f"process {writer.pid} holds")

    def test_a_suspended_compact_is_named_and_does_not_keep_the_server_from_ending(self):
        self.size = 20_000
        self.profdb(*self.files(range(3)))
        server, new = self.serve("--query-timeout", "400ms"), self.db / "data.mdb.new"
        with subprocess.Popen([PROFDB, "compact"], env=self.env, stdout=subprocess.PIPE) as compact:
            try:
                while not new.exists() and compact.poll() is None:
                    pass
                compact.send_signal(signal.SIGSTOP)
                if not new.exists():
                    self.skipTest("it was done too soon")
                holder = f"process {compact.pid} holds"
                self.refused(server.post("/api/ingest", folded(3)), 503, holder)
                self.refused(server.get("/api/query", q="{}"), 503, holder)
                wait_until(lambda: "not ready" in server.log, "a line in the log")
                self.refused(server.get("/ready"), 503, holder)
                self.assertEqual(server.stop(), 0)
            finally:
                compact.send_signal(signal.SIGCONT)
                compact.communicate()
        self.assertEqual(self.held(), {0, 1, 2})

    def test_waiting_for_it_ends_and_names_its_holder(self):
        server = self.serve("--query-timeout", "400ms")
        self.ok(server.post("/api/ingest", folded(0)))
        with self.writer("idle") as writer, concurrent.futures.ThreadPoolExecutor(8) as pool:
            holder = f"process {writer.pid} holds"
            for answer in pool.map(lambda n: server.post("/api/ingest", folded(n)), range(1, 9)):
                self.refused(answer, 503, holder)
            wait_until(lambda: "not ready" in server.log, "a line in the log")
            self.refused(server.get("/ready"), 503, holder)
            self.assertEqual(self.held(), {0})
        wait_until(lambda: server.get("/ready").status == 200, "the server to be ready")
        self.ok(server.post("/api/ingest", folded(9)))
        self.assertEqual(self.held(), {0, 9})

    def test_a_second_signal_ends_the_wait(self):
        server = self.serve("--query-timeout", "1h", "--client-timeout", "1h")
        with self.writer("idle"), concurrent.futures.ThreadPoolExecutor(1) as pool:
            pool.submit(server.post, "/api/ingest", folded(1))
            wait_until(lambda: server.metric("held_bytes"), "the upload")
            server.process.send_signal(signal.SIGTERM)
            wait_until(lambda: "shutting down" in server.log, "the signal to be seen")
            self.assertEqual(server.stop(), 0)


class MakingWay(FaultCase):
    def setUp(self):
        super().setUp()
        self.profdb(*self.files([0]))
        self.server = self.serve()
        self.proc = Path(f"/proc/{self.server.process.pid}")

    @contextlib.contextmanager
    def alone(self):
        folder = os.open(self.db, os.O_RDONLY)
        try:
            fcntl.lockf(folder, fcntl.LOCK_SH, 1, WANTED_ALONE)
            fcntl.flock(folder, fcntl.LOCK_EX)
            fcntl.lockf(folder, fcntl.LOCK_UN, 1, WANTED_ALONE)
            yield
        finally:
            os.close(folder)

    def mapped_bytes(self):
        lines = (self.proc / "maps").read_text().splitlines()
        spans = [line.split()[0].split("-") for line in lines if line.endswith("/data.mdb")]
        return sum(int(end, 16) - int(start, 16) for start, end in spans)

    def test_requests_that_waited_together_do_not_enlarge_the_map(self):
        before = self.mapped_bytes()
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            for _ in range(3):
                with self.alone():
                    answers = pool.map(self.server.query, ["{} | profiles"] * 4)
                    time.sleep(0.2)
                self.assertEqual([len(answer["rows"]) for answer in answers], [1] * 4)
        self.assertEqual(self.mapped_bytes(), before)

    def test_a_server_does_not_come_back_to_another_folder_of_the_same_name(self):
        self.profdb("backup", "copy")
        with self.alone():
            self.db.rename(self.dir / "old")
            (self.dir / "copy").rename(self.db)
        self.assertIn("was moved", self.server.post("/api/ingest", folded(1)).text)
        self.assertEqual(self.held(), {0})

    def test_children_do_not_inherit_the_data_file(self):
        ours = [x.name for x in self.proc.glob("fd/*") if x.resolve().name == "data.mdb"]
        self.assertTrue(ours)
        for name in ours:
            fields = (self.proc / "fdinfo" / name).read_text().split()
            self.assertTrue(int(fields[fields.index("flags:") + 1], 8) & os.O_CLOEXEC)
