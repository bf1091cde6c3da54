"""`source`, `commits` and --source, on real repositories whose guilty commit is set here."""

import csv
import io
import json
import os
import time

from harness import needs
from repository import CART, COSTS, DIGEST, PRICE, RENDER, Repository
from server import ServerCase
from watching import Receiver

START = (int(time.time()) // 3600 - 72) * 3600
DIFF = 'diff {side="old"} vs {side="new"}'
SLOW_LINE = "\t\ttotal += tax(item) % 7\n"
SLOWER = {**COSTS, (*PRICE, ("price", "tax(")): 1500}


@needs("git")
class History(ServerCase):
    inside = ""

    def setUp(self):
        super().setUp()
        self.repo = Repository(self.dir / "repo", self.inside)
        self.hour = 0

    def record(self, side, costs, count=5, labels=None, **options):
        """Profiles of the working tree, an hour apart, labelled with its commit."""
        folder = f"profiles/{self.hour}"
        for _ in range(count):
            hourly = costs(self.hour) if callable(costs) else costs
            profile = self.repo.profile(hourly, self.hour if count > 1 else None, **options)
            os.utime(
                self.write(f"{folder}/{self.hour}.pb", profile), (START + 3600 * self.hour,) * 2
            )
            self.hour += 1
        labels = {"version": self.repo.git("rev-parse", "HEAD")} if labels is None else labels
        pairs = {"service": "shop", "side": side, **labels}.items()
        self.profdb("ingest", *(f"--label={name}={value}" for name, value in pairs), folder)

    def decoys(self):
        edit = self.repo.edit
        edit("Reword a label", "cart.go", '"item " + name', '"item: " + name')
        edit("Explain", "cart.go", "\ttotal := 0\n", "\t// In cents.\n\ttotal :=  0 // so far\n")
        edit("Greet", "main.go", '"starting"', '"hello"')

    def slow_down(self, subject="Add tax"):
        return self.repo.edit(
            subject, "cart.go", "\t\ttotal += item", SLOW_LINE + "\t\ttotal += item"
        )

    def ask(self, text, *args, **options):
        return self.query(text, "--source", "repo", *args, **options)

    def blamed(self):
        return [row["commit"] for row in self.ask(f"{DIFF} | commits")["rows"]]

    def refusal(self, text, status=1, source=("--source", "repo")):
        return self.profdb("query", text, *source, status=status).stderr


class Commits(History):
    def setUp(self):
        super().setUp()
        self.record("old", COSTS)

    def test_the_commit_that_wrote_the_line_comes_before_others_in_the_function(self):
        self.decoys()
        guilty = self.slow_down()
        nearby = self.repo.edit("Reword a note", "cart.go", '"priced"', '"done"')
        hot = self.repo.edit("Turn a product round", "cart.go", "item * 3", "(item * 3)")
        renaming = self.repo.edit("Rename a variable", "cart.go", "total", "cents")
        self.record("new", SLOWER)
        result = self.ask(f"{DIFF} | commits")
        first, *others = result["rows"]
        self.assertEqual(list(first)[:5], ["commit", "subject", "author", "name", "delta"])
        self.assertEqual(list(first.values())[:4], [guilty, "Add tax", "Test Author", "main.price"])
        self.assertAlmostEqual(first["delta"], 5 * 1500_000, delta=300_000)
        self.assertEqual({row["commit"] for row in others}, {nearby, hot, renaming})
        self.assertEqual(result["commit"], guilty)
        cut = self.ask(f"{DIFF} | commits 1")
        self.assertEqual((len(cut["rows"]), cut["rows_cut"]), (1, 3))

    def test_it_says_when_no_commit_touched_the_code(self):
        self.decoys()
        self.repo.edit("Log more", "main.go", "\tprice(items)\n", '\tnote("in")\n\tprice(items)\n')
        self.record("new", {**COSTS, (*PRICE, ("price", "* 3")): 2500})
        result = self.ask(f"{DIFF} | commits")
        self.assertEqual(result["rows"], [])
        self.assertIn("No commit touched that code, of 4 commits", result["summary"])

    def test_a_callee_that_a_new_caller_reaches_blames_the_caller(self):
        self.decoys()
        guilty = self.repo.edit("Sign pages", "main.go", "\tcopy(", "\tdigest(page)\n\tcopy(")
        self.repo.edit("Use another seed", "cart.go", "sum*31 +", "sum*31 + 1 +")
        self.record("new", {**COSTS, (*RENDER, ("render", "digest("), DIGEST[-1]): 1500})
        first = self.ask(f"{DIFF} | commits")["rows"][0]
        self.assertEqual((first["commit"], first["name"]), (guilty, "main.render"))
        self.assertIn("main.digest", first["reason"])

    def test_a_loop_round_a_call_and_a_constant_are_found(self):
        self.decoys()
        loop = "\tfor range 3 {\n\t\tdigest(entry)\n\t}\n"
        looped = self.repo.edit("Audit thrice", "main.go", "\tdigest(entry)\n", loop)
        self.record("new", {**COSTS, DIGEST: 3000})
        self.assertEqual(self.blamed(), [looped])
        raised = self.repo.edit("Hash harder", "cart.go", "rounds = 10", "rounds = 20")
        self.record("later", {**COSTS, DIGEST: 6000})
        rows = self.ask('diff {side="new"} vs {side="later"} | commits')["rows"]
        self.assertEqual([row["commit"] for row in rows], [raised])

    def test_a_commit_that_only_removes_lines_is_found(self):
        guard = "\tif cached {\n\t\treturn 0\n\t}\n"
        self.repo.edit("Cache", "cart.go", "\tsum := 0\n", guard + "\tsum := 0\n")
        self.record("cached", COSTS)
        guilty = self.repo.edit("Drop the cache", "cart.go", guard, "")
        self.decoys()
        self.record("new", {**COSTS, DIGEST: 3000})
        rows = self.ask('diff {side="cached"} vs {side="new"} | commits')["rows"]
        self.assertEqual([row["commit"] for row in rows], [guilty])

    def test_a_renamed_file_and_a_moved_function_are_followed(self):
        guilty = self.slow_down()
        self.repo.git("mv", "cart.go", "basket.go")
        self.repo.commit("Rename a file")
        self.record("new", SLOWER)
        self.assertEqual(self.blamed(), [guilty])
        text = self.repo.path("basket.go").read_text()
        body = text[text.index("func price") : text.index("func label")]
        self.repo.write("main.go", self.repo.path("main.go").read_text() + "\n" + body)
        self.repo.edit("Move a function", "basket.go", body, "")
        self.record("later", SLOWER)
        rows = self.ask('diff {side="old"} vs {side="later"} | commits')["rows"]
        self.assertEqual([row["commit"] for row in rows], [guilty])

    def test_a_merge_is_blamed_only_for_what_it_wrote_itself(self):
        self.repo.git("switch", "--quiet", "--create", "topic")
        guilty = self.slow_down()
        self.repo.git("switch", "--quiet", "main")
        self.decoys()
        self.repo.git("merge", "--no-edit", "topic")
        self.record("new", SLOWER)
        self.assertEqual(self.blamed(), [guilty])
        self.repo.git("switch", "--quiet", "--create", "other")
        self.repo.edit("Reword", "main.go", '"rendering"', '"drawing"')
        self.repo.git("switch", "--quiet", "main")
        self.repo.git("merge", "--no-ff", "--no-commit", "other")
        merge = self.repo.edit("Merge", "main.go", "\tcopy(", "\tclear(page[2:])\n\tcopy(")
        self.record("later", {**SLOWER, (*RENDER, ("render", "clear(")): 1500})
        self.assertEqual(self.ask('diff {side="new"} vs {side="later"} | commits')["commit"], merge)

    def test_growth_in_a_library_goes_to_its_caller_and_not_to_a_file_of_the_same_name(self):
        guilty = self.slow_down()
        self.repo.edit("Reword a note", "main.go", '"rendering"', '"drawing"')
        library = ("regexp.compile", "/usr/lib/go/src/regexp/main.go", 14, 15)
        self.record("new", {**COSTS, (*PRICE, ("price", "tax("), library): 1500})
        self.assertEqual(self.blamed(), [guilty])

    def test_a_new_argument_in_a_caller_does_not_outweigh_two_slower_callees(self):
        self.repo.edit("Pass a name", "main.go", "serve(nil, nil)", 'serve(nil, []byte("a"))')
        self.record("named", COSTS)
        first = self.slow_down()
        second = self.repo.edit("Clear", "main.go", "\tcopy(", "\tclear(page)\n\tcopy(")
        self.repo.edit("Pass another", "main.go", '"a"', '"b"')
        lines = {(*PRICE, ("price", "tax(")): 40000, (*RENDER, ("render", "clear(")): 30000}
        self.record("new", {**COSTS, **lines})
        rows = self.ask('diff {side="named"} vs {side="new"} | commits 2')["rows"]
        self.assertEqual([row["commit"] for row in rows], [first, second])

    def test_profiles_with_names_alone_find_the_definitions(self):
        def nameless(costs):
            return {tuple((f"main.{f[0]}", "", 0, 0) for f in s): v for s, v in costs.items()}

        self.record("before", nameless(COSTS))
        self.decoys()
        guilty = self.repo.edit("Sign pages", "main.go", "\tcopy(", "\tdigest(page)\n\tcopy(")
        self.repo.edit("Reword", "main.go", '"rendering"', '"drawing"')
        self.record("after", nameless({**COSTS, (*RENDER, ("render", ""), DIGEST[-1]): 1500}))
        rows = self.ask('diff {side="before"} vs {side="after"} | commits')["rows"]
        self.assertEqual([row["commit"] for row in rows], [guilty])
        guilty = self.slow_down()
        self.repo.edit("Count", "main.go", "\tprice(items)\n", "\tsee(items)\n\tprice(items)\n")
        self.record("later", nameless(SLOWER))
        self.assertEqual(
            self.ask('diff {side="before"} vs {side="later"} | commits')["commit"], guilty
        )

    def test_a_bare_mirror_will_do_and_a_shallow_clone_blames_nobody(self):
        self.repo.git("tag", "old")
        guilty = self.slow_down()
        self.decoys()
        self.record("new", SLOWER)
        self.repo.git("clone", "--mirror", ".", "../bare")
        self.assertEqual(self.query(f"{DIFF} | commits", "--source=bare")["commit"], guilty)
        self.repo.git("clone", "--depth=1", f"file://{self.repo.folder}", "../shallow")
        self.repo.git("-C", "../shallow", "fetch", "--depth=1", "origin", "tag", "old")
        self.assertIn("shallow clone", self.refusal(f"{DIFF} | commits", 1, ("--source=shallow",)))

    def test_the_revision_is_whichever_label_git_knows(self):
        guilty = self.slow_down()
        self.repo.git("tag", "--annotate", "--message=Two", "v2.0")
        ways = (
            {"revision": "x", "version": "2.0"},
            {"service_git_ref": guilty[:9], "version": "9"},
        )
        for side, labels in enumerate((*ways, {"version": f"main-{guilty[:8]}"})):
            self.record(side, SLOWER, labels=labels)
            self.assertEqual(
                self.ask(f'diff {{side="old"}} vs {{side="{side}"}} | commits')["commit"], guilty
            )

    def test_a_side_with_two_revisions_is_narrowed_and_says_so(self):
        self.record("new", COSTS, count=6)
        guilty = self.slow_down()
        self.record("new", SLOWER)
        result = self.ask(f"{DIFF} | commits")
        self.assertEqual((result["commit"], result["new"]["profiles"]), (guilty, 5))
        self.assertIn(f"so only {guilty} is looked at", result["warnings"][0])
        back = self.ask(f'diff {{version="{guilty}"}} vs {{side="old"}} | commits')
        self.assertEqual(back["rows"], [])

    def test_a_check_names_the_commit_and_a_server_gives_the_same(self):
        guilty = self.slow_down()
        self.record("new", SLOWER)
        done = self.profdb("check", '{side="old"}', '{side="new"}', "--source=repo", status=3)
        self.assertIn(f'The likeliest commit is {guilty[:10]} "Add tax"', done.stdout)
        plain, knowing = self.serve(), self.serve("--source", f"shop={self.repo.folder}")
        for text in (
            "commits",
            'source "price"',
            "each service | commits",
            'each service | source "price"',
        ):
            local = self.ask(f"{DIFF} | {text}")
            self.assertTrue(local["rows"])
            self.assertEqual(self.ask(f"{DIFF} | {text}", "--db", plain.url), local)
            self.assertEqual(knowing.get("/api/query", q=f"{DIFF} | {text}").json, local)
        self.refused(plain.get("/api/query", q=f"{DIFF} | commits"), 400, "--source")


class Text(History):
    inside = "services/shop"

    def test_one_set_has_every_line_of_the_function_at_its_revision(self):
        self.record("old", COSTS, count=1)
        self.slow_down()
        rows = self.ask('{} | source "price"')["rows"]
        self.assertEqual([row["text"] for row in rows], CART.splitlines()[5:13])
        self.assertEqual([row["line"] for row in rows], list(range(6, 14)))
        (costly,) = self.query('{} | lines "price"')["rows"]
        self.assertEqual(
            [row for row in rows if row["total"]], [{**costly, "text": "\t\ttotal += item * 3"}]
        )
        shown = self.profdb("query", '{} | source "price"', "--source", "repo").stdout
        self.assertRegex(shown, r"(?m)^ *1[.\d]* ms +1[.\d]* ms +9 {10}total \+= item \* 3$")

    def test_a_line_of_another_file_says_so(self):
        self.record("old", COSTS | {(*PRICE, ("main.price", "/lib/inline.go", 6, 9)): 40}, count=1)
        shown = self.profdb("query", '{} | source "price"', "--source", "repo").stdout
        self.assertIn("in /build/shop/cart.go\n", shown)
        self.assertRegex(shown, r"(?m) 9  \(in /lib/inline.go\)$")

    def test_a_label_that_most_profiles_have_gives_the_revision(self):
        self.record("old", COSTS)
        self.record("stray", COSTS, count=1, labels={"revision": self.slow_down()})
        self.assertEqual(self.ask('{} | source "price"')["set"]["profiles"], 5)

    def test_a_diff_pairs_lines_by_their_text(self):
        self.record("old", COSTS)
        self.repo.edit("Drop a note", "cart.go", '\tnote("priced")\n', "")
        self.slow_down()
        self.record("new", SLOWER)
        rows = self.ask(f'{DIFF} | source "price"')["rows"]
        self.assertEqual(
            [(row["baseline_line"], row["line"]) for row in rows],
            [(6, 6), (7, 7), (8, 8), (None, 9), (9, 10), (10, 11), (11, None), (12, 12), (13, 13)],
        )
        self.assertEqual((rows[3]["text"] + "\n", rows[3]["change"]), (SLOW_LINE, "new"))
        self.assertAlmostEqual(rows[3]["delta"], 5 * 1500_000, delta=300_000)
        self.assertAlmostEqual(rows[4]["relative"], 0, delta=0.03)
        self.assertEqual(rows[6]["text"], '\tnote("priced")')
        for form in ("text", "markdown"):
            shown = self.profdb(
                "query", f'{DIFF} | source "price"', "--source=repo", "--format", form
            )
            self.assertRegex(shown.stdout, r" 9  \+ +total \+= tax")
            self.assertRegex(shown.stdout, r" 11 +- +note")

    def test_a_new_block_does_not_take_the_function_s_last_brace(self):
        self.record("old", COSTS, count=1)
        self.repo.edit(
            "Loop", "main.go", "\tcopy(page, page[1:])\n", "\tfor {\n\t\tcopy(page)\n\t}\n"
        )
        self.record("new", COSTS, count=1)
        rows = self.ask(f'{DIFF} | source "render"')["rows"]
        added = [row["text"] for row in rows if row["baseline_line"] is None]
        self.assertEqual(added, ["\tfor {", "\t\tcopy(page)", "\t}"])

    def test_paths_are_matched_by_their_ends(self):
        self.repo.write("../till/cart.go", CART.replace("* 3", "* 4"))
        self.repo.commit("Add another service")
        ends = {"C:\\src\\till\\cart.go": "* 4", "shop/cart.go": "* 3", "/app/cart.go": None}
        for side, (path, end) in enumerate(ends.items()):
            self.record(side, COSTS, count=1, rename=lambda _, path=path: path)
            rows = self.ask(f'{{side="{side}"}} | source "price"')["rows"]
            self.assertEqual([r["text"] and r["text"][-3:] for r in rows if r["self"]], [end])
        rows = self.query('{side="2"} | source "price"', "--source=repo/services/till")["rows"]
        self.assertIn("\t\ttotal += item * 4", [row["text"] for row in rows])

    def test_a_prototype_on_several_lines_is_no_second_definition(self):
        head = "int walk(int a,\n         int b,\n         int c)"
        self.repo.write("a.h", head + ";\n")
        self.repo.write("a.c", head + "\n{\n  step();\n}\n")
        self.repo.commit("Add them")
        self.write("p.folded", "main;walk 5\n")
        rows = self.ask('"p.folded" | source "walk"')["rows"]
        self.assertIn("  step();", [row["text"] for row in rows])

    def test_functions_are_found_by_name_in_other_languages(self):
        texts = {
            "a.py": (
                "class A:\n    @cached\n",
                "    def walk(\n        self,\n    ):\n        step()\n",
                "\n    def b(self):\n        self.walk()\n",
            ),
            "a.c": (
                "int walk(int);\n",
                "static int walk(int n)\n{\n#if X\n  step();\n#endif\n}\n",
                "int b() { return walk(1); }\n",
            ),
            "a.js": ("\n\n", "const walk = (n) => {\n  a();\n  b();\n  step();\n}\n", "walk(1);\n"),
        }
        for name, parts in texts.items():
            self.repo.write(name, "".join(parts))
        self.repo.commit("Add them")
        for name, parts in texts.items():
            line = "".join(parts[:2]).partition("step")[0].count("\n") + 1
            self.write("p.pb", self.repo.profile({(("walk", f"/srv/{name}", 0, line),): 5}, None))
            result = self.ask('"p.pb" | source "walk"')
            self.assertEqual([row["text"] for row in result["rows"]], parts[1].splitlines())
            self.assertIn("that of HEAD", result["warnings"][0])


class Guards(History):
    def test_bad_usage_and_an_unknown_revision_get_clear_messages(self):
        self.record("old", COSTS)
        self.record("new", {**COSTS, DIGEST: 3000}, labels={"version": "v9.9"})
        self.record("bare", COSTS, labels={})
        for view in ("commits", 'source "price"'):
            self.assertIn('git knows no version "v9.9"', self.refusal(f"{DIFF} | {view}"))
            self.assertIn("give --source DIR", self.refusal(f"{DIFF} | {view}", 2, ()))
        self.assertIn("has no label", self.refusal('diff {side="old"} vs {side="bare"} | commits'))
        self.assertIn("needs two sets", self.refusal("{} | commits", 2))
        self.assertIn("service 'shop'", self.refusal(f"{DIFF} | commits", 1, ("--source=a=repo",)))
        self.assertIn("cannot read a git repository", self.refusal("{}", 1, ("--source=absent",)))

    def test_revisions_and_paths_are_data(self):
        secret = self.write("secret/cart.go", CART.replace("* 3", "* SECRET"))
        self.repo.path("link.go").symlink_to(secret)
        self.repo.commit("Add a link")
        self.repo.write("loose.go", secret.read_text())
        revisions = (
            "--output=made",
            "$(touch made)",
            ":/Start",
            "HEAD:cart.go",
            "@{0}",
            self.repo.first[:4],
        )
        for side, revision in enumerate(revisions):
            self.record(side, COSTS, count=1, labels={"version": revision})
            self.assertIn("unknown revision", self.refusal(f'{{side="{side}"}} | source "price"'))
        for path in (str(secret), "../secret/cart.go", "link.go", "loose.go", "--output=made"):
            self.record(path, COSTS, count=1, rename=lambda _, path=path: path)
            self.assertNotIn(
                "SECRET", json.dumps(self.ask('{side=$p} | source "price"', f"--set=p={path}"))
            )
        self.assertEqual(list(self.dir.rglob("made")), [])

    def test_the_repository_s_settings_run_nothing_and_a_hook_s_environment_is_ignored(self):
        self.repo.write(".gitattributes", "* diff=own\n")
        self.record("old", COSTS)
        guilty = self.slow_down()
        self.record("new", SLOWER)
        program = self.write("program", f"#!/bin/sh\ntouch {self.dir}/made\n")
        program.chmod(0o755)
        for key in (
            "diff.own.textconv",
            "diff.own.command",
            "diff.external",
            "core.fsmonitor",
            "core.pager",
        ):
            self.repo.git("config", key, program)
        self.repo.git("config", "color.ui", "always")
        env = {"GIT_DIR": self.dir / "absent", "GIT_EXTERNAL_DIFF": program}
        self.assertEqual(self.ask(f"{DIFF} | commits", env=env)["commit"], guilty)
        self.assertFalse((self.dir / "made").exists())


class Findings(History):
    def report(self, *args):
        return self.profdb("report", "--source", "shop=repo", *args, status=3).stdout

    def row(self, *args):
        (row,) = json.loads(self.report("--format=json", *args))["rows"]
        return row

    def test_every_form_of_a_report_names_the_commit_as_text(self):
        self.record("old", COSTS, count=12)
        self.decoys()
        subject = "Add <b>tax</b> for @all"
        guilty = self.slow_down(subject)
        self.record("new", SLOWER, count=6)
        self.repo.edit("A later deploy", "cart.go", "% 7", "% 9")
        self.record("new", SLOWER, count=12)
        row = self.row()
        self.assertEqual(
            (row["commit"], row["subject"], row["author"]), (guilty, subject, "Test Author")
        )
        self.assertEqual(self.row("--db", self.serve().url), row)
        self.assertEqual(
            next(csv.DictReader(io.StringIO(self.report("--format=csv"))))["commit"], guilty
        )
        self.assertIn(
            f'{guilty[:10]} "{subject}"', self.report("-o", "-", "-o", "r.md", "-o", "r.html")
        )
        for name in ("r.md", "r.html"):
            self.assertIn(guilty[:10], (self.dir / name).read_text())
            self.assertNotIn("<b>", (self.dir / name).read_text())
        self.assertNotIn(" @all", (self.dir / "r.md").read_text())

    def test_a_finding_says_when_no_commit_touched_its_code(self):
        self.record("old", COSTS, count=12)
        self.decoys()
        self.record("new", {**COSTS, DIGEST: 2000}, count=12)
        row = self.row()
        self.assertIsNone(row["commit"])
        self.assertIn("No commit touched that code", row["detail"])
        hook = Receiver(self)
        self.serve("--watch", "--webhook", hook.url, f"--source=shop={self.repo.folder}")
        self.assertEqual(hook.told(1), [("open", "main.digest")])
        self.assertIn("No commit touched that code", hook.accepted[0]["text"])

    def test_a_mistyped_service_is_noticed(self):
        self.record("old", COSTS, count=12)
        self.slow_down("Slower")
        self.record("new", SLOWER, count=12)
        done = self.profdb("report", "--source", "shpo=repo", status=3)
        self.assertIn("checkout for the service 'shop'", done.stdout + done.stderr)

    def test_a_finding_outlives_an_unknown_revision(self):
        self.record("old", COSTS, count=12)
        self.record("new", {**COSTS, DIGEST: 2000}, count=12, labels={"version": "v7"})
        self.assertIn('git knows no version "v7"', self.row()["detail"])

    def test_one_hot_function_is_not_blamed_when_everything_rose(self):
        self.record("old", COSTS, count=12)
        self.repo.edit("Turn a product round", "cart.go", "item * 3", "(item * 3)")
        self.record("new", {stack: 2 * cost for stack, cost in COSTS.items()}, count=12)
        row = self.row()
        self.assertEqual((row["kind"], row["commit"]), ("overall", None))

    def test_a_leak_names_the_commit_of_its_deploy(self):
        self.record("old", COSTS, count=24, kind="inuse_space:bytes")
        self.decoys()
        guilty = self.slow_down()
        leak = (*PRICE, ("price", "tax("))
        self.record(
            "new", lambda hour: {**COSTS, leak: 100 * (hour - 23)}, 36, kind="inuse_space:bytes"
        )
        row = self.row()
        self.assertEqual((row["kind"], row["commit"]), ("leak", guilty))


class Experiments(History):
    def test_ab_names_the_commit_unless_the_new_side_is_no_commit(self):
        def store(costs):
            for run in range(5):
                self.repo.path(f"{run}.pb").write_bytes(self.repo.profile(costs, f"{costs}{run}"))

        store(COSTS)
        base = self.repo.commit("Add profiles")
        self.decoys()
        guilty = self.slow_down()
        store(SLOWER)
        self.repo.commit("Renew the profiles")
        command = (
            'echo >> ../log; cp "$SUBJECT/$(( ($(wc -l < ../log) - 1) / 2 % 5 )).pb" "$PROFILE"'
        )
        self.repo.write(
            "w.ini",
            f"[workload]\nname = shop\nruns = 4\nwork = fixed\ncommand = {command}\n"
            f"[baseline]\nsubject = .\nrevision = {base}\n[new]\nsubject = .\n",
        )
        self.assertEqual(self.json("ab", "repo/w.ini", status=3)["commit"], guilty)
        self.repo.write("main.go", "package main\n")
        self.assertIn(
            "the new side has no label", self.json("ab", "repo/w.ini", status=3)["summary"]
        )
