"""Writes a small database and its answers into a new folder, once for each format:

    PYTHONPATH=tests/support python3 tests/databases/make.py tests/databases/2

What it has written is never changed: tests/cli/test_old_databases.py holds later versions to it.
"""

import gzip
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import PROFDB, SHOP
from server import pprof, stripped_pprof
from symbols import symbol_table

STATEMENTS = [
    '{service!="deploys"} | profiles',
    "{} | types",
    "{} | labels",
    "cpu | top 10",
    "cpu | sum by pod, endpoint",
    'cpu{endpoint="checkout"} | top 5 by total',
    'samples{service="shop"} | lines "applyDiscounts"',
    'cpu{build_ids="*"} | series 1m',
    '{service="odd"} | top',
    '{service="wide"} | top 5',
    '{service="long"} | top',
    '{service="busy"}[2025-01-03T01:00 .. 2025-01-03T01:01] | top',
    "wall | sum by half",
    'wall{span="7"} | top',
    "inuse_space | top",
    "inuse_space | sum by tenant",
    "ticks | top",
    'ticks | lines "b"',
    "ticks[2025-01-08T00:00 .. 2025-01-08T06:00] | sum by pod",
    '{service="stripped"} | top',
    '{service="symbolized"} | frames line | tree',
    "delay | top",
]
HEAP = ["alloc_objects:count", "alloc_space:bytes", "inuse_objects:count", "inuse_space:bytes"]


def fill(database: Path) -> None:
    """Every table gets records, and every encoding is used."""

    def ingest(time: str, labels: str, content: bytes) -> None:
        options = [f"--label={label}" for label in labels.split()]
        run(database, "ingest", "--time", time, *options, "-", stdin=content)

    for n in range(1, 6):
        content = (SHOP / f"base/0{n}.pb.gz").read_bytes()
        ingest(f"2025-01-01T00:0{n}", f"service=shop pod=p{n % 2} n={n // 5}", content)
    run(database, "delete", "{n=1}", "--yes")
    ingest("2025-01-02", "service=odd id=7", "main;über 1.5\nmain;gone -2\n".encode())
    wide = "".join(f"main;f{n % 40};g{n // 40} {n**5}\n" for n in range(800))
    ingest("2025-01-03", "service=wide", wide.encode())
    for pod in range(32):
        ingest(
            f"2025-01-03T01:00:{pod:02}", f"service=busy pod=p{pod}", b"a;b 2\na;c%d 1" % (pod % 3)
        )
    for day in (4, 5):
        samples = [("a;b", [1, 8 * day, 0, 2 * day], {"tenant": "x"}), ("a", [3, 5, 0, 1])]
        ingest(f"2025-01-0{day}", "service=heap", pprof(HEAP, samples, period="space:bytes"))
    spans = [(f"a;f{n % 3}", [n], {"span": str(n), "half": str(n % 2)}) for n in range(1, 81)]
    ingest("2025-01-06", "service=traced", pprof(["wall:nanoseconds"], spans))
    ingest("2025-01-03T01:00:59", "service=busy pod=late", b"a;b 1000")
    ingest("2025-01-07", f"service=long note={'n' * 5000}", f"main;{'f' * 9000} 1\n".encode())
    ingest("2025-01-07", "service=stripped", stripped_pprof())
    ingest("2025-01-07", "service=symbolized", stripped_pprof("c0de"))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "app.symbols").write_bytes(symbol_table(b"c0de"))
        run(database, "symbols", "add", folder)
    for second in (1, 2):
        snapshot = pprof(["contentions:count", "delay:nanoseconds"], [("a", [second] * 2)])
        ingest(f"2025-01-07T00:00:0{second}", "pid=1", snapshot)
    deploy_all_day(database)
    run(database, "compact")


def deploy_all_day(database: Path) -> None:
    """Enough profiles for each level of roll-up, with lines that move every 100 minutes."""
    with tempfile.TemporaryDirectory() as folder:
        for minute in [*range(256), *range(360, 424), *range(720, 784)]:
            samples = [("a;b", [minute + 1]), ("a;c;b", [2])]
            content = pprof(["ticks:count"], samples, 1736294400 + 60 * minute, shift=minute // 100)
            Path(folder, f"{minute}.pb").write_bytes(content)
        run(database, "ingest", "--label=service=deploys", "--label=pod=p1", f"{folder}/0.pb")
        run(database, "ingest", "--label=service=deploys", "--label=pod=p0", folder)


def run(database: Path | str, *args: str, stdin: bytes = b"") -> bytes:
    command = [PROFDB, "--db", str(database), *args]
    done = subprocess.run(command, input=stdin, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def main(folder: Path) -> None:
    folder.mkdir()
    with tempfile.TemporaryDirectory() as temporary:
        database = Path(temporary)
        fill(database)
        packed = gzip.compress((database / "data.mdb").read_bytes(), mtime=0)
        (folder / "data.mdb.gz").write_bytes(packed)
        with open(folder / "answers.jsonl", "w", encoding="utf-8") as answers:
            for text in STATEMENTS:
                rows = json.loads(run(database, "query", text, "--format", "json"))["rows"]
                print(json.dumps({"statement": text, "rows": rows}), file=answers)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
