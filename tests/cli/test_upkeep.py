"""delete, retention, compact, backup, verify, stats and export."""

import json
import os
import subprocess
import threading
import time

from faults import START, FaultCase, folded, time_of
from harness import CORPUS, PROFDB, TIMEOUT, needs_corpus
from server import pprof, wait_until

HEAP = ["alloc_objects:count", "alloc_space:bytes", "inuse_objects:count", "inuse_space:bytes"]


class Delete(FaultCase):
    def test_it_reports_first_and_removes_only_with_yes(self):
        self.profdb(*self.files(range(48)))
        self.assertIn("would delete 8 profiles", self.profdb("delete", "{run<8}").stdout)
        report = self.json("delete", "{run<$n}", "--set", "n=0", "--yes")
        self.assertEqual((report["profiles"], report["from"]), (0, None))
        self.assertEqual(self.held(), set(range(48)))
        report = self.json("delete", "{run<8}", "--yes")
        self.assertEqual((report["deleted"], report["services"]), (8, ["s0", "s1"]))
        self.assertEqual(report["to"], "2026-01-01T01:45:00Z")
        self.assertEqual(self.held(), set(range(8, 48)))
        self.assertGreater(self.json("stats")["roll_ups"], 0)

    def test_everything_goes_with_the_last_profile_and_can_come_back(self):
        self.profdb(*self.files(range(48)))
        self.profdb("delete", "{}", "--yes")
        left = [table["name"] for table in self.json("stats")["tables"] if table["records"]]
        self.assertEqual(left, ["meta"])
        self.profdb(*self.files(range(48)))
        self.assertEqual(self.held(), set(range(48)))

    def test_a_mistyped_label_does_not_take_everything(self):
        self.profdb(*self.files(range(4)))
        done = self.profdb("delete", '{servise!="s0"}', "--yes", status=2)
        self.assertIn("did you mean 'service'?", done.stderr)
        self.assertEqual(self.held(), set(range(4)))
        self.assertEqual(self.json("delete", '{pinned!="yes", run<2}', "--yes")["deleted"], 2)

    def test_part_of_a_profile_is_refused(self):
        samples = [("a", [1, 10], {"tenant": "x", "all": "y"}), ("b", [1, 10], {"all": "y"})]
        cpu = pprof(["samples:count", "cpu:nanoseconds"], samples, START)
        heap = pprof(HEAP, [("a", [1, 2, 3, 4])], START, "space:bytes")
        self.profdb("ingest", self.write("cpu", cpu), self.write("heap", heap))
        for selector, words in [
            ('{tenant="x"}', "only part of profile"),
            ('{tenant!="x"}', "only part of profile"),
            ("alloc_space", "holds inuse_objects too"),
            ('"cpu"', "cannot name a file"),
            ("cpu | top", ""),
        ]:
            self.assertIn(words, self.profdb("delete", selector, "--yes", status=2).stderr)
        for selector in ('{all="y"}', "cpu", '{__name__="memory"}'):
            self.assertEqual(self.json("delete", selector)["profiles"], 1, selector)
        self.assertIn("did you mean 'tenant'", self.profdb("delete", '{tenat="x"}').stderr)
        self.assertEqual(self.json("stats")["profiles"], 2)

    def test_no_command_creates_a_database(self):
        for args in ("delete {} --yes", "compact", "backup b", "verify", "stats", "export e"):
            errors = self.profdb(*args.split(), "--format", "json", status=1).stderr
            self.assertIn("there is no database", json.loads(errors)["error"]["message"])
        self.assertEqual(os.listdir(self.dir), [])


