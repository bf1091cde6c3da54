"""Exit 0 from `check` rules out a rise. Each profile is drawn from a model whose truth is known."""

import random
import unittest

from harness import Case

USUAL = {f"main;serve;step{k}": 40000 / (k + 4) for k in range(12)}


def scaled(stacks, times):
    return {stack: cost * times for stack, cost in stacks.items()}


class Model(Case):
    def setUp(self):
        super().setUp()
        self.dice = random.Random(1)

    def run_of(self, side, run, stacks, *flags, noise=0.02, speed=1):
        text = "".join(
            f"{stack} {round(cost * speed * self.dice.lognormvariate(0, noise))}\n"
            for stack, cost in stacks.items()
        )
        time = f"2026-01-01T00:{run:02}Z"
        self.profdb("ingest", "--time", time, "-l", f"side={side}", *flags, "-", stdin=text)

    def store(self, side, stacks, *flags, runs=5):
        """`stacks` may be a function of the run's number."""
        for run in range(runs):
            self.run_of(side, run, stacks(run) if callable(stacks) else stacks, *flags)

    def check(self, verdict, stages="top", new="b"):
        status = {"regressed": 3, "mismatch": 4, "inconclusive": 5}.get(verdict, 0)
        result = self.json("check", "{side=a}", f"{{side={new}}}", stages, status=status)
        self.assertEqual(result["verdict"], verdict, result["summary"])
        self.summary = result["summary"]
        self.marked = {r["name"]: r["change"] for r in result["rows"] if r["change"] != "none"}
        return result


