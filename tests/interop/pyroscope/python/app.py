"""Spins under Pyroscope's SDK until its input is closed.    app.py URL TOKEN"""

import select
import sys

import pyroscope


def hot_spin() -> int:
    total = 0
    for i in range(500_000):
        total += i * i
    return total


pyroscope.configure(
    application_name="python.app",
    server_address=sys.argv[1],
    basic_auth_username="anyone",
    basic_auth_password=sys.argv[2],
    tags={"region": "eu"},
    upload_interval=1,
)
while not select.select([sys.stdin], [], [], 0.05)[0]:
    with pyroscope.tag_wrapper({"endpoint": "/cart"}):
        hot_spin()
pyroscope.shutdown()
