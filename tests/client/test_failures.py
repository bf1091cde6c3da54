"""The remote client, where the server refuses it or something between them goes wrong."""

import base64
import http.server
import json
import re
import socket
import ssl
import subprocess
import threading

from harness import SHOP, needs
from server import ServerCase
from terminal import PROMPT, Terminal

TOKEN, READ_TOKEN = "open-sesame", "look-only"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
ONE = SHOP / "base/01.pb.gz"
ROUTE = "/api/client/1/"
COMMANDS = (
    ["query", "cpu"],
    ["check", "cpu{}", ONE],
    ["ingest", ONE],
    ["delete", "{}", "--yes"],
    ["export", "out"],
    ["stats"],
)


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(self)
        self.server.behave(self)

    do_GET = do_POST

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


class Failures(ServerCase):
    def setUp(self):
        super().setUp()
        self.env["PROFDB_TOKEN"] = TOKEN

    def guarded(self, *args):
        tokens = ["--token-file", self.write("full", TOKEN)]
        return self.serve(*tokens, "--read-token-file", self.write("read", READ_TOKEN), *args)

    def mock(self, behave, tls=None):
        """A server that gives each request to `behave`."""
        mock = http.server.HTTPServer(("127.0.0.1", 0), Handler)
        mock.behave, mock.requests = behave, []
        mock.url = f"{'https' if tls else 'http'}://127.0.0.1:{mock.server_port}"
        if tls:
            mock.socket = tls.wrap_socket(mock.socket, server_side=True)
        threading.Thread(target=mock.serve_forever, args=(0.01,)).start()
        self.addCleanup(mock.server_close)
        self.addCleanup(mock.shutdown)
        return mock

    def proxy(self, server, spoil=Handler.answer, tls=None):
        """Passes requests on, without any prefix, and gives the replies to `spoil`."""

        def behave(request):
            path = request.path[request.path.index("/api/") :]
            reply = server.post(
                path, request.body, {"Authorization": request.headers["Authorization"]}
            )
            spoil(request, reply.status, reply.body)

        return self.mock(behave, tls)

    def fails(self, url, args, words, status=1, **options):
        done = self.profdb("--db", url, *args, status=status, **options)
        self.assertIn(words, done.stderr)
        self.assertEqual(done.stdout, "")
        self.assertNotIn(TOKEN, done.stderr)
        self.assertNotRegex(done.stderr, "stored [1-9]")
        return done.stderr

    def all_fail(self, url, words, **options):
        for args in COMMANDS:
            with self.subTest(args[0]):
                self.assertIn(url, self.fails(url, args, words, **options))

    def stored(self):
        return len(self.query("{} | profiles")["rows"])


class Tokens(Failures):
    def test_a_missing_or_wrong_token(self):
        server = self.guarded()
        self.all_fail(server.url, "set $PROFDB_TOKEN", env={"PROFDB_TOKEN": None})
        self.all_fail(server.url, "the token is wrong", env={"PROFDB_TOKEN": TOKEN + "s"})
        self.assertNotIn(TOKEN, server.log)

    def test_the_file_wins_over_the_environment(self):
        url = self.guarded().url
        self.profdb("--token-file=full", "--db", url, "ingest", ONE, env={"PROFDB_TOKEN": "old"})
        self.fails(url, ["stats", "--token-file=missing"], "cannot open missing")
        two_lines = {"PROFDB_TOKEN": f"{TOKEN}\r\nX: y"}
        self.fails(url, ["stats"], "control character", status=2, env=two_lines)

    def test_the_read_token_reads_and_changes_nothing(self):
        url = self.guarded().url
        self.profdb("ingest", ONE)
        self.env["PROFDB_TOKEN"] = READ_TOKEN
        for args in (["diff", "cpu{}", ONE], ["stats"], ["export", "out"], ["delete", "{}"]):
            self.profdb("--db", url, *args)
        self.fails(url, ["ingest", SHOP / "same"], "can only read")
        self.fails(url, ["delete", "{}", "--yes"], "can only read")
        self.write(
            "w.ini",
            "[workload]\nname=w\ncommand=touch ran\n[baseline]\nsubject=a\n[new]\nsubject=b\n",
        )
        self.fails(url, ["ab", "w.ini"], "can only read")
        self.assertFalse((self.dir / "ran").exists())
        self.assertEqual(self.stored(), 1)

    def test_a_server_with_no_token_deletes_nothing(self):
        url = self.serve().url
        self.profdb("--db", url, "ingest", ONE)
        self.assertIn("would delete 1", self.profdb("--db", url, "delete", "{}").stdout)
        self.fails(url, ["delete", "{}", "--yes"], "started with --token-file")
        self.assertEqual(self.stored(), 1)

    def test_a_page_cannot_delete_with_the_password_that_its_browser_keeps(self):
        server = self.guarded("--allow-origin", "*")
        self.profdb("ingest", ONE)
        basic = {"Authorization": "Basic " + base64.b64encode(f":{TOKEN}".encode()).decode()}
        page, body = {"Origin": "https://elsewhere.example", **basic}, '{"selector": "{}"}'
        self.ok(server.post(ROUTE + "count", body, page))
        self.refused(server.post(ROUTE + "delete", body, page), 403, "Bearer")
        self.assertEqual(self.stored(), 1)
        self.ok(server.post(ROUTE + "delete", body, BEARER))
        self.assertEqual(self.stored(), 0)

    def test_a_url_that_may_hold_the_token_is_not_shown(self):
        mock = self.mock(lambda request: request.answer(500))
        for url in (mock.url.replace("//", f"//me:{TOKEN}@"), f"{mock.url}/?token={TOKEN}"):
            for args in COMMANDS:
                self.fails(url, args, "takes no user", status=2)
            self.fails(url, ["compact"], "is local", status=2)
        self.fails("http://", ["stats"], "names no host", status=2)
        self.assertEqual(mock.requests, [])

    def test_a_redirect_is_not_followed(self):
        elsewhere = self.mock(lambda request: request.answer(500))
        target = f"{elsewhere.url}/login?key={TOKEN}"
        mock = self.mock(lambda request: request.answer(307, Location=target))
        self.all_fail(mock.url, f"redirects to {elsewhere.url}/login?key=[token]")
        self.assertEqual(elsewhere.requests, [])

    def test_a_refusal_that_quotes_the_token(self):
        def quote(request):
            said = {"error": {"message": f"no entry for {request.headers['Authorization']}"}}
            request.answer(403, json.dumps(said).encode())

        self.all_fail(self.mock(quote).url, "no entry for Bearer [token]")


