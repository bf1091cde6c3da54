"""The benchmark's generator and driver, at toy size and without the peers that need installing."""

import csv
import subprocess
import sys
from collections import Counter
from pathlib import Path

from harness import PROFDB, ROOT, TIMEOUT, Case

BUILD = Path(PROFDB).parent


class Bench(Case):
    def generate(self, name, arguments, threads=2):
        command = [BUILD / "fleet", "--paths", "500", name, *arguments.split()]
        env = {**self.env, "PROFDB_THREADS": str(threads)}
        subprocess.run(command, cwd=self.dir, env=env, check=True, timeout=TIMEOUT)
        return self.dir / name

    def drive(self, *arguments):
        options = ["--build", BUILD, "--work", self.dir / "work", "--size", "toy", "--runs", "1"]
        command = [sys.executable, "-B", "-m", "bench.driver", *options, *arguments]
        return subprocess.run(
            command, cwd=ROOT, env=self.env, capture_output=True, text=True, timeout=TIMEOUT
        )

    def test_a_churning_fleet_agrees_with_its_csv_on_any_number_of_threads(self):
        shape = "2 4 --csv --services 2 --pod-life 2 --deploy-every 2 --span-ids"
        folder, again = self.generate("fleet", shape), self.generate("again", shape, threads=1)
        for file in folder.rglob("*.*"):
            self.assertEqual(file.read_bytes(), (again / file.relative_to(folder)).read_bytes())

        samples = list(csv.reader((folder / "samples.csv").read_text().splitlines()))
        stacks = csv.reader((folder / "stacks.csv").read_text().splitlines())
        names = {stack: name for stack, _, name in stacks}
        expected = Counter()
        for _, _, _, stack, value, _, _ in samples:
            expected[names[stack]] += int(value)
        self.profdb("ingest", "--path-labels", "{service}/{pod}/*", *folder.glob("service-*"))
        rows = self.query("cpu | top 10000")["rows"]
        self.assertEqual({row["name"]: row["self"] for row in rows if row["self"]}, expected)
        labels = {row["name"]: row["values"] for row in self.query("cpu | labels")["rows"]}
        self.assertEqual((labels["service"], labels["pod"]), (2, 5))
        self.assertEqual(len({sample[-1] for sample in samples}), len(samples))
        self.assertGreater(len(self.query("cpu | frames line | top 10000")["rows"]), len(rows))

    def test_the_driver_prints_a_table(self):
        done = self.drive("ingest", "tenfold")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertRegex(
            done.stdout, r"\| Ingest of the day, one command \|.*gzip.*x \| 1 \| ≥ 2.5x"
        )
        self.assertIn("| … a million entries |", done.stdout)

    def test_a_wrong_answer_fails_its_group(self):
        truth = self.generate("day", "2 2") / "truth.txt"
        name, before, *rest = truth.read_text().splitlines()
        truth.write_text("\n".join([name, str(int(before) + 1), *rest]))
        done = self.drive("--day", truth.parent, "ingest")
        self.assertEqual(done.returncode, 1)
        self.assertIn("WRONG ANSWER", done.stderr)
        self.assertIn("| ingest | **failed** |", done.stdout)
