"""Runs `profdb ab` and `profdb bench` on programs whose truth is known, and counts the verdicts."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Result = dict[str, Any]

# Stands in for an unchanged program: each run's speed varies by 3%, and each function's by 3% more.
NOISE = """BEGIN {
    srand(seed); speed = 1 + 0.03 * normal()
    for (i = 1; i <= 12; i++) printf "main;f%d %d\\n", i, 1e6 / i * speed * (1 + 0.03 * normal())
}
function normal() { return sqrt(-2 * log(1 - rand())) * cos(6.2831853 * rand()) }
"""


@dataclass
class Trial:
    name: str
    command: list[str]
    is_right: Callable[[Result], bool]
    seconds: int
    share: float = 0.9  # of the tries that must be right in time
    repeats: int = 1  # of --tries, for a trial that is quick


def ab(folder: Path, workload: str, baseline: int, new: int) -> list[str]:
    path = folder / f"{baseline}-{new}.ini"
    sides = f"[baseline]\nsubject = {baseline}\n[new]\nsubject = {new}\n"
    path.write_text(f"[workload]\nname = trial\n{workload}\n{sides}")
    return ["ab", str(path)]


def says(verdict: str) -> Callable[[Result], bool]:
    return lambda result: result["verdict"] == verdict


def together(folder: Path, words: Path) -> Iterator[Trial]:
    workload = f'command = "{words}" $SUBJECT "$PROFILE"\ntogether = yes\nbudget = 85s'
    yield Trial("5% more is regressed", ab(folder, workload, 100, 105), says("regressed"), 90)
    yield Trial("the same is unchanged", ab(folder, workload, 100, 100), says("unchanged"), 90)


def blames_only_validate(result: Result) -> bool:
    verdicts = {part["value"]: part["verdict"] for part in result["each"]}
    grew = {row["name"] for row in result["rows"] if row["change"] == "grew"}
    return (
        verdicts.pop("BenchmarkParse") == "regressed"
        and "example.com/texts.validate" in grew
        and set(verdicts.values()) <= {"unchanged", "improved", "mixed"}
    )


def bench(folder: Path, _words: Path) -> Iterator[Trial]:
    def git(*args: str) -> None:
        identity = ["-c", "user.name=trial", "-c", "user.email=trial@example.com"]
        subprocess.run(["git", *identity, *args], cwd=folder, check=True, capture_output=True)

    shutil.copytree(Path(__file__).parent / "go", folder, dirs_exist_ok=True)
    git("init")
    git("add", ".")
    git("commit", "-m", "Start")
    # 26 passes for 20, and more code, which moves the neighbours in memory.
    source = folder / "texts.go"
    edit = "pass < 16; pass++ {\n\t\tif len(text) == 77 {\n\t\t\tprintln(pass)\n\t\t} //"
    source.write_text(source.read_text().replace("pass < 10; pass++ { //", edit))
    git("commit", "-am", "Validate more")
    name = "30% slower fails by name, and three neighbours pass"
    yield Trial(name, ["bench", "HEAD^..HEAD"], blames_only_validate, 180)


def looks(folder: Path, _words: Path) -> Iterator[Trial]:
    (folder / "noise.awk").write_text(NOISE)
    seed = "$(($(od -An -N3 -tu4 /dev/urandom)))"
    workload = f'command = awk -v seed={seed} -f noise.awk > "$PROFILE"\nwork = fixed\nbudget = 5s'
    name = "looking again and again raises no false alarm"
    yield Trial(name, ab(folder, workload, 1, 1), says("unchanged"), 90, share=0.98, repeats=30)


def score(profdb: Path, folder: Path, trial: Trial, tries: int) -> bool:
    right, times = 0, []
    for _ in range(tries):
        command = [str(profdb), "--db", str(folder / "db"), *trial.command, "--format", "json"]
        start = time.monotonic()
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        times.append(time.monotonic() - start)
        if not done.stdout:
            sys.exit(done.stderr)
        result = json.loads(done.stdout)
        if trial.is_right(result) and times[-1] <= trial.seconds:
            right += 1
            continue
        for part in result.get("each") or [result]:
            print(f"  miss, after {times[-1]:.0f} s: {part.get('value', '')} {part['summary']}")
    print(
        f"{trial.name}: {right} of {tries} within {trial.seconds} s (target {trial.share:.0%}); "
        f"median {sorted(times)[tries // 2]:.0f} s, longest {max(times):.0f} s",
        flush=True,
    )
    return right >= trial.share * tries


def main() -> int:
    groups = {group.__name__: group for group in (together, bench, looks)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("profdb", type=Path)
    parser.add_argument("words", type=Path, help="examples/ab, built")
    parser.add_argument("groups", nargs="*", help=", ".join(groups))
    parser.add_argument("--tries", type=int, default=10)
    args = parser.parse_intermixed_args()
    if not set(args.groups) <= set(groups):
        parser.error(f"the groups are {', '.join(groups)}")
    met = True
    for name in args.groups or groups:
        with tempfile.TemporaryDirectory(prefix="profdb-gates-") as folder:
            for trial in groups[name](Path(folder), args.words.resolve()):
                met &= score(args.profdb.resolve(), Path(folder), trial, args.tries * trial.repeats)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
