"""Fresh recordings from Go and perf, against what `go tool pprof` and `perf report` say."""

import gzip
import re
import subprocess
import unittest

from test_recordings import PROGRAMS, Recording

from harness import TIMEOUT, needs


@needs("go")
class Go(Recording):
    def pprof_top(self, file, kind, unit):
        report = self.run_tool(
            *("go", "tool", "pprof", "-top", "-nodefraction=0", "-nodecount=100000"),
            *(f"-sample_index={kind}", f"-unit={unit}", file),
        )
        rows = re.findall(r"^ *(\d+)\w* +\S+% +\S+% +\S+ +\S+% +(\S+)", report, re.MULTILINE)
        return {name: int(flat) for flat, name in rows if flat != "0"}

    def test_profiles_agree_with_pprof_and_go_takes_ours(self):
        self.run_tool("go", "build", "-o", "spin", PROGRAMS / "spin.go")
        self.run_tool("./spin")
        for file, family, kind, unit in (
            ("cpu.pprof", "process_cpu", "cpu", "ns"),
            ("heap.pprof", "memory", "inuse_space", "B"),
            ("mutex.pprof", "mutex", "delay", "ns"),
            ("block.pprof", "block", "delay", "ns"),
        ):
            expected = self.pprof_top(file, kind, unit)
            self.assertTrue(expected, file)
            self.assertEqual(self.self_values(file, f"{family}:{kind}"), expected)

        self.assertIn("?debug=1", self.profdb("ingest", "text.pprof", status=1).stderr)

        self.profdb("query", '"cpu.pprof"', "--format", "pprof", "-o", "ours.pprof")
        self.assertEqual(
            self.pprof_top("ours.pprof", "cpu", "ns"), self.pprof_top("cpu.pprof", "cpu", "ns")
        )
        if int(re.search(r"go1\.(\d+)", self.run_tool("go", "version"))[1]) >= 23:
            # The first step of `go build -pgo`, without compiling the standard library anew.
            self.run_tool("go", "tool", "preprofile", "-i", "ours.pprof", "-o", "ours.edges")
            self.run_tool("go", "tool", "preprofile", "-i", "cpu.pprof", "-o", "go.edges")
            edges = (self.dir / "go.edges").read_text()
            self.assertIn("main.spin", edges)
            # Go weighs its own file by samples, and ours by their 10 ms each.
            weighed = re.sub(r"^(\d+ \d+)$", r"\g<1>0000000", edges, flags=re.MULTILINE)
            self.assertEqual((self.dir / "ours.edges").read_text(), weighed)


@needs("perf", "cc")
class Perf(Recording):
    def record(self, *options):
        self.run_tool("cc", "-O1", "-g", "-fno-omit-frame-pointer", PROGRAMS / "spin.c")
        done = subprocess.run(
            ["perf", "record", "-o", "perf.data", "-N", "-F", "499", *options, "./a.out"],
            cwd=self.dir,
            capture_output=True,
            text=True,
            timeout=TIMEOUT,
            check=False,
        )
        if done.returncode:
            self.skipTest(f"perf cannot record here: {done.stderr[:200]}")

    def perf(self, command, *options):
        return self.run_tool("perf", command, "-i", "perf.data", *options)

    def reported(self):
        """For each event, the sum of its periods by function."""
        report = self.perf("report", "--stdio", "--no-children", "-g", "none", "-F", "period,sym")
        events = {}
        for part in report.split("# Samples:")[1:]:
            totals = events.setdefault(re.search(r"of event '(.*)'", part)[1], {})
            for period, name in re.findall(r"^ +(\d+) +\[.\] (\S+)", part, re.MULTILINE):
                totals[name] = totals.get(name, 0) + int(period)
        return events

    def test_perf_data_and_each_layout_agree_with_perf_report(self):
        for chains in (["-g"], []):
            self.record("-e", "cpu-clock:u,page-faults:u", *chains)
            files = ["perf.data"]
            files.append(self.write("data.gz", gzip.compress((self.dir / files[0]).read_bytes())))
            for fields in ("+pid", "+misc", "comm,tid,period,event,ip,sym"):
                text = self.perf("script", "--header", "--no-inline", "-F", fields)
                files.append(self.write(f"{fields}.txt", text))
            events = self.reported()
            self.assertEqual(len(events), 2)
            for file in files:
                for event, totals in events.items():
                    self.assertEqual(self.total(file, event), sum(totals.values()), file)
                work = self.self_values(file, "cpu-clock:u")["work"]
                self.assertEqual(work, events["cpu-clock:u"]["work"], file)

    def test_a_tracepoint_keeps_its_call_chains(self):
        self.record("-e", "raw_syscalls:sys_enter", "-g")
        event = "raw_syscalls:sys_enter"
        self.assertEqual(self.self_values("perf.data", event), self.reported()[event])

    def test_a_tracepoint_weighs_its_period(self):
        event = "sched:sched_stat_runtime"
        self.record("-e", event)
        self.assertEqual(self.total("perf.data", event), sum(self.reported()[event].values()))

    def test_the_users_settings_do_not_turn_stacks_over(self):
        self.record("-e", "cpu-clock:u", "-g")
        self.write(".perfconfig", "[call-graph]\norder=caller\n")
        top = self.query('"perf.data" | top 1', env={"HOME": self.dir})["rows"][0]
        self.assertEqual(top["self"], max(self.reported()["cpu-clock:u"].values()))
        self.assertEqual(top["self"], self.reported()["cpu-clock:u"].get(top["name"]))

    def test_perf_data_has_the_lines_that_perf_finds(self):
        for chains in ([], ["--call-graph", "dwarf,1024"]):
            self.record("-e", "cpu-clock:u", "-F", "500", *chains)
            report = self.perf(
                "report", "--stdio", "--no-children", "-g", "none", "-F", "period,srcline"
            )
            in_loop = sum(map(int, re.findall(r"^ +(\d+) +spin.c:[89] *$", report, re.MULTILINE)))
            rows = self.query('"perf.data" | lines "^(inner|work|main)$"')["rows"]
            # Without the inlined frame, its cost is at the line that calls it.
            lines = {8, 9} if chains else {14}
            self.assertEqual(sum(row["self"] for row in rows if row["line"] in lines), in_loop)
            self.assertGreater(in_loop, 0)

    def test_inlined_functions_and_source_lines(self):
        self.record("-e", "cpu-clock:u", "--call-graph", "dwarf,1024")
        self.write("lines.txt", self.perf("script", "-F", "+srcline"))
        if "(inlined)" not in (self.dir / "lines.txt").read_text():
            self.skipTest("this perf does not show inlining")
        rows = self.query('"lines.txt" | lines "^inner$"')["rows"]
        self.assertLessEqual({row["line"] for row in rows}, {8, 9})
        self.assertEqual(sum(row["self"] for row in rows), self.reported()["cpu-clock:u"]["work"])


if __name__ == "__main__":
    unittest.main()
