"""`values LABEL N` keeps only the first N as it reads, and must still count them in full."""

import random
from collections import Counter

from harness import Case
from server import pprof


class ManyValues(Case):
    def test_the_first_values_have_all_their_profiles(self):
        dice, counts = random.Random(1), Counter()
        for second in range(1, 21):
            spans = dice.sample(range(3000), 1000)
            counts.update(spans)
            samples = [("a", [1], {"span": f"s{span}"}) for span in spans]
            self.write(f"in/{second}.pb", pprof(["wall:nanoseconds"], samples, second))
        self.profdb("ingest", self.dir / "in")
        result = self.query("wall | values span 7")
        first = [{"value": f"s{span}", "profiles": counts[span]} for span in sorted(counts)[:7]]
        self.assertEqual((result["rows"], result["rows_cut"]), (first, len(counts) - 7))
        self.assertIn({"name": "span", "values": len(counts)}, self.query("wall | labels")["rows"])
