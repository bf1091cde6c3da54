"""Our own routes."""

import gzip
import json
import re
from concurrent.futures import ThreadPoolExecutor

from harness import ROOT
from server import ServerCase, multipart, pprof

STACKS = "main;parse 30\nmain;run;hash 10\n"


class Api(ServerCase):
    def setUp(self):
        super().setUp()
        self.server = self.serve()

    def ingest(self, body=STACKS, **parameters):
        parameters = {"label": "service=shop", "time": "2026-01-02T03:04:05Z", **parameters}
        return self.ok(self.server.post("/api/ingest", body, **parameters)).json

    def selves(self, result):
        return {row["name"]: row["self"] for row in result["rows"] if row["self"]}

    def test_an_upload_is_stored_once_and_seen_by_other_processes(self):
        first = self.ingest(label=["service=shop", "note=a=b c"])
        self.assertRegex(first["id"], "^[0-9a-f]{32}$")
        self.assertEqual((first["time"], first["duplicate"]), ("2026-01-02T03:04:05Z", False))
        self.assertEqual(first["labels"], {"service": "shop", "note": "a=b c"})
        again = self.ingest(gzip.compress(STACKS.encode()), label=["service=shop", "note=a=b c"])
        self.assertEqual(again, first | {"duplicate": True})
        self.assertEqual(self.selves(self.query("{} | top")), {"parse": 30, "hash": 10})

    def test_what_another_process_ingests_is_served(self):
        self.profdb("ingest", "-", stdin=STACKS)
        self.assertEqual(self.selves(self.server.query("{}")), {"parse": 30, "hash": 10})

    def test_upload_options(self):
        self.ingest(format="folded", hz="100")
        self.ingest(**{"as": "alloc_space:bytes"})
        self.assertEqual(self.server.query("cpu")["set"]["total"], 400_000_000)
        self.assertEqual(self.server.query("alloc_space")["unit"], "bytes")

    def test_bad_uploads(self):
        def post(body=STACKS, headers=None, **parameters):
            return self.server.post("/api/ingest", body, headers, **parameters)

        self.refused(post(b""), 422, "empty")
        self.refused(post(b"\x00\x01\x02" * 50), 422, "not a profile")
        self.refused(post(gzip.compress(STACKS.encode())[:-9]), 422, "cut off")
        self.refused(post(label="service"), 400, "NAME=VALUE")
        self.refused(post(label=["a=1", "a=2"]), 400, "two values")
        self.refused(post(service="shop"), 400, "unknown parameter 'service'")
        self.refused(post(time="noon"), 400, "time: ")
        self.refused(post(format="xml"), 400, "unknown format")
        self.refused(post(hz="fast"), 400, "hz")
        self.refused(post(**{"as": "bytes"}), 400, "TYPE:UNIT")
        self.refused(post(*multipart(file=STACKS)), 415, "--data-binary")
        self.assertEqual(self.server.query("{} | profiles")["rows"], [])

    def test_every_format_gives_what_the_command_gives(self):
        self.ingest()
        types = {"json": "application/json", "csv": "text/csv", "svg": "image/svg+xml"}
        for name in ("json", "text", "csv", "markdown", "folded", "pprof", "svg", "html"):
            with self.subTest(name):
                answer = self.ok(self.server.get("/api/query", q="{}", format=name))
                self.assertIn(types.get(name, "/"), answer.headers["Content-Type"])
                self.assertIn("sandbox", answer.headers["Content-Security-Policy"])
                printed = self.profdb("query", "{}", "--format", name, binary=True).stdout
                self.assertEqual(answer.body, printed)

    def test_statements_come_as_q_a_body_or_a_form(self):
        self.ingest()
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        text = '{service="shop"} | focus "pa+rse"'
        expected = self.server.query(text)
        self.assertEqual(self.selves(expected), {"parse": 30})
        self.assertEqual(self.server.post("/api/query", text).json, expected)
        self.assertEqual(self.server.post("/api/query", text, form).json, expected)
        encoded = "format=json&q=%7Bservice%3D%22shop%22%7D+%7C+focus+%22pa%2Brse%22"
        self.assertEqual(self.server.post("/api/query", encoded, form).json, expected)
        self.refused(self.server.post("/api/query", text, q=text), 400, "not both")

    def test_a_script_gives_a_line_for_each_result(self):
        self.ingest()
        script = "let s = {service=shop}; s | top 1; s | types"
        lines = self.server.get("/api/query", q=script).text.splitlines()
        self.assertEqual([json.loads(line)["view"] for line in lines], ["top", "types"])
        self.refused(self.server.get("/api/query", q=script, format="svg"), 400, "one svg result")

    def test_parameters_type_and_now(self):
        self.ingest(pprof(["alloc_objects:count", "alloc_space:bytes"], [("a", [2, 64])]))

        def ask(name, **more):
            return self.server.get("/api/query", q="{service=$s}[1h]", **{"set.s": name}, **more)

        now = "2026-01-02T04:00Z"
        self.assertEqual(ask("shop", now=now, type="alloc_objects").json["set"]["total"], 2)
        self.assertEqual(ask("shop", now=now, type="alloc_space").json["set"]["total"], 64)
        self.refused(ask("shop", now="2026-01-02T05:00Z"), 404)
        self.refused(ask('shop"} | types #', now=now), 404)

    def test_colours(self):
        self.ingest(label="v=1")
        self.ingest("main;parse 3000\nmain;run;hash 9000\n", label="v=2")
        text = "diff {v=1} vs {v=2} | scale share"
        svg = self.server.get("/api/query", q=text, format="svg", palette="green", colour_noise=1)
        flags = ["--format", "svg", "--palette", "green", "--colour-noise"]
        self.assertEqual(svg.text, self.profdb("query", text, *flags).stdout)
        self.assertNotEqual(svg.text, self.server.get("/api/query", q=text, format="svg").text)

    def test_a_format_with_no_place_for_warnings_has_them_as_headers(self):
        self.ingest(label="region=eu")
        answer = self.server.get("/api/query", q='{regoin!=eu} | hide "a\\nb"', format="csv")
        self.assertEqual(
            answer.headers.get_all("Profdb-Warning"),
            [
                "no profile has a label 'regoin'; did you mean 'region'?",
                'no frame matches "a\\nb"',
            ],
        )

    def test_bad_queries(self):
        self.ingest()
        error = self.refused(self.server.get("/api/query", q="{}\n| top by"), 400).json["error"]
        self.assertEqual((error["line"], error["column"]), (2, 9))
        error = self.refused(self.server.get("/api/query"), 400, "no statement").json["error"]
        self.assertEqual((error["line"], error["column"]), (None, None))
        self.refused(self.server.get("/api/query", q="{service=other}"), 404)
        for name in ("format", "palette", "colour_noise", "now", "set.1 2"):
            self.refused(self.server.get("/api/query", q="{}", **{name: "odd"}), 400, name)

    def test_no_statement_touches_a_file(self):
        self.ingest()
        mine, out = self.write("mine.folded", STACKS), self.dir / "out.json"
        for text in (f'"{mine}"', f'diff {{}} vs "{mine}"', f'let f = "{mine}"; f | top'):
            self.refused(self.server.get("/api/query", q=text), 400, "files cannot be read")
        self.refused(self.server.get("/api/query", q=f'{{}} > "{out}"'), 400, "redirected")
        self.assertFalse(out.exists())
        offered = self.server.get("/api/complete", q=f'"{mine}" | focus "pa').json
        self.assertEqual(offered["items"], [])

    def test_completion(self):
        self.ingest()
        offered = self.server.get("/api/complete", q="{serv} | top", at=5).json
        self.assertEqual((offered["from"], offered["to"], offered["truncated"]), (1, 5, False))
        self.assertIn(("service", "label"), [(i["label"], i["kind"]) for i in offered["items"]])
        offered = self.server.get("/api/complete", q="{service=").json
        self.assertEqual([item["text"] for item in offered["items"]], ['"shop"'])
        self.refused(self.server.get("/api/complete", q="{", at=2), 400, "past the end")
        self.refused(self.server.get("/api/complete", q="{", at=-1), 400, "whole number")

    def test_a_statement_in_parts(self):
        text = r"""diff cpu{service_name="é|\"", n>2}[1h] offset 1d vs {}[now-1d .. "now"] | focus 'a|b' | top # x|y"""
        parts = self.ok(self.server.get("/api/parse", q=text)).json
        self.assertEqual(self.server.request("POST", "/api/parse", body=text.encode()).json, parts)
        self.assertEqual(parts["source"]["keyword"], "diff")
        baseline, new = parts["source"]["selectors"]
        matchers = [(m["label"], m["operator"], m["value"]) for m in baseline["matchers"]]
        self.assertEqual(matchers, [("service", "=", 'é|"'), ("n", ">", "2")])
        keys = ("text", "duration", "start", "end", "offset")
        self.assertEqual(
            [[side["range"][key] for key in keys] for side in (baseline, new)],
            [
                ["[1h] offset 1d", "1h", "", "", "1d"],
                ['[now-1d .. "now"]', "", "now-1d", "now", ""],
            ],
        )
        stages = [(s["text"], s["name"], s["role"], s["arguments"]) for s in parts["stages"]]
        self.assertEqual(
            stages, [("focus 'a|b'", "focus", "stage", ["a|b"]), ("top", "top", "view", [])]
        )
        for span in (parts["source"], new, *baseline["matchers"], *parts["stages"]):
            self.assertEqual(text.encode()[span["from"] : span["to"]].decode(), span["text"])

    def test_what_does_not_parse_is_still_cut_into_stages(self):
        for source in ("", "cpu{oops}", "cpu; wall", "let a = cpu", 'cpu > "file"', "cpu{"):
            parts = self.ok(self.server.get("/api/parse", q=f"{source} || nonsense 1 |")).json
            self.assertEqual((parts["source"]["text"], parts["source"]["selectors"]), (source, []))
            self.assertEqual(
                [(s["text"], s["role"]) for s in parts["stages"]], [("nonsense 1", "")]
            )

    def test_parts_leave_out_a_last_semicolon_and_say_what_is_wrong(self):
        parts = self.ok(self.server.get("/api/parse", q="cpu | top 5; # note")).json
        self.assertEqual([stage["text"] for stage in parts["stages"]], ["top 5"])
        self.assertEqual((parts["statements"], parts["error"]), (1, None))
        error = self.ok(self.server.get("/api/parse", q="cpu | tpo")).json["error"]
        self.assertEqual((error["line"], error["column"]), (1, 7))
        self.assertIn("did you mean 'top'", error["message"])

    def test_pages(self):
        page = self.ok(self.server.get("/"))
        self.assertIn("text/html", page.headers["Content-Type"])
        self.assertIn("default-src 'none'", page.headers["Content-Security-Policy"])
        self.assertEqual(page.headers["X-Content-Type-Options"], "nosniff")
        self.assertEqual(self.server.get("/diff", q="x").body, page.body)
        for path in re.findall(r'(?:src|href)="(static/[^"]+)"', page.text):
            self.ok(self.server.get("/" + path))
        cached = self.server.get("/", {"If-None-Match": page.headers["ETag"]})
        self.assertEqual((cached.status, cached.body), (304, b""))
        self.ok(self.server.get("/", {"If-None-Match": '"older"'}))
        self.assertEqual(self.server.request("HEAD", "/").headers["ETag"], page.headers["ETag"])

    def test_other_paths_and_methods(self):
        for path in ("/nowhere", "/static/none.js", "/static/../db/data.mdb", "/ready%00"):
            self.refused(self.server.get(path), 404)
        self.assertEqual(self.refused(self.server.get("/api/ingest"), 405).headers["Allow"], "POST")
        self.refused(self.server.request("DELETE", "/api/query"), 405)

    def test_metrics(self):
        self.assertEqual(self.server.get("/ready").text, "ready\n")
        self.ingest()
        self.ingest()
        self.assertEqual(self.server.metric("profiles_stored_total"), 1)
        self.assertEqual(self.server.metric("profiles_duplicate_total"), 1)
        self.server.wait_for('requests_total{route="/api/ingest",status="200"}', 2)
        self.server.wait_for('request_seconds_bucket{route="/api/ingest",le="+Inf"}', 2)
        for line in self.server.get("/metrics").text.splitlines():
            self.assertRegex(line, r"^(# (HELP|TYPE) profdb_\w+ .+|profdb_\w+(\{.*\})? [\d.]+)$")

    def test_concurrent_writes_and_retries_store_each_profile_once(self):
        def send(number):
            self.server.query("{} | types")
            return self.ingest(f"main;work{number // 2} {number // 2 + 1}\n")

        with ThreadPoolExecutor(16) as pool:
            receipts = list(pool.map(send, range(80)))
        self.assertEqual(sum(not receipt["duplicate"] for receipt in receipts), 40)
        stored = self.query("{} | profiles")
        self.assertEqual({row["id"] for row in stored["rows"]}, {r["id"] for r in receipts})
        self.assertEqual(stored["set"]["total"], 40 * 41 // 2)

    def test_a_query_takes_the_options_of_the_command(self):
        self.ingest_shop("base", "same")
        diff = 'diff cpu{arm="base"} vs cpu{arm="same"}'
        for percent, verdict in ((50, "unchanged"), (0.6, "inconclusive")):
            result = self.ok(
                self.server.get("/api/query", q=diff, explain=1, detectable=percent)
            ).json
            self.assertEqual(result["verdict"], verdict)
            self.assertIn("select", [step["name"] for step in result["explain"]])
        for name in ("explain", "detectable", "counters"):
            self.refused(self.server.get("/api/query", q=diff, **{name: "-1"}), 400, name)

    def test_a_form_with_a_nul_is_not_cut_short(self):
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        self.refused(self.server.post("/api/query", "q=cpu\0|top+1", form), 400, "NUL")

    def test_the_openapi_file_matches_the_routes(self):
        text = (ROOT / "docs/openapi.yaml").read_text()
        operations = [
            (path, method.upper())
            for path, block in re.findall(r"^  (/\S*):\n((?:    .*\n|\n)+)", text, re.M)
            for method in re.findall(r"^    (get|post):", block, re.M)
        ]
        table = (ROOT / "cli/http/routes/routes.c").read_text()
        ours = [
            (path, method)
            for path, methods in re.findall(r'{"(.*)", (.*), HTTP_API, (?!api_page)', table)
            for method in re.findall("GET|POST", methods)
        ]
        self.assertIn(("/api/query", "POST"), ours)
        self.assertCountEqual(operations, ours)
        for path, method in operations:
            self.assertNotIn(self.server.request(method, path).status, (404, 405), path)
