"""Databases that releases have written open whole. Neither they nor their answers may change."""

import gzip
import json
import os
import platform
import shutil
import sys
import unittest

from harness import PROFDB, ROOT, SHOP, Case

FOLDERS = sorted(path.parent for path in ROOT.glob("tests/databases/*/data.mdb.gz"))


@unittest.skipUnless(
    sys.byteorder == "little" and platform.architecture()[0] == "64bit",
    "LMDB's pages are those of a 64-bit little-endian machine",
)
class OldDatabases(Case):
    def stored(self):
        return (self.db / "data.mdb").read_bytes()

    def assert_rates(self, rows, profiles):
        """Two pods take turns, a profile a minute. Each one's rate stands until its next."""
        shop = [x for x in profiles if x["labels"].get("service") == "shop"]
        a, b, c, d = (x["total"] / x["duration"] * 1e9 for x in reversed(shop))
        for row, rate in zip(rows, (a + b, a + b, b + c, c + d), strict=True):
            self.assertAlmostEqual(row["value"], rate, delta=1)

    def assert_answers(self, folder, **options):
        lines = (folder / "answers.jsonl").read_text(encoding="utf-8").splitlines()
        answers = [json.loads(line) for line in lines]
        for old in answers:
            rows = self.json("query", old["statement"], **options)["rows"]
            if "| series" in old["statement"]:  # rates were once taken over the whole step
                self.assert_rates(rows, answers[0]["rows"])
                old["rows"] = [{k: v for k, v in x.items() if k != "value"} for x in old["rows"]]
            known = [{name: row[name] for name in old["rows"][0]} for row in rows]
            self.assertEqual(known, old["rows"], old["statement"])

    def test_each_gives_its_answers_and_takes_writes(self):
        self.assertTrue(FOLDERS)
        for folder in FOLDERS:
            with self.subTest(folder.name):
                shutil.rmtree(self.db, ignore_errors=True)
                self.write("db/data.mdb", gzip.decompress((folder / "data.mdb.gz").read_bytes()))
                self.assertGreaterEqual(self.json("verify")["roll_ups"], 5)
                self.assert_answers(folder)
                self.assertIn(b"formatprofdb " + folder.name.encode(), self.stored())

                self.profdb("backup", self.dir / folder.name)
                backup = (self.dir / folder.name / "data.mdb").read_bytes()
                self.assertIn(b"formatprofdb " + folder.name.encode(), backup)

                ingest = "ingest --time 2025-01-01T00:01 -l service=shop -l pod=p1 -l n=0".split()
                self.assertIn("1 duplicate", self.profdb(*ingest, SHOP / "base/01.pb.gz").stderr)
                self.profdb(*ingest, "-l", "late=yes", SHOP / "slower/01.pb.gz")
                written = self.profdb("query", "cpu", "--format", "pprof", binary=True).stdout
                self.assertNotIn(b"ed32e8b4", gzip.decompress(written), "one build of two")
                self.profdb("delete", "{late=yes}", "--yes")
                self.profdb("verify")
                self.assert_answers(folder)
                self.assertIn(b"formatprofdb 2", self.stored())
                self.profdb("compact")
                self.profdb("verify")
                self.assert_answers(folder)

    def test_each_is_read_where_nothing_may_be_written(self):
        self.dir.chmod(0o755)
        nobody = {"user": 65534, "executable": shutil.copy(PROFDB, self.dir)}
        for folder in FOLDERS:
            data = gzip.decompress((folder / "data.mdb.gz").read_bytes())
            self.write("db/data.mdb", data).chmod(0o444)
            self.db.chmod(0o555)
            self.assert_answers(folder, **(nobody if os.getuid() == 0 else {}))
            self.assertEqual(self.stored(), data)
            self.db.chmod(0o755)
            shutil.rmtree(self.db)
