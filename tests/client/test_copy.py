"""`profdb copy` between folders and servers. tests/clickhouse has the rest."""

import http.server
import subprocess
import threading

from copying import CopyCase
from harness import CORPUS, PROFDB, TIMEOUT, needs_corpus


class Relay(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        proxy, token = self.server, self.headers["Authorization"]
        body = self.rfile.read(int(self.headers["Content-Length"]))
        proxy.tokens.add(token and token.removeprefix("Bearer "))
        reply = proxy.behind.post(self.path, body, {"Authorization": token} if token else {})
        proxy.profiles += body.count(b'"pprof"') + reply.body.count(b'"pprof"')
        proxy.before_reply()
        self.send_response(reply.status)
        self.send_header("Content-Length", len(reply.body))
        self.end_headers()
        self.wfile.write(reply.body)

    def log_message(self, *args):
        pass


class Served(CopyCase):
    def proxy(self, folder, *args):
        """A server, behind a proxy that counts the profiles and notes the tokens that pass."""
        proxy = http.server.HTTPServer(("127.0.0.1", 0), Relay)
        proxy.behind, proxy.tokens, proxy.profiles = self.serve("--db", folder, *args), set(), 0
        proxy.url, proxy.before_reply = f"http://127.0.0.1:{proxy.server_port}", lambda: None
        proxy.handle_error = lambda *args: None  # the client has been killed
        threading.Thread(target=proxy.serve_forever, args=(0.01,)).start()
        self.addCleanup(proxy.server_close)
        self.addCleanup(proxy.shutdown)
        return proxy


class Copy(Served):
    def test_everything_arrives(self):
        one, two = (self.serve("--db", name).url for name in ("one", "two"))
        self.check_everything_arrives("first", one, two, "last")
        for place in "first", "last":
            self.profdb("--db", place, "verify")

    @needs_corpus
    def test_real_profiles_keep_their_ids(self):
        small = [x for x in CORPUS.rglob("*") if x.is_file() and x.stat().st_size < 20000]
        self.profdb("ingest", *small, status=None)
        count = self.json("stats")["profiles"]
        for place in "folder", self.serve("--db", "served").url:
            self.assertEqual(self.copy(self.db, place), (count, 0))
            self.assertEqual(self.rows(place, "{} | profiles"), self.rows(self.db, "{} | profiles"))

    def test_a_later_run_brings_what_is_new_late_or_settled(self):
        self.check_a_later_run("one", "two")
        self.env["PROFDB_TOKEN"] = self.env["PROFDB_DEST_TOKEN"] = "sesame"
        guard = ["--token-file", self.write("token", "sesame")]
        self.check_a_later_run(*(self.serve("--db", x, *guard).url for x in ("three", "four")))

    def test_findings_are_not_told_again(self):
        self.check_findings_are_not_told_again(self.dir / "other")

    def test_roll_ups_are_built(self):
        self.ingest_many(self.db, 100)
        done = self.profdb("copy", "other")
        self.assertEqual(done.stdout, "copied 100 profiles to other; 0 were already there\n")
        built = self.json("--db", "other", "stats")["roll_ups"]
        self.assertEqual(built, self.json("stats")["roll_ups"])
        self.assertGreater(built, 0)

    def test_after_a_kill_only_the_rest_is_read_and_sent(self):
        """They are more than one request can list."""
        self.ingest_many(self.db, 8500)
        source, place = self.proxy(self.db, "--max-result=2M"), self.proxy("other")
        place.before_reply = lambda: place.profiles > 2000 and process.kill()
        process = subprocess.Popen([PROFDB, "--db", source.url, "copy", place.url], env=self.env)
        self.assertEqual(process.wait(TIMEOUT), -9)
        there, place.before_reply = place.profiles, lambda: None
        source.profiles = place.profiles = 0
        self.assertEqual(self.copy(source.url, place.url), (8500 - there, there))
        self.assertEqual([source.profiles, place.profiles], [8500 - there] * 2)
        self.assertEqual(self.copy(self.db, place.url), (0, 8500))
        self.assertEqual(place.profiles, 8500 - there)
        self.assertEqual(self.rows("other", "n | top 1")[0]["self"], sum(range(8501)))

    def test_what_is_refused(self):
        self.profdb("copy", "other", status=1)
        self.ingest_many(self.db, 1)
        (self.dir / "link").symlink_to(self.db)
        url = self.serve().url
        for source, place in (self.db, "db/"), (self.db, "link"), (url, url + "/"):
            self.assertIn(
                "onto itself", self.profdb("--db", source, "copy", place, status=2).stderr
            )
        for place in "", "ftp://host/x", "http://me:hush@host", "clickhouse://me:hush@host/x":
            self.assertNotIn("hush", self.profdb("copy", place, status=2).stderr)
        self.assertIn("many", self.profdb("copy", "many", status=1).stderr)
        self.assertFalse((self.dir / "other").exists())
        self.assertEqual(self.copy(self.db, url), (0, 1))


class Tokens(Served):
    def setUp(self):
        super().setUp()
        self.ingest_many(self.db, 1)
        self.source = self.proxy(self.db, "--token-file", self.write("ours", "ours"))
        self.place = self.proxy("other", "--token-file", self.write("theirs", "theirs"))

    def test_each_of_two_servers_gets_only_its_own(self):
        words = ["--db", self.source.url, "copy", self.place.url]
        for args, env in ([], {"PROFDB_TOKEN": "ours"}), (["--token-file=ours"], {}):
            refusal = self.profdb(*words, *args, env=env, status=1).stderr
            self.assertIn("$PROFDB_DEST_TOKEN", refusal)
            self.profdb(*words, *args, "--dest-token-file=theirs", env=env)
            self.profdb(*words, *args, env=env | {"PROFDB_DEST_TOKEN": "theirs"})
        self.assertEqual([self.source.tokens, self.place.tokens], [{"ours"}, {None, "theirs"}])

    def test_a_lone_server_gets_the_usual_one_unless_that_is_anothers(self):
        self.profdb("copy", self.place.url, "--token-file=theirs")
        self.profdb("copy", self.place.url, env={"PROFDB_TOKEN": "theirs"})
        words = ["--db", self.db, "copy", self.place.url]
        self.profdb(*words, env={"PROFDB_DB": self.place.url, "PROFDB_TOKEN": "theirs"})
        self.profdb(*words, env={"PROFDB_DB": self.source.url, "PROFDB_TOKEN": "ours"}, status=1)
        self.assertEqual(self.place.tokens, {None, "theirs"})

    def test_a_source_does_not_get_the_token_of_the_usual_server(self):
        env = {"PROFDB_DB": self.place.url, "PROFDB_TOKEN": "theirs"}
        words = ["--db", self.source.url, "copy", self.place.url]
        self.assertIn("either server", self.profdb(*words, env=env, status=2).stderr)
        self.profdb(*words, "--token-file=ours", "--dest-token-file=theirs", env=env)
        self.assertEqual([self.source.tokens, self.place.tokens], [{"ours"}, {"theirs"}])
