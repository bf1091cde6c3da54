"""`profdb copy` into ClickHouse and out of it."""

from clickhouse import PASSWORD, USER, ClickHouseCase, long
from copying import DAY, CopyCase


class Copy(ClickHouseCase, CopyCase):
    def setUp(self):
        """The source is a folder, and `self.url` is the database in ClickHouse."""
        super().setUp()
        self.url, self.db = self.db, self.dir / "db"
        self.env["PROFDB_DB"] = str(self.db)

    def test_everything_arrives_both_ways(self):
        self.check_everything_arrives(self.url, "back")
        for place in self.url, "back":
            self.profdb("--db", place, "verify")

    @long
    def test_a_later_run_into_it(self):
        self.check_a_later_run("folder", self.url)

    @long
    def test_a_later_run_from_a_server_on_it(self):
        self.check_a_later_run(self.serve("--db", self.url).url, "folder")

    @long
    def test_findings_are_not_told_again(self):
        self.check_findings_are_not_told_again(self.url, self.dir / "back")

    @long
    def test_a_batch_of_many_days(self):
        self.ingest_many(self.db, 150, DAY)
        self.assertEqual(self.copy(self.db, self.url), (150, 0))
        self.assertEqual(self.rows(self.url, "n | profiles"), self.rows(self.db, "n | profiles"))

    @long
    def test_more_than_a_server_lists_at_once(self):
        self.ingest_many(self.db, 8500)
        self.assertEqual(self.copy(self.db, self.url), (8500, 0))
        self.assertGreater(self.json("--db", self.url, "stats")["roll_ups"], 0)
        self.assertEqual(self.copy(self.serve("--db", self.url).url, "back"), (8500, 0))
        self.assertEqual(self.rows("back", "n | top 1")[0]["self"], sum(range(8501)))

    @long
    def test_a_second_run_touches_no_samples(self):
        self.ingest_many(self.db, 3)
        self.copy(self.db, self.url)
        proxy = self.proxy()
        self.assertEqual(self.copy(self.env["PROFDB_DB"], self.db), (0, 3))
        self.assertTrue(proxy.requests)
        self.assertEqual([x.statement for x in proxy.requests if "FROM vectors" in x.statement], [])


class Passwords(ClickHouseCase, CopyCase):
    own_engines = 1

    def test_each_of_two_servers_gets_only_its_own(self):
        self.ingest_many(self.db, 1)
        proxy = self.proxy()
        self.env |= {"PROFDB_DB": self.db, USER: "reader", PASSWORD: "sesame"}
        place = f"{proxy.url}/{self.database}_copy"
        self.addCleanup(self.node.sql, f"DROP DATABASE IF EXISTS {self.database}_copy SYNC")
        self.assertEqual(self.copy(self.db, place), (1, 0))
        self.assertEqual({x.headers["X-ClickHouse-Key"] for x in proxy.requests}, {None})
        own = {"PROFDB_DEST_CLICKHOUSE_USER": "writer", "PROFDB_DEST_CLICKHOUSE_PASSWORD": "wrong"}
        refusal = self.profdb("copy", place, env=own, status=1).stderr
        self.assertIn("$PROFDB_DEST_CLICKHOUSE_PASSWORD", refusal)
        own["PROFDB_DEST_CLICKHOUSE_PASSWORD"] = "sesame"
        self.assertEqual(self.copy(self.db, place, env=own), (0, 1))
