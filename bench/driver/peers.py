"""Finds the programs that profdb is measured against, installing some of them if need be."""

from __future__ import annotations

import shutil
import sys
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from .measure import Failure, output_of, say

DUCKDB_VERSION = "2.0.1"
INFERNO_VERSION = "0.12.8"


@dataclass
class Peers:
    folder: Path
    given_duckdb: Path | None
    given_inferno: Path | None
    versions: list[str] = field(default_factory=list)  # of those that have been used

    @cached_property
    def duckdb(self) -> Path:
        program = self.given_duckdb or self.install_duckdb()
        self.versions.append(f"DuckDB {output_of(program, '--version').split()[0]}")
        return program

    def install_duckdb(self) -> Path:
        """The native program in DuckDB's package: its launcher would add Python's start-up."""
        venv = self.folder / f"duckdb-{DUCKDB_VERSION}"
        pattern = "lib/*/site-packages/duckdb_cli/duckdb"
        if not any(venv.glob(pattern)):
            say("installing DuckDB")
            output_of(sys.executable, "-m", "venv", venv)
            output_of(venv / "bin/pip", "install", "--no-deps", f"duckdb-cli=={DUCKDB_VERSION}")
        for program in venv.glob(pattern):
            return program
        raise Failure(f"no native program at {venv / pattern}; give one with --duckdb")

    @cached_property
    def pprof(self) -> Path:
        """The program itself: `go tool` would add its own start-up."""
        self.versions.append(f"pprof of {output_of('go', 'env', 'GOVERSION').strip()}")
        return Path(output_of("go", "tool", "-n", "pprof").strip())

    @cached_property
    def gzip(self) -> str:
        self.versions.append(output_of("gzip", "--version").splitlines()[0])
        return "gzip"

    @cached_property
    def inferno(self) -> Path:
        name = "inferno-collapse-perf"
        if found := self.given_inferno or shutil.which(name):
            self.versions.append("inferno as found")  # it cannot print its version
            return Path(found)
        root = self.folder / f"inferno-{INFERNO_VERSION}"
        if not (root / "bin" / name).exists():
            say("building inferno")
            install = ["cargo", "install", "--locked", f"inferno@{INFERNO_VERSION}", "--bin", name]
            output_of("nice", "-n", "19", *install, "--root", root)
        self.versions.append(f"inferno {INFERNO_VERSION}")
        return root / "bin" / name

    @cached_property
    def clickhouse(self) -> Path:
        """A Python that has the engine which the tests use."""
        pinned = (
            (Path(__file__).parents[2] / "tests/clickhouse/requirements.txt").read_text().strip()
        )
        venv = self.folder / pinned.replace("==", "-")
        if not any(venv.glob("lib/*/site-packages/chdb")):
            say("installing ClickHouse")
            output_of(sys.executable, "-m", "venv", venv)
            output_of(venv / "bin/pip", "install", "--no-deps", pinned)
        self.versions.append(f"ClickHouse of {venv.name}")
        return venv / "bin/python"
