"""A fleet that is large enough for crowds and roll-ups gives a folder's answers."""

import json
import subprocess
from pathlib import Path

from clickhouse import ClickHouseCase, Relay, long
from harness import PROFDB, TIMEOUT

PODS, MINUTES = 70, 64


def minutes(first, end, matchers=""):
    return f"cpu{{{matchers}}}[{1767225600 + 60 * first} .. {1767225600 + 60 * end}]"


def rounded(text):
    """The last digits of a statistic follow the order of adding."""
    return json.loads(text, parse_float=lambda number: float(f"{float(number):.9g}"))


class Fleet(ClickHouseCase):
    def answer(self, statement):
        """Checks it against the folder's, and gives the bytes of buckets that it took."""
        fetched = []

        def count(request):
            status, body = request.ask()
            fetched.append(len(body) if "is_round" in request.statement else 0)
            request.answer(status, body)

        self.relay.behave = count
        ours, theirs = (
            rounded(self.profdb("--db", place, "query", statement, "--format", "json").stdout)
            for place in (self.env["PROFDB_DB"], self.dir / "twin")
        )
        self.relay.behave = Relay.relay
        self.assertEqual(ours, theirs, statement)
        self.assertTrue(ours["rows"], statement)
        return sum(fetched)

    @long
    def test_pods_are_taken_together_where_no_answer_needs_them_apart(self):
        shape = ["--paths", "300", "fleet", str(PODS), str(MINUTES)]
        generator = Path(PROFDB).parent / "fleet"
        subprocess.run([generator, *shape], cwd=self.dir, check=True, timeout=TIMEOUT)
        pods = [f"fleet/pod-{pod}" for pod in range(PODS)]
        self.both("ingest", "-l", "service=s", "--path-labels", "{pod}/*", *pods)
        self.relay = self.proxy()

        halves = f"diff {minutes(0, 32)} vs {minutes(32, 64)}"
        together, apart = self.answer(halves), self.answer(f"{halves} | within pod")
        self.assertLess(10 * together, apart)
        steps = self.query(halves, "--explain")["explain"]
        self.assertIn("64 roll-ups and 0 single profiles", [step["detail"] for step in steps])

        # A crowd that no roll-up is of, lines that none has, and a sample label.
        some = 'pod!="pod-3", endpoint="/api/e1"'
        self.assertLess(
            10 * self.answer(f"diff {minutes(0, 32, some)} vs {minutes(32, 64, some)}"), apart
        )
        self.assertLess(10 * self.answer(f"{halves} | frames line"), apart)
        self.answer(f"{halves} | sum by pod")
        self.answer(f"diff {minutes(0, 40)} vs {minutes(20, 64)}")
        self.answer(f"{minutes(1, 63)} | top")

        # The series are on both sides by their days, but no pod's profiles are.

        # Where the sides share no pod, pods are the replicates.
        self.both("delete", minutes(32, 64), "--yes")
        for pod in pods:
            (self.dir / pod).rename(self.dir / f"{pod}-new")
        later = [f"{pod}-new/{minute:05}.pb.gz" for pod in pods for minute in range(32, 64)]
        self.both("ingest", "-l", "service=s", "--path-labels", "{pod}/*", *later)
        self.answer(halves)
        self.assertEqual(self.query(halves)["replicates"]["unit"], "instance group")


class FleetOverShards(Fleet):
    own_engines = 2
