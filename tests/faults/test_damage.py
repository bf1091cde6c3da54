"""Flipped bits and cut-off files. The harness fails any command that crashes or hangs."""

import collections
import re
import resource
import shutil
import signal
import struct
import unittest

from faults import FaultCase, sized, tell
from harness import SANITIZED
from server import pprof

PAGE = 4096
BRANCH, LEAF = 1, 2
NUMBERS = range(64)
# From roll-ups, from the profiles, and from the index alone.
STATEMENTS = '{} | tree 9999; {service="s1", run>9} | sum by run; {run<20} | top 999; {} | profiles'


@unittest.skipIf(SANITIZED, "a sanitizer has handlers of its own")
class Crashes(FaultCase):
    def test_a_fault_outside_the_database_ends_the_process_by_its_signal(self):
        no_core = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0))}
        for number in (signal.SIGSEGV, signal.SIGABRT, signal.SIGFPE, signal.SIGBUS):
            server = self.serve(**no_core)
            self.assertEqual(server.stop(number), -number)
            self.assertNotIn("damaged", server.log)


class Damage(FaultCase):
    def setUp(self):
        super().setUp()
        self.profdb(*self.files(NUMBERS))
        self.profdb("compact")  # so that a flip seldom lands in a free page
        self.whole = (self.db / "data.mdb").read_bytes()
        self.answers = self.profdb("query", STATEMENTS).stdout
        self.late = self.files([1000])

    def place(self, content):
        shutil.rmtree(self.db)
        self.write("db/data.mdb", content)

    def flipped(self, offset, bit=0):
        return (
            self.whole[:offset] + bytes([self.whole[offset] ^ 1 << bit]) + self.whole[offset + 1 :]
        )

    def attempt(self, *args):
        done = self.profdb(*args, status=None)
        if done.returncode:
            self.assertEqual(done.returncode, 1, done.stderr)
            self.assertRegex(done.stderr, "damaged|newer profdb")
        return done

    def outcome(self, content):
        self.place(content)
        found = self.attempt("verify").returncode
        answer = self.attempt("query", STATEMENTS)
        if not SANITIZED:  # which would stop at what LMDB does with a damaged page
            self.attempt(*self.late)
            self.attempt("delete", "{run=3}", "--yes")
        if answer.returncode:
            self.assertTrue(found, answer.stderr)
            return "verify and query fail"
        if answer.stdout != self.answers:
            return "verify fails, query is wrong" if found else "unnoticed and wrong"
        return "verify fails, query is right" if found else "no effect"

    def survey(self, what, offsets):
        outcomes = collections.Counter()
        for offset in offsets:
            bit = self.dice.randrange(8)
            with self.subTest(offset=offset, bit=bit):
                outcome = self.outcome(self.flipped(offset, bit))
                outcomes[outcome] += 1
                if "wrong" in outcome:  # the first two pages can name an earlier commit
                    self.assertLess(offset, 2 * PAGE)
        tell(what, outcomes)

    def test_flips_anywhere(self):
        self.survey("flips", [self.dice.randrange(len(self.whole)) for _ in range(sized(6, 1000))])

    def test_flips_in_page_headers(self):
        pages = [self.dice.randrange(len(self.whole) // PAGE) for _ in range(sized(6, 300))]
        self.survey("flips in headers", [page * PAGE + self.dice.randrange(24) for page in pages])

    def test_a_lowered_count_does_not_hide_records(self):
        """Each leaf and branch in turn loses its last entry: LMDB's header says where those end."""
        refused = 0
        for start in range(2 * PAGE, len(self.whole), PAGE):
            kind, end = struct.unpack_from("<HH", self.whole, start + 10)
            if kind in (BRANCH, LEAF):
                damaged = bytearray(self.whole)
                struct.pack_into("<H", damaged, start + 12, end - 2)
                self.place(bytes(damaged))
                answer = self.attempt("query", STATEMENTS)
                refused += answer.returncode
                self.assertTrue(answer.returncode or answer.stdout == self.answers, start)
        self.assertGreater(refused, 5)

    def test_cut_off_files(self):
        outcomes = collections.Counter()
        for _ in range(sized(4, 100)):
            size = self.dice.randrange(len(self.whole))
            size -= size % self.dice.choice([1, PAGE])
            with self.subTest(size=size):
                outcomes[self.outcome(self.whole[:size])] += 1
        self.assertNotIn("wrong", "".join(outcomes))
        tell("cuts", outcomes)

    def test_a_write_that_fails_on_a_damaged_page_says_so(self):
        """A leaf is marked as the start of a large value, so LMDB asks for an impossible write."""
        for found in re.finditer(b"counters", self.whole):
            self.outcome(self.flipped(found.start() // PAGE * PAGE + 10, 2))

    def test_a_lowered_key_does_not_hide_its_profile(self):
        """The key of the last series' profile is turned into one of an earlier series."""
        (row,) = self.query("{run=63} | profiles")["rows"]
        key = self.whole.rindex(b"\0\0\0\x3f", 0, self.record_of(row["id"]) - 15)
        self.place(self.flipped(key + 3))
        self.assertIn("damaged", self.profdb("query", '{run="63|61"}', status=1).stderr)

    def record_of(self, id):
        """Where the profile's record starts: its id, after a key of 20 bytes."""
        found = re.finditer(re.escape(bytes.fromhex(id)), self.whole)
        return next(x.start() for x in found if self.whole[x.start() - 22 :][:2] == b"\x14\0")

    def assert_saves(self, content, least):
        """Gives the damage that was named, and the profiles that were lost."""
        self.place(content)
        self.json("verify", status=1)
        self.profdb("backup", "copy", status=1)
        self.profdb("compact", status=1)
        self.assertEqual((self.db / "data.mdb").read_bytes(), content)
        report = self.json("export", "out", status=1)
        server = self.serve("--max-result", "128k")
        self.assertEqual(self.json("--db", server.url, "export", "sent", status=1), report)
        for source, place in (self.db, "copied"), (server.url, "fetched"):
            for new in report["profiles"], 0:
                copied = self.json("--db", source, "copy", place, status=1)
                self.assertEqual(copied["profiles"], new)
                self.assertCountEqual(copied["damage"], report["damage"])
        self.assertEqual(server.stop(), 0)
        self.profdb("--db", "saved", "ingest", "out")
        saved = self.held(env={"PROFDB_DB": "saved"})
        self.assertEqual(len(saved), report["profiles"])
        for place in "copied", "fetched":
            self.assertEqual(self.held(env={"PROFDB_DB": place}), saved)
        self.assertGreaterEqual(len(saved), least)
        return report["damage"], set(NUMBERS) - saved

    def test_export_names_the_profiles_that_need_a_damaged_symbol(self):
        damage, lost = self.assert_saves(self.flipped(self.whole.index(b"own63")), 32)
        self.assertIn(63, lost)
        for report in (damage, self.json("verify", status=1)["damage"]):
            self.assertEqual(set(map(int, re.findall(r"run=(\d+)", "".join(report)))), lost)

    def test_export_names_a_profile_whose_record_is_damaged(self):
        (row,) = self.query("{run=9} | profiles")["rows"]
        damage, lost = self.assert_saves(self.flipped(self.record_of(row["id"])), 63)
        self.assertEqual(lost, {9})
        self.assertIn(f"profile of {row['time']}", damage[-1])

    def test_deleting_a_profile_removes_damage_to_its_samples(self):
        self.profdb("ingest", "-", stdin=pprof(["n:count"], [("a", [1], {"k": "findme"})]))
        self.place((self.db / "data.mdb").read_bytes().replace(b"findme", b"findus"))
        (id,) = re.findall(r"profile (\w+) of", self.profdb("verify", status=1).stdout)
        self.profdb("delete", f'{{id="{id}"}}', "--yes")
        self.assertEqual(self.held(), set(NUMBERS))

    def test_export_goes_on_past_a_page_that_crashes_lmdb(self):
        """The record of a block of symbols claims to run far past the end of the file."""
        key = re.search(rb"\x0c\0\0{7}\x01\0{4}.{1,20}\x03[fg]\d\d\0", self.whole, re.S)
        damage, _ = self.assert_saves(self.flipped(key.start() - 3, 6), 32)
        self.assertIn("past the end of the file", "".join(damage))
