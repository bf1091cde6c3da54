"""What `serve --watch` takes for one finding, and for its going. One thread decides that, so these
are kept from tests/server/test_serve_watch.py, which also runs under TSan."""

import math
import re
import unittest

from watching import BASE, DAY, HOUR, SLOWER, Receiver, WatchCase, minutes


class Rules(WatchCase):
    def test_each_kind_goes_only_when_its_cost_is_back(self):
        def leaking(age):
            return BASE | {"main;serve;log": 1000 + (200 - age / 60) % 40 * 100}

        self.deploy_slower(service="rollback")
        self.deploy_slower(service="renamed")
        self.deploy_slower({stack: cost * 1.5 for stack, cost in BASE.items()}, "overall")
        self.deploy_slower(BASE | {"main;audit": 500}, "added")
        self.store("v1", lambda age: SLOWER if age < 150 * 60 else BASE, minutes(200, 120), "flag")
        self.store("v1", leaking, minutes(200, 120), "leak", gauge=True)
        server = self.watch()
        everything = {"rollback", "renamed", "overall", "added", "flag", "leak"}
        self.assertEqual({found["service"] for found in self.settle(server)}, everything)

        renamed = {stack.replace("encode", "pack"): cost for stack, cost in SLOWER.items()}
        self.store("v3", renamed, minutes(120, 90), "renamed")
        self.store("v2", leaking, minutes(120, 116), "leak", gauge=True)  # only a restart
        self.store("v1", BASE, minutes(120, 116), "rollback")
        self.store("v3", BASE, minutes(120, 110), "overall")
        self.store("v3", BASE, minutes(120, 110), "added")
        self.store("v1", BASE, minutes(120, 100), "flag")
        self.assertEqual({found["service"] for found in self.settle(server)}, {"renamed", "leak"})
        self.store("v3", BASE, minutes(116, 60), "leak", gauge=True)
        self.assertEqual([found["service"] for found in self.settle(server)], ["renamed"])

    def test_a_step_that_is_out_of_sight_has_not_gone(self):
        hook = Receiver(self)
        self.store("v1", BASE, range(6 * DAY, 5 * DAY, -HOUR))
        self.store("v2", SLOWER, range(5 * DAY, 4 * DAY, -HOUR))
        server = self.watch(hook)
        hook.told(1)
        self.profdb("delete", "--yes", '{version="v1"}')
        self.store("v2", SLOWER, range(4 * DAY, 2 * DAY, -HOUR))
        self.assertEqual(self.json("report")["rows"], [])
        self.assertEqual([found["name"] for found in self.settle(server)], ["encode"])
        self.store("v3", BASE, range(2 * DAY, 2 * DAY - 12 * HOUR, -HOUR))
        self.assertEqual(hook.told(2), [("open", "encode"), ("gone", "encode")])

    def test_a_creep_is_one_finding_though_its_first_day_and_version_move_on(self):
        def creeping(age):
            return BASE | {"main;serve;log": 1000 + 250 * (7 - age / DAY)}

        def renamed(age):
            return {stack.replace("log", "note"): cost for stack, cost in creeping(age).items()}

        self.store("v1", creeping, range(7 * DAY - HOUR, DAY, -HOUR))
        server = self.watch()
        (first,) = self.settle(server)
        self.assertRegex(first["text"], "a rise of .* cores since")
        self.profdb("delete", "--yes", '{version="v1"}')
        self.store("v2", renamed, range(6 * DAY, 0, -HOUR))
        self.assertIn("note crept up", self.json("report", status=3)["rows"][0]["detail"])
        self.assertEqual([found["id"] for found in self.settle(server)], [first["id"]])

    def test_a_doubtful_row_is_told_only_once_it_has_lasted(self):
        dearer = {stack: cost * 1.5 for stack, cost in BASE.items()}
        for service in ("warming", "slower"):
            self.store("v1", BASE, minutes(160, 130), service)
            self.store("v2", dearer, minutes(130, 126), service)
        self.assertEqual(len(self.json("report", status=3)["rows"]), 2)
        server = self.watch()
        self.assertEqual(self.settle(server), [])
        self.store("v2", BASE, minutes(126, 122), "warming")
        self.store("v2", dearer, minutes(126, 122), "slower")
        self.assertEqual([found["service"] for found in self.settle(server)], ["slower"])

    def test_a_quiet_night_is_no_mending(self):
        def load(factor):
            def costs(age):
                cycle = 1 + math.sin((age - 5 * DAY) / DAY * 2 * math.pi) / -3
                return {stack: cost * factor * cycle for stack, cost in BASE.items()}

            return costs

        step = 6 * DAY - 12 * HOUR  # in the evening, after a version that saw only the day
        self.store("v1", load(1), range(7 * DAY - HOUR, 6 * DAY, -1200))
        self.store("v2", load(1), range(6 * DAY, step, -1200))
        self.store("v3", load(1.3), range(step, 4 * DAY + 12 * HOUR, -1200))
        server = self.watch()
        self.assertEqual([found["kind"] for found in self.settle(server)], ["overall"])
        self.profdb("delete", "--yes", '{version="v3"}')  # so that it is no row
        self.store("v4", load(1.3), range(4 * DAY + 8 * HOUR, 4 * DAY + 4 * HOUR, -1200))
        self.assertEqual(self.json("report")["rows"], [])
        self.assertEqual(len(self.settle(server)), 1)

    def test_an_experiment_neither_hides_nor_mends_a_finding(self):
        self.deploy_slower()
        self.store("trial", BASE, minutes(120, 110), labels=["experiment=1"])
        server = self.watch()
        self.assertEqual([found["to_version"] for found in self.settle(server)], ["v2"])
        _, shop = server.get("/api/services").json["services"]
        self.assertEqual(shop["version"], "v2")
        self.assertEqual(server.query(shop["selector"])["set"]["profiles"], 80)

    def test_two_steps_of_one_function_are_one_series(self):
        self.deploy_slower()
        server = self.watch()
        (first,) = self.settle(server)
        self.store("v3", BASE | {"main;serve;store;encode": 3050}, minutes(120, 110))
        self.assertEqual([found["id"] == first["id"] for found in self.settle(server)], [0, 1])
        costs = re.findall(r"^profdb_regression\S+ (\S+)", server.get("/metrics").text, re.M)
        self.assertEqual([round(float(cost) / 5) for cost in costs], [3])

    def test_names_stay_text(self):
        name = '<!channel>@everyone`[x](http://a)"\\'
        hook = Receiver(self)
        self.deploy_slower(BASE | {f"main;{name}": 900}, "@here")
        self.watch(hook)
        self.assertEqual(hook.told(1), [("open", name)])
        text = hook.accepted[0]["text"]
        self.assertNotRegex(text, r"[<>]|@\w")
        self.assertNotRegex(re.sub("`[^`]*`", "", text), r"[@\[`]|http")


if __name__ == "__main__":
    unittest.main()
