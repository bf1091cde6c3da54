"""examples/ab, really profiled: by its own sampler, and by perf."""

import subprocess

from harness import ROOT, Case, needs


class Example(Case):
    def assert_finds_the_regression(self, name):
        result = self.json("ab", ROOT / "examples/ab" / name, status=3)
        row = result["rows"][0]
        # The old build spends only a few samples there, and so may have none.
        change = "grew" if row["baseline_self"] else "new"
        self.assertEqual((row["name"], row["change"]), ("find_word", change))
        self.assertGreater(row["new_self"], 5 * row["baseline_self"])

    def test_self(self):
        self.assert_finds_the_regression("workload.ini")

    @needs("perf")
    def test_perf(self):
        trial = ["perf", "record", "-e", "cpu-clock", "-o", self.dir / "trial", "true"]
        if subprocess.run(trial, capture_output=True, check=False).returncode:
            self.skipTest("perf may not record here")
        self.assert_finds_the_regression("perf.ini")
