"""A service whose costs the test sets, and a receiver of webhooks."""

import json
import math
import random
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from server import ServerCase, pprof, wait_until

MINUTE, HOUR, DAY = 60, 3600, 86400
# Ten thousand ticks in all, so that 500 more is a step of 5%.
BASE = {
    "main;serve;parse": 2500,
    "main;serve;render": 2000,
    "main;serve;store;encode": 1500,
    "main;serve;store;write": 1200,
    "main;collect": 1800,
    "main;serve;log": 1000,
}
SLOWER = BASE | {"main;serve;store;encode": 2000}


class Receiver:
    """`answer` gives the status for a message. It may wait for `ended`, to hang."""

    def __init__(self, case, answer=lambda message: 200):
        self.answer, self.ended = answer, threading.Event()
        self.attempts, self.accepted = [], []
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                assert self.headers["Content-Type"] == "application/json"
                receiver.attempts.append((time.monotonic(), message))
                status = receiver.answer(message)
                if status == 200:
                    receiver.accepted.append(message)
                if not receiver.ended.is_set():
                    self.send_response(status)
                    self.end_headers()
                    self.wfile.write(self.path.encode())

            def log_message(self, *args):
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        for end in (server.server_close, server.shutdown, self.ended.set):
            case.addCleanup(end)
        self.address = f"127.0.0.1:{server.server_port}"
        self.url = f"http://{self.address}/hooks/s3cret"

    def told(self, count):
        """The status and name of each message, once there are so many."""
        wait_until(lambda: len(self.accepted) >= count, f"{count} messages")
        return [(message["status"], message["name"]) for message in self.accepted]


class WatchCase(ServerCase):
    def setUp(self):
        super().setUp()
        self.now, self.dice = time.time(), random.Random(1)

    def store(self, version, costs, ages, service="shop", gauge=False, labels=()):
        """A profile of each age, in seconds, by `profdb ingest`. `costs` may follow the age."""
        folder = f"batch-{self.dice.random()}"
        for age in ages:
            means = (costs(age) if callable(costs) else costs).items()
            samples = [(s, [round(self.dice.gauss(v, math.sqrt(v))) * 10**7]) for s, v in means]
            kinds = ("inuse_space:bytes", "space:bytes") if gauge else ("cpu:nanoseconds",) * 2
            self.write(f"{folder}/{age}", pprof(kinds[:1], samples, self.now - age, kinds[1]))
        labels = (f"service={service}", f"version={version}", *labels)
        self.profdb("ingest", *(f"--label={label}" for label in labels), folder)

    def deploy_slower(self, costs=SLOWER, service="shop"):
        """Leaves the last two hours free."""
        self.store("v1", BASE, minutes(200, 130), service)
        self.store("v2", costs, minutes(130, 120), service)

    def watch(self, *receivers):
        return self.serve("--watch", *(f"--webhook={each.url}" for each in receivers))

    def settle(self, server):
        """Gives the open findings once all that is stored has been looked at, and told."""
        # A new service shows that the profiles have been counted since this call began.
        marker = f"marker-{self.dice.random()}"
        self.store("v1", BASE, [HOUR], marker)
        wait_until(lambda: marker in server.get("/api/findings").text, "a look")
        server.wait_for("watch_services_due", 0)
        return server.get("/api/findings").json["findings"]


def minutes(oldest, newest):
    return range(oldest * MINUTE, newest * MINUTE, -MINUTE)
