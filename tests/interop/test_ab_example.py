"""examples/ab, really profiled: by its own sampler, and by perf."""

import subprocess

from harness import ROOT, Case, needs


class Example(Case):
    def assert_finds_the_regression(self, name):
        result = self.json("ab", ROOT / "examples/ab" / name, status=3)
        self.assertEqual(
            (result["rows"][0]["name"], result["rows"][0]["change"]), ("find_word", "grew")
        )

    def test_self(self):
        self.assert_finds_the_regression("workload.ini")

    @needs("perf")
    def test_perf(self):
        trial = ["perf", "record", "-e", "cpu-clock", "-o", self.dir / "trial", "true"]
        if subprocess.run(trial, capture_output=True, check=False).returncode:
            self.skipTest("perf may not record here")
        self.assert_finds_the_regression("perf.ini")
