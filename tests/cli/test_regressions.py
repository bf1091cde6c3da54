"""`regressions`, `report` and @latest, on histories whose truth is set here."""

import math
import os
import random
import re
import unittest
from datetime import UTC, datetime

from harness import SHOP, Case
from server import message, pprof

START = int(datetime(2026, 3, 2, tzinfo=UTC).timestamp())
NOW = ("--now", "2026-03-05T00:00Z")
HOURS = 72
# Ten thousand in all, so that 100 is 1% of the service.
BASE = {
    "main;serve;parse": 2500,
    "main;serve;render": 2000,
    "main;serve;store;encode": 1500,
    "main;serve;store;write": 1200,
    "main;collect": 1800,
    "main;serve;log": 600,
    **{f"main;serve;auth;step{i}": 50 for i in range(8)},
}


def scaled(pattern, factor):
    return {s: v * factor if re.search(pattern, s) else v for s, v in BASE.items()}


def renamed(old, new):
    return {s.replace(old, new): v for s, v in BASE.items()}


def after(hour, costs):
    return lambda now: costs if now >= hour else BASE


class Histories(Case):
    def store(self, service, costs_at, *options, deploys=(24, 48), hours=HOURS):
        """An hourly profile, under a load that swings by a third each day."""
        dice = random.Random(service)
        for hour in range(hours):
            load = 20 * (1 if options else 1 + math.sin(hour * math.pi / 12) / 3)
            lines = [
                f"{stack} {round(dice.gauss(cost * load, math.sqrt(cost * load)))}\n"
                for stack, cost in costs_at(hour).items()
            ]
            version = 1 + sum(hour >= deploy for deploy in deploys)
            path = self.write(f"{service}/v{version}/{hour}", "".join(lines))
            os.utime(path, (START + 3600 * hour,) * 2)
        self.profdb("ingest", "--path-labels", "{service}/{version}/*", *options, service)

    def rows(self, *args, status=3):
        return self.json("report", *args, *NOW, status=status)["rows"]


