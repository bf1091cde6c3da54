"""`serve --watch`. Profiles come by `profdb ingest`, so the server must notice them by itself."""

import shutil
import unittest

from repository import COSTS, PRICE, Repository
from server import message as protobuf
from server import wait_until
from watching import BASE, DAY, SLOWER, Receiver, WatchCase, minutes


class Findings(WatchCase):
    def test_a_step_is_told_once_and_again_when_it_has_gone(self):
        hook = Receiver(self)
        server = self.watch(hook)
        self.store("v1", BASE, minutes(200, 130))
        self.assertEqual(self.settle(server), [])
        self.store("v2", SLOWER, minutes(130, 120))
        self.assertEqual(hook.told(1), [("open", "encode")])
        (row,) = self.json("report", status=3)["rows"]
        self.assertEqual({key: hook.accepted[0][key] for key in row}, row)
        self.assertRegex(hook.accepted[0]["text"], r"Regression: \+[45]\.\d% .*`shop`.*`encode`")
        metric = 'regression_cost_percent{service="shop",type="cpu",kind="step",name="encode"}'
        self.assertAlmostEqual(server.metric(metric), 5, delta=0.6)

        server.wait_for('webhook_waiting{webhook="1"}', 0)
        self.assertEqual(server.stop(), 0)
        self.profdb("compact")
        self.profdb("verify")
        self.store("v3", SLOWER, minutes(120, 60))
        server = self.watch(hook)
        self.assertEqual([found["id"] for found in self.settle(server)], [hook.accepted[0]["id"]])

        self.store("v4", BASE, minutes(60, 50))
        self.assertEqual(hook.told(2), [("open", "encode"), ("gone", "encode")])
        self.assertEqual(self.settle(server), [])
        self.assertNotIn('name="encode"', server.get("/metrics").text)
        self.store("v5", SLOWER, minutes(50, 40))
        self.assertEqual(hook.told(3)[2:], [("open", "encode")])
        first, second, third = (message["id"] for message in hook.accepted)
        self.assertEqual(first, second)
        self.assertNotEqual(first, third)

    def test_servers_agree_on_ids(self):
        self.deploy_slower()
        shutil.copytree(self.db, self.dir / "apart")
        hooks = [Receiver(self) for _ in range(3)]
        for hook in hooks[:2]:
            self.watch(hook)
        self.store("v2", SLOWER, minutes(120, 100))
        self.serve("--db", "apart", "--watch", "--webhook", hooks[2].url)
        self.assertEqual([hook.told(1) for hook in hooks], [[("open", "encode")]] * 3)
        self.assertEqual(len({hook.accepted[0]["id"] for hook in hooks}), 1)

    def test_a_finding_names_its_commit(self):
        repository, hook = Repository(self.dir / "repo"), Receiver(self)

        def deploy(version, costs, ages):
            for age in ages:
                time = protobuf((9, int(self.now - age) * 10**9))
                self.write(f"{version}/{age}", repository.profile(costs, age) + time)
            self.profdb("ingest", "-l", "service=shop", "-l", f"version={version}", version)

        deploy(repository.first, COSTS, minutes(50, 20))
        slow = repository.edit("Add tax for @all", "cart.go", "item * 3", "item * 3 * tax()")
        last = repository.edit("Reword", "cart.go", '"item "', '"article "')
        deploy(last, COSTS | {(*PRICE, ("price", "* 3")): 2000}, minutes(20, 10))
        self.serve("--watch", "--source", "shop=repo", "--webhook", hook.url)
        self.assertEqual(hook.told(1), [("open", "main.price")])
        self.assertEqual(hook.accepted[0]["commit"], slow)
        self.assertIn(f"`{slow[:10]}`, `Add tax for @\u200ball`", hook.accepted[0]["text"])

    def test_findings_stand_while_the_database_is_away(self):
        hook = Receiver(self)
        self.deploy_slower()
        server = self.watch(hook)
        hook.told(1)
        self.db.rename(self.dir / "away")
        wait_until(lambda: server.metric("watch_failures_total"), "a failure")
        known = server.get("/api/findings").json
        self.assertEqual((known["watching"], len(known["findings"])), ("failing", 1))
        self.assertIn('name="encode"', server.get("/metrics").text)
        self.assertEqual({message["status"] for message in hook.accepted}, {"open"})


