/* db/store/parts/destination.h: where a profile's samples go. Only profiles with the same
 * destination are added together. */
#ifndef PDB_STORE_PARTS_DESTINATION_H
#define PDB_STORE_PARTS_DESTINATION_H

#include "db/model/series.h"

struct pdb_destination {
    const struct pdb_series *series;
    uint32_t type;
    uint32_t bin;       /* PDB_NONE if none of its samples is wanted: it suits any destination */
    uint32_t label_set; /* equal for equal values of the wanted labels */
    int64_t multiplier;
    const struct pdb_labels *labels;
    bool lines; /* are wanted, which roll-ups may lack */
};

static inline bool pdb_go_together(const struct pdb_destination *a, const struct pdb_destination *b)
{
    return a->type == b->type &&
           (a->bin == PDB_NONE || b->bin == PDB_NONE ||
            (a->bin == b->bin && a->label_set == b->label_set && a->multiplier == b->multiplier));
}

/* The one that serves both; NULL if there is none, or either is NULL. */
static inline const struct pdb_destination *pdb_joint_destination(const struct pdb_destination *a,
                                                                  const struct pdb_destination *b)
{
    if (!a || !b || !pdb_go_together(a, b))
        return NULL;
    return a->bin == PDB_NONE ? b : a;
}

#endif
