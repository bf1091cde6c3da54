"""Output formats on real profiles, read back by parsers that are not ours."""

import csv
import io
import json
import unittest
from xml.etree import ElementTree

from harness import CORPUS, SHOP, Case, needs_corpus

SVG = "{http://www.w3.org/2000/svg}"
BASE, SLOWER = f'"{SHOP}/base"', f'"{SHOP}/slower"'


def frames_of(svg):
    """The name and the rectangle of each frame."""
    for group in ElementTree.fromstring(svg).iter(f"{SVG}g"):
        title = group.find(f"{SVG}title")
        if title is not None:
            yield title.text.split("\n")[0], group.find(f"{SVG}rect")


class Output(Case):
    def output(self, statement, form):
        return self.profdb("query", statement, "--format", form).stdout

    def test_text_keeps_the_milliseconds(self):
        text = self.output(f"diff {BASE} vs {SLOWER}", "text")
        self.assertIn("15,880 ms -> 16,924 ms", text)
        self.assertRegex(
            text, r"name\n *1,036 ms +2,236 ms +\+1,200 ms .* grew +main.applyDiscounts\n"
        )

    def test_every_view_has_every_table_format(self):
        views = ["top", "tree 9", 'callers "Discounts"', 'lines "Discounts"', "sum by endpoint"]
        views += ["series by endpoint", "profiles", "types", "labels", "values endpoint"]
        for source in (
            BASE,
            f"diff {BASE} vs {SLOWER}",
            f"diff {BASE} vs {SLOWER} | each endpoint",
        ):
            script = "\n".join(
                f"{source} | {view}" for view in views if "each" not in source or "end" not in view
            )
            self.profdb("query", script, "-o", "a.json", "-o", "a.csv", "-o", "a.txt", "-o", "a.md")
            table = csv.reader(io.StringIO((self.dir / "a.csv").read_text("utf-8")))
            for line in (self.dir / "a.json").read_text("utf-8").splitlines():
                rows = json.loads(line)["rows"]
                self.assertEqual(next(table), list(rows[0]))
                for row in rows:
                    for value, cell in zip(row.values(), next(table), strict=True):
                        if isinstance(value, (int, float)):
                            self.assertEqual(json.loads(cell), value)

    def test_the_picture_colours_only_the_regression(self):
        frames = list(frames_of(self.output(f"diff {BASE} vs {SLOWER}", "svg")))
        coloured = {name for name, rect in frames if rect.get("fill") != "#ffffff"}
        self.assertIn("main.applyDiscounts", coloured)
        self.assertNotIn("main.scoreProduct", coloured)

    def test_one_file_against_one_shows_what_came_and_went(self):
        self.write("a.folded", "main;kept 50\nmain;went 5\n")
        self.write("b.folded", "main;kept 50\nmain;came 5\n")
        svg = self.output('diff "a.folded" vs "b.folded"', "svg")
        fills = {name: rect.get("fill") for name, rect in frames_of(svg)}
        self.assertEqual(len({fills["kept"], fills["came"], fills["went"]}), 3)

    def test_a_diff_read_back_has_shares_only_for_each_of_its_sides(self):
        self.profdb("query", f"diff {BASE} vs {SLOWER}", "-o", "d.pb.gz")
        for selector, share in (("", None), ('{"pprof::base"=""}', 100 * 2216 / 16924)):
            text = self.output(f'"d.pb.gz"{selector} | focus Discounts | top 1', "json")
            (row,) = json.loads(text)["rows"]
            self.assertAlmostEqual(row["self_percent"], share)

    @needs_corpus
    def test_odd_bytes_make_valid_files(self):
        (path,) = CORPUS.glob("pprof/invalid-utf8*")
        for form in ("text", "json", "csv", "markdown", "folded", "svg"):
            raw = self.profdb("query", f'"{path}"', "--format", form, binary=True).stdout
            self.assertNotRegex(raw.decode("utf-8"), r"[\x00-\x09\x0b\x0c\x0e-\x1f]", form)
        self.assertTrue(list(frames_of(raw)))

    @needs_corpus
    def test_folded_and_pprof_read_back(self):
        for path in sorted(CORPUS.glob("folded/*")):
            with self.subTest(path.name):
                first = self.output(f'"{path}" | names raw', "folded")
                self.write("again", first)
                self.assertEqual(self.output('"again" | names raw', "folded"), first)
                if "fractional" not in path.name:
                    self.profdb("query", '"again"', "-o", "again.pb.gz")
                    self.assertEqual(self.output('"again.pb.gz" | names raw', "folded"), first)


if __name__ == "__main__":
    unittest.main()
