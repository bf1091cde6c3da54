"""Fresh recordings from the JDK, Node and py-spy, against what those tools say of them."""

import json
import re
import subprocess
import sys
import unittest
from collections import Counter
from decimal import Decimal

from harness import ROOT, TIMEOUT, Case, needs
from py_spy import install_py_spy

PROGRAMS = ROOT / "tests/interop/programs"


class Recording(Case):
    def run_tool(self, *args):
        done = subprocess.run(
            args, cwd=self.dir, capture_output=True, text=True, timeout=TIMEOUT, check=False
        )
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def self_values(self, file, kind):
        result = self.query(f'"{file}" | names raw | top 100000', "--type", kind)
        return {row["name"]: row["self"] for row in result["rows"] if row["self"]}

    def total(self, file, kind):
        return self.query(f'"{file}"', "--type", kind)["set"]["total"]


def method_of(frame):
    method = frame["method"]
    return f"{method['type']['name'].replace('/', '.')}.{method['name']}"


def nanoseconds(duration):
    return int(Decimal(re.fullmatch(r"PT([\d.]+)S", duration)[1]) * 10**9)


@needs("java", "javac", "jfr")
class Jdk(Recording):
    def test_every_type_agrees_with_jfr_print(self):
        self.run_tool("javac", "-encoding", "UTF-8", "-d", ".", PROGRAMS / "Busy.java")
        self.run_tool("java", "-XX:StartFlightRecording=filename=a.jfr,settings=profile", "Busy")
        kinds = "ExecutionSample,ObjectAllocationSample,JavaMonitorEnter,ThreadPark"
        printed = self.run_tool(
            "jfr", "print", "--json", "--stack-depth", "64", "--events", kinds, "a.jfr"
        )
        events = {kind: [] for kind in kinds.split(",")}
        for event in json.loads(printed)["recording"]["events"]:
            events[event["type"].removeprefix("jdk.")].append(event["values"])
        self.assertTrue(all(events.values()), {kind: len(e) for kind, e in events.items()})

        stacks = Counter(
            ";".join(map(method_of, reversed(event["stackTrace"]["frames"])))
            for event in events["ExecutionSample"]
        )
        folded = self.profdb("query", '"a.jfr" | names raw', "--format", "folded").stdout
        lines = (line.rsplit(" ", 1) for line in folded.splitlines())
        self.assertEqual({stack: int(count) for stack, count in lines}, stacks)

        allocations = sorted(events["ObjectAllocationSample"], key=lambda event: event["startTime"])
        first, *later = (e["weight"] for e in allocations if e["eventThread"]["javaName"] == "main")
        of_main = self.query('"a.jfr"{thread="main"}', "--type", "alloc_sample_bytes")
        self.assertEqual(of_main["set"]["total"], sum(later) + min(first, sum(later) // len(later)))
        for kind, family in (("JavaMonitorEnter", "mutex"), ("ThreadPark", "block")):
            waits = [nanoseconds(event["duration"]) for event in events[kind]]
            self.assertEqual(self.total("a.jfr", f"{family}:contentions"), len(waits))
            delay = self.total("a.jfr", f"{family}:delay")
            self.assertAlmostEqual(delay, sum(waits), delta=2 * len(waits))

        parks = Counter(event["eventThread"]["javaName"] for event in events["ThreadPark"])
        rows = self.query('"a.jfr" | sum by thread', "--type", "block:contentions")["rows"]
        self.assertEqual({row["thread"]: row["total"] for row in rows}, parks)


@needs("node")
class Node(Recording):
    SCRIPT = """
        function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
        [1].forEach(() => { for (const end = Date.now() + 150; Date.now() < end; ) fib(20); });
        [2].forEach(() => { for (const end = Date.now() + 150; Date.now() < end; ) fib(20); });
    """

    def test_counts_and_time_agree_with_the_file(self):
        self.write("busy.js", self.SCRIPT)
        self.run_tool("node", "--cpu-prof", "--cpu-prof-name=a.cpuprofile", "busy.js")
        profile = json.loads((self.dir / "a.cpuprofile").read_text())
        names = {node["id"]: node["callFrame"]["functionName"] for node in profile["nodes"]}
        hits = Counter(names[node] for node in profile["samples"])
        found = self.self_values("a.cpuprofile", "samples")
        anonymous = sum(found.pop(name) for name in list(found) if name.startswith("(anonymous)"))
        self.assertEqual(anonymous, hits.pop("", 0))
        hits.pop("(root)", None)
        self.assertEqual(found, hits)
        self.assertEqual(self.total("a.cpuprofile", "samples"), len(profile["samples"]))
        wall = self.total("a.cpuprofile", "wall")
        self.assertAlmostEqual(wall / 1000 / sum(profile["timeDeltas"]), 1, delta=0.01)

        callers = self.query('"a.cpuprofile" | callers "^fib$"')["rows"]
        for name in ("(anonymous) busy.js:3:21", "(anonymous) busy.js:4:21"):
            self.assertIn(name, [row["name"] for row in callers])

    def test_a_trace_and_a_heap_profile_agree_with_their_files(self):
        self.write("busy.js", self.SCRIPT + "globalThis.kept = Array.from(Array(1e5), () => ({}));")
        tracing = "--trace-event-categories=disabled-by-default-v8.cpu_profiler"
        heap = ("--heap-prof", "--heap-prof-name=a.heapprofile")
        self.run_tool("node", tracing, *heap, "busy.js")
        sizes = re.findall(r'"selfSize":(\d+)', (self.dir / "a.heapprofile").read_text())
        self.assertEqual(self.total("a.heapprofile", "inuse_space"), sum(map(int, sizes)))
        events = json.loads((self.dir / "node_trace.1.log").read_text())["traceEvents"]
        chunks = [event["args"]["data"] for event in events if event["name"] == "ProfileChunk"]
        count = sum(len(chunk.get("timeDeltas", [])) for chunk in chunks)
        self.assertEqual(self.total("node_trace.1.log", "samples"), count)
        self.assertIn("fib", self.self_values("node_trace.1.log", "samples"))


class PySpy(Recording):
    SCRIPT = "def f():\n    sum(range(10**5))\n\nfor _ in range(500):\n    f()\n"

    def record(self, form, file):
        """How many samples py-spy says it took."""
        self.write("busy.py", self.SCRIPT)
        options = ["record", "-f", form, "-o", file, "--", sys.executable, "busy.py"]
        # py-spy can fail in reaping the program, after it has written the profile.
        said = subprocess.run(
            [install_py_spy(), *options],
            cwd=self.dir,
            capture_output=True,
            text=True,
            timeout=TIMEOUT,
            check=False,
        )
        self.assertIn("Samples:", said.stdout, said.stderr)
        return int(re.search(r"Samples: (\d+)", said.stdout)[1])

    def test_totals_agree_with_py_spy(self):
        samples = self.record("speedscope", "a.json")
        self.assertEqual(self.total("a.json", "samples"), samples * 10**7)
        samples = self.record("raw", "a.folded")
        result = self.query('"a.folded" | top 1')
        self.assertEqual(result["set"]["total"], samples)
        self.assertEqual(result["rows"][0]["name"], "f (busy.py)")


if __name__ == "__main__":
    unittest.main()
