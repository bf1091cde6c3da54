/* db/lmdb/read/plan.h: covering profiles with as few and as small blobs as will do, and adding
 * those up. */
#ifndef PDB_LMDB_READ_PLAN_H
#define PDB_LMDB_READ_PLAN_H

#include "db/lmdb/tables/entry.h"
#include "db/store/parts/destination.h"

/* A profile, or several of one series that have one destination. */
struct pdb_claim {
    const struct pdb_destination *to;
    const struct pdb_series *series;
    int64_t time, last; /* when they start */
    size_t profiles;
    /* `lines` is 0 unless they are wanted. For several, there is only the highest id. */
    struct pdb_blob blob, summary;
};

static inline struct pdb_claim pdb_claim_of(const struct pdb_entry *entry,
                                            const struct pdb_destination *to)
{
    struct pdb_claim claim = {to, entry->series, entry->time,   entry->time,
                              1,  entry->blob,   entry->summary};
    if (!to->lines)
        claim.blob.lines = claim.summary.lines = 0;
    return claim;
}

/* A profile, or a roll-up that stands for several. */
struct pdb_piece {
    const struct pdb_destination *to; /* of one of them */
    size_t profiles;
    struct pdb_blob blob, summary;
    struct pdb_head head;
    uint32_t *targets; /* for the caller to fill in. By group: its label set, or PDB_NONE */
};

struct pdb_pieces {
    struct pdb_piece *at;
    size_t count, capacity;
};

/* Appends the roll-ups that stand for some of the claims and keep the `needed` sample labels. The
 * claims are all of one pool; those that are left come first, and `*count` says how many. */
enum pdb_status pdb_plan_roll_ups(struct pdb_arena *arena, struct pdb_txn *txn,
                                  struct pdb_claim *claims, size_t *count,
                                  const struct pdb_strs *needed, struct pdb_pieces *out,
                                  struct pdb_error *err);
/* Appends pieces for single claims that are all of one pool, and reorders those. With `needed` it
 * uses the roll-ups that keep these sample labels; with NULL, none. */
enum pdb_status pdb_plan(struct pdb_arena *arena, struct pdb_txn *txn, struct pdb_claim *claims,
                         size_t count, const struct pdb_strs *needed, struct pdb_pieces *out,
                         struct pdb_error *err);
/* Gives the single profiles among them heads that keep `needed`, on all cores. */
enum pdb_status pdb_read_heads(struct pdb_arena *arena, struct pdb_txn *txn,
                               struct pdb_piece *pieces, size_t count,
                               const struct pdb_strs *needed, struct pdb_error *err);

/* As pdb_census_sort(), for their heads. */
void pdb_sort_sample_labels(struct pdb_arena *arena, const struct pdb_pieces *pieces,
                            struct pdb_strs *few, struct pdb_strs *many);

/* Adds the pieces up on all cores, reordering them. */
enum pdb_status pdb_add_pieces(struct pdb_arena *arena, struct pdb_txn *txn,
                               struct pdb_pieces *pieces, struct pdb_sums *out,
                               struct pdb_error *err);

#endif
