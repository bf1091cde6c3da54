"""POST /v1development/profiles. tests/interop/collector/ has the official exporter."""

import copy
import gzip
import json
import re
import resource
import struct
import unittest

from harness import ROOT
from server import ServerCase, message, varint
from symbols import symbol_table

PATH = "/v1development/profiles"
JSON, PROTOBUF = {"Content-Type": "application/json"}, {"Content-Type": "application/x-protobuf"}
CASES = ROOT.parent / "shared/cases/otlp"
START = 1767225600 * 10**9
STRINGS = ["", "cpu", "nanoseconds", "main", "work", "samples", "count", "app", "kind"]
STRINGS += ["process.executable.build_id.gnu", "alloc_space", "bytes"]
CPU, TICKS, ALLOCATED = ({"typeStrindex": i, "unitStrindex": i + 1} for i in (1, 5, 10))
KERNEL = 0xFFFFFFFF81000010
DICTIONARY = {
    "stringTable": STRINGS,
    "attributeTable": [
        {},
        {"keyStrindex": 8, "value": {"doubleValue": 1.5}},
        {"keyStrindex": 9, "value": {"stringValue": "abcd"}},
    ],
    "mappingTable": [
        {},
        {
            "memoryStart": "4198400",
            "memoryLimit": "4718592",
            "fileOffset": "4096",
            "filenameStrindex": 7,
            "attributeIndices": [2],
        },
    ],
    "functionTable": [{}, {"nameStrindex": 3}, {"systemNameStrindex": 4}],
    "locationTable": [
        {},
        {"lines": [{"functionIndex": 2, "line": "7"}, {"functionIndex": 1}]},
        {"mappingIndex": 1, "address": str(0x4011A3)},
        {"address": str(KERNEL)},
    ],
    "stackTable": [{}, {"locationIndices": [1]}, {"locationIndices": [3, 2]}],
}


def profile(*samples, kind=CPU, **more):
    times = {"timeUnixNano": str(START), "durationNano": "5000000000"}
    return {"sampleType": kind, "samples": samples, **times, **more}


def sample(*values, stack=1, **more):
    return {"stackIndex": stack, "values": values, **more}


def request(*profiles, attributes=(("service.name", "shop"),), dictionary=DICTIONARY):
    pairs = [{"key": key, "value": {"stringValue": value}} for key, value in attributes]
    one = {"resource": {"attributes": pairs}, "scopeProfiles": [{"profiles": profiles}]}
    return {"resourceProfiles": [one], "dictionary": dictionary}


def binary(*samples, more=(), stack=b"\1"):
    """One cpu profile for each sample, which is a list of fields. Stack 1 is `main`."""
    tables = [(5, text) for text in STRINGS] + [(6, b""), (6, message((1, 8)))]
    tables += [(3, b""), (3, message((1, 3))), (2, b""), (2, message((3, message((1, 1)))))]
    tables += [(7, b""), (7, message((1, stack)))]
    profiles = [
        (2, message((1, message((1, 1), (2, 2))), (2, message((1, 1), *fields)), *more))
        for fields in samples
    ]
    return message((1, message((2, message(*profiles)))), (2, message(*tables)))


