#include "db/base/packed.h"

enum { BLOCK = PDB_PACKED_BLOCK, BYTES_PER_BIT = BLOCK / 8 };

static size_t block_count(size_t count)
{
    return count / BLOCK + (count % BLOCK != 0);
}

static void put_block(struct pdb_buf *buf, const uint64_t *numbers, size_t count, unsigned width)
{
    uint64_t words[BLOCK + 1] = {0};
    for (size_t i = 0, bit = 0; i < count; i++, bit += width) {
        words[bit / 64] |= numbers[i] << bit % 64;
        words[bit / 64 + 1] |= numbers[i] >> 1 >> (63 - bit % 64);
    }
    for (size_t i = 0; i < BLOCK; i++)
        words[i] = htole64(words[i]);
    pdb_buf_add(buf, words, (size_t)width * BYTES_PER_BIT);
}

void pdb_put_packed(struct pdb_buf *buf, const uint64_t *numbers, size_t count)
{
    size_t widths = buf->len, blocks = block_count(count);
    pdb_buf_reserve(buf, blocks);
    buf->len += blocks;
    for (size_t block = 0; block < blocks; block++, numbers += BLOCK) {
        size_t here = PDB_MIN((size_t)BLOCK, count - block * BLOCK);
        uint64_t bits = 0;
        for (size_t i = 0; i < here; i++)
            bits |= numbers[i];
        unsigned width = bits ? 64 - (unsigned)__builtin_clzll(bits) : 0;
        buf->ptr[widths + block] = (char)width;
        put_block(buf, numbers, here, width);
    }
}

bool pdb_packed_open(struct pdb_arena *arena, struct pdb_str bytes, size_t count,
                     struct pdb_packed *out)
{
    size_t blocks = block_count(count), size = 0;
    if (blocks > bytes.len)
        return false;
    out->widths = (const uint8_t *)bytes.ptr;
    out->data = out->widths + blocks;
    out->offsets = PDB_RAW_ARRAY(arena, size_t, blocks);
    for (size_t block = 0; block < blocks; block++) {
        if (out->widths[block] > 64)
            return false;
        out->offsets[block] = size;
        size += (size_t)out->widths[block] * BYTES_PER_BIT;
    }
    return blocks + size == bytes.len;
}

/* For a width that fits one load, wherever in a byte it starts. */
__attribute__((always_inline)) static inline void unpack_narrow(const uint8_t *data, size_t width,
                                                                uint64_t *out)
{
#pragma GCC unroll 32
    for (size_t i = 0; i < BLOCK; i++)
        out[i] = pdb_load64(data + i * width / 8) >> i * width % 8 & ((UINT64_C(1) << width) - 1);
}

static void unpack_any(const uint8_t *data, size_t width, uint64_t *out)
{
    uint64_t mask = width < 64 ? (UINT64_C(1) << width) - 1 : UINT64_MAX;
    for (size_t i = 0, bit = 0; i < BLOCK; i++, bit += width) {
        uint64_t ninth = data[bit / 8 + 8];
        out[i] = (pdb_load64(data + bit / 8) >> bit % 8 | ninth << 1 << (63 - bit % 8)) & mask;
    }
}

/* With the width a constant, every offset and shift is one too. */
#define WIDTH(width)                     \
    case width:                          \
        unpack_narrow(data, width, out); \
        break;
#define FOUR_WIDTHS(first) WIDTH(first) WIDTH((first) + 1) WIDTH((first) + 2) WIDTH((first) + 3)

static void unpack_block(const struct pdb_packed *packed, size_t block, uint64_t *restrict out)
{
    const uint8_t *data = packed->data + packed->offsets[block];
    switch (packed->widths[block]) {
        FOUR_WIDTHS(0)
        FOUR_WIDTHS(4)
        FOUR_WIDTHS(8)
        FOUR_WIDTHS(12)
        FOUR_WIDTHS(16)
    default:
        unpack_any(data, packed->widths[block], out);
    }
}

void pdb_unpack(const struct pdb_packed *packed, size_t first, size_t count, uint64_t *out)
{
    while (count > 0) {
        size_t here = PDB_MIN(count, BLOCK - first % BLOCK);
        uint64_t whole[BLOCK];
        unpack_block(packed, first / BLOCK, here == BLOCK ? out : whole);
        if (here < BLOCK)
            memcpy(out, whole + first % BLOCK, here * sizeof *out);
        first += here;
        count -= here;
        out += here;
    }
}
