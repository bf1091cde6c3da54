"""The table of results."""

from __future__ import annotations

import os
import platform
import re
from dataclasses import dataclass
from pathlib import Path

from .measure import Run

MB = 1_000_000
HEADER = (
    "| work | profdb | beside | ratio | runs | target | result |\n|---|--:|--:|--:|--:|---|---|"
)


@dataclass
class Row:
    work: str
    ours: str
    beside: str = ""
    ratio: str = ""
    repeats: int | None = None
    target: str = ""
    met: bool | None = None  # None where there is no target

    def __str__(self) -> str:
        result = {True: "met", False: "**missed**", None: ""}[self.met]
        cells = [self.work, self.ours, self.beside, self.ratio, str(self.repeats or "")]
        return f"| {' | '.join([*cells, self.target, result])} |"


def time_text(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def size_text(size: float) -> str:
    return f"{size / MB:.1f} MB" if size < 100 * MB else f"{size / MB:,.0f} MB"


def faster(work: str, ours: Run, peer: str, theirs: Run, target: float | None = None) -> Row:
    ratio = theirs.seconds / ours.seconds
    times = time_text(ours.seconds), f"{peer} {time_text(theirs.seconds)}"
    row = Row(work, *times, f"{ratio:.2f}x", ours.repeats)
    if target:
        row.target, row.met = f"≥ {target:g}x", ratio >= target
    return row


def leaner(ours: Run, peer: str, theirs: Run, target: float | None = None) -> Row:
    ratio = theirs.memory / ours.memory
    sizes = size_text(ours.memory), f"{peer} {size_text(theirs.memory)}"
    row = Row("… peak memory, mapped pages included", *sizes, f"{ratio:.2f}x")
    if target:
        row.target, row.met = f"≥ {target:g}x", ratio >= target
    return row


def times_that_of(
    work: str,
    ours: float,
    what: str,
    other: float,
    limit: float,
    repeats: int = 0,
    size: bool = False,
) -> Row:
    text = size_text if size else time_text
    cells = text(ours), f"{what} {text(other)}", f"{ours / other:.2f}x the cost"
    return Row(work, *cells, repeats, f"≤ {limit:g}x", ours / other <= limit)


def at_most(work: str, size: int, limit: int | None, beside: str = "") -> Row:
    row = Row(work, size_text(size), beside)
    if limit:
        row.target, row.met = f"≤ {size_text(limit)}", size <= limit
    return row


def hardware() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return (
        f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, "
        f"{memory / 2**30:.0f} GiB of memory, Linux {platform.release()}; "
        f"load average {os.getloadavg()[0]:.1f} at the start."
    )
