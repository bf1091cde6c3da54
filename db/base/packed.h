/* db/base/packed.h: a run of integers, bit-packed in blocks of 32.
 *
 *     one byte for each block: its width, 0 to 64
 *     then each block: 32 numbers of that width, low bits first, so 4 * width bytes
 *
 * It is smaller than varints for small numbers, and decodes without a branch for each. */
#ifndef PDB_BASE_PACKED_H
#define PDB_BASE_PACKED_H

#include "db/base/bytes.h"

enum { PDB_PACKED_BLOCK = 32 };

void pdb_put_packed(struct pdb_buf *buf, const uint64_t *numbers, size_t count);

struct pdb_packed {
    const uint8_t *widths, *data;
    size_t *offsets; /* of each block in `data` */
};

/* Finds the blocks of `count` numbers; false if `bytes` is not that. Unpacking loads whole words,
 * so 16 readable bytes must follow. */
bool pdb_packed_open(struct pdb_arena *arena, struct pdb_str bytes, size_t count,
                     struct pdb_packed *out);
/* Numbers `first` to `first + count`. */
void pdb_unpack(const struct pdb_packed *packed, size_t first, size_t count, uint64_t *out);

#endif
