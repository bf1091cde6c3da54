"""What `serve --watch` costs, and how soon it tells."""

from __future__ import annotations

import json
import math
import random
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import count

from .fleet import Fleet
from .lab import Lab, remove
from .measure import expect_equal, output_of
from .report import Row, time_text
from .server import Server, serving

WEEK = 7 * 86400
INTERVAL = 15  # seconds between a service's profiles


def looked(server: Server, looks: float) -> None:
    """Waits until it has looked so many times, and has nothing left to look at."""
    while server.metric("watch_looks_total") < looks or server.metric("watch_services_due"):
        time.sleep(0.1)


def findings(server: Server) -> list[tuple[str, str]]:
    found = json.loads(server.ask("/api/findings").output)["findings"]
    return [(finding["service"], finding["name"]) for finding in found]


def push(server: Server, body: bytes, seconds: float, **labels: str) -> None:
    when = datetime.fromtimestamp(seconds, UTC).isoformat()
    server.ask("/api/ingest", body, time=when, label=[f"{k}={v}" for k, v in labels.items()])


def share_of_a_core(server: Server, fleet: Fleet, rounds: range) -> float:
    """While each pod sends one of its old profiles again in every round."""
    start, used = time.monotonic(), server.cpu_seconds()
    pods = [(pod, sorted(pod.iterdir())) for pod in fleet.pods]
    for turn, (pod, files) in enumerate(pods * len(rounds)):
        body = files[rounds[turn // len(pods)]].read_bytes()
        push(server, body, time.time() - 60, service=pod.parent.name, pod=pod.name)
        time.sleep(max(start + (turn + 1) * INTERVAL / len(pods) - time.monotonic(), 0))
    return (server.cpu_seconds() - used) / (time.monotonic() - start)


def quiet(lab: Lab) -> Iterator[Row]:
    """`serve --watch` on a fleet in which nothing gets worse, while profiles arrive"""
    folder, database = lab.folder / "quiet", lab.database_path("quiet")
    shape = [*lab.size.fleets["quiet"].split(), "--start", str(int(time.time()) - WEEK)]
    remove(folder)
    output_of(lab.build / "fleet", folder, *shape)
    fleet = Fleet("quiet", folder)
    lab.ingest(fleet)
    with serving(lab.profdb, database) as server:
        without = share_of_a_core(server, fleet, range(3))
    with serving(lab.profdb, database, "--watch") as server:
        start = time.monotonic()
        looked(server, len(fleet.pods))
        first = time.monotonic() - start
        share = share_of_a_core(server, fleet, range(3, 6))
        looks = server.metric("watch_looks_total") - len(fleet.pods)
        expect_equal("the findings in a quiet fleet", findings(server), [])
    work = (
        f"Watching {len(fleet.pods)} quiet services, with a week of {len(fleet.files):,} profiles"
    )
    cost = share - without
    beside = f"{share:.1%} in all; {without:.1%} without --watch"
    yield Row(work, f"{cost:.1%} of a core", beside, target="≤ 5%", met=cost <= 0.05)
    yield Row("… the first look at them all", time_text(first))
    yield Row("… later looks at one service", f"{looks * 60 / (3 * INTERVAL):.0f} a minute")


class Service:
    """100 functions whose shares fall off as 1/rank, and vary by 5% besides their sampling."""

    def __init__(self, number: int, ticks: int) -> None:
        self.name, self.dice, self.ticks = f"service-{number}", random.Random(number), ticks
        weights = [1 / rank for rank in range(2, 102)]
        self.shares = [weight / sum(weights) for weight in weights]
        self.culprit = self.dice.choices(range(100), self.shares)[0]

    def profile(self, step: float) -> bytes:
        lines, load = [], self.ticks * self.dice.lognormvariate(0, 0.1)
        for rank, share in enumerate(self.shares):
            mean = load * (share + step * (rank == self.culprit)) * self.dice.gauss(1, 0.05)
            ticks = max(round(self.dice.gauss(mean, math.sqrt(mean))), 0)
            lines.append(f"main;part{rank % 7};f{rank} {ticks}\n")
        return "".join(lines).encode()


def delay(lab: Lab) -> Iterator[Row]:
    """How many profiles of a new version `serve --watch` takes to tell a step of 5%"""
    services = [Service(number, ticks=1000) for number in range(min(lab.size.services, 60))]
    slower = services[::2]
    truth = {(service.name, f"f{service.culprit}") for service in slower}
    clock = count(time.time() - 3600, INTERVAL)
    database = lab.database_path("delay")
    remove(database)

    def send(server: Server, version: str, step: float) -> None:
        seconds = next(clock)
        for service in services:
            body = service.profile(step if service in slower else 0)
            push(server, body, seconds, service=service.name, version=version)

    def deploy(server: Server, version: str, step: float) -> Iterator[set[tuple[str, str]]]:
        for _ in range(10):
            looks = server.metric("watch_looks_total")
            send(server, version, step)
            looked(server, looks + len(services))
            yield set(findings(server))

    with serving(lab.profdb, database) as server:
        for _ in range(200):
            send(server, "v1", 0)
    with serving(lab.profdb, database, "--watch") as server:
        looked(server, len(services))
        told, mended = [*deploy(server, "v2", 0.05)], [*deploy(server, "v3", 0)]
    found = [len(truth & open_now) for open_now in told]
    yield Row(
        f"Steps of 5% told within ten profiles of 1,000 samples, of {len(truth)}",
        str(found[-1]),
        f"{found[2]} within three, {found[4]} within five",
        target="all",
        met=found[-1] == len(truth),
    )
    false = set().union(*told, *mended) - truth
    yield Row(f"… false findings, in {2 * len(services)} deploys", str(len(false)))
    yield Row("… gone within ten profiles of the fix", str(len(told[-1] - mended[-1])))
