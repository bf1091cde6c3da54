#include "cli/http/server/signature.h"

static uint64_t rotate(uint64_t word, int bits)
{
    return word << bits | word >> (64 - bits);
}

static void stir(uint64_t v[4], int rounds)
{
    for (int i = 0; i < rounds; i++) {
        v[0] += v[1];
        v[2] += v[3];
        v[1] = rotate(v[1], 13) ^ v[0];
        v[3] = rotate(v[3], 16) ^ v[2];
        v[0] = rotate(v[0], 32);
        v[2] += v[1];
        v[0] += v[3];
        v[1] = rotate(v[1], 17) ^ v[2];
        v[3] = rotate(v[3], 21) ^ v[0];
        v[2] = rotate(v[2], 32);
    }
}

uint64_t http_signature(struct pdb_hash128 key, uint64_t first, uint64_t second)
{
    const uint64_t words[] = {first, second, UINT64_C(16) << 56}; /* the last is the length */
    uint64_t v[] = {key.low ^ 0x736f6d6570736575U, key.high ^ 0x646f72616e646f6dU,
                    key.low ^ 0x6c7967656e657261U, key.high ^ 0x7465646279746573U};
    for (size_t i = 0; i < PDB_COUNT(words); i++) {
        v[3] ^= words[i];
        stir(v, 2);
        v[0] ^= words[i];
    }
    v[2] ^= 0xff;
    stir(v, 4);
    return v[0] ^ v[1] ^ v[2] ^ v[3];
}
