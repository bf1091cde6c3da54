"""`names clean` on the symbols of two real builds of one program."""

import subprocess
import unittest

from harness import ROOT, TIMEOUT, Case, needs

PROGRAMS = ROOT / "tests/interop/programs"


class Builds(Case):
    def build(self, *command):
        subprocess.run([*command, "-o", "program"], cwd=self.dir, timeout=TIMEOUT, check=True)

    def symbols(self, part, *options):
        """The functions of the last build that have `part` in their name."""
        listing = subprocess.check_output(["nm", *options, "program"], cwd=self.dir, text=True)
        rows = (line.split(maxsplit=2) for line in listing.splitlines())
        return {row[2] for row in rows if len(row) == 3 and row[1] in "tTW" and part in row[2]}

    def cleaned(self, symbols):
        self.write("symbols.folded", "".join(f"{name} 1\n" for name in symbols))
        return {row["name"] for row in self.query('"symbols.folded" | top 10000')["rows"]}

    @needs("g++", "nm")
    def test_cpp(self):
        expected = {
            "shop::total(shop::Cart const&)",
            "shop::tax(long, long)",
            "shop::tax(double)",
            "long shop::twice<long>(long)",
            "double shop::twice<double>(double)",
        }
        raw = []
        for level in ("-O0", "-O3"):
            self.build("g++", level, PROGRAMS / "cart.cc")
            raw.append(self.symbols("shop"))
            self.assertEqual(self.cleaned(raw[-1]), expected)
            self.assertEqual(self.cleaned(self.symbols("shop", "--demangle")), expected)
        self.assertNotEqual(*raw)

    def rust_builds(self, *flags):
        """The names of two builds that differ in their hashes, once found to agree."""
        raw = []
        for metadata in ("old", "new"):
            self.build("rustc", *flags, f"-Cmetadata={metadata}", PROGRAMS / "cart.rs")
            raw.append(self.symbols("cart"))
        self.assertFalse(raw[0] & raw[1])
        names = self.cleaned(raw[1])
        self.assertEqual(self.cleaned(raw[0]), names)
        self.assertLessEqual(
            {"cart::main", "cart::total", "<cart::Cart as core::fmt::Display>::fmt"}, names
        )
        return names

    @needs("rustc", "nm")
    def test_rust_by_default(self):
        names = self.rust_builds()
        for style in ("--demangle", "--demangle=gnu-v3"):
            self.assertEqual(self.cleaned(self.symbols("cart", style)), names)

    @needs("rustc", "nm")
    def test_rust_v0(self):
        self.assertIn("cart::total::{closure#0}", self.rust_builds("-Csymbol-mangling-version=v0"))


if __name__ == "__main__":
    unittest.main()
