"""launch.py COMMAND...: what py-spy starts, since it tells no exit status and its first process
must be Python. The command's standard output is descriptor 9."""

import os
import signal
import sys
import time

time.sleep(0.1)  # A py-spy that may not attach gives up before the command has begun.
os.dup2(9, 1)
os.close(9)
ignored_here = (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGTERM)
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, setsigdef=ignored_here)
signal.signal(signal.SIGINT, signal.SIG_IGN)
end = os.waitpid(child, 0)[1]
with open(os.path.dirname(__file__) + "/status", "w") as file:
    print(128 + os.WTERMSIG(end) if os.WIFSIGNALED(end) else os.WEXITSTATUS(end), file=file)
