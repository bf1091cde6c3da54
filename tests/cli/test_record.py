"""`record`, with commands that profile themselves. tests/interop has the real profilers."""

import os
import signal
import subprocess

from harness import PROFDB, TIMEOUT, Case

PROFILE = 'echo "main;work 3" >"$PROFILE"'


class Record(Case):
    def record(self, script, *options, **more):
        return self.profdb("record", "--profiler=self", *options, "--", "sh", "-c", script, **more)

    def start(self, *args):
        process = subprocess.Popen(
            [PROFDB, "record", *args],
            env=self.env,
            cwd=self.dir,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.addCleanup(process.stdout.close)
        return process

    def program(self, name, text):
        self.write(name, text).chmod(0o755)

    def test_it_stores_each_run_and_shows_only_those(self):
        self.record('echo "main;other 50" >"$PROFILE"')
        done = self.record(f"cat; {PROFILE}", "--runs", 2, "-l", "version=2", stdin="typed\n")
        self.assertIn("stored 2 profiles", done.stderr)
        self.assertRegex(done.stdout, r"^typed\n(?s:.*) 6 +100.0% +work\n")
        self.assertNotIn("other", done.stdout)
        self.assertEqual(self.query('{service="sh", version="2"}')["set"]["total"], 6)

    def test_the_result_can_be_a_picture(self):
        self.record(PROFILE, "-o", "flame.svg")
        self.assertIn("work", (self.dir / "flame.svg").read_text())

    def test_a_failure_is_passed_on_labelled_and_the_last_run(self):
        self.record(f"{PROFILE}; [ -e once ] && exit 4; touch once", "--runs", 5, status=4)
        self.assertEqual(self.query("{}")["set"]["total"], 6)
        self.assertEqual(self.query('{exit_status="4"}')["set"]["total"], 3)

    def test_no_profile_is_a_failure_but_the_commands_own_counts_first(self):
        self.assertIn("wrote no profile", self.record("true", status=1).stderr)
        self.assertIn("wrote no profile", self.record("exit 3", status=3).stderr)
        self.assertEqual(self.start("--", "./absent").wait(TIMEOUT), 127)

    def test_an_interrupt_reaches_the_command_and_what_it_recorded_is_kept(self):
        script = f"{PROFILE}; echo ready; exec sleep {TIMEOUT}"
        process = self.start("--profiler=self", "--runs=3", "--", "sh", "-c", script)
        process.stdout.readline()
        process.send_signal(signal.SIGTERM)
        self.assertEqual(process.wait(TIMEOUT), 128 + signal.SIGTERM)
        self.assertEqual(self.query("{}")["set"]["total"], 3)

    def test_the_profiler_suits_the_program_and_says_how_to_install_it(self):
        for name, first_line, advice in (
            ("python3.12", "#!/bin/sh", "pipx install py-spy"),
            ("job", "#!/usr/bin/env -S python3 -u", "pipx install py-spy"),
            ("pythonic", "#!/bin/sh", "apt install linux-perf"),
            ("npx", "#!/bin/sh", "$NODE_OPTIONS"),
            ("java", "#!/bin/sh", "Flight Recorder"),
        ):
            self.program(name, f"{first_line}\n")
            done = self.profdb("record", "--", name, env={"PATH": self.dir}, status=1)
            self.assertIn(advice, done.stderr)

    def test_a_profiler_that_is_not_permitted_says_what_to_set(self):
        self.program("perf", "#!/bin/sh\nexit 255\n")
        done = self.profdb("record", "--", "/bin/sh", env={"PATH": self.dir}, status=1)
        self.assertIn("kernel.perf_event_paranoid=1", done.stderr)

    def test_bad_usage(self):
        own = ("--pid", os.getpid(), "--seconds", 1)
        for args, message in (
            ((), "either"),
            (own[:2], "either"),
            ((*own, "--", "true"), "either"),
            ((*own, "--profiler", "node"), "needs a command"),
            ((*own, "--profiler", "java"), "is no JVM"),
            (("--runs", 0, "--", "true"), "from 1 to"),
            (("--profiler=self", "--perf-options=-g", "--", "true"), "needs --profiler perf"),
        ):
            self.assertIn(message, self.profdb("record", *args, status=2).stderr)
