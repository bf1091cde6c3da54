#!/usr/bin/env python3
"""Many clients that keep their connections, against a server with its default limits.

Each sends one profile a round to Pyroscope's /ingest, and never retries, as the SDKs do not. Half of
them start each round at the same instant, and the others are spread over it. Like Go's client, one
reconnects if the server has closed its idle connection, but loses a profile that was under way.
"""

import argparse
import asyncio
import collections
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TIMEOUT = 30  # the Go SDK's

Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class Fleet:
    def __init__(self, args: argparse.Namespace, port: int) -> None:
        self.args, self.port = args, port
        self.bodies = [path.read_bytes() for path in sorted(args.profiles.iterdir())]
        self.outcomes: collections.Counter[str] = collections.Counter()
        self.latencies: list[float] = []
        self.connects = 0

    async def upload(self, kept: Connection | None, pod: int, turn: int) -> Connection | None:
        """Gives the connection, if it can be used again."""
        if not kept or kept[0].at_eof():
            self.connects += 1
            kept = await asyncio.open_connection("127.0.0.1", self.port)
        reader, writer = kept
        path, body = f"/ingest?name=shop%7Bpod={pod}%7D&format=pprof", self.bodies[turn]
        head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
        writer.write(head.encode() + body)
        answer = (await reader.readuntil(b"\r\n\r\n")).decode().lower()
        await reader.readexactly(int(re.findall(r"content-length: (\d+)", answer)[0]))
        self.outcomes[answer.split()[1]] += 1
        if "connection: close" not in answer:
            return kept
        writer.close()
        return None

    async def client(self, pod: int, start: float) -> None:
        kept, offset = None, pod % 2 * pod / self.args.clients
        for turn in range(self.args.rounds):
            await asyncio.sleep(start + (turn + offset) * self.args.every - time.monotonic())
            began = time.monotonic()
            try:
                kept = await asyncio.wait_for(self.upload(kept, pod, turn), TIMEOUT)
            except (OSError, EOFError, asyncio.TimeoutError) as error:
                self.outcomes[type(error).__name__] += 1
                kept = None
            self.latencies.append(time.monotonic() - began)

    async def run(self) -> None:
        start = time.monotonic() + 1
        await asyncio.gather(*(self.client(pod, start) for pod in range(self.args.clients)))


def serve(args: argparse.Namespace, profdb: list[str], log: Path) -> tuple[Fleet, int]:
    """Gives the fleet that has run, and the server's peak memory in MiB."""
    with (
        log.open("w") as stderr,
        subprocess.Popen([*profdb, "serve", "--listen", "127.0.0.1:0"], stderr=stderr) as server,
    ):
        try:
            while not (found := re.search(r"listening on \S+:(\d+)", log.read_text())):
                if server.poll() is not None:
                    raise RuntimeError(f"the server did not start: {log.read_text()}")
                time.sleep(0.01)
            fleet = Fleet(args, int(found[1]))
            asyncio.run(fleet.run())
            status = Path(f"/proc/{server.pid}/status").read_text()
            return fleet, int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) >> 10
        finally:
            server.kill()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profdb", default="build/profdb")
    parser.add_argument(
        "--profiles",
        type=Path,
        default=Path("examples/shop/base"),
        help="a pprof file for each round",
    )
    parser.add_argument("--clients", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument(
        "--every", type=float, default=15, help="seconds between a client's uploads"
    )
    args = parser.parse_args()
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with tempfile.TemporaryDirectory(prefix="profdb-clients-") as folder:
        profdb = [args.profdb, "--db", f"{folder}/db"]
        fleet, memory = serve(args, profdb, Path(folder, "log"))
        listing = subprocess.check_output([*profdb, "query", "{} | profiles", "--format", "csv"])
    sent, stored = args.clients * args.rounds, len(listing.splitlines()) - 1
    p50, p99 = (1000 * sorted(fleet.latencies)[int(sent * q)] for q in (0.5, 0.99))
    print(f"stored       {stored} of {sent} profiles; answers: {dict(fleet.outcomes)}")
    print(f"connections  {fleet.connects}")
    print(f"latency      p50 {p50:.0f} ms, p99 {p99:.0f} ms")
    print(f"memory       peak {memory} MiB, mapped pages included")
    return 0 if stored == fleet.outcomes["200"] == sent else 1


if __name__ == "__main__":
    sys.exit(main())
