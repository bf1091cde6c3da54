"""What every client promises: a command does the same on a folder and through a server."""

import gzip
import json
import os
import re
import subprocess

from harness import CORPUS, PROFDB, ROOT, SHOP, TIMEOUT, needs_corpus
from server import ServerCase, message, pprof
from terminal import Terminal

T = 1767225600
FORMATS = ("text", "json", "csv", "markdown", "folded", "pprof", "svg", "html")
HEAP = ["alloc_objects:count", "alloc_space:bytes", "inuse_objects:count", "inuse_space:bytes"]
BASE, SLOWER = 'cpu{arm="base"}', 'cpu{arm="slower"}'


def heap(minute, allocated, **labels):
    samples = [("main;grow", [allocated, allocated, 1, 7], {"bytes": "8", **labels})]
    return pprof(HEAP, samples, T + 60 * minute, "space:bytes")


def contents(folder):
    return {str(x.relative_to(folder)): x.read_bytes() for x in folder.rglob("*") if x.is_file()}


class Twins(ServerCase):
    """Two databases that get the same commands: one is a folder, and one is served."""

    def setUp(self):
        super().setUp()
        self.server = self.serve("--token-file", self.write("token", "sesame\n"))
        self.env["PROFDB_TOKEN"] = "sesame"
        self.places = [str(self.dir / "twin"), self.server.url]

    def both(self, *args, status=0, **options):
        """Runs the command on each, and gives what both printed: its output, and its errors."""
        seen = []
        for place in self.places:
            done = self.profdb("--db", place, *args, status=status, binary=True, **options)
            seen.append((done.stdout, done.stderr.replace(place, "DB"), done.returncode))
        self.assertEqual(seen[0], seen[1], args)
        return seen[0][0].decode(errors="replace"), seen[0][1]

    def rows(self, statement, *args):
        return json.loads(self.both("query", statement, "--format", "json", *args)[0])["rows"]

    def ingest_shop(self, *arms):
        folders = [SHOP / arm for arm in arms]
        self.both("ingest", "-l", "service=shop", "--path-labels", "shop/{arm}/*", *folders)


class Statements(Twins):
    def test_every_format(self):
        self.ingest_shop("base", "slower")
        for name in FORMATS:
            for statement in (BASE, f"diff {BASE} vs {SLOWER}", "cpu | each arm | top 2"):
                with self.subTest(f"{name}: {statement}"):
                    status = None if "each" in statement or name == "pprof" else 0
                    self.both("query", statement, "--format", name, status=status)

    def test_verdicts_are_exit_statuses(self):
        self.ingest_shop("base", "same", "slower")
        self.assertIn("applyDiscounts", self.both("check", BASE, SLOWER, status=3)[0])
        self.both("check", BASE, 'cpu{arm="same"}', "--detectable", 50)
        self.both("check", BASE, 'cpu{arm="same"}', "--detectable", 0.6, status=5)
        self.both("check", BASE, SLOWER, "each endpoint", "--format", "json", status=3)

    def test_one_side_is_a_file_a_folder_or_a_pipe(self):
        self.ingest_shop("base")
        one = SHOP / "slower/01.pb.gz"
        self.assertIn("applyDiscounts", self.both("check", BASE, SHOP / "slower", status=3)[0])
        self.both("diff", one, "cpu", "--format", "html")
        self.both("diff", BASE, "-", stdin=one.read_bytes())
        self.both("query", f'"-" | types; diff {BASE} vs "-"; "-" | top 1', stdin=one.read_bytes())
        self.write("new/1.pb.gz", one.read_bytes())
        self.write("new/notes.md", "# Notes\n")
        self.assertIn("passed over", self.both("diff", BASE, "new")[1])
        self.write("new/2.pb.gz", one.read_bytes()[:100])
        self.assertIn("new/2.pb.gz", self.both("diff", BASE, "new", status=1)[1])

    def test_errors_point_at_what_was_typed(self):
        self.ingest_shop("base")
        script = 'let b = cpu{ service = "shop" }\ndiff b vs\n  b{ arm = "bsae" }'
        self.assertIn("3:6:", self.both("query", script, status=1)[1])
        self.both("query", script, "--format", "json", status=1)
        self.assertIn("NEW:1:", self.both("diff", BASE, "cpu{ arm=$a }", "--set=a=x", status=1)[1])
        self.assertIn("STAGES:1:", self.both("diff", BASE, BASE, 'rename "a" "$2"', status=2)[1])
        self.assertIn("no such file", self.both("diff", "cpuu", BASE, status=1)[1])

    def test_numbers_and_names_are_exact(self):
        big, name = 2**63 - 25, b'main;\xff\x00"\\\xc3\xa9\x1b'
        profile = pprof(["n:count"], [("NAME", [big])], T).replace(
            message((6, "NAME")), message((6, name))
        )
        self.both("ingest", "-l", "city=Z\udcfcrich", "--time", "2026-01-01T00:00:00.000000001Z",
                  self.write("big.pb", profile))  # fmt: skip
        (row,) = self.rows("n | profiles")
        self.assertEqual((row["total"], row["labels"]), (big, {"city": "Z\\xfcrich"}))
        self.assertIn("00:00:00.000000001Z", json.dumps(row))
        self.assertIn(str(big), self.both("query", 'n{city="Z\udcfcrich"}', "--format=folded")[0])
        self.both("query", "n", "--format", "pprof")

    def test_files_are_written_by_the_client(self):
        self.ingest_shop("base", "slower")
        written = []
        for i, place in enumerate(self.places):
            (self.dir / str(i)).mkdir()
            outputs = [f"-o{i}/diff.{x}" for x in ("html", "md", "svg", "json")]
            self.profdb("--db", place, "diff", BASE, SLOWER, f'> "{i}/a.txt"', *outputs)
            written.append(contents(self.dir / str(i)))
        self.assertEqual(written[0], written[1])
        self.assertEqual(len(written[0]), 5)

    def test_the_outputs_of_a_statement_come_from_one_snapshot(self):
        stacks = "".join(f"main;{'f' * 200}{i} 1\n" for i in range(2000))
        os.mkfifo(self.dir / "slow.txt")
        for place in self.places:
            self.profdb("--db", place, "ingest", "-", stdin=stacks)
            command = [PROFDB, "--db", place, "query", '{} | tree 5000 > "slow.txt"', "-oa.folded"]
            with subprocess.Popen(command, cwd=self.dir, env=self.env) as query:
                # The first output does not fit in the pipe, so the second waits for this read.
                with open(self.dir / "slow.txt") as slow:
                    self.profdb("--db", place, "ingest", "-", stdin="main;late 5\n")
                    self.assertGreater(len(slow.read()), 1 << 17)
                self.assertEqual(query.wait(TIMEOUT), 0)
            folded = (self.dir / "a.folded").read_text()
            self.assertCountEqual(folded.splitlines(), stacks.splitlines())

    def test_explain_shows_the_same_steps(self):
        self.ingest_shop("base")
        steps = []
        for place in self.places:
            shown = self.profdb("--db", place, "diff", BASE, SHOP / "same", "--explain", "-oa.csv")
            steps.append(re.findall(r"^(\w+) +[\d.]+ ms", shown.stderr, re.M))
        self.assertEqual(steps[0], steps[1])
        self.assertIn("read", steps[0])


