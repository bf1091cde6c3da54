#!/usr/bin/env python3
"""A server that scrapes many mock targets, which must take under one core and 300 MB.

Each target has its own loopback port, and answers as Go does: for CPU, only after `seconds`. Its CPU
profiles are real ones. Its counters climb, so that each must be subtracted from the one before.
"""

import argparse
import asyncio
import collections
import gzip
import json
import os
import random
import re
import resource
import ssl
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from typing import Optional

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests/support"))
from server import pprof  # noqa: E402
from target import CONTENTION, HEAP  # noqa: E402

MOST_CORES, MOST_BYTES = 1, 300 * 10**6


def snapshots(types: list[str], stacks: int, rounds: int) -> list[bytes]:
    """One for each round, in which every stack has risen."""
    dice = random.Random(stacks)
    paths = [
        ";".join(
            f"example.com/shop/pkg{level}.function{dice.randrange(1 + level * 6)}"
            for level in range(dice.randrange(6, 24))
        )
        for _ in range(stacks)
    ]
    sizes = [dice.randrange(1, 1 << 20) for _ in paths]
    return [
        gzip.compress(pprof(types, [(p, [n * turn] * len(types)) for p, n in zip(paths, sizes)]))
        for turn in range(1, rounds + 1)
    ]


class Fleet:
    def __init__(self, args: argparse.Namespace) -> None:
        rounds = args.rounds + 2
        self.bodies = {
            "profile": [path.read_bytes() for path in sorted(args.profiles.iterdir())],
            "heap": snapshots(HEAP, args.stacks, rounds),
            "goroutine": snapshots(["goroutine:count"], args.stacks // 20, rounds),
            "mutex": snapshots(CONTENTION, args.stacks // 10, rounds),
            "block": snapshots(CONTENTION, args.stacks // 10, rounds),
        }
        self.asked: collections.Counter[tuple[int, str]] = collections.Counter()
        self.by_second: collections.Counter[int] = collections.Counter()

    async def answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        port = writer.get_extra_info("sockname")[1]
        try:
            while True:
                head = (await reader.readuntil(b"\r\n\r\n")).decode()
                name, seconds = re.findall(r"/debug/pprof/(\w+)(?:\?seconds=(\d+))?", head)[0]
                body = self.bodies[name][self.asked[port, name] % len(self.bodies[name])]
                self.asked[port, name] += 1
                self.by_second[int(time.monotonic())] += 1
                await asyncio.sleep(int(seconds or 0))
                writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body))
        except (OSError, EOFError, asyncio.CancelledError):
            writer.close()


def certify(folder: Path) -> ssl.SSLContext:
    """The server is to trust the certificate among the system's authorities, as it would in use."""
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 "
        "-subj /CN=mock -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    )
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    trusted = [Path("/etc/ssl/certs/ca-certificates.crt"), folder / "cert.pem"]
    (folder / "trusted.pem").write_bytes(b"".join(path.read_bytes() for path in trusted))
    os.environ["SSL_CERT_FILE"] = str(folder / "trusted.pem")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "cert.pem", folder / "key.pem")
    return context


async def listen(fleet: Fleet, count: int, tls: Optional[ssl.SSLContext]) -> str:
    """Gives the file of targets: ten services."""
    groups = []
    for number in range(count):
        mock = await asyncio.start_server(fleet.answer, "127.0.0.1", 0, ssl=tls)
        url = f"{'https' if tls else 'http'}://127.0.0.1:{mock.sockets[0].getsockname()[1]}"
        groups.append({"targets": [url], "labels": {"job": f"service-{number % 10}"}})
    return json.dumps(groups)


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


async def measure(args: argparse.Namespace, fleet: Fleet, pid: int, log: Path) -> bool:
    """The first round is left out of the CPU figure: it stores no CPU profile until its end."""
    await asyncio.sleep(args.every)
    before = cpu_seconds(pid)
    await asyncio.sleep(args.every * (args.rounds - 1))
    cores = (cpu_seconds(pid) - before) / (args.every * (args.rounds - 1))
    status = Path(f"/proc/{pid}/status").read_text()
    peak, own = (int(re.findall(rf"{x}:\s*(\d+)", status)[0]) << 10 for x in ("VmHWM", "RssAnon"))
    url = re.findall(r"listening on (\S+)", log.read_text())[0]
    metrics = urllib.request.urlopen(f"{url}/metrics").read().decode()

    def total(name: str) -> int:
        return sum(map(int, re.findall(rf"^profdb_{name}(?:{{.*}})? (\d+)$", metrics, re.M)))

    # Each target's last CPU profile is still being taken.
    due, stored = args.targets * (5 * args.rounds - 1), total("profiles_stored_total")
    print(f"targets  {total('scrape_up')} of {args.targets} up")
    print(f"stored   {stored} of about {due} profiles, in {total('commits_total')} commits")
    print(f"failed   {total('scrape_failures_total')} fetches")
    print(f"spread   at most {max(fleet.by_second.values())} requests in a second")
    print(f"cpu      {cores:.2f} cores")
    print(
        f"memory   peak {peak // 10**6} MB with mapped pages; {own // 10**6} MB without, at the end"
    )
    kept_up = stored >= 0.95 * due and not total("scrape_failures_total")
    return kept_up and cores < MOST_CORES and peak < MOST_BYTES


async def run(args: argparse.Namespace, folder: Path) -> bool:
    fleet, file, log = Fleet(args), folder / "targets.json", folder / "log"
    file.write_text(await listen(fleet, args.targets, certify(folder) if args.tls else None))
    command = [args.profdb, "--db", str(folder / "db"), "serve", "--listen", "127.0.0.1:0"]
    command += ["--scrape", str(file), "--scrape-interval", f"{args.every}s"]
    with log.open("w") as stderr, subprocess.Popen(command, stderr=stderr) as server:
        try:
            return await measure(args, fleet, server.pid, log)
        finally:
            server.kill()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profdb", default="build/profdb")
    parser.add_argument(
        "--profiles", type=Path, default=Path("examples/shop/base"), help="CPU profiles, in pprof"
    )
    parser.add_argument("--stacks", type=int, default=1000, help="in a heap profile")
    parser.add_argument("--targets", type=int, default=500)
    parser.add_argument("--every", type=int, default=15, help="seconds between scrapes")
    parser.add_argument("--rounds", type=int, default=4, help="at least 2")
    parser.add_argument("--tls", action="store_true")
    args = parser.parse_args()
    os.environ["no_proxy"] = "*"
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with tempfile.TemporaryDirectory(prefix="profdb-scrape-") as folder:
        met = asyncio.run(run(args, Path(folder)))
    print("every target was met" if met else "a target was missed")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
