/* db/sparse/adder.h: adds sparse vectors up, at a cost that follows their entries. */
#ifndef PDB_SPARSE_ADDER_H
#define PDB_SPARSE_ADDER_H

#include "db/sparse/sparse.h"

/* Start as `{arena}`. Keep it from sum to sum, since fresh memory costs more than the adding. */
struct pdb_adder {
    struct pdb_arena *arena;
    PDB_VEC(char) cells; /* by index, of 4 or 8 bytes; all zero between sums */
    PDB_VEC(uint32_t) touched;
    PDB_VEC(uint32_t) spare;
    PDB_VEC(uint64_t) indexes;
    PDB_VEC(int64_t) values;
};

struct pdb_addends {
    const struct pdb_sparse *at; /* one or more; no multiplier is 0 */
    size_t count;
    size_t bound;  /* on indexes */
    uint64_t most; /* if no value is negative, they add up to no more than this */
};

/* The sum belongs to `arena`, and leaves out what cancels. False if an index is out of bounds; the
 * adder is then of no further use. */
bool pdb_add_up(struct pdb_arena *arena, struct pdb_adder *adder, struct pdb_addends addends,
                struct pdb_sparse *out);

#endif
