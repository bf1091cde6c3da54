"""Tables that releases have written open whole. Neither they nor their answers may change."""

import base64
import gzip
import json

from clickhouse import ClickHouseCase, long
from harness import ROOT, SHOP

DATABASES = ROOT / "tests/databases"


class OldSchemas(ClickHouseCase):
    def restore(self, folder):
        schema = (folder / "schema.sql").read_text().replace("`released`", self.database)
        for statement in schema.splitlines():
            self.node.sql(statement)
        settings = {"database": self.database, "insert_allow_materialized_columns": 1}
        tables = json.loads(gzip.decompress((folder / "rows.json.gz").read_bytes()))
        for table, rows in tables.items():
            statement = f"INSERT INTO {table} FORMAT RowBinary"
            self.node.fetch(base64.b64decode(rows), query=statement, **settings)

    @long
    def test_schema_1_gives_its_answers_and_takes_writes(self):
        self.restore(DATABASES / "clickhouse-1")
        self.assertGreaterEqual(self.json("verify")["roll_ups"], 5)
        for line in (DATABASES / "2/answers.jsonl").read_text(encoding="utf-8").splitlines():
            old = json.loads(line)
            rows = self.query(old["statement"])["rows"]
            known = [{name: row[name] for name in old["rows"][0]} for row in rows]
            self.assertEqual(known, old["rows"], old["statement"])
        steps = self.query("ticks[2025-01-08T00:00 .. 2025-01-08T06:00]", "--explain")["explain"]
        self.assertIn("1 roll-up and 0 single profiles", [step["detail"] for step in steps])

        ingest = "ingest --time 2025-01-01T00:01 -l service=shop -l pod=p1 -l n=0".split()
        self.assertIn("1 duplicate", self.profdb(*ingest, SHOP / "base/01.pb.gz").stderr)
        self.profdb(*ingest, SHOP / "slower/01.pb.gz")
        self.profdb("verify")
