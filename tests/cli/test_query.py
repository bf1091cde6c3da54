"""`profdb query`: scripts, options, and where results go."""

import json
import os
import resource
import threading

from harness import SHOP, Case

STACKS = "main;emit 10\nmain;walk 30\n"


class Query(Case):
    def setUp(self):
        super().setUp()
        self.profdb("ingest", "-l", "v=a|b", "--time", "2026-01-01T12:00Z", "-", stdin=STACKS)

    def test_text_a_file_and_standard_input_are_alike(self):
        script = "let s = samples\n# a comment\ns | top 1\ns | types\n"
        self.write("script", script)
        printed = self.profdb("query", script, "--format", "json").stdout
        self.assertEqual([json.loads(x)["view"] for x in printed.splitlines()], ["top", "types"])
        for source in (["-f", "script"], ["-"], ["-f", "-"]):
            done = self.profdb("query", *source, "--format", "json", stdin=script)
            self.assertEqual(done.stdout, printed)
        self.assertIn("cannot open absent", self.profdb("query", "-f", "absent", status=1).stderr)

    def test_nothing_runs_unless_everything_parses(self):
        self.write("script", 'samples > "first.csv"\nsamples | top by\n')
        done = self.profdb("query", "-f", "script", status=2)
        self.assertRegex(done.stderr, r"script:2:17: expected .*\n  samples \| top by\n {18}\^")
        self.assertFalse((self.dir / "first.csv").exists())

    def test_a_script_runs_however_an_editor_saved_it(self):
        script = "# nightly\nsamples{v!=x} # first\n  | top 1\nsamples | types\n"
        expected = self.profdb("query", script).stdout
        for saved in (
            script.replace("\n", "\r"),
            script.replace("\n", "\r\n") + "\x1a",
            script.replace(" ", "\u00a0").replace("}", "\u202f}"),
            "\ufeff" + script.replace("\nsamples", "\n\ufeffsamples"),
            script.encode("utf-16"),
        ):
            self.assertEqual(self.profdb("query", "-f", self.write("s", saved)).stdout, expected)
        piped = self.profdb("shell", stdin="# nightly\r.timer off\rsamples | types\r")
        self.assertEqual(piped.stdout, self.profdb("query", "samples | types").stdout)
        misspelt = self.profdb("query", "# a\r\n\rsamples | tpo\rsamples", status=2)
        self.assertRegex(misspelt.stderr, r"3:11: .*\n  samples \| tpo\n")
        unmarked = self.write("s", script.encode("utf-16-le"))
        self.assertIn("UTF-16", self.profdb("query", "-f", unmarked, status=2).stderr)
        for curly in ("{v=\u201ca\u201d}", "samples | focus \u2018a\u2019"):
            self.assertIn("typographic quote", self.profdb("query", curly, status=2).stderr)

    def test_errors_follow_the_format(self):
        placed = self.profdb("query", "--format", "json", "\nsamples | tpo", status=2)
        error = json.loads(placed.stderr)["error"]
        self.assertEqual((error["line"], error["column"], placed.stdout), (2, 11, ""))
        failed = self.profdb("query", "--format", "json", "-f", "absent", status=1)
        self.assertIsNone(json.loads(failed.stderr)["error"]["line"])

    def test_a_query_never_makes_a_database(self):
        self.assertIn("absent", self.profdb("--db", "absent", "query", "cpu", status=1).stderr)
        self.assertEqual(self.query(f'"{SHOP}/base"', "--db", "absent")["set"]["profiles"], 10)
        self.assertEqual(os.listdir(self.dir), ["db"])

    def test_set_binds_a_value_and_never_syntax(self):
        self.assertEqual(self.query("{v==$v}", "--set", "v=a|b")["set"]["total"], 40)
        self.profdb("query", "{v=$v}", "--set", 'v=x"} | types; {v="*', status=1)

    def test_now(self):
        self.assertEqual(
            self.query("samples[1h]", "--now", "2026-01-01T12:30Z")["set"]["total"], 40
        )
        self.profdb("query", "samples[1h]", "--now", "2026-01-01T13:30Z", status=1)

    def test_type(self):
        self.assertEqual(self.query(f'"{SHOP}/base"', "--type", "samples")["set"]["total"], 3970)

    def test_warnings_and_steps_stay_out_of_the_data(self):
        done = self.profdb("query", 'samples{vv!="x"}', "--format", "folded", "--explain")
        self.assertEqual(done.stdout, STACKS)
        self.assertRegex(done.stderr, "profdb: warning: .*vv")
        self.assertIn("\n" + self.query("samples", "--explain")["explain"][0]["name"], done.stderr)

    def test_each_extension_picks_its_format(self):
        starts = {"a.json": b"{", "a.csv": b"name,", "a.folded": b"main;", "a.pb.gz": b"\x1f\x8b"}
        starts |= {"a.svg": b"<", "a.html": b"<!"}
        done = self.profdb("query", "samples", *(f"-o{name}" for name in starts))
        self.assertEqual(done.stdout, "")
        for name, start in starts.items():
            self.assertTrue((self.dir / name).read_bytes().startswith(start), name)
        self.assertIn("--format", self.profdb("query", "samples", "-o", "a.png", status=2).stderr)

    def test_format_serves_a_name_that_says_nothing_and_else_standard_output(self):
        for name in ("a.txt", "a.out", "a"):
            done = self.profdb("query", "samples", "--format", "folded", "-o", name)
            self.assertEqual((done.stdout, (self.dir / name).read_text()), ("", STACKS))
        done = self.profdb("query", "samples", "--format", "folded", "-o", "a.json")
        self.assertEqual(done.stdout, STACKS)
        self.assertEqual(json.loads((self.dir / "a.json").read_text())["view"], "top")
        self.assertIn("walk", self.profdb("query", "samples", "-o", "-", "-o", "a.svg").stdout)

    def test_redirects(self):
        done = self.profdb("query", 'samples > "a.folded"; samples | types', "--format", "json")
        self.assertEqual(json.loads(done.stdout)["view"], "types")
        self.assertEqual((self.dir / "a.folded").read_text(), STACKS)

    def test_several_results_share_a_file_only_if_the_format_allows(self):
        self.profdb("query", "samples; samples", "-o", "a.json")
        self.assertEqual(len((self.dir / "a.json").read_text().splitlines()), 2)
        self.profdb("query", "samples; samples", "-o", "a.svg", status=2)
        self.profdb("query", "samples; samples", "--format", "svg", status=2)

    def test_a_failure_leaves_the_old_file(self):
        old = self.write("out/a.json", "old")
        self.profdb("query", 'samples; samples{v="none"}', "-o", old, status=1)
        done = self.profdb(
            *("query", "samples", "-o", old),
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20)),
            status=1,
        )
        self.assertIn("File too large", done.stderr)
        self.assertEqual((os.listdir(old.parent), old.read_text()), (["a.json"], "old"))
        self.assertIn("no/a.csv", self.profdb("query", "{}", "-o", "no/a.csv", status=1).stderr)

    def test_a_replaced_file_keeps_its_mode_and_its_link(self):
        target = self.write("target", "old")
        target.chmod(0o600)
        (self.dir / "a.folded").symlink_to("target")
        self.profdb("query", "samples", "-o", "a.folded")
        self.assertEqual((target.read_text(), target.stat().st_mode & 0o777), (STACKS, 0o600))

    def test_devices_and_pipes_are_written_in_place(self):
        log = self.write("log", "before\n")
        with log.open("a") as out:
            self.profdb("query", "samples", "--format", "folded", "-o", "/dev/stdout", stdout=out)
        self.assertEqual(log.read_text(), "before\n" + STACKS)
        fifo, received = self.dir / "fifo.folded", []
        os.mkfifo(fifo)
        reader = threading.Thread(target=lambda: received.append(fifo.read_text()), daemon=True)
        reader.start()
        self.profdb("query", "samples", "-o", fifo)
        reader.join()
        self.assertEqual(received, [STACKS])

    def test_a_closed_pipe_ends_quietly_but_a_full_disk_does_not(self):
        reader, writer = os.pipe()
        os.close(reader)
        done = self.profdb("query", 'samples; samples; samples > "a.folded"', stdout=writer)
        os.close(writer)
        self.assertEqual((done.stderr, (self.dir / "a.folded").read_text()), ("", STACKS))
        with open("/dev/full", "w") as full:
            self.assertIn("No space", self.profdb("query", "{}", stdout=full, status=1).stderr)

    def test_closed_standard_output_is_not_mistaken_for_the_database(self):
        self.profdb("query", "samples", preexec_fn=lambda: os.close(1), status=1)
        self.assertEqual(self.query("samples")["set"]["total"], 40)

    def test_a_terminal_gets_colour_unless_refused_and_never_binary(self):
        diff = ("diff", SHOP / "base", SHOP / "slower")
        self.assertIn("\x1b[", self.on_terminal(*diff, "-o", "-", "-o", "a.txt"))
        self.assertNotIn("\x1b", (self.dir / "a.txt").read_text())
        self.assertNotIn("\x1b", self.on_terminal(*diff, env={"NO_COLOR": "1"}))
        self.assertNotIn("\x1b", self.profdb(*diff).stdout)
        self.assertIn("not for a terminal", self.on_terminal(*diff, "--format", "pprof"))

    def test_a_script_over_the_limit_is_a_bad_query(self):
        self.write("long", " " * (2**20 + 1))
        self.assertIn("limit", self.profdb("query", "-f", "long", status=2).stderr)

    def test_a_gauges_point_is_a_mean_over_the_profiles_that_could_have_its_value(self):
        gauge = ("ingest", "--as", "live:bytes", "--time", "2026-01-01")
        for pool, size in (("a", 60), ("b", 20), ("own", 400)):
            self.profdb("--db", "one", *gauge, "-l", f"pool={pool}", "-", stdin=f"main {size}\n")
            # `each` turns the profile's label into one of its samples.
            self.profdb("--db", "one", "query", f"live{{pool={pool}}} | each pool", "-o", "x.pb")
            self.profdb("ingest", *(("-l", "pool=own") if pool == "own" else ()), "x.pb")
        rows = self.query("live | series 1h by pool")["rows"]
        self.assertEqual({x["pool"]: x["value"] for x in rows}, {"a": 30, "b": 10, "own": 400})
