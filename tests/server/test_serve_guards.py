"""Who may use the server, its limits, its log, and how it ends."""

import base64
import contextlib
import gzip
import re
import signal

from harness import ROOT, TIMEOUT
from server import PUSH, ServerCase, pprof, push_request, read_answer, wait_until

STACKS = b"main;parse 30\n"
READY = b"GET /ready HTTP/1.1\r\nHost: localhost\r\n\r\n"
# Over WIDE each statement is quick, and all of them together take minutes.
SLOW = b'{} | rename "(.)(.)" to "$2$1" | top 1\n' * 9000
WIDE = "".join(f"main;group{i % 100};function{i} 1\n" for i in range(10_000))


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def basic(login):
    return {"Authorization": "Basic " + base64.b64encode(login.encode()).decode()}


def head(path, length):
    return f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n".encode()


DELETE = "/api/client/1/delete"


class Starting(ServerCase):
    def refuses(self, words, *args, status=2):
        self.assertIn(words, self.profdb("serve", *args, status=status).stderr)
        self.assertFalse(self.db.exists())

    def test_other_addresses_need_a_token_or_a_waiver(self):
        # Each is refused before a socket is opened.
        for address in ("0.0.0.0:0", ":0", "[::]:0"):
            self.refuses("--token-file", "--listen", address)

    def test_bad_options(self):
        token, empty = self.write("token", "secret\n"), self.write("empty", "\n")
        self.refuses("HOST:PORT", "--listen", "4040")
        self.refuses("HOST:PORT", "--listen", "127.0.0.1:70000")
        local = ("--listen", "127.0.0.1:0")
        self.refuses("must hold a token", *local, "--token-file", empty)
        self.refuses("missing", *local, "--token-file", "missing", status=1)
        self.refuses("not both", *local, "--token-file", token, "--no-auth")
        self.refuses("must differ", *local, "--token-file", token, "--read-token-file", token)
        self.refuses("no scheme or port", *local, "--allow-host", "profdb.example:4040")
        self.refuses("such as https://", *local, "--allow-origin", "dash.example")
        self.refuses("timeout", *local, "--query-timeout", "2d")

    def test_the_options_of_the_systemd_unit(self):
        unit = (ROOT / "deploy/profdb.service").read_text()
        for name in re.findall(r"^LoadCredential=(.*):", unit, re.M):
            self.write(name, f"the-{name}")
        options = re.findall(r"(--\S+) \$\{CREDENTIALS_DIRECTORY\}/(\S+)", unit)
        server = self.serve(*(word for option in options for word in option))
        self.ok(server.post("/api/ingest", STACKS, bearer("the-token")))
        self.ok(server.call("ProfileTypes", {}, basic("grafana:the-read-token")))

    def test_a_port_in_use(self):
        address = f"127.0.0.1:{self.serve().port}"
        done = self.profdb("--db", "other", "serve", "--listen", address, status=1)
        self.assertIn(f"cannot listen on {address}", done.stderr)


