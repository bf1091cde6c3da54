"""No room, no memory, no permission; and folders that are not ours."""

import collections
import contextlib
import ctypes
import os
import resource
import shutil
import signal
import subprocess
import unittest

from faults import FaultCase, folded, sized, tell
from harness import PROFDB, SANITIZED, SHOP
from server import wait_until

CLONE_NEWNS = 0x20000
NOBODY = 65534


def limited(which, size):
    return {"preexec_fn": lambda: resource.setrlimit(which, (size, size))}


class Shortage(FaultCase):
    size = 300

    def mount(self, *args):
        """In a namespace of this process's own, so that nothing outlives it."""
        allowed = ctypes.CDLL(None).unshare(CLONE_NEWNS) == 0 and shutil.which("mount")
        for step in (["--make-rprivate", "/"], args):
            if not allowed or subprocess.run(["mount", *step], check=False).returncode:
                self.skipTest("mounting is not permitted here")
        self.addCleanup(subprocess.run, ["umount", "--lazy", args[-1]], check=True)

    def fill(self, disk, spare):
        (disk / "filler").unlink(missing_ok=True)
        (disk / "filler").write_bytes(bytes(max(shutil.disk_usage(disk).free - spare, 0)))

    def small_disk(self, size="4m"):
        disk = self.dir / "disk"
        disk.mkdir()
        self.mount("-t", "tmpfs", "-o", f"size={size}", "none", disk)
        self.db = disk / "db"
        self.env["PROFDB_DB"] = str(self.db)
        return disk

    def starve(self, what, cause, rooms, squeeze, release=lambda: None):
        """Runs each command that writes with little room. `squeeze` gives how to run it."""
        outcomes = collections.Counter()
        more, copy = self.files(range(24, 40)), self.db.with_name("copy")
        self.profdb(*self.files(range(24)))
        self.profdb("delete", "{run<4}", "--yes")
        saved = shutil.copytree(self.db, self.dir / "saved")
        before = set(range(4, 24))
        for room in rooms:
            for args, after in [
                (more, set(range(4, 40))),
                (["delete", "{run<8}", "--yes"], set(range(8, 24))),
                (["compact"], before),
                (["backup", copy], before),
                (["export", copy], before),
            ]:
                shutil.rmtree(copy, ignore_errors=True)
                shutil.copy(saved / "data.mdb", self.db)
                done = self.profdb(*args, status=None, **squeeze(room))
                release()
                outcomes["refused" if done.returncode else "done"] += 1
                if done.returncode:
                    self.assertRegex(done.stderr, cause)
                    self.assertLessEqual(before & after, self.held())
                    self.assertEqual(list(self.dir.rglob("data.mdb.new")), [])
                    shutil.rmtree(copy, ignore_errors=True)
                    self.profdb(*args)
                self.assertEqual(self.held(), after)
        self.assertGreater(outcomes["refused"], 0)
        tell(what, outcomes)

    def test_a_full_disk(self):
        disk = self.small_disk()
        rooms = sized([8192], range(0, 300_000, 30_720))
        cause, filler = "(?i)no space left", disk / "filler"
        self.starve("full disk", cause, rooms, lambda n: self.fill(disk, n) or {}, filler.unlink)

    def test_a_database_is_created_and_read_on_a_full_disk(self):
        disk, ingest = self.small_disk(), self.files([0])
        for room in range(0, 100_000, sized(32768, 4096)):
            shutil.rmtree(self.db, ignore_errors=True)
            self.fill(disk, room)
            self.assertIn("disk is full", self.profdb(*ingest, status=1).stderr)
        (disk / "filler").unlink()
        self.profdb(*ingest)
        (self.db / "lock.mdb").unlink()
        self.fill(disk, 0)
        self.assertEqual(self.held(), {0})

    def test_a_server_goes_on_once_there_is_room(self):
        disk, server = self.small_disk(), self.serve()
        self.fill(disk, 0)
        answer = server.post("/api/ingest", folded(1, self.size), label="run=1")
        self.assertGreaterEqual(answer.status, 500)
        self.assertIn("disk is full", answer.message)
        (disk / "filler").unlink()
        self.ok(server.post("/api/ingest", folded(1, self.size), label="run=1"))
        self.assertEqual(self.held(), {1})

    def fill_with_profiles(self, first):
        """Ever smaller batches, until not one more profile fits. Gives the next number."""
        for count in (64, 8, 1):
            while not self.profdb(*self.files(range(first, first + count)), status=None).returncode:
                first += count
        return first

    def test_deleting_makes_room_on_a_disk_that_profiles_have_filled(self):
        disk, self.size, end = self.small_disk(), 40, 0
        self.fill(disk, sized(3 << 19, 3 << 20))
        for _ in range(sized(2, 10)):
            before, end = end, self.fill_with_profiles(end)
            self.assertGreater(end, before)
            with open(disk / "filler", "ab", buffering=0) as filler:
                filler.write(bytes(shutil.disk_usage(disk).free))
            kept = {n for n in self.held() if n % 10 > 5}
            self.profdb("delete", '{run=~".*[0-5]"}', "--yes")
            self.assertEqual(self.held(), kept)
            self.profdb("delete", f"{{run<{before}}}", "--yes")

    def fill_past_the_reserve(self):
        """With so many labels, removing every other series changes 4 MB of the index's pages."""
        disk, self.size = self.small_disk("32m"), 1
        self.profdb(*self.files(range(1200)), *(f"--label=k{k}=v" for k in range(60)))
        self.profdb("compact")
        self.fill(disk, 0)

    def test_a_removal_that_is_too_large_for_the_reserve_goes_in_parts(self):
        self.fill_past_the_reserve()
        done = self.profdb("delete", '{service="s0"}', "--yes")
        self.assertIn("deleted 600 profiles", done.stdout)
        self.assertIn("the oldest go first", done.stderr)
        self.assertEqual(self.held(), set(range(1, 1200, 2)))

    def test_one_that_cannot_finish_says_what_is_left(self):
        """An export is suspended while it reads, so no page that is freed can be used again."""
        self.fill_past_the_reserve()
        with self.suspended_reader():
            said = self.profdb("delete", '{service="s0"}', "--yes", status=1).stderr
        left = self.json("delete", '{service="s0"}')
        self.assertIn(f"only the oldest {600 - left['profiles']} of 600", said)
        self.assertIn(f"{left['profiles']} are left, from {left['from']} to {left['to']}", said)
        self.profdb("delete", '{service="s0"}', "--yes")
        self.assertEqual(self.held(), set(range(1, 1200, 2)))

    @contextlib.contextmanager
    def suspended_reader(self):
        command = [PROFDB, "export", self.dir / "out"]
        with subprocess.Popen(command, env=self.env) as reader:
            wait_until((self.dir / "out").exists, "the export to begin")
            reader.send_signal(signal.SIGSTOP)
            try:
                yield
            finally:
                reader.kill()

    def test_a_limit_on_file_size(self):
        rooms, cause = sized([70_000], range(1000, 800_000, 81_920)), "size limit|File too large"
        self.starve("ulimit -f", cause, rooms, lambda n: limited(resource.RLIMIT_FSIZE, n))

    @unittest.skipIf(SANITIZED, "a sanitizer needs all the address space")
    def test_a_limit_on_address_space(self):
        def starts(size):
            limit = limited(resource.RLIMIT_AS, size)
            done = subprocess.run([PROFDB, "--version"], capture_output=True, check=False, **limit)
            return done.returncode == 0

        least = next(size for size in range(1 << 20, 1 << 30, 1 << 19) if starts(size))
        rooms = [least + extra for extra in sized([0], range(0, 20 << 20, 2 << 20))]
        self.starve("ulimit -v", "out of memory", rooms, lambda n: limited(resource.RLIMIT_AS, n))
        roomy = limited(resource.RLIMIT_AS, 256 << 20)
        self.profdb(*self.files([99]), **roomy)
        self.profdb("diff", SHOP / "base", SHOP / "slower", **roomy)

    def assert_read_only(self, cause, **options):
        before = (self.db / "data.mdb").read_bytes()
        self.assertEqual(self.held(**options), {0, 1})
        for args in (self.files([2]), ["delete", "{}", "--yes"], ["compact"]):
            self.assertIn(cause, self.profdb(*args, status=1, **options).stderr)
        popen = {name: value for name, value in options.items() if name != "env"}
        server = self.serve("--db", options.get("env", self.env)["PROFDB_DB"], **popen)
        self.assertEqual(len(server.query("{} | profiles")["rows"]), 2)
        self.refused(server.post("/api/ingest", folded(2)), 403, "read-only")
        self.ok(server.get("/ready"))
        self.assertEqual(server.stop(), 0)
        retaining = ("serve", "--listen", "127.0.0.1:0", "--retain", "1d")
        self.assertIn(cause, self.profdb(*retaining, status=1, **options).stderr)
        self.assertEqual((self.db / "data.mdb").read_bytes(), before)

    def test_a_folder_that_we_may_not_write(self):
        self.profdb(*self.files([0, 1]))
        self.dir.chmod(0o755)
        other = {"user": NOBODY, "executable": shutil.copy(PROFDB, self.dir)}
        for lock_file in (True, False):
            self.db.chmod(0o755)
            if not lock_file:
                (self.db / "lock.mdb").unlink()
            for path in (*self.db.iterdir(), self.db):
                path.chmod(0o555)
            self.assert_read_only("Permission denied", **(other if os.getuid() == 0 else {}))

    def test_read_only_media_and_a_writer_keep_each_other_out(self):
        self.profdb(*self.files([0, 1]))
        view = self.dir / "view"
        view.mkdir()
        self.mount("--bind", "-o", "ro", self.db, view)
        self.assert_read_only("Read-only file system", env={"PROFDB_DB": view})
        self.serve()
        self.assertIn("is writing", self.profdb("--db", view, "stats", status=1).stderr)


