"""The real ClickHouse for tests, and a proxy in front of it that can spoil what passes."""

import atexit
import contextlib
import functools
import http.client
import http.server
import itertools
import json
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import unittest
import urllib.parse
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import PROFDB, ROOT, SHOP, TIMEOUT
from server import ServerCase, wait_until

USER, PASSWORD = "PROFDB_CLICKHOUSE_USER", "PROFDB_CLICKHOUSE_PASSWORD"

SHORT = bool(os.environ.get("SHORT"))
long = unittest.skipIf(SHORT, "not in the short form")


def free_ports(count):
    with contextlib.ExitStack() as held:
        sockets = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


class Node:
    """A ClickHouse that is running, as clickhouse://HOST:PORT."""

    def __init__(self, url, user=None, password=None):
        self.url = url.rstrip("/")
        self.credentials = {USER: user or "default", PASSWORD: password or ""}

    def connect(self):
        parts = urllib.parse.urlsplit(self.url)
        if parts.scheme == "clickhouses":
            return http.client.HTTPSConnection(parts.hostname, parts.port or 8443, timeout=TIMEOUT)
        return http.client.HTTPConnection(parts.hostname, parts.port or 8123, timeout=TIMEOUT)

    def fetch(self, body, **settings):
        headers = dict(zip(("X-ClickHouse-User", "X-ClickHouse-Key"), self.credentials.values()))
        with contextlib.closing(self.connect()) as connection:
            path = "/?" + urllib.parse.urlencode({"wait_end_of_query": 1, **settings})
            connection.request("POST", path, body, headers)
            reply = connection.getresponse()
            content = reply.read()
        assert reply.status == 200, f"{body[:2000]}\n{content.decode(errors='replace')}"
        return content

    def sql(self, statement, **settings):
        return self.fetch(statement.encode(), **settings).decode(errors="replace").strip()


class Engine(Node):
    """One of our own, with the users of tests/clickhouse/engine.py. It ends with this process."""

    def __init__(self, port, native_port, shards):
        super().__init__(f"clickhouse://127.0.0.1:{port}")
        self.native_port = native_port
        self.folder = tempfile.TemporaryDirectory(prefix="profdb-clickhouse-")
        self.log = Path(self.folder.name, "log")
        words = [self.folder.name, "--port", port, "--native-port", native_port, "--shards"]
        self.arguments = list(map(str, words + shards))
        self.start()
        atexit.register(self.folder.cleanup)
        atexit.register(self.kill)

    def start(self):
        program = [ROOT / "build/clickhouse-venv/bin/python", ROOT / "tests/clickhouse/engine.py"]
        with open(self.log, "wb") as log:
            self.process = subprocess.Popen(program + self.arguments, stdout=log, stderr=log)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def revive(self):
        """Returns once it answers, whatever was done to it."""
        if self.process.poll() is not None:
            self.start()
        self.process.send_signal(signal.SIGCONT)
        wait_until(lambda: "ready" in self.log.read_text() or self.process.poll(), "ClickHouse")
        assert self.process.poll() is None, self.log.read_text()
        return self


@functools.cache
def engines(count):
    """They are the shards of the cluster `fleet`."""
    ports = free_ports(2 * count)
    return [Engine(ports[i], ports[count + i], ports[count:]) for i in range(count)]


class Relay(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"]))
        self.url = urllib.parse.unquote_plus(self.path)
        self.server.requests.append(self)
        self.close_connection = True
        with contextlib.suppress(OSError):  # profdb has hung up
            self.server.behave(self)

    @property
    def statement(self):
        if "&query=" in self.url:
            return self.url.partition("&query=")[2]
        return self.body.split(b"\r\n\r\n", 1)[1].split(b"\r\n")[0].decode()

    def ask(self):
        """The status and body of ClickHouse's reply."""
        headers = {**self.headers, "Accept-Encoding": "identity"}
        with contextlib.closing(self.server.node.connect()) as connection:
            connection.request("POST", self.path, self.body, headers)
            reply = connection.getresponse()
            return reply.status, reply.read()

    def answer(self, status, body, promised=None):
        self.send_response(status)
        self.send_header("Content-Length", len(body) if promised is None else promised)
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body)

    def relay(self):
        self.answer(*self.ask())

    def log_message(self, *args):
        pass


class Proxy(http.server.ThreadingHTTPServer):
    """`behave` deals with each request."""

    request_queue_size = 128

    def __init__(self, node, tls):
        super().__init__(("127.0.0.1", 0), Relay)
        self.node, self.behave, self.requests = node, Relay.relay, []
        self.url = f"clickhouse{'s' if tls else ''}://127.0.0.1:{self.server_port}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)


