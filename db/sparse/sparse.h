/* db/sparse/sparse.h: a sparse vector that stays packed (packed.h), and is read a chunk at a time.
 * Unpacking into the cache costs less than fetching plain entries, which are ten times the size. */
#ifndef PDB_SPARSE_SPARSE_H
#define PDB_SPARSE_SPARSE_H

#include "db/sparse/packed.h"

/* Entries are in order of index, and one may repeat. */
struct pdb_sparse {
    struct pdb_packed steps;  /* from one index to the next, starting at 0 */
    struct pdb_packed values; /* before they are multiplied */
    size_t count;
    int64_t multiplier;
    uint32_t skip; /* numbers at the start of the first blocks that belong to something else */
    bool zigzag;
};

/* Uses up both arrays. */
struct pdb_sparse pdb_sparse_pack(struct pdb_arena *arena, uint64_t *indexes, int64_t *values,
                                  size_t count, int64_t multiplier);
struct pdb_sparse pdb_sparse_copy(struct pdb_arena *arena, const struct pdb_sparse *sparse);
/* Takes the first `count` entries off `rest`. Each part's steps start at 0 again. */
struct pdb_sparse pdb_sparse_split(struct pdb_sparse *rest, size_t count);
/* Whether every index is below `bound`. */
bool pdb_sparse_is_below(const struct pdb_sparse *sparse, size_t bound);

/* For these, the indexes must be known to fit. */
void pdb_sparse_mark(const struct pdb_sparse *sparse, bool *marks);
void pdb_sparse_add(const struct pdb_sparse *sparse, int64_t *dense);
void pdb_sparse_unpack(const struct pdb_sparse *sparse, uint32_t *indexes, int64_t *values);

enum { PDB_CHUNK = 16 * PDB_PACKED_BLOCK };

/*     size_t index = 0, count;
 *     for (pdb_chunks_start(&chunks, sparse); (count = pdb_next_chunk(&chunks));)
 *         for (size_t i = 0; i < count; i++)
 *             dense[index += chunks.steps[i]] += chunks.values[i];
 */
struct pdb_chunks {
    struct pdb_sparse rest;
    const uint64_t *steps;
    const int64_t *values;
    _Alignas(32) uint64_t buffer[2][PDB_CHUNK];
};

static inline void pdb_chunks_start(struct pdb_chunks *chunks, const struct pdb_sparse *sparse)
{
    chunks->rest = *sparse;
}

/* The number of entries in the next chunk; 0 at the end. */
size_t pdb_next_chunk(struct pdb_chunks *chunks);
/* The same without `values`. */
size_t pdb_next_steps(struct pdb_chunks *chunks);

/* Asks for the items that the chunk leads to from `at`, if they lie too far apart for the processor
 * to foresee. Unless this is inlined, GCC takes it to do nothing. */
__attribute__((always_inline)) static inline void
pdb_fetch_chunk(const struct pdb_chunks *chunks, size_t count, const void *at, size_t size)
{
    const uint64_t *steps = chunks->steps;
    const char *item = at;
    bool far = (steps[count / 4] + steps[count / 2] + steps[count - 1]) * size > 256;
    for (size_t i = 0; far && i < count; i++)
        __builtin_prefetch(item += steps[i] * size);
}

#endif
