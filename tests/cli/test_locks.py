"""Processes that open, leave and reopen one database. Some are played by taking the locks that
docs/format.md describes."""

import concurrent.futures
import contextlib
import fcntl
import os
import subprocess
import time
import unittest
from pathlib import Path

from faults import FaultCase, folded
from harness import PROFDB, TIMEOUT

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
        earlier = (self.db / "lock.mdb").read_bytes()
        for number in (8, 16, 24):
            self.profdb(*self.files([number]))
        (self.db / "lock.mdb").write_bytes(earlier)
        self.ingest_behind_a_failed_opener(32)
        self.assertEqual(self.held(), {0, 8, 16, 24, 32})

    @unittest.skipUnless(os.getuid() == 0, "it gives files away")
    def test_root_does_not_lock_the_owner_out_of_a_backup(self):
        self.profdb(*self.files([0]))
        self.profdb("backup", "copy")
        os.chown(self.dir / "copy/data.mdb", NOBODY, NOBODY)
        self.profdb("--db", "copy", "verify")
        self.assertEqual((self.dir / "copy/lock.mdb").stat().st_uid, NOBODY)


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
