"""Runs ClickHouse on loopback until it is killed. The engine is that of the chdb-core package,
which serves the real HTTP interface for as long as one query lasts.

The user `default` has no password. The others have the password `sesame`: `writer`, `reader`, who is
read-only, and `careless`, whose profile skips the shards that are down.
"""

import argparse
import os
import signal
import socket
import threading
import time
from pathlib import Path

from chdb import _chdb

CONFIG = """<clickhouse>
  <listen_host>127.0.0.1</listen_host>
  <http_port>{port}</http_port>
  <tcp_port>{native_port}</tcp_port>
  <users_config>users.xml</users_config>
  <background_distributed_schedule_pool_size>2</background_distributed_schedule_pool_size>
  <remote_servers><fleet>{shards}</fleet></remote_servers>
</clickhouse>
"""
SHARD = "<shard><replica><host>127.0.0.1</host><port>{}</port></replica></shard>"
USERS = """<clickhouse>
  <profiles>
    <default/>
    <reader><readonly>1</readonly></reader>
    <careless><skip_unavailable_shards>1</skip_unavailable_shards></careless>
  </profiles>
  <users>
    <default><password/></default>
    <writer><password>sesame</password></writer>
    <reader><password>sesame</password><profile>reader</profile></reader>
    <careless><password>sesame</password><profile>careless</profile></careless>
  </users>
</clickhouse>
"""
SERVE = """SYSTEM START LISTEN TCP; SYSTEM START LISTEN HTTP;
SELECT sum(sleepEachRow(1)) FROM system.numbers
SETTINGS max_block_size = 1, function_sleep_max_microseconds_per_block = 0"""


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def announce(port):
    while not listens(port):
        time.sleep(0.05)
    print(f"ClickHouse is ready. Use --db clickhouse://127.0.0.1:{port}/profiles", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where its data go")
    parser.add_argument("--port", type=int, default=8123)
    parser.add_argument("--native-port", type=int, default=9000)
    parser.add_argument(
        "--shards", type=int, nargs="+", help="the native ports of the cluster `fleet`"
    )
    args = parser.parse_args()
    for port in filter(listens, (args.port, args.native_port)):
        parser.error(f"port {port} is in use")
    args.folder.mkdir(parents=True, exist_ok=True)
    os.chdir(args.folder)
    shards = "".join(map(SHARD.format, args.shards or [args.native_port]))
    Path("config.xml").write_text(
        CONFIG.format(port=args.port, native_port=args.native_port, shards=shards)
    )
    Path("users.xml").write_text(USERS)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's handler would wait for the query
    threading.Thread(target=announce, args=(args.port,), daemon=True).start()
    _chdb.query(SERVE, "TabSeparated", path=str(Path("data").resolve()))


if __name__ == "__main__":
    main()
