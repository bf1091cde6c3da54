/* db/store/store.h: all that profdb asks of a store. tests/store/ holds each to it.
 *
 * A profile's samples are what is left once those with the same stack and labels are merged, and
 * those that are 0 in every type are dropped. If a caller's function fails, so does the operation.
 *
 * A store may be shared by threads, but not across fork. What an operation gives back is in its
 * arena, and outlives the snapshot. Long work heeds the thread's stop (db/base/stop.h). */
#ifndef PDB_STORE_STORE_H
#define PDB_STORE_STORE_H

#include "db/model/prepare.h"
#include "db/store/sums.h"
#include "db/store/totals.h"
#include "db/store/upkeep.h"
#include "db/store/values.h"
#include "db/symbols/table.h"

enum pdb_open_mode {
    PDB_OPEN_READ,
    PDB_OPEN_WRITE,
    PDB_OPEN_CREATE, /* as WRITE, making the database if there is none */
    PDB_OPEN_SERVE,  /* as CREATE; one that cannot be reached yet is unavailable until it can */
    PDB_OPEN_ALONE,  /* as WRITE; it fails if others are using the database, and they wait for it */
};

/* A store's own structs start with these. */
struct pdb_store {
    const struct pdb_store_ops *ops;
    const struct pdb_upkeep_ops *upkeep;
    /* Not 0 if each write costs much, whatever its size: a busy writer should gather for so long.
     */
    int64_t write_every;
    bool shared; /* by servers that may stand behind one balancer */
};

struct pdb_snapshot {
    const struct pdb_store_ops *ops;
    /* Each call waits for a network. So it joins crowds (subset.h), and two threads may call
     * `series` and `buckets` at once. */
    bool remote;
};

/* A profile that gives the same answers when it is stored again. A snapshot is as it was written,
 * not its increase. */
struct pdb_stored {
    struct pdb_arena *arena; /* holds it, and is the taker's to free early */
    struct pdb_id id;
    struct pdb_profile profile;
};

/* A profile as the index has it, which is enough to ask another store for it. */
struct pdb_listed {
    struct pdb_id id;
    int64_t time;
    enum pdb_counting told; /* of a snapshot */
    bool held;              /* set by whoever has it already */
};

struct pdb_listing {
    struct pdb_listed *at;
    size_t count, capacity;
};

/* Gets profiles before their samples are read. Those that it marks as `held` are passed over. */
struct pdb_sieve {
    enum pdb_status (*sift)(void *context, struct pdb_listing listing, struct pdb_error *err);
    void *context;
};

/* Whole profiles, in an order of the store's own. */
struct pdb_reading {
    const struct pdb_subset *subset; /* NULL for all that can be found, past damaged indexes too */
    /* Empty at first; then the place of the last profile that was looked at. Another reading of the
     * same subset goes on from there, in any snapshot. */
    struct pdb_str after;
    /* Setting `paused` ends the call early. The next call clears it. */
    enum pdb_status (*take)(void *context, struct pdb_stored stored, struct pdb_error *err);
    void *context;
    struct pdb_sieve sieve; /* `sift` may be NULL */
    size_t most;            /* if not 0, it pauses by itself once it has looked at so many */
    bool paused;
    size_t done, total;     /* kept up to date; they count from the very start */
    struct pdb_strs damage; /* what could not be read, which is no failure. Each is "what: why" */
};

struct pdb_removed {
    size_t profiles;  /* set even if the call fails */
    bool lacked_room; /* so that it may work in parts */
};

struct pdb_note {
    struct pdb_str key, value; /* any bytes */
};

struct pdb_notes {
    struct pdb_note *at;
    size_t count, capacity;
};

