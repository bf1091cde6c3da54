"""Holds the source to the table in docs/architecture.md. Usage: check_layout.py BUILD_FOLDER"""

import graphlib
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

TOPS = ("db", "grammar", "query", "cli")
MOST_FILES = 25
LMDB = "db/lmdb"
STORES = (LMDB, "db/clickhouse")
PRINTS = re.compile(r"(^|[^a-z_.>])(printf|puts|perror|exit)\(|\bstd(out|err)\b")

Graph = dict[str, set[str]]


def read_table() -> Graph:
    text = Path("docs/architecture.md").read_text()
    rows = re.findall(r"^\| `([a-z/]+)/` \|[^|]+\|([^|]*)\|$", text, re.MULTILINE)
    return {folder: set(re.findall(r"`([a-z/]+)/`", cell)) for folder, cell in rows}


def circle_in(graph: Graph) -> str | None:
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return " -> ".join(reversed(error.args[1]))
    return None


def reach_of(table: Graph) -> Graph:
    """What a folder may include: those in its row, and what they may, but for a store's insides."""
    reach: Graph = {}
    for folder in graphlib.TopologicalSorter(table).static_order():
        named = table.get(folder, set())
        further = {other for name in named for other in reach[name]}
        inside = folder.startswith(STORES)
        reach[folder] = named | {f for f in further if inside or not f.startswith(STORES)}
    return reach


def check_folders(table: Graph, files: list[Path]) -> Iterator[str]:
    counts = Counter(str(file.parent) for file in files)
    for folder in sorted(counts.keys() - table.keys()):
        yield f"{folder}/ has no row in docs/architecture.md"
    for folder in sorted(set(table).union(*table.values()) - counts.keys()):
        yield f"docs/architecture.md names {folder}/, which has no files"
    for folder, count in counts.items():
        if count > MOST_FILES:
            yield f"{folder}/ has {count} files, and the limit is {MOST_FILES}: split it"


def check_file(file: Path, reach: Graph) -> Iterator[str]:
    folder = str(file.parent)
    for number, line in enumerate(file.read_text().splitlines(), 1):
        if match := re.match(r'#include "(.*)"', line):
            target = Path(match[1])  # a generated file is not there
            if target.exists() and str(target.parent) not in reach.get(folder, set()) | {folder}:
                yield f"{file}:{number}: {folder}/ may not include {target.parent}/"
        elif line == "#include <lmdb.h>" and not folder.startswith(LMDB):
            yield f"{file}:{number}: only {LMDB}/ includes LMDB"
        elif file.parts[0] != "cli" and PRINTS.search(line) and not re.match(r" */?\*", line):
            yield f"{file}:{number}: only cli/ prints or exits"


def calls_between(build: Path, sources: list[Path]) -> Graph:
    objects = {str(build / source.with_suffix(".o")): str(source) for source in sources}
    listing = subprocess.check_output(["nm", "-A", "-g", "-P", *objects], text=True)
    symbols = [line.split()[:3] for line in listing.splitlines()]
    homes = {name: objects[file[:-1]] for file, name, kind in symbols if kind != "U"}
    graph: Graph = {source: set() for source in objects.values()}
    for file, name, kind in symbols:
        if kind == "U" and name in homes:
            graph[objects[file[:-1]]].add(homes[name])
    return graph


def faults(build: Path) -> Iterator[str]:
    table = read_table()
    files = sorted(file for top in TOPS for file in Path(top).rglob("*") if file.is_file())
    if circle := circle_in(table):
        yield f"the table in docs/architecture.md has a circle: {circle}"
        return
    yield from check_folders(table, files)
    reach = reach_of(table)
    for file in files:
        if file.suffix in (".c", ".h", ".y", ".re"):
            yield from check_file(file, reach)
    if circle := circle_in(calls_between(build, [file for file in files if file.suffix == ".c"])):
        yield f"these files call in a circle: {circle}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or None)
