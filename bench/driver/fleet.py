"""A folder that the generator wrote, and selections from it in both query languages."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path

from .measure import Failure

FIRST_MINUTE = datetime(2026, 1, 1)
ENDPOINTS = [f"/api/e{number}" for number in range(6)]


def time_text(minute: int) -> str:
    return f"{FIRST_MINUTE + timedelta(minutes=minute):%Y-%m-%dT%H:%M:%SZ}"


@dataclass(frozen=True)
class Side:
    """Minutes from `start` up to `end`, perhaps of only some pods, one endpoint or one service."""

    start: int
    end: int
    pods: range | None = None
    endpoint: int | None = None
    service: int | None = None

    def selector(self) -> str:
        matchers = []
        if self.pods is not None:
            matchers.append('pod="{}"'.format("|".join(f"pod-{pod}" for pod in self.pods)))
        if self.endpoint is not None:
            matchers.append(f'endpoint="{ENDPOINTS[self.endpoint]}"')
        if self.service is not None:
            matchers.append(f'service="service-{self.service}"')
        return f"cpu{{{', '.join(matchers)}}}[{time_text(self.start)} .. {time_text(self.end)}]"


@dataclass(frozen=True)
class Diff:
    baseline: Side
    new: Side

    def narrowed(self, endpoint: int | None = None, service: int | None = None) -> Diff:
        sides = (self.baseline, self.new)
        return Diff(*(replace(side, endpoint=endpoint, service=service) for side in sides))

    def statement(self, view: str) -> str:
        return f"diff {self.baseline.selector()} vs {self.new.selector()} | {view}"


def around(minute: int, reach: int) -> Diff:
    """The `reach` minutes before a minute against as many from it on."""
    return Diff(Side(minute - reach, minute), Side(minute, minute + reach))


class Fleet:
    def __init__(self, name: str, folder: Path) -> None:
        self.name = name
        self.folder = folder
        truth = folder / "truth.txt"
        if not truth.exists():
            raise Failure(f"{folder} is not a complete fleet: it has no truth.txt")
        self.regressing, *numbers = truth.read_text().splitlines()
        before, after, self.entries = map(int, numbers)
        self.totals = (before, after)
        self.has_services = (folder / "service-0").exists()

    @cached_property
    def pods(self) -> list[Path]:
        pattern = "service-*/pod-*" if self.has_services else "pod-*"
        return sorted(self.folder.glob(pattern), key=lambda pod: int(pod.name.partition("-")[2]))

    @cached_property
    def files(self) -> list[Path]:
        """In order of time."""
        return sorted((file for pod in self.pods for file in pod.iterdir()), key=minute_of)

    @cached_property
    def minutes(self) -> int:
        return minute_of(self.files[-1]) + 1

    @property
    def halves(self) -> Diff:
        middle = self.minutes // 2
        return Diff(Side(0, middle), Side(middle, self.minutes))

    @property
    def path_labels(self) -> str:
        return "{service}/{pod}/*.pb.gz" if self.has_services else "{pod}/*.pb.gz"


def minute_of(file: Path) -> int:
    return int(file.name.partition(".")[0])
