"""Writes the tables of a database in ClickHouse into a new folder, once for each schema:

    make build/clickhouse-venv/ready
    PYTHONPATH=tests/support python3 tests/databases/make_clickhouse.py tests/databases/clickhouse-1

It is a copy of the folder's database of format 2, and so has the same answers. What this has written
is never changed: tests/clickhouse/test_old_schemas.py holds later versions to it.
"""

import base64
import gzip
import json
import sys
import tempfile
from pathlib import Path

from make import run

from clickhouse import engines

DATABASE = "released"
ORIGINAL = Path(__file__).parent / "2/data.mdb.gz"


def main(folder: Path) -> None:
    node = engines(1)[0].revive()
    url = f"{node.url}/{DATABASE}"
    with tempfile.TemporaryDirectory() as temporary:
        Path(temporary, "data.mdb").write_bytes(gzip.decompress(ORIGINAL.read_bytes()))
        run(Path(temporary), "copy", url)
    run(url, "ingest", "--label=service=deleted", "-", stdin=b"main 1\n")
    run(url, "delete", "{service=deleted}", "--yes")
    tables = {}
    for name in node.sql("SHOW TABLES", database=DATABASE).split():
        columns = node.sql(f"DESCRIBE {name}", database=DATABASE).splitlines()
        names = ", ".join(line.split("\t")[0] for line in columns)
        rows = node.fetch(f"SELECT {names} FROM {name} FORMAT RowBinary", database=DATABASE)
        tables[f"{name} ({names})"] = base64.b64encode(rows).decode()
    folder.mkdir()
    (folder / "schema.sql").write_bytes(run(url, "schema"))
    (folder / "rows.json.gz").write_bytes(gzip.compress(json.dumps(tables).encode(), mtime=0))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
