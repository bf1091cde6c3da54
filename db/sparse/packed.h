/* db/sparse/packed.h: a run of integers, bit-packed in blocks of 32.
 *
 *     one byte for each block: its width, 0 to 64
 *     then each block: 32 numbers of that width, low bits first, so 4 * width bytes
 *
 * It is smaller than varints for small numbers, and decodes without a branch for each. */
#ifndef PDB_SPARSE_PACKED_H
#define PDB_SPARSE_PACKED_H

#include "db/base/bytes.h"

enum {
    PDB_PACKED_BLOCK = 32,
    PDB_PACKED_PADDING = 16, /* unpacking loads whole words, so it reads this far past a run */
};

static inline size_t pdb_packed_blocks(size_t count)
{
    return count / PDB_PACKED_BLOCK + (count % PDB_PACKED_BLOCK != 0);
}

/* The buffer is left with room for the padding. */
void pdb_put_packed(struct pdb_buf *buf, const uint64_t *numbers, size_t count);

/* The rest of a run, from the start of one of its blocks. */
struct pdb_packed {
    const uint8_t *widths, *data;
};

/* False if `bytes` is not a run of `count` numbers. */
bool pdb_packed_open(struct pdb_str bytes, size_t count, struct pdb_packed *out);
struct pdb_packed pdb_packed_after(struct pdb_packed packed, size_t blocks);
struct pdb_packed pdb_packed_copy(struct pdb_arena *arena, struct pdb_packed packed, size_t blocks);

/* Takes whole blocks off the front, and gives their numbers times `factor`, modulo 2^64. */
void pdb_unpack(struct pdb_packed *packed, size_t blocks, uint64_t factor, uint64_t *out);
/* The same with no vector instructions. */
void pdb_unpack_portably(struct pdb_packed *packed, size_t blocks, uint64_t factor, uint64_t *out);

#endif
