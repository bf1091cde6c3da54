"""The query scripts, each as a test of its own."""

from clickhouse import ClickHouseCase, long
from harness import ROOT

IN_SHORT_FORM = {"stages"}


class Scripts(ClickHouseCase):
    pass


for path in (ROOT / "tests/scripts").glob("*.test"):

    def test(self, name=path.stem):
        self.pass_script(name)

    setattr(Scripts, f"test_{path.stem}", test if path.stem in IN_SHORT_FORM else long(test))
