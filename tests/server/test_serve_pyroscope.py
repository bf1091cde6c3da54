"""Pyroscope's routes, on data small enough to add up by hand. Real clients are in tests/interop."""

import base64
import gzip
import json

from harness import CORPUS, ROOT, needs_corpus
from server import PUSH, QUERIER, ServerCase, message, multipart, pprof, push_request

CPU = "process_cpu:cpu:nanoseconds:cpu:nanoseconds"
OBJECTS = "memory:alloc_objects:count::"
T = 1_767_225_600  # 2026-01-01T00:00:00Z
RANGE = {"start": (T - 1000) * 1000, "end": (T + 1000) * 1000}
UTF8 = {"Accept": "application/json; allow-utf8-labelnames=true"}


def cpu_profile(*samples, seconds=T):
    return pprof(["cpu:nanoseconds"], samples or [("main;work", [7])], seconds)


def levels(graph, width=4):
    """Each node's numbers, then its name."""
    return [
        [
            (*map(int, values[at : at + width - 1]), graph["names"][int(values[at + width - 1])])
            for at in range(0, len(values), width)
        ]
        for values in (x["values"] if isinstance(x, dict) else x for x in graph["levels"])
    ]


class PyroscopeCase(ServerCase):
    def setUp(self):
        super().setUp()
        self.server = self.serve()

    def post(self, name, body, headers=None, at=T, **more):
        return self.server.post("/ingest", body, headers, name=name, **{"from": at}, **more)

    def ingest(self, *args, **more):
        self.assertEqual(self.ok(self.post(*args, **more)).body, b"")

    def call(self, method, headers=None, **fields):
        return self.ok(self.server.call(method, fields, headers)).json

    def profiles(self):
        return self.server.query("{} | profiles")["rows"]

    def types(self):
        return [kind["ID"] for kind in self.call("ProfileTypes").get("profileTypes", [])]

    def flame(self, kind=OBJECTS, selector="{}", **more):
        fields = {"profileTypeID": kind, "labelSelector": selector, **RANGE, **more}
        return self.call("SelectMergeStacktraces", **fields)["flamegraph"]

    def total(self, *args, **more):
        return int(self.flame(*args, **more).get("total", 0))


