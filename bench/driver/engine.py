"""A ClickHouse of the benchmark's own, and a relay that counts what is fetched from it."""

from __future__ import annotations

import contextlib
import socket
import socketserver
import subprocess
import threading
import time
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .lab import Lab, remove
from .measure import Failure

PROGRAM = Path(__file__).parents[2] / "tests/clickhouse/engine.py"
LOOPBACK = "127.0.0.1"


@dataclass
class Engine:
    port: int

    def url(self, database: str) -> str:
        return f"clickhouse://{LOOPBACK}:{self.port}/{database}"

    def sql(self, statement: str) -> str:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{LOOPBACK}:{self.port}/", statement.encode()) as reply:
            return str(reply.read().decode())

    def size_on_disk(self, database: str) -> int:
        """Once the merges that are under way have ended. None is asked for."""
        while int(self.sql("SELECT count() FROM system.merges")):
            time.sleep(0.2)
        parts = f"system.parts WHERE active AND database = '{database}'"
        return int(self.sql(f"SELECT sum(bytes_on_disk) FROM {parts}"))


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return int(listener.getsockname()[1])


@contextlib.contextmanager
def running(lab: Lab) -> Iterator[Engine]:
    """It starts empty."""
    folder, engine = lab.folder / "clickhouse", Engine(free_port())
    remove(folder)
    ports = ["--port", str(engine.port), "--native-port", str(free_port())]
    command = [str(lab.peers.clickhouse), str(PROGRAM), str(folder), *ports]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            if not process.stdout or b"ready" not in process.stdout.readline():
                raise Failure("ClickHouse did not start")
            yield engine
        finally:
            process.kill()
    remove(folder)


class Relay(socketserver.ThreadingTCPServer):
    def __init__(self, engine: Engine) -> None:
        super().__init__((LOOPBACK, 0), Connection)
        self.target = engine.port
        self.fetched: list[int] = []


class Connection(socketserver.BaseRequestHandler):
    server: Relay

    def handle(self) -> None:
        with socket.create_connection((LOOPBACK, self.server.target)) as upstream:
            replies = threading.Thread(target=self.pass_replies, args=(upstream,))
            replies.start()
            while piece := self.request.recv(1 << 16):
                upstream.sendall(piece)
            upstream.shutdown(socket.SHUT_RDWR)
            replies.join()

    def pass_replies(self, upstream: socket.socket) -> None:
        with contextlib.suppress(OSError):
            while piece := upstream.recv(1 << 16):
                self.server.fetched.append(len(piece))
                self.request.sendall(piece)


@contextlib.contextmanager
def counting(engine: Engine) -> Iterator[tuple[Engine, list[int]]]:
    """The same engine on another port, and the sizes of what it sends there, headers included."""
    with Relay(engine) as relay:
        threading.Thread(target=relay.serve_forever).start()
        try:
            yield Engine(relay.server_address[1]), relay.fetched
        finally:
            relay.shutdown()
