"""`serve --max-size` where one day's call tree is most of the database."""

import collections
import concurrent.futures
import random

from faults import START, FaultCase
from server import pprof, wait_until

LIMIT = 2 << 20
PER_DEPLOY = 4


def samples(number, count=160):
    """Each deploy has call paths of its own. Spans give a profile a summary too."""
    dice, deploy = random.Random(number), number // PER_DEPLOY
    return [
        (
            f"deploy{deploy};f{i};{'g' * 450}{deploy}.{i}",
            [dice.randrange(1, 1000)],
            {"span": f"s{i}"},
        )
        for i in dice.sample(range(count), count // 2)
    ]


def profile(number):
    return pprof(["cpu:nanoseconds"], samples(number), START + number)


class MaxSize(FaultCase):
    def window(self, server):
        rows = server.query("{} | profiles")["rows"]
        return sorted(60 * int(row["time"][14:16]) + int(row["time"][17:19]) for row in rows)

    def assert_newest_are_whole(self, server, end):
        kept = self.window(server)
        self.assertEqual(kept, list(range(end - len(kept), end)))
        self.assertGreater(len(kept), 4 * PER_DEPLOY)
        for selector, span in [("{}", None), ('{span="s7"}', "s7")]:
            expected = collections.Counter()
            for stack, (value,), labels in (x for number in kept for x in samples(number)):
                expected[stack] += value * (span in (None, labels["span"]))
            text = self.profdb("query", selector, "--format", "folded").stdout
            found = {stack: int(value) for stack, value in map(str.split, text.splitlines())}
            self.assertTrue(found == +expected, "wrong sums")
        self.json("verify")

    def test_a_steady_window_of_the_newest_stays_within_the_limit(self):
        server, windows = self.serve("--max-size", LIMIT), []
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            for first in range(0, 160, 8):
                bodies = [profile(number) for number in range(first, first + 8)]
                for answer in pool.map(lambda body: server.post("/api/ingest", body), bodies):
                    self.ok(answer)
                windows.append(len(self.window(server)))
        self.assertGreater(min(windows[6:]), max(windows) / 2, windows)
        self.assertLess(self.file_size(), LIMIT * 1.25)
        self.assertEqual(server.stop(), 0)
        self.assertIn("for --max-size", server.log)
        self.assert_newest_are_whole(self.serve(), 160)

    def test_snapshots_that_stay_keep_their_increases(self):
        server, end = self.serve("--max-size", LIMIT), 200
        for number in range(end):
            pod, age = divmod(number, PER_DEPLOY)
            counts = [(stack, [1, 1000 + 3 * age]) for stack, *_ in samples(pod * PER_DEPLOY)]
            steady = [("main;steady", [1, 1000 + number])]
            for label, stacks in ((f"pod=p{pod}", counts), ("pod=steady", steady)):
                body = pprof(["contentions:count", "delay:nanoseconds"], stacks, START + number)
                self.ok(server.post("/api/ingest", body, label=label))
        self.assertEqual(server.stop(), 0)
        self.assertIn("for --max-size", server.log)
        self.assertLess(self.file_size(), LIMIT * 1.25)
        rows = self.query("{} | profiles")["rows"]
        self.assertLess(len(rows), 2 * end)
        self.assertGreater(len(rows), 8 * PER_DEPLOY)
        for row in rows:
            age = int(row["time"][17:19]) % PER_DEPLOY
            self.assertEqual(row["total"], 1 if row["labels"]["pod"] == "steady" else age and 240)
        stacks = self.profdb("query", "{}", "--format", "folded").stdout.splitlines()
        self.assertEqual(sum(int(x.split()[1]) for x in stacks), sum(x["total"] for x in rows))
        self.json("verify")

    def test_a_database_that_is_too_large_already_keeps_its_newest(self):
        for number in range(100):
            self.write(f"in/{number}", profile(number))
        self.profdb("ingest", "in")
        self.assertGreater(self.file_size(), LIMIT)
        server = self.serve("--max-size", LIMIT)
        wait_until(lambda: "for --max-size" in server.log, "the expiry")
        self.assert_newest_are_whole(server, 100)
        self.assertLess(self.json("stats")["used_bytes"], LIMIT)

    def test_a_limit_that_is_too_small_keeps_the_newest_and_says_so(self):
        server = self.serve("--max-size", "1M")
        for number in (0, PER_DEPLOY, 2 * PER_DEPLOY):
            text = "".join(f"{stack} 1\n" for stack, *_ in samples(number, 5000))
            self.ok(server.post("/api/ingest", text, time=START + number))
        wait_until(lambda: self.window(server) == [2 * PER_DEPLOY], "the expiry")
        wait_until(lambda: "--max-size is too small: only the newest" in server.log, "the cause")
