"""Distributed tables over two nodes."""

from clickhouse import PASSWORD, SHORT, USER, ClickHouseCase, long
from server import pprof, wait_until

T = 1767225600
PODS, ROUNDS = 8, 6


class Shards(ClickHouseCase):
    own_engines = 2

    def fill(self):
        """Enough for a roll-up in the first hour, and one round after it."""
        for pod in range(PODS):
            for turn in range(ROUNDS):
                samples = [("main;a", [pod + 1], {"route": "x"}), ("main;b", [100], {"route": "y"})]
                self.write(f"in/{pod}/{turn}.pb", pprof(["n:count"], samples, T + 720 * turn))
        self.profdb("ingest", "--path-labels", "in/{pod}/*", "in")

    def test_sums_are_whole_or_an_error(self):
        self.env |= {USER: "careless", PASSWORD: "sesame"}
        self.fill()
        for node in self.nodes:
            self.assertNotEqual(node.sql(f"SELECT count() FROM {self.database}.vectors_local"), "0")
        self.assertGreater(self.count("roll_ups"), 0)
        whole = {"main;a": 36 * ROUNDS, "main;b": 100 * PODS * ROUNDS}
        self.assertEqual(self.stacks("{}"), whole)
        self.assertEqual(self.stacks('{route="x", pod!="0"}'), {"main;a": 35 * ROUNDS})

        server = self.serve()
        self.nodes[1].kill()
        for args in (["query", "{}"], ["stats"], ["delete", "{}", "--yes"], ["export", "out"]):
            self.assertIn("ClickHouse at", self.profdb(*args, status=1).stderr)
        self.refused(server.get("/api/query", q="{}"), 503)
        self.refused(server.post("/api/ingest", (self.dir / "in/0/0.pb").read_bytes()), 503)
        wait_until(lambda: server.get("/ready").status == 503, "it to notice")
        self.nodes[1].revive()
        wait_until(lambda: server.get("/ready").status == 200, "it to recover")
        self.assertEqual(self.stacks("{}"), whole)

    @long
    def test_either_node_serves_and_upkeep_reaches_both(self):
        self.fill()
        other = {"PROFDB_DB": f"{self.nodes[1].url}/{self.database}"}
        said = self.profdb("ingest", "--path-labels", "in/{pod}/*", "in", env=other).stderr
        self.assertIn(f"{PODS * ROUNDS} duplicates", said)
        self.profdb("delete", "{pod<4}", "--yes", env=other)
        self.assertEqual(self.stacks("{}"), {"main;a": 26 * ROUNDS, "main;b": 400 * ROUNDS})
        self.assertEqual(self.json("verify")["profiles"], 4 * ROUNDS)
        self.age_rows()
        self.profdb("ingest", "-", stdin="main;new 1")
        self.assertEqual(self.count("vectors FINAL WHERE notEmpty(stacks)"), 2 * 4 * ROUNDS + 1)

        server = self.serve("--retain", "1h")
        wait_until(lambda: server.metric("upkeep_runs_total") > 1, "two rounds of upkeep")
        # This engine cannot run ON CLUSTER, which must not keep roll-ups from being made.
        self.assertEqual(server.metric("upkeep_failures_total"), 1)
        self.assertIn("upkeep failed", server.log)
        self.assertIn(f"expired {4 * ROUNDS} profiles", server.log)
        self.assertEqual(self.stacks("{}"), {"main;new": 1})

    @long
    def test_a_node_that_lacks_a_table(self):
        self.nodes[1].sql(f"DROP TABLE {self.database}.profiles_local")
        self.assertIn("ClickHouse at", self.profdb("ingest", "-", stdin="a 1", status=1).stderr)
        self.sql("DROP TABLE trees")
        self.assertIn("`profdb schema`", self.profdb("ingest", "-", stdin="a 1", status=1).stderr)

    def test_the_contract(self):
        """In short, the test that asks the most kinds of question for its time."""
        self.pass_contract("a_snapshot_sees_no_later_change" if SHORT else "*")

    @long
    def test_a_query_script(self):
        self.pass_script("matchers")
