"""Go's heap, mutex and block profiles count from the start of the process."""

import gzip
import itertools
import random
import shutil

from harness import ROOT
from server import ServerCase, message, pprof

T = 1767225000  # ten minutes before a midnight
HEAP = ["alloc_objects:count", "alloc_space:bytes", "inuse_objects:count", "inuse_space:bytes"]
MUTEX = ["contentions:count", "delay:nanoseconds"]


def heap(minute, in_use=7, **allocated):
    samples = [(f"main;{name}", [n, n, 1, in_use], {"bytes": "8"}) for name, n in allocated.items()]
    return pprof(HEAP, samples, T + 60 * minute, "space:bytes")


def mutex(minute, delay):
    samples = [("main;sync.(*Mutex).Unlock", [1, delay])] if delay else []
    return pprof(MUTEX, samples, T + 60 * minute, "contentions:count")


def lasting(profile, seconds):
    return profile + message((10, seconds * 10**9))


class Counters(ServerCase):
    def files(self, folder, *profiles):
        return [self.write(f"{folder}/{i}.pb", profile) for i, profile in enumerate(profiles)]

    def costs(self, selector="{}", *args, kind="alloc_space"):
        rows = self.query(f"{selector} | top 100", "--type", kind, *args)["rows"]
        return {row["name"]: row["self"] for row in rows if row["self"]}

    def totals(self, selector="alloc_space{}"):
        """Of each profile, oldest first."""
        return [row["total"] for row in reversed(self.query(f"{selector} | profiles")["rows"])]

    def test_an_export_counts_the_same_without_the_snapshots_that_went(self):
        sizes = [100, 150, 170, 200, 300, 340, 30, 35, 45]
        files = self.files(
            "in", *(heap(i, a=n, b=100 if i < 6 else 1) for i, n in enumerate(sizes))
        )
        self.profdb("ingest", "-l", "pod=p", *files)
        for minute in (0, 3, 5):
            self.profdb("delete", "--yes", f"{{}}[{T + 60 * minute} .. {T + 60 * minute + 1}]")
        statement = "alloc_space | profiles"
        rows = self.query(statement)["rows"]
        self.assertEqual(self.totals(), [50, 20, 100, 31, 5, 10])
        self.profdb("export", self.dir / "out")
        files = sorted(x for x in (self.dir / "out").rglob("*") if x.is_file())
        for name, batches in ("once", [files]), ("backwards", [[x] for x in reversed(files)]):
            env = {"PROFDB_DB": self.dir / name}
            for batch in batches:
                self.profdb("ingest", *batch, env=env)
            self.assertEqual(self.query(statement, env=env)["rows"], rows)
            self.profdb("verify", env=env)

    def delete(self, first, last):
        bounds = f"{{timestamp>={T + 60 * first}, timestamp<={T + 60 * last}}}"
        self.profdb("delete", bounds, "--yes")

    def test_any_order_gives_the_increases(self):
        # A restart at the third, though its total is the higher.
        steps = [heap(0, a=100), heap(1, a=150, b=5), heap(2, a=900), heap(3, a=910)]
        files = self.files("in", *steps)
        for order in list(itertools.permutations(files))[::3]:
            shutil.rmtree(self.db, ignore_errors=True)
            for file in order:
                self.profdb("ingest", "-l", "pod=p", file)
            self.assertEqual(self.totals(), [0, 55, 900, 10], order)
        self.assertIn("4 duplicates", self.profdb("ingest", "-l", "pod=p", "in").stderr)
        self.assertEqual(self.costs(), {"a": 960, "b": 5})
        self.assertEqual(self.totals("inuse_space{}"), [7, 14, 7, 7])
        self.assertEqual(self.query("alloc_space{} | top")["set"]["profiles"], 3)
        self.assertEqual(self.query("inuse_space{} | top")["set"]["profiles"], 4)

    def test_an_uploaded_folder_counts_as_an_ingested_one(self):
        server = self.serve()
        for i in range(8):
            url = f"/api/ingest?label=folder=f&member=f/{i}.pb"
            self.ok(server.post(url, heap(i, a=1000 + 10 * i)))
        self.assertEqual(self.costs(), {"a": 70})
        receipt = self.ok(server.post("/api/ingest?member=f/cpu", b"main 1\n")).json
        self.assertEqual(receipt["labels"]["file"], "f/cpu")

    def test_against_a_model_with_roll_ups_and_several_trees(self):
        dice, files, expected = random.Random(1), [], {}
        for pod in "pq":
            counts = {}
            for i in range(40):
                before = dict(counts)
                counts = {} if i in (13, 30) else counts
                for name in dice.sample("abcdefgh", 3):
                    counts[name] = counts.get(name, 0) + dice.randrange(1, 100)
                fell = any(counts.get(name, 0) < n for name, n in before.items())
                for name, n in counts.items() if i else ():
                    expected[name] = (
                        expected.get(name, 0) + n - (0 if fell else before.get(name, 0))
                    )
                minute = i + 50_000 * (i // 20)
                files.append(self.write(f"{pod}/{i}.pb", heap(minute, **counts)))
        dice.shuffle(files)
        for first in range(0, len(files), 10):
            self.profdb("ingest", "--path-labels", "{pod}/*", *files[first : first + 10])
        self.assertEqual(self.costs(), expected)
        self.assertGreater(self.json("verify")["roll_ups"], 0)
        self.profdb("compact")
        self.profdb("export", "out")
        self.assertEqual(self.costs('"out"'), expected)
        self.assertIn("80 duplicates", self.profdb("ingest", "out").stderr)
        self.assertEqual(self.costs(), expected)

    def test_a_delete_never_makes_the_next_count_whole(self):
        files = self.files("in", *(heap(i, a=1000 + 10 * i * i) for i in range(7)))
        self.profdb("ingest", "-l", "instance=i", *files[:5])
        self.delete(0, 0)
        self.delete(2, 2)
        self.assertEqual(self.totals(), [10, 50, 70])
        self.delete(0, 3)
        self.assertEqual(self.totals(), [70])
        self.profdb("export", "out")
        self.assertEqual(self.totals('"out"'), [7])
        self.assertEqual(self.costs('"out"'), {"a": 70})
        self.profdb("ingest", "-l", "instance=i", files[5])
        self.assertEqual(self.totals(), [70, 90])
        self.delete(0, 9)
        self.profdb("compact")
        self.profdb("ingest", "-l", "instance=i", files[6])
        self.assertEqual(self.totals(), [0])
        self.assertIn("base", self.profdb("query", "alloc_space{}", status=1).stderr)
        self.profdb("verify")

    def test_nor_does_the_delete_of_a_restart(self):
        files = self.files("in", *(heap(i, a=n) for i, n in enumerate((500, 600, 40, 50, 70))))
        self.profdb("ingest", "-l", "instance=i", *files[:3])
        self.delete(2, 2)
        self.profdb("ingest", "-l", "instance=i", *files[3:])
        self.assertEqual(self.totals(), [0, 100, 0, 20])
        self.profdb("ingest", "-l", "instance=i", files[2])
        self.assertEqual(self.totals(), [0, 100, 40, 10, 20])

    def test_processes_that_have_gone_are_forgotten(self):
        days, records = 24 * 60, []
        for first in range(0, 900, 150):
            for day in range(first, first + 150):
                self.write(f"in{first}/{day}/heap.pb", heap((day - 900) * days, a=1))
            self.profdb("ingest", "--path-labels", "{pod}/*", f"in{first}")
            self.profdb("delete", "{}", "--yes")
            records.append(self.json("verify")["records"])
        self.assertLess(max(records), 150, records)  # one is kept for each pod of 32 days

    def test_a_lone_snapshot_counts_whole(self):
        old, new = self.files("in", heap(0, a=100), heap(1, a=130))
        self.profdb("ingest", "-l", "pod=p", old)
        self.profdb("ingest", "-l", "pod=q", new)
        self.assertEqual(self.totals(), [100, 130])
        diff = self.json("diff", old, new, "--type", "alloc_space")
        self.assertEqual([diff[side]["total"] for side in ("baseline", "new")], [100, 130])

    def test_without_a_process_label_the_values_decide(self):
        climb = self.files("runs", *(heap(i, a=100 + i, b=10 * i + 1) for i in range(6)))
        self.assertEqual(self.costs('"runs"'), {"a": 5, "b": 50})
        for file in climb:
            done = self.profdb("ingest", file)
        self.assertNotIn("--counters", done.stderr)
        self.assertEqual(self.costs(), {"a": 5, "b": 50})
        self.profdb("ingest", self.write("runs/fall.pb", heap(9, a=99, b=60)))
        self.assertEqual(self.costs(), {"a": 714, "b": 216})
        self.assertEqual(self.costs('"runs"'), {"a": 714, "b": 216})
        self.profdb("ingest", "--counters", "one-process", climb[0])
        self.assertEqual(self.costs(), {"a": 104, "b": 110})
        self.profdb("verify")

    def test_what_is_ambiguous_is_said_and_can_be_settled(self):
        for folder, values, one in (("few", (10, 20, 30), 20), ("equal", (10,) * 9, 0)):
            self.files(folder, *(heap(i, a=n) for i, n in enumerate(values)))
            selector = f"{{case={folder}}}"
            stored = self.profdb("ingest", "-l", f"case={folder}", folder)
            for done in (
                stored,
                self.profdb("query", f'"{folder}"', "--type", "alloc_space", status=1),
                self.profdb("query", f"alloc_space{selector}", status=1),
            ):
                self.assertIn("--counters one-process or --counters separate-runs", done.stderr)
            self.assertEqual(self.costs(selector, kind="inuse_space"), {"a": 7})
            for choice, total in (("one-process", one), ("separate-runs", sum(values))) * 2:
                self.assertEqual(self.costs(f'"{folder}"', "--counters", choice).get("a", 0), total)
                self.profdb("ingest", "-l", f"case={folder}", "--counters", choice, folder)
                self.assertEqual(self.costs(selector).get("a", 0), total)
        self.profdb("verify")

    def test_a_query_can_say_how_stored_snapshots_count(self):
        self.files("few", *(heap(i, a=n) for i, n in enumerate((10, 30, 70))))
        self.profdb("ingest", "-l", "case=few", "few")
        self.profdb("ingest", "-l", "case=pod", "-l", "pod=p", "few")
        self.profdb("ingest", "-l", "case=runs", "--counters", "separate-runs", "few")
        self.profdb("ingest", "-l", "case=other", self.write("d.pb", lasting(heap(0, a=5), 9)))
        stored = (self.db / "data.mdb").read_bytes()
        for choice, whole, middle in (("one-process", 60, 20), ("separate-runs", 110, 30)):
            for case in ("few", "pod", "runs"):
                self.assertEqual(self.costs(f"{{case={case}}}", "--counters", choice), {"a": whole})
                one = f"{{case={case}, timestamp>{T}, timestamp<{T + 90}}}"
                self.assertEqual(self.costs(one, "--counters", choice), {"a": middle})
            self.assertEqual(self.costs("{}", "--counters", choice), {"a": 3 * whole + 5})
            sides = "alloc_space{case=few}", "alloc_space{case=pod}"
            diff = self.json("diff", *sides, "--counters", choice)
            self.assertEqual([diff[side]["total"] for side in ("baseline", "new")], [whole] * 2)
        latest = self.query("{case=few} | profiles")["rows"][0]["id"]
        self.assertEqual(self.costs(f'{{id="{latest}"}}', "--counters", "one-process"), {"a": 40})
        self.assertTrue((self.db / "data.mdb").read_bytes() == stored)

    def test_a_rare_fall_in_a_long_climb_is_a_restart(self):
        values = [*range(1000, 1080, 10), 500, 510, 520, 530]
        files = self.files("in", *(heap(i, a=n) for i, n in enumerate(values)))
        self.assertEqual(self.costs('"in"'), {"a": 70 + 520 + 10})
        for seed in range(3):
            shutil.rmtree(self.db, ignore_errors=True)
            for file in random.Random(seed).sample(files[:-1], 11) if seed else files[:-1]:
                self.profdb("ingest", file)
            self.assertEqual(self.totals(), [0, *[10] * 7, 500, 10, 10])
        self.delete(0, 6)
        self.profdb("ingest", files[-1])
        self.assertEqual(self.totals(), [10, 500, 10, 10, 10])
        sizes = [100, 200, 400] * 20
        self.files("runs", *(heap(i, a=n) for i, n in enumerate(sizes)))
        self.assertEqual(self.costs('"runs"'), {"a": sum(sizes)})

    def test_an_empty_profile_is_a_base_but_no_restart(self):
        delays = (0, 100, 0, 250)  # the third is an empty block profile, which looks the same
        self.files("in", *(mutex(i, delay) for i, delay in enumerate(delays)))
        self.profdb("ingest", "-l", "pid=1", "in")
        self.assertEqual(self.totals("delay{}"), [0, 100, 0, 150])
        self.files("unlabelled", *(mutex(i, i % 2 * i) for i in range(1, 20)))
        self.assertEqual(self.query('"unlabelled"')["set"]["total"], 18)

    def test_snapshots_of_one_time_are_ordered_by_size(self):
        for file in self.files("in", heap(0, a=30), heap(0, a=10), heap(0, a=20)):
            self.profdb("ingest", "-l", "pod=p", file)
        self.assertEqual(self.costs(), {"a": 20})

    def test_uploads(self):
        server = self.serve()

        def upload(profile, **more):
            return self.ok(server.post("/api/ingest", profile, **more)).json

        upload(heap(2, a=30))
        self.assertIn("counters=one-process", upload(heap(0, a=10))["warnings"][0])
        self.assertEqual(upload(heap(1, a=25), counters="one-process")["warnings"], [])
        self.assertTrue(upload(heap(1, a=25))["duplicate"])
        self.assertEqual(self.totals(), [0, 15, 5])
        self.refused(server.post("/api/ingest", heap(0, a=1), counters="x"), 400, "separate-runs")

        for name, more, expected in (
            ("agent", {"spyName": "gospy"}, [10, 20]),
            ("window", {"from": T, "until": T + 10}, [10, 20]),
            ("curl", {}, [0, 10]),
            ("told", {"spyName": "gospy", "counters": "one-process"}, [0, 10]),
        ):
            for i in (1, 2):
                body = heap(i, a=10 * i)
                self.ok(server.post("/ingest", body, name=name + "{pod=p}", format="pprof", **more))
            self.assertEqual(self.totals(f"alloc_space{{service={name}}}"), expected, name)
        self.ok(server.post("/ingest", lasting(heap(3, a=30), 30), name="seconds", format="pprof"))
        self.assertEqual(self.totals("delta_inuse_space{service=seconds}"), [7])

    def test_a_difference_has_no_gauges(self):
        plain, difference, agents = self.files(
            "in", heap(0, a=100), lasting(heap(1, a=30), 30), lasting(heap(2, 90, a=20), 15)
        )
        self.profdb("ingest", "-l", "pod=p", plain, difference)
        self.assertEqual(self.totals("inuse_space{}"), [7])
        self.assertEqual(self.totals("delta_inuse_space{}"), [7])
        self.assertEqual(self.totals(), [100, 30])
        self.assertEqual(self.query(f'"{difference}"')["type"], "alloc_space")
        self.assertEqual(self.costs(f'"{agents}"', kind="inuse_space"), {"a": 90})
        self.write("alloy.pb", message((12, 524288)) + difference.read_bytes())
        self.assertEqual(self.costs('"alloy.pb"', kind="inuse_space"), {"a": 7})

    def test_a_format_1_database_takes_snapshots(self):
        old = ROOT / "tests/databases/1/data.mdb.gz"
        self.write("db/data.mdb", gzip.decompress(old.read_bytes()))
        self.files("in", heap(0, a=10), heap(1, a=13))
        self.profdb("ingest", "-l", "pod=new", "in")
        self.assertEqual(self.costs("{pod=new}"), {"a": 3})
        self.assertIn(b"formatprofdb 2", (self.db / "data.mdb").read_bytes())
        self.profdb("verify")
