"""Users' text is never SQL, the password is never shown, and TLS is verified."""

import json

from clickhouse import PASSWORD, USER, ClickHouseCase, long
from harness import needs
from server import pprof
from target import TargetCase

T = 1767225600
HOSTILE = "MARK'); DROP TABLE profiles; -- \\ \\' \\N \"`{x:String}%s\t\r\n--\r\nü given_0_"


class Safety(ClickHouseCase, TargetCase):
    own_engines = 1

    def test_names_and_values_travel_as_data(self):
        proxy, name = self.proxy(), HOSTILE.partition("\t")[0]
        quoted, given = json.dumps(name), f"--set=v={HOSTILE}"
        samples = [(f"main;{name.replace(';', '')}", [3], {name: HOSTILE}), ("main", [40])]
        profile = pprof([f"{name.replace(':', '')}:count"], samples, T)
        self.both("ingest", "-l", f"service={HOSTILE}", "-l", f"pod={HOSTILE}", "-", stdin=profile)
        (row,) = self.rows_of_both(f"{{service=$v, {quoted}=$v}} | sum by {quoted}, pod", given)
        self.assertEqual([row[key] for key in ("total", name, "pod")], [3, HOSTILE, HOSTILE])
        self.assertIn("deleted 1 profile", self.both("delete", "{pod=$v}", given, "--yes"))
        self.assertEqual([x.url for x in proxy.requests if "MARK" in x.url + x.statement], [])

    def test_the_password_goes_only_in_a_header(self):
        proxy = self.proxy()
        said = ""
        for password, status in ("sesame", 0), ("sesame-2", 1), ("sesame\r\nA: b", 1):
            env = {USER: "writer", PASSWORD: password}
            done = self.profdb("ingest", "-", stdin="a 1", env=env, status=status)
            said += done.stdout + done.stderr
        self.assertRegex(said, f"status 403: .* \\(check .*{PASSWORD}")  # on one line
        address = proxy.url.partition("//")[2]
        for rest in (f"writer:sesame@{address}/db", f"{address}/db?password=sesame"):
            for command in ("stats", "schema", "shell", "serve --listen 127.0.0.1:0"):
                done = self.profdb("--db", f"clickhouse://{rest}", *command.split(), status=2)
                self.assertIn(f"${PASSWORD}", done.stderr)
                said += done.stdout + done.stderr
        self.assertNotIn("sesame", said)
        for request in proxy.requests:
            self.assertNotIn(b"sesame", request.path.encode() + request.body)

    def test_names_that_would_be_sql(self):
        for database in ("a`b", "a;b", "a&readonly=0", "a b", ""):
            said = self.profdb("--db", f"{self.node.url}/{database}", "stats", status=2).stderr
            self.assertIn("DATABASE is letters", said)
        self.assertIn("cluster", self.profdb("schema", "--cluster", "a', 'b", status=2).stderr)

    @long
    def test_a_database_with_a_hyphen(self):
        self.env["PROFDB_DB"] += "-1"
        self.addCleanup(self.node.sql, f"DROP DATABASE IF EXISTS `{self.database}-1` SYNC")
        self.profdb("ingest", "-", stdin="a 1")
        self.assertEqual(self.stacks("{}"), {"a": 1})

    @needs("openssl")
    def test_tls_is_verified(self):
        proxy, trust = self.proxy(self.tls()), {"SSL_CERT_FILE": self.dir / "cert.pem"}
        self.assertIn("not trusted", self.profdb("stats", status=1).stderr)
        other_name = self.env["PROFDB_DB"].replace("127.0.0.1", "localhost")
        said = self.profdb("--db", other_name, "stats", env=trust, status=1).stderr
        self.assertIn("not trusted", said)
        self.assertEqual(proxy.requests, [])
        self.assertIn("there is no database", self.profdb("stats", env=trust, status=1).stderr)
