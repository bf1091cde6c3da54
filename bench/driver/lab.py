"""The work folder: data and databases, each made when first needed and then kept."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import duck
from .fleet import Fleet
from .measure import Command, Meter, Run, expect_equal, output_of, say
from .peers import Peers

# For each fleet: pods, minutes and the generator's options.
Shapes = dict[str, str]


@dataclass(frozen=True)
class Size:
    fleets: Shapes
    perf_bytes: int
    window: int  # minutes a side in the short diff
    services: int  # that upload in turn


def churn_shapes(plain: str, deploy_every: int, pod_life: int) -> Shapes:
    options = {
        "plain": "",
        "deploys": f"--deploy-every {deploy_every}",
        "pods": f"--pod-life {pod_life}",
        "services": "--services 4",
        "spans": "--span-ids",
    }
    return {f"churn-{name}": f"{plain} --csv {option}" for name, option in options.items()}


SIZES = {
    "full": Size(
        {
            "day": "8 1440 --csv",
            "hour": "4 60",
            "once": "1 1440",
            "tenfold": "1 14400",
            "month": "1 43200",
            "week": "50 10080 --services 50 --every 10",
            "quiet": "50 10080 --services 50 --every 30 --steady",
            "real": "4 240",
            "wide": "200 180 --csv --paths 1200000",
            "few_pods": "100 44 --paths 20000",
            "many_pods": "1000 44 --paths 20000",
            **churn_shapes("8 240", deploy_every=20, pod_life=20),
        },
        perf_bytes=200_000_000,
        window=15,
        services=200,
    ),
    "toy": Size(
        {
            "day": "2 8 --csv --paths 2000",
            "hour": "2 4 --paths 2000",
            "once": "1 4 --paths 2000",
            "tenfold": "1 40 --paths 2000",
            "month": "1 120 --paths 2000",
            "week": "3 10080 --services 3 --every 60 --paths 2000",
            "quiet": "3 10080 --services 3 --every 60 --paths 2000 --steady",
            "real": "2 2",
            "wide": "8 2 --csv --paths 12000",
            "few_pods": "2 4 --paths 2000",
            "many_pods": "20 4 --paths 2000",
            **churn_shapes("4 4 --paths 2000", deploy_every=1, pod_life=2),
        },
        perf_bytes=1_000_000,
        window=1,
        services=3,
    ),
}


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


def size_on_disk(path: Path) -> int:
    return sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())


def recipe_file(path: Path) -> Path:
    return path.with_name(f"{path.name}.recipe")


def is_made(path: Path, recipe: str) -> bool:
    record = recipe_file(path)
    return path.exists() and record.exists() and record.read_text() == recipe


def make(path: Path, recipe: str, maker: Callable[[], Any]) -> Any:
    """The recipe is recorded last, so nothing half made is ever reused."""
    remove(recipe_file(path))
    remove(path)
    made = maker()
    recipe_file(path).write_text(recipe)
    return made


def make_once(path: Path, recipe: str, maker: Callable[[], object]) -> Path:
    if not is_made(path, recipe):
        say(f"making {path}")
        make(path, recipe, maker)
        os.sync()  # or the writing back would run beside what is timed
    return path


def recipe_of(fleet: Fleet) -> str:
    return f"{fleet.folder} {fleet.totals} {fleet.entries} {size_on_disk(fleet.pods[0])}"


@dataclass
class Lab:
    build: Path
    folder: Path
    size: Size
    given: dict[str, Path]  # fleets that were generated elsewhere, by name
    corpus: Path
    duckdb_order: str
    meter: Meter
    peers: Peers
    notes: set[str] = field(default_factory=set)

    @property
    def profdb(self) -> Path:
        return self.build / "profdb"

    def fleet(self, name: str) -> Fleet:
        if name in self.given:
            return Fleet(name, self.given[name])
        folder, shape = self.folder / name, self.size.fleets[name]
        make_once(folder, shape, lambda: output_of(self.build / "fleet", folder, *shape.split()))
        return Fleet(name, folder)

    def perf_text(self) -> Path:
        path, size = self.folder / "perf.txt", str(self.size.perf_bytes)
        command: Command = [self.build / "fleet", "--perf", size]
        return make_once(path, size, lambda: path.write_text(output_of(*command)))

    def duck(self, fleet: Fleet) -> duck.Duck:
        program, file = (
            self.peers.duckdb,
            self.folder / f"{fleet.name}-by-{self.duckdb_order}.duckdb",
        )
        script = duck.load_script(fleet, self.duckdb_order)
        recipe = f"{recipe_of(fleet)} {script}"
        make_once(file, recipe, lambda: output_of(program, "-no-init", file, script))
        self.notes.add(f"DuckDB's samples are sorted by {self.duckdb_order}.")
        return duck.Duck(program, file)

    def database_path(self, name: str) -> Path:
        return self.folder / f"{name}.profdb"

    def ingest(self, fleet: Fleet, by_pod: bool = False) -> Run:
        """Replaces the fleet's database: by one command, or by one for each pod's folder."""
        path = self.database_path(fleet.name + ("-by-pod" if by_pod else ""))
        ingest: Command = [self.profdb, "--db", path, "ingest"]
        commands = [[*ingest, "--path-labels", fleet.path_labels, *fleet.pods]]
        if by_pod:
            commands = [[*ingest, "-l", f"pod={pod.name}", pod] for pod in fleet.pods]
        run: Run = make(path, recipe_of(fleet), lambda: self.meter.run(*commands))
        run.output = str(path)
        return run

    def database(self, fleet: Fleet, by_pod: bool = False) -> Path:
        path = self.database_path(fleet.name + ("-by-pod" if by_pod else ""))
        if not is_made(path, recipe_of(fleet)):
            say(f"making {path}")
            self.ingest(fleet, by_pod)
        elif recipe_file(path).stat().st_mtime < self.profdb.stat().st_mtime:
            self.notes.add(f"{path.name} was written by an earlier build; --rebuild replaces it.")
        return path

    def query(self, database: Path | str, statement: str) -> Command:
        return [self.profdb, "--db", database, "query", "--format", "json", statement]

    def result(self, database: Path | str, statement: str) -> Any:
        return json.loads(output_of(*self.query(database, statement)))

    def check_stored(self, fleet: Fleet, database: Path | str) -> None:
        """Everything is there, going by the samples and not only by the index of profiles."""
        result = self.result(database, fleet.halves.statement("top 1000000"))
        sides = ("baseline", "new")
        sums = tuple(sum(row[f"{side}_self"] for row in result["rows"]) for side in sides)
        expect_equal(f"the halves of {Path(database).name} and truth.txt", sums, fleet.totals)
        profiles = sum(result[side]["profiles"] for side in sides)
        expect_equal(f"the profiles in {Path(database).name}", profiles, len(fleet.files))