class Retention(FaultCase):
    def test_old_profiles_expire(self):
        self.profdb(*self.files(range(48)))
        age = f"{int(time.time()) - START - 3400}s"  # between the fourth quarter and the fifth
        server = self.serve("--retain", age)
        wait_until(lambda: "expired 24 profiles" in server.log, "the expiry")
        self.assertEqual(self.held(), {n for n in range(48) if time_of(n) > START + 3400})

    def test_a_limit_on_size_removes_the_oldest(self):
        self.size = 600
        self.profdb(*self.files(range(96)))
        self.assertGreater(self.json("stats")["used_bytes"], 1 << 20)
        server = self.serve("--max-size", "1M")
        wait_until(lambda: "expired" in server.log, "the expiry")
        self.assertLess(self.json("stats")["used_bytes"], 1 << 20)
        kept = self.held()
        self.assertEqual(kept, set(sorted(range(96), key=time_of)[-len(kept) :]))

    def test_limits_that_would_empty_the_database_are_refused(self):
        for args in (["--retain", "0s"], ["--max-size", "100"]):
            self.profdb("serve", "--listen", "127.0.0.1:0", *args, status=2)


class Copies(FaultCase):
    def test_compact_gives_space_back(self):
        self.size = 300
        self.profdb(*self.files(range(48)))
        self.profdb("delete", '{service="s0"}', "--yes")
        (self.db / "data.mdb").chmod(0o640)
        before = self.file_size()
        report = self.json("compact")
        self.assertEqual(
            (report["bytes_before"], report["bytes_after"]), (before, self.file_size())
        )
        self.assertLess(self.file_size(), before * 0.6)
        self.assertEqual((self.db / "data.mdb").stat().st_mode & 0o777, 0o640)
        self.assertIn("already compact", self.profdb("compact").stdout)
        self.assertEqual(sorted(os.listdir(self.db)), ["data.mdb", "lock.mdb"])
        self.profdb(*self.files(range(48, 56)))
        self.assertEqual(self.held(), {*range(1, 48, 2), *range(48, 56)})

    def test_backup_and_compact_beside_a_live_writer(self):
        server, acknowledged, done = self.serve(), [], threading.Event()

        def write():
            while not done.is_set():
                n = len(acknowledged)
                self.ok(server.post("/api/ingest", folded(n), label=f"run={n}", time=time_of(n)))
                acknowledged.append(n)
                done.wait(0.005)

        writer = threading.Thread(target=write)
        writer.start()
        self.addCleanup(writer.join)
        self.addCleanup(done.set)
        wait_until(lambda: len(acknowledged) > 5, "some writes")
        before = len(acknowledged)
        report = self.json("backup", "deep/copy")
        self.assertIn("compacted", self.compact_when_idle())
        goal = len(acknowledged) + 3
        wait_until(lambda: len(acknowledged) > goal, "writes to the new file")
        done.set()
        writer.join()
        self.assertGreaterEqual(report["profiles"], before)
        self.assertEqual(self.held(env={"PROFDB_DB": "deep/copy"}), set(range(report["profiles"])))
        self.assertEqual(self.held(), set(acknowledged))

    def compact_when_idle(self):
        return wait_until(lambda: self.profdb("compact", status=None).stdout, "an idle moment")

    def test_a_shell_reads_the_file_that_compact_has_put_in_place(self):
        self.profdb(*self.files(range(8)))
        self.profdb("delete", "{run=0}", "--yes")
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([PROFDB, "shell", "--format=json"], env=self.env, **streams) as shell:
            for count in (7, 8):
                print("{} | profiles", file=shell.stdin, flush=True)
                self.assertEqual(len(json.loads(shell.stdout.readline())["rows"]), count)
                self.assertIn("compacted", self.compact_when_idle())
                self.profdb(*self.files([count + 1]))

    def test_compact_gives_up_beside_a_command_that_is_at_work(self):
        self.profdb(*self.files([0]))
        os.mkfifo(self.dir / "pipe")
        quiet = {"env": self.env, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([PROFDB, "ingest", self.dir / "pipe"], **quiet):
            with open(self.dir / "pipe", "w") as pipe:
                self.assertIn("in use by another", self.profdb("compact", status=1).stderr)
                pipe.write(folded(1))
        self.assertEqual(self.held(), {0, 1})

    def test_backup_overwrites_nothing(self):
        self.profdb(*self.files(range(2)))
        for folder, words in [("in", "is not empty"), ("db", "is not empty"), ("", "is empty")]:
            self.assertIn(words, self.profdb("backup", folder, status=1).stderr)

    def test_files_are_private(self):
        for args in (self.files(range(2)), ["backup", "copy"], ["export", "out"]):
            self.profdb(*args, umask=0)
        for name in ("db", "copy", "out"):
            for path in (self.dir / name, *(self.dir / name).rglob("*")):
                self.assertEqual(path.stat().st_mode & 0o077, 0, path)


class Stats(FaultCase):
    def test_counts_and_cardinality(self):
        self.ingest_shop("base", "mix")
        self.profdb("ingest", "-l", "arm=x", "-", stdin="a;b 1\na;c 1\n")
        stats = self.json("stats")
        self.assertEqual((stats["profiles"], stats["series"], stats["trees"]), (21, 3, 2))
        self.assertEqual(stats["file_bytes"], self.file_size())
        self.assertEqual(stats["used_bytes"], sum(table["bytes"] for table in stats["tables"]))
        self.assertEqual(
            [(x["name"], x["on"], x["values"], x["series"]) for x in stats["labels"]],
            [
                ("arm", "profiles", 3, 3),
                ("endpoint", "samples", 3, 2),
                ("service", "profiles", 1, 2),
            ],
        )
        self.assertEqual([x["profiles"] for x in stats["services"]], [20, 1])
        self.assertEqual(stats["services"][1]["nodes"], 3)
        self.assertRegex(self.profdb("stats").stdout, r"3 +2 +samples +endpoint")


class Export(FaultCase):
    def assert_round_trip(self, *statements):
        """An id is a hash of all that a profile holds, so the listing covers the samples too."""
        count = self.json("export", "out")["profiles"]
        for path in self.dir.glob("out/*/*"):
            os.utime(path, (0, 0))
        self.profdb("--db", "again", "ingest", "out")
        for text in ("{} | profiles", "{} | types", "{} | labels", *statements):
            self.assertEqual(self.query(text, "--db", "again"), self.query(text), text)
        self.assertEqual(count, self.json("stats")["profiles"])

    def test_ingest_reads_an_export_back_to_the_same_answers(self):
        self.ingest_shop("base", "slower")
        self.profdb(*self.files(range(3)))
        self.profdb("ingest", "-l", "id=a b%\n", "--time", "1970-01-01", "-", stdin="a 1.5\nb -2\n")
        self.profdb("ingest", "-l", "empty=yes", "-", stdin="a 0\n")
        self.profdb("ingest", "-", stdin=pprof(HEAP, [("a", [1, 2, 3, 4])], START, "space:bytes"))
        self.assert_round_trip(
            'diff cpu{arm="base"} vs cpu{arm="slower"}',
            'cpu | lines "applyDiscounts"',
            "cpu | sum by endpoint",
            "inuse_space",
            '{exported_id="*"}',
        )

    @needs_corpus
    def test_every_real_profile_survives_the_round_trip(self):
        small = [x for x in CORPUS.rglob("*") if x.is_file() and x.stat().st_size < 20000]
        command = [PROFDB, "ingest", *small]
        subprocess.run(command, env=self.env, capture_output=True, timeout=TIMEOUT, check=False)
        self.assert_round_trip()

    def test_a_selector_picks_whole_profiles(self):
        self.ingest_shop("base", "mix")
        self.assertEqual(self.json("export", "out", 'cpu{arm="mix"}')["profiles"], 10)
        self.assertEqual(len(list(self.dir.glob("out/*/*.pb.gz"))), 10)
        self.profdb("export", "out", '{endpoint="checkout"}', status=2)
        self.profdb("export", "out", '{arm="none"}', status=1)
