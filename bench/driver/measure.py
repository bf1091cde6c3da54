"""Running whole processes under the meter, in turns."""

from __future__ import annotations

import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Union

Command = Sequence[Union[str, Path]]


class Failure(Exception):
    """A group of rows cannot be measured, or its answers differ."""


@dataclass
class Run:
    """Commands run one after another: the sum of their times, and the largest of their peaks."""

    seconds: float
    memory: int = 0
    anonymous: int = 0
    output: str = ""  # of the last command
    repeats: int = 1


Contestant = Callable[[], Run]


def say(text: str) -> None:
    print(f"bench: {text}", file=sys.stderr, flush=True)


def expect_equal(what: str, ours: object, theirs: object) -> None:
    if ours != theirs:
        raise Failure(f"WRONG ANSWER: {what}: {str(ours)[:200]} against {str(theirs)[:200]}")


def check_status(command: Command, done: subprocess.CompletedProcess[bytes]) -> None:
    if done.returncode:
        shown = " ".join(map(str, command))[:300]
        reason = done.stderr.decode(errors="replace").strip()[-600:]
        raise Failure(f"{shown} ended with status {done.returncode}: {reason}")


def output_of(*command: str | Path) -> str:
    """Runs a command that is not timed."""
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError as error:
        raise Failure(f"cannot run {command[0]}: {error.strerror}") from error
    check_status(command, done)
    return done.stdout.decode(errors="replace")


def warm(files: Sequence[Path]) -> None:
    """Brings files into the page cache."""
    for path in files:
        path.read_bytes()


@dataclass
class Meter:
    program: Path
    most_repeats: int
    budget: float  # seconds for one race

    def run(self, *commands: Command, keep_output: bool = True) -> Run:
        total = Run(0)
        for command in commands:
            # Output goes to a file, so that no reader of a pipe competes for the cores.
            with tempfile.NamedTemporaryFile() as report, tempfile.TemporaryFile() as output:
                done = subprocess.run(
                    [self.program, report.name, *command],
                    stdin=subprocess.DEVNULL,
                    stdout=output if keep_output else subprocess.DEVNULL,
                    stderr=subprocess.PIPE,
                )
                check_status(command, done)
                seconds, memory, anonymous = report.read().split()
                output.seek(0)
                total = Run(
                    total.seconds + float(seconds),
                    max(total.memory, int(memory)),
                    max(total.anonymous, int(anonymous)),
                    output.read().decode(errors="replace"),
                )
        return total

    def timing(self, *commands: Command, keep_output: bool = True) -> Contestant:
        return lambda: self.run(*commands, keep_output=keep_output)

    def race(self, contestants: Sequence[Contestant], check: Callable[..., None]) -> list[Run]:
        """Gives each contestant's median time and highest peaks.

        `check` gets the outputs of the first round, one argument for each contestant. That round
        is a warm-up, and counts only if it uses the whole budget.
        """
        first = [contestant() for contestant in contestants]
        check(*(run.output for run in first))
        each = sum(run.seconds for run in first)
        repeats = min(self.most_repeats, int(self.budget / each))
        rounds = [[contestant() for contestant in contestants] for _ in range(repeats)]
        return [summary(runs) for runs in zip(*rounds or [first])]


def summary(runs: Sequence[Run]) -> Run:
    return Run(
        statistics.median(run.seconds for run in runs),
        max(run.memory for run in runs),
        max(run.anonymous for run in runs),
        repeats=len(runs),
    )
