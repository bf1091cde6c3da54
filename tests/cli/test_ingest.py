"""`profdb ingest`."""

import gzip
import os
import resource
import threading
import time
import unittest

from harness import SANITIZED, SHOP, Case


class Ingest(Case):
    def stored(self, label):
        rows = self.query(f"{{}} | values {label}")["rows"]
        return {row["value"]: row["profiles"] for row in rows}

    def total(self, selector="samples"):
        return self.query(selector)["set"]["total"]

    def test_the_same_thing_twice_is_stored_once(self):
        self.assertIn("stored 10 profiles", self.profdb("ingest", SHOP / "base").stderr)
        again = self.profdb("ingest", SHOP / "base")
        self.assertIn("stored 0 profiles", again.stderr)
        self.assertIn("10 duplicates already stored", again.stderr)
        self.assertEqual(self.total("cpu"), 15_880_000_000)

    def test_time_is_the_option_else_the_modification_time_which_is_no_part_of_the_id(self):
        file = self.write("a.folded", "main 1\n")
        os.utime(file, (0, 1_700_000_000))
        self.profdb("ingest", file)
        os.utime(file, (0, 1_700_000_999))
        self.assertIn("1 duplicate", self.profdb("ingest", file).stderr)
        self.profdb("ingest", "--time", "2026-01-02T03:04+01:00", file)
        times = [row["time"] for row in self.query("samples | profiles")["rows"]]
        self.assertEqual(times, ["2026-01-02T02:04:00Z", "2023-11-14T22:13:20Z"])

    def test_bad_files_are_named_and_the_rest_are_stored(self):
        self.write("in/good.folded", "main 7\n")
        self.write("in/cut.pb.gz", (SHOP / "base/01.pb.gz").read_bytes()[:500])
        done = self.profdb("ingest", "in", "absent", status=1)
        self.assertIn("profdb: in/cut.pb.gz: ", done.stderr)
        self.assertIn("profdb: absent: cannot open it: No such file", done.stderr)
        self.assertIn("2 files failed", done.stderr)
        self.assertEqual(self.total(), 7)

    def test_a_missing_file_makes_no_database(self):
        self.assertIn("No such file", self.profdb("ingest", "absent", status=1).stderr)
        self.assertFalse(self.db.exists())

    def test_strays_are_counted_in_a_folder_and_fail_when_named(self):
        self.write("a é/deep/er/x.folded", "main 2\n")
        readme = self.write("README", "These are our profiles.\n")
        self.write(".DS_Store", b"\0\0\0\1Bud1" + bytes(100))
        self.write(".git/refs.folded", "main 100\n")
        os.mkfifo(self.dir / "fifo")
        (self.dir / "dangling").symlink_to("nowhere")
        # With the database, which lies in the same folder, that makes six.
        self.assertIn("passed over 6 other files", self.profdb("ingest", ".").stderr)
        self.assertEqual(self.total(), 2)
        for named in (readme, self.db, *self.db.iterdir()):
            self.assertIn("1 file failed", self.profdb("ingest", named, status=1).stderr)

    def test_pages_and_pictures_beside_profiles_are_strays(self):
        self.write("in/a.folded", "main;work 2\n")
        self.profdb("query", '"in"', "-o", "in/a.folded.svg", "-o", "in/report.HTML")
        self.write("in/index.html.1", "<!DOCTYPE html>\n<title>Index of /in</title>\n")
        said = self.profdb("ingest", "--verbose", "in").stderr
        self.assertIn("passed over 3 other files", said)
        self.assertIn("report.HTML: it is an HTML page", said)
        result = self.query('"in"')
        self.assertEqual(result["set"]["total"], 2)
        self.assertIn("passed over 3 files with no profile, such as in/a.f", result["warnings"][0])
        self.profdb("ingest", "in/a.folded.svg", status=1)

    def test_what_is_named_as_a_profile_is_never_a_stray(self):
        self.write("in/a.folded", "main;work 2\n")
        failures = {
            "cpu.pb.gz": "<!DOCTYPE html>\n<title>Error 502</title>\n",
            "run3.txt": "<!DOCTYPE html>\n<title>Error 502</title>\n",
            "heap.pprof": "",
            "profile?seconds=0.5": "upstream connect error\n",
            "b.speedscope.json": '{"error": "unauthorized"}',
        }
        for name, content in failures.items():
            self.write(f"in/{name}", content)
        self.write("in/._heap.pprof", b"\0\5\x16\7" + bytes(100))
        self.write("in/heap.pprof.sha256", "e3b0c442  heap.pprof\n")
        said = self.profdb("ingest", "in", status=1).stderr
        self.assertIn("passed over 2 other files; 5 files failed", said)

    def test_notes_whose_lines_end_in_numbers_are_not_profiles(self):
        self.write("in/.tool-versions", "golang 1.21\nnodejs 20\n")
        self.write("in/run.log", "12:00:02 [main] took 12\n")
        self.write("in/stacks.log", "main;work 2\n")
        self.write("in/flat.txt", "main 5\n")
        self.write("in/timing.txt", "real 0.5\n")
        said = self.profdb("ingest", "in").stderr
        self.assertIn("passed over 3 other files", said)
        self.assertIn("flat.txt: its lines end in numbers, but hold no call stacks; it was", said)
        self.assertEqual(self.total(), 7)

    def test_traces_reports_and_archives_do_not_fail_their_folder(self):
        self.write("in/a.folded", "main;work 2\n")
        self.write("in/trace.out", b"go 1.22 trace\0\0\0")
        self.write("in/report.txt", "# Total Lost Samples: 0\n")
        self.write("in/perf.data.tar.bz2", b"BZh91AY&SY\0\0")
        trace = '{"traceEvents": []}'
        self.write("in/trace.json", trace)
        self.assertIn("passed over 4 other files", self.profdb("ingest", "in").stderr)
        self.write("in/b.cpuprofile", trace)
        self.assertIn("b.cpuprofile: not a profile", self.profdb("ingest", "in", status=1).stderr)

    def test_a_folder_without_profiles_fails(self):
        (self.dir / "empty").mkdir()
        self.assertIn("found no profiles", self.profdb("ingest", "empty", status=1).stderr)

    def test_links_are_followed_but_nothing_is_read_twice(self):
        self.write("in/v2/a.folded", "main 1\n")
        self.write("elsewhere/b.folded", "main 10\n")
        for link, target in [("latest", "v2"), ("v2/up", ".."), ("v3", "../elsewhere")]:
            (self.dir / "in" / link).symlink_to(target)
        (self.dir / "in/v2/0.folded").symlink_to("a.folded")
        self.profdb("ingest", "--path-labels", "in/{version}/*", "in")
        self.assertEqual(self.stored("version"), {"v2": 1, "v3": 1})
        self.assertEqual(self.total('"in"'), 11)

    def test_path_labels(self):
        for pattern, path, labels in [
            ("archive/{service}/{v}/*", "archive/api/1.4/a", "service=api v=1.4"),
            ("./archive//{service}/", "x/archive/api/1.4/a", "service=api"),
            ("{service}/{v}/*", "x/y/api/1.4/a", "service=api v=1.4"),
            ("{service}/**/{v}.txt", "api/x/y/1.4.txt", "service=api v=1.4"),
            ("{service}-{v}.tx?", "my-api-1.4.txt", "service=my-api v=1.4"),
            ("(a+)/{v}/*", "(a+)/b c/d", "v=b c"),
        ]:
            with self.subTest(pattern):
                self.write(path, "main 1\n")
                listed = self.profdb("ingest", "--dry-run", "--path-labels", pattern, f"./{path}")
                self.assertTrue(listed.stdout.endswith(f"samples  {labels}\n"), listed.stdout)

    def test_a_profile_whose_path_does_not_fit_is_not_stored_unlabelled(self):
        self.write("archive/api/a.folded", "main 1\n")
        self.write("archive/loose.folded", "main 10\n")
        self.write("archive/README", "Profiles by service.\n")
        done = self.profdb("ingest", "--path-labels", "archive/{service}/*", "archive", status=1)
        self.assertIn("archive/loose.folded: the path does not fit", done.stderr)
        self.assertIn("1 file failed", done.stderr)
        self.assertEqual(self.total(), 1)

    def test_a_dry_run_lists_in_natural_order_and_stores_nothing(self):
        for name in ("10", "9", "a/1"):
            self.write(f"in/{name}", "main 1\n")
        listed = self.profdb("ingest", "--dry-run", "in").stdout
        self.assertEqual(
            [line.split()[0] for line in listed.splitlines()], ["in/9", "in/10", "in/a/1"]
        )
        self.assertFalse(self.db.exists())

    def test_standard_input_descriptors_and_named_pipes(self):
        self.profdb("ingest", "-", stdin=gzip.compress(b"main 1\n"))
        reader, writer = os.pipe()
        os.write(writer, b"main 10\n")
        os.close(writer)
        self.profdb("ingest", f"/dev/fd/{reader}", pass_fds=[reader])
        os.close(reader)
        os.mkfifo(self.dir / "fifo")
        threading.Thread(target=self.write, args=("fifo", "main 100\n"), daemon=True).start()
        self.profdb("ingest", "fifo")
        self.assertEqual(self.total(), 111)

    def test_many_batches_give_the_same_on_any_number_of_threads(self):
        count = 2100
        for i in range(count):
            self.write(f"in/{i}", f"main;f{i % 7} {i + 1}\n")
        for threads in (1, 4):
            self.env.update(PROFDB_DB=f"db{threads}", PROFDB_THREADS=str(threads))
            listed = self.profdb("ingest", "-v", "in").stdout.splitlines()
            self.assertEqual(
                [line.split()[0] for line in listed], [f"in/{i}" for i in range(count)]
            )
            self.assertEqual(self.total(), count * (count + 1) // 2)

    def test_what_folded_counts_mean(self):
        file = self.write("a", "main 5\n")
        self.profdb("ingest", "--as", "wall:milliseconds", file)
        self.profdb("ingest", "--hz", "100", "--input-format", "folded", file)
        self.assertEqual((self.total("wall"), self.total("cpu")), (5_000_000, 50_000_000))
        self.profdb("ingest", "--input-format", "pprof", file, status=1)

    def test_each_limit_names_the_option_that_raises_it(self):
        perf = "app 1/2 1.0: 1 cpu-clock:\n\t1 main (/app)\n\n"
        node = (
            '{"nodes":[{"id":1,"callFrame":{"functionName":"f"}}],"samples":[1],"timeDeltas":[1]}'
        )
        for option, content in [
            ("--max-unpacked", (SHOP / "base/01.pb.gz").read_bytes()),
            ("--max-depth", "a;b;c 1\n"),
            ("--max-name", "long 1\n"),
            ("--max-labels", perf),
            ("--max-json-depth", node),
        ]:
            with self.subTest(option):
                refusal = self.profdb("ingest", option, "1", "-", stdin=content, status=1)
                self.assertIn(option, refusal.stderr)
                self.profdb("ingest", option, "1MiB", "-", stdin=content)

    def test_notes_do_not_flood(self):
        for i in range(25):
            self.write(f"in/{i}", f"A title above the data\nmain;a {i + 1}\nmain;b 1\n")
        errors = self.profdb("ingest", "in").stderr
        self.assertEqual(errors.count("warning: in/"), 10)
        self.assertIn("15 more notes not shown", errors)
        self.assertEqual(self.profdb("ingest", "-v", "in").stderr.count("warning: in/"), 25)

    @unittest.skipIf(SANITIZED, "needs a limit on address space")
    def test_a_file_that_exhausts_memory_fails_alone(self):
        self.write("in/a", "main 1\n")
        self.write("in/b", gzip.compress(b"f;g 1\n" * 20) + gzip.compress(b"f" * (1 << 20)) * 500)
        self.write("in/c", "main 10\n")
        done = self.profdb(
            *("ingest", "--max-name", "1G", "--max-unpacked", "4G", "in"),
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20)),
            status=1,
        )
        self.assertIn("in/b: out of memory", done.stderr)
        self.assertEqual(self.total(), 11)

    def test_a_terminal_gets_a_progress_bar_which_is_then_erased(self):
        os.mkfifo(self.dir / "slow")

        def write_slowly():
            with open(self.dir / "slow", "w") as pipe:
                time.sleep(0.3)
                pipe.write("main 1\n")

        threading.Thread(target=write_slowly, daemon=True).start()
        shown = self.on_terminal("ingest", "slow")
        self.assertRegex(shown, r"\[#+\] 100%  1/1 files .* left\x1b\[K\r\x1b\[Kstored 1 profile")
