/* db/lmdb/upkeep/survey.h: what a database holds, and what takes the space. */
#ifndef PDB_LMDB_UPKEEP_SURVEY_H
#define PDB_LMDB_UPKEEP_SURVEY_H

#include "db/lmdb/kv/table.h"

struct pdb_service_share {
    struct pdb_str name; /* empty for profiles that name none */
    size_t profiles, series;
    size_t sample_bytes; /* roll-ups aside */
    size_t nodes;        /* of its trees */
};

struct pdb_label_share {
    struct pdb_str name;
    bool on_samples;
    size_t values, series;
};

struct pdb_survey {
    size_t file_bytes, used_bytes, series;
    struct pdb_usage tables[PDB_TABLES];
    int64_t oldest, newest;                     /* PDB_NO_TIME if there are no profiles */
    PDB_VEC(struct pdb_service_share) services; /* the largest first */
    PDB_VEC(struct pdb_label_share) labels;     /* those with the most values first */
};

/* Its snapshot has ended when it returns. */
enum pdb_status pdb_survey(struct pdb_arena *arena, struct pdb_store *store, struct pdb_survey *out,
                           struct pdb_error *err);

#endif
