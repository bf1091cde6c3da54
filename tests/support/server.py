"""A `profdb serve` on a free loopback port, and the few encoders that its tests need."""

import http.client
import json
import re
import signal
import socket
import subprocess
import time
import urllib.parse
from pathlib import Path

from harness import PROFDB, TIMEOUT, Case

QUERIER = "/querier.v1.QuerierService/"
PUSH = "/push.v1.PusherService/Push"


def wait_until(condition, what):
    """The first true value of `condition`."""
    deadline = time.monotonic() + TIMEOUT
    while time.monotonic() < deadline:
        if value := condition():
            return value
        time.sleep(0.01)
    raise AssertionError(f"gave up waiting for {what}")


class Answer:
    def __init__(self, response):
        self.status, self.headers, self.body = response.status, response.headers, response.read()

    @property
    def text(self):
        return self.body.decode()

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def message(self):
        """Of an error, in our form or in Connect's."""
        return self.json.get("error", self.json)["message"]


class Server:
    def __init__(self, args, log_path, **popen):
        self.log_path = log_path
        with open(log_path, "wb") as log:
            command = [PROFDB, "serve", "--listen", "127.0.0.1:0", *map(str, args)]
            self.process = subprocess.Popen(command, stderr=log, **popen)
        wait_until(lambda: "listening" in self.log or self.process.poll() is not None, "a port")
        found = re.search(r"listening on http://\S+:(\d+)", self.log)
        assert found, self.log
        self.port = int(found[1])
        self.url = f"http://127.0.0.1:{self.port}"

    @property
    def log(self):
        return self.log_path.read_text()

    def stop(self, number=signal.SIGTERM):
        """Gives the exit status."""
        self.process.send_signal(number)
        try:
            return self.process.wait(TIMEOUT)
        finally:
            self.process.kill()

    def socket(self):
        return socket.create_connection(("127.0.0.1", self.port), TIMEOUT)

    def request(self, method, path, parameters=None, body=None, headers=None):
        if parameters:
            path += "?" + urllib.parse.urlencode(parameters, doseq=True)
        connection = http.client.HTTPConnection("127.0.0.1", self.port, TIMEOUT)
        try:
            connection.request(
                method, path, body.encode() if isinstance(body, str) else body, headers or {}
            )
            return Answer(connection.getresponse())
        finally:
            connection.close()

    def get(self, path, headers=None, **parameters):
        return self.request("GET", path, parameters, None, headers)

    def post(self, path, body, headers=None, **parameters):
        return self.request("POST", path, parameters, body, headers)

    def query(self, text, headers=None):
        """The result of one statement, which must succeed."""
        answer = self.get("/api/query", headers, q=text)
        assert answer.status == 200, answer.text
        return answer.json

    def call(self, method, message, headers=None):
        """A Connect call, in JSON or, for bytes, in protobuf. A bare name is the querier's."""
        binary = isinstance(message, bytes)
        kind = {"Content-Type": "application/proto" if binary else "application/json"}
        path = method if method.startswith("/") else QUERIER + method
        return self.post(path, message if binary else json.dumps(message), kind | (headers or {}))

    def metric(self, name):
        found = re.search(rf"^profdb_{re.escape(name)} (\S+)$", self.get("/metrics").text, re.M)
        return float(found[1]) if found else 0

    def peak_memory(self):
        """In bytes, with the pages of the database that it has touched."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) << 10

    def wait_for(self, metric, value):
        wait_until(lambda: self.metric(metric) == value, f"{metric} to be {value}")


class ServerCase(Case):
    def serve(self, *args, **popen):
        """Serves `self.db`. Unless a test ends it, it must stop cleanly when the test is over."""
        log_path = self.dir / f"serve-{len(list(self.dir.glob('serve-*')))}.log"
        server = Server(args, log_path, env=self.env, cwd=self.dir, **popen)

        def stop():
            if server.process.returncode is None:
                self.assertEqual(server.stop(), 0, server.log[-8000:])

        self.addCleanup(stop)
        return server

    def ok(self, answer):
        self.assertEqual(answer.status, 200, answer.body)
        return answer

    def refused(self, answer, status, words=""):
        self.assertEqual(answer.status, status, answer.body)
        self.assertEqual(answer.headers["Content-Type"], "application/json")
        self.assertIn(words, answer.message)
        return answer


def read_answer(connection):
    """The next answer on a plain socket."""
    response = http.client.HTTPResponse(connection)
    response.begin()
    return Answer(response)


def varint(value):
    value %= 1 << 64
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def message(*fields):
    """Protobuf from (number, value) pairs. A value is a whole number, text or bytes."""
    out = b""
    for number, value in fields:
        if isinstance(value, int):
            out += varint(number << 3) + varint(value)
        else:
            data = value.encode() if isinstance(value, str) else value
            out += varint(number << 3 | 2) + varint(len(data)) + data
    return out


def pprof(types, samples, seconds=0, period="cpu:nanoseconds", shift=0):
    """`types` is a list of "name:unit"; a sample is ("root;leaf", values) or has labels too.
    The nth function is sampled on line 10 * n + shift."""
    strings, functions = {"": 0}, {}

    def text(value):
        return strings.setdefault(value, len(strings))

    def pair(first, second):
        return message((1, text(first)), (2, text(second)))

    fields = [(1, pair(*name.split(":"))) for name in types]
    fields += [(9, round(seconds * 1000) * 10**6), (11, pair(*period.split(":")))]
    for stack, values, *labels in samples:
        ids = [functions.setdefault(name, len(functions) + 1) for name in stack.split(";")]
        parts = [(1, id) for id in reversed(ids)] + [(2, value) for value in values]
        parts += [(3, pair(*label)) for label in dict(*labels).items()]
        fields.append((2, message(*parts)))
    for name, id in functions.items():
        fields.append((4, message((1, id), (4, message((1, id), (2, 10 * id + shift))))))
        fields.append((5, message((1, id), (2, text(name)))))
    return message(*fields, *((6, value) for value in strings))


def stripped_pprof(build_id="b01d"):
    """5 samples at 0x401230, which is 0x1230 into the file /bin/app, and has no name."""
    strings = ["", "samples", "count", "/bin/app", build_id]
    mapping = message((1, 1), (2, 0x401000), (3, 0x402000), (4, 0x1000), (5, 3), (6, 4))
    return message(
        (1, message((1, 1), (2, 2))),
        (2, message((1, 1), (2, 5))),
        (3, mapping),
        (4, message((1, 1), (2, 1), (3, 0x401230))),
        *((6, text) for text in strings),
    )


def push_request(*series):
    """Each is (labels, profile, ...)."""
    return message(
        *(
            (
                1,
                message(
                    *((1, message((1, name), (2, value))) for name, value in labels.items()),
                    *((2, message((1, profile))) for profile in profiles),
                ),
            )
            for labels, *profiles in series
        )
    )


def multipart(**parts):
    """A body and its headers."""
    body = b""
    for name, data in parts.items():
        head = f'--cut\r\nContent-Disposition: form-data; name="{name}"; filename="f"\r\n\r\n'
        body += head.encode() + (data.encode() if isinstance(data, str) else data) + b"\r\n"
    return body + b"--cut--\r\n", {"Content-Type": "multipart/form-data; boundary=cut"}
