#include "db/sparse/packed.h"

enum {
    BLOCK = PDB_PACKED_BLOCK,
    BYTES_PER_BIT = BLOCK / 8,
    NARROW = 56, /* a number this wide fits in one word, wherever in a byte it starts */
};

static void store64(char *at, uint64_t word)
{
    word = htole64(word);
    memcpy(at, &word, sizeof word);
}

/* Bits on their way out. Each step stores a whole word, and moves on by the bytes that are full. */
struct bits {
    char *at;
    uint64_t word;
    unsigned used;
};

static inline void put_bits(struct bits *bits, uint64_t number, unsigned width)
{
    bits->word |= number << bits->used;
    bits->used += width;
    store64(bits->at, bits->word);
    bits->at += bits->used / 8;
    bits->word >>= bits->used & ~7U;
    bits->used %= 8;
}

static void put_block(char *at, const uint64_t *numbers, unsigned width)
{
    struct bits bits = {at};
    if (width <= NARROW / 2) {
        for (size_t i = 0; i < BLOCK; i += 2)
            put_bits(&bits, numbers[i] | numbers[i + 1] << width, 2 * width);
        return;
    }
    unsigned low = width / 2;
    for (size_t i = 0; i < BLOCK; i++) {
        put_bits(&bits, numbers[i] & ((UINT64_C(1) << low) - 1), low);
        put_bits(&bits, numbers[i] >> low, width - low);
    }
}

static unsigned width_of(const uint64_t *numbers, size_t count)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++)
        bits |= numbers[i];
    return bits ? 64 - (unsigned)__builtin_clzll(bits) : 0;
}

void pdb_put_packed(struct pdb_buf *buf, const uint64_t *numbers, size_t count)
{
    size_t blocks = pdb_packed_blocks(count), whole = count / BLOCK, size = blocks;
    uint64_t last[BLOCK] = {0};
    if (whole < blocks)
        memcpy(last, numbers + whole * BLOCK, count % BLOCK * sizeof *last);
    uint8_t *widths = (uint8_t *)pdb_buf_reserve(buf, blocks);
    for (size_t block = 0; block < blocks; block++) {
        widths[block] = (uint8_t)width_of(block < whole ? numbers + block * BLOCK : last, BLOCK);
        size += (size_t)widths[block] * BYTES_PER_BIT;
    }
    char *start = pdb_buf_reserve(buf, size + PDB_PACKED_PADDING), *at = start + blocks;
    for (size_t block = 0; block < blocks; block++) {
        unsigned width = (uint8_t)start[block];
        put_block(at, block < whole ? numbers + block * BLOCK : last, width);
        at += (size_t)width * BYTES_PER_BIT;
    }
    memset(at, 0, PDB_PACKED_PADDING);
    buf->len += size;
}

bool pdb_packed_open(struct pdb_str bytes, size_t count, struct pdb_packed *out)
{
    size_t blocks = pdb_packed_blocks(count), size = blocks;
    bool too_wide = false;
    if (blocks > bytes.len)
        return false;
    out->widths = (const uint8_t *)bytes.ptr;
    out->data = out->widths + blocks;
    for (size_t block = 0; block < blocks; block++) {
        too_wide |= out->widths[block] > 64;
        size += (size_t)out->widths[block] * BYTES_PER_BIT;
    }
    return !too_wide && size == bytes.len;
}

struct pdb_packed pdb_packed_after(struct pdb_packed packed, size_t blocks)
{
    for (size_t block = 0; block < blocks; block++)
        packed.data += (size_t)*packed.widths++ * BYTES_PER_BIT;
    return packed;
}

struct pdb_packed pdb_packed_copy(struct pdb_arena *arena, struct pdb_packed packed, size_t blocks)
{
    size_t size = (size_t)(pdb_packed_after(packed, blocks).data - packed.data);
    uint8_t *copy = pdb_alloc_raw(arena, blocks + size + PDB_PACKED_PADDING, 1);
    memcpy(copy, packed.widths, blocks);
    memcpy(copy + blocks, packed.data, size + PDB_PACKED_PADDING);
    return (struct pdb_packed){copy, copy + blocks};
}

