"""A server of the benchmark's own, for the things that only a server does."""

from __future__ import annotations

import contextlib
import http.client
import os
import re
import subprocess
import time
import urllib.parse
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .measure import Failure, Run


@dataclass
class Server:
    port: int
    pid: int

    def ask(self, path: str, body: bytes | None = None, **parameters: str | list[str]) -> Run:
        """Timed from connecting to the last byte of the answer."""
        target = f"{path}?{urllib.parse.urlencode(parameters, doseq=True)}"
        start = time.perf_counter()
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request("GET" if body is None else "POST", target, body)
            response = connection.getresponse()
            answer = response.read().decode()
        if response.status != 200:
            raise Failure(f"{path} gave status {response.status}: {answer}")
        return Run(time.perf_counter() - start, output=answer)

    def metric(self, name: str) -> float:
        return float(re.findall(rf"^profdb_{name} (.*)", self.ask("/metrics").output, re.M)[0])

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@contextlib.contextmanager
def serving(profdb: Path, database: Path, *options: str) -> Iterator[Server]:
    log = database.with_name("server.log")
    command = [str(profdb), "--db", str(database), "serve", "--listen", "127.0.0.1:0", *options]
    with open(log, "w") as errors, subprocess.Popen(command, stderr=errors) as process:
        try:
            while not (found := re.search(r"listening on \S+:(\d+)\s", log.read_text())):
                if process.poll() is not None:
                    raise Failure(f"the server did not start: {log.read_text()}")
                time.sleep(0.01)
            yield Server(int(found[1]), process.pid)
        finally:
            process.terminate()
