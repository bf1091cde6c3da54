"""Pyroscope's real SDKs push to our server, and its generated Go client reads from it.

The programs are in pyroscope/, with pinned versions. What they need is kept in build/interop.
"""

import json
import re
import shutil
import subprocess
import sys
import time
import unittest
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import datetime

from harness import ROOT, TIMEOUT, needs
from server import ServerCase, pprof

SOURCES = ROOT / "tests/interop/pyroscope"
BUILT = ROOT / "build/interop/pyroscope"
JAVA_AGENT = "2.9.2"
TOKEN = "only-for-this-test"
LOGIN = {"Authorization": f"Bearer {TOKEN}"}
CPU = "process_cpu:cpu:nanoseconds:cpu:nanoseconds"


def run(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def prepare_go():
    """Pyroscope's modules need a newer Go than Debian 12's. From 1.21 on, Go can fetch one itself."""
    wanted = re.search(r"^go 1\.(\d+)", (SOURCES / "go/go.mod").read_text(), re.M)[1]
    found = subprocess.run(["go", "version"], cwd=SOURCES / "go", capture_output=True, text=True)
    version = re.search(r"go version go1\.(\d+)", found.stdout)
    if not version or int(version[1]) < int(wanted):
        said = (found.stdout or found.stderr).strip()
        raise unittest.SkipTest(f"needs Go 1.{wanted} or later on the PATH ({said})")
    run("go", "build", "-buildvcs=false", "-o", f"{BUILT}/go/", "./...", cwd=SOURCES / "go")


def prepare_python():
    if not (BUILT / "python/bin/pip").exists():
        run(sys.executable, "-m", "venv", BUILT / "python")
    run(BUILT / "python/bin/pip", "install", "-r", SOURCES / "python/requirements.txt")


def prepare_node():
    shutil.copytree(SOURCES / "node", BUILT / "node", dirs_exist_ok=True)
    run("npm", "install", "--no-audit", "--no-fund", "--ignore-scripts", cwd=BUILT / "node")


def prepare_java():
    run("javac", "-d", BUILT / "java", "-cp", java_agent(), SOURCES / "java/App.java")


def java_agent():
    jar = BUILT / f"java/agent-{JAVA_AGENT}.jar"
    if not jar.exists():
        artifact = f"-Dartifact=io.pyroscope:agent:{JAVA_AGENT}"
        run("mvn", "-B", "dependency:copy", artifact, f"-DoutputDirectory={jar.parent}", cwd=BUILT)
    return jar


prepared: dict[object, Future[None]] = {}


def setUpModule():
    """Downloads and builds for all languages at once. Each test waits for its own."""
    BUILT.mkdir(parents=True, exist_ok=True)
    pool = ThreadPoolExecutor()
    for prepare in (prepare_go, prepare_python, prepare_node, prepare_java):
        prepared[prepare] = pool.submit(prepare)
    pool.shutdown(wait=False)


class Pushes(ServerCase):
    def setUp(self):
        super().setUp()
        self.server = self.serve("--token-file", self.write("token", TOKEN))

    def names(self, statement):
        answer = self.server.get("/api/query", LOGIN, q=statement)
        return [row["name"] for row in answer.json.get("rows", [])]

    def missing(self, expected):
        found = {statement: self.names(statement) for statement in expected}
        return {
            statement: names
            for statement, names in found.items()
            if not any(expected[statement] in name for name in names)
        }

    def check(self, command, expected, env=None):
        """Runs the program until, for each statement, its function is among the rows."""
        with open(self.dir / "program.log", "w+") as log:
            with subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=log, stderr=log, env=self.env | (env or {})
            ) as program:
                try:
                    deadline = time.monotonic() + TIMEOUT / 2
                    while (missing := self.missing(expected)) and time.monotonic() < deadline:
                        if program.poll() is not None:
                            break
                        time.sleep(0.25)
                    program.communicate(timeout=TIMEOUT)
                finally:
                    program.kill()
            log.seek(0)
            pushes = [line for line in self.server.log.splitlines() if " POST " in line]
            context = log.read()[-3000:] + "\n".join(pushes[-20:])
        self.assertEqual(missing, {}, context)
        # Status 0 is an upload that the program's exit cut off.
        self.assertEqual({line.split()[4] for line in pushes} - {"0"}, {"200"}, context)
        self.assertNotIn("__session_id__", self.names("{} | labels"))

    def type_ids(self):
        answer = self.server.call("ProfileTypes", {}, LOGIN)
        return {kind["ID"] for kind in answer.json["profileTypes"]}

    @needs("go")
    def test_go(self):
        prepared[prepare_go].result()
        app = '{service="go.app", region="eu"}'
        self.check(
            [BUILT / "go/app", self.server.url, TOKEN],
            {
                'cpu{service="go.app", region="eu", endpoint="/cart"} | top 3': "main.hotSpin",
                f"alloc_space{app} | top 2": "main.hotAllocate",
                f"inuse_space{app} | top 2": "main.hotAllocate",
                f"mutex:delay{app} | top 20 by total": "main.hotContend",
                f"block:delay{app} | top 50 by total": "main.hotWait",
                f"goroutine{app} | top 3 by total": "main.hotPark",
            },
        )
        self.assertEqual(
            self.type_ids(),
            {
                CPU,
                "process_cpu:samples:count:cpu:nanoseconds",
                "goroutine:goroutine:count:goroutine:count",
                *(f"memory:{x}_objects:count:space:bytes" for x in ("alloc", "inuse")),
                *(f"memory:{x}_space:bytes:space:bytes" for x in ("alloc", "inuse")),
                *(f"{x}:contentions:count:contentions:count" for x in ("mutex", "block")),
                *(f"{x}:delay:nanoseconds:contentions:count" for x in ("mutex", "block")),
            },
        )

    def test_python(self):
        prepared[prepare_python].result()
        self.check(
            [BUILT / "python/bin/python", SOURCES / "python/app.py", self.server.url, TOKEN],
            {'cpu{service="python.app", region="eu", endpoint="/cart"} | top 3': "hot_spin"},
        )
        self.assertEqual(self.type_ids(), {CPU})

    @needs("node", "npm")
    def test_node(self):
        prepared[prepare_node].result()
        self.check(
            ["node", BUILT / "node/app.cjs", self.server.url, TOKEN],
            {
                'wall{service="node.app", region="eu", endpoint="/cart"} | top 3': "hotSpin",
                'inuse_space{service="node.app", region="eu"} | top 20 by total': "hotAllocate",
            },
        )
        self.assertIn("wall:wall:nanoseconds:wall:nanoseconds", self.type_ids())

    @needs("java", "javac", "mvn")
    def test_java(self):
        prepared[prepare_java].result()
        settings = {
            "APPLICATION_NAME": "java.app",
            "SERVER_ADDRESS": self.server.url,
            "BASIC_AUTH_USER": "anyone",
            "BASIC_AUTH_PASSWORD": TOKEN,
            "LABELS": "region=eu",
            "FORMAT": "jfr",
            "PROFILER_ALLOC": "512k",
            "UPLOAD_INTERVAL": "1s",
        }
        self.check(
            ["java", f"-javaagent:{java_agent()}", "-cp", BUILT / "java", "App"],
            {
                'cpu{service="java.app", region="eu", endpoint="/cart"} | top 3': "App.hotSpin",
                'alloc_in_new_tlab_bytes{service="java.app"} | top 20 by total': "App.hotAllocate",
            },
            {f"PYROSCOPE_{name}": value for name, value in settings.items()},
        )
        self.assertIn(CPU, self.type_ids())


