"""A label with a value for each sample, which most ways of reading go round."""

from server import ServerCase, pprof

SPANS = 6000  # in each of three profiles; each shares half of them with the next


class SpanIds(ServerCase):
    def setUp(self):
        super().setUp()
        for number in range(3):
            first = number * SPANS // 2
            samples = [
                (f"main;f{number}", [span + 1], {"span_id": f"{span:04x}", "odd": str(span % 2)})
                for span in range(first, first + SPANS)
            ]
            self.write(f"in/{number}.pb", pprof(["cpu:nanoseconds"], samples, 10**9 + number))
        self.profdb("ingest", "in")

    def pairs(self, statement, first, second):
        return [(row[first], row[second]) for row in self.query(statement)["rows"]]

    def test_labels_counts_each_selected_value_once(self):
        for matchers, odd, spans in ("", 2, 2 * SPANS), ("odd=1", 1, SPANS):
            counts = self.pairs(f"cpu{{{matchers}}} | labels", "name", "values")
            self.assertEqual(counts, [("odd", odd), ("span_id", spans)])

    def test_profiles_that_lack_a_span_add_nothing(self):
        found = self.pairs('cpu{span_id="0fff"} | top', "name", "self")
        self.assertEqual(found, [("f0", 0x1000), ("f1", 0x1000), ("main", 0)])
        # The other profiles are read without their span ids, and a missing label would match this.
        found = self.pairs(
            'cpu{span_id!~"0*[1-9a-f].*"} | ignore none | sum by odd', "odd", "total"
        )
        self.assertEqual(found, [("0", 1)])

    def test_errors_do_not_list_the_values(self):
        missing = self.profdb("query", 'cpu{span_id="ffff"}', status=1).stderr
        self.assertIn("span_id has over 10,000 other values", missing)
        self.assertIn(
            "over 1,000 values", self.profdb("query", "cpu | each span_id", status=2).stderr
        )

    def test_completion_offers_the_label(self):
        offered = self.serve().get("/api/complete", q="cpu{").json["items"]
        self.assertEqual([item["label"] for item in offered], ["odd", "span_id"])