class Writes(PyroscopeCase):
    def test_folded_counts_are_ticks_at_the_sample_rate(self):
        name = "shop{ region = eu , a=b=c d,__session_id__=1}"
        self.ingest(name, "a;b c 3\r\n\na 1\n", until=T + 10)
        self.ingest("fast", "a 3\n", sampleRate=1000)
        self.ingest("raw.wall", "a 3\n", sampleRate=0)
        self.assertEqual(self.types(), [CPU, "wall:samples:count::"])
        (row,) = self.server.query("cpu{service=shop} | profiles")["rows"]
        labels = {"service": "shop", "region": "eu", "a": "b=c d", "pyroscope_spy": "unknown"}
        self.assertEqual((row["labels"], row["total"], row["duration"]), (labels, 4e7, 1e10))
        self.assertEqual(self.total(CPU, '{service_name="fast"}'), 3e6)
        self.assertIn("b c", self.flame(CPU)["names"])

    def test_the_suffix_gives_the_type(self):
        expected = {
            "inuse_space": "memory:inuse_space:bytes::",
            "mutex_duration": "mutex:delay:nanoseconds::",
            "lock_duration": "block:delay:nanoseconds::",
            "goroutines": "goroutine:goroutines:count::",
        }
        for suffix, kind in expected.items():
            self.ingest(f"my.app.{suffix}", "a 5\n")
            self.assertEqual(self.total(kind, '{service_name="my.app"}'), 5)
        self.assertCountEqual(self.types(), expected.values())

    def test_service_name_and_reserved_names(self):
        self.ingest("app.alloc_objects{service_name=shop,service=db,id=7}", "a 1", spyName="rbspy")
        labels = {"app_name": "app", "exported_service": "db", "exported_id": "7"}
        labels |= {"service": "shop", "pyroscope_spy": "rbspy"}
        self.assertEqual(self.profiles()[0]["labels"], labels)
        self.assertEqual(self.total(selector='{service_name="shop",service="db",id="7"}'), 1)

    def test_sample_labels_follow_the_same_rules(self):
        own = {"service": "db", "service_name": "other", "__session_id__": "s"}
        profile = cpu_profile(("a", [1], own), ("b", [2]))
        self.ingest("app", profile, format="pprof")
        labels = {"__name__": "process_cpu", "service_name": "app"}
        self.ok(self.server.call(PUSH, push_request((labels, profile))))
        self.assertEqual(self.total(CPU, '{service_name="app",service="db"}'), 2)
        self.assertEqual(self.total(CPU, '{service_name="app"}'), 6)
        names = self.call("LabelNames")["names"]
        self.assertEqual(names[7:], ["pyroscope_spy", "service", "service_name"])

    def test_lines(self):
        self.ingest("app.alloc_objects", "a;b 2\n\na;b 2\na\n", format="lines")
        self.assertEqual(levels(self.flame())[1:], [[(0, 3, 1, "a")], [(1, 2, 2, "b 2")]])

    def test_speedscope(self):
        profile = {"type": "sampled", "name": "p", "unit": "none", "startValue": 0, "endValue": 5}
        file = {
            "$schema": "https://www.speedscope.app/file-format-schema.json",
            "shared": {"frames": [{"name": "a"}, {"name": "b"}]},
            "profiles": [profile | {"samples": [[0], [0, 1]], "weights": [2, 3]}],
        }
        self.ingest("ticks", json.dumps(file), format="speedscope")
        file["profiles"][0]["unit"] = "milliseconds"
        self.ingest("timed", json.dumps(file), format="speedscope")
        self.assertEqual(self.total(CPU, '{service_name="ticks"}'), 50e6)
        self.assertEqual(self.total(CPU, '{service_name="timed"}'), 5e6)

    def test_times_in_any_form_and_order(self):
        forms = [f"{T + 4}000000000", f"{T + 3}000000", f"{T + 2}000", "1_767_225_601", "20260101"]
        for form in (*forms, "86400"):
            self.ingest("app", "a 1", at=form)
        self.assertEqual(
            [row["time"] for row in self.profiles()],
            [f"2026-01-01T00:00:0{n}Z" for n in (4, 3, 2, 1, 0)] + ["1970-01-02T00:00:00Z"],
        )
        self.ingest("recent", "a 1", at="now-90min")
        self.assertEqual(self.server.query("{}[now-99m .. now-89m]")["set"]["profiles"], 1)

    def test_pprof_keeps_its_time_and_its_whole_name(self):
        self.ingest("my.app", gzip.compress(cpu_profile(seconds=T + 5)), format="pprof")
        self.ingest("my.app", cpu_profile(seconds=0), format="pprof")
        self.assertEqual(
            [(row["time"], row["labels"]["service"], row["total"]) for row in self.profiles()],
            [("2026-01-01T00:00:05Z", "my.app", 7), ("2026-01-01T00:00:00Z", "my.app", 7)],
        )

    def test_a_clock_that_counts_from_boot_gives_way_to_from(self):
        for uptime in (5, 1200, 15 * 86400):
            self.ingest(f"up{uptime}", cpu_profile(seconds=uptime), format="pprof")
        self.assertEqual([row["time"] for row in self.profiles()], ["2026-01-01T00:00:00Z"] * 3)

    def test_display_names_tell_block_from_mutex(self):
        kinds = ["contentions:count", "delay:nanoseconds"]
        profile = gzip.compress(pprof(kinds, [("a", [1, 9])], T, "contentions:count"))
        for family in ("block", "mutex"):
            config = json.dumps({"contentions": {"display-name": f"{family}_count"}})
            self.ingest("app", *multipart(profile=profile, sample_type_config=config))
            self.assertEqual(self.total(f"{family}:delay:nanoseconds:contentions:count"), 9)

    @needs_corpus
    def test_jfr_with_its_labels(self):
        recording = (CORPUS / "jfr/context-id.jfr.gz").read_bytes()
        pairs = message((1, message((1, 1), (2, 2))))
        labels = message(
            *((1, message((1, context), (2, pairs))) for context in range(1, 5000)),
            (2, message((1, 1), (2, "tenant"))),
            (2, message((1, 2), (2, "acme"))),
        )
        self.ingest("j", *multipart(jfr=recording, labels=gzip.compress(labels)), format="jfr")
        self.ingest("bare", gzip.decompress(recording), format="jfr", sampleRate=50)
        self.assertGreater(self.total(CPU, '{tenant="acme"}'), 0)
        at_100, at_50 = (self.total(CPU, f'{{service_name="{x}"}}') for x in ("j", "bare"))
        self.assertEqual(at_100, 2188 * 10**7)  # the file's interval, whatever the rate sent
        self.assertEqual(at_50, at_100)
        dangling = multipart(jfr=recording, labels=message((1, message((1, 1), (2, pairs)))))
        self.refused(self.post("j", *dangling, format="jfr"), 422, "no string 1")

    def test_a_retry_stores_nothing_twice(self):
        for session in ("a", "b"):
            self.ingest(f"app{{__session_id__={session}}}", *multipart(profile=cpu_profile()))
            labels = {"__name__": "process_cpu", "__session_id__": session}
            self.ok(self.server.call(PUSH, push_request((labels, cpu_profile()))))
        self.assertEqual(len(self.profiles()), 2)

    def test_an_upload_with_no_time_is_a_retry_only_while_it_is_remembered(self):
        push = push_request(({"__name__": "process_cpu"}, cpu_profile(seconds=0)))
        for stored in (2, 4):
            for _ in range(3):
                self.ok(self.server.post("/ingest", "a 1", name="app"))
                self.ok(self.server.call(PUSH, push))
            self.assertEqual(len(self.profiles()), stored)
            self.assertEqual(self.server.stop(), 0)
            self.server = self.serve()

    def test_a_readers_warning_is_logged(self):
        self.ok(self.server.call(PUSH, push_request(({"__name__": "a"}, cpu_profile(seconds=5)))))
        self.assertEqual(self.server.stop(), 0)
        self.assertRegex(self.server.log, "Push 200 .* is implausible and was not used")

    def test_nothing_to_store(self):
        self.ingest("app", "\n")
        self.ingest("app", *multipart(profile=b""))
        self.assertEqual(self.profiles(), [])

    def test_refusals(self):
        for name in ("", "{a=b}", "my.app", "a b", "app{a=b", "app{a}", "app{a-b=c}"):
            answer = self.refused(self.post(name, "a 1"), 400)
            self.assertEqual(answer.json["code"], "invalid_argument")
        for time in ("noon", "now-1x", "9" * 25, "9" * 12):
            self.refused(self.post("app", "a 1", at=time), 400, "from")
        self.refused(self.post("app", "a 1\nb 1.5\n"), 422, "line 2")
        self.refused(self.post("app", f"a {2**62}\n"), 422, "64 bits")
        for kind in ("pprof", "jfr", "speedscope"):
            self.refused(self.post("app", "a 1", format=kind), 422)
        self.refused(self.post("app", "a", format="trie"), 415)
        body, headers = multipart(profile=cpu_profile())
        self.refused(self.post("app", body[:-12], headers), 422, "cut off")
        self.refused(self.post("app", body, {"Content-Type": "multipart/form-data"}), 422)
        for part in ("prev_profile", "sample_type_config"):
            self.refused(
                self.post("a", *multipart(profile=cpu_profile(), **{part: "{"})), 422, part
            )
        self.assertEqual(self.profiles(), [])

    def test_push_in_both_encodings(self):
        labels = {"service_name": "shop", "__name__": "godeltaprof_block", "__delta__": "false"}
        body = gzip.compress(push_request((labels, gzip.compress(cpu_profile()))))
        answer = self.ok(self.server.call(PUSH, body, {"Content-Encoding": "gzip"}))
        self.assertEqual((answer.headers["Content-Type"], answer.body), ("application/proto", b""))
        series = {
            "labels": [{"name": "__name__", "value": "process_cpu"}],
            "samples": [{"rawProfile": base64.b64encode(cpu_profile()).decode(), "ID": "x"}],
        }
        self.assertEqual(self.call(PUSH, series=[series]), {})
        self.assertEqual(self.types(), ["block:cpu:nanoseconds:cpu:nanoseconds", CPU])
        stored = [row["labels"] for row in self.profiles()]
        self.assertCountEqual(stored, [{"service": "shop"}, {"service": "unknown_service"}])

    def test_push_keeps_the_good_profiles_beside_a_bad_one(self):
        body = push_request(({"__name__": "process_cpu"}, b"\xff\xff", cpu_profile()))
        self.refused(self.server.call(PUSH, body), 400, "profile 1 of series 1")
        self.assertEqual(len(self.profiles()), 1)
        self.refused(self.server.call(PUSH, push_request(({}, cpu_profile()))), 400, "__name__")
        self.refused(self.server.call(PUSH, b""), 400, "no profile")


