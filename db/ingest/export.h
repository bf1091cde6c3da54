/* db/ingest/export.h: stored profiles out again, as pprof files. */
#ifndef PDB_INGEST_EXPORT_H
#define PDB_INGEST_EXPORT_H

#include "db/base/hash.h"
#include "db/store/store.h"

struct pdb_exported {
    struct pdb_str id;
    int64_t time;
    struct pdb_str pprof;
    /* In place of that, where the export allows it. The taker frees the arena, which holds it. */
    struct pdb_prepared *prepared;
    struct pdb_arena *arena;
};

struct pdb_export {
    /* Empty at first; then the place of the last profile that was looked at. Another export of the
     * same profiles goes on from there, in any snapshot. */
    struct pdb_str after;
    /* Gets a batch, valid during the call. Setting `paused` ends the export early. */
    enum pdb_status (*take)(struct pdb_export *export, const struct pdb_exported *files,
                            size_t count, struct pdb_error *err);
    bool may_prepare; /* the taker will store them, so a store of this process writes no pprof */
    struct pdb_sieve sieve; /* these two are as for a reading */
    size_t most;
    bool paused;
    size_t done, total;       /* kept up to date; they count from the very start */
    struct pdb_strs damage;   /* what could not be read, and why */
    struct pdb_intern builds; /* those of the frames with no names, in the profiles so far */
};

/* Reads one snapshot. `subset` is NULL for all that can be found. Damage is no failure: what is
 * whole is taken, and the rest is named. */
enum pdb_status pdb_export(struct pdb_arena *arena, struct pdb_store *store,
                           const struct pdb_subset *subset, struct pdb_export *export,
                           struct pdb_error *err);

#endif
