"""What the Python tests share: the binary, a temporary folder and database, and example data.

Run one file with `make test-cli ONLY=ingest`, or by hand:

    PYTHONPATH=tests/support python3 -m unittest tests/cli/test_ingest.py -k NAME
"""

import contextlib
import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROFDB = str(Path(os.environ.get("PROFDB", ROOT / "build/profdb")).resolve())
SHOP = ROOT / "examples/shop"
ARMS = ("base", "same", "slower", "mix", "load", "moved")
CORPUS = Path(os.environ.get("PROFDB_CORPUS", ROOT.parent / "shared/corpus"))
# A sanitized binary cannot run under a limit on address space.
SANITIZED = Path(PROFDB).parent.name in ("address", "thread")
# Only there so that a hang fails; no test measures time.
TIMEOUT = 120
# Apart from every status that profdb gives on purpose.
SANITIZER_STATUS = 99

needs_corpus = unittest.skipUnless(CORPUS.is_dir(), f"no corpus at {CORPUS}")


def needs(*programs):
    """Skips a test, or a class, unless these programs are installed."""
    missing = [name for name in programs if not shutil.which(name)]
    return unittest.skipIf(missing, f"not installed: {' '.join(missing)}")


class Case(unittest.TestCase):
    """Each test has an empty working folder, `self.dir`, and a database path, `self.db`."""

    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="profdb-test-")
        self.addCleanup(folder.cleanup)
        self.dir = Path(folder.name).resolve()
        self.db = self.dir / "db"
        unwanted = ("NO_COLOR", "PROFDB_TOKEN", "DEBUGINFOD_URLS")
        self.env = {k: v for k, v in os.environ.items() if k not in unwanted}
        self.env["no_proxy"] = "*"
        self.env["PROFDB_DB"] = str(self.db)
        for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"):
            self.env[name] = f"exitcode={SANITIZER_STATUS}:{os.environ.get(name, '')}"

    def profdb(self, *args, status=0, stdin="", env=None, binary=False, **popen):
        """Runs profdb in `self.dir`, and checks its exit status unless `status` is None.

        `stdin` is text or bytes. In `env`, None removes a variable. `.stderr` of the result is
        text, and so is `.stdout` unless `binary`.
        """
        merged = {**self.env, **(env or {})}
        done = subprocess.run(
            [PROFDB, *map(str, args)],
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            env={k: str(v) for k, v in merged.items() if v is not None},
            timeout=TIMEOUT,
            check=False,
            **{"cwd": self.dir, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **popen},
        )
        done.stderr = (done.stderr or b"").decode(errors="backslashreplace")
        if not binary:
            done.stdout = (done.stdout or b"").decode(errors="backslashreplace")
        context = f"profdb {' '.join(map(str, args))}\n{done.stderr}"
        self.assertIn(done.returncode, range(6), context)
        if status is not None:
            self.assertEqual(done.returncode, status, context)
        return done

    def json(self, *args, **options):
        """The one result of a command."""
        return json.loads(self.profdb(*args, "--format", "json", **options).stdout)

    def query(self, text, *args, **options):
        """The result of one statement."""
        return self.json("query", text, *args, **options)

    def write(self, name, content):
        """Makes a file of text or bytes under `self.dir`, with its folders, and gives its path."""
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def ingest_shop(self, *arms):
        """Stores these arms of examples/shop, or all, labelled service=shop and arm=NAME."""
        folders = [SHOP / arm for arm in arms or ARMS]
        self.profdb("ingest", "-l", "service=shop", "--path-labels", "shop/{arm}/*", *folders)

    def commands(self):
        """The names that `profdb --help` lists."""
        listing = self.profdb("--help").stdout.partition("Commands:")[2].partition("Options:")[0]
        return re.findall(r"^  (\w+)", listing, re.M)

    def options_of(self, command):
        """The long options that the command's help lists."""
        return re.findall(r"^  (?:-\w, )?(--[\w-]+)", self.profdb(command, "--help").stdout, re.M)

    def on_terminal(self, *args, env=None):
        """Runs profdb with a terminal for its output and errors, and gives what that showed."""
        master, slave = os.openpty()
        merged = {**self.env, "TERM": "xterm", **(env or {})}
        streams = {"stdin": subprocess.DEVNULL, "stdout": slave, "stderr": slave}
        shown = b""
        with subprocess.Popen([PROFDB, *map(str, args)], cwd=self.dir, env=merged, **streams):
            os.close(slave)
            with contextlib.suppress(OSError):  # how a terminal reports its end
                while chunk := os.read(master, 65536):
                    shown += chunk
        os.close(master)
        return shown.decode(errors="backslashreplace")