class Shell(Twins):
    def test_a_piped_session(self):
        self.ingest_shop("base", "slower")
        typed = f'let b = {BASE}\nb\ntop 3\nvs {{arm="slower"}}\nvs {{arm="no"}}\n.undo\ntypes\n'
        shown, said = self.both("shell", stdin=typed, status=1)
        self.assertIn("applyDiscounts", shown)
        self.assertIn("matches nothing", said)

    def test_completion(self):
        self.ingest_shop("base", "slower")
        for place in self.places:
            shell = Terminal(self, ["--db", place, "shell"], {"HOME": str(self.dir)}, 50)
            self.assertIn(f"on {place}.", shell.greeting)
            self.assertEqual(shell.listed('cpu{arm="'), ["base", "slower"])
            shell.enter(".format json")
            shell.enter('let b = cpu{arm="base"}')
            typed = shell.statement('b | focus "applyDisc\t | top 1')
            self.assertIn('applyDiscounts"', typed)
            self.assertEqual(shell.leave(), 0)


class Ingest(Twins):
    def assert_same_profiles(self, *paths):
        self.both("ingest", "--verbose", *paths, status=None)
        profiles = self.rows("{} | profiles 10000")
        self.assertIn("stored 0 profiles", self.both("ingest", *paths, status=None)[1])
        for kind in self.rows("{} | types"):
            selector = f'{{event_type="{kind["family"]}:{kind["name"]}"}}'
            self.both("query", selector, "--format", "pprof", status=None)
        return profiles

    def test_profiles_keep_their_ids(self):
        self.write("odd/untimed.folded", "main;a 1.5\nmain;b 2\n")
        self.write("odd/diffed.pb", heap(0, 5, **{"pprof::base": "true"}))
        self.write("odd/lasting.pb", heap(1, 5) + message((10, 10**9)))
        self.write("odd/twice.pb", pprof(["n:count"] * 2, [("a", [1, -2], {"id": "007"})], T))
        self.write("odd/idle.pb", pprof(["cpu:nanoseconds"], [], T))
        self.assertEqual(len(self.assert_same_profiles("odd", "-l", "service_name=odd")), 5)
        self.assert_same_profiles(ROOT / "tests/data", ROOT / "tests/fuzz/inputs")

    @needs_corpus
    def test_the_corpus(self):
        self.assertGreater(len(self.assert_same_profiles(CORPUS)), 50)

    def test_a_file_is_a_duplicate_whichever_way_it_came(self):
        self.profdb("ingest", SHOP / "base")  # straight into the served folder
        said = self.profdb("--db", self.server.url, "ingest", SHOP / "base").stderr
        self.assertIn("stored 0 profiles", said)

    def test_counters(self):
        files = [self.write(f"in/{i}.pb", heap(i, n)) for i, n in enumerate((100, 150, 180))]
        self.both("ingest", "--counters", "one-process", files[2], files[0])
        self.both("ingest", "--counters", "one-process", files[1])
        self.assertEqual([x["total"] for x in self.rows("alloc_space | profiles")], [30, 50, 0])
        separate = self.rows("alloc_space | profiles", "--counters", "separate-runs")
        self.assertEqual([x["total"] for x in separate], [180, 150, 100])
        self.both("diff", "alloc_space{}", "in", "--counters", "one-process", "--format", "json")
        self.assertIn("ambiguous", self.both("ingest", "-l", "untold=yes", *files[:2])[1])

    def test_a_bad_file_is_skipped(self):
        bad = self.write("bad.pb.gz", gzip.compress(b"\x0a\xff"))
        said = self.both("ingest", bad, SHOP / "base/01.pb.gz", status=1)[1]
        self.assertIn("stored 1 profile in DB; 1 file failed", said)

    def test_an_experiment(self):
        script = """printf 'main;hot %d\\nmain;a 900\\nmain;b 800\\n' "$1" > "$2"\n"""
        self.write("subject.sh", script)
        self.write(
            "w.ini",
            '[workload]\nname = demo\nruns = 4\ncommand = sh subject.sh "$SUBJECT" "$PROFILE"\n'
            "[baseline]\nsubject = 500\n[new]\nsubject = 1000\n",
        )
        for place in self.places:
            done = self.profdb("--db", place, "ab", "w.ini", "--format", "json", status=3)
            self.assertIn(f"stored 8 profiles in {place}", done.stderr)
            self.assertEqual(json.loads(done.stdout)["rows"][0]["name"], "hot")
            stored = self.query('{side="new"} | sum by side', "--db", place)
            self.assertEqual(stored["rows"][0]["total"], 4 * 2700)


