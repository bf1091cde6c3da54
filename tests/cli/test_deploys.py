"""Builds share a tree of functions, and each keeps its own lines and build ids."""

import gzip

from harness import Case
from server import message, pprof, stripped_pprof

MIDNIGHT = 1736294400
# Enough call paths for a build to get a line tree of its own.
STACKS = [(f"main;f{n % 70};g{n // 70};a;b;c;d;e;f;g;h;i", [1]) for n in range(4900)]


class Deploys(Case):
    def deploy(self, build):
        """20 profiles, in an hour of their own. Each build moves every line down by one."""
        samples = pprof(["ticks:count"], STACKS, shift=build)
        times = [(MIDNIGHT + 3600 * build + 60 * minute) * 10**9 for minute in range(20)]
        files = [self.write(f"{time}.pb", samples + message((9, time))) for time in times]
        self.profdb("ingest", "-l", "service=shop", "-l", f"build={build}", *files)

    def lines_of_first_callee(self):
        rows = self.query('ticks | lines "f0"')["rows"]
        return sorted((row["line"], row["total"]) for row in rows)

    def test_deploys_add_no_nodes_and_take_their_lines_with_them(self):
        self.deploy(0)
        nodes = self.json("stats")["services"][0]["nodes"]
        self.deploy(1)
        self.deploy(2)
        self.assertEqual(self.json("stats")["services"][0]["nodes"], nodes)
        self.assertEqual(self.lines_of_first_callee(), [(20, 1400), (21, 1400), (22, 1400)])
        self.profdb("delete", "{build=1}", "--yes")
        self.profdb("compact")
        self.profdb("verify")
        self.assertEqual(self.lines_of_first_callee(), [(20, 1400), (22, 1400)])

    def test_pprof_output_gives_each_build_its_mapping(self):
        for build_id in ("b01d", "feed"):
            self.profdb("ingest", "-", stdin=stripped_pprof(build_id))
        out = self.dir / "out.pb.gz"
        self.profdb("query", "samples", "-o", out)
        written = gzip.decompress(out.read_bytes())
        for text in ("/bin/app", "b01d", "feed"):
            self.assertIn(message((6, text)), written)

    def test_the_program_comes_first_and_starts_where_it_did(self):
        strings = ["", "samples", "count", "/lib/libc.so.6", "/bin/app"]
        profile = message(
            (1, message((1, 1), (2, 2))),
            (2, message((1, 2), (1, 1), (2, 5))),
            (3, message((1, 1), (2, 0x401000), (3, 0x500000), (4, 0x1000), (5, 4))),
            (3, message((1, 2), (2, 0x7F0000), (3, 0x7F8000), (5, 3))),
            (4, message((1, 1), (2, 2), (3, 0x7F0040))),
            (4, message((1, 2), (2, 1), (3, 0x490040))),
            *((6, text) for text in strings),
        )
        self.profdb("ingest", "-", stdin=profile)
        written = self.profdb("query", "samples", "--format", "pprof", binary=True).stdout
        mapping = message((1, 1), (2, 0x401000), (3, 0x491000), (4, 0x1000))
        self.assertIn(mapping, gzip.decompress(written))
