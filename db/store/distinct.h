/* db/store/distinct.h: counts distinct hashes, of which there may be millions. A zeroed count is
 * empty; always grow one with the same arena. */
#ifndef PDB_STORE_DISTINCT_H
#define PDB_STORE_DISTINCT_H

#include <stdint.h>

#include "db/base/arena.h"

enum { PDB_DISTINCT_WAITING = 16 };

struct pdb_distinct {
    uint64_t *slots;
    unsigned bits; /* of a slot's number */
    size_t count, added;
    uint64_t waiting[PDB_DISTINCT_WAITING]; /* while their slots are fetched; 0 for none */
};

void pdb_distinct_add(struct pdb_arena *arena, struct pdb_distinct *distinct, uint64_t hash);
size_t pdb_distinct_count(struct pdb_distinct *distinct);

#endif
