"""Commands and upkeep, beside the same on a folder where that can be."""

import re
import time

from clickhouse import ClickHouseCase, Engine, long
from server import pprof, stripped_pprof, wait_until
from symbols import symbol_table
from watching import BASE, DAY, HOUR, SLOWER, Receiver, WatchCase, minutes

T = 1767225600
OLD, NEW = 'cpu{arm="base"}', 'cpu{arm="slower"}'


def cpu(seconds, **costs):
    return pprof(["cpu:nanoseconds"], [(f"main;{f}", [n]) for f, n in costs.items()], seconds)


class Commands(ClickHouseCase):
    def test_ingest_check_the_shell_and_delete(self):
        self.shop_in_both("base", "slower")
        self.assertIn("applyDiscounts", self.both("check", OLD, NEW, status=3))
        typed = 'cpu{arm="base", endpoint=~".*c.*"}\ntop 3\n'
        self.assertIn("applyDiscounts", self.both("shell", stdin=typed))
        self.both("delete", '{arm="base"}', "--yes")
        self.assertEqual([x["value"] for x in self.rows_of_both("{} | values arm")], ["slower"])

    @long
    def test_a_profile_with_no_time_is_deleted_and_stored_again(self):
        profile = pprof(["cpu:nanoseconds"], [("a", [3], {"path": "x"}), ("b", [40])])
        self.profdb("ingest", "-", stdin=profile)
        self.profdb("delete", "{}", "--yes")
        self.profdb("ingest", "-", stdin=profile)
        self.assertEqual(self.stacks('cpu{path="x"}'), {"a": 3})

    @long
    def test_no_profile_is_too_wide_for_upkeep(self):
        types = [f"t{i}:count" for i in range(1500)]
        for i in range(40):
            names = {f"l{i}_{k}": "v" for k in range(30)} | {"n" * 40000: "v"}
            self.write(f"in/labels{i}.pb", pprof(["cpu:nanoseconds"], [("a", [1], names)], T + i))
            self.write(f"in/types{i}.pb", pprof(types, [("a", range(1500))], T + i))
        self.both("ingest", "in")
        self.assertEqual(self.count("roll_ups"), 1)
        self.assertEqual(self.stacks("t7"), {"a": 280})
        self.rows_of_both(f"diff cpu[{T} .. {T + 20}] vs cpu[{T + 20} .. {T + 40}]")

    @long
    def test_stats_and_export(self):
        self.shop_in_both("base", "slower")
        self.both("delete", '{arm="base"}', "--yes")
        here, there = self.json("stats"), self.json("stats", "--db", "twin")
        for key in ("profiles", "series", "from", "to", "labels"):
            self.assertEqual(here[key], there[key], key)
        self.assertEqual([(x["name"], x["profiles"]) for x in here["services"]], [("shop", 10)])
        parts = f"system.parts WHERE active AND database = '{self.database}' AND table = 'vectors'"
        (vectors,) = (table for table in here["tables"] if table["name"] == "vectors")
        self.assertEqual(vectors["bytes"], int(self.sql(f"SELECT sum(bytes_on_disk) FROM {parts}")))

        self.profdb("export", "out")
        self.assertIn("10 duplicates", self.profdb("--db", "twin", "ingest", "out").stderr)

    @long
    def test_stats_of_empty_tables(self):
        for statement in self.profdb("schema").stdout.split(";")[:-1]:
            self.node.sql(statement)
        self.assertRegex(self.profdb("stats").stdout, r"0 B +0.0%  in all\n$")

    @long
    def test_symbols(self):
        self.both("ingest", "--time", T, self.write("in.pb", stripped_pprof()))
        self.assertIn("b01d", self.both("symbols", "missing"))
        self.ok(self.serve().post("/api/symbols", symbol_table()))
        self.assertEqual(self.stacks("{}"), {"outer;inner": 5})
        self.profdb("symbols", "remove", "b01d")
        self.assertIn("b01d", self.both("symbols", "missing"))

    @long
    def test_missing_rows_are_damage_and_never_a_smaller_total(self):
        for pod in "ab":
            self.profdb("ingest", "-l", f"pod={pod}", "-", stdin=cpu(T + ord(pod), **{pod: 5}))
        self.assertEqual(self.json("verify")["profiles"], 2)
        for table, column in [("vectors", "time"), ("nodes", "frame"), ("frames", "frame"),
                              ("series", "series")]:  # fmt: skip
            with self.subTest(table):
                self.sql(f"CREATE TABLE lost ENGINE = Memory AS SELECT * FROM {table} "
                         f"WHERE {column} = (SELECT max({column}) FROM {table})")  # fmt: skip
                self.sql(f"DELETE FROM {table} WHERE {column} IN (SELECT {column} FROM lost)",
                         allow_nondeterministic_mutations=1)  # fmt: skip
                said = self.profdb("verify", status=None), self.profdb("query", "cpu", status=None)
                self.sql(f"INSERT INTO {table} SELECT * FROM lost")
                self.sql("DROP TABLE lost")
                self.assertEqual(said[0].returncode, 1, said[0].stdout)
                self.assertIn("damaged", said[0].stdout + said[0].stderr)
                if table != "series":  # a query finds profiles by their series
                    self.assertEqual(said[1].returncode, 1, said[1].stdout)
        self.profdb("verify")

    @long
    def test_missing_rows_do_not_shrink_the_totals_of_a_sample_label(self):
        samples = [("a", [3], {"path": "x"}), ("a", [40], {"path": "y"})]
        self.profdb("ingest", "-", stdin=pprof(["cpu:nanoseconds"], samples, T))
        self.sql("DELETE FROM vectors WHERE labels['path'] = 'y'")
        self.assertIn("damaged", self.profdb("query", "cpu | sum by path", status=1).stderr)
        (damaged,) = re.findall(r"profile (\w{32})", self.profdb("verify", status=1).stdout)
        self.profdb("delete", f'{{id="{damaged}"}}', "--yes")
        self.profdb("verify")