class Connect(PyroscopeCase):
    def test_negative_samples_are_dropped_whole(self):
        types = ["alloc_objects:count", "alloc_space:bytes"]
        restart = pprof(types, [("old", [3, -900]), ("new", [2, 50])], T)
        self.ok(self.server.call(PUSH, push_request(({"__name__": "memory"}, restart))))
        self.ingest("app", restart, format="pprof")
        self.assertEqual(self.server.query("alloc_space{}")["set"]["total"], 100)
        self.assertEqual(self.server.query("alloc_objects{}")["set"]["total"], 4)

    def test_pushes_are_told_apart_by_their_ids_even_in_an_export(self):
        profile = base64.b64encode(cpu_profile()).decode()
        labels = [{"name": "__name__", "value": "process_cpu"}]
        for id in ("one", "two", "one"):
            samples = [{"rawProfile": profile, "ID": id}]
            self.call(PUSH, series=[{"labels": labels, "samples": samples}])
        self.assertEqual(len(self.profiles()), 2)
        self.profdb("export", "out")
        self.assertIn("2 duplicates", self.profdb("ingest", "out").stderr)
        self.assertIn("stored 2", self.profdb("ingest", "--db", "other", "out").stderr)

    def test_tenants_are_kept_apart(self):
        def of(tenant):
            return {"X-Scope-OrgID": tenant} if tenant else {}

        self.ingest("api{side=a}", cpu_profile(("f", [1])), of("a"), format="pprof")
        self.ingest("api{__tenant_id__=a}", cpu_profile(("f", [100])), format="pprof")
        labels = {"__name__": "process_cpu", "service_name": "api", "side": "b"}
        pushed = push_request((labels, cpu_profile(("f", [10]), seconds=T + 1)))
        self.ok(self.server.call(PUSH, pushed, of("b")))
        self.refused(self.server.call(PUSH, pushed, of("a|b")), 400, "one tenant")
        for tenant, total in {"a": 1, "b": 10, "a|b": 11, "anonymous": 100, "": 111}.items():
            self.assertEqual(self.total(CPU, headers=of(tenant)), total)
            found = self.call("SelectSeries", of(tenant), profileTypeID=CPU, step=100, **RANGE)
            self.assertEqual(sum(x["value"] for x in found["series"][0]["points"]), total)
            asked = {"query": CPU + "{}", "from": T - 100, "until": T + 100}
            render = self.server.get("/pyroscope/render", of(tenant), **asked).json
            self.assertEqual(sum(render["timeline"]["samples"]), total)
        self.assertEqual(self.call("LabelValues", of("b"), name="side")["names"], ["b"])
        self.assertEqual(self.call("ProfileTypes", of("c")), {})
        stats = self.call("GetProfileStats", of("b"))
        self.assertEqual(int(stats["oldestProfileTime"]), (T + 1) * 1000)

    def test_the_dashboard_has_variables_only_where_grafana_fills_them_in(self):
        dashboard = json.loads((ROOT / "deploy/grafana/dashboard.json").read_text())
        for target in (x for panel in dashboard["panels"] for x in panel["targets"]):
            with_variables = {name for name, value in target.items() if "$" in str(value)}
            self.assertLessEqual(with_variables, {"labelSelector", "profileTypeId"})

    def test_protocol_errors(self):
        path, kind = QUERIER + "LabelNames", {"Content-Type": "application/json; charset=utf-8"}
        self.ok(self.server.post(path, '{"unknown": [1], "start": null}', kind))
        self.refused(self.server.get(path), 405)
        self.refused(self.server.post(path, b"", {"Content-Type": "application/grpc"}), 415)
        self.refused(self.server.post(path, "", kind), 400)
        self.refused(self.server.post(path, "{}", kind | {"Content-Encoding": "br"}), 501)
        self.refused(self.server.call(path, b"\x0a\x05a"), 400, "malformed")
        self.refused(self.server.call(path, []), 400, "expected an object")
        for name, value in (("matchers", "{}"), ("matchers", [1]), ("start", "x"), ("end", 1.5)):
            self.refused(self.server.call(path, {name: value}), 400, name)

    def test_what_is_not_implemented(self):
        for method, fields in (
            ("SelectHeatmap", {}),
            ("/vcs.v1.VCSService/GetFile", {}),
            ("SelectMergeStacktraces", {"format": "PROFILE_FORMAT_DOT"}),
            ("SelectSeries", {"step": 1, "stackTraceSelector": {"callSite": [{"name": "a"}]}}),
        ):
            answer = self.refused(self.server.call(method, fields), 501)
            self.assertEqual(answer.json["code"], "unimplemented")

    def test_an_empty_database(self):
        for method in ("ProfileTypes", "LabelNames", "Series", "GetProfileStats", "AnalyzeQuery"):
            self.assertEqual(self.call(method), {})
        self.assertEqual(self.call("LabelValues", name="service_name"), {})
        self.assertEqual(self.call("SelectSeries", profileTypeID=CPU, step=15, **RANGE), {})
        self.assertEqual(self.flame(), {"names": ["total"], "levels": [{"values": ["0"] * 4}]})
        profile = self.call("SelectMergeProfile", profileTypeID=CPU, **RANGE)
        self.assertEqual(profile["stringTable"][int(profile["sampleType"][0]["type"])], "cpu")

    def test_settings(self):
        get, put = "/settings.v1.SettingsService/Get", "/settings.v1.SettingsService/Set"
        self.assertEqual(self.call(get), {})
        for value in ("old", "new"):
            setting = {"name": "pluginSettings", "value": value, "modifiedAt": "5"}
            self.assertEqual(self.call(put, setting=setting), {"setting": setting})
        self.assertEqual(self.call(get), {"settings": [setting]})
        self.refused(self.server.call(put, {}), 400)
        self.refused(self.server.call(put, {"setting": {"name": "a", "value": "x" * 20_000}}), 422)
        more = [self.server.call(put, {"setting": {"name": str(i)}}).status for i in range(8)]
        self.assertEqual(more, [200] * 7 + [422])


