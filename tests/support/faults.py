"""What the tests of upkeep and faults share: numbered profiles whose sums are known, and a check
that a database holds exactly some of them. `make torture` sets TORTURE, which makes them long."""

import collections
import functools
import os
import random
import re
import shutil
import sys

from server import ServerCase

TORTURE = bool(os.environ.get("TORTURE"))
SEED = int(os.environ.get("SEED", "1"))
START = 1767225600  # 2026-01-01


def sized(quick, long):
    return long if TORTURE else quick


def tell(what, counts):
    """The figures for docs/reliability.md."""
    if TORTURE:
        print(f"\n{what}: {dict(sorted(counts.items()))}", file=sys.stderr)


@functools.lru_cache(maxsize=1000)
def stacks(number, size=40):
    """Shared call paths, and some that only this profile has."""
    dice = random.Random(number)
    found = collections.Counter({f"main;own{number};leaf": number + 1})
    for _ in range(size):
        found[f"main;f{dice.randrange(size)};g{dice.randrange(size)}"] += dice.randrange(1, 1000)
    return found


def folded(number, size=40):
    return "".join(f"{stack} {value}\n" for stack, value in stacks(number, size).items())


def numbers_in(text):
    """The profiles that went into some folded stacks."""
    return set(map(int, re.findall(r"own(\d+)", text)))


def time_of(number):
    """Numbers go round eight quarters of an hour, so that each soon has a roll-up."""
    return START + number % 8 * 900 + number // 8 % 900


class FaultCase(ServerCase):
    size = 40  # stacks in a profile

    def setUp(self):
        super().setUp()
        self.dice = random.Random(SEED)

    def files(self, numbers):
        """The arguments of an ingest of these profiles. Each is labelled with its number."""
        folder = self.dir / f"in/{numbers[0]}"
        shutil.rmtree(folder, ignore_errors=True)
        for number in numbers:
            path = self.write(folder / f"s{number % 2}/{number}", folded(number, self.size))
            os.utime(path, (time_of(number), time_of(number)))
        return ["ingest", "--path-labels", "{service}/{run}", folder]

    def held(self, **options):
        """The numbers of the stored profiles, after checking that all of each is there."""
        count = self.json("verify", **options)["profiles"]
        text = self.profdb("query", "{}", "--format", "folded", **options).stdout if count else ""
        numbers = numbers_in(text)
        self.assertEqual(len(numbers), count)
        self.assert_sum(text, numbers)
        return numbers

    def assert_sum(self, text, numbers):
        expected = collections.Counter()
        for number in numbers:
            expected.update(stacks(number, self.size))
        lines = (line.split() for line in text.splitlines())
        self.assertTrue({stack: int(value) for stack, value in lines} == expected, "wrong sums")

    def file_size(self):
        return (self.db / "data.mdb").stat().st_size
