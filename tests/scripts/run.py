"""Runs query scripts: data, statements and what they must give, in one file.

    make test-scripts                    all of tests/scripts/*.test
    make test-scripts ONLY=top           tests/scripts/top.test
    make test-scripts ONLY=top UPDATE=1  write what was printed into the file; then check it by hand

Each file starts with no database, in an empty folder. A line that starts with # is a comment, and
indented lines belong to the directive above them. Each runs twice: on a folder, and from its first
`load` on through a server. With --clickhouse URL first, each runs once, in a new database there,
or in the empty one that URL names.

    load folded service=api --time 2026-01-01T00:05Z --as cpu:ms
      main;walk 30
        Ingests the indented text, in that format. NAME=VALUE is a label; the rest are options of
        `ingest`. Without --time, the first load is at 2026-01-01T00:00Z and each next one a
        minute later.
    load shop base slower
        Ingests those arms of examples/shop (all, if none is named) as service=shop, arm=NAME.
    file old/a.folded
      main 1
        Writes a file, for file selectors. examples/ is there too.
    options --format csv --set v=1
        Options for the statements that follow, until the next `options`. Unless they say
        otherwise, --now is 2026-01-02T00:00Z.

These run a statement, which may go on over indented lines:

    query STATEMENT                      its warnings, then its output
    rows name,self STATEMENT             its warnings, then those columns of its rows; * is all
    header verdict,set.total STATEMENT   its warnings, then those fields; checks.mix.status works
    error STATEMENT                      its error, without the leading "profdb: "

What is expected follows a line of ----, up to the next blank line. In it, a lone dot stands for a
blank line, and a last line of [exit N] for a status other than 0 (for `error`, other than 2).
`rows` and `header` round fractions to six digits, and do not depend on the layout of text output.
"""

import json
import os
import shlex
import sys
import textwrap
import unittest
import uuid
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from harness import ROOT
from server import ServerCase

FIRST_LOAD = 1767225600
NOW = "2026-01-02T00:00Z"
RULE = "----"


@dataclass
class Directive:
    line: int
    verb: str
    argument: str
    body: list = field(default_factory=list)
    expected: slice = field(
        default_factory=lambda: slice(0)
    )  # of the file's lines, the rule included

    def text(self):
        return textwrap.dedent("".join(line + "\n" for line in self.body))


def parse(lines):
    at = 0
    while at < len(lines):
        line = lines[at]
        at += 1
        if not line.strip() or line.startswith("#"):
            continue
        verb, _, argument = line.partition(" ")
        directive = Directive(at, verb, argument)
        while at < len(lines) and lines[at].startswith(" "):
            directive.body.append(lines[at])
            at += 1
        start = at
        if at < len(lines) and lines[at] == RULE:
            while at < len(lines) and lines[at].strip():
                at += 1
        directive.expected = slice(start, at)
        yield directive


def cell(value):
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 1e5 else f"{value:.6g}"
    return value if isinstance(value, str) and value else json.dumps(value, ensure_ascii=False)


def table(result, names):
    rows = result["rows"]
    if names == ["*"]:
        names = list(rows[0]) if rows else ["(no rows)"]
    cells = [names] + [[cell(row[name]) for name in names] for row in rows]
    widths = [max(len(row[i]) for row in cells) for i in range(len(names))]
    return ["  ".join(text.ljust(width) for text, width in zip(row, widths)) for row in cells]


def look_up(value, path):
    for key in path.split("."):
        if not isinstance(value, list):
            value = value[key]
        elif key.isdigit():
            value = value[int(key)]
        else:
            value = {item["name"]: item for item in value}[key]
    return value


def header(result, names):
    return [f"{name}: {cell(look_up(result, name))}" for name in names]


class Script(ServerCase):
    def __init__(self, path):
        super().__init__()
        self.path = path
        self.options = []
        self.loads = 0

    def __str__(self):
        return self.path.name

    def load(self, directive):
        kind, *words = shlex.split(directive.argument)
        if kind == "shop":
            self.ingest_shop(*words)
            return
        args = ["--input-format", kind, "--time", FIRST_LOAD + 60 * self.loads]
        for word in words:
            args += ["-l", word] if "=" in word and not word.startswith("-") else [word]
        self.loads += 1
        self.profdb("ingest", *args, "-", stdin=directive.text())

    def observe(self, directive):
        view = {"rows": table, "header": header}.get(directive.verb)
        statement, args = directive.argument, ["--now", NOW, *self.options]
        if view:
            names, _, statement = statement.partition(" ")
            args += ["--format", "json"]
        statement = "\n".join([statement, *directive.body]).lstrip("\n")
        done = self.profdb("query", *args, "--", statement, status=None)
        errors = done.stderr.replace(str(self.db), "DB")
        lines = [line.removeprefix("profdb: ") for line in errors.split("\n")[:-1]]
        for line in done.stdout.split("\n")[:-1]:
            lines += view(json.loads(line), names.split(",")) if view else [line]
        if done.returncode != (2 if directive.verb == "error" else 0):
            lines.append(f"[exit {done.returncode}]")
        return [RULE] + [line.rstrip() or "." for line in lines]

    def runTest(self):
        (self.dir / "examples").symlink_to(ROOT / "examples")
        lines = self.path.read_text(encoding="utf-8").split("\n")
        updates = []
        for directive in parse(lines):
            with self.subTest(f"line {directive.line}: {directive.verb} {directive.argument}"):
                if directive.verb == "load":
                    self.load(directive)
                elif directive.verb == "file":
                    self.write(directive.argument, directive.text())
                elif directive.verb == "options":
                    self.options = shlex.split(directive.argument)
                elif directive.verb not in ("query", "rows", "header", "error"):
                    self.fail("unknown directive")
                elif os.environ.get("UPDATE"):
                    updates.append((directive.expected, self.observe(directive)))
                else:
                    expected = "\n".join(lines[directive.expected])
                    self.assertEqual(expected, "\n".join(self.observe(directive)))
        for place, printed in reversed(updates):
            lines[place] = printed
        if updates:
            self.path.write_text("\n".join(lines), encoding="utf-8")


class ServedScript(Script):
    def __str__(self):
        return f"{self.path.name}, through a server"

    def load(self, directive):
        if not self.db.exists():
            self.env["PROFDB_DB"] = self.serve().url
        super().load(directive)


class ClickHouseScript(Script):
    url = ""

    def __str__(self):
        return f"{self.path.name}, in ClickHouse"

    def load(self, directive):
        if not str(self.db).startswith(self.url):
            database = "" if urlsplit(self.url).path else f"/script_{uuid.uuid4().hex}"
            self.db = self.env["PROFDB_DB"] = self.url + database
        super().load(directive)


if __name__ == "__main__":
    kinds = [Script] if os.environ.get("UPDATE") else [Script, ServedScript]
    if sys.argv[1] == "--clickhouse":
        kinds, ClickHouseScript.url = [ClickHouseScript], sys.argv[2]
        del sys.argv[1:3]
    suite = unittest.TestSuite(
        kind(Path(name).resolve()) for name in sys.argv[1:] for kind in kinds
    )
    sys.exit(not unittest.TextTestRunner().run(suite).wasSuccessful())
