/* db/lmdb/write.h: putting profiles into a store, in two steps so that the slow one needs no lock.
 */
#ifndef PDB_LMDB_WRITE_H
#define PDB_LMDB_WRITE_H

#include "db/base/stop.h"
#include "db/model/profile.h"
#include "db/store.h"

/* A hash of a profile's content, labels and time. */
struct pdb_id {
    uint8_t bytes[16];
};

/* 32 hex digits. */
struct pdb_str pdb_id_text(struct pdb_arena *arena, struct pdb_id id);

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

struct pdb_prepared {
    struct pdb_id id;
    int64_t time;
    struct pdb_labels labels;
    bool duplicate;                    /* set by pdb_store_write(): it was there already */
    bool ambiguous;                    /* likewise: see pdb_counted in read.h */
    const struct pdb_profile *profile; /* what it was made from */
    const struct pdb_origin *origin;
    struct pdb_prepared_samples *samples;
};

/* Hashes stacks and works out the id, on any thread. `out` borrows from `profile` and `origin`.
 * Fails with PDB_BAD_INPUT if a sum passes 64 bits or the time is out of range. */
enum pdb_status pdb_prepare(struct pdb_arena *arena, const struct pdb_profile *profile,
                            const struct pdb_origin *origin, struct pdb_prepared *out,
                            struct pdb_error *err);

/* Stores all of them or none, and syncs before it returns. Callers on other threads wait. The
 * calling thread must hold no snapshot. */
enum pdb_status pdb_store_write(struct pdb_store *store, struct pdb_prepared *const *profiles,
                                size_t count, struct pdb_error *err);

/* Writes the roll-ups of buckets that had closed by `now`. Call it after a run of writes, and now
 * and then in a server; it is cheap when there is nothing to do. No answer depends on it. */
enum pdb_status pdb_store_roll_up(struct pdb_store *store, int64_t now, const struct pdb_stop *stop,
                                  struct pdb_error *err);

#endif
