"""What `profdb copy` promises between any two kinds of database."""

from server import pprof, stripped_pprof
from symbols import symbol_table
from watching import Receiver, WatchCase

T, DAY = 1767225000, 86400
HEAP = ["alloc_objects:count", "alloc_space:bytes", "inuse_objects:count", "inuse_space:bytes"]
STATEMENTS = (
    "{} | profiles",
    'diff cpu{arm="base"} vs cpu{arm="slower"}',
    'cpu | lines "applyDiscounts"',
    "cpu | sum by endpoint",
    "inuse_space",
)


class CopyCase(WatchCase):
    def copy(self, source, destination, *args, **options):
        """How many profiles were copied, and how many were there."""
        report = self.json("--db", source, "copy", destination, *args, **options)
        return report["profiles"], report["already_there"]

    def rows(self, place, statement):
        return self.query(statement, "--db", place)["rows"]

    def ingest_heaps(self, place, sizes, *args):
        """`sizes` is by minute."""
        files = [
            self.write(f"heap/{m}", pprof(HEAP, [("a", [n, n, 1, 7])], T + 60 * m, "space:bytes"))
            for m, n in sizes.items()
        ]
        self.profdb("--db", place, "ingest", *args, *files)

    def increases(self, place):
        return [row["total"] for row in reversed(self.rows(place, "alloc_space | profiles"))]

    def ingest_many(self, place, count, apart=1):
        for i in range(count):
            self.write(f"many/{i}", pprof(["n:count"], [("a", [i + 1])], T + i * apart))
        self.profdb("--db", place, "ingest", "many")

    def check_everything_arrives(self, *places):
        """From `self.db`, through each in turn."""
        self.ingest_shop("base", "slower")
        self.profdb("ingest", "-l", "id=a b%\n", "--time", "1970-01-01", "-", stdin="a 1.5\nb -2\n")
        self.profdb("ingest", "-l", "empty=yes", "-", stdin="a 0\n")
        self.write("stripped/a.pb", stripped_pprof())
        self.write("stripped/a.symbols", symbol_table())
        self.profdb("ingest", "-l", "service=stripped", "stripped")
        sizes = dict(enumerate([100, 150, 170, 200, 300, 340, 30, 35, 45]))
        self.ingest_heaps(self.db, sizes, "-l", "pod=p")
        for minute in (0, 3, 5):
            self.profdb(
                "delete", "--yes", f'{{pod="p"}}[{T + 60 * minute} .. {T + 60 * minute + 1}]'
            )
        for source, place in zip([self.db, *places], places):
            self.assertEqual(self.copy(source, place), (29, 0))
            self.assertEqual(self.copy(source, place), (0, 29))
            for statement in STATEMENTS:
                self.assertEqual(self.rows(place, statement), self.rows(self.db, statement))
            self.assertEqual(self.increases(place), [50, 20, 100, 30, 5, 10])
            named = self.profdb("--db", place, "query", '{service="stripped"}', "--format=folded")
            self.assertEqual(named.stdout, "outer;inner 5\n")

    def check_a_later_run(self, source, place):
        self.ingest_heaps(source, {1: 150, 3: 200})
        self.assertEqual(self.copy(source, place), (2, 0))
        self.assertIn(
            "ambiguous", self.profdb("--db", place, "query", "alloc_space", status=1).stderr
        )
        self.ingest_heaps(source, {1: 150, 3: 200}, "--counters=one-process")
        self.assertEqual(self.copy(source, place), (0, 2))
        self.assertEqual(self.increases(place), [0, 50])
        self.ingest_heaps(source, {0: 100, 2: 170, 4: 300})
        self.assertEqual(self.copy(source, place), (3, 2))
        self.assertEqual(self.increases(place), [0, 50, 20, 30, 100])
        self.profdb("--db", place, "delete", "--yes", f"{{}}[{T + 120} .. {T + 121}]")
        self.assertEqual(self.copy(source, place), (1, 4))
        self.assertEqual(self.increases(place), [0, 50, 20, 30, 100])

    def check_findings_are_not_told_again(self, *places):
        hook = Receiver(self)
        self.deploy_slower()
        server = self.watch(hook)
        found = [each["id"] for each in self.settle(server)]
        hook.told(1)
        self.assertEqual(server.stop(), 0)
        for source, place in zip([self.db, *places], places):
            self.assertGreater(self.json("--db", source, "copy", place)["notes"], 0)
            self.assertEqual(self.json("--db", source, "copy", place)["notes"], 0)
        self.env["PROFDB_DB"] = str(places[-1])
        server = self.watch(hook)
        self.assertEqual([each["id"] for each in self.settle(server)], found)
        self.assertEqual(server.stop(), 0)
        self.assertEqual(len(hook.accepted), 1)
