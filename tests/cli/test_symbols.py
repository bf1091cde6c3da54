"""Symbols from real binaries, with addr2line as the judge."""

import collections
import functools
import http.server
import random
import re
import shutil
import tempfile
import threading
from pathlib import Path

from server import ServerCase, stripped_pprof
from symbols import addr2line, build_id_of, functions_of, output, profile_of, sealed, symbol_table

SOURCE = """
volatile int sink;
static inline __attribute__((always_inline)) void inner(int n)
{
    for (int i = 0; i < n; i++)
        sink += i * STEP;
}
static inline __attribute__((always_inline)) void middle(int n)
{
    inner(n);
    sink = n;
    inner(sink);
}
__attribute__((noinline)) void parse(int n) { middle(n); }
__attribute__((noinline)) static void render(int n)
{
    sink ^= n;
    middle(n + 1);
}
int main(int count, char **words)
{
    parse(count);
    render(count);
    return !words;
}
"""
OWN = ("main", "parse", "render")


def setUpModule():
    global BUILDS
    BUILDS = tempfile.TemporaryDirectory()


def tearDownModule():
    BUILDS.cleanup()


@functools.cache
def program(*flags, step=3):
    folder = Path(tempfile.mkdtemp(dir=BUILDS.name))
    (folder / "app.c").write_text(SOURCE)
    fixed = ["-O1", "-g", f"-DSTEP={step}", "-Wl,--build-id"]
    output("cc", *fixed, *flags, "app.c", "-o", "app", cwd=folder)
    return folder / "app"


def everywhere(binary):
    """A value of its own for each byte of the program's code."""
    addresses = [a for name in OWN for a in functions_of(binary)[name]]
    return [(n, [a]) for n, a in enumerate(addresses, 1)]


def two_calls(binary, parse=30, render=10, **options):
    at = {name: addresses[0] for name, addresses in functions_of(binary).items()}
    samples = [(parse, [at["main"], at["parse"]]), (render, [at["main"], at["render"]])]
    return profile_of(binary, samples, **options)


class Symbols(ServerCase):
    def objcopy(self, name, binary, *flags):
        output("objcopy", *flags, binary, self.write(name, ""))
        return self.dir / name

    def totals(self, selector="{}", *args, **options):
        rows = self.query(f"{selector} | top 100 by total", *args, **options)["rows"]
        return {row["name"]: row["total"] for row in rows}

    def assert_named(self, selector="{}", *args, **options):
        totals = self.totals(selector, *args, **options)
        self.assertEqual([totals.get(name) for name in OWN], [40, 30, 10], totals)

    def assert_as_addr2line(self, binary, selector="{}", *args):
        expected, samples = collections.Counter(), everywhere(binary)
        for (value, _), stack in zip(samples, addr2line(binary, [s[0] for _, s in samples])):
            expected[";".join(re.sub(r" .*/", " ", x) for x in stack)] += value
        self.assertTrue(any(stack.count(";") == 2 for stack in expected))
        statement = f"{selector} | frames line"
        folded = self.profdb("query", statement, "--format", "folded", *args).stdout
        found = dict(line.rsplit(" ", 1) for line in folded.splitlines())
        self.assertEqual({re.sub(r" [^ ;]*/", " ", k): int(v) for k, v in found.items()}, expected)