class Findings(Histories):
    def test_each_cause_has_one_row_and_the_rest_is_silent(self):
        stories = {
            "function": after(48, scaled("log", 1.5)),
            "subtree": after(24, scaled("auth", 1.3)),
            "large-subtree": after(24, scaled("store", 1.4)),
            "unannounced": after(37, scaled("encode", 1.4)),
            "everything": after(48, scaled("", 1.5)),
            "steady": lambda hour: BASE,
            "nightly": lambda hour: scaled("log", 4 if hour % 24 >= 19 else 1),
            "spike": lambda hour: scaled("log", 5 if 30 <= hour < 34 else 1),
            "gone": lambda hour: scaled("log", 2 if 24 <= hour < 48 else 1),
            "dip": lambda hour: scaled("log", 0.3 if 30 <= hour < 40 else 1),
            "inlined": after(48, renamed(";encode", "")),
            "better": after(48, scaled("parse", 0.4)),
            "renamed": after(48, renamed("render", "draw")),
            "renamed-subtree": after(48, renamed("store", "keep")),
            "moved": after(48, renamed("serve;log", "serve;store;log")),
            "busier": after(37, scaled("", 2)),
        }
        for service, story in stories.items():
            self.store(service, story)
        rows = self.rows()
        keys = ("service", "kind", "name", "time", "from_version", "to_version")
        self.assertEqual(
            [tuple(row[key] for key in keys) for row in rows],
            [
                ("everything", "overall", None, "2026-03-04T00:00:00Z", "v2", "v3"),
                ("large-subtree", "step", "store", "2026-03-03T00:00:00Z", "v1", "v2"),
                ("unannounced", "step", "encode", "2026-03-03T13:00:00Z", "v2", "v2"),
                ("function", "step", "log", "2026-03-04T00:00:00Z", "v2", "v3"),
                ("subtree", "step", "auth", "2026-03-03T00:00:00Z", "v1", "v2"),
            ],
        )
        for row, truth in zip(rows, (50, 10.8, 6, 3, 1.2), strict=True):
            self.assertAlmostEqual(row["cost_percent"], truth, delta=truth / 10)
        self.assertIn("More load could explain it", rows[0]["detail"])
        for row in rows[1:]:
            grown = [
                r["name"] for r in self.query(row["statement"])["rows"] if r["change"] == "grew"
            ]
            self.assertIn(row["name"], grown)
        self.assertEqual(self.rows('{service=~"steady|gone"}', status=0), [])
        self.assertEqual(len(self.rows("{}", "floor 5%")), 3)

        (row,) = self.query('{service="subtree"} | changes')["rows"]
        self.assertEqual(row["name"], "auth")
        result = self.query('{service="everything"} | changes')
        self.assertEqual(result["rows"], [])
        self.assertRegex(result["warnings"][0], r"everything rose by (4[5-9]|5\d)% at 2026-03-04")

    def names(self):
        return sorted((row["service"], row["name"]) for row in self.rows())

    def test_new_code_that_only_calls_shared_code(self):
        calls = {f"main;serve;audit;{name}": 60 for name in ("parse", "render", "encode")}
        self.store("added", after(48, BASE | calls))
        cut = {"main;serve;parse": 2300, "main;serve;helper;parse": 200}
        self.store("cut-out", after(48, BASE | cut))
        self.assertEqual(self.names(), [("added", "audit")])

    def test_a_cost_that_creeps_up(self):
        self.store("shop", lambda hour: scaled("log", 1 + hour / 96), deploys=(), hours=96)
        (row,) = self.rows("{}[2026-03-02 .. 2026-03-06]")
        self.assertEqual((row["name"], row["time"]), ("log", "2026-03-02T00:00:00Z"))
        self.assertAlmostEqual(row["cost_percent"], 6 * 72 / 96, delta=0.3)

    def test_traffic_is_no_regression(self):
        self.store("quieter", after(37, scaled("serve", 0.5)))
        self.store("faster", after(48, scaled("serve", 0.5)))
        self.store("weekend", lambda hour: scaled("log", 0.3 if 6 <= hour < 36 else 1))
        halves = {"main;serve;parse": 1900, "main;serve;render": 1250}
        self.store("other-requests", after(37, scaled("store", 1.5) | halves))
        self.store("unclear", after(37, scaled("store", 1.5)))
        (row,) = self.rows()
        self.assertEqual((row["service"], row["name"]), ("unclear", "store"))
        self.assertIn("More requests of one kind could explain it", row["detail"])

    def test_a_canary_does_not_hide_the_version_beside_it(self):
        self.store("shop", after(37, scaled("log", 2)), deploys=())
        for hour in range(10, HOURS):
            text = (self.dir / f"shop/v1/{hour % 24}").read_text() + f"main {hour}\n"
            os.utime(self.write(f"canary/{hour}", text), (START + 3600 * hour + 5,) * 2)
        self.profdb("ingest", "-l", "service=shop", "-l", "version=v2", "canary")
        self.assertEqual([(r["name"], r["to_version"]) for r in self.rows()], [("log", "v1")])

    def test_experiments_are_no_version_of_their_service(self):
        self.store("shop", after(12, scaled("log", 2)), "-l", "a=b", deploys=(12,), hours=24)
        for service in ("shop", "bench"):
            labels = ("-l", f"service={service}", "-l", "experiment=1", "-l", "version=trial")
            self.profdb("ingest", *labels, "--time", "2026-03-04T00:00Z", "shop/v1")
        result = self.json("report", *NOW, status=3)
        self.assertEqual(
            [(row["service"], row["name"]) for row in result["rows"]], [("shop", "log")]
        )
        self.assertRegex(*result["warnings"], "^bench is not judged")
        named = self.json("report", '{experiment="1"}', *NOW)
        self.assertEqual(["too little data" in each for each in named["warnings"]], [True] * 2)

    def test_a_lock_is_named_by_its_caller(self):
        def waits(hour):
            costs = after(48, scaled("log", 8))(hour)
            return {f"{stack};sync.(*Mutex).Unlock": cost for stack, cost in costs.items()}

        self.store("shop", waits)
        self.assertEqual(self.names(), [("shop", "log")])

    def test_a_small_rise_of_a_large_function(self):
        self.store("shop", after(48, scaled("parse", 1.14)))
        self.assertEqual(self.names(), [("shop", "parse")])

    def test_ten_real_runs_of_each_version(self):
        for arm in ("slower", "mix", "moved", "same"):
            runs = [run for side in ("base", arm) for run in sorted((SHOP / side).iterdir())]
            for minute, run in enumerate(runs):
                labels = ("-l", f"service={arm}", "-l", f"version={run.parent.name}")
                self.profdb("ingest", *labels, "--time", f"2026-03-02T00:{minute:02}Z", run)
        self.assertEqual(self.names(), [("slower", "main.applyDiscounts")])

    def test_each_leak_has_one_row(self):
        heap = ("--as", "inuse_space:bytes")
        self.store("subtree", lambda hour: scaled("auth", 1 + hour % 24), *heap)
        self.store("two", lambda hour: scaled("log|encode", 1 + hour % 24), *heap)
        self.assertEqual(self.names(), [("subtree", "auth"), ("two", "encode"), ("two", "log")])

    def test_two_causes_at_one_deploy(self):
        self.store("shop", after(48, scaled("log|parse", 1.5)))
        self.assertEqual([row["name"] for row in self.rows()], ["parse", "log"])

    def test_a_callback_is_one_cause_however_many_call_it(self):
        def sorting(formats):
            callers = {"split": 0.5, "pivot": 0.2, "equal": 0.3 if formats else 0}
            leaves = {"": 300} | ({";format;pad": 1500, ";format;pool": 1200} if formats else {})
            return BASE | {
                f"main;sort;{caller}{leaf}": part * cost
                for caller, part in callers.items()
                for leaf, cost in ({f";less{k}": v for k, v in leaves.items()} | {"": 400}).items()
                if part
            }

        for service in "abc":  # noise decides whether `split` has just over half of a function
            self.store(service, lambda hour: sorting(hour >= 48))
        self.assertEqual(self.names(), [(service, "format") for service in "abc"])

    def test_a_collector_that_new_garbage_keeps_busy_has_no_row(self):
        def story(leaf):
            new = {
                "main;serve;check;scan": 1000,
                f"main;serve;check;{leaf}": 1000,
                "runtime.gc": 900,
            }
            return lambda hour: BASE | (new if hour >= 48 else {"runtime.gc": 300})

        self.store("garbage", story("runtime.mallocgc"))
        self.store("unrelated", story("count"))
        self.assertEqual(
            self.names(),
            [("garbage", "check"), ("unrelated", "check"), ("unrelated", "runtime.gc")],
        )

    def test_a_full_cache_is_no_leak_where_lives_end_as_the_load_rises(self):
        def heap(growth):
            def costs_at(hour):
                load = 1 + math.cos(hour * math.pi / 12) / 5
                return {s: v * load for s, v in scaled("log", growth(hour % 24)).items()}

            return costs_at

        for service, growth in {
            "warming": lambda age: 3 - 2.8 * math.exp(-age / 3),
            "leaky": lambda age: 1 + age / 6,
        }.items():
            self.store(service, heap(growth), "--as", "inuse_space:bytes", deploys=(), hours=144)
        rows = self.rows("{}[2026-03-02 .. 2026-03-08]")
        self.assertEqual([(row["service"], row["kind"]) for row in rows], [("leaky", "leak")])

    def test_a_leak_across_restarts(self):
        heap = ("--as", "inuse_space:bytes")
        self.store("leaky", lambda hour: scaled("log", 1 + hour % 24 / 6), *heap)
        self.store("warming", lambda hour: scaled("log", min(1 + hour % 24, 4)), *heap)
        self.store("busy", after(48, scaled("log", 2)))
        leak, step = self.rows()
        self.assertEqual((leak["service"], leak["kind"], leak["name"]), ("leaky", "leak", "log"))
        self.assertEqual((leak["unit"], step["service"]), ("bytes", "busy"))
        self.assertAlmostEqual(leak["cost"], 600 * 20 * 23 / 6, delta=2000)
        self.assertTrue(self.query(leak["statement"])["rows"])
        rows = self.query('{service="leaky|busy"} | changes')["rows"]
        self.assertEqual({row["type"] for row in rows}, {"inuse_space", "samples"})

    def test_a_young_version_is_judged_by_its_few_profiles(self):
        self.store("shop", lambda hour: BASE)
        dice = random.Random(1)
        for minute in range(10):
            costs = scaled("encode", 1.35).items()
            text = "".join(f"{s} {round(dice.gauss(v, math.sqrt(v)))}\n" for s, v in costs)
            os.utime(
                self.write(f"new/{minute}", text), (START + 3600 * 71 + 60 * (minute + 1),) * 2
            )
        self.profdb("ingest", "-l", "service=shop", "-l", "version=v4", "new")
        self.assertEqual([(r["name"], r["to_version"]) for r in self.rows()], [("encode", "v4")])

    def test_a_version_that_was_rolled_back_is_gone_at_once(self):
        self.store("shop", after(48, scaled("log", 2)))
        self.assertEqual(len(self.rows()), 1)
        old = self.write("again", (self.dir / "shop/v2/24").read_text() + "main 1\n")
        self.profdb(
            "ingest", "-l", "service=shop", "-l", "version=v2", "--time", "2026-03-05T01:00Z", old
        )
        self.assertEqual(self.rows("{}[2026-03-02 .. 2026-03-06]", status=0), [])

    def test_too_little_data_is_said(self):
        self.store("sparse", lambda hour: BASE, hours=3)
        result = self.json("report", *NOW)
        self.assertEqual(result["rows"], [])
        self.assertRegex(result["warnings"][0], "too little data to judge samples of sparse")
        self.assertIn("No regressions", self.profdb("report", *NOW).stdout)

    def test_letters_keep_names_as_text(self):
        name = "<img/src=x>@all"
        self.store("shop", after(48, BASE | {f"main;{name}": 500}))
        self.profdb("report", *NOW, "-o", "r.html", "-o", "r.md", status=3)
        html, markdown = ((self.dir / file).read_text() for file in ("r.html", "r.md"))
        self.assertNotRegex(html, "<img|<script|https?:")
        self.assertIn("&lt;img/src=x", html)
        self.assertEqual(html.count('class="chart"'), 1)
        self.assertNotRegex(markdown, "<img|x>@all")
        self.assertRegex(markdown, "`▁+[▇█]+`")


