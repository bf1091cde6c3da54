/* query/tree/stored_trees.h: the stored trees that a query touched, side by side under one root,
 * and how they become one named tree. Names are looked at once for each frame, never for each
 * sample. */
#ifndef PDB_QUERY_TREE_STORED_TREES_H
#define PDB_QUERY_TREE_STORED_TREES_H

#include "db/base/hash.h"
#include "db/base/stop.h"
#include "db/store/sums.h"
#include "query/tree/dataset.h"
#include "query/tree/names/functions.h"
#include "query/tree/pattern.h"

/* Node 0 is the root; parents come before children. Siblings may have the same frame. */
struct pdb_calls {
    PDB_VEC(uint32_t) parent;
    PDB_VEC(uint32_t) frame;
};

struct pdb_stored_trees {
    struct pdb_arena *arena;
    bool raw_names;
    bool with_lines; /* otherwise frames that differ only in line or inlining are one */
    struct pdb_calls calls;
    PDB_VEC(struct pdb_frame) frames; /* as stored, but with any place that the name holds */
    /* By frame: its spelling in `namer`, and once it is named, its display name in `names`. */
    PDB_VEC(uint32_t) functions;
    struct pdb_functions *namer;
    struct pdb_intern names;
};

/* Adds a node for each of one partition's paths, in their order. */
void pdb_stored_trees_add(struct pdb_stored_trees *stored, const struct pdb_paths *paths);
/* Tells the namer that a side of a diff has these nodes, and so their callers. Spoils `sampled`. */
void pdb_stored_trees_mark(const struct pdb_stored_trees *stored, bool *sampled, size_t side,
                           uint8_t *sides);
/* Once all are added, and before any folding. `lone`: each side is one profile. */
void pdb_stored_trees_name(struct pdb_stored_trees *stored, bool lone);
/* Whether a function's cost goes to its caller. */
bool pdb_stored_trees_hides(const struct pdb_stored_trees *stored, uint32_t function);

/* A named tree, and where each node of the stored trees has gone: PDB_NONE if its samples are
 * dropped. */
struct pdb_folding {
    struct pdb_tree tree;
    uint32_t *nodes;
};

/* Merges the nodes whose frames have the same `functions`, leaving out those that have PDB_NONE.
 * The caller fills in the tree's `frames`. */
struct pdb_folding pdb_fold(struct pdb_arena *arena, const struct pdb_calls *calls,
                            const uint32_t *functions);
/* The same, much sooner, where no nodes would be merged or left out. */
struct pdb_folding pdb_fold_distinct(struct pdb_arena *arena, const struct pdb_calls *calls,
                                     const uint32_t *functions);
/* By function, with no stage applied. */
struct pdb_folding pdb_fold_functions(const struct pdb_stored_trees *stored);

/* What makes two frames the same in the end. */
enum pdb_grain {
    PDB_GRAIN_SHOWN, /* the name that `frames` gives */
    PDB_GRAIN_CALLS, /* the function, with the name that `frames` gives as its `file` */
    PDB_GRAIN_LINES, /* function, file, line and start line */
    PDB_GRAIN_RAW,   /* everything stored */
};

struct pdb_staging {
    const struct pdb_statement *statement;
    struct pdb_frame_pattern *patterns; /* by stage */
    const bool *sampled;                /* by node; needed only by `invert` */
    const struct pdb_stop *stop;
    bool upright; /* pass over `invert` */
};

/* How many of the stages are `invert`. */
size_t pdb_inversions(const struct pdb_statement *statement);

/* Applies the stack stages and `frames`, then folds. */
enum pdb_status pdb_fold_staged(struct pdb_stored_trees *stored, const struct pdb_staging *staging,
                                enum pdb_grain grain, struct pdb_folding *out,
                                struct pdb_error *err);

#endif
