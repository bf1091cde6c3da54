"""The shell, through a real pseudo-terminal and through a pipe."""

import json
import os
import re

from harness import ROOT, TIMEOUT, Case
from terminal import CTRL_C, CTRL_R, LEFT, PROMPT, UP, Terminal

MORE = "...> "


class ShellCase(Case):
    def setUp(self):
        super().setUp()
        self.env.update(HOME=str(self.dir), TMPDIR=str(self.dir), PAGER="")
        for name in ("PROFDB_HISTORY", "PROFDB_PAGER", "BROWSER", "DISPLAY", "WAYLAND_DISPLAY"):
            self.env.pop(name, None)

    def load(self, stacks, *labels):
        options = [word for label in labels for word in ("-l", label)]
        self.profdb("ingest", "--as", "cpu:ms", *options, "-", stdin=stacks)

    def load_services(self):
        self.load("main;web.(*Cart).Price 30\nmain;web.render 10\n", "service=web", "version=1.4")
        self.load("main;web.(*Cart).Price 60\nmain;web.render 10\n", "service=web", "version=1.5")
        self.load("main;db.scan 5\n", "service=db", "version=9", "shard=a|b", "city=Zürich")

    def start(self, *args, rows=50, **env):
        return Terminal(self, args, env, rows)


class Prompt(ShellCase):
    def setUp(self):
        super().setUp()
        self.load_services()

    def test_bare_profdb_runs_statements_and_outlives_errors(self):
        shell = self.start()
        self.assertIn(".help", shell.greeting)
        self.assertIn("cpu | tpo\n        ^~~", shell.enter("cpu | tpo"))
        self.assertRegex(shell.enter('cpu{service="db"}'), r"100\.0.*db\.scan")
        self.assertEqual(shell.leave(), 0)

    def test_refines_compares_and_goes_back(self):
        shell = self.start("shell", "--format", "json")
        old, new = 'cpu{version="1.4"}', 'cpu{version="1.5"}'
        self.assertIn("no set to compare with", shell.enter("vs cpu"))
        shell.enter(f"{old} | top 1")
        self.assertEqual(shell.statement("| hide main"), f'{old} | hide "main" | top 1')
        self.assertIn("bad regular expression", shell.enter('| focus "("'))
        self.assertEqual(shell.statement("tree"), f'{old} | hide "main" | tree')
        compared = f'diff {old} vs {new} | hide "main" | tree'
        self.assertEqual(shell.statement("vs {version=1.5}"), compared)
        self.assertIn(f'{old} vs cpu{{version="9"}}', shell.statement("vs cpu{version=9}"))
        self.assertEqual(shell.statement(".undo"), compared)
        self.assertEqual(shell.enter(".show"), compared + "\n")
        self.assertIn("Wrote last.csv", shell.enter('> "last.csv"'))
        self.assertIn("web.render", (self.dir / "last.csv").read_text())

    def test_refinement_never_lands_on_an_older_set(self):
        shell = self.start()
        shell.enter("cpu")
        shell.enter("cpu{version=7}")
        self.assertNotIn("web.render", shell.enter("| top"))

    def test_several_lines_are_one_statement_and_one_entry(self):
        shell = self.start("shell", "--format", "json")
        shell.enter("cpu{service=web, # a note", MORE)
        shell.enter("version=1.4} |", MORE)
        whole = 'cpu{service="web", version="1.4"} | top 1'
        self.assertEqual(shell.statement("top 1"), whole)
        self.assertEqual(shell.statement(UP), whole)
        shell.enter("diff cpu{version=1.4}")
        self.assertNotIn("[", shell.statement("  vs cpu{version=1.5}"))

    def test_history_lasts_and_can_be_searched(self):
        first = self.start()
        first.enter("cpu{city=Zürich} | top 7")
        first.enter("cpu | top 8")
        first.leave()
        self.assertEqual((self.dir / ".profdb_history").stat().st_mode & 0o777, 0o600)
        second = self.start("shell", "--format", "json", LC_ALL="C")
        self.assertEqual(second.statement(UP), "cpu | top 8")
        second.press(CTRL_R + "city\r")
        second.expect('cpu{city=\\"Zürich\\"} | top 7')

    def test_ctrl_c_cancels_a_query_and_keeps_the_shell(self):
        shell = self.start()
        os.mkfifo(self.dir / "slow")
        shell.press('"slow"\r')
        with open(self.dir / "slow", "w"):  # returns once the query is reading it
            shell.press(CTRL_C)
            shell.expect("^C")
        self.assertIn("cancelled", shell.expect(PROMPT))
        self.assertIn("db.scan", shell.enter("cpu"))

    def test_ctrl_c_drops_what_is_typed(self):
        shell = self.start("shell", "--format", "json")
        shell.enter("cpu{", MORE)
        shell.press("junk")
        shell.expect("junk")
        shell.interrupt()
        shell.expect(PROMPT)
        self.assertEqual(shell.statement("cpu | top 2"), "cpu | top 2")

    def test_sees_what_arrives_while_it_waits(self):
        shell = self.start()
        shell.enter("cpu")
        self.load("main;late.comer 500\n", "service=late")
        self.assertIn("late.comer", shell.enter("cpu"))
        for name in ("first", "second"):
            self.write("again.folded", f"{name} 1\n")
            self.assertIn(name, shell.enter('"again.folded"'))

    def test_pages_only_what_does_not_fit(self):
        self.load("".join(f"f{i} {i + 1}\n" for i in range(40)), "service=big")
        shell = self.start(rows=20, PAGER="sed s/^/paged:/")
        self.assertNotIn("paged:", shell.enter("cpu | top 2"))
        self.assertIn("paged:", shell.enter("cpu | top 40"))
        shell.enter(".pager off")
        self.assertNotIn("paged:", shell.enter("cpu | top 40"))
        self.assertIn("f39", self.start(rows=20, PAGER="no-such-pager").enter("cpu | top 40"))

    def test_open_hands_a_page_to_the_browser(self):
        self.write("browser", '#!/bin/sh\ncat "$1" >seen\n').chmod(0o755)
        os.mkfifo(self.dir / "seen")
        shell = self.start(BROWSER="./browser")
        self.assertIn("no result", shell.enter(".open"))
        shell.enter("cpu{service=db}")
        self.assertIn("Opened", shell.enter(".open"))
        self.assertIn("db.scan", (self.dir / "seen").read_text())
        without = self.start()
        without.enter("cpu")
        self.assertRegex(without.enter(".open"), r"No browser.*profdb-\w+\.html")

    def test_dot_commands(self):
        shell = self.start()
        shell.enter(".format folded")
        shell.enter(".set s=db")
        self.write("my script", "let mine = cpu{service=$s}\nmine\n  | hide main\n")
        self.assertEqual(shell.enter(".read my script"), "db.scan 5000000\n")
        shell.enter(".timer on")
        self.assertRegex(shell.enter("mine"), r"^main;db.scan 5000000\nTime: [\d.]+ ms\n$")
        self.assertIn("did you mean '.timer'?", shell.enter(".tmier"))
        self.assertIn("expected text, json", shell.enter(".format yaml"))
        self.write("bad", "cpu\ncpu{")
        self.assertIn("bad:2:5: expected", shell.enter(".read bad"))
        shell.press("quit\r")
        self.assertEqual(shell.process.wait(TIMEOUT), 0)

    def test_tab_completes(self):
        shell = self.start("shell", "--format", "json")
        shell.enter("let website = cpu{service=web}")
        self.write("saved/one.folded", "main 1\n")
        for keys, statement in [
            ("cp\t{ser\t=w\t} | foc\tcart\t", 'cpu{service="web"} | focus "web.(*Cart).Price"'),
            ("webs\t{version='1.4|1.5\t}", 'cpu{service="web", version="1.4|1.5"}'),
            ("cpu{service=db, version=\t, shard=\t}", 'version="9", shard=="a|b"}'),
            ('cpu{city="Zü"}' + 2 * LEFT + "\t", 'cpu{city="Zürich"}'),
            ('cpu | hide "^main|Car\t | top b\tt\t', r'|web\.\(\*Cart\)\.Price" | top by total'),
            ("| callers sca\t", 'callers "db.scan"'),
            ("cpu{serv\t\td\t}", 'cpu{service="db"}'),
            ("cpu{} | sum \tcit\t\t", "sum by city"),
            ("val\tsha\t", "values shard"),
            ("di\tcpu{version=1.4} v\tcpu{version=1.5} | onl\tg\t", "only grew"),
            ("vs cpu{version=9, service=d\t}", 'vs cpu{version="9", service="db"}'),
            ('"sav\t\t', '"saved/one.folded"'),
        ]:
            with self.subTest(keys):
                self.assertIn(statement, shell.statement(keys))
        self.assertIn("csv", shell.enter(".fo\tcs\t"))

    def test_tab_lists_what_fits_so_far(self):
        shell = self.start()
        self.assertEqual(shell.listed("cpu{service="), ["db", "web"])
        self.assertEqual(shell.listed('cpu{service=web, version="1.'), ["1.4", "1.5"])
        self.assertEqual(shell.listed("cpu{service=web, "), ["service", "version"])
        self.assertEqual(
            shell.listed('cpu{service=web} | focus "'), ["main", "web.(*Cart).Price", "web.render"]
        )
        self.assertNotIn("scale", shell.listed("cpu | s"))
        self.assertIn("scale", shell.listed("diff cpu | s"))


