"""Scales, workload checks and changes, on profiles small enough to work out by hand."""

import os
import random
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

    def test_the_summary_leads_with_what_bears_out_the_verdict(self):
        stacks = {"main;b": 2500, "main;c;e": 560, "main;f": 100}
        result = self.against_plain(stacks, "improved", {"b": "grew", "e": "shrank", "f": "shrank"})
        self.assertRegex(result["summary"], r"^Improved: e shrank by 5.5% .*, b grew by .* and f")

    def test_changes_cancel(self):
        self.against_plain({"main;b": 2600, "main;c;e": 400}, "mixed", {"b": "grew", "e": "shrank"})

    def test_new_function(self):
        self.against_plain({"main;g": 400}, "regressed", {"g": "new"})

    def test_replaced_at_like_cost_is_no_move(self):
        self.against_plain({"main;b": 0, "main;g": 2000}, "mixed", {"b": "gone", "g": "new"})

    def test_replaced_and_slower(self):
        self.against_plain({"main;b": 0, "main;g": 3000}, "regressed", {"b": "gone", "g": "new"})

    def test_a_callee_comes_while_its_caller_falls_by_something_else(self):
        changes = {"a": "shrank", "g": "new"}
        self.against_plain({"main;a": 2000, "main;a;g": 400}, "improved", changes)

    def test_inlined(self):
        self.against_plain(
            {"main;c;d": 0, "main;c": 1500}, "unchanged", dict.fromkeys("cd", "moved")
        )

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
            ("per second", 1, "regressed", 2),
            ("absolute", 1, "regressed", 2),
            ("0.25", 0.25, "improved", 2),
        ):
            result = self.diff(f"scale {mode}")
            self.assertEqual((result["verdict"], result["scale"]["mode"]), (verdict, mode))
            self.assertAlmostEqual(result["scale"]["factor"], factor)
            self.assertAlmostEqual(result["overall"]["relative"], overall)
        text = "diff {side=a} vs {side=b} | scale per side"
        self.assertIn("not a number", self.profdb("query", text, status=2).stderr)

    def test_a_small_uniform_change_warns(self):
        result = self.against_plain({k: v * 21 // 20 for k, v in PLAIN.items()}, "unchanged", {})
        self.assertIn("The total rose by 5.0%", result["summary"])
        self.assertIn("everything moved by +5.0%", self.check(result, "load")["detail"])

    def test_equal_work_makes_it_real(self):
        self.store("a", PLAIN, "workload.hash=1")
        self.store("b", {stack: 2 * count for stack, count in PLAIN.items()}, "workload.hash=1")
        self.assertEqual(self.diff()["verdict"], "regressed")

    def test_declared_and_service(self):
        self.store("a", PLAIN, "workload.size=1", "service=x")
        self.store("b", PLAIN | {"main;f": 501}, "workload.size=2", "service=y")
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
        self.assertEqual(
            (result["verdict"], result["replicates"]["unit"]), ("inconclusive", "instance")
        )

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


class Files(Case):
    """Each side is a folder, stored with one call."""

    def store(self, side, texts, *flags):
        for run, text in enumerate(texts):
            self.write(f"{side}/{run}/profile", text)
        self.profdb("ingest", "-l", f"side={side}", *flags, side)

    def diff(self, stages="top"):
        result = self.query(f"diff {{side=a}} vs {{side=b}} | {stages}")
        self.marked = {r["name"]: r["change"] for r in result["rows"] if r["change"] != "none"}
        self.checks = {check["name"]: check for check in result["checks"]}
        return result


def folded(stacks):
    return "".join(f"{stack} {round(count)}\n" for stack, count in stacks.items())


def wobbling(stacks, runs=4):
    return [folded({stack: count + run for stack, count in stacks.items()}) for run in range(runs)]


class Gauges(Files):
    AS = ("--as", "inuse_space:bytes")

    def test_a_leak_is_the_difference_of_means(self):
        self.store("a", wobbling(PLAIN, 9), *self.AS)
        leaking = [folded(PLAIN | {"main;b": 3000 + 200 * run}) for run in range(5)]
        self.store("b", leaking, *self.AS)
        result = self.diff()
        self.assertEqual((result["verdict"], self.marked), ("regressed", {"b": "grew"}))
        self.assertEqual(result["scale"], {"mode": "absolute", "factor": 1})
        self.assertAlmostEqual(result["rows"][0]["delta"], 3400 - 2004)

    def test_more_profiles_are_no_more_memory(self):
        self.store("a", wobbling(PLAIN, 4), *self.AS)
        self.store("b", wobbling(PLAIN, 12), *self.AS)
        self.assertEqual((self.diff()["verdict"], self.marked), ("unchanged", {}))

    def test_growth_everywhere_is_not_load(self):
        self.store("a", wobbling(PLAIN), *self.AS)
        self.store("b", wobbling({stack: 2 * count for stack, count in PLAIN.items()}), *self.AS)
        self.assertEqual(self.diff()["verdict"], "regressed")


class Threads(Files):
    def record(self, side, threads):
        """`threads` gives each thread's function and its count, as `perf script` would show."""
        sample = "{} 7/7 1.000000: 1000 cpu-clock:\n\t1 {}+0x1 (/bin/app)\n\n"
        texts = [
            "".join(sample.format(name, f) * (count + run) for name, (f, count) in threads.items())
            for run in range(4)
        ]
        self.store(side, texts)

    def test_work_that_lands_on_other_threads_of_a_pool(self):
        self.record("a", {"pool-1": ("f", 400), "pool-2": ("f", 100), "io": ("g", 300)})
        self.record("b", {"pool-2": ("f", 350), "pool-13": ("f", 150), "io": ("g", 300)})
        self.assertEqual(
            (self.diff()["verdict"], self.checks["mix"]["status"]), ("unchanged", "ok")
        )

    def test_two_builds_with_different_names_under_one_shell(self):
        self.record("a", {"app-old": ("f", 500), "sh": ("g", 5)})
        self.record("b", {"app-new": ("f", 500), "sh": ("g", 5)})
        self.assertEqual(self.diff()["verdict"], "unchanged")

    def test_work_that_moves_between_pools(self):
        self.record("a", {"pool-1": ("f", 500), "io-1": ("g", 300)})
        self.record("b", {"pool-2": ("f", 200), "io-2": ("g", 600)})
        self.assertEqual(self.diff()["verdict"], "mismatch")
        self.assertIn("io-N was 38% of the work", self.checks["mix"]["detail"])
        self.assertEqual(self.diff("within comm")["verdict"], "unchanged")

    def test_a_busier_collector_is_a_regression(self):
        work = {"java": ("f", 400), "io": ("g", 300)}
        self.record("a", work | {"GC Thread#0": ("mark", 100)})
        self.record("b", work | {"GC Thread#0": ("mark", 400)})
        self.assertEqual((self.diff()["verdict"], self.marked), ("regressed", {"mark": "grew"}))


class Wording(Files):
    def test_too_few_instances(self):
        self.store("a", wobbling(PLAIN), "-l", "pod=old")
        self.store("b", wobbling(PLAIN | {"main;f": 900}), "-l", "pod=new")
        self.assertRegex(self.diff()["summary"], "^Regressed: f grew.*code against machine")

    def test_few_samples_that_show_nothing(self):
        few = {"main;a": 6, "main;b": 4, "main;c": 3}
        self.store("a", wobbling(few))
        self.store("b", wobbling(few))
        self.assertRegex(self.diff()["summary"], r"^Inconclusive.*About \d+ more profiles")
        self.assertIn("too few", self.checks["sampling"]["detail"])

    def test_few_samples_that_show_a_change(self):
        few = {"main;a": 40, "main;b": 40, "main;c": 30}
        self.store("a", wobbling(few))
        self.store("b", wobbling(few | {"main;c": 130}))
        self.assertEqual(self.diff()["verdict"], "regressed")
        self.assertIn("enough for the change that was found", self.checks["sampling"]["detail"])

    def test_evidence_near_the_limit_is_called_so(self):
        self.store("a", wobbling(PLAIN))
        seen = set()
        for cost in range(540, 580, 2):
            self.store(f"b{cost}", wobbling(PLAIN | {"main;f": cost}))
            result = self.query(f"diff {{side=a}} vs {{side=b{cost}}} | floor 0.1%")
            q, summary = result["rows"][0]["q"], result["summary"]
            hints = ("f may have grown" in summary, "only just beyond noise" in summary)
            self.assertEqual(hints, (0.05 <= q < 0.1, 0.01 <= q < 0.05), summary)
            seen.add(hints)
        self.assertEqual(len(seen), 3)

    def test_a_saturated_program(self):
        self.store("a", wobbling(PLAIN))
        slower = PLAIN | {"main;f": 4500}
        self.store("b", wobbling({stack: count * 8 / 12 for stack, count in slower.items()}))
        self.assertEqual(self.diff()["verdict"], "mismatch")
        self.assertIn("runs for a fixed time", self.checks["load"]["detail"])


class Canary(Files):
    def test_two_instances_that_disagree_a_little(self):
        dice = random.Random(1)
        usual = {f"main;f{k}": 100000 / (k + 5) for k in range(20)}

        def pod(times):
            costs = {stack: cost * dice.lognormvariate(0, 0.1) for stack, cost in usual.items()}
            return folded(costs | {"main;f3": usual["main;f3"] * times})

        old = [pod(times) for times in (0.85, 0.9, 0.95, 1, 1, 1.05, 1.1, 1.15)]
        self.store("a", old, "--path-labels", "a/{pod}/*")
        for name, times in (("new1", 1.8), ("new2", 2.2)):
            text = pod(times)
            self.store("b", [text, text + "main;idle 1\n"], "-l", f"pod={name}")
        result = self.diff()
        self.assertEqual(result["replicates"], {"unit": "instance", "baseline": 8, "new": 2})
        self.assertEqual((result["verdict"], self.marked), ("regressed", {"f3": "grew"}))


class Shares(Files):
    def test_the_rest_does_not_cancel_one_growing_share(self):
        many = {f"main;f{k}": 10000 for k in range(30)}
        self.store("a", wobbling(many))
        self.store("b", wobbling(many | {"main;f0": 34000}))
        result = self.diff("scale share")
        self.assertEqual((result["verdict"], self.marked), ("regressed", {"f0": "grew"}))

    def test_nor_do_other_shares_that_plainly_fell(self):
        self.store("a", wobbling(PLAIN))
        self.store("b", wobbling(PLAIN | {"main;f": 2500}))
        result = self.diff("scale share")
        self.assertEqual((result["verdict"], self.marked["a"]), ("regressed", "shrank"))
        self.assertEqual(
            self.query("diff {side=b} vs {side=a} | scale share")["verdict"], "improved"
        )

    def test_shares_that_trade_places_cancel(self):
        self.store("a", wobbling(PLAIN))
        self.store("b", wobbling(PLAIN | {"main;b": 2600, "main;c;e": 400}))
        self.assertEqual(self.diff("scale share")["verdict"], "mixed")


class Steps(Case):
    def test_one_step_is_not_echoed_in_another_function(self):
        dice = random.Random(1)
        for run in range(30):
            costs = PLAIN | {
                "main;f": 500 if run < 10 else 3000,
                "main;b": 2000 - 900 * (run >= 20),
            }
            noisy = {stack: 100 * cost + dice.gauss(0, 300) for stack, cost in costs.items()}
            os.utime(self.write(f"runs/{run}", folded(noisy)), (60 * run + 60,) * 2)
        rows = self.query('"runs" | changes')["rows"]
        found = [(row["name"], row["time"][11:16]) for row in rows]
        self.assertEqual(found, [("f", "00:11"), ("b", "00:21")])


if __name__ == "__main__":
    unittest.main()
