"""Verdicts on profiles whose truth is known: two real programs, and a synthetic fleet."""

import subprocess
import unittest

from harness import ROOT, SANITIZED, SHOP, Case, needs

INDEXER = ROOT / "tests/data/indexer"
FLEET = ROOT.parent / "shared/tools/fleet.c"


def marked(result):
    return {row["name"]: row["change"] for row in result["rows"] if row["change"] != "none"}


def failed(result):
    return [check["name"] for check in result["checks"] if check["status"] == "fail"]


class Shop(Case):
    def expect(self, base, new, verdict, changes, stages="top"):
        result = self.json("diff", SHOP / base, SHOP / new, stages)
        self.assertEqual(result["verdict"], verdict)
        if changes is not None:
            self.assertEqual(marked(result), changes)
        return result

    def test_same(self):
        """Its totals vary by 14% from run to run, so only its functions can be cleared."""
        result = self.expect("base", "same", "inconclusive", {})
        self.assertLess(result["detectable_percent"], 10)
        self.assertAlmostEqual(result["ruled_out_percent"], 100 * result["overall"]["high"], 2)
        self.expect("base", "same", "unchanged", {}, "scale share")

    def test_invert_and_the_view_change_nothing(self):
        for scale in ("auto", "share"):
            summaries = {
                self.expect("base", "slower", "regressed", None, f"scale {scale} | {rest}")[
                    "summary"
                ]
                for rest in (
                    "top",
                    "invert",
                    "invert | tree",
                    "callers main",
                    "lines main",
                    "series",
                )
            }
            (summary,) = summaries
            self.assertRegex(summary, "^Regressed: main.applyDiscounts grew")

    def test_slower_and_reversed(self):
        row = self.expect("base", "slower", "regressed", {"main.applyDiscounts": "grew"})["rows"][0]
        self.assertLess(row["low"], 1.3 * 1036e6)  # it does 2.3 times the iterations
        self.assertGreater(row["high"], 1.3 * 1036e6)
        self.expect("slower", "base", "improved", {"main.applyDiscounts": "shrank"})

    def test_verdict_is_of_what_stages_leave(self):
        self.expect("base", "slower", "unchanged", {}, 'focus "handleSearch" | scale share')
        self.expect("base", "slower", "inconclusive", {}, 'focus "noSuchFunction"')

    def test_mix(self):
        result = self.expect("base", "mix", "mismatch", None)
        self.assertEqual(failed(result), ["mix"])
        self.assertIn("thumbnail was 14% of the work and is now 54%", result["checks"][2]["detail"])
        self.expect("base", "mix", "unchanged", {}, "within endpoint")
        self.expect("mix", "slower", "regressed", None, "within endpoint")

    def test_load(self):
        self.assertEqual(failed(self.expect("base", "load", "mismatch", {})), ["load"])
        self.expect("base", "load", "unchanged", {}, "scale share")
        self.expect("base", "load", "regressed", None, "scale per profile")

    def test_slower_under_other_load(self):
        self.assertEqual(failed(self.expect("load", "slower", "mismatch", None)), ["load"])
        for base in ("base", "load"):
            self.expect(base, "slower", "regressed", None, "scale share")
            self.expect("slower", base, "improved", None, "scale share")
        self.expect("mix", "slower", "regressed", None, "scale share | within endpoint")

    def test_moved(self):
        self.expect("base", "moved", "unchanged", {"main.scoreProduct": "moved"}, "scale share")
        paths = {"main.scoreProduct": "moved", "main.withMetrics": "moved"}
        self.expect("base", "moved", "unchanged", paths, "scale share | tree")

    def test_one_file_against_one(self):
        for arm in ("slower", "mix", "load"):
            result = self.expect("base/01.pb.gz", f"{arm}/01.pb.gz", "inconclusive", None)
            self.assertEqual(len(result["rows"]), 20)


class Indexer(Case):
    """A Rust program under perf; tests/data/indexer/indexer.rs has the truth."""

    def diff(self, arm, stages="top"):
        return self.json("diff", INDEXER / "base", INDEXER / arm, stages)

    def test_same(self):
        self.assertEqual(self.diff("same", "scale share")["verdict"], "unchanged")

    def test_regression(self):
        result = self.diff("slower")
        self.assertEqual(result["verdict"], "regressed")
        self.assertEqual(marked(result), {"indexer::checksum": "grew"})

    def test_optimisation_turns_no_bystander_red(self):
        result = self.diff("faster")
        self.assertEqual(result["verdict"], "improved")
        # The test that spares edit_distance is new work in suggest. No other function was touched.
        touched = {"indexer::edit_distance": "shrank", "indexer::suggest": "grew"}
        self.assertEqual(marked(result), touched)
        self.assertLess(result["rows"][0]["delta"], -0.18 * result["baseline"]["total"])

    def test_mix(self):
        self.assertEqual(failed(self.diff("mix")), ["mix"])
        self.assertEqual(self.diff("mix", "within comm")["verdict"], "unchanged")


@needs("cc")
@unittest.skipIf(SANITIZED, "too slow under a sanitizer")
@unittest.skipUnless(FLEET.exists(), f"no generator at {FLEET}")
class Fleet(Case):
    def test_halves_and_changes(self):
        subprocess.run(["cc", "-O1", "-o", self.dir / "make", FLEET, "-lz", "-lm"], check=True)
        subprocess.run([self.dir / "make", self.dir / "fleet", "4", "60"], check=True)
        slow = (self.dir / "fleet/truth.txt").read_text().split()[0]
        self.profdb("ingest", "--path-labels", "fleet/{pod}/*", *self.dir.glob("fleet/pod-*"))
        halves = (
            "diff cpu[2026-01-01T00:00Z .. 2026-01-01T00:30Z]"
            " vs cpu[2026-01-01T00:30Z .. 2026-01-01T01:00Z]"
        )
        result = self.query(halves)
        self.assertEqual((result["verdict"], marked(result)), ("regressed", {slow: "grew"}))
        self.assertEqual(result["replicates"], {"unit": "1m", "baseline": 30, "new": 30})
        for text in (halves, f"{halves} | within endpoint | tree"):
            self.assertEqual(*(self.query(text, env={"PROFDB_THREADS": n}) for n in (1, 3)))

        (step,) = self.query("cpu | changes")["rows"]
        self.assertEqual((step["name"], step["time"]), (slow, "2026-01-01T00:30:00Z"))
        self.assertEqual(marked(self.query(step["statement"])), {slow: "grew"})


if __name__ == "__main__":
    unittest.main()
