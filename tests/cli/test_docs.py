"""Runs the examples in README.md, docs/ and --help.

A fenced block marked `profdb` holds statements, and one marked `sh` holds commands. Each page gets
its own copy of the example database, and its blocks run in order.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

from harness import PROFDB, ROOT, TIMEOUT, Case

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# An example may show a check that does not pass.
PRELUDE = """set -euo pipefail
profdb() { command profdb "$@" || { local s=$?; [[ " $* " == *" check "* && $s == [345] ]]; }; }
"""
# These wait for a user, or need programs that have to be built first.
NOT_RUN = ("serve", "shell", "ab", "bench")


class Docs(Case):
    def setUp(self):
        super().setUp()
        self.env["PATH"] = f"{Path(PROFDB).parent}{os.pathsep}{self.env['PATH']}"

    def workspace(self, name):
        if not self.db.exists():
            self.ingest_shop()
        folder = self.dir / name
        shutil.copytree(self.db, folder / ".profdb")
        (folder / "examples").symlink_to(ROOT / "examples")
        return folder

    def run_commands(self, text, folder):
        done = subprocess.run(
            ["bash", "-c", PRELUDE + text],
            cwd=folder,
            env={k: v for k, v in self.env.items() if k != "PROFDB_DB"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=TIMEOUT,
            check=False,
        )
        self.assertEqual(done.returncode, 0, f"\n{text}\n{done.stderr.decode(errors='replace')}")

    def test_examples_in_pages(self):
        count = 0
        for page in PAGES:
            folder = self.workspace(page.stem)
            text = page.read_text(encoding="utf-8")
            for block in re.finditer(r"^ *```(sh|profdb)\n(.*?)^ *```", text, re.M | re.S):
                count += 1
                with self.subTest(f"{page.name}:{text.count(chr(10), 0, block.start()) + 1}"):
                    if block[1] == "sh":
                        self.run_commands(block[2], folder)
                    else:
                        self.profdb("--db", ".profdb", "query", "-", stdin=block[2], cwd=folder)
        self.assertGreater(count, 10)

    def test_examples_in_help(self):
        for name in self.commands():
            examples = self.profdb(name, "--help").stdout.partition("Examples:\n")[2]
            if examples and name not in NOT_RUN:
                with self.subTest(name):
                    self.run_commands(examples, self.workspace(name))

    def test_every_option_is_documented(self):
        text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
        options = {option for name in self.commands() for option in self.options_of(name)}
        self.assertEqual([x for x in options if not re.search(rf"{x}(?![\w-])", text)], [])

    def test_links_lead_somewhere_and_the_readme_lists_every_page(self):
        readme = PAGES[0].read_text(encoding="utf-8")
        self.assertEqual([x.name for x in PAGES[1:] if f"(docs/{x.name})" not in readme], [])
        for page in PAGES:
            links = re.findall(r"\]\(([\w./-]+)(?:#[^)]*)?\)", page.read_text(encoding="utf-8"))
            self.assertEqual([x for x in links if not (page.parent / x).exists()], [], page.name)
