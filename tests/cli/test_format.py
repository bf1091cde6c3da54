"""A second reader, written from docs/format.md alone, must make sense of what profdb writes."""

import collections
import ctypes
import functools
import io
import itertools
import struct
import sys

from harness import ROOT, Case
from server import varint
from symbols import symbol_table

sys.path.append(str(ROOT / "tests/databases"))
from make import fill  # noqa: E402

TABLES = "meta series postings profiles ids partitions days nodes symbols heads bodies".split()
TABLES += ["roll_ups", "pending"]
LINKED = ("postings", "profiles", "days")
INSTANCE_LABELS = b"pod pod_id node_id host hostname instance pid tid run".split()
WORD = (1 << 64) - 1
MDB_RDONLY, MDB_NEXT = 0x20000, 8


class Pair(ctypes.Structure):
    _fields_ = [("first", ctypes.c_uint64), ("second", ctypes.c_uint64)]


xxhash, lmdb = ctypes.CDLL("libxxhash.so.0"), ctypes.CDLL("liblmdb.so.0")
xxhash.XXH3_64bits_withSeed.restype, xxhash.XXH3_128bits.restype = ctypes.c_uint64, Pair


def hash64(data, seed):
    return xxhash.XXH3_64bits_withSeed(data, ctypes.c_size_t(len(data)), ctypes.c_uint64(seed))


def hash128(data):
    pair = xxhash.XXH3_128bits(data, ctypes.c_size_t(len(data)))
    return pair.first, pair.second


def mix(x):
    x &= WORD
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 & WORD
    x = (x ^ x >> 27) * 0x94D049BB133111EB & WORD
    return x ^ x >> 31


def call(a, b):
    return mix(a[0] + b[0]), mix(a[1] ^ b[1])


def pairs(labels):
    return b"".join(varint(len(text)) + text for pair in labels for text in pair)


def signed(n):
    return n >> 1 ^ -(n & 1)


class Reader(io.BytesIO):
    def v(self):
        (byte,) = self.read(1)
        return byte if byte < 128 else byte & 127 | self.v() << 7

    def s(self):
        return signed(self.v())

    def text(self):
        return self.read(self.v())

    def list(self, item):
        return [item() for _ in range(self.v())]

    def blob(self):
        """None for four zeros."""
        numbers = [self.v() for _ in range(4)]
        return numbers if any(numbers) else None

    def more(self):
        return self.tell() < len(self.getvalue())


def read_tables(folder):
    env, txn, cursor = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
    dbi, key, value, ref = ctypes.c_uint(), Pair(), Pair(), ctypes.byref
    lmdb.mdb_env_create(ref(env))
    lmdb.mdb_env_set_maxdbs(env, len(TABLES))
    assert lmdb.mdb_env_open(env, bytes(folder), MDB_RDONLY, 0o600) == 0
    assert lmdb.mdb_txn_begin(env, None, MDB_RDONLY, ref(txn)) == 0
    tables = {name: {} for name in TABLES}
    for number, name in enumerate(TABLES):
        assert lmdb.mdb_dbi_open(txn, name.encode(), 0, ref(dbi)) == 0
        lmdb.mdb_cursor_open(txn, dbi, ref(cursor))
        links = []
        while lmdb.mdb_cursor_get(cursor, ref(key), ref(value), MDB_NEXT) == 0:
            k, v = (ctypes.string_at(x.second, x.first) for x in (key, value))
            if name in LINKED:
                v, links = v[:-4], [*links, v[-4:]]
            if k != b"format":
                assert v[-4:] == struct.pack("<Q", hash64(v[:-4], hash64(k, number)))[:4]
            tables[name][k] = v if k == b"format" else v[:-4]
        hashes = [struct.pack("<Q", hash64(k, number))[:4] for k in tables[name]]
        assert name not in LINKED or links == hashes[1:] + hashes[:1]
        lmdb.mdb_cursor_close(cursor)
    lmdb.mdb_txn_abort(txn)
    lmdb.mdb_env_close(env)
    return tables


