"""What people read: the answer first, in plain words, with numbers that add up."""

import re

from harness import ROOT, Case

SHOP = ROOT / "examples/shop"


def numbers(line):
    return [float(text.replace(",", "")) for text in re.findall(r"[-+]?\d[\d,.]*", line)]


class Reading(Case):
    def diff(self, *arguments):
        """The lines before the table, and the table's rows."""
        head, *_, table = self.profdb("diff", *arguments).stdout.split("\n\n")
        return head.splitlines(), [row for row in table.splitlines()[1:] if "more row" not in row]

    def folder(self, name, runs, stacks):
        for run in range(runs):
            self.write(f"{name}/{run}.folded", f"{stacks}jitter{name} {run + 1}\n")
        return name

    def test_backticks_in_a_name_are_not_markdown(self):
        name = "app`List`1.Add"
        sides = [self.folder(f"s{n}", 5, f"rest 9000\n{name} {n}\n") for n in (1000, 4000)]
        text = self.profdb("diff", *sides, "--format", "markdown").stdout
        self.assertIn(r"Regressed: app\`List\`1.Add grew", text)
        self.assertIn(r'Next: <code>\| focus "app\`List\`1.Add" \| tree</code> shows', text)

    def test_five_lines_at_most_and_the_checks_behind_explain(self):
        for arm in ("slower", "same", "mix", "load", "slower/01.pb.gz"):
            head, _ = self.diff(SHOP / "base", SHOP / arm)
            starts = [re.match(r"\w+", line)[0] for line in head[1:]]
            self.assertEqual(starts, ["Overall", "baseline", "new", "Next"], arm)
            self.assertNotRegex("\n".join(head), "(?i)replicate|mismatch|check ")
        self.assertIn("--explain has more cautions: balance, sampling", head[-1])
        explained = self.profdb("diff", SHOP / "base", SHOP / "mix", "--explain").stdout
        self.assertRegex(explained, r"(?s)^Not comparable: .*service \(ok\).*load \(unknown\)")

    def test_unequal_sides_are_shown_as_they_were_compared(self):
        old = self.folder("old", 6, "a 40000\nb 30000\nc 20000\nslow 10000\n")
        new = self.folder("new", 3, "a 40000\nb 30000\nc 20000\nslow 15000\n")
        head, rows = self.diff(old, new, "scale per profile")
        self.assertEqual(numbers(rows[0])[:4], [60000, 90000, 30000, 50])
        self.assertRegex(head[1], r"600,021 -> 630,012 in as many profiles, \+5.0%")
        self.assertIn("scaled by 2, to compare cost per profile", head[3])

    def test_a_pictures_widths_are_reweighted_too(self):
        sides = SHOP / "base", SHOP / "mix"
        svg = self.profdb("diff", *sides, "within endpoint", "--format", "svg").stdout
        root, thumbnail = (
            float(re.search(rf'(?s)<title>{name}\n.*? width="(.*?)"', svg)[1])
            for name in (r"\(root\)", "main.handleThumbnail")
        )
        # As recorded, it is 14% of one side and 54% of the other.
        self.assertAlmostEqual(thumbnail / root, 0.14, delta=0.02)

    def test_within_shows_the_new_side_at_the_baselines_mix(self):
        head, rows = self.diff(SHOP / "base", SHOP / "mix", "within endpoint")
        self.assertIn("reweighted to the baseline's mix of endpoint", head[3])
        self.assertEqual(numbers(rows[0])[0], 3300)
        for base, new, delta, *_ in map(numbers, rows):
            self.assertAlmostEqual(new - base, delta, delta=1)

    def test_rows_that_keep_the_sides_apart_say_that_they_are_not_scaled(self):
        head, _ = self.diff(SHOP / "base", SHOP / "load", "sum by endpoint")
        self.assertRegex(head[3], "; listed as recorded$")

    def test_plain_words(self):
        old, new = self.folder("old", 3, "a 9\n"), self.folder("new", 3, "a 999999999\n")
        head, rows = self.diff(old, new, "scale absolute")
        self.assertIn("a grew by over 1,000x the baseline total", head[0])
        self.assertNotRegex("\n".join(head + rows), r"\d,?\d{3}%")
        for name in (old, new):
            self.profdb("ingest", "-l", f"service={name}", name)
        head, _ = self.diff("{service=old}[1h]", "{service=new}[2001-01-01 1:00 .. now]")
        self.assertRegex(head[0], '^Different services: the service is "old"')
        self.assertNotRegex("\n".join(head), r":\d\d\.\d")
        self.assertRegex(self.profdb("query", "{} | types").stdout, r"merged as.*\n.* sum ")
