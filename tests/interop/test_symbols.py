"""Real recordings of stripped programs, against addr2line and Go's own."""

import collections
import json
import os
import re
import subprocess

from harness import Case, needs
from symbols import addr2line, build_id_of, functions_of, output, profile_of

CPP = """
#include <algorithm>
#include <map>
#include <string>
#include <vector>
static long tally(const std::vector<std::string> &words)
{
    std::map<std::string, int> seen;
    for (auto &word : words)
        seen[word]++;
    return seen.size();
}
int main()
{
    std::vector<std::string> words;
    for (unsigned i = 0; i < 200000; i++)
        words.push_back(std::to_string(i * 2654435761u));
    std::sort(words.begin(), words.end(), [](auto &a, auto &b) { return a > b; });
    return !tally(words);
}
"""
GO = """package main

import "sort"

func square(n int) int { return n * n }
func twice(n int) int  { return square(n) + square(n+1) }

func main() {
	list := make([]int, 1000)
	for i := range list {
		list[i] = twice(i) % 97
	}
	sort.Ints(list)
	println(list[0])
}
"""


def places(stack):
    """Without names, which addr2line takes from elsewhere for a static function."""
    return tuple(re.sub(r"^.* (\S*/)?", "", frame) for frame in stack)


class Symbols(Case):
    def named(self, selector, *args):
        """The value of each stack of "name file:line"."""
        statement = f"{selector} | names raw | frames line"
        lines = self.profdb("query", statement, "--format", "folded", *args).stdout.splitlines()
        return {tuple(x.split(";")): int(n) for x, n in (line.rsplit(" ", 1) for line in lines)}

    def assert_as_addr2line(self, binary, symbols, addresses):
        samples = [(n, [a]) for n, a in enumerate(addresses, 1)]
        self.write("a.pb", profile_of(binary, samples))
        expected, found = collections.Counter(), collections.Counter()
        for (value, _), stack in zip(samples, addr2line(binary, addresses), strict=True):
            expected[places(stack)] += value
        for stack, value in self.named('"a.pb"', "--symbols", symbols).items():
            found[places(stack)] += value
        self.assertGreater(max(map(len, expected)), 2)
        self.assertEqual(found, expected)

    def compile(self, *flags):
        self.write("app.cc", CPP)
        # With DWARF 5, the addr2line of binutils 2.40 takes some headers for the unit's own file.
        fixed = ["-O2", "-gdwarf-4", "-fno-omit-frame-pointer", "-Wl,--build-id"]
        output("g++", *fixed, *flags, "app.cc", "-o", "app", cwd=self.dir)
        output("objcopy", "--only-keep-debug", "app", "app.debug", cwd=self.dir)
        return self.dir / "app"

    @needs("g++", "ld.lld")
    def test_every_byte_of_a_program_from_lld(self):
        binary = self.compile("-fuse-ld=lld")
        addresses = sorted({a for x in functions_of(binary).values() for a in x})
        stacks = addr2line(binary, addresses)
        known = [a for a, s in zip(addresses, stacks, strict=True) if s[-1][-2:] not in ":? :0"]
        for symbols in ("app", "app.debug"):
            self.assert_as_addr2line(binary, symbols, known)
        stubs = re.search(r" \.plt +\w+ +(\w+)", output("readelf", "-SW", binary))[1]
        self.write("a.pb", profile_of(binary, [(1, [int(stubs, 16) + 20])]))
        self.assertEqual(self.named('"a.pb"', "--symbols", "app.debug"), {(".plt",): 1})

    @needs("cc", "ld.lld")
    def test_samply_counts_from_the_start_of_the_program_in_memory(self):
        self.write("app.c", "int main(void) { return 0; }")
        flags = ["-no-pie", "-fuse-ld=lld", "-Wl,--build-id,--image-base=0x200000"]
        output("cc", *flags, "app.c", "-o", "app", cwd=self.dir)
        address = functions_of(self.dir / "app")["main"][0] - 0x200000
        thread = {
            "stringArray": [hex(address)],
            "funcTable": {"name": [0], "resource": [0]},
            "resourceTable": {"lib": [0]},
            "frameTable": {"func": [0], "address": [address]},
            "stackTable": {"frame": [0], "prefix": [None]},
            "samples": {"stack": [0]},
        }
        libs = [{"path": "app", "codeId": build_id_of(self.dir / "app")}]
        self.write("a.json", json.dumps({"meta": {}, "libs": libs, "threads": [thread]}))
        self.assertEqual(self.query('"a.json"', "--symbols", "app")["rows"][0]["name"], "main")

    @needs("g++", "perf")
    def test_a_recording_of_a_stripped_program_comes_out_as_if_it_had_symbols(self):
        binary = self.compile("-no-pie")
        output("strip", binary, "-o", self.dir / "bare")
        for name, flags in (("chains", ["-g"]), ("lone", [])):
            record = ["perf", "record", "-N", "-e", "cpu-clock:u", *flags, "-o", name, "./bare"]
            if subprocess.run(record, cwd=self.dir, capture_output=True, check=False).returncode:
                self.skipTest("perf may not record here")
            self.profdb("ingest", "-l", f"kind={name}", name)
            self.assertIn("/bare", self.profdb("symbols", "missing", f"{{kind={name}}}").stdout)
        self.profdb("symbols", "add", "app.debug")
        for name in ("chains", "lone"):
            script = output("perf", "script", "-G", "-F", "ip,dso", "-i", name, cwd=self.dir)
            leaves = [int(a, 16) for a in re.findall(r"(\w+) \(.*/bare\)", script)]
            stacks = [x for x in addr2line(binary, leaves) if x[-1][-2:] not in ":? :0"]
            expected = collections.Counter(places(stack)[-1] for stack in stacks)
            found = collections.Counter()
            for stack, value in self.named(f"{{kind={name}}}").items():
                found[places(stack)[-1]] += value // 250000
            self.assertGreater(expected.total(), 20)
            self.assertEqual({place: found[place] for place in expected}, expected)

    @needs("g++", "perf")
    def test_record_takes_symbols_from_a_folder(self):
        output("strip", self.compile(), "-o", self.dir / "bare")
        done = self.profdb("record", "--symbols", ".", "--", "./bare", status=None)
        if done.returncode:
            self.skipTest("perf may not record here")
        self.assertIn("app.cc", str(self.query('{} | lines "^main"')["rows"]))

    @needs("go")
    def test_a_stripped_go_program_tells_what_its_dwarf_would(self):
        self.write("main.go", GO)
        env = {**os.environ, "GOFLAGS": "", "GOTOOLCHAIN": "local"}
        output("go", "build", "-ldflags=-B 0xb01d", "-o", "app", "main.go", cwd=self.dir, env=env)
        output("strip", "app", "-o", "bare", cwd=self.dir)
        functions = functions_of(self.dir / "app")
        addresses = [a for name in ("main.main", "runtime.mallocgc") for a in functions[name][:-32]]
        self.write("a.pb", profile_of(self.dir / "app", [(a, [a]) for a in addresses]))
        stripped = self.named('"a.pb"', "--symbols", "bare")
        self.assertEqual(stripped, self.named('"a.pb"', "--symbols", "app"))
        calls = {tuple(re.sub(r" .*/", " ", frame) for frame in stack) for stack in stripped}
        self.assertIn(
            ("main.main main.go:11", "main.twice main.go:6", "main.square main.go:5"), calls
        )
