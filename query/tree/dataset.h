/* query/tree/dataset.h: selected samples, summed over one named call tree that both sides share.
 * Views and statistics work on this alone. It is the same whichever roll-ups were read and however
 * many threads ran, except for how entries are shared out among slices: add those up as integers.
 */
#ifndef PDB_QUERY_TREE_DATASET_H
#define PDB_QUERY_TREE_DATASET_H

#include "db/model/label_sets.h"
#include "db/model/profile.h"
#include "db/sparse/sparse.h"
#include "grammar/ast.h"

/* One selected profile, or a bucket of them (db/store/bucket.h). */
struct pdb_member {
    const struct pdb_labels *labels; /* one pointer for all profiles of a series */
    size_t profiles;
    int64_t time, last; /* when they start */
    int64_t period;     /* 0 if unknown */
    double duration;    /* of all of them; 0 if unknown */
    int64_t span;       /* the duration of each, or else the usual gap between them; 0 if unknown */
    int64_t total;      /* of the selected samples */
    double spread;      /* the profiles' totals without their signs */
    double events;      /* observations behind `total` */
    double variance;    /* of `total`, from counting those */
    bool uncounted;     /* some profile has a total, and its observations are unknown */
    uint64_t digests[2]; /* the least and the greatest; equal for profiles with identical samples */
    uint32_t replicate;  /* which sum it joins; below the side's `replicates` */
};

struct pdb_side {
    const struct pdb_selector *selector;
    struct pdb_member *members; /* by time, then id */
    size_t count, profiles;
    int64_t width; /* of the intervals that members lie in; 0 if each is one profile */
    int64_t last;  /* when the last profile starts */
    size_t shared; /* profiles that the other side has too, where members cannot show that */
    int64_t total; /* of the whole selection */
    size_t replicates;
    /* Sums are divided by this last: the profile count for a gauge, times PDB_FRACTION_SCALE if
     * the type is fractional. */
    double divisor;
};

/* Nodes are in pre-order: the subtree of `n` is [n, end[n]). Node 0 is the root. It has no function
 * (PDB_NONE), and holds the samples with an empty stack. Ids follow the order of ingest, so break
 * ties by name. */
struct pdb_tree {
    size_t count;
    uint32_t *parent, *end, *function;
    size_t functions;
    struct pdb_frame *frames; /* by function; `name` is the display name */
};

/* The self values of one replicate's samples that carry one set of labels. The three keys may
 * repeat. Entries stay as the store gave them, and name *slots*: the nodes of the stored trees,
 * laid side by side. A pass moves what it needs to the slots, which are far fewer than entries. */
struct pdb_slice {
    uint32_t side, replicate, label_set;
    uint32_t first_slot; /* of its stored tree */
    struct pdb_sparse entries;
};

/* The slots that entries may name, and where in the tree their samples are. */
struct pdb_slots {
    size_t bound, count;
    const uint32_t *ids;
    const uint32_t *nodes; /* one for each of `ids`; PDB_NONE if its samples are dropped */
};

/* No sum of values on one side can pass 64 bits: that is checked before anything is read. */
struct pdb_dataset {
    struct pdb_tree tree;
    PDB_VEC(struct pdb_slice) slices; /* by side, replicate and label set */
    struct pdb_slots slots;
    /* The labels that split the slices. For a diff: the label of `within` (on samples or profiles),
     * and each sample label with at most PDB_FEW_VALUES values that is no instance label. */
    struct pdb_strs labels;
    PDB_VEC(struct pdb_labels) label_sets; /* sorted */
    int64_t *self[PDB_SIDES];              /* by node: all of a side's slices added up */
    bool *unnamed;      /* by function (unnamed.h); NULL if every frame has a name */
    bool lacks_symbols; /* some of those have a build id to find names by */
};

/* By slot: `of_node` of its node (without `of_node`, the node itself), or else `dropped`. */
uint32_t *pdb_by_slot(struct pdb_arena *arena, const struct pdb_dataset *dataset,
                      const uint32_t *of_node, uint32_t dropped);
/* Adds each of the slice's values to `sums`, at the key of its slot. */
void pdb_add_slice(const struct pdb_slice *slice, const uint32_t *key_of_slot, int64_t *sums);

/* Nodes are often grouped by a key: their function, a row of a table, a caller. `keys` has one for
 * each node, below `count`, or PDB_NONE. */
struct pdb_grouping {
    const uint32_t *keys;
    size_t count;
};

struct pdb_cost {
    int64_t self[PDB_SIDES], total[PDB_SIDES];
};

/* By key. A total counts a recursive function once in each stack. `self` is by side, then node. */
struct pdb_cost *pdb_costs_by_key(struct pdb_arena *arena, const struct pdb_tree *tree,
                                  int64_t *const *self, struct pdb_grouping grouping);
/* By node: the sum of `self` over its subtree. */
int64_t *pdb_subtree_sums(struct pdb_arena *arena, const struct pdb_tree *tree,
                          const int64_t *self);
/* By key: the sum of `values` over its nodes. */
int64_t *pdb_sum_by_key(struct pdb_arena *arena, const struct pdb_tree *tree,
                        struct pdb_grouping grouping, const int64_t *values);

static inline size_t pdb_dataset_entries(const struct pdb_dataset *dataset)
{
    size_t entries = 0;
    for (size_t i = 0; i < dataset->slices.count; i++)
        entries += dataset->slices.at[i].entries.count;
    return entries;
}

#endif
