"""A fleet drawn from one real CPU profile, in the generator's layout.

Each minute of each pod is a random draw of the real samples, with their own stacks, lines, inlining
and names. It is written here, so that none of profdb's code shapes the input.
"""

from __future__ import annotations

import csv
import gzip
import itertools
import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

TICKS, PERIOD = 3000, 10_000_000  # in a profile, and the nanoseconds of one
FIRST_SECOND = 1767225600
# Fields of pprof's Profile.
SAMPLE, LOCATION, FUNCTION, STRING, TIME, DURATION = 2, 4, 5, 6, 9, 10
Fields = dict[int, list[Any]]


def varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def varints(data: Iterator[int]) -> Iterator[int]:
    value = shift = 0
    for byte in data:
        value, shift = value | (byte & 127) << shift, shift + 7
        if byte < 128:
            yield value
            value = shift = 0


def decode(message: bytes) -> Fields:
    found: Fields = defaultdict(list)
    data = iter(message)
    numbers = varints(data)
    for tag, value in zip(numbers, numbers):
        found[tag >> 3].append(bytes(itertools.islice(data, value)) if tag & 2 else value)
    return found


def unpacked(values: list[Any]) -> list[int]:
    return [n for x in values for n in ([x] if isinstance(x, int) else varints(iter(x)))]


class Source:
    def __init__(self, path: Path) -> None:
        self.fields = decode(gzip.decompress(path.read_bytes()))
        samples = [decode(sample) for sample in self.fields[SAMPLE]]
        self.stacks = [unpacked(sample[1]) for sample in samples]
        self.weights = list(itertools.accumulate(unpacked(sample[2])[0] for sample in samples))
        self.ids = [varint(n + 1) for n in range(len(self.fields[LOCATION]))]
        self.locations = {  # without their ids
            x[1][0]: b"".join(field(key, value) for key in x if key != 1 for value in x[key])
            for x in map(decode, self.fields[LOCATION])
        }
        self.functions = {decode(x)[1][0]: field(FUNCTION, x) for x in self.fields[FUNCTION]}
        self.functions_at = {
            x[1][0]: [decode(line)[1][0] for line in x[4]]
            for x in map(decode, self.fields[LOCATION])
        }
        self.strings_of = {x[1][0]: x[2] + x[3] + x[4] for x in map(decode, self.fields[FUNCTION])}
        self.strings = [field(STRING, text) for text in self.fields[STRING]]
        self.code_strings = set().union(*self.strings_of.values())

    def leaf_name(self, stack: list[int]) -> str:
        name: bytes = self.fields[STRING][self.strings_of[self.functions_at[stack[0]][0]][0]]
        return name.decode()

    def profile(self, ticks: Counter[int], second: int) -> bytes:
        """As in a real one, code that was not sampled is left out, and locations count from 1."""
        locations = dict(zip(set().union(*(self.stacks[i] for i in ticks)), self.ids))
        functions = set().union(*(self.functions_at[i] for i in locations))
        strings = list(self.strings)
        for unused in self.code_strings.difference(*(self.strings_of[i] for i in functions)):
            strings[unused] = field(STRING, b"")
        parts = [field(number, x) for number in (1, 3, 11, 12) for x in self.fields[number]]
        for i, count in ticks.items():
            stack = b"".join(map(locations.__getitem__, self.stacks[i]))
            values = varint(count) + varint(count * PERIOD)
            parts.append(field(SAMPLE, field(1, stack) + field(2, values)))
        parts += (field(LOCATION, b"\x08" + n + self.locations[i]) for i, n in locations.items())
        parts += (self.functions[i] for i in functions)
        times = field(TIME, second * 10**9) + field(DURATION, 60 * 10**9)
        return gzip.compress(b"".join([*parts, *strings, times]), 1, mtime=0)


def write_fleet(path: Path, folder: Path, pods: int, minutes: int) -> None:
    source, dice = Source(path), random.Random(1)
    totals, entries = [0, 0], 0
    for pod in range(pods):
        (folder / f"pod-{pod}").mkdir(parents=True)
    with open(folder / "stacks.csv", "w", newline="") as stacks:
        rows = ((i, -1, source.leaf_name(stack)) for i, stack in enumerate(source.stacks))
        csv.writer(stacks).writerows(rows)
    with open(folder / "samples.csv", "w") as samples:
        for minute, pod in itertools.product(range(minutes), range(pods)):
            drawn = dice.choices(range(len(source.stacks)), cum_weights=source.weights, k=TICKS)
            ticks = Counter(drawn)
            content = source.profile(ticks, FIRST_SECOND + 60 * minute + pod)
            (folder / f"pod-{pod}/{minute:05}.pb.gz").write_bytes(content)
            samples.writelines(f"{minute},{pod},0,{i},{n * PERIOD}\n" for i, n in ticks.items())
            totals[minute >= minutes // 2] += TICKS * PERIOD
            entries += len(ticks)
    (folder / "truth.txt").write_text(f"none\n{totals[0]}\n{totals[1]}\n{entries}\n")