def milliseconds(text):
    return int(datetime.fromisoformat(text[:19] + "+00:00").timestamp()) * 1000


@needs("go")
class Reads(ServerCase):
    def tree(self, statement, prefix=""):
        """Each path's self and total, by our own engine."""
        paths, found = {}, {}
        for row in self.query(statement)["rows"]:
            name = "other" if row["other"] else row["name"]
            paths[row["id"]] = "" if row["parent"] is None else f"{paths[row['parent']]};{name}"
            if row[prefix + "total"]:
                found[paths[row["id"]]] = [row[prefix + "self"], row[prefix + "total"]]
        return found

    def ask(self, encoding):
        prepared[prepare_go].result()
        self.ingest_shop("base", "slower")
        times = [milliseconds(row["time"]) for row in self.query("cpu | profiles")["rows"]]
        self.first, self.last = min(times), max(times)
        samples = [
            ("main;serve;parse", [30], {"span_id": "00000000000000a1"}),
            ("main;serve", [5], {"span_id": "00000000000000b2"}),
            ("main;idle", [7]),
        ]
        traced = self.write("traced.pprof", pprof(["cpu:nanoseconds"], samples, self.last / 1000))
        span = [str(self.first - 60_000), str(self.last + 60_000)]
        return json.loads(run(BUILT / "go/client", self.serve().url, encoding, *span, traced))

    def check_listings(self, seen):
        self.assertEqual(seen["health"], {})
        self.assertEqual(
            [
                (kind["ID"], kind["name"], kind["sample_type"])
                for kind in seen["types"]["profile_types"]
            ],
            [
                (CPU, "process_cpu", "cpu"),
                ("process_cpu:samples:count:cpu:nanoseconds", "process_cpu", "samples"),
            ],
        )
        self.assertTrue(seen["stats"]["data_ingested"])
        self.assertEqual(seen["stats"]["oldest_profile_time"] // 1000, self.first // 1000)
        self.assertEqual(seen["stats"]["newest_profile_time"] // 1000, self.last // 1000)
        self.assertEqual(
            [name for name in seen["names"]["names"] if not name.startswith("__")],
            ["arm", "endpoint", "otel.scope.name", "service_name"],
        )
        self.assertEqual(seen["values"]["names"], ["base", "slower"])
        self.assertEqual(
            [[pair["value"] for pair in one["labels"]] for one in seen["services"]["labels_set"]],
            [[CPU, "shop"], [CPU, "traced"], ["process_cpu:samples:count:cpu:nanoseconds", "shop"]],
        )
        self.assertEqual(seen["settings"]["settings"][0]["value"], '{"maxNodes":99}')
        self.assertEqual(seen["flags"]["feature_flags"][0]["name"], "utf8LabelNames")

    def check_series(self, seen):
        series = seen["series"]["series"]
        self.assertEqual(
            {one["labels"][0]["value"]: sum(p["value"] for p in one["points"]) for one in series},
            {
                row["arm"]: row["total"]
                for row in self.query("cpu{service=shop} | sum by arm")["rows"]
            },
        )
        self.assertEqual(seen["exemplar"], series[0]["points"][0]["exemplars"][0]["value"])
        self.assertEqual(seen["heatmap"], "unimplemented")

    def check_stacks(self, seen):
        diff = "diff cpu{arm=base} vs cpu{arm=slower} | tree"
        self.assertGreater(len(seen["flame"]), 20)
        self.assertEqual(seen["flame"], self.tree("cpu{arm=base} | tree"))
        self.assertEqual(seen["trimmed"], self.tree("cpu{arm=base} | tree 20"))
        self.assertEqual(seen["left"], self.tree(diff, "baseline_"))
        self.assertEqual(seen["right"], self.tree(diff, "new_"))
        left, right = seen["left"][""][1], seen["right"][""][1]
        self.assertEqual(seen["ticks"], [left, right, left + right])
        self.assertEqual(seen["nothing"], {"names": ["total"], "levels": [{"values": [0] * 4}]})
        self.assertEqual(seen["bad selector"], "invalid_argument")
        self.assertEqual(
            seen["span"],
            {"": [0, 30], ";main": [0, 30], ";main;serve": [0, 30], ";main;serve;parse": [30, 30]},
        )
        raw = self.tree("cpu{arm=base} | names raw | tree")
        self.assertEqual(seen["pprof"], {path: own for path, (own, _) in raw.items() if own})
        self.assertEqual(seen["wrapped"], seen["pprof"])
        self.assertEqual(seen["call site"], {";main;serve": 5, ";main;serve;parse": 30})

    def check(self, encoding):
        seen = self.ask(encoding)
        self.check_listings(seen)
        self.check_series(seen)
        self.check_stacks(seen)

    def test_protobuf(self):
        self.check("proto")

    def test_json(self):
        self.check("json")