class Pushed(Histories):
    """Profiles of a minute each, with two types and a sample label."""

    def store_minutes(self, service, count, costs_at, version_at):
        dice = random.Random(service)
        for minute in range(count):
            samples = []
            for stack, cost in costs_at(minute).items():
                ticks = round(dice.gauss(cost, math.sqrt(cost)))
                endpoint = "upload" if "store" in stack else "page"
                samples.append((stack, [ticks, ticks * 10**7], {"endpoint": endpoint}))
            body = pprof(["samples:count", "cpu:nanoseconds"], samples, START + 60 * minute)
            self.write(f"{service}/{version_at(minute)}/{minute}", body)
        self.profdb("ingest", "--path-labels", "{service}/{version}/*", service)

    def test_ten_profiles_after_thousands(self):
        self.store_minutes("shop", 2410, after(2400, scaled("encode", 1.35)), lambda at: at // 2400)
        (row,) = self.rows()
        self.assertEqual((row["type"], row["name"]), ("cpu", "encode"))
        self.assertEqual((row["time"], row["unit"]), ("2026-03-03T16:00:00Z", "cores"))
        # 35% of 1,500 ticks of 10 ms in a minute.
        self.assertAlmostEqual(row["cost"], 0.35 * 15 / 60, delta=0.01)

    def test_a_few_samples_of_a_heap_are_no_step(self):
        period = 512 << 10
        for service, extra in (("chance", 2), ("grown", 60)):
            for minute in range(40):
                held = {"main;cache": 20, "main;pool": 10, "main;ticker": extra * (minute >= 20)}
                sizes = {"main;cache": 4096, "main;pool": 4096, "main;ticker": 16}
                samples = [(s, [n * period // sizes[s], n * period]) for s, n in held.items()]
                types = ["inuse_objects:count", "inuse_space:bytes"]
                body = pprof(types, samples, START + 60 * minute, "space:bytes")
                self.write(f"heaps/{service}/{minute // 20}/{minute}", body + message((12, period)))
        self.profdb("ingest", "--path-labels", "{service}/{version}/*", "heaps")
        found = [(row["service"], row["type"], row["name"]) for row in self.rows()]
        self.assertEqual(found, [("grown", "inuse_space", "ticker")])

    def test_a_change_of_mix_hides_nothing_and_is_no_row(self):
        mixed = scaled("store", 2.5)
        self.store_minutes("mixed", 60, after(30, mixed), lambda at: at // 30)
        self.store_minutes("both", 60, after(30, mixed | {"main;serve;log": 900}), lambda at: 0)
        (row,) = self.rows()
        self.assertEqual((row["service"], row["name"]), ("both", "log"))
        self.assertIn("within endpoint", row["statement"])


class Latest(Histories):
    def test_values_are_those_that_came_last(self):
        self.store("shop", lambda hour: BASE, deploys=range(1, 11), hours=12)
        self.store("cart", lambda hour: BASE, deploys=(), hours=12)
        result = self.query(
            'diff {service="shop", version=@previous} vs {service="shop", version=@latest}'
        )
        self.assertIn('version="v10"', result["baseline"]["selector"])
        self.assertIn('version="v11"', result["new"]["selector"])
        self.assertIn("version=@latest", result["statement"])
        early = self.query('{service="shop", version=@latest}[2026-03-02 .. 2026-03-02T03:00Z]')
        self.assertIn('version="v3"', early["set"]["selector"])
        self.assertEqual(self.query('{service="shop", version!=@latest}')["set"]["profiles"], 10)
        self.assertEqual(self.query('{version="@latest"} | profiles')["rows"], [])
        done = self.profdb("query", '{service="cart", version=@previous}', status=None)
        self.assertIn("only one value", done.stderr)

    def test_of_a_sample_label(self):
        for minute, flags in enumerate(("b", "bc", "abc")):
            body = pprof(["cpu:nanoseconds"], [(flag, [5], {"flag": flag}) for flag in flags])
            self.profdb("ingest", "--time", f"2026-03-02T00:0{minute}Z", self.write("p", body))
        for word, name in (("@latest", "a"), ("@previous", "c")):
            rows = self.query(f"{{flag={word}}} | top")["rows"]
            self.assertEqual([row["name"] for row in rows], [name])


if __name__ == "__main__":
    unittest.main()
