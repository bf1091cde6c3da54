"""Storing profiles: time, memory and size on disk."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .fleet import Fleet
from .lab import Lab, remove, size_on_disk
from .measure import Contestant, Run, expect_equal, output_of, warm
from .report import MB, Row, at_most, faster, leaner, size_text, time_text, times_that_of
from .server import serving

DAY_ON_DISK = 70 * MB
INGEST_MEMORY = 256 * MB


def unpacking(lab: Lab, fleet: Fleet) -> Contestant:
    """One gzip for each pod's folder, as all the names may not fit on one command line."""
    commands = ([lab.peers.gzip, "-dc", *map(str, sorted(pod.iterdir()))] for pod in fleet.pods)
    return lab.meter.timing(*commands, keep_output=False)


def memory_row(run: Run, limit: int | None = None) -> Row:
    beside = f"{size_text(run.memory)} with mapped pages"
    return at_most("… peak anonymous memory", run.anonymous, limit, beside)


def disk_row(fleet: Fleet, database: Path, limit: int | None = None, beside: str = "") -> Row:
    size = size_on_disk(database)
    return at_most(f"… on disk ({size / fleet.entries:.2f} bytes an entry)", size, limit, beside)


def day(lab: Lab) -> Iterator[Row]:
    """Ingest of the day beside gzip, with its memory and size"""
    fleet = lab.fleet("day")
    warm(fleet.files)
    databases: list[Path] = []

    def check(*outputs: str) -> None:
        databases.extend(map(Path, outputs[:2]))
        for database in databases:
            lab.check_stored(fleet, database)

    ways = {"a command for each pod": True, "one command": False}
    ingests = [partial(lab.ingest, fleet, by_pod) for by_pod in ways.values()]
    *runs, theirs = lab.meter.race([*ingests, unpacking(lab, fleet)], check)
    for way, ours, database in zip(ways, runs, databases):
        yield faster(f"Ingest of the day, {way}", ours, "`gzip -dc`", theirs, 2.5)
        yield memory_row(ours, INGEST_MEMORY)
        yield disk_row(fleet, database, DAY_ON_DISK)


def commits(lab: Lab) -> Iterator[Row]:
    """The day on disk when each profile is a commit of its own"""
    fleet, database = lab.fleet("day"), lab.database_path("commits")
    remove(database)
    *files, last = fleet.files
    seconds = 0.0
    with serving(lab.profdb, database) as server:
        for file in files:  # each upload waits for the one before, so none share a commit
            label = f"pod={file.parent.name}"
            seconds += server.ask("/api/ingest", file.read_bytes(), label=label).seconds
    # The command, unlike a server that is stopped, leaves no roll-up unbuilt.
    output_of(lab.profdb, "--db", database, "ingest", "-l", f"pod={last.parent.name}", last)
    lab.check_stored(fleet, database)
    each = f"{time_text(seconds / len(files))} each"
    yield Row("The day uploaded in order of time, one profile a commit", each, repeats=1)
    yield disk_row(fleet, database, DAY_ON_DISK)


def services(lab: Lab) -> Iterator[Row]:
    """Uploads from many services with large trees, in turn"""
    fleet, database = lab.fleet("churn-plain"), lab.database_path("services")
    whole, count = lab.folder / "whole.pb.gz", lab.size.services
    output_of(lab.profdb, "--db", lab.database(fleet), "query", "cpu", "-o", whole)
    remove(database)
    files = iter(fleet.files)

    def upload(names: list[int], file: Path | None = None) -> Run:
        bodies = ((name, (file or next(files)).read_bytes()) for name in names)
        runs = [server.ask("/api/ingest", body, label=f"service=s{name}") for name, body in bodies]
        return Run(sum(run.seconds for run in runs) / len(runs))

    with serving(lab.profdb, database) as server:
        upload([*range(count)], whole)
        one, many = upload([0] * count), upload([*range(count)] * 2)
    stored = lab.result(database, "cpu | values service")["rows"]
    expect_equal("profiles stored", sum(row["profiles"] for row in stored), 4 * count)
    remove(database)
    work = f"An upload among {count} services with large trees"
    yield times_that_of(work, many.seconds, "of one", one.seconds, 3, 1)


def perf(lab: Lab) -> Iterator[Row]:
    """Ingest of perf script text beside inferno"""
    text, database = lab.perf_text(), lab.database_path("perf")
    warm([text])

    def ingest() -> Run:
        remove(database)
        return lab.meter.run([lab.profdb, "--db", database, "ingest", text])

    def check(_: str, folded: str) -> None:
        theirs: Counter[str] = Counter()
        for line in folded.splitlines():
            stack, _, count = line.rpartition(" ")
            theirs[stack.rpartition(";")[2]] += int(count)
        rows = lab.result(database, "{} | names raw | top 1000000")["rows"]
        expect_equal(
            "self values", {row["name"]: row["self"] for row in rows if row["self"]}, theirs
        )

    ours, theirs = lab.meter.race([ingest, lab.meter.timing([lab.peers.inferno, text])], check)
    work = f"Ingest of {size_text(size_on_disk(text))} of `perf script` text"
    yield faster(work, ours, "inferno", theirs, 1)
    yield leaner(ours, "inferno", theirs)
