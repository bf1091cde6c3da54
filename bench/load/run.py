#!/usr/bin/env python3
"""A bounded load run: writers beside readers on one server, with CLI queries from another process.

DIR holds a folder of pprof files for each pod. They are first stored with `profdb ingest`, for its
rate; then pushed, once each, to a server that this program starts on loopback.
"""

import argparse
import calendar
import http.client
import itertools
import json
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import urllib.parse
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CPU = "process_cpu:cpu:nanoseconds:cpu:nanoseconds"
TIMEOUT = 120
# Memory is flat if its last quarter stays within this factor of its second.
FLAT = 1.5


class Client:
    def __init__(self, port: int) -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", port, TIMEOUT)

    def send(self, path: str, body: bytes = b"", kind: str = "application/json") -> bytes:
        self.connection.request("POST" if body else "GET", path, body, {"Content-Type": kind})
        response = self.connection.getresponse()
        answer = response.read()
        if response.status != 200:
            raise RuntimeError(f"{path}: {response.status} {answer!r}")
        return answer


class Run:
    def __init__(self, args: argparse.Namespace, folder: Path) -> None:
        self.args, self.folder = args, folder
        # In order of time, as a fleet sends them.
        self.files = sorted(args.dir.glob("*/*"), key=lambda path: (path.name, path.parent.name))
        self.unsent = iter(self.files)
        self.lock, self.done = threading.Lock(), threading.Event()
        self.acknowledged: list[str] = []
        self.latencies: dict[str, list[float]] = {}
        self.memory: list[float] = []
        self.port = self.first = self.last = self.commits = 0
        self.deadline = 0.0

    def profdb(self, db: str, *words: str) -> subprocess.CompletedProcess[str]:
        command = [self.args.profdb, "--db", str(self.folder / db), *words]
        return subprocess.run(command, capture_output=True, text=True, check=True, timeout=900)

    def bulk_rate(self) -> float:
        start = time.monotonic()
        labels = ["-l", "service=shop", "--path-labels", "{pod}/*"]
        self.profdb("bulk", "ingest", *labels, str(self.args.dir))
        return len(self.files) / (time.monotonic() - start)

    def write_one(self, client: Client) -> bool:
        with self.lock:
            path = next(self.unsent, None)
        if path is None or time.monotonic() > self.deadline:
            return False
        labels = {"label": ["service=shop", f"pod={path.parent.name}"]}
        url = "/api/ingest?" + urllib.parse.urlencode(labels, doseq=True)
        receipt = json.loads(client.send(url, path.read_bytes(), "application/octet-stream"))
        self.acknowledged.append(receipt["id"])
        seconds = unix_time(receipt["time"])
        self.first, self.last = self.first or seconds, max(self.last, seconds)
        return True

    def write(self) -> None:
        client = Client(self.port)
        while self.write_one(client):
            pass

    def questions(self, client: Client) -> Iterator[tuple[str, Callable[[], object]]]:
        """What a dashboard asks, about the hour that was written last."""

        def hour() -> int:
            return max(self.first, self.last - 3600)

        def connect(method: str, **more: object) -> bytes:
            ask = {
                "profileTypeID": CPU,
                "start": hour() * 1000,
                "end": self.last * 1000 + 1,
                **more,
            }
            return client.send(f"/querier.v1.QuerierService/{method}", json.dumps(ask).encode())

        def top() -> bytes:
            text = f"cpu[{hour()} .. {self.last + 1}] | top 20"
            return client.send("/api/query", text.encode(), "text/plain")

        yield from itertools.cycle(
            [
                ("top", top),
                ("series by pod", lambda: connect("SelectSeries", step=60, groupBy=["pod"])),
                ("flame graph", lambda: connect("SelectMergeStacktraces")),
            ]
        )

    def ask(self, questions: Iterator[tuple[str, Callable[[], object]]], delay: float) -> None:
        while not self.done.wait(delay):
            name, question = next(questions)
            start = time.monotonic()
            question()
            self.latencies.setdefault(name, []).append(time.monotonic() - start)
            delay = self.args.pause

    def read(self, number: int) -> None:
        questions = itertools.islice(self.questions(Client(self.port)), number, None)
        self.ask(questions, self.args.pause * number / self.args.readers)

    def read_by_command(self) -> None:
        def top() -> object:
            return self.profdb("served", "query", f"cpu[{self.last - 3600} .. {self.last + 1}]")

        self.ask(itertools.repeat(("top, by the CLI", top)), 0)

    def watch_memory(self, pid: int) -> None:
        """Anonymous memory only: the map of the database is the kernel's page cache."""
        while not self.done.wait(0.1):
            found = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
            self.memory.append(int(found[1]) / 1024 if found else 0)

    def load(self, pid: int) -> float:
        """Gives the rate of writes."""
        self.deadline = time.monotonic() + self.args.seconds
        self.write_one(Client(self.port))
        with ThreadPoolExecutor(self.args.writers + self.args.readers + 2) as pool:
            others = [pool.submit(self.read, number) for number in range(self.args.readers)]
            others += [pool.submit(self.read_by_command), pool.submit(self.watch_memory, pid)]
            start = time.monotonic()
            try:
                for writer in [pool.submit(self.write) for _ in range(self.args.writers)]:
                    writer.result()
            finally:
                self.done.set()
            rate = len(self.acknowledged) / (time.monotonic() - start)
            for other in others:
                other.result()
        metrics = Client(self.port).send("/metrics").decode()
        self.commits = int(re.findall(r"^profdb_commits_total (\d+)", metrics, re.M)[0])
        return rate

    def serve(self) -> float:
        log = self.folder / "log"
        command = [self.args.profdb, "--db", str(self.folder / "served"), "serve"]
        with (
            log.open("w") as stderr,
            subprocess.Popen([*command, "--listen", "127.0.0.1:0"], stderr=stderr) as server,
        ):
            try:
                for _ in range(TIMEOUT * 100):
                    if found := re.search(r"listening on \S+:(\d+)", log.read_text()):
                        self.port = int(found[1])
                        return self.load(server.pid)
                    time.sleep(0.01)
                raise RuntimeError(f"the server did not start: {log.read_text()}")
            finally:
                server.kill()  # no warning: what was acknowledged must be on disk already


