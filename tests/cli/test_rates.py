"""Rates, the time that profiles stand for, and counts taken at different rates."""

import random

from harness import Case
from server import message, pprof

T = 1767225600
SECOND = 10**9
LOCKS = ["contentions:count", "delay:nanoseconds"]


class Rates(Case):
    def store(self, profiles, **labels):
        """Each is (start, duration, contents of the file)."""
        folder = f"in{len(list(self.dir.glob('in*')))}"
        for i, (start, duration, data) in enumerate(profiles):
            times = message((9, round((T + start) * 1000) * 10**6), (10, round(duration * SECOND)))
            self.write(f"{folder}/{i}.pb", data + times)
        self.profdb("ingest", folder, *(f"--label={k}={v}" for k, v in labels.items()))

    def cpu(self, starts, seconds, cores=1, stated=True, stack="main", **labels):
        data = pprof(["cpu:nanoseconds"], [(stack, [round(cores * seconds * SECOND)])])
        self.store([(start, seconds if stated else 0, data) for start in starts], **labels)

    def cores(self, statement):
        rows = self.query(statement)["rows"]
        return [row["value"] and round(row["value"] / SECOND, 6) for row in rows]

    def test_brief_profiles_show_the_whole_rate(self):
        self.cpu(range(0, 600, 60), 2, pod="a")
        self.cpu(range(30, 600, 60), 5, cores=2, stack="other", pod="b")
        self.assertEqual(self.cores("cpu{} | series"), [3] * 10)
        self.assertEqual(self.cores("cpu{} | series 5m"), [3, 3])
        self.assertEqual(self.cores("cpu{} | series 5m by pod"), [1, 2, 1, 2])
        self.assertEqual(self.cores('cpu{} | focus "other" | series 1h'), [2])
        self.assertEqual(self.cores("cpu{} | series 10s"), [3] * 20)
        self.assertIn("3 s/s ┤", self.profdb("query", "cpu{} | series").stdout)

    def test_a_flat_service_is_flat_at_any_step(self):
        self.cpu([10 * i + (-0.2, 0.2)[i % 2] for i in range(1, 60)], 10, pod="a")
        self.cpu(range(10, 600, 10), 10, pod="b")
        for step in ("10s", "15s", "25s", "1m", "7m"):
            for rate in self.cores(f"cpu{{}} | series {step}")[1:-1]:
                self.assertAlmostEqual(rate, 2, delta=0.05, msg=step)

    def test_random_fleets_show_the_cores_that_they_use(self):
        for seed in range(4):
            dice, fleet = random.Random(seed), f"s{seed}"
            gap = dice.choice((10, 15, 60))
            used = [dice.randrange(1, 9) for _ in range(5)]
            for pod, cores in enumerate(used):
                first = dice.randrange(gap * 9 // 10)
                starts = range(first, first + 20 * gap, gap)
                stated = pod > 0
                seconds = dice.choice((1, gap // 2, gap)) if stated else gap
                self.cpu(starts, seconds, cores, stated, service=fleet, pod=pod)
            for step in ("", "1s", "7s", "15s", "1m", "1h"):
                for cut in ("", f", timestamp>={T + gap + 4}, timestamp<{T + 9 * gap + 3}"):
                    rates = self.cores(f"cpu{{service={fleet}{cut}}} | series {step}")
                    self.assertEqual(set(rates), {sum(used)}, (seed, step, cut))

    def test_a_long_profile_counts_while_it_lasts(self):
        self.cpu(range(0, 600, 10), 10, pod="a")
        self.cpu([0], 180, cores=2, pod="b")
        self.cpu([300, 420], 121, cores=4, pod="c")
        self.assertEqual(self.cores("cpu{} | series 1m"), [3, 3, 3, 1, 1, 5, 5, 5, 5, 1])

    def test_places_are_summed_and_variants_are_not(self):
        for label, cores in (("region", 2), ("k8s_pod_name", 2), ("variant", 1)):
            for first in (0, 30):
                self.cpu(range(first, 240, 60), 2, service=label, **{label: first})
            self.assertEqual(self.cores(f"cpu{{service={label}}} | series 2m"), [cores] * 2)

    def test_instances_that_follow_one_another_are_not_summed(self):
        for pod in range(4):
            self.cpu(range(600 * pod, 600 * pod + 660, 60), 10, service="s", pod=pod)
        self.cpu(range(0, 2400, 60), 10, service="s", pod="steady")
        self.assertAlmostEqual(self.cores("cpu{} | series 1h")[0], 2, delta=0.1)
        for run in range(4):
            self.cpu([20 * run], 10, service="runs", run=run, arm=run % 2)
        self.assertEqual(self.cores("cpu{service=runs} | series 1h"), [1])
        self.assertEqual(self.cores("cpu{service=runs} | series 1h by arm"), [1, 1])

    def test_replicas_with_the_same_labels_are_summed(self):
        self.cpu(range(0, 300, 10), 10, stack="one")
        self.cpu(range(3, 300, 10), 10, stack="two")
        self.assertEqual(self.cores("cpu{} | series 1m")[1:], [2] * 4)

    def test_time_without_a_matching_sample_counts(self):
        busy, idle = (pprof(["cpu:nanoseconds"], [("f", [SECOND], {"path": x})]) for x in "ab")
        self.store([(0, 1, busy), (10, 1, idle), (20, 2, idle)])
        self.assertEqual(self.cores("cpu{path=a} | series 1m"), [0.25])

    def test_many_profiles(self):
        self.cpu(range(1100), 0.5, pod="a")
        self.cpu(range(1100), 0.25, cores=3, stack="other", pod="b")
        self.assertEqual(self.cores("cpu{} | series 15m"), [4, 4])
        self.assertEqual(self.cores('cpu{} | ignore "other" | series 15m'), [1, 1])

    def test_the_usual_gap_stands_in_for_a_duration(self):
        self.cpu([0, 15, 30, 45, 300, 315, 330], 15, stated=False, pod="a")
        self.cpu(range(0, 300, 60), 60, stated=False, pod="b")
        self.assertEqual(self.cores("cpu{pod=a} | series 1m"), [1, 1])
        self.assertEqual(self.cores("cpu{pod=b} | series 2m"), [1, 1, 1])
        diff = self.query("diff cpu{pod=a} vs cpu{pod=b} | scale per second")
        self.assertEqual([diff["scale"]["factor"], diff["rows"][0]["delta"]], [105 / 300, 0])

    def test_without_any_time_there_is_no_rate(self):
        self.cpu([0], 5, stated=False, pod="a")
        self.cpu([60], 7, stated=False, pod="b")
        self.assertEqual(self.cores("cpu{} | series 1m"), [None, None])
        self.assertIn("7 s ┤", self.profdb("query", "cpu{} | series 1m").stdout)

    def test_an_increase_covers_the_time_since_the_snapshot_before(self):
        times = (0, 60, 180, 210)
        snapshots = [pprof(LOCKS, [("f", [1, (900 + time) * SECOND])]) for time in times]
        self.store([(time, 0, data) for time, data in zip(times, snapshots)], pod="a")
        self.assertEqual(self.cores("delay{} | series 1m"), [1, 1])

    def test_minutes_with_no_push_of_a_type_are_zeros(self):
        locks = pprof(LOCKS, [("main;lock", [1, 60 * SECOND])])
        for version, minutes in (("old", (1, 4, 7)), ("new", range(9))):
            self.cpu(range(0, 540, 60), 60, version=version, pod="a")
            self.store([(60 * i, 60, locks) for i in minutes], version=version, pod="a")
        self.assertEqual(self.cores("delay{version=old} | series 1m"), [0, 1, 0] * 3)
        diff = self.query("diff delay{version=old} vs delay{version=new} | scale per profile")
        self.assertEqual([diff[side]["profiles"] for side in ("baseline", "new")], [9, 9])
        self.assertAlmostEqual(diff["rows"][0]["relative"], 2)
        self.assertEqual(len(self.query("delay{version=old} | profiles")["rows"]), 3)
        self.cpu(range(0, 540, 60), 60, version="old", pod="never")
        self.assertEqual(self.query("delay{version=old} | tree")["set"]["profiles"], 18)

    def test_a_type_on_a_schedule_of_its_own_gets_no_zeros(self):
        self.cpu(range(0, 600, 10), 10)
        self.store([(i, 60, pprof(LOCKS, [("lock", [1, SECOND])])) for i in (0, 300)])
        self.assertEqual(self.query("delay{}")["set"]["profiles"], 2)

    def test_counts_taken_at_different_rates_are_converted(self):
        def ticks(name, hz):
            return pprof(["samples:count"], [(name, [hz])]) + message((12, SECOND // hz))

        self.store([(i, 1, ticks("fast", 1000)) for i in range(4)], pod="a")
        self.store([(i, 1, ticks("slow", 100)) for i in range(4)], pod="b")
        result = self.query("samples{}")
        self.assertEqual([row["self"] for row in result["rows"]], [4000, 4000])
        self.assertIn("1 ms to 10 ms", result["warnings"][0])
        self.store([(i, 1, ticks("odd", 99)) for i in range(4)], pod="c")
        for row in self.query("samples{} | sum by pod")["rows"]:
            self.assertAlmostEqual(row["total"], 4000, places=2)
        diff = self.query("diff samples{pod=a} vs samples{pod=b} | scale absolute")
        self.assertEqual(diff["new"]["total"], 4000)
        self.assertEqual(self.query("samples{pod=b}")["set"]["total"], 400)
