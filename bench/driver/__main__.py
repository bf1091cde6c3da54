"""Measures profdb beside DuckDB, pprof, gzip and inferno, and prints a Markdown table.

Whole processes are timed, start-up included, on a warm page cache and with every core open to
both. profdb and its peer take turns. The first round's answers are compared, and a difference
fails the group. Further rounds follow while --runs and --seconds allow, and the table gives their
median time and highest peak of memory. If the first round alone outlasts --seconds, it is the one
measurement. A ratio is the peer's figure over profdb's, and a MB is a million bytes.

DuckDB's tables are loaded beforehand, in order of time. It sums self values by stack and then by
function; profdb also works out totals, statistics and checks. pprof merges the baseline with
-proto and then runs -diff_base. gzip's output is thrown away.

Data, databases and peers are kept in the work folder (about 30 GB at full size) and reused; a row
that measures ingest replaces its database. The exit status is 1 if a group fails, and is not
affected by a missed target.
"""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from . import clickhouse, duck, files, ingests, queries, regressions, report, scaling, watching
from .lab import SIZES, Lab, remove
from .measure import Failure, Meter, say
from .peers import Peers

Group = Callable[[Lab], Iterator[report.Row]]

# Ingest is first, so that the queries use the database that it leaves.
GROUPS: dict[str, Group] = {
    "ingest": ingests.day,
    "commits": ingests.commits,
    "services": ingests.services,
    "perf": ingests.perf,
    "halves": queries.halves,
    "tree": queries.tree,
    "invert": queries.invert,
    "pods": queries.pods,
    "endpoint": queries.endpoint,
    "window": queries.window,
    "listings": queries.listings,
    "completion": queries.completion,
    "hour": files.hour,
    "real": files.real,
    "tenfold": scaling.tenfold,
    **{f"churn-{kind}": partial(scaling.churn, kind) for kind in scaling.CHURN},
    "wide": scaling.wide,
    "month": scaling.month,
    "regressions": regressions.week,
    "watch-quiet": watching.quiet,
    "watch-delay": watching.delay,
    "real-fleet": scaling.real_fleet,
    "clickhouse": clickhouse.day,
    "clickhouse-pods": clickhouse.pods,
}
ALIASES = {
    "queries": [name for name, group in GROUPS.items() if group.__module__ == queries.__name__],
    "churn": [f"churn-{kind}" for kind in scaling.CHURN],
}


def groups_help() -> str:
    about = {name: group.__doc__ for name, group in GROUPS.items()}
    about |= {f"churn-{kind}": f"A fleet with {text}" for kind, text in scaling.CHURN.items()}
    about |= {name: f"Short for {' '.join(names)}" for name, names in ALIASES.items()}
    return "\n".join(["groups:", *(f"  {name:16}{text}" for name, text in about.items())])


def absolute(text: str) -> Path:
    return Path(text).resolve()


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python3 -m bench.driver",
        description=__doc__,
        epilog=groups_help(),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    option = parser.add_argument
    path = partial(option, type=absolute, metavar="PATH")
    option("groups", nargs="*", metavar="GROUP", help="what to measure; default everything")
    option("--size", choices=SIZES, default="full", help="toy only shows that all of this works")
    option("--runs", type=int, default=11, help="the most rounds that count; default 11")
    option("--seconds", type=float, default=8, help="the time for those rounds; default 8")
    option("--rebuild", action="store_true", help="drop profdb's databases first")
    option(
        "--duckdb-order",
        choices=duck.ORDERS,
        default="time",
        help="of its samples: time, or stack within each quarter of an hour, which is tuned to "
        "these queries; default time",
    )
    path("--build", default="build", help="where profdb, fleet and meter are")
    path("--work", default="build/bench", help="the work folder")
    path("--day", help="use this fleet, with its CSV files, as the day")
    path("--hour", help="use this fleet as the hour")
    corpus = os.environ.get("PROFDB_CORPUS", "../shared/corpus")
    path("--corpus", default=corpus, help="real profiles; default $PROFDB_CORPUS, else as in tests")
    path("--duckdb", help="DuckDB's native program; default duckdb-cli, installed with pip")
    path("--inferno", help="inferno-collapse-perf; default the PATH's, else built with cargo")
    options = parser.parse_args()
    names = [name for words in options.groups for name in words.split(",")]
    options.groups = [group for name in names for group in ALIASES.get(name, [name])] or [*GROUPS]
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"unknown group {min(unknown)}\n{groups_help()}")
    return options


def open_lab(options: argparse.Namespace) -> Lab:
    folder = options.work / options.size
    folder.mkdir(parents=True, exist_ok=True)
    if options.rebuild:
        for database in folder.glob("*.profdb"):
            remove(database)
    given = {"day": options.day, "hour": options.hour}
    return Lab(
        build=options.build,
        folder=folder,
        size=SIZES[options.size],
        given={name: path for name, path in given.items() if path},
        corpus=options.corpus,
        duckdb_order=options.duckdb_order,
        meter=Meter(options.build / "meter", options.runs, options.seconds),
        peers=Peers(options.work / "peers", options.duckdb, options.inferno),
    )


def main() -> int:
    options = read_options()
    lab = open_lab(options)
    if options.size == "toy":
        lab.notes.add("These are toy sizes: the figures mean nothing.")
    print(report.hardware(), report.HEADER, sep="\n\n", flush=True)
    failed = False
    for name in options.groups:
        try:
            for row in GROUPS[name](lab):
                print(row, flush=True)
        except Failure as failure:
            failed = True
            say(f"{name}: {failure}")
            print(report.Row(name, "**failed**"), flush=True)
    if lab.peers.versions:
        print(f"\nPeers: {', '.join(lab.peers.versions)}.")
    for note in sorted(lab.notes):
        print(f"\n{note}")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
