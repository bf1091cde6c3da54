"""Firefox profiles, Chrome traces, heap profiles, tracers' stacks and xz. The small inputs are the
fuzzers' seeds, and are added up by hand."""

import gzip
import json
import lzma
import re

from harness import ROOT, Case

SEEDS = ROOT / "tests/fuzz/inputs"
RECORDED = ROOT / "tests/data/recorded"


class Format(Case):
    def stacks(self, path, *options, selector=""):
        done = self.profdb("query", f'"{path}"{selector}', "--format", "folded", *options)
        self.notes = done.stderr
        pairs = (line.rpartition(" ") for line in done.stdout.splitlines())
        return {stack: int(value) for stack, _, value in pairs}

    def refusal(self, content, *options):
        return self.profdb("query", f'"{self.write("bad", content)}"', *options, status=1).stderr

    def changed(self, seed, old, new):
        text = (SEEDS / seed).read_text()
        self.assertIn(old, text)
        return text.replace(old, new)

    def exported(self, path):
        """The strings and numbers of the profile, as pprof."""
        self.profdb("ingest", path)
        self.profdb("export", "out")
        (file,) = (self.dir / "out").rglob("*.pb.gz")
        return gzip.decompress(file.read_bytes())


class Firefox(Format):
    def test_weights_and_cpu_time(self):
        path = SEEDS / "firefox/processed"
        self.assertEqual(self.stacks(path), {"main;work": 4, "main;[app]": 1})
        self.assertEqual(
            self.stacks(path, "--type", "cpu"), {"main;work": 2010000, "main;[app]": 1500000}
        )
        self.assertIn(b"ab12", self.exported(path))

    def test_threads_that_share_their_tables(self):
        path = SEEDS / "firefox/shared"
        self.assertEqual(self.stacks(path), {"main;work": 5500000, "main;[app]": 2000000})
        self.assertEqual(self.stacks(path, selector='{thread="b"}'), {"main;work": 4000000})

    def test_geckos_own_form(self):
        self.assertEqual(
            self.stacks(SEEDS / "firefox/gecko"),
            {"[a.so];paint;send": 2, "[a.so]": 1, "Idle (waiting)": 1},
        )

    def test_a_recording_has_as_many_samples_as_perf_counted(self):
        self.assertEqual(sum(self.stacks(RECORDED / "samply.json.xz").values()), 47)

    def test_damage_is_placed(self):
        for old, new, message in (
            ('"stack":[1,', '"stack":[9,', "threads[0]: samples[0]: there is no stack 9"),
            ("[null,0,0]", "[1,0,0]", "stack 0 does not come after its prefix"),
            ('"name":[0,1,2]', '"name":[0,9,2]', "frame 1 is missing, or has no name"),
            ("[1,1,1,3]", "[1,1,1]", "samples[3]: its weight"),
        ):
            self.assertIn(message, self.refusal(self.changed("firefox/processed", old, new)))


class ChromeTrace(Format):
    def test_chunks_are_joined_for_each_process(self):
        path = SEEDS / "chrome-trace/chunks"
        self.assertEqual(self.stacks(path), {"paint": 2, "paint;fill": 1, "load": 1})
        self.assertEqual(
            self.stacks(path, "--type", "wall", selector='{thread="Main"}'),
            {"paint": 200000, "paint;fill": 400000},
        )
        self.assertEqual(self.stacks(path, "--type", "events"), {"Task": 700000})

    def test_a_thread_that_two_profilers_sample_counts_once(self):
        trace = json.loads((SEEDS / "chrome-trace/chunks").read_text())
        trace["traceEvents"] += [{**event, "id": "0x2"} for event in trace["traceEvents"][1:4]]
        self.assertEqual(sum(self.stacks(self.write("t", json.dumps(trace))).values()), 4)
        self.assertIn("sampled already", self.notes)

    def test_durations_nest_in_a_list_that_was_never_closed(self):
        self.assertEqual(
            self.stacks(SEEDS / "chrome-trace/durations"),
            {"build": 59500, "build;parse": 20500, "build;link": 20000, "fetch": 30000},
        )
        self.assertIn("no start or no end, which were left out: 1", self.notes)
        self.assertIn("were cut to it: 1", self.notes)

    def test_a_phase_that_the_format_lacks_is_noted(self):
        phases = ["X", "i", "C", "b", "M", "x", "XX", "", None]
        events = [{"ph": ph, "name": "a", "ts": 9 * n, "dur": 2} for n, ph in enumerate(phases)]
        self.assertEqual(self.stacks(self.write("t", json.dumps(events))), {"a": 2000})
        self.assertIn("`ph` is missing or unknown, which were left out: 4", self.notes)

    def test_rounding_does_not_make_a_child_of_the_next_event(self):
        events = [
            {"ph": "X", "name": "a", "ts": 0, "dur": 11},
            {"ph": "X", "name": "b", "ts": 10, "dur": 30},
            {"ph": "X", "name": "Total b", "tid": 5, "ts": 0, "dur": 30, "args": {"avg ms": 0}},
        ]
        self.assertEqual(self.stacks(self.write("t", json.dumps(events))), {"a": 10000, "b": 30000})

    def test_deep_nesting_is_read_up_to_the_limit(self):
        depth = 20000
        events = [{"ph": "X", "name": "f", "ts": i, "dur": 2 * (depth - i)} for i in range(depth)]
        path = self.write("t", json.dumps(events))
        self.assertEqual(self.query(f'"{path}"')["set"]["total"], 2 * depth * 1000)
        self.assertIn("--max-depth", self.refusal(path.read_text(), "--max-depth", "100"))

    def test_refusals(self):
        self.assertIn("traceEvents[0]: `ts`", self.refusal('[{"ph":"X","dur":1}]'))
        self.assertIn("not a profile", self.refusal('{"traceEvents":[{"ph":"i"}]}'))