class Listings(PyroscopeCase):
    def setUp(self):
        super().setUp()
        samples = [("a", [1], {"route": "/x", "span_id": "a1"}), ("b", [2], {"route": "/y"})]
        self.ingest("shop{otel.scope=go}", cpu_profile(*samples), format="pprof")
        self.ingest("mail.alloc_objects{pod=p10}", "a 1", at=T + 60)
        self.ingest("mail.alloc_objects{pod=p9}", "a 2", at=T + 120)

    def sets(self, headers=None, **fields):
        found = self.call("Series", headers, **fields)["labelsSet"]
        return [{pair["name"]: pair["value"] for pair in one.get("labels", [])} for one in found]

    def test_types_and_stats(self):
        self.assertEqual(self.types(), [OBJECTS, CPU])
        kind = dict(ID=OBJECTS, name="memory", sampleType="alloc_objects", sampleUnit="count")
        later = self.call("ProfileTypes", start=T * 1000 + 1, end=str((T + 60) * 1000))
        self.assertEqual(later, {"profileTypes": [kind]})
        self.assertEqual(self.call("ProfileTypes", start=1000, end=4000), {})
        times = {"oldestProfileTime": f"{T}000", "newestProfileTime": f"{T + 120}000"}
        self.assertEqual(self.call("GetProfileStats"), {"dataIngested": True, **times})

    def test_stats_find_both_ends_in_any_series(self):
        for name, offset in (("mail.alloc_objects{pod=p10}", 500), ("late", -70), ("last", 30)):
            self.ingest(name, "a 1", at=T + offset)
        stats = self.call("GetProfileStats")
        self.assertEqual(stats["oldestProfileTime"], f"{T - 70}000")
        self.assertEqual(stats["newestProfileTime"], f"{T + 500}000")

    def test_names_and_values(self):
        names = self.call("LabelNames", matchers=[f'{{__profile_type__="{CPU}", }}'])["names"]
        self.assertIn("__profile_type__", names)
        self.assertEqual(names[7:], ["pyroscope_spy", "route", "service_name"])
        self.assertIn("otel.scope", self.call("LabelNames", UTF8, matchers=[""])["names"])
        for name, matchers, values in (
            ("service_name", [], ["mail", "shop"]),
            ("pod", ["{}"], ["p10", "p9"]),
            ("pod", ['{pod=~"p.*"}', '{pod!="p9"}'], ["p10"]),
            ("route", ['{span_id="a1"}'], ["/x"]),
            ("__name__", [], ["memory", "process_cpu"]),
        ):
            found = self.call("LabelValues", name=name, matchers=matchers)
            self.assertEqual(found["names"], values)
        self.refused(self.server.call("LabelValues", {}), 400)

    def test_series(self):
        found = self.sets(labelNames=["service_name", "__profile_type__"], **RANGE)
        self.assertEqual([list(x.values()) for x in found], [[OBJECTS, "mail"], [CPU, "shop"]])
        self.assertEqual(self.sets(label_names=["route"]), [{}, {"route": "/x"}, {"route": "/y"}])
        whole = dict(__name__="process_cpu", __type__="cpu", __unit__="nanoseconds")
        whole |= dict(__period_type__="cpu", __period_unit__="nanoseconds", __profile_type__=CPU)
        whole |= dict(__service_name__="shop", service_name="shop")
        whole |= dict(pyroscope_spy="unknown", route="/x")
        self.assertEqual(self.sets(matchers=['{route="/x"}']), [whole])
        self.assertEqual(self.sets(UTF8, matchers=['{route="/x"}']), [whole | {"otel.scope": "go"}])

    def test_files_are_visible_even_without_a_service_or_with_a_colon_in_their_type(self):
        self.profdb("ingest", "--time", T, "--as", "cycles:u:count", "-", stdin="a;b 11\n")
        (kind,) = set(self.types()) - {CPU, OBJECTS}
        self.assertEqual(kind.count(":"), 4)
        self.assertIn("unknown_service", self.call("LabelValues", name="service_name")["names"])
        self.assertIn({"service_name": "unknown_service"}, self.sets(labelNames=["service_name"]))
        for term in ('="unknown_service"', '=~"unk.*"', '!=""'):
            self.assertEqual(self.total(kind, f"{{service_name{term}}}"), 11, term)
        for term in ('=""', '=~"shop|"', '!~".+"'):
            self.assertEqual(self.total(kind, f"{{service_name{term}}}"), 0, term)


