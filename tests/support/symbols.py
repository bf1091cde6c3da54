"""Profiles with no names, and tables of symbols that are written from docs/format.md alone."""

import ctypes
import re
import struct
import subprocess

from server import message, varint

xxhash = ctypes.CDLL("libxxhash.so.0")
xxhash.XXH3_64bits.restype = ctypes.c_uint64


def text(content):
    return varint(len(content)) + content


def listed(items):
    return varint(len(items)) + b"".join(items)


def numbers(*values):
    return b"".join(map(varint, values))


def sealed(body):
    return body + struct.pack(">Q", xxhash.XXH3_64bits(body, ctypes.c_size_t(len(body))))


def symbol_table(build_id=b"b01d", caller=1, start=0x401200, size=0x100):
    """For stripped_pprof(): the `size` bytes from `start` are `inner`, on line 7 of a.h, which
    was inlined on line 20 of a.c into `outer`."""
    block = listed([text(x) for x in (b"outer", b"inner", b"a.c", b"a.h")])
    block += listed([numbers(1, 18, 0, 0, 0), numbers(2, 5, caller, 3, 20)])
    block += listed([numbers(0, 2 * 2, 4, 2 * 7), numbers(size, 2 * 2 - 1, 0, 2 * 7 - 1)])
    raw_block = struct.pack("<I", len(block) << 3 | 1)[:3]  # the last, and not compressed
    zstd = b"\x28\xb5\x2f\xfd\x20" + bytes([len(block)]) + raw_block + block
    head = b"profdb symbols 1\n" + text(build_id) + text(b"app") + varint(2 << 1)
    segments = listed([numbers(0x1000, 0x401000, 0x1000)])
    return sealed(head + segments + listed([numbers(start, len(block)) + text(zstd)]))


def output(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def build_id_of(binary):
    return re.search(r"Build ID: (\w+)", output("readelf", "-n", binary))[1]


def functions_of(binary):
    """The addresses of each."""
    rows = (line.split() for line in output("nm", "-S", "--defined-only", binary).splitlines())
    return {
        row[3]: range(int(row[0], 16), int(row[0], 16) + int(row[1], 16))
        for row in rows
        if len(row) == 4 and row[2] in "tTW"
    }


def profile_of(binary, samples, build_id=None, seconds=0):
    """As a profiler sees `binary` when it is loaded high up. Each sample is a value and a stack,
    root first, of the linker's addresses."""
    code = re.search(r"LOAD +(\w+) (\w+) \w+ \w+ (\w+) R E", output("readelf", "-lW", binary))
    offset, start, size = (int(x, 16) for x in code.groups())
    shift, slack = 0x550000000000, offset % 4096
    mapping = (2, shift + start - slack), (3, shift + start + size), (4, offset - slack)
    addresses = {a: n for n, a in enumerate({a for _, stack in samples for a in stack}, 1)}
    strings = ["", "samples", "count", "/opt/app", build_id or build_id_of(binary)]
    return message(
        (1, message((1, 1), (2, 2))),
        *((2, message(*((1, addresses[a]) for a in s[::-1]), (2, v))) for v, s in samples),
        (3, message((1, 1), *mapping, (5, 3), (6, 4))),
        *((4, message((1, n), (2, 1), (3, shift + a))) for a, n in addresses.items()),
        *((6, string) for string in strings),
        (9, (1767225600 + seconds) * 10**9),
    )


def addr2line(binary, addresses):
    """For each address its functions, the outermost first, as "name file:line"."""
    lines = "".join(f"{a:x}\n" for a in addresses)
    stacks = []
    answer = output("addr2line", "-aif", "-e", binary, input=lines)
    for part in re.split(r"^0x\w+\n", answer, flags=re.M)[1:]:
        words = re.sub(r" \(discriminator \d+\)", "", part).splitlines()
        stacks.append([f"{n} {p}" for n, p in zip(words[::2], words[1::2], strict=True)][::-1])
    return stacks
