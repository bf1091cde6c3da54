"""More data, and less tidy data."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from functools import partial

from .fleet import Fleet, around
from .ingests import disk_row, memory_row, unpacking
from .lab import Lab, size_on_disk
from .measure import expect_equal, warm
from .queries import race_top
from .report import Row, faster, leaner, size_text, time_text

CHURN = {
    "plain": "no churn",
    "deploys": "deploys that shift lines",
    "pods": "pods that come and go",
    "services": "four services",
    "spans": "a `span_id` on every sample",
}


def growth(
    work: str, values: list[float], text: Callable[[float], str], limit: float, repeats: int = 0
) -> Row:
    small, large = values
    ratio = large / small
    cells = text(large), f"a tenth of the data {text(small)}", f"{ratio:.2f}x the cost"
    return Row(work, *cells, repeats, f"≤ {limit:g}x", ratio <= limit)


def tenfold(lab: Lab) -> Iterator[Row]:
    """Ten times the data: ten days of one pod beside one day"""
    fleets = [lab.fleet("once"), lab.fleet("tenfold")]
    for fleet in fleets:
        warm(fleet.files)

    def check_ingests(*_: str) -> None:
        for fleet in fleets:
            lab.check_stored(fleet, lab.database(fleet))

    def check_windows(small: str, large: str) -> None:
        expect_equal("the same window", json.loads(large)["rows"], json.loads(small)["rows"])

    runs = lab.meter.race([partial(lab.ingest, fleet) for fleet in fleets], check_ingests)
    databases = [lab.database(fleet) for fleet in fleets]
    per_file = [run.seconds / len(fleet.files) for run, fleet in zip(runs, fleets)]
    per_entry = [size_on_disk(path) / fleet.entries for path, fleet in zip(databases, fleets)]
    work = (
        f"One pod for {fleets[1].minutes:,} minutes beside {fleets[0].minutes:,}: ingest per file"
    )
    yield growth(work, per_file, time_text, 1.2, runs[0].repeats)
    yield growth("… bytes an entry", per_entry, "{:.2f}".format, 1.2)

    # Up to the smaller fleet's regression, the two hold the same profiles.
    middle = fleets[0].minutes // 4
    for reach in sorted({lab.size.window, middle}):
        statement = around(middle, reach).statement("top 20")
        queries = [lab.meter.timing(lab.query(path, statement)) for path in databases]
        runs = lab.meter.race(queries, check_windows)
        seconds = [run.seconds for run in runs]
        yield growth(f"… {reach} minutes against {reach}", seconds, time_text, 1.3, runs[0].repeats)


def halves_rows(lab: Lab, fleet: Fleet, target: float | None = None) -> Iterator[Row]:
    database = lab.database(fleet)
    yield disk_row(
        fleet, database, beside=f"DuckDB {size_text(size_on_disk(lab.duck(fleet).file))}"
    )
    diff = fleet.halves.narrowed(service=0) if fleet.has_services else fleet.halves
    ours, theirs = race_top(lab, fleet, database, diff)
    whose = "one service's" if fleet.has_services else "its"
    yield faster(f"… {whose} halves, `top 20`", ours, "DuckDB", theirs, target)
    yield leaner(ours, "DuckDB", theirs)


def churn(kind: str, lab: Lab) -> Iterator[Row]:
    fleet = lab.fleet(f"churn-{kind}")
    warm(fleet.files)
    ours, theirs = lab.meter.race(
        [partial(lab.ingest, fleet), unpacking(lab, fleet)],
        lambda *_: lab.check_stored(fleet, lab.database(fleet)),
    )
    work = f"Ingest of {len(fleet.files):,} profiles with {CHURN[kind]}"
    yield faster(work, ours, "`gzip -dc`", theirs)
    yield memory_row(ours)
    yield from halves_rows(lab, fleet)


def wide(lab: Lab) -> Iterator[Row]:
    """200 pods for 3 hours, with over a million distinct stacks"""
    fleet = lab.fleet("wide")
    lab.check_stored(fleet, lab.database(fleet))
    stacks = lab.duck(fleet).rows("SELECT count(DISTINCT stack) AS n FROM samples")[0]["n"]
    work = f"{len(fleet.pods)} pods for {fleet.minutes} minutes, {stacks:,} distinct stacks"
    yield Row(work, f"{fleet.entries:,} entries")
    yield from halves_rows(lab, fleet, 5)