struct pdb_store_ops {
    /* It ends with `arena`. A thread holds one snapshot of a store at a time. */
    enum pdb_status (*snapshot)(struct pdb_arena *arena, struct pdb_store *store,
                                struct pdb_snapshot **out, struct pdb_error *err);
    /* Every series that could meet all the hints, and perhaps some that do not; but one that is
     * given for a hint with no values has that label. */
    enum pdb_status (*series)(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                              const struct pdb_hints *hints, struct pdb_series_list *out,
                              struct pdb_error *err);
    /* They come in no order. */
    enum pdb_status (*buckets)(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                               const struct pdb_subset *subset, struct pdb_split split,
                               struct pdb_buckets *out, struct pdb_error *err);
    /* Counts the labels of the matching samples, in each series that has such a sample label. */
    enum pdb_status (*values)(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                              const struct pdb_picks *picks, struct pdb_values *out,
                              struct pdb_error *err);
    /* The caller has checked, by magnitudes, that nothing can overflow. */
    enum pdb_status (*totals)(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                              const struct pdb_picks *picks, struct pdb_totals *out,
                              struct pdb_error *err);
    enum pdb_status (*sum)(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                           const struct pdb_sum_request *request, struct pdb_summed *out,
                           struct pdb_error *err);
    /* For one sum or more, all of one tree. The symbols' strings go in `names`. Several threads may
     * call this at once. */
    enum pdb_status (*paths)(struct pdb_arena *arena, struct pdb_arena *names,
                             struct pdb_snapshot *snapshot, const struct pdb_sums *sums,
                             struct pdb_paths *out, struct pdb_error *err);
    /* It takes no notice of the subset's sample tests, but to pass over idle profiles. */
    enum pdb_status (*read)(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                            struct pdb_reading *reading, struct pdb_error *err);
    /* Sets `held` if writing that profile would change nothing: its id is there, and a snapshot has
     * been told the same. One that is there under another time may be missed. */
    enum pdb_status (*holds)(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                             struct pdb_listing listing, struct pdb_error *err);
    /* The symbols of a build, by pdb_build_key(). `out` is zeroed if it has none. Several threads
     * may call this at once. */
    enum pdb_status (*symbols)(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                               struct pdb_str build_id, struct pdb_symbol_table *out,
                               struct pdb_error *err);
    /* The ids of the builds that have symbols, in no order. */
    enum pdb_status (*builds)(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                              struct pdb_strs *out, struct pdb_error *err);
    /* Small records of the program's own, such as the findings that it has told. By key. */
    enum pdb_status (*notes)(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                             struct pdb_notes *out, struct pdb_error *err);

    /* For the rest, the calling thread must hold no snapshot. */

    /* Stores all of them or none, durably; but over a network, a failure may leave some stored or
     * removed, each of them whole. It sets their `duplicate` and `ambiguous`. One whose id
     * is there, or earlier in the list, is not stored again. Snapshots of counters count as the
     * increases between them (docs/formats.md), however they arrive. */
    enum pdb_status (*write)(struct pdb_store *store, struct pdb_prepared *const *profiles,
                             size_t count, struct pdb_error *err);
    /* Removes the profiles that are neither idle nor partial: all of them or none. With `in_parts`,
     * where room is short, the oldest go first and a failure may leave the rest. */
    enum pdb_status (*remove)(struct pdb_arena *arena, struct pdb_store *store,
                              const struct pdb_subset *subset, bool in_parts,
                              struct pdb_removed *out, struct pdb_error *err);
    /* Adds a table to what its build has, as pdb_symbols_merge() does, and durably. A NULL table
     * takes the build's symbols away; nothing else does. */
    enum pdb_status (*set_symbols)(struct pdb_store *store, struct pdb_str build_id,
                                   const struct pdb_symbol_table *table, bool *changed,
                                   struct pdb_error *err);
    /* Durably. The last one written wins, and an empty value takes the note away. */
    enum pdb_status (*set_note)(struct pdb_store *store, struct pdb_note note,
                                struct pdb_error *err);
};

/* How many bytes of prepared profiles to gather for one write, given the store's `write_every`. */
static inline size_t pdb_batch_bytes(int64_t write_every)
{
    return write_every ? 256 << 20 : 32 << 20;
}

/* Where a reading that has got as far as `done` must end. */
static inline size_t pdb_reading_end(const struct pdb_reading *reading)
{
    return reading->most ? PDB_MIN(reading->done + reading->most, reading->total) : reading->total;
}

static inline enum pdb_status pdb_snapshot(struct pdb_arena *holder, struct pdb_store *store,
                                           struct pdb_snapshot **out, struct pdb_error *err)
{
    return store->ops->snapshot(holder, store, out, err);
}

/* From a snapshot of their own. */
enum pdb_status pdb_store_notes(struct pdb_arena *arena, struct pdb_store *store,
                                struct pdb_notes *out, struct pdb_error *err);

static inline enum pdb_status pdb_store_write(struct pdb_store *store,
                                              struct pdb_prepared *const *profiles, size_t count,
                                              struct pdb_error *err)
{
    return store->ops->write(store, profiles, count, err);
}

#endif