class Adding(Symbols):
    def test_every_address_is_named_as_addr2line_has_it(self):
        for flags in (["-pie", "-fPIE"], ["-no-pie"], ["-gdwarf-4"], ["-gz"]):
            with self.subTest(flags):
                shutil.rmtree(self.db, ignore_errors=True)
                binary = program(*flags)
                self.profdb("ingest", "-", stdin=profile_of(binary, everywhere(binary)))
                self.assertEqual(list(self.totals()), ["[app]"])
                self.assertIn("names and lines", self.profdb("symbols", "add", binary).stdout)
                self.assert_as_addr2line(binary)

    def test_a_debug_file_serves_alone_and_in_any_order(self):
        for flags in (["-pie", "-fPIE"], ["-no-pie"]):
            binary = program(*flags)
            debug = self.objcopy("debug/app.debug", binary, "--only-keep-debug")
            bare = self.objcopy("bare/app", binary, "--strip-all")
            linked = self.objcopy("debug/app", bare, f"--add-gnu-debuglink={debug}")
            for files in ([debug], [debug, bare], [bare, debug], [linked]):
                with self.subTest((flags, files)):
                    shutil.rmtree(self.db, ignore_errors=True)
                    for file in files:
                        self.profdb("symbols", "add", file)
                    self.profdb("ingest", "-", stdin=profile_of(binary, everywhere(binary)))
                    self.assert_as_addr2line(binary)

    def test_what_is_missing_is_listed_by_cost_until_it_is_added(self):
        old, new = program(), program(step=5)
        self.profdb("ingest", "-", stdin=two_calls(old))
        self.profdb("ingest", "-", stdin=two_calls(new, 50))
        self.ingest_shop("base")  # of other types, and with names

        def missing():
            rows = self.json("symbols", "missing")["rows"]
            return [(row["module"], row["build_id"], row["self"]) for row in rows]

        wanted = [("/opt/app", build_id_of(new), 60), ("/opt/app", build_id_of(old), 40)]
        self.assertEqual(missing(), wanted)
        self.profdb("symbols", "add", new.parent)
        self.assertEqual(missing(), wanted[1:])
        self.assertIn("already stored", self.profdb("symbols", "add", new).stdout)
        self.assertEqual([x["build_id"] for x in self.json("symbols", "list")], [build_id_of(new)])
        self.profdb("symbols", "remove", build_id_of(new))
        self.assertEqual(missing(), wanted)
        self.profdb("symbols", "remove", build_id_of(new), status=1)

    def test_types_that_differ_only_in_their_units_are_all_listed(self):
        for build_id, unit in (("b01d", b"count"), ("f00d", b"ticks"), ("fade", b"ti\0ks")):
            self.profdb("ingest", "-", stdin=stripped_pprof(build_id).replace(b"count", unit))
        self.assertRegex(self.profdb("symbols", "missing").stdout, "(?s)b01d.*fade.*f00d")

    def test_a_file_of_another_build_is_never_used(self):
        binary, other = program(), program(step=5)
        debug = self.objcopy("app.debug", other, "--only-keep-debug")
        self.objcopy("app", binary, "--strip-all", f"--add-gnu-debuglink={debug}")
        self.profdb("ingest", self.write("a.pb", two_calls(binary)))
        self.assertIn("exported names only", self.profdb("symbols", "add", "app").stdout)
        self.profdb("symbols", "add", other)
        self.assertEqual(self.totals(), {"[app]": 40})
        self.assertEqual(self.totals('"a.pb"', "--symbols", other.parent), {"[app]": 40})

    def test_perfs_padding_of_a_short_build_id_does_not_matter(self):
        binary = program("-Wl,--build-id=md5")
        self.profdb("ingest", "-", stdin=two_calls(binary, build_id=build_id_of(binary) + "0" * 8))
        self.profdb("symbols", "add", binary)
        self.assert_named()

    def test_backup_compact_and_export_keep_them(self):
        self.profdb("ingest", "-l", "a=1", "-", stdin=two_calls(program()))
        self.profdb("symbols", "add", program(), program(step=5))
        self.profdb("backup", "copy")
        self.profdb("compact")
        self.assert_named()
        self.assert_named("{}", "--db", "copy")
        for folder, selector, builds in (("all", [], 2), ("one", ["{a=1}"], 1)):
            self.profdb("export", folder, *selector)
            self.assertEqual(len(list(self.dir.glob(f"{folder}/symbols/*"))), builds)
            self.assert_named(f'"{folder}"')
            self.profdb("--db", f"{folder}.db", "ingest", folder)
            self.assert_named("{}", "--db", f"{folder}.db")
            self.assertIn("1 duplicate", self.profdb("ingest", folder).stderr)

    def test_a_folder_of_binaries_serves_files(self):
        binary = program()
        self.write("a.pb", profile_of(binary, everywhere(binary)))
        self.assert_as_addr2line(binary, '"a.pb"', "--symbols", binary.parent)
        self.assertFalse(self.db.exists())
        self.profdb("ingest", "--symbols", binary.parent, "a.pb")
        self.assert_as_addr2line(binary)
        self.assertIn(
            "nowhere", self.profdb("query", '"a.pb"', "--symbols=nowhere", status=1).stderr
        )

    def test_ab_stores_those_that_its_profiles_need(self):
        arms = {"baseline": program(), "new": program(step=5)}
        text = '[workload]\nname = demo\nruns = 3\ncommand = cp "$SUBJECT" "$PROFILE"\n'
        self.write("bin/unused", program("-no-pie").read_bytes())
        for arm, binary in arms.items():
            self.write(f"bin/{arm}", binary.read_bytes())
            text += f"[{arm}]\nsubject = {self.write(f'{arm}.pb', two_calls(binary))}\n"
        done = self.profdb("ab", self.write("w.ini", text), "--symbols", "bin", status=None)
        self.assertIn("Overall", done.stdout, done.stderr)
        self.assertNotIn("[app]", done.stdout + done.stderr)
        self.assertCountEqual(
            [row["build_id"] for row in self.json("symbols", "list")],
            map(build_id_of, arms.values()),
        )
        self.assertEqual(self.totals('{side="new", run="1"}')["parse"], 30)