class ClickHouseCase(ServerCase):
    """`self.db` is the URL of a new database, `self.database`, on `self.node`."""

    # How many engines of its own the class needs. With none, $PROFDB_TEST_CLICKHOUSE may serve.
    own_engines = 0

    def setUp(self):
        super().setUp()
        given = os.environ.get("PROFDB_TEST_CLICKHOUSE")
        if given and not self.own_engines:
            self.nodes = [Node(given, os.environ.get(USER), os.environ.get(PASSWORD))]
        else:
            self.nodes = [engine.revive() for engine in engines(self.own_engines or 1)]
        self.node, self.database = self.nodes[0], f"test_{uuid.uuid4().hex}"
        self.db = f"{self.node.url}/{self.database}"
        self.env |= {"PROFDB_DB": self.db, **self.node.credentials}
        self.addCleanup(self.drop_database)
        if len(self.nodes) > 1:
            self.make_shards()

    def make_shards(self):
        for statement in self.profdb("schema", "--cluster", "fleet").stdout.split(";")[:-1]:
            for node in self.nodes:
                node.sql(statement)

    def drop_database(self):
        for node in self.nodes:
            if isinstance(node, Engine):
                node.revive()
            node.sql(f"DROP DATABASE IF EXISTS {self.database} SYNC")

    def sql(self, statement, **settings):
        return self.node.sql(statement, database=self.database, **settings)

    def count(self, rows):
        return int(self.sql(f"SELECT count() FROM {rows}"))

    def age_rows(self):
        """As if an hour had passed since the profiles and their samples were written."""
        settings = {"database": self.database, "insert_allow_materialized_columns": 1}
        for node, name in itertools.product(self.nodes, ("profiles", "vectors")):
            table = f"{name}_local" if len(self.nodes) > 1 else name
            aged = f"SELECT * EXCEPT written, written - 3600000000000 AS earlier FROM {table}"
            for statement in (
                f"CREATE TABLE aged ENGINE = Memory AS {aged}",
                f"TRUNCATE TABLE {table}",
                f"INSERT INTO {table} (* EXCEPT written, written) SELECT * FROM aged",
                "DROP TABLE aged",
            ):
                node.sql(statement, **settings)

    def proxy(self, tls=None):
        """Commands and servers go through it from now on."""
        proxy = Proxy(self.node, tls)
        threading.Thread(target=proxy.serve_forever, args=(0.01,)).start()
        self.addCleanup(proxy.server_close)
        self.addCleanup(proxy.shutdown)
        self.env["PROFDB_DB"] = f"{proxy.url}/{self.database}"
        return proxy

    def stacks(self, statement, *args, **options):
        text = self.profdb("query", statement, "--format", "folded", *args, **options).stdout
        return {stack: int(n) for stack, n in (x.rsplit(" ", 1) for x in text.splitlines())}

    def both(self, *args, status=0, **options):
        """Runs the command here and on a folder, and gives the output, which must be the same."""
        seen = []
        for place in str(self.dir / "twin"), self.env["PROFDB_DB"]:
            done = self.profdb("--db", place, *args, status=status, **options)
            shown = re.sub(r"\([\d.]+ \w+ of samples\)", "", done.stdout)  # each has its own sizes
            seen.append((shown, done.stderr.replace(place, "DB"), done.returncode))
        self.assertEqual(seen[0], seen[1], args)
        return seen[0][0]

    def rows_of_both(self, statement, *args):
        return json.loads(self.both("query", statement, "--format", "json", *args))["rows"]

    def shop_in_both(self, *arms):
        folders = [SHOP / arm for arm in arms]
        self.both("ingest", "-l", "service=shop", "--path-labels", "shop/{arm}/*", *folders)

    def passes(self, *command, **env):
        """Runs another suite, and gives its output."""
        done = subprocess.run(
            command, cwd=ROOT, env=self.env | env, capture_output=True, text=True, errors="replace"
        )
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def pass_contract(self, tests="*"):
        program = Path(PROFDB).parent / "tests/store/contract"
        worlds = os.environ.get("STORE_WORLDS", "1")
        said = self.passes(program, tests, PROFDB_TEST_STORE=self.db, STORE_WORLDS=worlds)
        self.assertIn(" OK ]", said)

    def pass_script(self, name):
        script = f"tests/scripts/{name}.test"
        self.passes(sys.executable, "tests/scripts/run.py", "--clickhouse", self.db, script)


def at_once(*calls):
    """Their results."""
    start = threading.Barrier(len(calls))

    def run(call):
        start.wait()
        return call()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))