def unix_time(text: str) -> int:
    return calendar.timegm(time.strptime(text[:19], "%Y-%m-%dT%H:%M:%S"))


def report(run: Run, bulk: float, rate: float) -> bool:
    """Prints the figures, and says whether every target was met."""
    listing = json.loads(run.profdb("served", "query", "{} | profiles", "--format", "json").stdout)
    lost = set(run.acknowledged) - {row["id"] for row in listing["rows"]}
    explained = run.profdb("served", "query", "cpu | top 1", "--explain")
    found = re.search(r"([\d,]+) roll-up", explained.stdout + explained.stderr)
    roll_ups = int(found[1].replace(",", "")) if found else 0
    size = max(len(run.memory) // 4, 1)
    memory = [statistics.median(run.memory[i * size : (i + 1) * size] or [0]) for i in range(4)]

    print(f"acknowledged  {len(run.acknowledged)} of {len(run.files)} profiles; {len(lost)} lost")
    print(f"commits       {run.commits}")
    print(f"rate          {rate:.0f}/s, which is {rate / bulk:.0%} of bulk ingest's {bulk:.0f}/s")
    quarters = ", ".join(f"{x:.0f}" for x in memory)
    print(f"memory        {quarters} MiB by quarter; peak {max(run.memory, default=0):.0f} MiB")
    print(f"roll-ups      {roll_ups} used by a query of everything")
    for name, times in sorted(run.latencies.items()):
        p50, p99 = (1000 * sorted(times)[int(len(times) * q)] for q in (0.5, 0.99))
        print(f"{name:16}  p50 {p50:5.0f} ms  p99 {p99:5.0f} ms  of {len(times)}")
    return not lost and rate >= bulk / 2 and memory[3] <= FLAT * memory[1] and roll_ups > 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dir", type=Path)
    parser.add_argument("--profdb", default="build/profdb")
    parser.add_argument("--writers", type=int, default=64)
    parser.add_argument("--readers", type=int, default=8)
    parser.add_argument("--pause", type=float, default=1, help="seconds between a reader's queries")
    parser.add_argument("--seconds", type=float, default=60, help="when to stop at the latest")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="profdb-load-") as folder:
        run = Run(args, Path(folder))
        bulk = run.bulk_rate()
        met = report(run, bulk, run.serve())
    print("every target was met" if met else "a target was missed")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