class Damage(Symbols):
    def test_what_is_no_usable_binary_is_refused_by_name(self):
        whole = program().read_bytes()
        for content, words in (
            (b"#!/bin/sh\n", "not an ELF program"),
            (whole[:30], "damaged"),
            (whole[: len(whole) // 2], "cut off"),
            (program("-Wl,--build-id=none").read_bytes(), "no build id"),
        ):
            done = self.profdb("symbols", "add", self.write("bad", content), program(), status=1)
            self.assertRegex(done.stderr, f"bad: .*{words}")
            self.assertIn("stored", done.stdout)

    def test_no_damage_is_a_crash(self):
        whole, chance = program().read_bytes(), random.Random(1)
        used = [at for at, byte in enumerate(whole) if byte]
        for n in range(300):
            content = bytearray(whole)
            for at in chance.sample(used, 4):
                content[at] = chance.choice([0, 0x7F, 0xFF, chance.randrange(256)])
            self.write(f"bad/{n}", content)
        self.assertIn("DWARF", self.profdb("symbols", "add", "bad", status=1).stderr)
        self.profdb("verify")

    def test_a_damaged_table_is_refused(self):
        for content in (symbol_table()[:-1], symbol_table(caller=2)):
            done = self.profdb("ingest", self.write("a.symbols", content), status=1)
            self.assertRegex(done.stderr, "a.symbols: .*table of symbols is (cut off|malformed)")


class Served(Symbols):
    def test_a_server_takes_them_and_gives_them_back(self):
        server = self.serve("--token-file", self.write("token", "sesame"))
        self.env |= {"PROFDB_DB": server.url, "PROFDB_TOKEN": "sesame"}
        self.profdb("ingest", "-l", "a=1", "-", stdin=two_calls(program()))
        self.assertIn(build_id_of(program()), self.profdb("symbols", "missing").stdout)
        self.profdb("symbols", "add", program(), env={"PROFDB_TOKEN": "wrong"}, status=1)
        self.profdb("symbols", "add", program())
        self.assert_named()
        self.profdb("export", "out", "{a=1}")
        self.assert_named('"out"')

        self.write("new.pb", two_calls(program(step=5)))
        result = self.query('diff {} vs "new.pb"', "--symbols", program(step=5).parent)
        self.assertNotIn("[app]", [row["name"] for row in result["rows"]])
        self.profdb("symbols", "remove", build_id_of(program()))
        self.assertEqual(self.json("symbols", "list"), [])

    def test_no_upload_harms_a_server(self):
        server, whole, chance = self.serve(), symbol_table()[:-8], random.Random(2)
        self.ok(server.post("/api/ingest", stripped_pprof()))
        self.refused(server.post("/api/symbols", program().read_bytes()[:999]), 422, "cut off")
        for _ in range(150):
            content = bytearray(whole)
            content[chance.randrange(len(whole))] = chance.choice([0, 1, 2, 0x7F, 0xFF])
            self.assertIn(server.post("/api/symbols", sealed(bytes(content))).status, (200, 422))
        self.assertEqual(server.query("{} | top")["rows"][0]["total"], 5)

    def test_a_binary_can_be_posted(self):
        server = self.serve()
        self.ok(server.post("/api/ingest", two_calls(program())))
        answer = self.ok(server.post("/api/symbols", program().read_bytes()))
        self.assertEqual(answer.json["build_id"], build_id_of(program()))
        self.assert_named()


class Debuginfod(Symbols):
    def offer(self, binary, content):
        """Gives the paths that are asked for."""
        asked, path = [], f"/buildid/{build_id_of(binary)}/debuginfo"

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                asked.append(self.path)
                self.send_response(200 if self.path == path else 404)
                self.end_headers()
                self.wfile.write(content)

            def log_message(self, *_):
                pass

        mock = http.server.HTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=mock.serve_forever, args=(0.01,)).start()
        self.addCleanup(mock.server_close)
        self.addCleanup(mock.shutdown)
        self.env["DEBUGINFOD_URLS"] = f"http://127.0.0.1:{mock.server_port}"
        self.env["DEBUGINFOD_CACHE_PATH"] = str(self.dir / "cache")
        self.profdb("ingest", self.write("a.pb", two_calls(binary)))
        return asked

    def test_it_is_asked_only_if_it_is_set(self):
        debug = self.objcopy("app.debug", program(), "--only-keep-debug")
        asked, unset = self.offer(program(), debug.read_bytes()), {"DEBUGINFOD_URLS": None}
        self.assertEqual(self.totals('"a.pb"', env=unset), {"[app]": 40})
        self.profdb("symbols", "add", env=unset, status=2)
        self.assertEqual((self.totals(), asked), ({"[app]": 40}, []))
        self.assert_named('"a.pb"')
        self.profdb("symbols", "add")
        self.assert_named()

    def test_a_file_of_another_build_is_not_used(self):
        self.offer(program(), program(step=5).read_bytes())
        self.assertIn("another build", self.profdb("symbols", "add", status=1).stderr)
        self.assertEqual(self.totals('"a.pb"'), {"[app]": 40})


class Verdicts(Symbols):
    def store(self, slower):
        for arm, binary, parse in (("old", program(), 3000), ("new", program(step=5), slower)):
            for n in range(6):
                content = two_calls(binary, parse + 7 * n, 6000 - 5 * n, seconds=60 * n)
                self.write(f"{arm}/{n}.pb", content)
            self.profdb("ingest", "-l", f"arm={arm}", arm)

    def diff(self, stages=""):
        return self.query(f"diff {{arm=old}} vs {{arm=new}} {stages}")

    def assert_blind(self, result, verdict="inconclusive"):
        self.assertEqual(result["verdict"], verdict)
        self.assertIn("no names", result["summary"])
        self.assertRegex(" ".join(result["warnings"]), "100% of the new side .*symbols add")
        self.assertEqual({row["change"] for row in result["rows"]}, {"none"})

    def test_none_is_given_on_functions_that_cannot_be_seen(self):
        self.store(6000)
        self.assert_blind(self.diff())
        self.assert_blind(self.diff("| scale per profile"), "regressed")
        self.profdb("symbols", "add", program())
        self.assert_blind(self.diff())
        self.assertIn("no names", self.diff('| focus "parse"')["summary"])
        self.profdb("symbols", "add", program(step=5))
        result = self.diff("| scale per profile")
        self.assertEqual((result["warnings"], result["verdict"]), ([], "regressed"))
        self.assertIn("grew", [row["change"] for row in result["rows"]])

    def test_a_small_library_that_lost_its_names_is_no_change(self):
        for arm, leaf in (("old", "deflate"), ("new", "[libz.so]")):
            for n in range(6):
                lines = f"main;a {4000 + n}\nmain;b {4500 - n}\nmain;{leaf} {1500 + n}\n"
                self.profdb("ingest", "-l", f"arm={arm}", "-", stdin=lines)
        self.assertIn("no names", self.diff()["summary"])
        self.assertEqual(self.diff()["verdict"], "inconclusive")
