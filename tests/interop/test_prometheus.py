"""/metrics and deploy/alerts.yaml, as Prometheus itself takes them."""

import json
import socket
import subprocess
import unittest
import urllib.request

from harness import ROOT, TIMEOUT
from server import wait_until
from watching import BASE, Receiver, WatchCase

RULES = ROOT / "deploy/alerts.yaml"
NAME = 'say "é"\\{{ 1 }}'


def alert_test(alert, series, values, firing, labels, **annotations):
    """`firing` has whether it fires, by minute."""
    expected = {"exp_labels": labels | {"severity": "warning"}, "exp_annotations": annotations}
    return {
        "interval": "1m",
        "input_series": [{"series": name, "values": values} for name in series],
        "alert_rule_test": [
            {"eval_time": f"{minute}m", "alertname": alert, "exp_alerts": [expected] * fires}
            for minute, fires in firing.items()
        ],
    }


class Prometheus(WatchCase):
    def promtool(self, *args, stdin=b""):
        done = subprocess.run(
            ["promtool", *args], input=stdin, capture_output=True, timeout=TIMEOUT, check=False
        )
        self.assertEqual(done.returncode, 0, (done.stdout + done.stderr).decode())

    def test_the_rules_fire_and_end(self):
        cost = (
            'profdb_regression_cost_percent{service="shop",type="cpu",kind="overall",instance="%s"}'
        )
        tests = [
            alert_test(
                "ProfdbRegression",
                [cost % "a", cost % "b"],
                "_ 12.5 12.5 stale _ 12.5 stale",
                {0: False, 1: True, 4: True, 12: False},
                {"service": "shop", "type": "cpu", "kind": "overall"},
                summary="shop costs 12.5% more cpu",
                description="Everything rose (overall). The first page of profdb has the diff.",
            ),
            alert_test(
                "ProfdbWatchFailing",
                ["profdb_watch_failures_total"],
                "0 1x30 2+1x30",
                {20: False, 55: True},
                {},
                summary="profdb cannot look for regressions; its log says why",
            ),
            alert_test(
                "ProfdbWebhookFailing",
                ['profdb_webhook_waiting{webhook="2"}'],
                "1 0x10 1x20",
                {20: False, 30: True},
                {"webhook": "2"},
                summary="Webhook 2 of profdb is not accepting findings",
            ),
        ]
        file = self.write("tests.yaml", json.dumps({"rule_files": [str(RULES)], "tests": tests}))
        self.promtool("check", "rules", RULES)
        self.promtool("test", "rules", file)

    def test_a_finding_becomes_an_alert(self):
        self.deploy_slower(BASE | {f"main;{NAME}": 900})
        hook = Receiver(self)
        server = self.watch(hook)
        with socket.create_server(("127.0.0.1", 0)) as free:
            address = f"127.0.0.1:{free.getsockname()[1]}"
        targets = [{"targets": [f"127.0.0.1:{server.port}"]}]
        config = {
            "global": {"scrape_interval": "200ms", "evaluation_interval": "200ms"},
            "rule_files": [str(RULES)],
            "scrape_configs": [{"job_name": "profdb", "static_configs": targets}],
        }
        self.write("prometheus.yml", json.dumps(config))
        options = ["--config.file=prometheus.yml", "--storage.tsdb.path=series"]
        prometheus = subprocess.Popen(
            ["prometheus", *options, f"--web.listen-address={address}", "--log.level=error"],
            cwd=self.dir,
        )
        self.addCleanup(prometheus.wait)
        self.addCleanup(prometheus.kill)

        def alerts():
            self.assertIsNone(prometheus.poll())
            try:
                with urllib.request.urlopen(f"http://{address}/api/v1/alerts") as answer:
                    return json.load(answer)["data"]["alerts"]
            except OSError:
                return []

        hook.told(1)
        metrics = server.get("/metrics")
        self.promtool("check", "metrics", stdin=metrics.body)
        for name in ("watch_failures_total", 'webhook_waiting{webhook="1"}'):
            self.assertIn(f"\nprofdb_{name} ", metrics.text)
        (alert,) = wait_until(lambda: [a for a in alerts() if a["state"] == "firing"], "an alert")
        self.assertEqual(alert["labels"]["name"], NAME)
        self.assertRegex(alert["annotations"]["summary"], r"shop costs [89]\.\d% more cpu")


if __name__ == "__main__":
    unittest.main()