def label_values(head):
    count, is_hex = divmod(head.v(), 2)
    for _ in range(count):
        size = head.v()
        yield head.read((size + 1) // 2).hex()[:size].encode() if is_hex else head.read(size)


def unpack(data, count):
    blocks = -(-count // 32)
    rest = io.BytesIO(data[blocks:])
    for width in data[:blocks]:
        bits = int.from_bytes(rest.read(4 * width), "little")
        yield from (bits >> i * width & (1 << width) - 1 for i in range(32))


class Format(Case):
    def joined(self, table, number, width):
        prefix = number.to_bytes(width, "big")
        return b"".join(v for k, v in self.tables[table].items() if k.startswith(prefix))

    def check_pieces(self, table):
        for _, pieces in itertools.groupby(self.tables[table].items(), lambda x: x[0][:-4]):
            keys, values = zip(*pieces)
            left = sum(map(len, values))
            for index, (key, value) in enumerate(zip(keys, values)):
                self.assertEqual(key[-4:], struct.pack(">I", index))
                self.assertEqual(len(value), min(left, 4076 if left > 3592 else 484))
                left -= len(value)

    def series_value(self, key):
        return self.joined("series", int.from_bytes(key[:4], "big"), 4)

    def symbols(self, partition):
        """The bytes of each that its hash is of, before the start line; and the start line."""
        data = Reader(self.joined("symbols", partition, 4))
        while data.more():
            start = data.tell()
            data.text(), data.text(), data.text(), data.v()
            function, start_line = data.getvalue()[start : data.tell()], data.s()
            if start_line == 1 << 31:
                self.builds.add((data.text(), data.v(), data.v()))
            yield function, start_line % (1 << 31)

    def lines(self, partition, tree):
        key = struct.pack(">II", partition, tree)
        record, data = Reader(self.tables["partitions"][key]), Reader(self.joined("nodes", tree, 4))
        _, count = record.v(), record.v()
        for size in (min(8192, count - done) for done in range(0, count, 8192)):
            runs = [list(unpack(data.text(), size))[:size] for _ in range(4)]
            for node, parent_variant, line, start in zip(*runs):
                start_line = line - signed((start >> 1) - 1) if start >> 1 else 0
                yield node, parent_variant, line, start_line, start & 1

    @functools.cache  # noqa: B019
    def stacks(self, partition, tree):
        """For each node, the hash of each variant's stack."""
        symbols = list(self.symbols(partition))
        nodes = list(struct.iter_unpack("<III", self.joined("nodes", partition, 4)))
        hashes = [[(0, 0)]] + [[] for _ in nodes[1:]]
        bare = ((node, 0, 0, 0, 0) for node in range(1, len(nodes)))
        for node, above, line, start_line, inlined in self.lines(partition, tree) if tree else bare:
            parent, symbol, _ = nodes[node]
            low, high = hash128(symbols[symbol >> 1][0] + varint(2 * start_line))
            place = mix(line << 1 | inlined)
            hashes[node].append(call(hashes[parent][above], (low ^ place, high + place & WORD)))
        record = Reader(self.tables["partitions"][struct.pack(">I", partition)])
        service, day, _ = record.read(8), record.v(), record.v()
        self.assertEqual((record.v(), record.v()), (len(hashes), len(symbols)))
        self.assertEqual(self.tables["days"][service + struct.pack(">I", day)], varint(partition))
        return hashes

    def content(self, blob, tree=0):
        """The sum that stands for a blob's samples, for each type."""
        number, partition, *sizes = blob
        stacks = self.stacks(partition, tree)
        head, body = (Reader(self.joined(table, number, 6)) for table in ("heads", "bodies"))
        self.assertEqual(sizes, [len(x.getvalue()) for x in (head, body)])
        types = head.list(head.v)
        labels = head.list(lambda: (head.text(), [b"", *label_values(head)]))
        groups = head.list(
            lambda: (
                [(k, vs[head.v()]) for k, vs in labels],
                head.v(),
                [head.s() * u for u in types],
            )
        )
        count = sum(group[1] for group in groups)
        scales = [(unit, body.v()) for unit in types]
        steps, runs, sums, at = unpack(body.text(), count), [], [0 for _ in types], 0
        while body.more():
            runs.append(list(unpack(body.text(), count)))
        variants = tree and runs[-1] or [0] * count
        for group_labels, entries, totals in groups:
            seed = hash64(pairs(pair for pair in group_labels if pair[1]), 0)
            for node in itertools.accumulate(itertools.islice(steps, entries)):
                low, high = call(stacks[node][variants[at]], (seed, seed ^ WORD))
                for i, (multiplier, run) in enumerate(scales):
                    value = multiplier and multiplier * (signed if run & 1 else int)(
                        runs[run >> 1][at]
                    )
                    sums[i] += (high << 64 | low | 1) * value
                    totals[i] -= value
                at += 1
            self.assertFalse(any(totals))
        return sums

    @functools.cache  # noqa: B019
    def series(self, key):
        """Checks its postings. Gives its pool, its bytes as an id has them, its number of types,
        and whether it is of snapshots."""
        value = self.series_value(key)
        data = Reader(value)
        labels, start = data.list(lambda: (data.text(), data.text())), data.tell()
        types = data.list(lambda: ([data.text() for _ in range(5)], data.v()))
        chain = hash64(value[: data.tell()], 6)
        shared = pairs(pair for pair in labels if pair[0] not in INSTANCE_LABELS)
        pool = hash64(value[start : data.tell()] + shared, 2)
        data.v(), data.list(data.text)
        terms = {0, hash64(value, 1), *(hash64(name, 4) for name in data.list(data.text))}
        identity, of_snapshots = value[: data.tell()], data.more() and data.v()
        terms |= {chain} if of_snapshots else set()
        times = [int.from_bytes(k[4:12], "big") for k in self.tables["profiles"] if k[:4] == key]
        terms |= {(time // (86400 * 10**9) + 1) << 32 | pool % 2**32 for time in times}
        for name, text in labels:
            terms |= {hash64(name, 3), hash64(text, hash64(name, 5))}
        listed = {k[:8] for k in self.tables["postings"] if k[8:] == key}
        self.assertEqual(listed, {struct.pack(">Q", term) for term in terms})
        return pool, identity, len(types), of_snapshots

    def test_ids_and_roll_ups_follow_from_the_bytes(self):
        fill(self.db)
        self.profdb("ingest", "--time", "now", "-", stdin=b"open 1")  # its buckets are pending
        self.tables, self.builds = read_tables(self.db), set()
        self.assertEqual(self.tables["meta"][b"format"], b"profdb 2")
        self.assertEqual([name for name in TABLES if not self.tables[name]], [])
        for table in ("series", "symbols", "heads", "bodies"):
            self.check_pieces(table)
        buckets, summaries, counted_as = collections.defaultdict(list), [], set()
        for key, value in self.tables["profiles"].items():
            record, (time,) = Reader(value), struct.unpack(">q", key[4:12])
            id, digest, duration = record.read(16), record.read(8), record.v()
            pool, series, types, of_snapshots = self.series(key[:4])
            blob = raw = record.blob()
            for _ in range(types):
                record.s(), record.v(), record.s(), record.s()
            summary = record.more() and record.blob()
            if of_snapshots:
                flags, _, since, _ = record.v(), record.v(), record.s(), record.v()
                self.assertEqual(duration, time - since if flags & 3 == 2 else 0)
                raw, duration = record.blob() or blob, 0
                counted_as.add(flags & 3)
            tree = record.more() and record.v()
            summaries += [self.content(summary, tree)] if summary else []
            raw = self.content(raw, tree)
            content = b"".join((x % (1 << 128)).to_bytes(16, "big") for x in raw)
            whole = content + series + varint(2 * time) + varint(2 * duration)
            self.assertEqual(digest, struct.pack(">Q", hash64(content, 0)))
            self.assertEqual(id, struct.pack(">QQ", *reversed(hash128(whole))))
            self.assertEqual(self.tables["ids"][id], key)
            self.assertFalse(record.more())
            sums = self.content(blob)
            for level, minutes in enumerate((1, 15, 60, 360, 1440, 360)):
                owner = int.from_bytes(key[:4], "big") if level == 5 else pool
                bucket = struct.pack(">BqQ", level, time - time % (minutes * 60 * 10**9), owner)
                buckets[bucket].append((int.from_bytes(key[12:], "big"), sums))
        self.assertEqual(self.builds, {(b"b01d", 0x1230, 0x1000), (b"c0de", 0x1230, 0x1000)})
        build = struct.pack(">QQ", *reversed(hash128(b"c0de")))
        self.assertEqual(self.tables["meta"][b"build" + build], b"c0de")
        self.assertEqual(self.tables["meta"][b"code" + build + bytes(4)], symbol_table(b"c0de"))
        rows = self.query('{service="symbolized"} | lines "."')["rows"]
        places = [(row["name"], row["file"], row["line"], row["self"]) for row in rows]
        self.assertEqual(places, [("inner", "a.h", 7, 5), ("outer", "a.c", 20, 0)])
        self.assertEqual(len(summaries), 1)
        self.assertEqual(counted_as, {0, 1, 2})
        self.assertEqual({key[0] for key in self.tables["roll_ups"]}, set(range(6)))
        late = 0
        for key, value in self.tables["roll_ups"].items():
            record = Reader(value)
            profiles, own = record.v(), record.blob()
            held = [sums for blob, sums in buckets[key] if blob < own[0]]
            late += len(buckets[key]) - len(held)
            self.assertEqual(profiles, len(held))
            self.assertEqual(self.content(own), list(map(sum, zip(*held))))
        self.assertEqual(late, 3)  # one profile, at each level
