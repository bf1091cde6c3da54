/* db/store/parts/assemble.h: a whole profile, from what a store has kept of it. */
#ifndef PDB_STORE_PARTS_ASSEMBLE_H
#define PDB_STORE_PARTS_ASSEMBLE_H

#include "db/store/parts/counted.h"
#include "db/store/sums.h"

struct pdb_kept {
    const struct pdb_series *series;
    int64_t time, duration;
    const struct pdb_measure *measures; /* by type */
    const struct pdb_counted *counted;  /* NULL unless it is a snapshot */
    /* Its samples as they came, in groups: */
    size_t count, group_count;
    const size_t *starts;            /* by group, and one more */
    const struct pdb_labels *labels; /* by group */
    const uint32_t *nodes;           /* by entry */
    int64_t **values;                /* [type][entry] */
};

/* It gives the same answers when it is stored again. It borrows only `labels` and `values`. */
void pdb_assemble(struct pdb_arena *arena, const struct pdb_kept *kept,
                  const struct pdb_paths *paths, struct pdb_profile *out);

/* For a snapshot that is read without the one before it. With PDB_AS_INCREASE, the caller gives its
 * columns their increases. */
static inline void pdb_cut_off(struct pdb_profile *snapshot, const struct pdb_counted *counted)
{
    snapshot->cut_off = true;
    snapshot->since = counted->since;
    snapshot->restarted = counted->as == PDB_AS_WHOLE;
}

#endif