class Upkeep(Twins):
    def test_delete(self):
        self.ingest_shop("base", "slower")
        count = len(os.listdir(SHOP / "base"))
        self.assertIn(f"would delete {count} profiles", self.both("delete", '{arm="base"}')[0])
        self.assertIn("only whole", self.both("delete", '{endpoint="*"}', "--yes", status=2)[1])
        self.assertIn("spares no", self.both("delete", '{armm!="base"}', "--yes", status=2)[1])
        self.assertIn("warning", self.both("delete", '{armm="base"}', "--yes")[1])
        self.both("delete", '{ arm=~"(" }', status=2)
        report = self.both("delete", "{arm=$a}", "--set=a=base", "--yes", "--format=json")[0]
        self.assertEqual(json.loads(report)["deleted"], count)
        self.assertEqual([x["value"] for x in self.rows("{} | values arm")], ["slower"])

    def exported(self, *selector):
        found = []
        for place in self.places:
            done = self.profdb("--db", place, "export", "out", *selector)
            found.append((done.stdout, done.stderr, contents(self.dir / "out")))
            (self.dir / "out").rename(self.dir / f"out-{len(os.listdir(self.dir))}")
        self.assertEqual(found[0], found[1])
        return found[0][2]

    def test_export(self):
        self.ingest_shop("base", "slower")
        self.assertEqual(len(self.exported('{arm="base"}')), len(os.listdir(SHOP / "base")))
        self.assertIn("matches no", self.both("export", "out", '{arm="no"}', status=1)[1])
        self.both("export", "out", '{endpoint="*"}', status=2)

    def test_export_takes_several_pages(self):
        self.server = self.serve("--max-result", "64k")
        self.places[1] = self.server.url
        for i in range(700):
            self.write(f"in/{i % 7}/{i}.pb", pprof(["n:count"], [("a", [i + 1])], T + i // 10))
        self.both("ingest", "--path-labels", "in/{pod}/*", "in")
        self.assertEqual(len(self.exported()), 700)
        self.assertEqual(len(self.exported('{pod!="3"}')), 600)
        self.assertGreater(self.server.log.count("/export"), 4)

    def test_stats(self):
        self.profdb("ingest", "-l", "service=shop", SHOP / "base")
        self.places[0] = str(self.db)  # the sizes are those of one file
        self.assertIn("shop", self.both("stats")[0])
        report = json.loads(self.both("stats", "--format", "json")[0])
        self.assertEqual(report["profiles"], len(os.listdir(SHOP / "base")))

    def test_some_commands_are_local(self):
        for args in (
            ["backup", "copy"],
            ["compact"],
            ["verify"],
            ["serve", "--listen=127.0.0.1:0"],
        ):
            said = self.profdb("--db", self.server.url, *args, status=2).stderr
            self.assertIn(f"{args[0]} is local", said)
        self.assertFalse((self.dir / "copy").exists())