class Refusals(ClickHouseCase):
    def tables(self):
        where = f"database = '{self.database}' ORDER BY name"
        return self.sql(f"SELECT create_table_query, total_rows FROM system.tables WHERE {where}")

    def refused_untouched(self, words):
        before = self.tables()
        for args in (["ingest", "-"], ["query", "{}"], ["serve", "--listen", "127.0.0.1:0"]):
            self.assertIn(words, self.profdb(*args, stdin="new 1", status=1).stderr)
        self.assertEqual(self.tables(), before)

    def test_what_is_for_folders_and_a_newer_schema(self):
        self.profdb("ingest", "-", stdin="a 1")
        for args, words in [
            ("backup b", f"BACKUP DATABASE {self.database}"),
            ("compact", "OPTIMIZE TABLE"),
            ("serve --listen 127.0.0.1:0 --max-size 1G", "use --retain"),
        ]:
            self.assertIn(words, self.profdb(*args.split(), status=2).stderr)
        self.assertEqual(list(self.dir.iterdir()), [])
        self.sql("ALTER TABLE nodes MODIFY COMMENT 'profdb 100'")
        self.refused_untouched("the schema 'profdb 100', and")

    def test_urls_that_other_clients_take(self):
        said = self.profdb("--db", "clickhouse+http://u:sesame@h/db", "stats", status=2).stderr
        self.assertRegex(said, r"^profdb: clickhouse\+http:// is not [^@]* clickhouses://$")
        if isinstance(self.node, Engine):
            native = f"clickhouse://127.0.0.1:{self.node.native_port}/db"
            self.assertIn("HTTP interface", self.profdb("--db", native, "stats", status=1).stderr)

    def test_a_missing_database_and_someone_elses_tables(self):
        self.assertIn("there is no database", self.profdb("stats", status=1).stderr)
        self.node.sql(f"CREATE DATABASE {self.database}")  # fails if that made it
        self.sql("CREATE TABLE profiles (name String) ENGINE = Memory COMMENT 'theirs'")
        self.refused_untouched("the table 'profiles', which is not profdb's")