class WithoutPrompt(ShellCase):
    def test_starts_with_no_database_and_makes_none(self):
        self.write("a.folded", "main;work 3\n")
        shell = self.start()
        self.assertIn("profdb ingest", shell.greeting)
        self.assertIn("work", shell.enter('"a.folded" | focus wo\t'))
        self.assertFalse(self.db.exists())

    def test_piped_lines_get_no_prompt_and_set_the_status(self):
        self.load_services()
        done = self.profdb("shell", stdin=".format folded\ncpu |\n tpo\ncpu{service=db}", status=2)
        self.assertEqual(done.stdout, "main;db.scan 5000000\n")
        self.assertIn("2:2: no stage", done.stderr)
        self.assertFalse((self.dir / ".profdb_history").exists())

    def statements(self, *lines, status=0):
        done = self.profdb("shell", "--format", "json", stdin="\n".join(lines), status=status)
        return [json.loads(line)["statement"] for line in done.stdout.splitlines()], done.stderr

    def test_a_typo_is_not_the_last_statement(self):
        self.load_services()
        for typo, status in (("tre", 1), ("tre 5", 2)):
            ran, errors = self.statements("cpu{service=db}", typo, "top 3", status=status)
            self.assertEqual(ran[-1], 'cpu{service="db"} | top 3')
            self.assertIn("did you mean 'tree'?", errors)

    def test_nor_is_it_without_a_database(self):
        self.write("a.folded", "main 1\n")
        ran, errors = self.statements('"a.folded"', "tre", "top 3", status=1)
        self.assertEqual(ran[-1], '"a.folded" | top 3')
        self.assertIn("did you mean 'tree'?", errors)

    def test_vs_keeps_the_matchers_that_it_does_not_name(self):
        self.load_services()
        old = 'cpu{service="web", version="1.4"}'
        ran, _ = self.statements("let db = cpu{shard=*}", old, "vs {version=1.5}", "vs db")
        self.assertEqual(ran[1], f'diff {old} vs cpu{{service="web", version="1.5"}} | top')
        self.assertEqual(ran[2], f'diff {old} vs cpu{{shard="*"}} | top')

    def test_habits_from_pprof(self):
        self.load_services()
        typed = ["cpu", "top10", "top 3 -cum", "top -cum 4", "list scan", "peek scan"]
        ran, errors = self.statements(*typed, "heap", "mutex", "web", status=1)
        views = [
            "top",
            "top 10",
            "top 3 by total",
            "top 4 by total",
            'lines "scan"',
            'callers "scan"',
            'callees "scan"',
        ]
        self.assertEqual(ran, [f"cpu | {view}" for view in views])
        self.assertRegex(errors, r"(?s)write inuse_space.*write mutex:delay.*profdb-\w+\.html")

    def test_the_help_has_each_verdict_and_column(self):
        self.load_services()
        text = self.profdb("shell", stdin=".help verdicts\n.help columns\n").stdout.lower()
        table = self.profdb("diff", "cpu{version=1.4}", "cpu{version=1.5}").stdout
        headings = table.split("\n\n")[1].splitlines()[0].split()[:-1]
        verdicts = "regressed improved unchanged mixed inconclusive mismatch comparison".split()
        self.assertEqual([word for word in headings + verdicts if word not in text], [])

    def test_every_example_in_the_help_runs(self):
        self.ingest_shop()
        (self.dir / "examples").symlink_to(ROOT / "examples")
        overview = self.profdb("shell", stdin=".help\n").stdout
        topics = re.search(r"Topics: ([^,]*),", overview)[1].split()
        lists = self.profdb("shell", stdin=".help stages\n.help settings\n.help views\n").stdout
        topics += re.findall(r"^  (\w+)", lists, re.MULTILINE)
        pages = self.profdb("shell", stdin="".join(f".help {name}\n" for name in topics)).stdout
        examples = re.findall(r"^    (\S.*\n)", overview + pages, re.MULTILINE)
        self.assertGreater(len(examples), 40)
        of_git = [text for text in examples if re.search(r"\| (source|commits) ", text)]
        self.profdb("shell", stdin="".join(text for text in examples if text not in of_git))
        refusals = self.profdb("shell", stdin="".join(of_git), status=2).stderr
        self.assertEqual(refusals.count("needs a git checkout"), 2)