class Totals(Model):
    def test_unchanged_says_what_is_ruled_out(self):
        self.store("a", USUAL)
        self.store("b", USUAL)
        bound = self.check("unchanged")["ruled_out_percent"]
        self.assertLess(bound, 3)
        self.check("inconclusive", f"floor 0% | detectable {bound * 0.9}")

    def test_everything_slower_is_load_or_code_until_the_work_is_known(self):
        self.store("a", USUAL)
        self.store("b", scaled(USUAL, 1.12))
        self.check("mismatch")
        self.assertIn("more load or a slower program", self.summary)
        self.check("regressed", "scale per profile")
        self.assertIn("no function stands out", self.summary)
        self.check("unchanged", "scale share")
        self.assertIn("the total was set aside", self.summary)

    def test_auto_divides_by_work(self):
        self.store("a", USUAL, "-l", "work=100")
        self.store("b", scaled(USUAL, 3), "-l", "work=300")
        self.store("c", USUAL, "-l", "work=80")
        self.assertEqual(self.check("unchanged")["scale"]["mode"], "per work")
        self.assertAlmostEqual(self.check("regressed", new="c")["overall"]["relative"], 0.25, 1)

    def test_a_larger_share_of_less_is_no_growth(self):
        self.store("a", USUAL, "-l", "workload.hash=1")
        kept = {"main;serve;step11": USUAL["main;serve;step11"]}
        self.store("b", scaled(USUAL, 0.5) | kept, "-l", "workload.hash=1")
        self.check("improved")
        self.assertNotIn("grew", self.marked.values())

    def test_never_improved_while_the_total_rose(self):
        self.store("a", USUAL)
        self.store("b", scaled(USUAL, 1.07) | {"main;serve;step11": 1500})
        self.check("mixed")
        self.assertEqual(self.marked, {"step11": "shrank"})

    def test_pairs_cancel_the_machine(self):
        for run, speed in enumerate((1, 1.4, 0.8, 1.2, 0.9)):
            for side, times in (("a", 1), ("b", 1.05), ("c", 1), ("loose", 1.05)):
                labels = ["-l", "workload.hash=1", "-l", f"run={run}"]
                labels += ["-l", f"experiment={'other' if side == 'loose' else 'one'}"]
                self.run_of(side, run, USUAL, *labels, speed=speed * times)
        self.assertEqual(self.check("regressed")["replicates"]["unit"], "pair")
        self.check("unchanged", new="c")
        self.check("inconclusive", new="loose")

    def test_a_fixed_time_needs_a_count_of_work(self):
        loop = {f"testing.(*B).runN;{stack}": cost for stack, cost in USUAL.items()}
        self.store("a", loop)
        self.store("b", loop)
        self.check("inconclusive")
        self.assertIn("the label `work`", self.summary)

    def test_shared_profiles(self):
        self.store("a", USUAL)
        self.store("b", USUAL)
        self.check("inconclusive", new='"a|b"')
        self.assertIn("The sides share 5 profiles", self.summary)

    def test_a_regression_in_one_part_comes_before_a_mismatch_in_another(self):
        slower = USUAL | {"main;serve;step0": 20000}
        for name, new, size in (
            ("slow", slower, 1),
            ("busy", scaled(USUAL, 2), 1),
            ("odd", USUAL, 2),
        ):
            self.store("a", USUAL, "-l", f"job={name}", "-l", "workload.size=1", runs=4)
            self.store("b", new, "-l", f"job={name}", "-l", f"workload.size={size}", runs=4)
        self.check("regressed", "each job")
        self.assertEqual(self.summary, "By job: 1 regressed, 2 not comparable.")

    def test_copies_under_other_labels_are_shared_too(self):
        for side in "ab":
            self.dice.seed(1)
            self.store(side, USUAL)
        self.check("inconclusive")

    def test_a_profiler_that_wrote_nothing_does_not_pass(self):
        self.store("a", USUAL)
        self.store("b", {"main": 0})
        self.check("inconclusive", "scale per profile")
        self.assertIn("the new side has no samples", self.summary)

    def test_each_does_not_pass_growth_in_what_it_leaves_out(self):
        for side in "ab":
            self.store(side, USUAL, "-l", "job=old")
        self.check("unchanged", "each job")
        self.store("b", scaled(USUAL, 0.2), "-l", "job=new")
        self.check("inconclusive", "each job")
        self.assertIn("in no part has grown by 20%", self.summary)

    def test_one_saving_does_not_hide_a_rise_in_all_the_rest(self):
        self.store("a", USUAL)
        self.store("b", scaled(USUAL, 1.16) | {"main;serve;step0": 2000})
        self.assertAlmostEqual(self.check("mismatch")["overall"]["relative"], 0, 1)
        self.check("mixed", "scale per profile")
        self.assertRegex(self.summary, "step0 shrank.*the rest of the code costs 1[5-7]% more")

    def test_one_lost_run_leaves_the_pairs(self):
        for run, speed in enumerate((1, 1.4, 0.7, 1.2, 0.8, 1.3, 1)):
            labels = ["-l", "workload.hash=1", "-l", f"run={run}", "-l", "experiment=one"]
            for side, times in (("a", 1), ("b", 1.12))[: 2 - run // 6]:
                self.run_of(side, run, USUAL, *labels, speed=speed * times)
        self.assertEqual(self.check("regressed")["replicates"]["new"], 6)

    def test_empty_profiles_are_no_copies(self):
        self.store("a", {"main;wait": 0})
        self.store("b", {"main;wait": 900})
        self.check("regressed", "scale per profile")


class Places(Model):
    def test_empty_stacks(self):
        self.store("a", USUAL | {"idle": 10000})
        self.store("b", USUAL | {"idle": 15000})
        self.check("regressed", "hide idle")
        self.assertIn("the cost with no stack grew", self.summary)

    def test_names_that_differ_in_every_run(self):
        def run(side, times):
            def stacks(n):
                odd = USUAL | {f"main;draw;view{side}{'uvwxyz'[n]}": 8000 * times}
                return {f"job{side}{'uvwxyz'[n]};{stack}": cost for stack, cost in odd.items()}

            return stacks

        for side, times in (("a", 1), ("b", 2), ("c", 1)):
            self.store(side, run(side, times))
        self.check("regressed")
        self.assertRegex(self.summary, "^Regressed: draw, in callees")
        self.check("unchanged", new="c")

    def test_a_step_inside_one_side(self):
        self.store("a", USUAL, runs=12)
        self.store("b", lambda n: USUAL | {"main;serve;step1": 8000 * (1 + n // 6)}, runs=12)
        self.check("regressed")
        self.assertEqual(self.marked, {"step1": "grew"})

    def test_a_step_near_the_end(self):
        self.store("a", USUAL, runs=20)
        self.store("b", lambda n: USUAL | {"main;serve;step1": 8000 * (1 + n // 17)}, runs=20)
        self.check("inconclusive")
        self.assertIn("at the end of the new side, step1 is up by 1", self.summary)

    def test_shares_do_not_clear_a_function_that_is_nearly_everything(self):
        self.store("a", {"main;big": 8500, "main;b": 800, "main;c": 700}, runs=3)
        self.store("b", {"main;big": 9400, "main;b": 800, "main;c": 700}, runs=3)
        result = self.query("diff {side=a} vs {side=b} | scale share | detectable 5%")
        self.assertIn(result["verdict"], ("regressed", "inconclusive"))

    def test_names_that_share_a_part_are_not_alike(self):
        for n, (old, new, verdict) in enumerate(
            (
                ("main.Compress.func1", "main.Encrypt.func1", "mixed"),
                ("Cache.update", "Renderer.update", "mixed"),
                ("handleLogin", "handleLogout", "mixed"),
                ("lib/v1/codec.Decode", "lib/v2/codec.Decode", "unchanged"),
                ("app.parse_rows", "app.fastParseRows", "unchanged"),
            )
        ):
            for side, name in (("a", old), ("b", new)):
                own = {f"main;{name}": 5000, f"main;{name};copy": 250}
                self.store(side, USUAL | own, "-l", f"case={n}", runs=3)
            result = self.query(f"diff {{side=a,case={n}}} vs {{side=b,case={n}}}")
            self.assertEqual(result["verdict"], verdict, old)

    def test_a_rename_needs_evidence(self):
        self.store("a", USUAL | {"main;app.scoreItem": 5000, "main;app.scoreItem;mul": 2000})
        for side, stacks, change in (
            ("name", {"main;app.score": 5000, "main;mul": 2000}, "moved"),
            ("callee", {"main;app.rate": 5000, "main;app.rate;mul": 2000}, "moved"),
            ("neither", {"main;app.rate": 5000, "main;mul": 2000}, "gone"),
        ):
            self.store(side, USUAL | stacks)
            self.check("unchanged" if change == "moved" else "mixed", new=side)
            self.assertEqual(self.marked["app.scoreItem"], change)

    def test_the_only_lock_is_not_scaled_away(self):
        mutex = ("--as", "delay:ns", "-l", "__name__=mutex")
        self.store("a", {"main.stats;sync.(*Mutex).Unlock": 1000}, *mutex)
        self.store("b", {"main.stats;sync.(*Mutex).Unlock": 5000}, *mutex)
        self.assertAlmostEqual(self.check("regressed")["rows"][0]["relative"], 4, delta=0.3)
        self.assertIn("main.stats, in sync.(*Mutex).Unlock, grew", self.summary)
        self.check("inconclusive", "scale share")

    def test_the_only_function_may_have_more_load(self):
        self.store("a", {"main;hash": 1000})
        self.store("b", {"main;hash": 2000})
        self.assertAlmostEqual(self.check("mismatch")["rows"][0]["relative"], 1, delta=0.1)

    def test_one_lock_of_several(self):
        locks = {f"main.{name};sync.(*Mutex).Unlock": 3000 for name in ("get", "put", "stats")}
        self.store("a", locks)
        self.store("b", locks | {"main.stats;sync.(*Mutex).Unlock": 15000})
        self.check("regressed")
        self.assertRegex(self.summary, "^Regressed: main.stats, in sync")

    def test_a_leak_of_parked_threads_from_equal_snapshots(self):
        parked = {"main.accept;runtime.selectgo;runtime.gopark": 20}
        for run in range(5):
            leak = {"main.watch;runtime.block;runtime.gopark": 500 + 50 * run}
            for side, stacks in (("a", parked), ("b", parked | leak)):
                self.run_of(side, run, stacks, "--as", "goroutine:count", noise=0)
        self.check("regressed")
        self.assertRegex(self.summary, "^Regressed: main.watch, in runtime.gopark,")


class Instances(Model):
    def pod(self, side, name, stacks, effect):
        own = {stack: cost * self.dice.lognormvariate(0, effect) for stack, cost in stacks.items()}
        for run in range(4):
            self.run_of(side, run, own, "-l", f"pod={name}", "-l", f"pid={name}{run}")

    def test_two_pods_that_differ_are_no_change(self):
        self.pod("a", "old", USUAL, 0.2)
        self.pod("b", "new", USUAL, 0.2)
        replicates = self.check("inconclusive")["replicates"]
        self.assertEqual(replicates, {"unit": "instance", "baseline": 1, "new": 1})
        self.assertEqual(self.marked, {})

    def test_two_pods_that_are_alike_show_a_doubling(self):
        self.pod("a", "old", USUAL, 0.02)
        self.pod("b", "new", USUAL | {"main;serve;step3": 2 * USUAL["main;serve;step3"]}, 0.02)
        self.check("regressed")
        self.assertEqual(self.marked, {"step3": "grew"})


if __name__ == "__main__":
    unittest.main()
