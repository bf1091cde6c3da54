"""A sample label with many values is kept apart from the others, and no answer shows it."""

from harness import Case

THREADS = range(1, 101)


def perf_text():
    """Thread n takes one sample of weight n, in `odd` or `even`; the first ten are `boss`."""
    return "".join(
        f"{'boss' if n <= 10 else 'worker'} 7/{n} 1.{n:06}: {n} cycles:\n"
        f"\t1 {'odd' if n % 2 else 'even'} (app)\n\n"
        for n in THREADS
    )


class Summaries(Case):
    def setUp(self):
        super().setUp()
        for arm in "ab":
            self.profdb("ingest", "-l", f"arm={arm}", "-", stdin=perf_text())

    def pairs(self, statement, key, value):
        return {row[key]: row[value] for row in self.query(statement)["rows"]}

    def test_answers_with_and_without_the_label(self):
        self.assertEqual(self.pairs("{arm=a} | top", "name", "self"), {"even": 2550, "odd": 2500})
        self.assertEqual(self.pairs("{arm=a, comm=boss}", "name", "self"), {"even": 30, "odd": 25})
        self.assertEqual(self.pairs("{arm=a, tid>97}", "name", "self"), {"even": 198, "odd": 99})
        self.assertEqual(
            self.pairs("{arm=a, comm=boss} | sum by tid", "tid", "total"),
            {str(n): n for n in range(1, 11)},
        )
        self.assertEqual(
            self.pairs("{comm=boss} | labels", "name", "values"),
            {"arm": 2, "comm": 1, "pid": 1, "tid": 10},
        )

    def test_a_delete_leaves_nothing_behind(self):
        self.profdb("verify")
        self.profdb("delete", "{arm=a}", "--yes")
        self.profdb("verify")
        self.assertEqual(self.query("{} | top")["set"]["total"], sum(THREADS))
