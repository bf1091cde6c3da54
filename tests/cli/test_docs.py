"""Runs the examples in README.md, docs/ and --help.

A fenced block marked `profdb` holds statements, and one marked `sh` holds commands. One marked
`output` quotes what the commands before it print, with ... for what is left out. Each page gets its
own copy of the example database, and its blocks run in order.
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
NOT_RUN = ("serve", "shell", "ab", "bench", "record")
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.M | re.S)


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", x.lower()).replace(" ", "-") for x in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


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
        return done.stdout.decode(errors="replace")

    def assert_quotes(self, quoted, printed):
        parts = (re.escape(part.strip()) for part in quoted.split("..."))
        self.assertRegex(printed, re.compile(".*".join(parts), re.S))

    def test_examples_in_pages(self):
        count = 0
        for page in PAGES:
            folder = self.workspace(page.stem)
            text = page.read_text(encoding="utf-8")
            printed = ""
            for block in BLOCK.finditer(text):
                count += block[1] in ("sh", "profdb")
                with self.subTest(f"{page.name}:{text.count(chr(10), 0, block.start()) + 1}"):
                    if block[1] == "sh":
                        printed = self.run_commands(block[2], folder)
                    elif block[1] == "output":
                        self.assert_quotes(block[2], printed)
                    elif block[1] == "profdb":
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

    def test_the_readme_lists_every_page(self):
        readme = PAGES[0].read_text(encoding="utf-8")
        self.assertEqual([x.name for x in PAGES[1:] if f"(docs/{x.name})" not in readme], [])

    def test_relative_links_and_their_anchors_resolve(self):
        for page in [*PAGES, ROOT / "CHANGELOG.md"]:
            links = re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))
            with self.subTest(page.name):
                self.assertEqual([x for x in links if not resolves(page, x)], [])