class HeapProfile(Format):
    def test_it_is_a_gauge_of_bytes_also_in_the_inspectors_answer(self):
        path = SEEDS / "heapprofile/tree"
        answer = self.write("answer", f'{{"id":1,"result":{{"profile":{path.read_text()}}}}}')
        for file in path, answer:
            self.assertEqual(
                self.stacks(file, "--type", "inuse_space", selector=" | names raw"),
                {"load": 100, "load;(anonymous) a.js:5:2": 4096},
            )

    def test_a_bad_size_is_refused(self):
        self.assertIn("selfSize", self.refusal(self.changed("heapprofile/tree", ":100,", ":-1,")))


class Tracers(Format):
    def test_bpftrace_has_the_kernel_below_the_user_in_either_order(self):
        path = SEEDS / "bpftrace/maps"
        self.assertEqual(
            self.stacks(path, selector='{key="app|app, 7"} | names raw'),
            {
                "[unknown] 0x4011c0;operator+(A, B);entry_SYSCALL_64;schedule": 5,
                "main;asm_exc_page_fault;fault": 2,
            },
        )
        self.assertIn("passed over: 1, from line 22", self.notes)
        self.assertEqual(sum(self.stacks(path).values()), 16)
        self.assertEqual(self.stacks(path, "--type", "ns"), {"main;work": 700})

    def test_a_recording_adds_up_to_bpftraces_own_count(self):
        path = RECORDED / "bpftrace.txt"
        count = int(re.search(r"@all: (\d+)", path.read_text())[1])
        self.assertEqual(sum(self.stacks(path).values()), count)
        self.assertEqual(sum(self.stacks(path, "--hz", "200").values()), count * 5000000)

    def test_dtrace(self):
        path = SEEDS / "dtrace/stacks"
        self.assertEqual(sum(self.stacks(path).values()), 28)
        self.assertEqual(self.stacks(path)["thread_start;idle"], 19)
        self.assertEqual(
            self.stacks(path, selector='{key="bash|sshd"}'),
            {"[unknown];java/io/File.read;[libc.so.1];read": 3, "main": 4},
        )
        self.assertEqual(self.notes, "")

    def test_refusals(self):
        frame = " " * 14 + "a`f+0x1\n"
        for content, message in (
            ("@[\n    f+1\n]: 1\n@[\n    g+1\n", "the entry of line 4 is cut off"),
            ("@[\n    f+1\n]: \n[2, 4) 1 |@@|\n", "not hist()"),
            ("Attaching 1 probe...\n@[app]: 5\n", "no stacks"),
            (f"{frame}  1\n\n{frame}", "the stack of line 4 is cut off"),
            (f"{frame}\n  value  --- Distribution --- count\n", "count() or sum()"),
        ):
            self.assertIn(message, self.refusal(content))
        self.assertIn("2 maps", self.refusal((SEEDS / "bpftrace/maps").read_text(), "--hz", "99"))


class Xz(Format):
    def test_streams_may_be_joined_padded_and_nested(self):
        packed = lzma.compress(b"a;b 3\n") + bytes(4) + lzma.compress(b"a;c 1\n" * 100000)
        for content in packed, gzip.compress(packed):
            self.assertEqual(self.stacks(self.write("p", content)), {"a;b": 3, "a;c": 100000})

    def test_damage_and_size_are_refused(self):
        packed = lzma.compress(b"a;b 3\n" * 100000)
        self.assertIn("xz data is cut off", self.refusal(packed[:-5]))
        self.assertIn("xz data is damaged", self.refusal(packed[:40] + b"?" + packed[41:]))
        self.assertIn("--max-unpacked", self.refusal(packed, "--max-unpacked", "100k"))
