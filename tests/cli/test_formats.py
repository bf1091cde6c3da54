"""Inputs that need a real process: pipes, limits on memory, and perf as a child."""

import gzip
import json
import resource
import unittest

from harness import SANITIZED, Case

MIB = 1 << 20
SAMPLE = (
    "app 7 10.500000:       1000 cpu-clock: \n"
    "\t            1142 work+0x19 (/bin/app)\n"
    "\t            116b main+0x1f (/bin/app)\n\n"
)


def little_memory():
    resource.setrlimit(resource.RLIMIT_AS, (128 * MIB, 128 * MIB))


def bomb(start, filler, mebibytes):
    """A small gzip file of many members."""
    return gzip.compress(start) + gzip.compress(filler * (MIB // len(filler))) * mebibytes


@unittest.skipIf(SANITIZED, "a sanitized binary cannot run with little address space")
class LittleMemory(Case):
    def dry_run(self, content, *options, status):
        path = self.write("big.gz", content)
        return self.profdb(
            "ingest", "--dry-run", *options, path, status=status, preexec_fn=little_memory
        )

    def test_the_size_limit_is_named_though_memory_runs_out_first(self):
        for start, filler in (
            (b"\n\4\x08\1\x10\2", b"\0"),
            (b'{"nodes":', b" "),
            (b"", b"main;work 1\n"),
            (b"", b"\0"),
        ):
            done = self.dry_run(bomb(start, filler, 200), "--max-unpacked", 150 * MIB, status=1)
            self.assertIn("size limit of 150 MiB; raise that with --max-unpacked", done.stderr)

    def test_perf_text_larger_than_memory_is_streamed(self):
        self.dry_run(bomb(b"", SAMPLE.encode(), 160), status=0)

    def test_a_recursion_with_a_call_at_each_level_is_stored_in_linear_memory(self):
        depth = 20000
        nodes = [{"id": 0, "callFrame": {"functionName": "(root)"}}]
        for level in range(1, depth + 1):
            nodes.append({"id": level, "parent": level - 1, "callFrame": {"functionName": "walk"}})
            nodes.append({"id": -level, "parent": level, "callFrame": {"functionName": "emit"}})
        samples = [-level for level in range(depth, 0, -1)] + [depth]
        path = self.write("deep.cpuprofile", json.dumps({"nodes": nodes, "samples": samples}))
        self.profdb("ingest", "--dry-run", path, preexec_fn=little_memory)
        self.profdb("ingest", path)
        rows = [(row["name"], row["self"], row["total"]) for row in self.query("samples")["rows"]]
        self.assertEqual(rows, [("emit", depth, depth), ("walk", 1, depth + 1)])
        self.assertEqual(self.query('samples | callees "walk"')["rows"][0]["total"], depth)


class PerfData(Case):
    """A script stands in for perf; tests/interop runs the real one."""

    def with_perf(self, script):
        self.write("bin/perf", f"#!/bin/sh\n{script}\n").chmod(0o755)
        return {"PATH": self.dir / "bin"}

    def test_the_path_reaches_perf_as_one_argument(self):
        name = "-a b;$(é).data"
        self.write(name, "PERFILE2")
        env = self.with_perf(f"test -f \"${{4#--input=}}\" && printf '%s' '{SAMPLE}'")
        result = self.query(f'"./{name}"', env=env)
        self.assertEqual((result["type"], result["set"]["total"]), ("cpu-clock", 1000))

    def test_a_recording_in_parts_reaches_perf_as_its_folder(self):
        self.write("perf.data/data", "PERFILE2")
        self.write("perf.data/data.0", bytes(64))
        env = self.with_perf(f"test -d \"${{4#--input=}}\" && printf '%s' '{SAMPLE}'")
        self.assertEqual(self.query('"perf.data"', env=env)["set"]["total"], 1000)

    def test_perf_is_asked_for_frames_which_it_omits_for_tracepoints(self):
        env = self.with_perf(f"case $3 in *+ip,+sym*) printf '%s' '{SAMPLE}';; esac")
        self.profdb("ingest", "-", stdin="PERFILE2", env=env)

    def test_a_failure_of_perf_is_passed_on(self):
        env = self.with_perf(f"printf '%s' '{SAMPLE}'; echo 'bad header' >&2; exit 1")
        done = self.profdb("ingest", "-", stdin="PERFILE2", env=env, status=1)
        self.assertIn("perf script failed: bad header", done.stderr)

    def test_without_perf_the_command_to_run_is_given(self):
        done = self.profdb("ingest", "-", stdin="PERFILE2", env={"PATH": self.dir}, status=1)
        self.assertIn("not installed here; where it was recorded, run: perf script", done.stderr)


class Pipes(Case):
    def test_a_packed_pipe_gives_the_same_profile_as_the_plain_file(self):
        text = "main;café 3\r\n" * 20000
        self.profdb("ingest", "--time", "2026-01-01", self.write("é b.pprof", text))
        packed = gzip.compress(text.encode("utf-16"))
        self.profdb("ingest", "--time", "2026-01-01", "-", stdin=packed)
        result = self.query("samples")
        self.assertEqual((result["set"]["profiles"], result["set"]["total"]), (1, 60000))


if __name__ == "__main__":
    unittest.main()