class Space(ClickHouseCase):
    def with_samples(self):
        """The times of the rows that hold some, in seconds after T."""
        times = self.sql("SELECT DISTINCT time FROM vectors FINAL WHERE notEmpty(stacks)")
        return sorted(int(text) // 10**9 - T for text in times.split())

    @long
    def test_the_samples_of_deleted_profiles_are_erased_later(self):
        files = [self.write(f"in/{i}.pb", cpu(T + i, **{f"f{i}": 10**i})) for i in range(4)]
        self.profdb("ingest", *files[:3])
        self.profdb("delete", f"{{}}[{T + 1} .. {T + 3}]", "--yes")
        self.profdb("ingest", files[2])
        self.assertEqual(self.with_samples(), [0, 1, 2])
        self.age_rows()
        self.profdb("ingest", files[3])
        self.assertEqual(self.with_samples(), [0, 2, 3])
        self.assertEqual(self.stacks("cpu"), {"main;f0": 1, "main;f2": 100, "main;f3": 1000})
        self.profdb("ingest", files[1])
        self.assertEqual(sum(self.stacks("cpu").values()), 1111)
        self.profdb("verify")

    def test_retention_drops_days_that_another_writer_remembers(self):
        now, writer = int(time.time()), self.serve()
        old = now // DAY * DAY - 40 * DAY
        for seconds, cost in (old, 1), (now - 3 * HOUR, 10), (now - HOUR, 100):
            self.ok(writer.post("/api/ingest", cpu(seconds, work=cost)))
        expiring = self.serve("--retain", "2h")
        wait_until(lambda: expiring.metric("upkeep_runs_total"), "a round of upkeep")
        self.assertEqual(expiring.stop(), 0)
        self.assertIn("expired 2 profiles", expiring.log)
        self.assertNotIn("failed", expiring.log)
        self.assertEqual(self.stacks("cpu"), {"main;work": 100})
        for rows in "series", "frames", "nodes":
            self.assertEqual(self.count(f"{rows} WHERE day = {old // DAY}"), 0, rows)
        for rows in "vectors", "profiles":
            self.assertEqual(self.count(f"{rows} WHERE hour = {old // HOUR}"), 0, rows)

        self.ok(writer.post("/api/ingest", cpu(old + 1, work=1000)))
        self.assertEqual(self.stacks("cpu"), {"main;work": 1100})


class Watching(ClickHouseCase, WatchCase):
    @long
    def test_two_servers_tell_a_finding_under_the_id_that_a_folder_gives(self):
        self.store("v1", BASE, minutes(200, 130))
        self.store("v2", SLOWER, minutes(130, 120))
        for version, folder in zip(("v1", "v2"), sorted(self.dir.glob("batch-*"), key=size)[::-1]):
            self.profdb("--db", "twin", "ingest", "-lservice=shop", f"-lversion={version}", folder)
        self.both("report", "--now", int(self.now), status=3)

        hook, ids = Receiver(self), set()
        for server in self.watch(hook), self.watch(hook), self.serve("--db", "twin", "--watch"):
            found = wait_until(lambda s=server: s.get("/api/findings").json["findings"], "a look")
            ids |= {each["id"] for each in found}
        self.assertEqual(len(ids), 1)
        self.assertEqual(set(hook.told(1)), {("open", "encode")})
        self.store("v3", BASE, minutes(120, 110))
        self.watch(hook)  # it knows of the finding only from the database
        wait_until(lambda: ("gone", "encode") in hook.told(1), "it to go")
        self.assertEqual({message["id"] for message in hook.accepted}, ids)


def size(folder):
    return len(list(folder.iterdir()))