class Webhooks(WatchCase):
    def test_one_that_fails_or_hangs_loses_nothing_and_delays_nothing(self):
        good, failing = Receiver(self), Receiver(self, lambda message: 500)
        hanging = Receiver(self, lambda message: hanging.ended.wait() and 500)
        self.deploy_slower()
        server = self.watch(hanging, failing, good)
        good.told(1)
        self.store("v1", BASE, minutes(120, 110))
        both = [("open", "encode"), ("gone", "encode")]
        self.assertEqual(good.told(2), both)
        wait_until(lambda: len(failing.attempts) > 1, "a retry")
        self.assertGreaterEqual(failing.attempts[1][0] - failing.attempts[0][0], 1)
        self.assertGreater(server.metric('webhook_failures_total{webhook="2"}'), 0)
        shown = (
            server.log + server.get("/metrics").text + (self.db / "data.mdb").read_text("latin1")
        )
        self.assertIn("webhook 2 will be tried again in 1s: it answered with status 500", shown)
        self.assertNotIn("s3cret", shown)
        self.assertNotIn(failing.address, shown)

        self.assertEqual(server.stop(), 0)
        hanging.answer = failing.answer = good.answer
        newcomer = Receiver(self)
        self.write("hooks", f"# for chat\r\n{hanging.url}\r\n\r\n{failing.url}\n")
        urls = ("--webhook", good.url, "--webhook", newcomer.url, "--webhook-file", "hooks")
        self.settle(self.serve("--watch", *urls))
        self.assertEqual([hook.told(2) for hook in (hanging, failing, good)], [both] * 3)
        self.assertEqual(newcomer.attempts, [])

    def test_a_message_that_is_refused_holds_no_other_up(self):
        hook = Receiver(self, lambda message: 400 if message["service"] == "a" else 200)
        self.deploy_slower(service="a")
        self.deploy_slower(service="b")
        self.store("v2", SLOWER, minutes(120, 119), "b")  # so that it is second in the queue
        self.watch(hook)
        hook.told(1)
        self.assertEqual(hook.accepted[0]["service"], "b")

    def test_bad_options_never_show_the_url(self):
        self.write("hooks", "\nhttp://127.0.0.1:s3cret/\n")
        for options, words in (
            (("--webhook", "http://127.0.0.1/s3cret"), "--webhook needs --watch"),
            (("--watch", "--webhook", "htp://127.0.0.1/s3cret"), "--webhook number 1: a webhook"),
            (("--watch", "--webhook-file", "http://127.0.0.1/s3cret"), "takes a file"),
            (("--watch", "--webhok=http://127.0.0.1/s3cret"), "did you mean '--webhook'"),
            (("--watch", "http://127.0.0.1/s3cret"), "unexpected argument, a URL"),
            (("--watch", "--webhook-file", "hooks"), "hooks, line 2"),
        ):
            done = self.profdb("serve", "--listen", "127.0.0.1:0", *options, status=2)
            self.assertIn(words, done.stderr)
            self.assertNotIn("s3cret", done.stderr)


class Overview(WatchCase):
    def test_services_have_the_version_that_is_running(self):
        self.deploy_slower()
        self.deploy_slower(service='ba*ck|"')
        self.store("v1", BASE, minutes(120, 110), 'ba*ck|"')
        self.store("v9", BASE, [400 * DAY], "old", gauge=True)
        server = self.serve()
        services = server.get("/api/services").json["services"]
        self.assertEqual(
            [(each["service"], each["version"]) for each in services],
            [('ba*ck|"', "v1"), ("old", "v9"), ("shop", "v2")],
        )
        counts = [server.query(each["selector"])["set"]["profiles"] for each in services]
        self.assertEqual(counts, [90, 1, 80])
        self.assertEqual(server.get("/api/findings").json["watching"], "off")


if __name__ == "__main__":
    unittest.main()
