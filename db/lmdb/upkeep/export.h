/* db/lmdb/upkeep/export.h: profiles out to pprof files, FOLDER/DAY/TIME-ID.pb.gz. */
#ifndef PDB_LMDB_UPKEEP_EXPORT_H
#define PDB_LMDB_UPKEEP_EXPORT_H

#include "db/lmdb/read.h"

struct pdb_export {
    const char *folder;               /* made if it is missing */
    const struct pdb_entries *chosen; /* of the same snapshot; NULL for all that can be found */
    void (*progress)(void *context, size_t done, size_t total); /* may be NULL */
    void *context;

    size_t profiles, bytes; /* written */
    struct pdb_strs damage; /* what could not be read, and why */
};

/* Damage is no failure: what is whole is written, and the rest is named. A file appears only when
 * it is whole, and all are on disk when the call returns. */
enum pdb_status pdb_export(struct pdb_arena *arena, struct pdb_txn *snapshot,
                           struct pdb_export *export, struct pdb_error *err);

#endif
