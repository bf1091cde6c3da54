"""Files read directly, with no database, beside pprof."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from .fleet import minute_of
from .lab import Lab, remove
from .measure import Command, Run, expect_equal, warm
from .report import Row, faster, leaner

SHOP = Path(__file__).resolve().parents[2] / "examples/shop"
# The corpus's larger pprof files, each with the type to show and pprof's name for its unit.
CORPUS = {
    "go-cpu-large.pb.gz": ("cpu", "ns"),
    "go-cpu-deep.pb.gz": ("cpu", "ns"),
    "go-heap-plain.pb": ("alloc_space", "B"),
    "java-cpu.pb.gz": ("cpu", "ns"),
}
# flat, flat%, sum%, cum, cum% and the name.
TOP_LINE = re.compile(
    r"^ *(-?\d+)\w* +\S+% +\S+% +(-?\d+)\w* +\S+% +(.+?)(?: \((?:partial-)?inline\))?$", re.M
)


def pprof_top(lab: Lab, sample_type: str, unit: str) -> Command:
    """Untrimmed, which gives every value to compare and spares pprof a second pass."""
    options = ["-symbolize=none", "-nodefraction=0", f"-sample_index={sample_type}"]
    return [lab.peers.pprof, "-top", f"-unit={unit}", *options]


def check_top(ours: str, theirs: str) -> None:
    """Self and total values; for a diff, their differences."""
    columns: dict[str, Counter[str]] = {"self": Counter(), "total": Counter()}
    for flat, cumulative, name in TOP_LINE.findall(theirs):
        columns["self"][name] += int(flat)
        columns["total"][name] += int(cumulative)
    rows = json.loads(ours)["rows"]
    expect_equal("rows in a top 20", len(rows), 20)
    for row in rows:
        for column, values in columns.items():
            found = (
                row[column] if column in row else row[f"new_{column}"] - row[f"baseline_{column}"]
            )
            expect_equal(
                f"{column} of {row['name']} in profdb and pprof", found, values[row["name"]]
            )


def race_folders(lab: Lab, baseline: Path, new: Path) -> list[Run]:
    old_files, new_files = sorted(baseline.iterdir()), sorted(new.iterdir())
    warm([*old_files, *new_files])
    merged = lab.folder / "baseline.pb.gz"
    merge: Command = [lab.peers.pprof, "-proto", "-symbolize=none", "-output", merged, *old_files]
    compare: Command = [*pprof_top(lab, "cpu", "ns"), "-diff_base", merged, *new_files]
    stages = "names raw | top 20"  # as pprof names them
    ours: Command = [lab.profdb, "diff", "--format", "json", baseline, new, stages]
    return lab.meter.race([lab.meter.timing(ours), lab.meter.timing(merge, compare)], check_top)


def hour(lab: Lab) -> Iterator[Row]:
    """The hour's halves with no database"""
    fleet = lab.fleet("hour")
    sides = [lab.folder / "hour-baseline", lab.folder / "hour-new"]
    for side in sides:
        remove(side)
        side.mkdir()
    for file in fleet.files:
        side = sides[minute_of(file) >= fleet.minutes // 2]
        (side / f"{file.parent.name}-{file.name}").symlink_to(file)
    ours, theirs = race_folders(lab, *sides)
    work = f"The hour's {len(fleet.files)} files diffed with no database"
    yield faster(work, ours, "pprof", theirs, 25)
    yield leaner(ours, "pprof", theirs, 4)


def real(lab: Lab) -> Iterator[Row]:
    """Real profiles: examples/shop, and the corpus where it is present"""
    ours, theirs = race_folders(lab, SHOP / "base", SHOP / "slower")
    yield faster("examples/shop, `base` against `slower`", ours, "pprof", theirs)
    yield leaner(ours, "pprof", theirs)
    if not lab.corpus.is_dir():
        lab.notes.add("The corpus of real profiles is absent, so its rows are left out.")
        return
    for name, (sample_type, unit) in CORPUS.items():
        path = lab.corpus / "pprof" / name
        options = ["--format", "json", "--type", sample_type, "--set", f"file={path}"]
        query: Command = [lab.profdb, "query", *options, "$file | names raw | top 20"]
        peer: Command = [*pprof_top(lab, sample_type, unit), path]
        ours, theirs = lab.meter.race([lab.meter.timing(query), lab.meter.timing(peer)], check_top)
        yield faster(f"`top 20` of {name}", ours, "pprof", theirs)
