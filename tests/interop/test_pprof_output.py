"""Go's own tools read our pprof output, and agree with our stack stages."""

import csv
import re
import subprocess

from harness import CORPUS, SHOP, TIMEOUT, Case, needs, needs_corpus

ROW = re.compile(r"\s*(-?\d+)\w*\s+\S+\s+\S+\s+(-?\d+)\w*\s+\S+\s+(.*?)( \((partial-)?inline\))?$")
UNITS = {"nanoseconds": "ns", "microseconds": "ns", "bytes": "bytes"}

PROGRAM = """package main

var sink uint64

// Too costly to inline unless a profile shows that the call is hot.
func stir(x uint64) uint64 {
%s	return x
}

//go:noinline
func spin() {
	for i := 0; i < 100000; i++ {
		sink = stir(sink + 1)
	}
}

func main() { spin() }
""" % ("\tx = (x ^ x>>7) * 31\n" * 20)

# Apart, because -pgo compiles afresh every package that the program imports.
RECORDER = """//go:build record

package main

import (
	"os"
	"runtime/pprof"
)

func init() {
	file, _ := os.Create("cpu.pb.gz")
	pprof.StartCPUProfile(file)
	for i := 0; i < 200; i++ {
		spin()
	}
	pprof.StopCPUProfile()
}
"""


def named(table):
    """Tools spell frames with no name differently, so those get one row, of their self cost."""
    kept = {name: row for name, row in table.items() if name[0] not in "[<"}
    return kept, sum(row[0] for name, row in table.items() if name not in kept)


@needs("go")
class PprofOutput(Case):
    @classmethod
    def setUpClass(cls):
        # Each `go tool pprof` would spend longer on finding the tool than on running it.
        cls.pprof = subprocess.check_output(["go", "tool", "-n", "pprof"], text=True).strip()

    def tool(self, *args):
        done = subprocess.run(
            list(map(str, args)),
            cwd=self.dir,
            capture_output=True,
            timeout=5 * TIMEOUT,
            check=False,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        return (done.stdout + done.stderr).decode(errors="replace")

    def their_top(self, unit, *args):
        """Self and total for each function, as pprof has them."""
        flags = ["-top", "-symbolize=none", "-nodefraction=0", "-nodecount=0"]
        text = self.tool(self.pprof, *flags, f"-unit={UNITS.get(unit, unit)}", *args)
        rows = filter(None, map(ROW.match, text.splitlines()))
        return {r[3]: (int(r[1]), int(r[2])) for r in rows if r[1] != "0" or r[2] != "0"}

    def our_top(self, source, *args):
        rows = self.query(f"{source} | names raw | top 1000000", *args)["rows"]
        return {r["name"]: (r["self"], r["total"]) for r in rows if r["self"] or r["total"]}

    def corpus(self):
        """One type of each pprof file whose hottest function has a name that tools agree on."""
        with open(CORPUS / "expected.tsv", encoding="utf-8", newline="") as table:
            rows = csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE)
            wanted = [r for r in rows if r["format"] == "pprof" and r["top_self_function"]]
        # A name that holds a NUL cannot be given to pprof as a pattern.
        return {row["file"]: row for row in wanted if "invalid-utf8" not in row["file"]}.values()

    def test_a_merge_has_the_same_figures(self):
        self.profdb("query", f'"{SHOP}/base"', "-o", "base.pb.gz")
        merged = self.their_top("nanoseconds", "base.pb.gz")
        self.assertEqual(merged["main.applyDiscounts"][0], 1036_000_000)
        self.assertEqual(merged, self.their_top("nanoseconds", *sorted(SHOP.glob("base/*"))))
        self.assertEqual(merged, self.our_top(f'"{SHOP}/base"'))

    def test_lines_and_inlining_survive(self):
        (original, *_) = sorted(SHOP.glob("base/*"))
        self.profdb("query", f'"{original}"', "-o", "one.pb.gz")
        for flag in ("-lines", "-noinlines"):
            ours = self.their_top("nanoseconds", flag, "one.pb.gz")
            self.assertEqual(ours, self.their_top("nanoseconds", flag, original))

    def test_a_diff_follows_diff_base(self):
        base, new = (sorted(SHOP.glob(f"{arm}/*"))[0] for arm in ("base", "slower"))
        self.profdb("diff", base, new, "-o", "diff.pb.gz")
        theirs = self.their_top("nanoseconds", f"-diff_base={base}", new)
        self.assertEqual(self.their_top("nanoseconds", "diff.pb.gz"), theirs)
        total = re.compile(r"of (\S+) total")
        self.assertEqual(
            total.findall(self.tool(self.pprof, "-top", "diff.pb.gz")),
            total.findall(self.tool(self.pprof, "-top", base)),
        )

    @needs_corpus
    def test_output_and_stages_agree_on_the_corpus(self):
        for row in self.corpus():
            path, unit, chosen = CORPUS / row["file"], row["unit"], ("--type", row["type"])
            original = (f"-sample_index={row['type']}", path)
            with self.subTest(row["file"]):
                self.profdb("query", f'"{path}"', *chosen, "-o", "out.pb.gz")
                whole = self.their_top(unit, *original)
                self.assertEqual(self.their_top(unit, "out.pb.gz"), whole)

                # pprof also matches file names, so the pattern is a whole function name.
                names = sorted(named(whole)[0], key=lambda n: whole[n][::-1])
                pattern = "^" + re.sub(r"([^\w /])", r"\\\1", names[-min(3, len(names))]) + "$"
                for stage in ("focus", "ignore", "hide"):
                    ours = self.our_top(f'"{path}" | {stage} $p', *chosen, "--set", f"p={pattern}")
                    theirs = self.their_top(unit, f"-{stage}={pattern}", *original)
                    self.assertEqual(named(ours), named(theirs))

    def test_go_builds_with_it(self):
        self.write("main.go", PROGRAM)
        self.write("record.go", RECORDER)
        self.write("go.mod", "module hot\n\ngo 1.21\n")
        decisions = self.tool("go", "build", "-tags=record", "-gcflags=-m")
        self.assertNotIn("inlining call to stir", decisions)
        subprocess.run(["./hot"], cwd=self.dir, check=True, timeout=TIMEOUT)
        self.profdb("query", '"cpu.pb.gz"', "-o", "default.pgo")
        decisions = self.tool("go", "build", "-pgo=default.pgo", "-gcflags=-m")
        self.assertIn("inlining call to stir", decisions)
