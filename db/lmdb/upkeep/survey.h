/* db/lmdb/upkeep/survey.h: what a database holds, and what takes the space. */
#ifndef PDB_LMDB_UPKEEP_SURVEY_H
#define PDB_LMDB_UPKEEP_SURVEY_H

#include "db/lmdb/kv/table.h"

/* Its snapshot has ended when it returns. */
enum pdb_status pdb_survey(struct pdb_arena *arena, struct pdb_lmdb *store, struct pdb_survey *out,
                           struct pdb_error *err);

#endif
