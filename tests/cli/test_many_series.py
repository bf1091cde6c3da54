"""Where pods come and go, a range finds its series by day."""

import os
import random

from harness import Case

DAY = 86400
START = 1767225600  # 2026-01-01


class ManySeries(Case):
    def test_ranges_find_every_pod_as_days_are_deleted(self):
        # Pod n has a profile of n + 1 samples late on day n % 3, and another early on the next.
        for n in range(300):
            for index, second in enumerate((DAY - 1, DAY)):
                path = self.write(f"pods/p{n}/{index}.folded", f"main;f{index} {n + 1}\n")
                os.utime(path, (START + n % 3 * DAY + second,) * 2)
        self.profdb("ingest", "-l", "service=s", "--path-labels", "{pod}/*", self.dir / "pods")

        def total(matchers, first, last):
            selector = f"{{{matchers}}}[{START + first} .. {START + last}]"
            return self.json("query", f"{selector} | types")["set"]["total"]

        late = [sum(range(1 + day, 301, 3)) for day in range(3)]
        for matchers in "", "service=s":
            self.assertEqual(total(matchers, 0, DAY), late[0])
            self.assertEqual(total(matchers, DAY, 2 * DAY), late[0] + late[1])
            self.assertEqual(total(matchers, 2 * DAY - 1, 2 * DAY + 1), 2 * late[1])
        self.profdb("delete", f"{{}}[{START + DAY} .. {START + DAY + 1}]", "--yes")
        self.assertEqual(total("service=s", 0, 2 * DAY), late[0] + late[1])
        self.profdb("verify")

    def test_many_instances_are_grouped_alike_on_both_sides(self):
        dice = random.Random(1)
        for version, pods, cost in (1, 200, 1000), (2, 100, 1000), (3, 100, 1200), (4, 40, 1000):
            for pod in range(pods):
                costs = {"parse": cost, "render": 3000, "store": 2000, "log": 500}
                lines = (f"main;{f} {round(dice.gauss(n, n / 10))}\n" for f, n in costs.items())
                self.write(f"fleet/{version}/p{version}-{pod}/profile", "".join(lines))
        self.profdb("ingest", "--path-labels", "{version}/{pod}/*", "fleet")

        def against(version):
            result = self.query(f"diff {{version=1}} vs {{version={version}}}")
            changed = [row["name"] for row in result["rows"] if row["change"] == "grew"]
            return list(result["replicates"].values()), result["verdict"], changed

        self.assertEqual(against(2), (["instance group", 66, 33], "unchanged", []))
        self.assertEqual(against(3), (["instance group", 66, 33], "regressed", ["parse"]))
        self.assertEqual(against(4), (["instance", 200, 40], "unchanged", []))