class ForeignFolders(FaultCase):
    def assert_refused_untouched(self, words):
        def state():
            return {x.name: (x.read_bytes(), x.stat().st_mtime_ns) for x in self.db.iterdir()}

        before = state()
        for args in (self.files([0]), ["query", "{}"], ["compact"], ["delete", "{}", "--yes"]):
            self.assertIn(words, self.profdb(*args, status=1).stderr)
        self.assertTrue(state() == before)

    def test_a_folder_of_other_files(self):
        self.write("db/notes.txt", "mine")
        self.assert_refused_untouched("not a profdb database")

    def test_a_url_is_not_taken_for_a_folder(self):
        ingest = self.files([0])
        self.profdb(*ingest)
        before = sorted(os.listdir(self.dir))
        for url in (
            "ftp://localhost/db",
            "file:///db",
            "git+ssh://me:secret@localhost/db",
            "jdbc:x://h",
        ):
            for args in (
                ["--db", url, *ingest],
                ["--db", url, "query", "{}"],
                ["--db", url, "serve", "--listen", "127.0.0.1:0"],
                ["backup", url],
                ["export", url],
            ):
                said = self.profdb(*args, status=2).stderr
                self.assertIn(url.partition("/")[0] + "// is not supported", said)
                self.assertNotIn("secret", said)
        self.profdb(*ingest, env={"PROFDB_DB": "s3://bucket"}, status=2)
        self.assertEqual(sorted(os.listdir(self.dir)), before)

    def test_other_data_files(self):
        self.profdb(*self.files([0]))
        (self.db / "lock.mdb").unlink()
        ours = (self.db / "data.mdb").read_bytes()
        for content, words in [
            (ours.replace(b"formatprofdb 2", b"formatprofdb 3"), "use a newer profdb"),
            (ours.replace(b"meta", b"mine"), "not a profdb database"),
            (b"text " * 9999, "damaged"),
            (b"", "damaged"),
        ]:
            self.write("db/data.mdb", content)
            self.assert_refused_untouched(words)


