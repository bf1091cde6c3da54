"""The store in ClickHouse, beside a folder. The engine shares the cores with profdb."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from functools import partial
from operator import attrgetter

from .engine import Engine, counting, running
from .fleet import Diff, Fleet, Side, around
from .ingests import memory_row
from .lab import Lab, size_on_disk
from .measure import Run, expect_equal, warm
from .report import Row, size_text, time_text, times_that_of

BYTES_AN_ENTRY = 6


def ingest(lab: Lab, engine: Engine, fleet: Fleet, name: str) -> Run:
    engine.sql(f"DROP DATABASE IF EXISTS {name} SYNC")
    words = ["--db", engine.url(name), "ingest", "--path-labels", fleet.path_labels]
    return lab.meter.run([lab.profdb, *words, *fleet.pods])


def expect_same_rows(ours: str, theirs: str) -> None:
    def sums(output: str) -> list[tuple[object, ...]]:
        names = ("name", "baseline_self", "new_self", "baseline_total", "new_total", "change")
        return [tuple(row[name] for name in names) for row in json.loads(output)["rows"]]

    expect_equal("ClickHouse and a folder", sums(ours), sums(theirs))


def race(lab: Lab, url: str, fleet: Fleet, diff: Diff) -> list[Run]:
    commands = (lab.query(place, diff.statement("top 20")) for place in (url, lab.database(fleet)))
    return lab.meter.race([lab.meter.timing(command) for command in commands], expect_same_rows)


def split_by_pod(fleet: Fleet) -> Diff:
    """As at a deploy, the sides share no pod."""
    half = len(fleet.pods) // 2
    return Diff(*(Side(0, fleet.minutes, range(at, at + half)) for at in (0, half)))


def beside_folder(work: str, ours: Run, folder: Run) -> Row:
    times = time_text(ours.seconds), f"a folder {time_text(folder.seconds)}"
    return Row(work, *times, f"{ours.seconds / folder.seconds:.2f}x the cost", ours.repeats)


def disk_row(lab: Lab, engine: Engine, fleet: Fleet) -> Row:
    each = engine.size_on_disk("day") / fleet.entries
    beside = f"a folder {size_on_disk(lab.database(fleet)) / fleet.entries:.2f}"
    row = Row("… bytes an entry, all tables", f"{each:.2f}", beside)
    row.target, row.met = f"≤ {BYTES_AN_ENTRY}", each <= BYTES_AN_ENTRY
    return row


def day(lab: Lab) -> Iterator[Row]:
    """The day in ClickHouse beside a folder: ingest, size and diffs"""
    fleet = lab.fleet("day")
    warm(fleet.files)
    with running(lab) as engine:
        url = engine.url("day")
        ingests = [partial(ingest, lab, engine, fleet, "day"), partial(lab.ingest, fleet)]
        ours, folder = lab.meter.race(ingests, lambda *_: lab.check_stored(fleet, url))
        work = "Ingest of the day into ClickHouse"
        yield times_that_of(work, ours.seconds, "a folder", folder.seconds, 2, ours.repeats)
        yield memory_row(ours)
        yield disk_row(lab, engine, fleet)
        ours, folder = race(lab, url, fleet, fleet.halves)
        yield times_that_of(
            "… its halves", ours.seconds, "a folder", folder.seconds, 5, ours.repeats
        )
        others = {
            "one endpoint": fleet.halves.narrowed(endpoint=1),
            f"{lab.size.window} minutes a side": around(fleet.minutes // 2, lab.size.window),
            "half of the pods against the rest, from no roll-up": split_by_pod(fleet),
        }
        for work, diff in others.items():
            yield beside_folder(f"… {work}", *race(lab, url, fleet, diff))


def costs_of(lab: Lab, engine: Engine, fleet: Fleet, diff: Diff) -> tuple[int, Run]:
    """The bytes that the diff fetches, and its time and memory."""
    statement = diff.statement("top 20")
    with counting(engine) as (counted, fetched):
        lab.result(counted.url(fleet.name), statement)
    timing = lab.meter.timing(lab.query(engine.url(fleet.name), statement))
    return sum(fetched), lab.meter.race([timing], lambda _: None)[0]


def growth(
    lab: Lab, engine: Engine, fleets: list[Fleet], work: str, diff_of: Callable[[Fleet], Diff]
) -> Iterator[Row]:
    (before, small), (after, large) = (costs_of(lab, engine, one, diff_of(one)) for one in fleets)
    few, many = (f"{len(fleet.pods):,} pods" for fleet in fleets)
    yield times_that_of(f"{work} of {many}: bytes fetched", after, few, before, 1.5, size=True)
    yield times_that_of("… peak memory", large.memory, few, small.memory, 1.5, size=True)
    times = time_text(large.seconds), f"{few} {time_text(small.seconds)}"
    yield Row("… time", *times, f"{large.seconds / small.seconds:.2f}x the cost", large.repeats)


def pods(lab: Lab) -> Iterator[Row]:
    """Ten times the pods in ClickHouse: what a diff fetches and holds"""
    fleets = [lab.fleet("few_pods"), lab.fleet("many_pods")]
    with running(lab) as engine:
        for fleet in fleets:
            took = ingest(lab, engine, fleet, fleet.name)
            lab.check_stored(fleet, engine.url(fleet.name))
            size = engine.size_on_disk(fleet.name)
            work = f"Ingest of {len(fleet.files):,} profiles of {len(fleet.pods):,} pods"
            yield Row(work, time_text(took.seconds), f"{size_text(size)} on disk")
        yield from growth(lab, engine, fleets, "The halves in time", attrgetter("halves"))
        yield from growth(lab, engine, fleets, "The halves by pod", split_by_pod)
