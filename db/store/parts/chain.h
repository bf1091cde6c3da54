/* db/store/parts/chain.h: snapshots of counters, which count as the increases between them.
 *
 * Snapshots with the same labels and types form a *chain*, in order of time. Each is stored as what
 * it counts for, so that queries and roll-ups need not know, and beside that as it came, so that a
 * late arrival can be put between two others. A removal changes none of those that stay. */
#ifndef PDB_STORE_PARTS_CHAIN_H
#define PDB_STORE_PARTS_CHAIN_H

#include "db/store/parts/counted.h"

struct pdb_increase {
    bool fell;        /* some stack has, so `values` mean nothing */
    size_t risen;     /* stacks */
    int64_t **values; /* [type][entry of the later snapshot]; a gauge's are its own */
};

struct pdb_link {
    struct pdb_id id;
    int64_t time, *duration;
    struct pdb_counted *counted;
    bool fresh; /* it has just been stored, or told anew how it counts */
    void *own;  /* the store's */
};

/* A store's own struct starts with this. */
struct pdb_chain {
    struct pdb_arena *scratch; /* it is emptied now and then */
    bool names_process;
    /* When one was taken that was removed as its process's latest; or PDB_NO_TIME. */
    int64_t removed;
    /* In any order. With `names_process`, those from one before the earliest news are enough, if
     * that is not passed over; and where there is such a one, `partial` says so. */
    PDB_VEC(struct pdb_link) links;
    bool partial;

    /* Of their samples as they came. The values go in `scratch`. */
    enum pdb_status (*subtract)(struct pdb_chain *chain, const struct pdb_link *later,
                                const struct pdb_link *earlier, struct pdb_increase *out,
                                struct pdb_error *err);
    /* Replaces the samples that queries see, by pdb_counted_values(). The link is saved next. */
    enum pdb_status (*rewrite)(struct pdb_chain *chain, const struct pdb_link *link,
                               const struct pdb_increase *increase, struct pdb_error *err);
    enum pdb_status (*save)(struct pdb_chain *chain, const struct pdb_link *link,
                            struct pdb_error *err);
};

/* Brings the links up to date, whatever state they are in. */
enum pdb_status pdb_count_chain(struct pdb_chain *chain, struct pdb_error *err);

/* Values are by type and entry. `places` has, for each earlier entry, the later one with the same
 * labels and stack, or PDB_NONE. */
struct pdb_increase pdb_subtract_values(struct pdb_arena *arena, const struct pdb_series *series,
                                        int64_t *const *later, size_t count,
                                        int64_t *const *earlier, const uint32_t *places,
                                        size_t earlier_count);
/* The values that `raw` counts for, whose totals go in `measures`. `increase` is looked at only for
 * PDB_AS_INCREASE. */
const int64_t *const *pdb_counted_values(struct pdb_arena *arena, const struct pdb_series *series,
                                         enum pdb_counted_as as, int64_t *const *raw, size_t count,
                                         const struct pdb_increase *increase,
                                         struct pdb_measure *measures);

/* The same, for a snapshot whose export has its increases. */
const int64_t *const *pdb_exported_values(struct pdb_arena *arena,
                                          const struct pdb_prepared_samples *samples,
                                          struct pdb_measure *measures);

#endif
