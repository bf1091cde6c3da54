/* db/store/sums.h: samples added up, as vectors over the call trees that a store keeps. */
#ifndef PDB_STORE_SUMS_H
#define PDB_STORE_SUMS_H

#include "db/model/label_sets.h"
#include "db/sparse/sparse.h"
#include "db/store/bucket.h"

/* The caller has checked, by magnitudes, that nothing can overflow. */
struct pdb_sum_request {
    const struct pdb_picks *lists; /* each may be of another subset */
    size_t list_count;
    struct pdb_strs labels; /* split the sums by these */
    /* And by each sample label that is no instance label and has at most PDB_FEW_VALUES values. A
     * store may count the values of samples that do not match. */
    bool few_valued;
    /* Otherwise the paths may lack lines, start lines and inlining, and stacks that differ only in
     * those may be added together. That is quicker, and far quicker across deploys. */
    bool lines;
    bool no_roll_ups; /* read every profile: the answer is the same */
    /* For --explain: ends a step of the store's work. It may be NULL. */
    void (*step)(void *context, const char *name, const char *detail);
    void *context;
};

struct pdb_sum {
    uint32_t bin, label_set;
    uint64_t tree;
    struct pdb_sparse vector; /* by node of the tree */
};

/* Several may have the same bin, label set and tree, and a vector may hold zeros. One stack may be
 * in several trees. */
struct pdb_sums {
    struct pdb_sum *at;
    size_t count, capacity;
};

static inline size_t pdb_sums_entries(const struct pdb_sums *sums)
{
    size_t count = 0;
    for (size_t i = 0; i < sums->count; i++)
        count += sums->at[i].vector.count;
    return count;
}

struct pdb_summed {
    struct pdb_sums sums;
    struct pdb_set_table sets;   /* its names are `labels`, and those that `few_valued` added */
    struct pdb_strs many_valued; /* the sample labels that `few_valued` passed over */
};

/* Node 0 is the root, which holds the samples with no stack; a parent's id is below its children's.
 */
struct pdb_node {
    uint32_t parent, symbol;
    int32_t line;
    bool inlined;
};

/* The part of a tree that some vectors touch. */
struct pdb_paths {
    size_t node_count, symbol_count; /* of the whole tree */
    size_t count;                    /* touched nodes and their ancestors, the root aside */
    uint32_t *ids;                   /* rising */
    struct pdb_node *nodes;          /* one for each of `ids` */
    struct pdb_frame *symbols;       /* without line and inlining; only those in use are filled */
    bool has_offsets; /* some of those may have no name, and an offset to find one by */
};

#endif
