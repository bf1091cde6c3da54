"""The suite that every store must pass."""

from clickhouse import ClickHouseCase, long


class Contract(ClickHouseCase):
    @long
    def test_the_contract(self):
        self.pass_contract()
