"""The shell on a real pseudo-terminal."""

import fcntl
import json
import os
import re
import select
import struct
import subprocess
import termios
import time
from pathlib import Path

from harness import PROFDB, TIMEOUT

PROMPT = "profdb> "
UP, CTRL_C, CTRL_D, CTRL_R, CTRL_U, LEFT = "\x1b[A", "\x03", "\x04", "\x12", "\x15", "\x02"
ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z@]|[\r\x07]")


class Terminal:
    def __init__(self, case, args, env, rows):
        self.fd, child = os.openpty()
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("HHHH", rows, 200, 0, 0))
        self.unread = b""
        self.process = subprocess.Popen(
            ["setsid", "--ctty", PROFDB, *args],
            stdin=child,
            stdout=child,
            stderr=child,
            cwd=case.dir,
            env={**case.env, "TERM": "xterm", **env},
        )
        os.close(child)
        case.addCleanup(self.close)
        self.greeting = self.expect(PROMPT)

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.fd)

    def press(self, keys):
        os.write(self.fd, keys.encode())

    def interrupt(self):
        """Ctrl-C, once the shell waits: libedit misses a signal between its echo and its read."""
        deadline = time.monotonic() + TIMEOUT
        state = Path(f"/proc/{self.process.pid}/stat")
        while state.read_text().rpartition(")")[2].split()[0] != "S":
            assert time.monotonic() < deadline, "the shell never waits"
            time.sleep(0.005)
        self.press(CTRL_C)

    def expect(self, text):
        """What was shown up to `text`, without escape codes."""
        deadline = time.monotonic() + TIMEOUT
        while text.encode() not in self.unread:
            if not select.select([self.fd], [], [], max(0, deadline - time.monotonic()))[0]:
                raise AssertionError(f"no {text!r} in {self.unread!r}")
            self.unread += os.read(self.fd, 65536)
        shown, _, self.unread = self.unread.partition(text.encode())
        return ESCAPES.sub("", shown.decode())

    def enter(self, keys, prompt=PROMPT):
        """Types a line, and gives what it printed."""
        self.press(keys + "\r")
        self.expect("\n")
        return self.expect(prompt)

    def statement(self, keys):
        """The statement that these keys ran. The format must be JSON."""
        shown = self.enter(keys)
        assert '{"view"' in shown, shown
        return json.loads(shown.splitlines()[-1])["statement"]

    def listed(self, keys):
        """The first word of each column that Tab lists after these keys."""
        self.press(keys + "\t")
        self.expect("\n")
        shown = self.expect(PROMPT)
        self.enter(CTRL_U)
        return re.findall(r"(?:^|  )(\S+)", shown, re.MULTILINE)

    def leave(self):
        self.press(CTRL_D)
        return self.process.wait(TIMEOUT)
