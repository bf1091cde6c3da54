"""More data, and less tidy data."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from functools import partial

from . import duck, replay
from .fleet import Fleet, around
from .ingests import disk_row, memory_row, unpacking
from .lab import Lab, make_once, size_on_disk
from .measure import Command, Run, expect_equal, warm
from .queries import expect_among, race_top, self_values
from .report import Row, faster, leaner, size_text, times_that_of

CHURN = {
    "plain": "no churn",
    "deploys": "deploys that shift lines",
    "pods": "pods that come and go",
    "services": "four services",
    "spans": "a `span_id` on every sample",
}


def growth(work: str, values: list[float], limit: float, repeats: int) -> Row:
    return times_that_of(work, values[1], "a tenth of the data", values[0], limit, repeats)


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
    yield growth(work, per_file, 1.2, runs[0].repeats)
    small, large = (size * 10**6 for size in per_entry)
    yield times_that_of("… a million entries", large, "a tenth of the data", small, 1.2, size=True)

    # Up to the smaller fleet's regression, the two hold the same profiles.
    middle = fleets[0].minutes // 4
    for reach in sorted({lab.size.window, middle}):
        statement = around(middle, reach).statement("top 20")
        queries = [lab.meter.timing(lab.query(path, statement)) for path in databases]
        runs = lab.meter.race(queries, check_windows)
        seconds = [run.seconds for run in runs]
        yield growth(f"… {reach} minutes against {reach}", seconds, 1.3, runs[0].repeats)


def halves_rows(
    lab: Lab, fleet: Fleet, target: float | None = None, stages: str = ""
) -> Iterator[Row]:
    database = lab.database(fleet)
    yield disk_row(
        fleet, database, beside=f"DuckDB {size_text(size_on_disk(lab.duck(fleet).file))}"
    )
    diff = fleet.halves.narrowed(service=0) if fleet.has_services else fleet.halves
    ours, theirs = race_top(lab, fleet, database, diff, stages)
    whose = "one service's" if fleet.has_services else "its"
    yield faster(f"… {whose} halves, `top 20`", ours, "DuckDB", theirs, target)
    yield leaner(ours, "DuckDB", theirs)


def beside_halves(
    lab: Lab, fleet: Fleet, command: Command, check: Callable[[str], None]
) -> list[Run]:
    plain = lab.query(lab.database(fleet), fleet.halves.statement("top 20"))
    timings = [lab.meter.timing(command), lab.meter.timing(plain)]
    return lab.meter.race(timings, lambda output, _: check(output))


def top_check(lab: Lab, fleet: Fleet) -> Callable[[str], None]:
    sums = self_values(lab.duck(fleet).rows(duck.sums_by_function(fleet.halves)))
    return lambda output: expect_among("a top 20 and DuckDB", json.loads(output)["rows"], sums)


def deploy_rows(lab: Lab, fleet: Fleet) -> Iterator[Row]:
    database = lab.database(fleet)
    command = lab.query(database, fleet.halves.statement("top 20"))
    ours, steady = beside_halves(lab, lab.fleet("churn-plain"), command, top_check(lab, fleet))
    yield times_that_of(
        "… its halves", ours.seconds, "no deploys", steady.seconds, 1.5, ours.repeats
    )
    sizes = size_on_disk(database), size_on_disk(lab.duck(fleet).file)
    yield times_that_of("… on disk", sizes[0], "DuckDB", sizes[1], 1, size=True)


def span_rows(lab: Lab, fleet: Fleet) -> Iterator[Row]:
    def check(output: str) -> None:
        result = json.loads(output)
        expect_equal(
            "span ids", (len(result["rows"]), result["rows_cut"]), (20, fleet.entries - 20)
        )

    command = lab.query(lab.database(fleet), "cpu | values span_id 20")
    ours, plain = beside_halves(lab, fleet, command, check)
    work = "… the first 20 values of `span_id`"
    yield times_that_of(work, ours.seconds, "its halves", plain.seconds, 5, ours.repeats)


def ingest_rows(lab: Lab, fleet: Fleet, which: str) -> Iterator[Row]:
    warm(fleet.files)
    ours, theirs = lab.meter.race(
        [partial(lab.ingest, fleet), unpacking(lab, fleet)],
        lambda *_: lab.check_stored(fleet, lab.database(fleet)),
    )
    yield faster(f"Ingest of {len(fleet.files):,} profiles {which}", ours, "`gzip -dc`", theirs)
    yield memory_row(ours)


def churn(kind: str, lab: Lab) -> Iterator[Row]:
    fleet = lab.fleet(f"churn-{kind}")
    yield from ingest_rows(lab, fleet, f"with {CHURN[kind]}")
    yield from halves_rows(lab, fleet)
    if more := {"deploys": deploy_rows, "spans": span_rows}.get(kind):
        yield from more(lab, fleet)


def wide(lab: Lab) -> Iterator[Row]:
    """200 pods for 3 hours, with over a million distinct stacks"""
    fleet = lab.fleet("wide")
    lab.check_stored(fleet, lab.database(fleet))
    stacks = lab.duck(fleet).rows("SELECT count(DISTINCT stack) AS n FROM samples")[0]["n"]
    work = f"{len(fleet.pods)} pods for {fleet.minutes} minutes, {stacks:,} distinct stacks"
    yield Row(work, f"{fleet.entries:,} entries")
    yield from halves_rows(lab, fleet, 12)
    command = lab.query(lab.database(fleet), fleet.halves.statement("within pod | top 20"))
    ours, plain = beside_halves(lab, fleet, command, top_check(lab, fleet))
    yield times_that_of(
        "… `within pod`", ours.seconds, "its halves", plain.seconds, 4, ours.repeats
    )


def month(lab: Lab) -> Iterator[Row]:
    """30 days of one pod: two weeks beside a day's halves"""
    fleet = lab.fleet("month")
    database, day = lab.database(fleet), fleet.minutes // 30
    lab.check_stored(fleet, database)
    diffs = around(15 * day, 7 * day), around(15 * day, day // 2)

    def check(*outputs: str) -> None:
        for diff, output in zip(diffs, outputs):
            found = json.loads(output)["new"]["profiles"]
            expect_equal("profiles on a side", found, diff.new.end - diff.new.start)

    commands = (lab.query(database, diff.statement("top 20")) for diff in diffs)
    ours, short = lab.meter.race([lab.meter.timing(command) for command in commands], check)
    work, what = "30 days of one pod: a week against a week", "a day's halves"
    yield times_that_of(work, ours.seconds, what, short.seconds, 3, ours.repeats)
    yield times_that_of("… peak memory", ours.memory, what, short.memory, 3, size=True)


def real_fleet(lab: Lab) -> Iterator[Row]:
    """A fleet drawn from the corpus's largest Go profile"""
    source, folder = lab.corpus / "pprof/go-cpu-large.pb.gz", lab.folder / "real"
    if not source.exists():
        lab.notes.add("The corpus of real profiles is absent, so its rows are left out.")
        return
    shape = lab.size.fleets["real"]
    make_once(folder, shape, lambda: replay.write_fleet(source, folder, *map(int, shape.split())))
    fleet = Fleet("real", folder)
    yield from ingest_rows(lab, fleet, f"drawn from {source.name}")
    yield from halves_rows(lab, fleet, stages="names raw | ")
