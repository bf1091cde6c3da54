"""A fleet in DuckDB: loaded beforehand, with narrow types."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .fleet import Diff, Fleet, Side
from .measure import Command, Failure, output_of

COLUMNS = {
    "minute": "INTEGER",
    "pod": "SMALLINT",
    "endpoint": "TINYINT",
    "stack": "INTEGER",
    "value": "BIGINT",
}
STACK_COLUMNS = {"stack": "INTEGER", "parent": "INTEGER", "name": "VARCHAR"}


# The rows come in order of time, so a time range skips the other row groups. Sorting by stack
# within each quarter of an hour keeps most of that, and makes long ranges quicker to sum.
ORDERS = {"time": "", "stack": "ORDER BY minute // 15, stack"}


def load_table(table: str, folder: Path, columns: dict[str, str], order: str = "") -> str:
    path = str(folder / f"{table}.csv").replace("'", "''")
    rows = f"read_csv('{path}', header = false, columns = {columns})"
    return f"CREATE TABLE {table} AS FROM {rows} {order};"


def load_script(fleet: Fleet, order: str) -> str:
    if not (fleet.folder / "samples.csv").exists():
        raise Failure(f"{fleet.folder} was generated without its CSV files")
    columns = dict(COLUMNS)
    if fleet.has_services:
        columns["service"] = "SMALLINT"
    with open(fleet.folder / "samples.csv") as rows:
        if len(rows.readline().split(",")) > len(columns):
            columns["span_id"] = "UBIGINT"
    samples = load_table("samples", fleet.folder, columns, ORDERS[order])
    return samples + load_table("stacks", fleet.folder, STACK_COLUMNS)


def sums_by_stack(diff: Diff) -> str:
    """One scan: the filter covers both sides, and one comparison tells them apart."""
    baseline, new = diff.baseline, diff.new
    is_new = f"pod >= {new.pods.start}" if new.pods else f"minute >= {new.start}"
    pods = range(baseline.pods.start, new.pods.stop) if baseline.pods and new.pods else None
    both = Side(baseline.start, new.end, pods, new.endpoint, new.service)
    return f"""
        SELECT stack,
               sum(CASE WHEN {is_new} THEN 0 ELSE value END) AS baseline,
               sum(CASE WHEN {is_new} THEN value ELSE 0 END) AS new
        FROM samples WHERE {condition(both)} GROUP BY stack"""


def condition(side: Side) -> str:
    terms = [f"minute >= {side.start}", f"minute < {side.end}"]
    if side.pods is not None:
        terms += [f"pod >= {side.pods.start}", f"pod < {side.pods.stop}"]
    if side.endpoint is not None:
        terms.append(f"endpoint = {side.endpoint}")
    if side.service is not None:
        terms.append(f"service = {side.service}")
    return " AND ".join(terms)


def sums_by_function(diff: Diff) -> str:
    """Self values only: totals would take a recursive query, and far longer."""
    return f"""
        SELECT name, sum(baseline)::BIGINT AS baseline_self, sum(new)::BIGINT AS new_self
        FROM ({sums_by_stack(diff)}) JOIN stacks USING (stack) GROUP BY name"""


@dataclass
class Duck:
    program: Path
    file: Path

    def command(self, sql: str) -> Command:
        return [self.program, "-no-init", "-readonly", "-json", self.file, sql]

    def top(self, diff: Diff) -> Command:
        order = "ORDER BY abs(new_self - baseline_self) DESC LIMIT 20"
        return self.command(f"{sums_by_function(diff)} {order}")

    def rows(self, sql: str) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = json.loads(output_of(*self.command(sql)) or "[]")
        return rows
