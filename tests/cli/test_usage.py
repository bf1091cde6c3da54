"""Arguments, help, the man page and bash completion."""

import os
import subprocess

from harness import PROFDB, SHOP, Case


class Usage(Case):
    def test_version(self):
        self.assertRegex(self.profdb("--version").stdout, r"\Aprofdb \d+\.\d+\.\d+\n\Z")

    def test_every_command_has_help_that_fits_a_terminal(self):
        self.assertLessEqual({"ingest", "query", "diff", "check", "ab"}, set(self.commands()))
        for name in self.commands():
            text = self.profdb(name, "--help").stdout
            self.assertTrue(text.startswith(f"Usage: profdb {name}"), text)
            self.assertEqual(text, self.profdb("help", name).stdout)
            prose = text.partition("Examples:")[0]
            self.assertLessEqual(max(map(len, prose.splitlines())), 80, name)

    def test_no_command_off_a_terminal_is_bad_usage(self):
        done = self.profdb(status=2)
        self.assertEqual(done.stdout, "")
        self.assertIn("Usage: profdb", done.stderr)

    def test_mistakes_are_named(self):
        for args, message in [
            (["ingets"], "did you mean 'ingest'?"),
            (["help", "dif"], "did you mean 'diff'?"),
            (["frobnicate"], "'profdb --help' lists them"),
            (["query", "--fromat", "csv"], "did you mean '--format'?"),
            (["query", "-format", "csv"], "did you mean '--format'?"),
            (["query", "-output", "x"], "did you mean '--output'?"),
            (["query", "-z"], "see 'profdb query --help'"),
            (["--format", "csv", "query"], "options come after its name"),
            (["query", "--format", "jsno"], "did you mean 'json'?"),
            (["query", "--format"], "--format needs a value"),
            (["query", "--db", "", "cpu"], "--db needs a value"),
            (["query", "--explain=yes"], "--explain takes no value"),
            (["query"], "query takes one script"),
            (["query", "cpu", "-f", "x"], "query takes one script"),
            (["query", "--now", "noon", "cpu"], "--now: "),
            (["query", "--set", "a", "cpu"], "--set needs NAME=VALUE"),
            (["query", "--set", "a b=1", "cpu"], "--set: "),
            (["diff", "a"], "usage: profdb diff [OPTIONS] BASE NEW"),
            (["help", "a", "b"], "unexpected argument 'b'"),
            (["check", "--detectable", "0", "a", "b"], "a number above 0"),
            (["ingest", "--hz", "nan", "x"], "a number above 0"),
            (["ingest", "--as", "cpu", "x"], "--as needs TYPE:UNIT"),
            (["ingest", "--max-depth", "-1", "x"], "a whole number above 0"),
            (["ingest", "--max-name", "1x", "x"], "a whole number above 0"),
            (["ingest", "--max-name", "99999999999T", "x"], "too large"),
            (["ingest", "--input-format", "ppof", "x"], "did you mean 'pprof'?"),
            (["ingest", "-l", "a", "x"], "needs NAME=VALUE"),
            (["ingest", "-l", "a=", "x"], "'a' has an empty value"),
            (["ingest", "-l", "a=1", "-l", "a=2", "x"], "both '1' and '2'"),
            (["ingest", "--path-labels", "a/*", "x"], "names no label"),
            (["ingest", "--path-labels", "{a/*", "x"], "each { needs"),
            (["ingest", "--path-labels", "{a}/{a}", "x"], "{a} stands twice"),
            (["ingest", "--path-labels", "{a}", "-l", "a=1", "x"], "both -l and --path-labels"),
            (["ingest", "-", "-"], "only once"),
            (["completion", "fish"], "bash and zsh"),
        ]:
            with self.subTest(args):
                done = self.profdb(*args, status=2)
                self.assertIn(message, done.stderr)
                self.assertEqual(done.stdout, "")
        self.assertEqual(os.listdir(self.dir), [])

    def test_options_stand_anywhere_in_any_spelling(self):
        file = self.write("-odd.folded", "main 3\n")
        self.profdb("--db", "a", "ingest", "-lk=v", "--", file.name)
        self.profdb("ingest", file, "--db=b", "--label=k=v")
        for db in "ab":
            self.assertEqual(self.query('{k="v"}', "--db", db)["set"]["total"], 3)
        self.assertFalse(self.db.exists())

    def test_the_default_database(self):
        self.profdb("ingest", SHOP / "base/01.pb.gz", env={"PROFDB_DB": None})
        self.assertEqual(os.listdir(self.dir), [".profdb"])

    def test_control_characters_never_reach_the_terminal(self):
        for args in (["\x1b[2J"], ["ingest", "\x1b[2J"], ["query", "cpu | \x1b[2J"]):
            errors = self.profdb(*args, status=None).stderr
            self.assertIn("[2J", errors)
            self.assertNotIn("\x1b", errors)

    def test_the_manual_has_every_command_and_option(self):
        manual = self.profdb("manual").stdout.replace("\\-", "-")
        for name in self.commands():
            self.assertIn(f"profdb {name}", manual)
            for option in self.options_of(name):
                self.assertIn(option, manual)

    def test_bash_completion(self):
        def offers(*words):
            script = """source <("$0" completion bash)
                COMP_WORDS=(profdb "$@"); COMP_CWORD=$#; _profdb; echo "${COMPREPLY[@]}" """
            return subprocess.check_output(
                ["bash", "-c", script, PROFDB, *words], text=True
            ).split()

        self.assertEqual(offers("ing"), ["ingest"])
        self.assertEqual(offers("--db", "diff", "che"), ["check"])
        self.assertEqual(offers("ingest", "--dry"), ["--dry-run"])
        self.assertEqual(offers("diff", "a", "--format", "m"), ["markdown"])
        self.assertEqual(offers("diff", "--palette", "=", "g"), ["green"])
        self.assertEqual(offers("diff", "-o", ""), [])
