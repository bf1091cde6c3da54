"""A URL as an operand of `ingest`, and as a side of `diff`."""

from harness import SHOP, needs
from target import TargetCase

ONE = SHOP / "base/01.pb.gz"


def serve_files(request):
    request.answer((SHOP / request.path[1:]).read_bytes())


class Urls(TargetCase):
    def test_a_process_fetched_twice_counts_as_its_increase(self):
        target = self.target()
        urls = [f"{target.url}/debug/pprof/{name}" for name in ("heap", "mutex", "block")]
        self.assertEqual(self.profdb("ingest", *urls).stderr, f"stored 3 profiles in {self.db}\n")
        target.allocated, target.delay = 1300, 1020
        self.profdb("ingest", *urls)
        self.assertEqual(self.total(f'alloc_space{{instance="{target.address}"}}'), 300)
        self.assertEqual((self.total("mutex:delay"), self.total("block:delay")), (20, 20))

    def test_a_file_on_a_web_server_is_read_as_the_file(self):
        url = self.target(serve_files).url
        self.profdb("ingest", ONE)
        self.assertIn("1 duplicate", self.profdb("ingest", f"{url}/base/01.pb.gz").stderr)
        fetched = self.json("diff", f"{url}/base/01.pb.gz", f"{url}/slower/01.pb.gz")
        self.assertEqual(fetched["rows"], self.json("diff", ONE, SHOP / "slower/01.pb.gz")["rows"])

    def test_failures_name_the_url_and_the_cause(self):
        elsewhere = self.target()
        for behave, words in (
            (lambda r: r.answer(b"Unknown profile\n", 404), "HTTP 404: Unknown profile"),
            (lambda r: r.answer(b"", 401), "it may need a token"),
            (lambda r: r.answer(b"\n<!DOCTYPE html>\n<p>total 3\n"), "an HTML page"),
            (lambda r: r.answer(b"", 302, Location=elsewhere.url), "not followed"),
            (lambda r: r.answer(b"", 302, Location="/again"), "not followed"),
            (lambda r: r.answer(b"a;b 1\n" * 2000), "--max-unpacked"),
            (lambda r: r.answer(b"a;b 1\n", **{"Content-Length": 99}), "was cut"),
        ):
            url = self.target(behave).url + "/debug/pprof/heap"
            for command in (["ingest", url], ["diff", url, url]):
                said = self.profdb(*command, "--max-unpacked", "8k", status=1).stderr
                self.assertRegex(said, f"{url}: .*{words}")
        self.assertEqual(elsewhere.requests, [])
        silent = self.target(lambda r: r.hang()).url
        said = self.profdb("ingest", silent, env={"PROFDB_TIMEOUT": "50ms"}, status=1).stderr
        self.assertIn("no reply in time", said)

    def test_a_password_is_refused_and_not_shown(self):
        target = self.target()
        url = f"http://me:hunter2@{target.address}/debug/pprof/heap"
        for command in (["ingest", url], ["diff", ONE, url]):
            self.assertNotIn("hunter2", self.profdb(*command, status=2).stderr)
        self.assertEqual(target.requests, [])

    @needs("openssl")
    def test_tls_a_token_and_a_redirect_within_the_server(self):
        def behave(request):
            if request.path == "/old":
                request.answer(b"moved", 301, Location="/debug/pprof/profile")
            else:
                request.answer_as_go()

        target = self.target(behave, self.tls())
        command = ["ingest", f"{target.url}/old", "--url-token-file", self.write("t", "sesame\n")]
        self.assertIn("not trusted", self.profdb(*command, status=1).stderr)
        self.profdb(*command, env={"SSL_CERT_FILE": "cert.pem", "PROFDB_TOKEN": "another"})
        sent = [request.headers["Authorization"] for request in target.requests]
        self.assertEqual(sent, ["Bearer sesame"] * 2)
        self.assertEqual(self.total("cpu"), 10**9)

    def test_only_the_client_fetches(self):
        target, server = self.target(serve_files), self.serve()
        url = f"{target.url}/slower/01.pb.gz"
        self.profdb("ingest", ONE)
        for statement in (f'"{url}" | top', f'diff cpu vs "{url}"'):
            self.refused(server.get("/api/query", q=statement), 400, "cannot be read over HTTP")
        self.assertEqual(target.requests, [])
        remote = self.json("--db", server.url, "diff", "cpu{}", url)
        self.assertEqual(len(target.requests), 1)
        self.assertEqual(remote["rows"], self.json("diff", "cpu{}", url)["rows"])
