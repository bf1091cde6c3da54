"""`profdb diff` and `profdb check`. examples/shop/README.md has the ground truth."""

import os

from harness import SHOP, Case

BASE, SLOWER = SHOP / "base", SHOP / "slower"


class Diff(Case):
    def test_files_and_selectors_give_the_known_answer(self):
        results = [self.json("diff", BASE, SLOWER)]
        self.assertEqual(os.listdir(self.dir), [])
        self.ingest_shop("base", "slower")
        results.append(self.json("diff", 'cpu{arm="base"}', 'cpu{arm="slower"}'))
        results.append(self.json("diff", 'cpu{arm="base"}', SLOWER))
        for result in results:
            first = result["rows"][0]
            self.assertEqual(
                (first["name"], first["baseline_self"], first["new_self"]),
                ("main.applyDiscounts", 1_036_000_000, 2_216_000_000),
            )
            self.assertEqual(result["new"]["total"], 16_924_000_000)

    def test_stages_in_one_argument_or_several(self):
        for stages in (["| top 2"], ["top 2"], ["top", "2"]):
            self.assertEqual(len(self.json("diff", BASE, SLOWER, *stages)["rows"]), 2)

    def test_a_pipe_is_read_once_for_several_outputs(self):
        self.write("new", "main 3\n")
        self.profdb("diff", "-", "new", "-o", "a.folded", "-o", "a.csv", stdin="main 2\n")
        self.assertEqual((self.dir / "a.folded").read_text().split()[:2], ["main", "2"])
        self.profdb("diff", "-", "-", status=2)

    def test_read_options_apply_to_file_sides(self):
        self.write("a", "main;f 3\n")
        self.assertEqual(self.json("diff", "a", "a", "--hz", "100")["new"]["total"], 30_000_000)
        self.profdb("diff", "a", "a", "--max-depth", "1", status=1)

    def test_a_bad_file_fails_the_diff(self):
        self.write("new/good.pb.gz", (SLOWER / "01.pb.gz").read_bytes())
        self.write("new/cut.pb.gz", (SLOWER / "02.pb.gz").read_bytes()[:500])
        self.assertIn("cut.pb.gz", self.profdb("diff", BASE, "new", status=1).stderr)

    def test_a_side_that_is_neither_gets_help_with_both(self):
        for side, status, message in [
            ("old.pb.gz", 1, "old.pb.gz: no such file or folder; a selector"),
            ("old", 1, "old: no such file or folder"),
            ("cpu{a=", 2, "BASE:1:7: neither an existing file nor a selector: "),
        ]:
            self.assertIn(message, self.profdb("diff", side, BASE, status=status).stderr)
        self.ingest_shop("base")
        self.assertRegex(self.profdb("diff", "old", BASE, status=1).stderr, "no such file.*cpu")
        done = self.profdb("diff", BASE, "new.pb.gz", status=1)
        self.assertRegex(done.stderr, "NEW:1:1: no such file.* new.pb.gz matches nothing")

    def test_a_file_without_quotes_gets_a_hint(self):
        self.write("a.folded", "main 1\n")
        self.assertIn('"a.folded" in quotes', self.profdb("query", "a.folded", status=1).stderr)
        self.profdb("ingest", "a.folded")
        self.assertIn('"a.folded" in quotes', self.profdb("query", "a.folded", status=1).stderr)

    def test_an_empty_listing_says_why(self):
        self.ingest_shop("base")
        self.assertIn('did you mean "base"', self.profdb("query", "{arm=bsae} | profiles").stderr)

    def test_a_blank_line_parts_two_results(self):
        one = self.profdb("query", f'"{BASE}"').stdout
        self.assertEqual(self.profdb("query", f'"{BASE}"; "{BASE}"').stdout, f"{one}\n{one}")

    def test_text_has_no_rows_of_zeros(self):
        sides = self.write("old", "outer;leaf 5\n"), self.write("new", "outer;leaf 9\n")
        self.assertNotIn("outer", self.profdb("diff", *sides).stdout)
        self.assertIn("outer", self.profdb("diff", *sides, "top by total").stdout)

    def test_a_type_with_a_dot_is_still_a_selector(self):
        self.profdb("ingest", "--as", "gc.pause:count", "-", stdin="main 2\n")
        self.assertEqual(self.json("diff", "gc.pause", "gc.pause")["new"]["total"], 2)

    def test_a_glob_that_gave_many_files(self):
        done = self.profdb("diff", *sorted(BASE.iterdir()), status=2)
        self.assertIn("put each side in a folder", done.stderr)

    def test_errors_point_into_the_right_argument(self):
        self.assertIn("STAGES:1:1: ", self.profdb("diff", BASE, BASE, "tpo", status=2).stderr)
        self.assertIn("STAGES:1:", self.profdb("diff", BASE, BASE, 'focus "("', status=2).stderr)

    def test_palette_and_noise_change_the_picture(self):
        pictures = {
            self.profdb("diff", SLOWER, BASE, "--format", "svg", *options).stdout
            for options in ([], ["--palette", "blue"], ["--palette", "green"], ["--colour-noise"])
        }
        self.assertEqual(len(pictures), 3)

    def test_the_verdict_is_heard_where_the_format_has_no_place_for_it(self):
        summary = self.json("diff", BASE, SHOP / "mix")["summary"]
        for options in (["--format", "csv"], ["-o", "a.svg"]):
            self.assertIn(summary, self.profdb("diff", BASE, SHOP / "mix", *options).stderr)
        self.assertEqual(self.profdb("diff", BASE, SHOP / "mix").stderr, "")


