/* db/model/prepare.h: the slow half of storing a profile, which needs no store and no lock. */
#ifndef PDB_MODEL_PREPARE_H
#define PDB_MODEL_PREPARE_H

#include "db/model/function.h"
#include "db/model/series.h"

/* Stored times are in [0, PDB_LAST_TIME), which leaves room to add to them. */
#define PDB_LAST_TIME (INT64_C(84006) * PDB_DAY) /* the year 2200 */

/* What is known of a profile from outside its file. */
struct pdb_origin {
    /* These win over the file's. `service_name` is stored as `service`, a built-in's name as
     * `exported_NAME`, and `__name__` sets the family of every type. */
    struct pdb_labels labels;
    int64_t time;          /* wins over the file's; or PDB_NO_TIME */
    int64_t fallback_time; /* for a file that has none; no part of the id */
};

/* How a message about an ambiguous snapshot starts. */
#define PDB_AMBIGUOUS_COUNTERS                                                            \
    "Go's heap, mutex and block profiles count from the start of the process, and it is " \
    "ambiguous whether these are of one process or of separate runs"

/* One type's figures in one profile. */
struct pdb_measure {
    int64_t total;
    int64_t magnitude; /* the sum of absolute values, which bounds every other sum */
    int64_t events, period;
};

struct pdb_prepared_samples {
    const struct pdb_profile *profile;
    struct pdb_series series; /* without its id */
    struct pdb_measure *measures;
    uint64_t digest;
    uint64_t chain; /* of a snapshot: pdb_series_chain() */
    /* These three are function.h's hashes. */
    struct pdb_hash128 *functions, *frames; /* by frame */
    struct pdb_hash128 *stacks; /* by sample; PDB_EMPTY_STACK for one that is not needed */
    bool has_places;            /* some frame has */
    uint32_t *label_sets;       /* by sample, into `sets` */
    PDB_VEC(struct pdb_labels) sets;
};

struct pdb_prepared {
    struct pdb_id id;
    int64_t time;
    struct pdb_labels labels;
    bool timeless;  /* `time` is no part of its id, so a copy may have another */
    bool duplicate; /* set by pdb_store_write(): it was there already */
    bool ambiguous; /* likewise: a snapshot that may be of one process with others, or not */
    const struct pdb_profile *profile; /* what it was made from */
    const struct pdb_origin *origin;
    struct pdb_prepared_samples *samples;
    /* Set by a server if `time` is only that of an arrival; else 0. The same profile within
     * PDB_RETRY_WITHIN of this is a retry, which a store that servers share must recognize. */
    int64_t arrived;
};

#define PDB_RETRY_WITHIN PDB_MINUTE

/* Hashes stacks and works out the id, on any thread. `out` borrows from `profile` and `origin`.
 * Fails with PDB_BAD_INPUT if a sum passes 64 bits or the time is out of range. */
enum pdb_status pdb_prepare(struct pdb_arena *arena, const struct pdb_profile *profile,
                            const struct pdb_origin *origin, struct pdb_prepared *out,
                            struct pdb_error *err);

#endif