class Stacks(PyroscopeCase):
    def test_levels(self):
        self.ingest("app.alloc_objects", "gc 2\nmain 1\nmain;parse 3\nmain;run 2\nmain;run;hash 4")
        graph = self.flame()
        self.assertEqual(
            levels(graph),
            [
                [(0, 12, 0, "total")],
                [(0, 2, 2, "gc"), (0, 10, 1, "main")],
                [(3, 3, 3, "parse"), (0, 6, 2, "run")],
                [(8, 4, 4, "hash")],
            ],
        )
        self.assertEqual(
            [graph["names"][0], graph["total"], graph["maxSelf"]], ["total", "12", "4"]
        )
        trimmed = self.flame(max_nodes="3")
        self.assertEqual(trimmed["total"], "12")
        self.assertEqual(levels(trimmed)[1], [(0, 10, 1, "main"), (0, 2, 2, "other")])

    def test_tree_bytes_and_protobuf(self):
        self.ingest("app.alloc_objects", "a 1\na;bc 3\n")
        ask = message((1, OBJECTS), (2, "{}"), (3, RANGE["start"]), (4, RANGE["end"]), (6, 2))
        tree = b"\0\0\1" + b"\1a\1\1" + b"\2bc\3\0"
        self.assertEqual(self.server.call("SelectMergeStacktraces", ask).body, message((2, tree)))
        answer = self.call("SelectMergeStacktraces", profileTypeID=OBJECTS, format=2, **RANGE)
        self.assertEqual(base64.b64decode(answer["tree"]), tree)

    def test_diff(self):
        self.ingest("left.alloc_objects{workload.hash=1}", "a 1\na;b 3\n")
        self.ingest("right.alloc_objects{workload.hash=2}", "a;b 1\na;c 5\n")

        def diff(*services):
            left, right = (
                {"profileTypeID": OBJECTS, "labelSelector": f'{{service_name="{name}"}}', **RANGE}
                for name in services
            )
            return self.call("Diff", left=left, right=right)["flamegraph"]

        graph = diff("left", "right")
        self.assertEqual(
            levels(graph, 7),
            [
                [(0, 4, 0, 0, 6, 0, "total")],
                [(0, 4, 1, 0, 6, 0, "a")],
                [(1, 3, 3, 0, 1, 1, "b"), (0, 0, 0, 0, 5, 5, "c")],
            ],
        )
        totals = [graph[name] for name in ("leftTicks", "rightTicks", "total", "maxSelf")]
        self.assertEqual(totals, ["4", "6", "10", "5"])
        self.assertEqual(levels(diff("left", "none"), 7)[1], [(0, 4, 1, 0, 0, 0, "a")])
        self.assertEqual(levels(diff("none", "right"), 7)[1], [(0, 0, 0, 0, 6, 0, "a")])
        self.assertEqual(levels(diff("none", "none"), 7), [[(0, 0, 0, 0, 0, 0, "total")]])
        self.refused(self.server.call("Diff", {"left": {}}), 400, "required")
        mixed = {"left": {"profileTypeID": CPU}, "right": {"profileTypeID": OBJECTS}}
        self.refused(self.server.call("Diff", mixed), 400, "same profile type")

    def test_selectors_follow_prometheus(self):
        for value, count in (("a|b", 1), ("a", 2), ("*", 4), ("ab", 8), ('é"', 16), ("", 32)):
            self.ingest(f"app.alloc_objects{{x.y={value}}}", f"f {count}")
        for selector, total in (
            ('{"x.y"="a|b"}', 1),
            ('{"x.y"=~"a|b"}', 2),
            ("{'x.y'='*'}", 4),
            ('{"x.y"!~`a.*`,}', 52),
            ('{"x.y"="\\u00e9\\""}', 16),
            ('{"x.y"="\\303\\xa9\\042"}', 16),
            ('{"x.y"=""}', 32),
            ('{ "x.y" != "" , "x.y" != "a" }', 29),
            ('{never=~".*"}', 63),
            ('{never=~".+"}', 0),
            ('memory{__type__="alloc_objects"}', 63),
            ('{"process_cpu"}', 0),
            ("", 63),
        ):
            self.assertEqual(self.total(selector=selector), total, selector)
        self.assertEqual(self.total(OBJECTS + ":delta"), 63)
        for bad in ("{", "{a}", "{a=b}", '{a="b}', '{a="\\d"}', '{a="b" c="d"}', '{a=~"("}', "{}}"):
            ask = {"profileTypeID": OBJECTS, "labelSelector": bad, **RANGE}
            self.refused(self.server.call("SelectMergeStacktraces", ask), 400)

    def test_both_ends_of_the_range_count_and_gauges_are_summed(self):
        for offset, count in ((-1, 1), (0, 2), (500, 4), (501, 8)):
            self.ingest("app.inuse_space", f"f {count}", at=T * 1000 + offset)
        kind = "memory:inuse_space:bytes::"
        self.assertEqual(self.total(kind, start=T * 1000, end=T * 1000 + 500), 6)
        self.assertEqual(self.total(kind, start=-(2**63), end=2**63 - 1), 15)
        self.assertEqual(self.server.query("inuse_space")["set"]["total"], 15 / 4)
        for bad in ({"end": 0}, {"start": 2, "end": 1}, {"maxNodes": -1}, {"profileTypeID": "cpu"}):
            ask = {"profileTypeID": kind, **RANGE, **bad}
            self.refused(self.server.call("SelectMergeStacktraces", ask), 400)

    def test_negative_values_and_bad_bytes_cannot_break_a_client(self):
        self.ok(self.server.post("/api/ingest", cpu_profile(("a;b", [5]), ("a;c", [-9]))))
        self.assertEqual(levels(self.flame(CPU))[1:], [[(0, 5, 0, "a")], [(0, 5, 5, "b")]])
        self.ingest("app.alloc_objects", b"caf\xe9 1")
        ask = message((1, OBJECTS), (3, RANGE["start"]), (4, RANGE["end"]))
        for method in ("SelectMergeStacktraces", "SelectMergeProfile"):
            self.assertIn(b"caf\\xe9", self.server.call(method, ask).body)

    def test_fractions_keep_their_total(self):
        stacks = "".join(f"{top};f{i} 0.25\n" for top in "ab" for i in range(40))
        self.profdb("ingest", "--time", T, "-", stdin=stacks)
        graph = self.flame(*self.types())
        self.assertEqual(
            levels(graph)[:2], [[(0, 20, 0, "total")], [(0, 10, 0, "a"), (0, 10, 0, "b")]]
        )

    def test_spans_traces_and_call_sites(self):
        traced = [("a;b", [1], {"span_id": "s1", "trace_id": "t1"})]
        traced += [("a;b;c", [2], {"profile_id": "s2"})]
        self.ingest("app", cpu_profile(*traced, ("a", [4]), ("b;a;b", [8])), format="pprof")
        ask = {"profileTypeID": CPU, "spanSelector": ["s1", "s2"], **RANGE}
        self.assertEqual(self.call("SelectMergeSpanProfile", **ask)["flamegraph"]["total"], "3")
        self.assertEqual(self.total(CPU, spanSelector=["s2"]), 2)
        self.assertEqual(self.total(CPU, traceIdSelector=["t1"]), 1)
        site = {"call_site": [{"name": "a"}, {"name": "b"}]}
        self.assertEqual(self.total(CPU, stackTraceSelector=site, maxNodes=1), 3)

    def test_pprof_and_its_cut_for_pgo(self):
        self.ingest("app", cpu_profile(("a;b;c", [2])), format="pprof")

        def stack(**more):
            profile = self.call("SelectMergeProfile", profile_typeID=CPU, **RANGE, **more)
            names = {f["id"]: profile["stringTable"][int(f["name"])] for f in profile["function"]}
            places = {place["id"]: place["line"][0] for place in profile["location"]}
            (sample,) = profile["sample"]
            self.assertEqual(sample["value"], ["2"])
            lines = [places[i] for i in sample["locationId"]]
            return [(names[line["functionId"]], line.get("line")) for line in lines]

        self.assertEqual(stack(), [("c", "30"), ("b", "20"), ("a", "10")])
        pgo = {"goPgo": {"keepLocations": 2, "aggregateCallees": True}}
        self.assertEqual(stack(stackTraceSelector=pgo), [("c", None), ("b", "20")])


