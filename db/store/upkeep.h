/* db/store/upkeep.h: looking after a store. No answer depends on these. A store that has no use
 * for one does nothing, or fails with a message that says what to use instead. Those that change it
 * need a thread that holds no snapshot. */
#ifndef PDB_STORE_UPKEEP_H
#define PDB_STORE_UPKEEP_H

#include "db/base/stop.h"
#include "db/base/str.h"

struct pdb_store;

struct pdb_retention {
    int64_t age; /* 0 keeps profiles of any age */
    size_t size; /* of the data file; 0 for no limit */
};

/* The data may grow by one part in this many of the size between two calls. */
enum { PDB_EXPIRY_STEPS = 32 };

struct pdb_expired {
    size_t by_age, by_size; /* profiles; these are counted even if the call fails */
    /* Under a limit on size, what is left: */
    size_t profiles, bytes;
    bool too_small; /* the limit has no room for more than the newest profile */
};

struct pdb_copied {
    size_t profiles;
    size_t bytes_before, bytes_after; /* of the data files */
};

struct pdb_verified {
    size_t records, profiles, series, trees, roll_ups;
    struct pdb_strs damage; /* each is "what: why" */
};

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

struct pdb_space {
    struct pdb_str name;
    size_t records, bytes;
};

struct pdb_survey {
    size_t profiles, series, trees, roll_ups;
    size_t file_bytes, used_bytes;
    PDB_VEC(struct pdb_space) tables;
    PDB_VEC(struct pdb_space) parts;            /* the tables, as a user would sort them */
    int64_t oldest, newest;                     /* PDB_NO_TIME if there are no profiles */
    PDB_VEC(struct pdb_service_share) services; /* the largest first */
    PDB_VEC(struct pdb_label_share) labels;     /* those with the most values first */
};

struct pdb_upkeep_ops {
    /* Does what makes later queries quick, for the times that had closed by `now`. Call it after a
     * run of writes, and now and then in a server; it is cheap when there is nothing to do. */
    enum pdb_status (*roll_up)(struct pdb_store *store, int64_t now, const struct pdb_stop *stop,
                               struct pdb_error *err);
    /* Removes profiles, oldest first and a batch at a time, until none starts before `now - age`
     * and the data leave some of `size` free for later writes. Size never takes the newest profile.
     */
    enum pdb_status (*expire)(struct pdb_arena *arena, struct pdb_store *store,
                              struct pdb_retention retention, int64_t now,
                              const struct pdb_stop *stop, struct pdb_expired *out,
                              struct pdb_error *err);
    /* The bytes of the data, and of the file that holds them. It needs a guard, but is cheap. A
     * store that fails it takes no limit on size. */
    enum pdb_status (*size)(struct pdb_arena *arena, struct pdb_store *store, size_t *used,
                            size_t *file, struct pdb_error *err);
    enum pdb_status (*survey)(struct pdb_arena *arena, struct pdb_store *store,
                              struct pdb_survey *out, struct pdb_error *err);
    /* Reads one snapshot, while others go on writing. Damage is no failure: it is listed. */
    enum pdb_status (*verify)(struct pdb_arena *arena, struct pdb_store *store,
                              struct pdb_verified *out, struct pdb_error *err);
    /* Copies one snapshot into a new or empty folder, while others go on writing. */
    enum pdb_status (*backup)(struct pdb_arena *arena, struct pdb_store *store, const char *folder,
                              struct pdb_copied *out, struct pdb_error *err);
    /* Gives free space back. `store` was opened with PDB_OPEN_ALONE. */
    enum pdb_status (*compact)(struct pdb_arena *arena, struct pdb_store *store,
                               struct pdb_copied *out, struct pdb_error *err);

    /* For a process that stays: from now on, when another asks for PDB_OPEN_ALONE, the store lets
     * go as soon as it is idle. Calls that start meanwhile wait. */
    enum pdb_status (*make_way)(struct pdb_store *store, struct pdb_error *err);
    /* How long to wait for another process that holds the store up and does no work. It is
     * 30 seconds at first, and a change reaches those that are waiting. */
    void (*set_patience)(struct pdb_store *store, int64_t patience);
    /* PDB_UNAVAILABLE if the database has been replaced, or if calls to this have seen such a
     * process for `patience`. It never waits. */
    enum pdb_status (*check)(struct pdb_store *store, int64_t patience, struct pdb_error *err);
};

#endif
