"""py-spy, which Debian does not have, in a virtual environment under build/."""

import fcntl
import subprocess
import sys

from harness import ROOT, TIMEOUT

PY_SPY = "py-spy==0.4.4"


def install_py_spy():
    venv = ROOT / "build/py-spy-venv"
    with open(f"{venv}.lock", "w") as lock:  # test files run side by side
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (venv / "bin/py-spy").exists():
            subprocess.run([sys.executable, "-m", "venv", venv], check=True, timeout=TIMEOUT)
            subprocess.run([venv / "bin/pip", "install", "-q", PY_SPY], check=True, timeout=TIMEOUT)
    return venv / "bin/py-spy"