class Series(PyroscopeCase):
    START = T * 1000 + 3000

    def setUp(self):
        super().setUp()
        for offset, pod, count in (
            (-10_000, "a", 1),  # before the first point's step
            (-9_999, "a", 2),
            (0, "b", 4),
            (1, "a", 8),
            (10_000, "a", 16),
            (30_000, "b", 32),
            (30_001, "b", 64),  # in the range, but after the last point
        ):
            self.ingest(f"app.alloc_objects{{pod={pod}}}", f"f {count}", at=self.START + offset)

    def series(self, **more):
        fields = {"start": self.START, "end": self.START + 35_000, "step": 10, **more}
        return self.call("SelectSeries", profileTypeID=OBJECTS, **fields)["series"]

    def points(self, **more):
        return [
            (
                [pair["value"] for pair in one.get("labels", [])],
                [(int(point["timestamp"]) - self.START, point["value"]) for point in one["points"]],
            )
            for one in self.series(**more)
        ]

    def test_the_grid_starts_at_start_and_looks_back(self):
        self.assertEqual(self.points(), [([], [(0, 6), (10_000, 24), (30_000, 32)])])
        by_pod = [(["b"], [(0, 4), (30_000, 32)]), (["a"], [(0, 2), (10_000, 24)])]
        self.assertEqual(self.points(groupBy=["pod", "absent"]), by_pod)
        self.assertEqual(self.points(groupBy=["pod"], limit=1), by_pod[:1])
        self.assertEqual(self.points(aggregation=1), [([], [(0, 3), (10_000, 12), (30_000, 32)])])
        no_step = {"profileTypeID": OBJECTS, **RANGE}
        self.refused(self.server.call("SelectSeries", no_step), 400, "step")

    def test_sample_labels_split_a_profile(self):
        samples = [("a", [1], {"route": "x", "n": "1"}), ("b", [2], {"route": "x"}), ("c", [8])]
        self.ingest("app", cpu_profile(*samples), format="pprof")
        found = self.call("SelectSeries", profileTypeID=CPU, step=1, groupBy=["route"], **RANGE)
        self.assertEqual(
            [(one.get("labels"), one["points"][0]["value"]) for one in found["series"]],
            [(None, 8), ([{"name": "route", "value": "x"}], 3)],
        )

    def test_an_exemplar_leads_to_its_profile(self):
        (series,) = self.series(exemplarType="EXEMPLAR_TYPE_INDIVIDUAL")
        (largest,) = series["points"][1]["exemplars"]
        self.assertEqual((largest["value"], int(largest["timestamp"])), ("16", self.START + 10_000))
        self.assertEqual(self.total(profileIdSelector=[largest["profileId"]]), 16)

    def test_render(self):
        ask = {"query": OBJECTS + "{}", "groupBy": "pod", "from": T, "until": T + 40}
        found = self.ok(self.server.get("/pyroscope/render", **ask)).json
        graph = {"names": ["total", "f"], "levels": [[0, 124, 0, 0], [0, 124, 124, 1]]}
        self.assertEqual(found["flamebearer"], graph | {"numTicks": 124, "maxSelf": 124})
        metadata = dict(format="single", spyName="", sampleRate=100, units="objects")
        self.assertEqual(found["metadata"], metadata | {"name": "alloc_objects"})
        timeline = {"startTime": T, "durationDelta": 15, "watermarks": None}
        self.assertEqual(found["timeline"], timeline | {"samples": [28, 0, 96]})
        groups = {name: group["samples"] for name, group in found["groups"].items()}
        self.assertEqual(groups, {"a": [24, 0, 0], "b": [4, 0, 96]})
        self.refused(self.server.get("/pyroscope/render"), 400, "query is required")

    def test_render_diff(self):
        ask = {}
        for side, pod in (("left", "a"), ("right", "b")):
            ask |= {f"{side}Query": f'{OBJECTS}{{pod="{pod}"}}'}
            ask |= {f"{side}From": T, f"{side}Until": T + 40}
        found = self.ok(self.server.get("/pyroscope/render-diff", **ask)).json
        self.assertEqual(levels(found["flamebearer"], 7)[1], [(0, 24, 24, 0, 100, 100, "f")])
        self.assertEqual((found["leftTicks"], found["rightTicks"]), (24, 100))
        self.assertEqual((found["metadata"]["format"], found["timeline"]), ("double", None))
        self.refused(self.server.get("/pyroscope/render-diff", **ask | {"leftQuery": CPU}), 400)
