/* db/store/parts/terms.h: the hashes under which an index lists a series. They are stored. A
 * collision only adds a candidate. */
#ifndef PDB_STORE_PARTS_TERMS_H
#define PDB_STORE_PARTS_TERMS_H

#include "db/store/subset.h"

struct pdb_index_terms {
    uint64_t *at;
    size_t count, capacity;
};

struct pdb_index_terms pdb_label_terms(struct pdb_arena *arena, const struct pdb_series *series);
/* A series that could meet the hint has one of these. The values of sample labels are not indexed,
 * so any series with such a label does. */
struct pdb_index_terms pdb_hint_terms(struct pdb_arena *arena, const struct pdb_hint *hint);

#endif