class Network(Failures):
    def test_a_server_that_is_down(self):
        with socket.socket() as reserved:
            reserved.bind(("127.0.0.1", 0))
            url = f"http://127.0.0.1:{reserved.getsockname()[1]}"
            self.all_fail(url, "cannot reach the server")
            self.profdb("--db", url, "diff", ONE, ONE)
            self.profdb("--db", url, "ingest", "--dry-run", ONE)

    def test_a_server_that_never_answers(self):
        with socket.create_server(("127.0.0.1", 0)) as silent:
            url = f"http://127.0.0.1:{silent.getsockname()[1]}"
            self.fails(url, ["stats"], "no reply in time", env={"PROFDB_TIMEOUT": "50ms"})
            self.fails(url, ["stats"], "PROFDB_TIMEOUT", status=2, env={"PROFDB_TIMEOUT": "soon"})

    def test_ctrl_c_ends_the_wait(self):
        with socket.create_server(("127.0.0.1", 0)) as silent:
            url = f"http://127.0.0.1:{silent.getsockname()[1]}"
            shell = Terminal(self, ["--db", url, "shell"], {"HOME": str(self.dir)}, 50)
            shell.press("cpu\r")
            with silent.accept()[0]:
                shell.interrupt()
                shell.expect("cancelled")
            shell.expect(PROMPT)

    def test_something_else_is_at_the_address(self):
        for status, words in ((200, "not from profdb"), (404, "no profdb"), (502, "HTTP 502")):
            mock = self.mock(lambda request, status=status: request.answer(status, b"<html>"))
            self.all_fail(mock.url, words)
        self.all_fail(self.mock(lambda request: request.answer(200, b"{}")).url, "not from profdb")

    def test_a_cut_reply(self):
        server = self.guarded()
        self.profdb("ingest", ONE)

        def cut(request, status, body):
            request.answer(status, body[: len(body) // 2], **{"Content-Length": len(body)})

        def cut_unannounced(request, status, body):
            request.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + body[:-1])

        for spoil, words in ((cut, "was cut"), (cut_unannounced, "cut short")):
            self.profdb("ingest", ONE)
            url = self.proxy(server, spoil).url
            self.fails(url, ["query", "cpu", "-o", "top.txt"], words)
            self.assertFalse((self.dir / "top.txt").exists())
            self.fails(url, ["export", "out"], words)
            self.fails(url, ["delete", "{}", "--yes"], "may or may not")

    def test_a_tree_that_does_not_hold_together_is_not_drawn(self):
        server = self.guarded()
        self.profdb("ingest", ONE)
        for depths, words in ((b"[9,", "depth is"), (b"[", "cells is")):

            def spoil(request, status, body, depths=depths):
                spoilt = re.sub(rb'("depth"[^[]*)\[0,', rb"\g<1>" + depths, body)
                request.answer(status, spoilt)

            self.fails(self.proxy(server, spoil).url, ["query", "cpu", "--format=svg"], words)

    def test_an_export_stays_in_its_folder(self):
        self.profdb("ingest", ONE)

        def spoil(request, status, body):
            request.answer(status, body.replace(b'"id":"', b'"id":"/../../'))

        self.fails(self.proxy(self.guarded(), spoil).url, ["export", "out"], "id is")
        self.assertFalse((self.dir / "out").exists())

    def test_an_upload_counts_only_with_its_receipt(self):
        server = self.guarded()
        spoilers = (
            lambda request, body: None,
            lambda request, body: request.answer(504),
            lambda request, body: request.answer(200, b'{"receipts": []}'),
            lambda request, body: request.answer(200, body.replace(b'"id":"', b'"id":"0')),
        )
        for spoiler in spoilers:

            def spoil(request, status, body, spoiler=spoiler):
                if b'"id"' in body:
                    spoiler(request, body)
                else:
                    request.answer(status, body)

            said = self.fails(self.proxy(server, spoil).url, ["ingest", ONE], "may or may not")
            self.assertIn("stored 0 profiles", said)
        self.assertIn("1 duplicate", self.profdb("--db", server.url, "ingest", ONE).stderr)

    def test_an_experiment_with_no_receipt_does_not_claim_that_nothing_was_stored(self):
        def spoil(request, status, body):
            if b'"id"' not in body:
                request.answer(status, body)

        sides = "[baseline]\nsubject=a\n[new]\nsubject=b\n"
        self.write("w.ini", f'[workload]\nname=w\nruns=2\ncommand=cp {ONE} "$PROFILE"\n{sides}')
        said = self.fails(self.proxy(self.guarded(), spoil).url, ["ab", "w.ini"], "may or may not")
        self.assertNotIn("nothing was stored", said)
        self.assertEqual(self.stored(), 4)

    def test_the_limits_of_the_server_hold(self):
        for limit, words in (("--max-body=2k", "--max-body"), ("--max-depth=3", "--max-depth")):
            server = self.guarded(limit)
            flat = self.write("flat.folded", "main;a 1\n")
            self.assertNotIn("may or", self.fails(server.url, ["ingest", flat, ONE], words))
            self.fails(server.url, ["diff", "cpu{}", ONE], words)
            self.assertEqual(self.stored(), 0)

    @needs("openssl")
    def test_certificates(self):
        subprocess.run(
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 "
            "-subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem".split(),
            cwd=self.dir, check=True, capture_output=True,
        )  # fmt: skip
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(self.dir / "cert.pem", self.dir / "key.pem")
        proxy, trusted = self.proxy(self.guarded(), tls=tls), {"SSL_CERT_FILE": "cert.pem"}
        self.fails(proxy.url, ["ingest", ONE], "certificate is not trusted")
        other_name = proxy.url.replace("127.0.0.1", "localhost")
        self.fails(other_name, ["ingest", ONE], "certificate is not trusted", env=trusted)
        self.assertEqual(proxy.requests, [])
        self.profdb("--db", f"{proxy.url}/profdb/", "ingest", ONE, env=trusted)
        self.assertEqual(proxy.requests[-1].path, f"/profdb{ROUTE}write")
        self.assertEqual(self.stored(), 1)


class Routes(Failures):
    def sent_by(self, server, *args):
        proxy = self.proxy(server)
        self.profdb("--db", proxy.url, *args)
        return json.loads(proxy.requests[-1].body)

    def test_the_server_opens_no_path(self):
        server = self.guarded()
        self.profdb("ingest", ONE)
        run = self.sent_by(server, "diff", "cpu{}", ONE)
        self.refused(
            server.post(ROUTE + "run", json.dumps(run | {"files": []}), BEARER), 400, "not sent"
        )
        for route in ("count", "delete", "export"):
            body = json.dumps({"selector": f'"{ONE}"', "after": ""})
            self.refused(server.post(ROUTE + route, body, BEARER), 400, "file")
        self.assertEqual(self.stored(), 1)

    def test_malformed_requests(self):
        server = self.guarded()
        write = self.sent_by(server, "ingest", ONE)
        run = self.sent_by(server, "query", "cpu")
        for route in ("run", "write", "count", "delete", "export"):
            for body in ("", "[]", "{}", "[" * 1000):
                self.refused(server.post(ROUTE + route, body, BEARER), 400)
        for change in ({"shapes": []}, {"shapes": ["raw"] * 7}, {"caution": -1}, {"statement": ""}):
            self.refused(server.post(ROUTE + "run", json.dumps(run | change), BEARER), 400)
        write["profiles"][0]["labels"] = [["added", "later"]]
        self.refused(server.post(ROUTE + "write", json.dumps(write), BEARER), 422, "its id")
        self.assertEqual(self.stored(), 1)