class Check(Case):
    def test_the_verdict_is_the_exit_status(self):
        for base, new, stages, verdict, status in [
            ("base", "same", "", "inconclusive", 5),
            ("base", "same", "detectable 15%", "unchanged", 0),
            ("base", "moved", "scale share", "unchanged", 0),
            ("slower", "base", "", "improved", 0),
            ("base", "slower", "", "regressed", 3),
            ("base", "slower", "floor 20% | detectable 25%", "unchanged", 0),
            ("base", "mix", "", "mismatch", 4),
            ("base", "mix", "within endpoint", "unchanged", 0),
            ("base", "load", "", "mismatch", 4),
            ("base", "load", "scale share", "unchanged", 0),
            ("base/01.pb.gz", "slower/01.pb.gz", "", "inconclusive", 5),
        ]:
            with self.subTest(f"{base} {new} {stages}"):
                result = self.json("check", SHOP / base, SHOP / new, stages, status=status)
                self.assertEqual(result["verdict"], verdict)
                self.assertTrue(result["rows"])

    def test_detectable(self):
        self.profdb("check", "--detectable", "50%", BASE, SHOP / "same")
        self.profdb("check", "--detectable", "0.1", BASE, SHOP / "same", status=5)
        self.profdb("check", "--detectable", "0.1", BASE, SHOP / "same", "detectable 50%")

    def test_each_exits_by_the_worst(self):
        self.profdb("check", BASE, SLOWER, "each endpoint", status=3)

    def test_the_report_is_written_whatever_the_verdict(self):
        self.profdb("check", BASE, SLOWER, "-o", "report.md", status=3)
        self.assertIn("applyDiscounts", (self.dir / "report.md").read_text())

    def test_a_closed_pipe_keeps_the_verdict(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.profdb("check", BASE, SLOWER, stdout=writer, status=3)
        os.close(writer)

    def test_a_listing_cannot_pass_the_gate(self):
        self.assertIn("no verdict", self.profdb("check", BASE, SLOWER, "types", status=2).stderr)

    def test_different_services_and_declared_workloads(self):
        self.profdb("ingest", "-l", "service=a", "-l", "workload.size=1", BASE)
        self.profdb("ingest", "-l", "service=a", "-l", "workload.size=2", SHOP / "same")
        self.profdb("ingest", "-l", "service=b", "-l", "workload.size=1", SHOP / "same")
        small, large, other = "{service=a,workload.size=1}", "{workload.size=2}", "{service=b}"
        self.assertEqual(self.json("check", small, other, status=4)["verdict"], "comparison")
        self.profdb("diff", small, other)
        self.assertEqual(self.json("diff", small, large, status=4)["rows"], [])
        self.profdb("query", f"diff {small} vs {large}; {small}", status=4)
        self.profdb("check", small, large, "force | scale share")
