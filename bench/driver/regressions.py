"""Looking for regressions in a whole fleet."""

from __future__ import annotations

import json
from collections.abc import Iterator

from .fleet import time_text
from .ingests import memory_row
from .lab import Lab
from .measure import expect_equal
from .report import Row, times_that_of


def week(lab: Lab) -> Iterator[Row]:
    """`regressions` over a week of 50 services, beside the day's halves"""
    fleet, day = lab.fleet("week"), lab.fleet("day")
    services = len(list(fleet.folder.glob("service-*")))
    commands = (
        lab.query(
            lab.database(fleet),
            f"{{}}[{time_text(0)} .. {time_text(fleet.minutes)}] | regressions 1000",
        ),
        lab.query(lab.database(day), day.halves.statement("top 20")),
    )
    found: list[str] = []

    def check(output: str, _: str) -> None:
        rows = json.loads(output)["rows"]
        first = [row["name"] for row in rows if row["service"] == "service-0"]
        expect_equal("the first service's regressions", first, [fleet.regressing])
        found[:] = [row["service"] for row in rows]

    ours, diff = lab.meter.race([lab.meter.timing(command) for command in commands], check)
    work = f"`regressions` in a week of {services} services, {len(fleet.files):,} profiles"
    yield times_that_of(work, ours.seconds, "the day's halves", diff.seconds, 50, ours.repeats)
    yield memory_row(ours, 500 * 10**6)
    yield Row("… rows, where each service has one cause", f"{len(found)} in {len(set(found))}")