class Otlp(ServerCase):
    def setUp(self):
        super().setUp()
        self.server = self.serve()

    def send(self, body, headers=None):
        if isinstance(body, bytes):
            return self.server.post(PATH, body, PROTOBUF | (headers or {}))
        return self.server.post(PATH, json.dumps(body), JSON | (headers or {}))

    def stacks(self, statement):
        text = self.profdb("query", statement, "--format", "folded").stdout
        return {stack: int(n) for stack, n in (x.rsplit(" ", 1) for x in text.splitlines())}

    def total(self, statement):
        return sum(self.stacks(statement).values())

    def stored(self):
        return self.server.metric("profiles_stored_total")

    def refused_in_protobuf(self, answer, status, code, words):
        self.assertEqual(answer.status, status, answer.body)
        self.assertEqual(answer.headers["Content-Type"], PROTOBUF["Content-Type"])
        self.assertEqual(answer.body[:3], message((1, code)) + b"\x12")
        self.assertIn(words.encode(), answer.body)

    @unittest.skipUnless(CASES.is_dir(), f"no cases at {CASES}")
    def test_the_official_modules_requests(self):
        for name in ("sdk", "host"):
            self.assertEqual(self.ok(self.send((CASES / f"{name}.pb").read_bytes())).body, b"")
            text = json.loads((CASES / f"{name}.json").read_text())
            self.assertEqual(self.ok(self.send(text)).json, {})
        self.assertEqual((self.stored(), self.server.metric("profiles_duplicate_total")), (5, 5))

        shop = '{service="shop", version="1.2.3", pod="shop-0"}'
        serve = "main.main;main.serve;"
        self.assertEqual(
            self.stacks(f"cpu{shop}"),
            {
                serve + "main.price;main.round": 900 * 10**6,
                serve + "main.encode": 300 * 10**6,
                "main.main": 30 * 10**6,
            },
        )
        self.assertEqual(self.total(f"alloc_space{shop}"), 5368713216)
        self.assertEqual(self.total('cpu{endpoint="/pay"}'), 500 * 10**6)
        self.assertEqual(self.total('cpu{span_id="0102030405060708"}'), 200 * 10**6)
        self.assertEqual(self.total('samples{service="worker", pid="4100"}'), 57)
        self.assertEqual(self.total('cpu{service="worker", tid="4101"}'), 11 * 50 * 10**6)
        self.assertEqual(self.total('cpu{service="python3"}'), 23 * 50 * 10**6)
        self.assertEqual(self.total('off_cpu{container.id="c0ffee"}'), 9251500)

        old = self.send((CASES / "sdk-old-layout.pb").read_bytes())
        self.refused_in_protobuf(old, 400, 3, "OTLP 1.9")
        self.assertEqual(self.stored(), 5)

    def test_attributes_become_labels(self):
        names = {"service.name": "shop", "host.name": "h1", "service.instance.id": "i", "env": "x"}
        self.ok(self.send(request(profile(sample(3, 4)), attributes=names.items())))
        self.ok(self.send(request(profile(sample(9, attributeIndices=[1])), attributes=())))
        selector = 'cpu{service="shop", host="h1", instance="i", env="x"}'
        self.assertEqual(self.stacks(selector), {"main;work": 7})
        self.assertEqual(self.total('cpu{service="unknown_service", kind="1.5"}'), 9)

    def test_bare_addresses_keep_what_symbols_will_need(self):
        self.ok(self.send(request(profile(sample(5, stack=2)))))
        self.assertEqual(self.total('cpu{build_ids="abcd"}'), 5)
        self.profdb("export", "out")
        (file,) = (path for path in (self.dir / "out").rglob("*.gz"))
        self.assertIn(b"abcd", gzip.decompress(file.read_bytes()))
        self.assertIn(varint(KERNEL), gzip.decompress(file.read_bytes()))

    def test_symbols_that_come_later_name_a_frame_by_its_offset(self):
        loaded = copy.deepcopy(DICTIONARY)
        loaded["mappingTable"][1] |= {"memoryStart": 0x7F0000, "memoryLimit": 0x800000}
        loaded["locationTable"][2]["address"] = 0x7F01A3
        self.ok(self.send(request(profile(sample(5, stack=2)))))
        self.ok(self.send(request(profile(sample(2, stack=2)), dictionary=loaded)))
        # Only the byte at 0x11a3 in the file has a name.
        self.ok(self.server.post("/api/symbols", symbol_table(b"abcd", start=0x4011A3, size=1)))
        self.assertEqual(self.total('cpu{} | focus "inner"'), 7)

    @unittest.skipUnless(CASES.is_dir(), f"no cases at {CASES}")
    def test_symbols_name_the_ebpf_profilers_frames(self):
        self.ok(self.send((CASES / "host.pb").read_bytes()))
        self.ok(self.server.post("/api/symbols", symbol_table(b"a1" * 20, start=0x4011A3, size=1)))
        self.assertEqual(
            self.stacks('samples{service="worker"}'),
            {"[libc.so.6];outer;inner": 51, "[libc.so.6];outer;inner;vfs_read": 6},
        )

    def test_ticks_give_time_unless_that_is_sent_too(self):
        clock = {"periodType": CPU, "period": 100}
        ticks = profile(sample(timestampsUnixNano=[START] * 3), kind=TICKS, **clock)
        self.ok(self.send(request(ticks, attributes=[("service.name", "alone")])))
        self.ok(self.send(request(ticks, profile(sample(300), **clock))))
        for service in ("alone", "shop"):
            self.assertEqual(self.total(f'cpu{{service="{service}"}}'), 300)
            self.assertEqual(self.total(f'samples{{service="{service}"}}'), 3)

    def test_counters_with_no_duration_count_as_their_increases(self):
        for second, value in enumerate((1000, 1300)):
            when = {"timeUnixNano": START + second * 10**9, "kind": ALLOCATED}
            for pod, more in (("snapshots", {"durationNano": 0}), ("deltas", {})):
                one = profile(sample(value), **when, **more)
                self.ok(self.send(request(one, attributes=[("k8s.pod.name", pod)])))
        self.assertEqual(self.total('alloc_space{pod="snapshots"}'), 300)
        self.assertEqual(self.total('alloc_space{pod="deltas"}'), 2300)

    def test_a_retry_is_stored_once_and_another_id_is_another_profile(self):
        for id in ("0" * 31 + "1", "A" * 21 + "Q==", "0" * 31 + "2"):  # the first two are one
            self.ok(self.send(request(profile(sample(5), profileId=id))))
        self.assertEqual(self.total("cpu"), 10)

    def test_empty_requests_succeed(self):
        self.assertEqual(self.ok(self.send(b"")).body, b"")
        self.assertEqual(self.ok(self.send({"resourceProfiles": [], "later": 1})).json, {})

    def test_partial_success(self):
        bad = [
            (profile(sample(1, stack=9)), "stack 9"),
            (profile(sample(1, 2, timestampsUnixNano=[START])), "2 values for 1 timestamps"),
            (profile(sample()), "neither values nor timestamps"),
            (profile(sample(2**62, 2**62)), "64 bits"),
            (profile(sample(1), kind={}), "no sample type"),
        ]
        for number, (broken, words) in enumerate(bad):
            answer = self.ok(self.send(request(profile(sample(1 << number)), broken, broken)))
            self.assertEqual(answer.json["partialSuccess"]["rejectedProfiles"], "2")
            self.assertRegex(answer.json["partialSuccess"]["errorMessage"], f"profile 2.*{words}")
            self.refused(self.send(request(broken)), 400, words)
        self.assertEqual(self.total("cpu"), 31)

        answer = self.ok(self.send(binary([(4, b"\5")], [(4, b"\5"), (3, 9)])))
        words = "rejected 1 of 2 profiles: resource 1: profile 2: sample 1: it refers to link 9"
        words += ", and the dictionary has 1"
        self.assertEqual(answer.body, message((1, message((1, 1), (2, words)))))

    def test_a_warning_rejects_nothing(self):
        answer = self.ok(self.send(request(profile(sample(5), timeUnixNano=12345))))
        self.assertEqual(answer.json["partialSuccess"]["rejectedProfiles"], "0")
        self.assertIn("implausible", answer.json["partialSuccess"]["errorMessage"])
        self.assertEqual(self.total("cpu[1h]"), 5)

    def test_older_layouts_are_refused_by_name(self):
        good, time = [(4, b"\5")], (5, struct.pack("<Q", START))
        for body in (
            binary(good, [(2, varint(1230000000)), (4, 1)]),  # 1.9: a value and a link
            binary(good, [(2, b"\1")]),  # a value of 1
            binary(good, [(3, b"\1"), time]),  # attributes and a timestamp
            binary(good, [(2, b"\1\1"), time, time]),  # two observations
            binary(good, more=[(8, bytes(16))]),  # 1.8: its id
            binary(good, more=[(12, b"\1")]),
            binary(good, more=[(3, b"\1")]),  # 1.7: its locations
            message((1, message((2, message((2, b"")))))),  # 1.6: no dictionary
        ):
            self.refused_in_protobuf(self.send(body), 400, 3, "older layout, of OTLP 1.9")
        self.refused(self.send(request({"sampleType": [CPU], "sample": []})), 400, "OTLP 1.9")
        self.assertEqual(self.stored(), 0)

    def test_bad_requests(self):
        whole = binary([(4, b"\5")])
        self.refused_in_protobuf(self.send(whole[:-1]), 400, 3, "cut off")
        self.refused_in_protobuf(self.send(whole + whole), 400, 3, "damaged")
        self.refused(self.server.post(PATH, "{", JSON), 400, "line 1")
        self.refused(self.send(request(profile(sample("x")))), 400, "samples[0]: values[0]")
        torn = copy.deepcopy(DICTIONARY)
        torn["stackTable"][1]["locationIndices"] = [-1]
        self.refused(self.send(request(dictionary=torn)), 400, "stack 1 of the dictionary")
        self.refused(self.server.post(PATH, whole), 415, "application/x-protobuf")
        self.refused(self.send({}, {"Content-Encoding": "snappy"}), 415, "gzip")
        self.refused(self.send({}, {"otlp-profiles-development-version": "2"}), 400, "only 1")
        self.refused(self.server.get(PATH), 405)
        self.assertEqual(self.stored(), 0)
        self.ok(self.send(gzip.compress(whole), {"Content-Encoding": "gzip"}))
        self.assertEqual(self.stacks("cpu"), {"main": 5})

    def test_limits_and_tokens(self):
        tokens = ["--token-file", self.write("a", "all"), "--read-token-file", self.write("r", "r")]
        self.server = self.serve(*tokens, "--max-body", "200k", "--max-unpacked", "1M")
        login, whole = {"Authorization": "Bearer all"}, binary([(4, b"\5")])
        self.refused_in_protobuf(self.send(whole), 401, 16, "token")
        self.refused_in_protobuf(self.send(whole, {"Authorization": "Bearer r"}), 403, 7, "")
        self.refused_in_protobuf(self.send(bytes(300_000), login), 413, 8, "--max-body")
        bomb = self.send(gzip.compress(bytes(2 << 20)), login | {"Content-Encoding": "gzip"})
        self.refused_in_protobuf(bomb, 413, 8, "--max-unpacked")
        # A few kilobytes, in which many profiles share one long stack.
        shared = binary(*[[(4, b"\5")]] * 500, stack=b"\1" * 20_000)
        self.refused_in_protobuf(self.send(shared, login), 413, 8, "--max-unpacked")
        self.ok(self.send(whole, login))

    def test_a_full_disk_is_worth_a_retry(self):
        self.ok(self.send(binary([(4, b"\5")])))
        hard = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
        size = (self.db / "data.mdb").stat().st_size
        resource.prlimit(self.server.process.pid, resource.RLIMIT_FSIZE, (size, hard))
        names = [f"{number:x}" * 4000 for number in range(1000, 1400)]
        large = request(profile(sample(1)), attributes=zip(map(str, range(200)), names))
        answer = self.refused(self.send(large), 503)
        self.assertTrue(re.fullmatch(r"\d+", answer.headers["Retry-After"]))
        resource.prlimit(self.server.process.pid, resource.RLIMIT_FSIZE, (hard, hard))
        self.ok(self.send(large))
