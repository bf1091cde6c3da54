/* db/store/parts/surveyor.h: sharing a store's series out among services and labels. */
#ifndef PDB_STORE_PARTS_SURVEYOR_H
#define PDB_STORE_PARTS_SURVEYOR_H

#include "db/base/hash.h"
#include "db/model/series.h"
#include "db/store/upkeep.h"

/* Start with the first three. */
struct pdb_surveyor {
    struct pdb_arena *arena, *work;
    struct pdb_survey *out;
    struct pdb_map services, labels; /* by a hash of the name: the index in `out` */
    struct pdb_map values;           /* those met so far */
};

/* What these two give holds until the next call of either. */
struct pdb_service_share *pdb_survey_series(struct pdb_surveyor *surveyor,
                                            const struct pdb_series *series);
struct pdb_label_share *pdb_survey_values(struct pdb_surveyor *surveyor, struct pdb_str name,
                                          bool on_samples, const struct pdb_str *values,
                                          size_t count);

void pdb_survey_sort(struct pdb_survey *out);

#endif
