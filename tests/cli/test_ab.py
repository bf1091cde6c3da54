"""`profdb ab`, with a shell script in place of a profiled program."""

import os
import re
import signal
import subprocess
from pathlib import Path

from harness import PROFDB, Case

# Costs `hot` its argument, with a little noise, and logs that it ran.
SUBJECT = """echo "$1" >> log
n=$(wc -l < log)
printf 'main;hot %d\\nmain;a %d\\nmain;b %d\\nmain;c %d\\n' \\
    $(($1 + n % 5)) $((900 + n % 7)) $((800 + n % 3)) $((700 + n % 11)) > "$2"
"""
PROFILE = 'sh subject.sh "$SUBJECT" "$PROFILE"'
# One process that stays in the command's group, and one that leaves it.
LINGER = "sleep 300 & echo $! >> pids; setsid sleep 300 & echo $! >> pids"


class AB(Case):
    def setUp(self):
        super().setUp()
        self.write("w/subject.sh", SUBJECT)
        (self.dir / "tmp").mkdir()
        self.env["TMPDIR"] = str(self.dir / "tmp")

    def define(self, command=PROFILE, extra="runs = 4", base=500, new=500):
        text = f"[workload]\nname = demo\ncommand = {command}\n{extra}\n"
        return self.write(
            "w/w.ini", text + f"[baseline]\nsubject = {base}\n[new]\nsubject = {new}\n"
        )

    def labels(self):
        return [row["labels"] for row in self.query("{} | profiles")["rows"]]

    def assert_tidy(self):
        self.assertEqual(os.listdir(self.dir / "tmp"), [])
        pids = self.dir / "w/pids"
        for pid in pids.read_text().split() if pids.exists() else []:
            self.assertFalse(Path("/proc", pid).exists(), pid)

    def assert_fails(self, message):
        done = self.profdb("ab", "w/w.ini", status=1)
        self.assertIn(message, done.stderr)
        self.assertEqual(self.labels(), [])
        self.assert_tidy()
        return done.stderr

    def test_a_regression_is_found_stored_and_can_be_selected_again(self):
        done = self.profdb("ab", self.define(new=1000), "top 1", status=3)
        self.assertIn("hot", done.stdout)
        self.assertEqual((self.dir / "w/log").read_text().split(), ["500", "1000"] * 5)
        labels = self.labels()
        self.assertEqual(
            sorted((x["service"], x["side"], x["run"]) for x in labels),
            [("demo", side, run) for side in ("baseline", "new") for run in "1234"],
        )
        self.assertEqual(len({(x["experiment"], x["workload.hash"]) for x in labels}), 1)
        selectors = re.findall(r"^  (?:baseline|new) +(.*)", done.stderr, re.M)
        self.profdb("ab", self.define())
        self.assertEqual(self.json("check", *selectors, status=3)["new"]["profiles"], 4)
        self.assert_tidy()

    def test_work_scales_the_diff(self):
        command = f'{PROFILE}; echo did 1 job; echo "did $((500000 / SUBJECT)),000 jobs"'
        self.define(command, "runs = 4\nwork = did ([\\d,]+) job", new=501)
        self.assertEqual(self.json("ab", "w/w.ini", status=None)["scale"]["mode"], "per work")
        self.assertEqual({x["work"] for x in self.labels()}, {"1000000", "998000"})
        self.assertEqual(self.json("ab", "w/w.ini", "scale share")["scale"]["mode"], "share")

    def test_the_hash_follows_the_command_and_the_inputs_only(self):
        def hash_of(**changes):
            self.env["PROFDB_DB"] = str(self.dir / f"db{len(os.listdir(self.dir))}")
            self.profdb("ab", self.define(extra=extra, **changes), status=5)
            return self.labels()[0]["workload.hash"]

        extra = "runs = 1\nwarmup = 0\ninputs = a, data\n  b c"
        for name in ("a", "data/x", "b c"):
            self.write(f"w/{name}", "one")
        hashes = [hash_of(), hash_of(command=PROFILE + ";")]
        self.assertEqual(hash_of(new=7), hashes[0])
        for name in ("a", "data/x", "b c"):
            self.write(f"w/{name}", "two")
            hashes.append(hash_of())
        self.assertEqual(len(set(hashes)), 5)

    def test_the_command_reaches_sh_as_written(self):
        word = "x" * 500
        self.define(f"echo {word} ; echo 'a ; b # c' > said\n  echo {word} >> said\n  {PROFILE}")
        text = (self.dir / "w/w.ini").read_text()
        self.write(
            "w/w.ini", "\ufeff" + "".join(f"    {x}\r\n" for x in ["# Hi", *text.split("\n")])
        )
        self.profdb("ab", "w/w.ini")
        self.assertEqual((self.dir / "w/said").read_text(), f"a ; b # c\n{word}\n")

    def test_bad_definitions_and_stages_are_refused_before_any_run(self):
        for extra, message in [
            ("[new]\ncommand = x", "w.ini:5: [new] takes only 'subject'"),
            ("[old]\nsubject = x", "'subject' is in [old]"),
            ("rnus = 3", "did you mean 'runs'?"),
            ("name = again", "set on line 2 already"),
            ("nonsense", "w.ini:4: expected [section] or key = value"),
            ("runs = 0", "w.ini:4: runs: it must be a whole number from 1"),
            ("warmup = -1", "whole number from 0"),
            ("runs =", "it has no value"),
            ("profiler = gprof", "'self' or 'perf'"),
            ("perf_options = -g", "needs 'profiler = perf'"),
            ("timeout = soon", "timeout: "),
            ("work = served", "one group"),
            ("work = (", "w.ini:4: work: "),
        ]:
            with self.subTest(extra):
                self.assertIn(message, self.profdb("ab", self.define(extra=extra), status=2).stderr)
        self.assertIn("needs 'name'", self.profdb("ab", self.write("e", ""), status=2).stderr)
        self.profdb("ab", self.define(), "tpo 3", status=2)
        self.profdb("ab", self.define(), "-o", "absent/a.md", status=1)
        self.profdb("ab", self.define(extra="inputs = absent"), status=1)
        self.assertFalse((self.dir / "w/log").exists())

    def test_a_late_failure_stores_nothing_and_shows_the_output(self):
        self.define(f'{PROFILE}; [ "$(wc -l < log)" -lt 8 ] || {{ echo boom >&2; exit 7; }}')
        errors = self.assert_fails("run 3 of new (500): the command failed with exit status 7")
        self.assertIn("  boom\n", errors)

    def test_other_failures(self):
        self.write("w/data", "one")
        self.write("w/500", "a subject that is a file")
        for command, extra, message in [
            ("kill -9 $$", "", "ended by signal 9"),
            (f"[ -e once ] || {PROFILE}; touch once", "", "wrote no profile"),
            ('echo oops > "$PROFILE"', "", "cannot read the profile"),
            (PROFILE, "work = did (\\d+)", "no line of the output matches"),
            (f"{PROFILE}; echo did 0", "work = did (\\d+)", "not a number above 0"),
            (f"{PROFILE}; echo more >> data", "inputs = data", "data changed during"),
            (f"{PROFILE}; echo more >> 500", "", "500 changed during"),
            (f"{LINGER}; wait", "timeout = 200ms", "timed out after 200ms"),
        ]:
            with self.subTest(command):
                self.define(command, extra)
                self.assert_fails(message)

    def test_a_touched_input_has_not_changed_and_leftovers_are_ended(self):
        self.write("w/data", "one")
        self.profdb(
            "ab", self.define(f"touch data; {LINGER}; {PROFILE}", "inputs = data\nruns = 3")
        )
        self.assert_tidy()

    def test_an_interrupt(self):
        os.mkfifo(self.dir / "w/ready")
        self.define(f'{PROFILE}; [ "$(wc -l < log)" -lt 5 ] || {{ {LINGER}; echo > ready; wait; }}')
        for number in (signal.SIGINT, signal.SIGTERM):
            command = [PROFDB, "ab", self.dir / "w/w.ini"]
            with subprocess.Popen(command, env=self.env, stderr=subprocess.PIPE, text=True) as ab:
                (self.dir / "w/ready").read_text()
                ab.send_signal(number)
                self.assertIn("interrupted; nothing was stored", ab.stderr.read())
            self.assertEqual((ab.returncode, self.labels()), (1, []))
            self.assert_tidy()

    def test_a_terminal_gets_a_progress_bar(self):
        self.define(f"sleep 0.11; {PROFILE}", "runs = 1\nwarmup = 0")
        self.assertRegex(self.on_terminal("ab", "w/w.ini"), r"50%  1/2 runs .* left")
