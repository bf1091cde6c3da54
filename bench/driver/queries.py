"""Queries on a stored fleet, beside DuckDB."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from . import duck
from .fleet import ENDPOINTS, Diff, Fleet, Side, around, time_text
from .lab import Lab
from .measure import Run, expect_equal
from .report import Row, faster, leaner, times_that_of
from .server import serving

SERIES_STEP = 10  # minutes


def self_values(rows: Iterable[Any]) -> dict[str, tuple[int, int]]:
    return {row["name"]: (row["baseline_self"], row["new_self"]) for row in rows}


def expect_among(what: str, rows: Iterable[Any], all_values: dict[str, tuple[int, int]]) -> None:
    for name, values in self_values(rows).items():
        expect_equal(f"{name} in {what}", values, all_values.get(name, (0, 0)))


def race_top(lab: Lab, fleet: Fleet, database: Path, diff: Diff, stages: str = "") -> list[Run]:
    """The two rank their twenty rows differently, so every function is compared, untimed."""
    peer = lab.duck(fleet)

    def check(ours: str, theirs: str) -> None:
        all_ours = lab.result(database, diff.statement(f"{stages}top 1000000"))["rows"]
        all_theirs = peer.rows(duck.sums_by_function(diff))
        expect_among("profdb and DuckDB", all_ours, self_values(all_theirs))
        expect_among("DuckDB and profdb", all_theirs, self_values(all_ours))
        for rows in json.loads(ours)["rows"], json.loads(theirs):
            expect_equal("rows in a top 20", len(rows), 20)
            expect_among("a top 20 and the whole table", rows, self_values(all_theirs))

    commands = lab.query(database, diff.statement(f"{stages}top 20")), peer.top(diff)
    return lab.meter.race([lab.meter.timing(command) for command in commands], check)


def the_day(lab: Lab) -> tuple[Fleet, Path]:
    fleet = lab.fleet("day")
    return fleet, lab.database(fleet, by_pod=True)


def halves(lab: Lab) -> Iterator[Row]:
    """The day's halves, top 20"""
    fleet, database = the_day(lab)
    ours, theirs = race_top(lab, fleet, database, fleet.halves)
    yield faster("The day's halves, `top 20`", ours, "DuckDB", theirs, 25)
    yield leaner(ours, "DuckDB", theirs, 1)
    shift = lab.size.window // 2
    ragged = around(fleet.minutes // 2 - shift, fleet.minutes // 2 - 2 * shift)
    ours, theirs = race_top(lab, fleet, database, ragged)
    yield faster("The same, with ends off the hour", ours, "DuckDB", theirs, 15)


def check_tree(peer: duck.Duck, diff: Diff, output: str) -> None:
    """Builds the whole tree from DuckDB's sums, and looks up each of profdb's rows in it."""
    stacks = peer.rows(f"""
        SELECT stack, parent, name, baseline::BIGINT AS baseline, new::BIGINT AS new
        FROM stacks LEFT JOIN ({duck.sums_by_stack(diff)}) USING (stack) ORDER BY stack""")
    nodes: dict[tuple[int, str], int] = {}  # by parent and name; 0 is the root
    node_of = {-1: 0}
    totals = [[0, 0] for _ in range(len(stacks) + 1)]
    for stack in stacks:
        node = nodes.setdefault((node_of[stack["parent"]], stack["name"]), len(nodes) + 1)
        node_of[stack["stack"]] = node
        totals[node][0] += stack["baseline"] or 0
        totals[node][1] += stack["new"] or 0
    for (parent, _), node in reversed(nodes.items()):
        totals[parent][0] += totals[node][0]
        totals[parent][1] += totals[node][1]

    node_of_row = {0: 0}
    for row in json.loads(output)["rows"]:
        if row["other"]:
            continue
        if row["parent"] is not None:
            key = node_of_row[row["parent"]], row["name"]
            expect_equal(f"DuckDB has the path of tree row {row['id']}", key in nodes, True)
            node_of_row[row["id"]] = nodes[key]
        found = [row["baseline_total"], row["new_total"]]
        expect_equal(f"the totals of tree row {row['id']}", found, totals[node_of_row[row["id"]]])


def tree(lab: Lab) -> Iterator[Row]:
    """The day's halves as a tree in JSON"""
    fleet, database = the_day(lab)
    peer, diff = lab.duck(fleet), fleet.halves
    commands = lab.query(database, diff.statement("tree 16384")), peer.top(diff)
    ours, theirs = lab.meter.race(
        [lab.meter.timing(command) for command in commands],
        lambda output, _: check_tree(peer, diff, output),
    )
    yield faster("The day's halves, `tree 16384` in JSON", ours, "DuckDB's top 20", theirs, 4)


def invert(lab: Lab) -> Iterator[Row]:
    """The day's halves as an inverted tree"""
    fleet, database = the_day(lab)
    diff = fleet.halves
    sums = self_values(lab.duck(fleet).rows(duck.sums_by_function(diff)))

    def check(inverted: str, _: str) -> None:
        leaves = [x for x in json.loads(inverted)["rows"] if x["depth"] == 1 and not x["other"]]
        expect_equal("the inverted tree has leaves", bool(leaves), True)
        for row in leaves:
            expect_equal(row["name"], (row["baseline_total"], row["new_total"]), sums[row["name"]])

    commands = (lab.query(database, diff.statement(view)) for view in ("invert | tree", "tree"))
    ours, plain = lab.meter.race([lab.meter.timing(command) for command in commands], check)
    work = "The day's halves, `invert` as a tree"
    yield times_that_of(work, ours.seconds, "the plain tree", plain.seconds, 3, ours.repeats)


def pods(lab: Lab) -> Iterator[Row]:
    """The day split by pod"""
    fleet, database = the_day(lab)
    count = len(fleet.pods)
    groups = range(count // 2), range(count // 2, count)
    diff = Diff(*(Side(0, fleet.minutes, pods=group) for group in groups))
    ours, theirs = race_top(lab, fleet, database, diff)
    yield faster("The day, half of the pods against the rest", ours, "DuckDB", theirs, 4)


def endpoint(lab: Lab) -> Iterator[Row]:
    """The day's halves for one endpoint"""
    fleet, database = the_day(lab)
    ours, theirs = race_top(lab, fleet, database, fleet.halves.narrowed(endpoint=1))
    yield faster("The day's halves, one `endpoint`", ours, "DuckDB", theirs, 10)


def window(lab: Lab) -> Iterator[Row]:
    """15 minutes against 15, on and off the quarter hour"""
    fleet, database = the_day(lab)
    reach = lab.size.window
    for shift, where in (0, "on"), (reach // 2, "off"):
        ours, theirs = race_top(lab, fleet, database, around(fleet.minutes // 2 + shift, reach))
        work = f"{reach} minutes against {reach}, {where} the quarter hour"
        yield faster(work, ours, "DuckDB", theirs, 6)


def expected_listings(fleet: Fleet, peer: duck.Duck) -> dict[str, tuple[str, str, dict[str, int]]]:
    """For each view: the column that names a row, the column to compare, and its values."""
    profiles = len(fleet.files)
    by_endpoint = peer.rows(
        "SELECT endpoint, count(DISTINCT (minute, pod)) AS profiles FROM samples GROUP BY ALL"
    )
    by_step = peer.rows(f"""
        SELECT minute - minute % {SERIES_STEP} AS start, sum(value)::BIGINT AS total
        FROM samples GROUP BY ALL""")
    endpoints = {ENDPOINTS[row["endpoint"]]: row["profiles"] for row in by_endpoint}
    steps = {time_text(row["start"]): row["total"] for row in by_step}
    return {
        "types": ("name", "profiles", {"cpu": profiles, "samples": profiles}),
        "labels": ("name", "values", {"endpoint": len(endpoints), "pod": len(fleet.pods)}),
        "values pod": ("value", "profiles", {pod.name: fleet.minutes for pod in fleet.pods}),
        "values endpoint": ("value", "profiles", endpoints),
        f"series {SERIES_STEP}m": ("time", "total", steps),
    }


def listings(lab: Lab) -> Iterator[Row]:
    """types, labels, values and series over the day"""
    fleet, database = the_day(lab)
    peer = lab.duck(fleet)
    expected = expected_listings(fleet, peer)

    def check(*outputs: str) -> None:
        for (view, (key, column, values)), output in zip(expected.items(), outputs):
            found = {row[key]: row[column] for row in json.loads(output)["rows"]}
            expect_equal(view, found, values)

    commands = [
        *(lab.query(database, f"{{}} | {view}") for view in expected),
        peer.top(fleet.halves),
    ]
    *runs, theirs = lab.meter.race([lab.meter.timing(command) for command in commands], check)
    for view, ours in zip(expected, runs):
        yield faster(f"`{view}` over the day", ours, "DuckDB's halves", theirs, 10)


def completion(lab: Lab) -> Iterator[Row]:
    """Completion over the day, as requests to a running server"""
    fleet, database = the_day(lab)
    cases = {
        "a label": ("cpu{", "endpoint"),
        "a value": ('cpu{pod="', "pod-0"),
        "a function": (f'cpu | focus "{fleet.regressing.rpartition(".")[2]}', fleet.regressing),
    }

    def check(*outputs: str) -> None:
        for (typed, wanted), output in zip(cases.values(), outputs):
            offered = [item["label"] for item in json.loads(output)["items"]]
            expect_equal(f"{wanted} is offered after {typed}", wanted in offered, True)

    peer = lab.meter.timing(lab.duck(fleet).top(fleet.halves))
    with serving(lab.profdb, database) as server:
        requests = [partial(server.ask, "/api/complete", q=typed) for typed, _ in cases.values()]
        *runs, theirs = lab.meter.race([*requests, peer], check)
    for what, ours in zip(cases, runs):
        yield faster(f"Completing {what}, by a running server", ours, "DuckDB's halves", theirs, 10)
