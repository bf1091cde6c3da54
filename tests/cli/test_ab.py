"""`profdb ab`, with a shell script in place of a profiled program."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

from harness import PROFDB, Case, needs

# Costs `hot` its argument, with a little noise, and logs that it ran.
SUBJECT = """echo "$1" >> log
n=$(wc -l < log)
printf 'main;hot %d\\nmain;a %d\\nmain;b %d\\nmain;c %d\\n' \\
    $(($1 + n % 5)) $((900 + n % 7)) $((800 + n % 3)) $((700 + n % 11)) > "$2"
"""
PROFILE = 'sh subject.sh "$SUBJECT" "$PROFILE"'
# One process that stays in the command's group, and one that leaves it.
LINGER = "sleep 300 & echo $! >> pids; setsid sleep 300 & echo $! >> pids"


class Workload(Case):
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

    def log(self):
        return (self.dir / "w/log").read_text().split()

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


class AB(Workload):
    def test_a_regression_is_found_stored_and_can_be_selected_again(self):
        done = self.profdb("ab", self.define(new=1000), "top 1", status=3)
        self.assertIn("hot", done.stdout)
        self.assertEqual(sorted(self.log()), ["1000"] * 5 + ["500"] * 5)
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
            ("profiler = gprof", "self, perf, py-spy, node or java"),
            ("perf_options = -g", "needs 'profiler = perf'"),
            ("timeout = soon", "timeout: "),
            ("work = served", "one group"),
            ("work = (", "w.ini:4: work: "),
            ("together = maybe", "'yes' or 'no'"),
            ("budget = 0", "budget: it must be above 0"),
            ("runs = 3\n  warmup = 0", "'warmup = 0' is indented further"),
            ('build = "make all"', "take away the quotes"),
            ("build = \u201cmake\u201d", "curled quotation marks"),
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
        errors = self.assert_fails("(500): the command failed with exit status 7")
        self.assertIn("run 3 of ", errors)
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


class Editors(Workload):
    def service(self, text):
        self.env["PROFDB_DB"] = str(self.dir / f"db{len(os.listdir(self.dir))}")
        self.profdb("ab", self.write("w/w.ini", text), status=5)
        self.assertEqual(sorted(self.log()[-2:]), ["500", "600"])
        (name,) = {x["service"] for x in self.labels()}
        return name

    def test_line_ends_marks_quotes_comments_and_letter_case(self):
        self.write("w/a b", "")
        self.write("w/c", "")
        lines = [
            "# The shop",
            "[ Workload ] ; shared",
            'NAME\u00a0=\u00a0"the shop" # ours',
            f"Command = {PROFILE}; echo job \\#7 # it's quick",
            "Inputs = 'a b', c ; data",
            "Work = job #(\\d+) # the count",
            "Profiler = Self",
            "Together = No",
            "Runs = 1; for now",
            "warmup: '0'",
            "[BASELINE]",
            "Subject = \u201c500\u201d",
            "[New]",
            "subject = 600\t#slower",
        ]
        for mark, end in [("", "\n"), ("\ufeff", "\r"), ("\ufeff", "\r\n")]:
            with self.subTest(end):
                self.assertEqual(self.service(mark + end.join(lines)), "the shop")
                self.assertEqual({x["work"] for x in self.labels()}, {"7"})

    def test_what_is_no_comment_or_quote_stays_in_the_name(self):
        text = self.define(extra="runs = 1\nwarmup = 0", new=600).read_text()
        for typed, name in [("C# app", "C# app"), ("Jo's # x", "Jo's"), ('"a # b"#c', "a # b")]:
            self.assertEqual(self.service(text.replace("demo", typed)), name)

    def test_refusals_name_the_cause(self):
        text = self.define().read_text()
        for saved, message in [
            (text.encode("utf-16"), "is in UTF-16"),
            (text.replace("demo", '"demo'), "w.ini:2: name: quotes must enclose"),
            (text.replace("demo", "# later"), "w.ini:2: name: it has no value"),
            (text.replace("\n", "\r").replace("runs", "rnus"), "w.ini:4: unknown key"),
            (text.replace("[workload]\n", ""), "before any section"),
        ]:
            self.assertIn(message, self.profdb("ab", self.write("w/w.ini", saved), status=2).stderr)


class Rounds(Workload):
    def test_each_round_is_a_pair_and_either_side_may_go_first(self):
        self.profdb("ab", self.define(extra="runs = 40\nwarmup = 0", new=501), status=None)
        log = self.log()
        self.assertEqual(set(zip(log[::2], log[1::2])), {("500", "501"), ("501", "500")})

    def test_a_clear_verdict_ends_the_rounds(self):
        errors = self.profdb("ab", self.define(extra="", new=1000), status=3).stderr
        rounds = len(self.labels()) // 2
        self.assertIn(rounds, (5, 8))
        self.assertIn(f"stopped after {rounds} rounds: the verdict was settled", errors)

    def test_an_early_pass_needs_a_third_of_detectable(self):
        """Pairs differ by 2%, up and down in turn: five pairs rule out a rise of 6%, but not of 2%."""
        command = """echo $SUBJECT >> log; n=$(grep -c $SUBJECT log)
            for f in b c d e; do echo "main;$f $((2000000 + n))"; done > "$PROFILE"
            echo "main;a $((2000000 + (n % 2 * 2 - 1) * (SUBJECT - 2) * 100000))" >> $PROFILE"""

        def rounds(extra):
            self.write("w/log", "")
            self.define(command, extra, base=1, new=3)
            return self.json("ab", "w/w.ini", "detectable 6%")["new"]["profiles"]

        self.assertEqual(rounds("runs = 5"), 5)
        self.assertIn(rounds(""), (8, 12, 18, 27, 41, 62))

    def test_the_budget_ends_the_rounds_but_not_before_three(self):
        for extra in ("budget = 1ms", "budget = 1ms\nruns = 50"):
            errors = self.profdb("ab", self.define(extra=extra), status=None).stderr
            self.assertIn("stopped after 3 rounds: the budget was spent", errors)

    def test_together_is_at_once_and_on_one_core(self):
        os.mkfifo(self.dir / "w/meet")
        meet = "if [ $SUBJECT = 500 ]; then echo > meet; else cat meet; fi"
        cores = "grep Cpus_allowed_list /proc/self/status | cut -f2 >> cores"
        self.define(
            f"{meet}; {cores}; {PROFILE}", "together = yes\nruns = 4\nwork = fixed", new=999
        )
        self.profdb("ab", "w/w.ini", status=3)
        cores = (self.dir / "w/cores").read_text().split()
        self.assertEqual([x for x in cores if not x.isdigit()], [])
        self.assertEqual((len(cores), cores[::2]), (10, cores[1::2]))

    def test_together_ends_the_other_side_when_one_fails(self):
        self.define(f"[ $SUBJECT = 500 ] || exit 9; {LINGER}; wait", "together = yes", new=7)
        self.assert_fails("of new (7), with both sides running at once: the command failed")

    def test_together_refuses_wall_time(self):
        self.define(extra="together = yes")
        errors = self.profdb("ab", "w/w.ini", "--as", "wall:ms", status=2).stderr
        self.assertIn("only CPU time can be compared", errors)
        self.assertEqual(self.labels(), [])


class FixedTime(Workload):
    def is_flagged(self, work, extra=""):
        self.env["PROFDB_DB"] = str(self.dir / f"db{len(os.listdir(self.dir))}")
        self.define(f"{work}; {PROFILE}", f"runs = 1\nwarmup = 0\n{extra}")
        self.profdb("ab", "w/w.ini", status=5)
        self.assert_tidy()
        return {"fixed_time" in x for x in self.labels()}

    def test_a_command_that_is_cut_off_by_the_clock(self):
        self.assertEqual(self.is_flagged("timeout 0.3 sh -c 'while :; do :; done'"), {True})

    def test_a_command_that_waits_while_something_else_is_profiled(self):
        self.assertEqual(self.is_flagged("sleep 0.3"), {True})
        self.assertEqual(self.is_flagged("sleep 0.12", "work = fixed"), {False})
        self.assertEqual(self.is_flagged("sleep 0.12; echo 5", "work = (5)"), {False})

    def test_fixed_work_however_steady(self):
        spin = "import time\nwhile time.process_time() < 0.15: pass"
        command = f"{sys.executable} {self.write('spin.py', spin)}"
        self.assertEqual(self.is_flagged(command), {False})


@needs("git")
class Revisions(Workload):
    """The repository's `cost` is 500, and then 1000."""

    def setUp(self):
        super().setUp()
        self.env["GIT_CONFIG_GLOBAL"] = str(
            self.write("config", "[user]\nname = t\nemail = t@example.com\n")
        )
        self.git("init", "-b", "main")
        for cost in ("500", "1000"):
            self.write("w/cost", cost)
            self.git("add", ".")
            self.git("commit", "-m", cost)
        self.write("w/cost", "not committed")

    def git(self, *args, folder="w"):
        command = ["git", "-c", "protocol.file.allow=always", *args]
        subprocess.run(
            command, cwd=self.dir / folder, env=self.env, check=True, capture_output=True
        )

    def define_sides(self, base="HEAD^", new="main", build="cp cost app", path="w/w.ini"):
        return self.write(
            path,
            f"[workload]\nname = demo\nbuild = {build}\nruns = 4\n"
            'command = printf "main;a 900\\nmain;b 800\\nmain;c 700\\nmain;%s:hot %s\\n" '
            '"$SUBJECT" $(cat "$SUBJECT") > "$PROFILE"\n'
            f"[baseline]\nrevision = {base}\nsubject = app\n"
            f"[new]\nsubject = app\n{f'revision = {new}' if new else ''}\n",
        )

    def snapshot(self):
        files = (self.dir / "w").rglob("*")
        return {x: x.is_file() and (x.read_bytes(), x.stat().st_mtime_ns) for x in files}

    def totals(self, *args, **options):
        result = self.json("ab", *args, status=None, **options)
        return [result[side]["total"] / 4 - 2400 for side in ("baseline", "new")]

    def test_both_are_built_aside_even_from_a_git_hook(self):
        self.define_sides(build="git update-index --add cost && cp cost app")
        before = self.snapshot()
        hook = {"GIT_DIR": self.dir / "w/.git", "GIT_INDEX_FILE": self.dir / "w/.git/index"}
        self.assertEqual(self.totals("w/w.ini", env=hook), [500, 1000])
        self.assertEqual(self.snapshot(), before)
        names = {row["name"] for row in self.query("{} | names raw | top")["rows"]}
        self.assertEqual(names - {"main"}, {"a", "b", "c", f"{self.dir}/w/app:hot"})
        self.assert_tidy()

    def test_a_side_with_no_revision_is_the_working_tree_and_the_folder_may_be_new(self):
        self.write("w/cost", "2000")
        path = self.define_sides(new=None, build="cp ../../cost app", path="w/a/b/w.ini")
        self.assertEqual(self.totals(path), [500, 2000])

    def test_a_shallow_clone_with_a_submodule(self):
        self.git("init", "-b", "main", "outer", folder=".")
        self.git("submodule", "add", "../w", "inner", folder="outer")
        for revision in ("main", "main^", "main"):
            self.git("checkout", revision, folder="outer/inner")
            self.git("commit", "-am", revision, folder="outer")
        url = (self.dir / "outer").as_uri()
        self.git("clone", "--depth=2", "--recurse-submodules", url, "copy", folder=".")
        path = self.define_sides(build="cp inner/cost app", path="copy/w.ini")
        self.assertEqual(self.totals(path), [500, 1000])
        self.define_sides(base="HEAD~2", path="copy/w.ini")
        self.assertIn("shallow clone", self.profdb("ab", path, status=1).stderr)

    def test_failures_store_nothing_and_leave_the_checkout_alone(self):
        for changes, message in [
            ({"base": "nowhere"}, "[baseline]: unknown revision 'nowhere'"),
            ({"new": "$(touch x)"}, "[new]: unknown revision '$(touch x)'"),
            ({"new": "--all"}, "unknown revision '--all'"),
            ({"new": "HEAD^..HEAD"}, "unknown revision"),
            ({"new": "HEAD:cost"}, "unknown revision"),
            ({"build": "touch x; echo oh no; false", "new": None}, "  oh no\nprofdb: the build of"),
            ({"build": "true"}, "app, is not in the checkout of HEAD^ after the build"),
            ({"build": "kill -INT $PPID; sleep 300"}, "interrupted"),
        ]:
            with self.subTest(changes):
                path = self.define_sides(**changes)
                before = self.snapshot()
                done = self.profdb("ab", path, status=1, cwd=path.parent, env={"PROFDB_DB": None})
                self.assertIn(message, done.stderr)
                self.assertIn("nothing was stored", done.stderr)
                self.assertEqual(self.snapshot(), before)
                self.assert_tidy()
