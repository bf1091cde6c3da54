"""`serve --scrape`, against mock targets. tests/interop/test_scrape_go.py has real ones."""

import gzip
import html
import json
import re
import signal
import socket

from harness import needs
from server import wait_until
from target import TargetCase

KINDS = {"profile", "heap", "goroutine", "mutex", "block"}


def series(server, name, **wanted):
    """The labels of a metric's series that have these, each with its `value`."""
    lines = re.findall(rf"^profdb_{name}{{(.*)}} (\d+)$", server.get("/metrics").text, re.M)
    found = [
        {**dict(re.findall(r'(\w+)="((?:[^"\\]|\\.)*)"', labels)), "value": int(value)}
        for labels, value in lines
    ]
    return [labels for labels in found if wanted.items() <= labels.items()]


def endless(request):
    request.send_response(200)
    request.end_headers()
    while True:
        request.wfile.write(bytes(65536))


class Scrape(TargetCase):
    def scrape(self, *sources, more=()):
        flags = [word for source in sources for word in ("--scrape", source)]
        return self.serve(*flags, "--scrape-interval", "1s", *more)

    def discover(self, *groups):
        self.write("new.json", json.dumps(groups)).replace(self.dir / "targets.json")
        return "targets.json"

    def await_up(self, server, target):
        wait_until(lambda: {r.name for r in target.requests} >= KINDS, "each profile's request")
        wait_until(lambda: series(server, "scrape_up", target=target.url, value=1), "it to be up")

    def await_total(self, selector, expected):
        wait_until(lambda: self.total(selector) == expected, f"{selector} to be {expected}")

    def test_every_profile_and_counters_across_both_restarts(self):
        target = self.target()
        server = self.scrape(target.address)
        both = f'{{service="{target.address}", instance="{target.address}"}}'
        for kind in ("alloc_space", "mutex:delay", "block:delay", "goroutine", "cpu"):
            wait_until(lambda kind=kind: self.total(kind + both) is not None, kind)
        self.assertEqual(self.total("goroutine"), 7)
        self.assertEqual(self.total("inuse_space"), 64)
        self.assertEqual(self.total("cpu") % 10**9, 0)
        self.assertIn("/debug/pprof/profile?seconds=1", [r.path for r in target.requests])

        server.stop(signal.SIGKILL)
        target.allocated, target.delay = 1300, 1020
        self.scrape(target.address)
        self.await_total("alloc_space", 300)
        self.await_total("mutex:delay", 20)
        self.await_total("block:delay", 20)
        target.allocated = 50
        self.await_total("alloc_space", 350)

    def test_bad_targets_show_their_causes_and_harm_no_other(self):
        elsewhere, good, unheard = self.target(), self.target(), socket.socket()
        self.addCleanup(unheard.close)
        unheard.bind(("127.0.0.1", 0))
        bomb = gzip.compress(bytes(4 << 20))
        cases = [
            (lambda r: r.answer(b"<html>log in</html>"), "content", "an HTML page"),
            (lambda r: r.answer(b"status 200\n"), "content", "text, not a profile: status 200"),
            (lambda r: r.answer(b""), "content", "nothing, not a profile"),
            (lambda r: r.answer(b"busy <b>\n", 500), "status", "HTTP 500: busy <b>"),
            (lambda r: r.answer(b"", 302, Location=elsewhere.url), "redirect", elsewhere.url),
            (lambda r: r.answer(bomb), "size", "--max-unpacked"),
            (lambda r: r.answer(b"<html>" if "heap" in r.path else b""), "content", "a profile"),
            (endless, "size", "--max-body"),
        ]
        targets = [self.target(behave) for behave, _, _ in cases]
        expected = {target.address: case[1:] for target, case in zip(targets, cases)}
        expected[f"127.0.0.1:{unheard.getsockname()[1]}"] = ("connection", "cannot reach")
        stuck = self.target(lambda r: r.hang())
        limits = ["--max-body", "1M", "--max-unpacked", "1M", "--scrape-timeout", "1h"]
        server = self.scrape(*expected, stuck.address, good.address, more=limits)

        wait_until(lambda: len(series(server, "scrape_failing")) == 5 * len(expected), "failures")
        self.await_up(server, good)
        page = self.ok(server.get("/targets")).text
        self.assertNotIn("<b>", page)
        self.assertIn("<strong>heap:</strong> it answers with an HTML page", page)
        for address, (cause, words) in expected.items():
            failing = series(server, "scrape_failing", instance=address)
            self.assertEqual({labels["cause"] for labels in failing}, {cause}, words)
            self.assertTrue(series(server, "scrape_up", instance=address, value=0))
            self.assertRegex(html.unescape(page), f"down.*{address}.*{words}")
            (line,) = [line for line in server.log.splitlines() if f"{address}/debug" in line]
            self.assertIn(words, line)
        self.assertIsNone(self.total(f'cpu{{instance!="{good.address}"}}'))
        self.assertEqual(elsewhere.requests, [])

        targets[0].behave = None
        self.await_up(server, targets[0])
        wait_until(lambda: re.search(f"{targets[0].address}.* works again", server.log), "the log")
        self.assertLessEqual(len(stuck.requests), len(KINDS))

    def test_one_slow_profile_leaves_the_targets_others(self):
        target = self.target(lambda r: r.hang() if r.name == "heap" else r.answer_as_go())
        server = self.scrape(target.address, more=["--scrape-timeout", "500ms"])
        wait_until(lambda: series(server, "scrape_failing", profile="heap", cause="timeout"), "it")
        wait_until(lambda: "partly up" in server.get("/targets").text, "the page")
        self.assertIn("no reply in time", server.log)
        wait_until(lambda: sum(r.name == "heap" for r in target.requests) > 1, "another try")

    def test_a_file_of_targets_is_read_again(self):
        first, second, third = self.target(), self.target(), self.target()
        shop = {"targets": [first.address], "labels": {"job": "shop", "zone": "a", "__meta": "x"}}
        server = self.scrape(self.discover(shop, shop))
        self.await_total(f'goroutine{{service="shop", instance="{first.address}", zone="a"}}', 7)
        self.assertEqual(server.metric("scrape_targets"), 1)
        self.assertNotIn("__meta", self.profdb("query", "{} | labels").stdout)

        self.write("targets.json", '[{"targets": [')
        server.wait_for("scrape_bad_files", 1)
        self.assertRegex(server.get("/targets").text, "targets.json: .*line 1")
        self.assertEqual(server.metric("scrape_targets"), 1)

        second.allocated = 5000
        odd = {"service": 'a"<i>\\', "instance": "same"}
        self.discover({"targets": [second.address, third.url], "labels": odd})
        self.await_up(server, second)
        self.await_up(server, third)
        self.assertEqual(len(series(server, "scrape_up", service='a\\"<i>\\\\')), 2)
        self.assertEqual(series(server, "scrape_up", service="shop"), [])
        self.assertNotIn("<i>", server.get("/targets").text)
        self.assertIn("2 added, 1 removed", server.log)
        self.assertIn("targets.json can be read again", server.log)
        # Taken for one process, these two would rise and fall for ever.
        self.await_total('alloc_space{instance="same"}', 0)

    @needs("openssl")
    def test_tls_and_a_token_that_changes(self):
        def behave(request):
            if request.headers["Authorization"] == "Bearer new-secret":
                request.answer_as_go()
            else:
                request.answer(f"bad: {request.headers['Authorization']}".encode(), 401)

        untrusted, target = self.target(tls=self.tls()), self.target(behave, self.tls())
        self.env["SSL_CERT_FILE"] = "cert.pem"
        group = {"targets": [untrusted.address], "labels": {"__scheme__": "https"}}
        token = ["--scrape-token-file", self.write("token", "old-secret")]
        server = self.scrape(f"{target.url}/debug/pprof/", self.discover(group), more=token)
        wait_until(lambda: series(server, "scrape_failing", status="401"), "a refusal")
        wait_until(lambda: series(server, "scrape_failing", cause="tls"), "distrust")
        self.assertNotIn("secret", server.log + server.get("/targets").text)
        self.write("token", "new-secret")
        self.await_up(server, target)
        self.assertEqual(untrusted.requests, [])

    def test_the_servers_own_token_guards_the_page_and_goes_to_no_target(self):
        target = self.target()
        self.env["PROFDB_TOKEN"] = "mine"
        server = self.scrape(target.address, more=["--token-file", self.write("token", "mine")])
        self.refused(server.get("/targets"), 401)
        wait_until(lambda: target.requests, "a request")
        self.assertIsNone(target.requests[0].headers["Authorization"])

    def test_a_server_with_no_targets_says_how_to_get_some(self):
        self.assertIn("--scrape HOST:PORT", self.ok(self.serve().get("/targets")).text)

    def test_bad_usage(self):
        def refused(words, *args):
            said = self.profdb("serve", "--listen", "127.0.0.1:0", *args, status=2).stderr
            self.assertIn(words, said)
            self.assertNotIn("hunter2", said)

        refused("there is no file 'none.json'", "--scrape", "none.json")
        refused("is not HOST:PORT", "--scrape", "127.0.0.1:port")
        refused("http or https", "--scrape", "ftp://127.0.0.1:0")
        refused("no user or password", "--scrape", "me:hunter2@127.0.0.1:0")
        refused("needs --scrape", "--scrape-interval", "5s")
        refused("from 1s", "--scrape", self.discover(), "--scrape-interval", "10ms")
        for text, words in (
            ("- targets: []", "must be JSON"),
            ('[{"target": []}]', 'group 1: "target" is neither'),
            ('[{}, {"targets": [6060]}]', "group 2: target 1 is not a string"),
            ('[{"labels": {"a": []}}]', 'the label "a"'),
        ):
            refused(words, "--scrape", self.write("bad.json", text))
        self.assertFalse(self.db.exists())