class Limits(FaultCase):
    def test_queries_past_a_limit_are_refused(self):
        self.profdb("ingest", "-l", f"k={'a' * 60}!", "-", stdin=f"{'a' * 60}! 1\n")
        for text, words in [
            ("{}" + " " * (1 << 20), "limit"),
            ("{}" + " | invert" * 1000, "256"),
            ("{" + "a=1," * 1000 + "}", "100"),
            (f'{{}} | focus "{"(" * 5000}a{")" * 5000}"', "nested"),
            ('{} | focus "^(a+)+$"', "limit"),
            ('{k=~"(a|aa)+"}', "limit"),
            ("{}[2000-01-01 .. 2199-01-01] | series 1s", "step"),
        ]:
            with self.subTest(text[:40]):
                done = self.profdb("query", "-", stdin=text, status=None)
                self.assertIn(done.returncode, (1, 2))
                self.assertIn(words, done.stderr)

    def test_sums_past_64_bits_are_an_error(self):
        half = 1 << 62
        both = self.profdb("ingest", "-", stdin=f"a {half}\nb {half}\n", status=1)
        self.assertIn("64 bits", both.stderr)
        for run in range(4):  # enough for a roll-up
            self.profdb(
                "ingest", "-l", f"run={run}", "--time", "2026-01-01", "-", stdin=f"a {half}"
            )
        self.profdb("ingest", "-l", "run=9", "--time", "2026-02-01", "-", stdin="a 1")
        self.assertEqual(self.query("{run=1}")["set"]["total"], half)
        for text in ("{}", "{} | tree", "{} | series", "{} | sum by x", "diff {run=9} vs {}"):
            self.assertIn("64 bits", self.profdb("query", text, status=1).stderr)
        self.profdb("verify")
