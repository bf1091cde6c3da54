"""A mock of a Go process's /debug/pprof/, on a free loopback port."""

import contextlib
import gzip
import http.server
import ssl
import subprocess
import threading
import urllib.parse

from server import ServerCase, pprof

HEAP = ["alloc_objects:count", "alloc_space:bytes", "inuse_objects:count", "inuse_space:bytes"]
CONTENTION = ["contentions:count", "delay:nanoseconds"]


class Request(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.name = urllib.parse.urlsplit(self.path).path.rpartition("/")[2]
        self.server.requests.append(self)
        with contextlib.suppress(OSError):  # profdb has hung up
            (self.server.behave or Request.answer_as_go)(self)

    def answer(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def answer_as_go(self):
        self.answer(gzip.compress(self.server.profile(self.name)))

    def hang(self):
        self.server.closing.wait()

    def log_message(self, *args):
        pass


class Target(http.server.ThreadingHTTPServer):
    """`behave`, if set, answers each request. `allocated` and `delay` are its counters."""

    request_queue_size = 128

    def __init__(self, behave, tls):
        super().__init__(("127.0.0.1", 0), Request)
        self.behave, self.requests, self.closing = behave, [], threading.Event()
        self.allocated = self.delay = 1000
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.address}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)

    def profile(self, name):
        """Its mutex and block profiles are alike, so only their URLs tell them apart."""
        if name == "profile":
            return pprof(["cpu:nanoseconds"], [("main;work", [10**9])])
        if name == "heap":
            return pprof(HEAP, [("main;grow", [1, self.allocated, 1, 64])])
        if name == "goroutine":
            return pprof(["goroutine:count"], [("main;wait", [7])])
        return pprof(CONTENTION, [(f"main;{name}", [1, self.delay])])

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class TargetCase(ServerCase):
    def target(self, behave=None, tls=None):
        target = Target(behave, tls)
        threading.Thread(target=target.serve_forever, args=(0.01,)).start()
        self.addCleanup(target.close)
        return target

    def tls(self):
        """A context for a target, whose certificate is in cert.pem."""
        subprocess.run(
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 "
            "-subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem".split(),
            cwd=self.dir, check=True, capture_output=True,
        )  # fmt: skip
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.dir / "cert.pem", self.dir / "key.pem")
        return context

    def total(self, selector):
        """Of what the selector picks in the database; None if that is nothing."""
        done = self.profdb("query", selector, "--format", "folded", status=None)
        if done.returncode == 1:
            return None
        self.assertEqual(done.returncode, 0, done.stderr)
        return sum(float(line.rpartition(" ")[2]) for line in done.stdout.splitlines())