static void unpack_block(const uint8_t *data, size_t width, uint64_t factor, uint64_t *restrict out)
{
    uint64_t mask = width < 64 ? (UINT64_C(1) << width) - 1 : UINT64_MAX;
    if (width <= NARROW) {
        for (size_t i = 0, bit = 0; i < BLOCK; i++, bit += width)
            out[i] = (pdb_load64(data + bit / 8) >> bit % 8 & mask) * factor;
        return;
    }
    for (size_t i = 0, bit = 0; i < BLOCK; i++, bit += width) {
        uint64_t ninth = (uint64_t)data[bit / 8 + 8] << 1 << (63 - bit % 8);
        out[i] = ((pdb_load64(data + bit / 8) >> bit % 8 | ninth) & mask) * factor;
    }
}

void pdb_unpack_portably(struct pdb_packed *packed, size_t blocks, uint64_t factor, uint64_t *out)
{
    for (; blocks > 0; blocks--, out += BLOCK) {
        unpack_block(packed->data, *packed->widths, factor, out);
        *packed = pdb_packed_after(*packed, 1);
    }
}

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))

enum { LANE_WIDTH = 25 }; /* a number this wide fits in 32 bits, wherever in a byte it starts */

AVX2 static inline void store_times(uint64_t *out, __m128i numbers, __m256i factor)
{
    _mm256_storeu_si256((__m256i *)out, _mm256_mul_epu32(_mm256_cvtepu32_epi64(numbers), factor));
}

/* Eight numbers take `width` bytes. Each half of a register is loaded with four, whose bytes are
 * shuffled to their lanes. No branch depends on the width, which changes from block to block. */
AVX2 static inline void unpack_lanes(const uint8_t *data, size_t width, __m256i factor,
                                     uint64_t *out)
{
    __m256i widths = _mm256_set1_epi32((int)width);
    __m256i bits = _mm256_add_epi32(
        _mm256_mullo_epi16(widths, _mm256_setr_epi32(0, 1, 2, 3, 0, 1, 2, 3)),
        _mm256_and_si256(_mm256_slli_epi32(widths, 2), _mm256_setr_epi32(0, 0, 0, 0, 4, 4, 4, 4)));
    __m256i bytes = _mm256_add_epi32(
        _mm256_mullo_epi32(_mm256_srli_epi32(bits, 3), _mm256_set1_epi32(0x01010101)),
        _mm256_set1_epi32(0x03020100));
    __m256i shifts = _mm256_and_si256(bits, _mm256_set1_epi32(7));
    __m256i mask = _mm256_set1_epi32((1 << width) - 1);
    for (size_t i = 0; i < BLOCK; i += 8, data += width) {
        __m256i words =
            _mm256_loadu2_m128i((const __m128i *)(data + width / 2), (const __m128i *)data);
        __m256i numbers =
            _mm256_and_si256(_mm256_srlv_epi32(_mm256_shuffle_epi8(words, bytes), shifts), mask);
        store_times(out + i, _mm256_castsi256_si128(numbers), factor);
        store_times(out + i + 4, _mm256_extracti128_si256(numbers, 1), factor);
    }
}

AVX2 static void unpack_avx2(struct pdb_packed *packed, size_t blocks, uint32_t factor,
                             uint64_t *out)
{
    struct pdb_packed at = *packed;
    for (; blocks > 0; blocks--, out += BLOCK, at = pdb_packed_after(at, 1)) {
        if (*at.widths <= LANE_WIDTH)
            unpack_lanes(at.data, *at.widths, _mm256_set1_epi64x(factor), out);
        else
            unpack_block(at.data, *at.widths, factor, out);
    }
    *packed = at;
}
#endif

void pdb_unpack(struct pdb_packed *packed, size_t blocks, uint64_t factor, uint64_t *out)
{
#ifdef __x86_64__
    if (factor <= UINT32_MAX && __builtin_cpu_supports("avx2")) {
        unpack_avx2(packed, blocks, (uint32_t)factor, out);
        return;
    }
#endif
    pdb_unpack_portably(packed, blocks, factor, out);
}
