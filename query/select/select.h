/* query/select/select.h: a selector to the profiles that it picks, and the samples within them. */
#ifndef PDB_QUERY_SELECT_SELECT_H
#define PDB_QUERY_SELECT_SELECT_H

#include "db/base/stop.h"
#include "query/select/match.h"

struct pdb_chosen {
    const struct pdb_entry *entry;
    const bool *types; /* by type of its series: whether the selector allows it */
    uint32_t type;     /* the default if the selector names none, else the first allowed */
    int64_t total;     /* of its matching samples, in that type */
    int64_t span;      /* the time that it stands for; see cadence.h */
    /* NULL until needed: see pdb_chosen_groups(). */
    const struct pdb_head *head;
    const bool *groups;
};

struct pdb_selection {
    struct pdb_arena *arena;
    struct pdb_txn *txn;
    const struct pdb_selector *selector;
    PDB_VEC(struct pdb_test) tests;
    struct pdb_strs tested; /* the tests' labels */
    bool names_type;        /* by the selector's name, or by a matcher */
    /* Those with a matching sample, or with no sample at all if an unlabelled one would match.
     * By time, then id. */
    PDB_VEC(struct pdb_chosen) profiles;
    /* Those that match but for their samples. A roll-up may include them. */
    PDB_VEC(struct pdb_chosen) idle;
    size_t bases; /* snapshots that were set aside: see counters.h */
};

/* The selector's `path` is not looked at: the caller opens the right snapshot. */
enum pdb_status pdb_select(struct pdb_arena *arena, struct pdb_txn *txn,
                           const struct pdb_selector *selector, const struct pdb_stop *stop,
                           struct pdb_selection *out, struct pdb_error *err);
/* Puts `profiles` in order again. */
void pdb_selection_sort(struct pdb_selection *selection);
/* Keeps `count` profiles at most, the same ones each time. */
void pdb_selection_sample(struct pdb_selection *selection, size_t count);

/* By group of `head`, which is a profile's of `series` or a roll-up's: whether it matches. */
enum pdb_status pdb_matching_groups(const struct pdb_selection *selection,
                                    const struct pdb_series *series, const struct pdb_head *head,
                                    const bool **out, struct pdb_error *err);
/* Fills in `head` and `groups`, with a head that has the sample labels in `labels` (NULL: all). */
enum pdb_status pdb_chosen_groups(const struct pdb_selection *selection, struct pdb_chosen *chosen,
                                  const struct pdb_strs *labels, struct pdb_error *err);

static inline const struct pdb_type *pdb_chosen_type(const struct pdb_chosen *chosen)
{
    return &chosen->entry->series->types.at[chosen->type];
}

#endif
