/* db/model/series.h: what profiles with the same labels and types have in common. */
#ifndef PDB_MODEL_SERIES_H
#define PDB_MODEL_SERIES_H

#include "db/model/profile.h"

struct pdb_series {
    uint32_t id;   /* in the store that it was read from */
    uint64_t pool; /* equal for series that differ only in where they ran, or in their builds */
    struct pdb_labels labels;
    PDB_VEC(struct pdb_type) types;
    size_t default_type;
    struct pdb_strs build_ids;
    struct pdb_strs sample_labels; /* their names; none is also in `labels` */
    struct pdb_labels builds;      /* as a profile's */
    bool of_snapshots;             /* its counters count from the start of their process */
};

/* All but `id` and `pool`. Profile ids are hashes of these bytes without the last two fields, so
 * they must never change. */
struct pdb_str pdb_series_encode(struct pdb_arena *arena, const struct pdb_series *series);
/* It borrows from `bytes`, and leaves `id` as 0. NULL if they are malformed. */
struct pdb_series *pdb_series_decode(struct pdb_arena *arena, struct pdb_str bytes);

/* These two hashes are stored as well. */
uint64_t pdb_series_pool(struct pdb_arena *arena, const struct pdb_series *series);
/* Equal for series with the same labels and types, whose snapshots may be of one process. */
uint64_t pdb_series_chain(struct pdb_arena *arena, const struct pdb_series *series);

#endif