class Tokens(ServerCase):
    def setUp(self):
        super().setUp()
        full, read = self.write("full", "full:secret\n"), self.write("read", "read-secret")
        self.server = self.serve("--token-file", full, "--read-token-file", read)

    def test_only_ready_is_open(self):
        self.ok(self.server.get("/ready"))
        for path in (
            "/",
            "/api/query",
            "/api/parse",
            "/api/complete",
            "/metrics",
            "/pyroscope/render",
            "/none",
        ):
            answer = self.refused(self.server.get(path), 401, "a token is needed")
            self.assertIn("Basic", answer.headers["WWW-Authenticate"])
        self.assertEqual(self.server.call("LabelNames", {}).json["code"], "unauthenticated")

    def test_bearer_or_the_basic_password(self):
        for login in (bearer("full:secret"), basic("any:full:secret"), basic(":read-secret")):
            self.ok(self.server.get("/metrics", login))
        wrong = [bearer(x) for x in ("", "full", "full:secretfull:secret", "FULL:SECRET")]
        for login in (*wrong, basic("read-secret:"), {"Authorization": "Basic !"}):
            self.refused(self.server.get("/metrics", login), 401)

    def test_the_read_token_cannot_write(self):
        reader = bearer("read-secret")
        for path in ("/api/ingest", "/ingest", PUSH, "/settings.v1.SettingsService/Set"):
            self.refused(self.server.post(path, STACKS, reader, name="app"), 403, "only read")
        self.assertEqual(self.server.query("{} | profiles", reader)["rows"], [])
        self.ok(self.server.post("/api/ingest", STACKS, bearer("full:secret")))
        self.assertEqual(self.server.query("{}", reader)["set"]["total"], 30)

    def test_a_browser_gets_a_page_and_no_password_box(self):
        for path in ("/diff", "/api/query"):
            answer = self.server.get(path, {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"})
            self.assertEqual(answer.status, 401)
            self.assertIn(b"Sign in", answer.body)
            self.assertNotIn("Basic", answer.headers["WWW-Authenticate"])

    def test_javas_client_is_still_asked_for_basic(self):
        for path in ("/api/query", "/metrics"):
            answer = self.server.get(path, {"Accept": "text/html, image/gif, image/jpeg, */*"})
            self.refused(answer, 401)
            self.assertIn("Basic", answer.headers["WWW-Authenticate"])

    def sign_in(self, token):
        cookie = self.ok(self.server.post("/session", b"", bearer(token))).headers["Set-Cookie"]
        self.assertIn("HttpOnly", cookie)
        self.assertNotIn(token, cookie)
        return {"Cookie": "other=1; " + cookie.split(";")[0]}

    def test_a_session_has_its_tokens_rights_until_it_ends_and_never_deletes(self):
        self.refused(self.server.post("/session", b"", bearer("wrong")), 401)
        reader, writer = self.sign_in("read-secret"), self.sign_in("full:secret")
        self.assertEqual(
            self.server.get("/session", reader).json, {"signed_in": True, "writes": False}
        )
        self.refused(self.server.post("/api/ingest", STACKS, reader), 403, "only read")
        self.ok(self.server.post("/api/ingest", STACKS, writer))
        elsewhere = writer | {"Origin": "https://other.example"}
        self.refused(self.server.post("/api/ingest", STACKS, elsewhere), 403)
        self.refused(self.server.post(DELETE, b"{}", writer), 403, "Bearer")
        self.refused(self.server.post(DELETE, b"{}", writer | bearer("")), 401)
        self.assertEqual(self.server.post("/sign-out", b"", writer).status, 204)
        self.refused(self.server.get("/metrics", writer), 401)
        self.ok(self.server.get("/metrics", reader))

    def test_the_log_has_a_line_for_each_request_and_no_secret(self):
        self.server.get("/api/query", bearer("full:secret"), q="{} | types", key="url-secret")
        self.server.get("/metrics", bearer("wrong-secret"))
        self.server.get("/a%0Ab%1B", bearer("read-secret"))
        self.assertEqual(self.server.stop(), 0)
        lines = [line.split() for line in self.server.log.splitlines() if " GET " in line]
        self.assertCountEqual(
            [line[3:5] for line in lines],
            [["/api/query", "200"], ["/metrics", "401"], ["/a\\nb\\x1b", "404"]],
        )
        self.assertNotIn("secret", self.server.log)

    def test_a_proxy_may_pass_on_any_host(self):
        self.ok(self.server.get("/metrics", bearer("read-secret") | {"Host": "profdb.example"}))


class Sites(ServerCase):
    """Only headers name other sites; every connection is to our own server on loopback."""

    def test_host(self):
        server = self.serve("--allow-host", "profdb.example")
        for host in ("localhost:1", "LOCALHOST", "127.0.0.1", "[::1]:4040", "Profdb.Example:443"):
            self.ok(server.get("/metrics", {"Host": host}))
        for host in ("other.example", "localhost.other.example", "127.0.0.1.other.example", "pc"):
            self.refused(server.get("/metrics", {"Host": host}), 403, "--allow-host")

    def test_pages_elsewhere_can_neither_read_nor_write(self):
        server = self.serve()
        for origin in ("https://other.example", "null", "http://127.0.0.1:1"):
            sent = {"Origin": origin}
            asked = sent | {"Access-Control-Request-Method": "POST"}
            for answer in (
                server.get("/api/query", sent, q="{} | types"),
                server.post("/api/ingest", STACKS, sent),
                server.post("/ingest", STACKS, sent, name="app"),
                server.request("OPTIONS", PUSH, headers=asked),
            ):
                self.refused(answer, 403, "--allow-origin")
                self.assertNotIn("Access-Control-Allow-Origin", answer.headers)
        self.assertEqual(server.query("{} | profiles")["rows"], [])
        elsewhere = {"Sec-Fetch-Site": "cross-site"}
        self.refused(server.get("/", elsewhere | {"Sec-Fetch-Dest": "iframe"}), 403)
        self.ok(server.get("/", elsewhere | {"Sec-Fetch-Dest": "document"}))
        page = server.get("/", {"Accept": "text/html", "Origin": "<b>"})
        self.assertRegex(page.body.decode(), "'&lt;b&gt;' may not.*--allow-origin")

    def test_our_own_pages_can(self):
        server = self.serve()
        self.ok(server.post("/api/ingest", STACKS, {"Origin": server.url}))
        proxied = {"Origin": "https://profdb.example", "Sec-Fetch-Site": "same-origin"}
        self.ok(server.post("/api/ingest", STACKS, proxied))

    def test_an_allowed_origin(self):
        token = self.write("token", "secret")
        server = self.serve("--allow-origin", "https://dash.example/", "--token-file", token)
        sent = {"Origin": "https://dash.example"}
        asked = sent | {"Access-Control-Request-Method": "POST"}
        preflight = server.request("OPTIONS", "/api/query", headers=asked)
        self.assertEqual(preflight.status, 204)
        self.assertIn("Authorization", preflight.headers["Access-Control-Allow-Headers"])
        for answer in (preflight, self.ok(server.get("/metrics", sent | bearer("secret")))):
            self.assertEqual(answer.headers["Access-Control-Allow-Origin"], sent["Origin"])
        self.refused(server.get("/metrics", sent), 401)
        framed = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"} | bearer("secret")
        self.ok(server.get("/", framed | {"Referer": "https://dash.example/d/1"}))
        self.refused(server.get("/", framed | {"Referer": "https://dash.example.other/"}), 403)


class Limits(ServerCase):
    def test_body_size(self):
        server = self.serve("--max-body", "1k")
        self.ok(server.post("/api/ingest", b"a" * 1021 + b" 1\n"))
        self.refused(server.post("/api/ingest", b"a" * 1022 + b" 1\n"), 413, "--max-body")
        # The answer must get through to a client that is still sending.
        self.refused(server.post("/ingest", STACKS * 1_000_000, name="a"), 413, "--max-body")
        self.refused(server.post("/api/ingest", iter([STACKS] * 1000)), 413, "--max-body")
        self.assertEqual(server.call(PUSH, bytes(2000)).json["code"], "invalid_argument")
        with server.socket() as client:
            client.sendall(head("/api/ingest", 1 << 40))
            self.refused(read_answer(client), 413)
        self.refused(server.post("/api/query", " " * (1 << 20) + "{}"), 413, "for a query")
        server.wait_for("held_bytes", 0)

    def test_unpacked_size(self):
        server = self.serve("--max-unpacked", "64k")
        zipped = {"Content-Encoding": "gzip"}
        large = gzip.compress(STACKS * 10_000)
        self.refused(server.post("/api/ingest", large), 413, "--max-unpacked")
        self.refused(server.post("/ingest", large, name="app"), 413, "--max-unpacked")
        self.refused(server.call(PUSH, large, zipped), 413, "--max-unpacked")
        profile = gzip.compress(pprof(["cpu:nanoseconds"], [("f" * 40_000, [1])]))
        labels = {"__name__": "process_cpu"}
        self.ok(server.call(PUSH, push_request((labels, profile))))
        self.refused(server.call(PUSH, push_request((labels, profile, profile))), 413)
        self.refused(server.call("Series", gzip.compress(bytes(2 << 20)), zipped), 413, "a query")

    def test_a_message_of_empty_fields_cannot_fill_memory(self):
        self.refused(self.serve().call(PUSH, b"\x0a\x00" * 300_000), 413, "too many fields")

    def test_result_size(self):
        server = self.serve("--max-result", "2k")
        self.ok(server.post("/ingest", "".join(f"f{i} 1\n" for i in range(400)), name="app"))
        self.ok(server.get("/api/query", q="{} | top 2"))
        self.refused(server.get("/api/query", q="{} | top 100"), 422, "--max-result")
        self.refused(server.get("/api/query", q="{} | top 2;" * 50), 422, "--max-result")
        cpu = "process_cpu:cpu:nanoseconds:cpu:nanoseconds"
        self.refused(server.get("/pyroscope/render", query=cpu, **{"from": "now-1h"}), 422)

    def test_connections_that_are_all_busy(self):
        server = self.serve("--max-connections", "2", "--client-timeout", "6s")
        with server.socket() as first, server.socket() as second:
            for client in (first, second):
                client.sendall(head("/api/ingest", 100))
            answer = self.refused(server.get("/metrics"), 429, "--max-connections")
            self.assertEqual(answer.headers["Retry-After"], "1")
            self.ok(server.get("/ready"))
        wait_until(lambda: server.get("/metrics").status == 200, "room for a connection")

    def test_queries_wait_their_turn_then_are_refused_and_end_with_their_client(self):
        server = self.serve("--max-queries", "1", "--max-waiting", "1", "--query-timeout", "1h")
        self.ok(server.post("/api/ingest", WIDE))
        with server.socket() as waiting:
            with server.socket() as running:
                running.sendall(head("/api/query", len(SLOW)) + SLOW)
                server.wait_for("queries", 1)
                waiting.sendall(head("/api/query", 2) + b"{}")
                server.wait_for("queries", 2)
                self.refused(server.get("/api/query", q="{}"), 429, "--max-queries")
                self.assertEqual(server.call("Series", {}).json["code"], "resource_exhausted")
                self.ok(server.post("/api/ingest", STACKS, label="service=other"))
            self.ok(read_answer(waiting))
        wait_until(lambda: "cancelled" in server.log, "the query to be logged")

    def test_query_time(self):
        server = self.serve("--query-timeout", "50ms")
        self.profdb("ingest", "-", stdin=WIDE)
        self.refused(server.post("/api/query", SLOW), 504, "time limit")

    def test_slow_clients_are_dropped_even_if_they_keep_sending(self):
        server = self.serve("--client-timeout", "200ms")
        with server.socket() as silent:
            self.assertEqual(silent.recv(1), b"")
        for start in (b"GET /ready HTTP/1.1\r\nX-Slow: ", head("/api/ingest", 50_000)):
            with server.socket() as client, self.assertRaises(ConnectionError):
                client.sendall(start)
                wait_until(lambda client=client: client.sendall(b"a"), "the server to hang up")
        self.assertEqual(server.stop(), 0)
        self.assertIn("late or abandoned", server.log)
        self.assertEqual(self.query("{} | profiles")["rows"], [])

    def test_bodies_in_transit_are_bounded(self):
        server = self.serve("--client-timeout", "1h")
        piece = bytes(63 << 20)
        with contextlib.ExitStack() as stack:
            for _ in range(4):
                client = stack.enter_context(server.socket())
                client.sendall(head("/api/ingest", len(piece) + 1))
                client.sendall(piece)
            server.wait_for("held_bytes", 4 * len(piece))
            self.refused(server.post("/api/ingest", bytes(5 << 20)), 429, "in transit")
            client = stack.enter_context(server.socket())
            client.sendall(head("/api/ingest", (4 << 20) + 1) + bytes(4 << 20))
            server.wait_for("held_bytes", 256 << 20)
            self.ok(server.post("/api/ingest", STACKS))  # the small still get through
            self.assertEqual(server.query("{}")["set"]["total"], 30)
        server.wait_for("held_bytes", 0)


class Ending(ServerCase):
    def test_sigterm_finishes_an_accepted_write(self):
        server = self.serve()
        with server.socket() as writer, server.socket() as idle:
            idle.sendall(READY)
            self.ok(read_answer(idle))
            writer.sendall(head("/api/ingest", len(STACKS)) + STACKS[:5])
            server.wait_for("held_bytes", 5)
            server.process.send_signal(signal.SIGTERM)
            wait_until(lambda: "shutting down" in server.log, "the signal to be seen")
            idle.sendall(head("/api/ingest", 4) + b"b 1\n")
            self.refused(read_answer(idle), 503, "shutting down")
            writer.sendall(STACKS[5:])
            self.ok(read_answer(writer))
        self.assertEqual(server.process.wait(TIMEOUT), 0, server.log[-8000:])
        self.assertEqual(self.query("{}")["set"]["total"], 30)

    def test_a_running_query_does_not_hold_up_the_end(self):
        server = self.serve("--query-timeout", "1h", "--client-timeout", "1h")
        self.ok(server.post("/api/ingest", WIDE))
        with server.socket() as client:
            client.sendall(head("/api/query", len(SLOW)) + SLOW)
            server.wait_for("queries", 1)
            self.assertEqual(server.stop(signal.SIGINT), 0, server.log[-8000:])
            self.refused(read_answer(client), 503, "cancelled")

    def test_an_acknowledged_write_survives_a_kill(self):
        server = self.serve()
        self.ok(server.post("/ingest", STACKS, name="app.alloc_objects"))
        self.assertEqual(server.stop(signal.SIGKILL), -signal.SIGKILL)
        self.assertEqual(self.serve().query("alloc_objects")["set"]["total"], 30)
