"""Scales, workload checks and changes, on profiles small enough to work out by hand."""

import unittest

from harness import Case

PLAIN = {"main;a": 3000, "main;b": 2000, "main;c;d": 1500, "main;c;e": 1000, "main;f": 500}


class HandMade(Case):
    def store(self, side, stacks, *labels, runs=4, day=1):
        """The runs differ by a sample or two, which cancel over four. `{run}` numbers a label."""
        for run in range(runs):
            wobble = (-2, -1, 1, 2)[run % 4] if runs > 1 else 0
            text = "".join(f"{stack} {count + wobble}\n" for stack, count in stacks.items())
            flags = [f"--label={label.format(run=run)}" for label in (f"side={side}", *labels)]
            time = f"2026-01-{day:02}T00:{run:02}Z"
            self.profdb("ingest", "--time", time, *flags, "-", stdin=text)

    def diff(self, stages="top", status=0):
        return self.query(f"diff {{side=a}} vs {{side=b}} | {stages}", status=status)

    def against_plain(self, stacks, verdict, changes):
        self.store("a", PLAIN)
        self.store("b", {stack: count for stack, count in (PLAIN | stacks).items() if count})
        result = self.diff()
        found = {row["name"]: row["change"] for row in result["rows"] if row["change"] != "none"}
        self.assertEqual((result["verdict"], found), (verdict, changes))
        return result

    def check(self, result, name):
        return next(check for check in result["checks"] if check["name"] == name)


class Changes(HandMade):
    def test_auto_takes_its_factor_from_unchanged_code(self):
        result = self.against_plain({"main;a": 1000}, "improved", {"a": "shrank"})
        self.assertEqual((result["scale"]["factor"], result["rows"][0]["delta"]), (1, -8000))

    def test_most_of_the_cost_grows(self):
        self.against_plain({"main;a": 60000}, "regressed", {"a": "grew"})

    def test_several_grow_alike(self):
        grown = {"main;b": 2400, "main;c;d": 1800, "main;c;e": 1200, "main;f": 600}
        self.against_plain(grown, "regressed", dict.fromkeys("bdef", "grew"))

    def test_changes_cancel(self):
        self.against_plain({"main;b": 2600, "main;c;e": 400}, "mixed", {"b": "grew", "e": "shrank"})

    def test_new_function(self):
        self.against_plain({"main;g": 400}, "regressed", {"g": "new"})

    def test_renamed(self):
        self.against_plain({"main;b": 0, "main;g": 2000}, "unchanged", {"b": "moved", "g": "moved"})

    def test_renamed_and_slower(self):
        self.against_plain({"main;b": 0, "main;g": 3000}, "regressed", {"b": "gone", "g": "new"})

    def test_inlined(self):
        self.against_plain({"main;c;d": 0, "main;c": 1500}, "unchanged", dict.fromkeys("cd", "moved"))

    def test_other_caller(self):
        self.against_plain({"main;c;d": 0, "main;a;d": 1500}, "unchanged", {"d": "moved"})

    def test_floor(self):
        self.against_plain({"main;f": 800}, "regressed", {"f": "grew"})
        self.assertEqual(self.diff("floor 5%")["verdict"], "unchanged")

    def test_copies_count_once(self):
        for hour in range(4):
            for side, count in (("a", 100), ("b", 900)):
                time, text = f"2026-01-01T0{hour}:00Z", f"main;a {count}\nmain;b 700\n"
                self.profdb("ingest", "--time", time, "-l", f"side={side}", "-", stdin=text)
        result = self.diff()
        self.assertEqual((result["verdict"], result["rows"][0]["change"]), ("inconclusive", "grew"))

    def test_zero_negative_and_fractional_totals(self):
        for base, new, delta in (("0", "5", 5), ("-4", "4", 8), ("0.5", "0", -0.5)):
            self.write("a", f"main;a {base}\n")
            self.write("b", f"main;a {new}\n")
            result = self.json("diff", "a", "b")
            self.assertEqual((result["scale"]["factor"], result["rows"][0]["delta"]), (1, delta))


class Checks(HandMade):
    def test_scales(self):
        self.store("a", PLAIN, "requests=10")
        self.store("b", {stack: 3 * count for stack, count in PLAIN.items()}, "requests=30")
        self.assertEqual(self.diff()["verdict"], "mismatch")
        for mode, factor, verdict, overall in (
            ("share", 1 / 3, "unchanged", 2),
            ("per requests", 1 / 3, "unchanged", 0),
            ("per profile", 1, "regressed", 2),
            ("absolute", 1, "regressed", 2),
            ("0.25", 0.25, "improved", 2),
        ):
            result = self.diff(f"scale {mode}")
            self.assertEqual((result["verdict"], result["scale"]["mode"]), (verdict, mode))
            self.assertAlmostEqual(result["scale"]["factor"], factor)
            self.assertAlmostEqual(result["overall"]["relative"], overall)
        for mode, cause in (("per second", "has no duration"), ("per side", "not a number")):
            text = f"diff {{side=a}} vs {{side=b}} | scale {mode}"
            self.assertIn(cause, self.profdb("query", text, status=2).stderr)

    def test_a_small_uniform_change_warns(self):
        result = self.against_plain({k: v * 11 // 10 for k, v in PLAIN.items()}, "unchanged", {})
        self.assertIn("everything moved by +10%", self.check(result, "load")["detail"])

    def test_equal_work_makes_it_real(self):
        self.store("a", PLAIN, "workload.hash=1")
        self.store("b", {stack: 2 * count for stack, count in PLAIN.items()}, "workload.hash=1")
        self.assertEqual(self.diff()["verdict"], "regressed")

    def test_declared_and_service(self):
        self.store("a", PLAIN, "workload.size=1", "service=x")
        self.store("b", PLAIN, "workload.size=2", "service=y")
        result = self.diff(status=4)
        self.assertEqual((result["verdict"], result["rows"]), ("comparison", []))
        forced = self.diff("force")
        self.assertEqual(forced["verdict"], "unchanged")
        self.assertEqual([check["status"] for check in forced["checks"][:2]], ["waived"] * 2)

    def test_cautions(self):
        self.store("a", {"main;a": 30, "main;b": 20}, "pod=old")
        self.store("b", {"main;a": 30, "main;b": 20}, "pod=new", day=20)
        result = self.diff()
        for name in ("drift", "sampling", "balance"):
            self.assertEqual(self.check(result, name)["status"], "warn", name)
        self.assertEqual((result["verdict"], result["replicates"]["unit"]), ("unchanged", "profile"))

    def test_instances_are_replicates(self):
        self.store("a", PLAIN, "pod=old{run}")
        self.store("b", PLAIN, "pod=new{run}")
        self.assertEqual(self.diff()["replicates"], {"unit": "instance", "baseline": 4, "new": 4})

    def test_within_a_profile_label(self):
        east, west = PLAIN, PLAIN | {"main;a": 9000}
        self.store("a", east, "region=east", runs=8)
        self.store("a", west, "region=west")
        self.store("b", east, "region=east")
        self.store("b", west | {"main;f": 1100}, "region=west", runs=8)
        for scale in ("auto", "per profile"):
            result = self.diff(f"within region | scale {scale} | only changed")
            (row,) = result["rows"]
            self.assertEqual((result["verdict"], row["name"]), ("regressed", "f"))
            self.assertAlmostEqual(row["delta"], 4 * 600)


if __name__ == "__main__":
    unittest.main()
