/* query/tree/unnamed.h: how much of a dataset is in frames that have no name. All those of one
 * module are shown as one function, within which nothing can be seen. */
#ifndef PDB_QUERY_TREE_UNNAMED_H
#define PDB_QUERY_TREE_UNNAMED_H

#include "query/tree/stored_trees.h"

/* Sets `unnamed` in a dataset whose frames have their display names. */
void pdb_mark_unnamed(struct pdb_arena *arena, const struct pdb_stored_trees *stored,
                      struct pdb_dataset *dataset);

/* Parts of a side's self cost. */
struct pdb_unnamed {
    double part[PDB_SIDES];
    double lone[PDB_SIDES];          /* in named functions that cost nothing on the other side */
    struct pdb_str chief[PDB_SIDES]; /* the costliest of the unnamed */
    const char *advice;              /* how to get names, in words that follow a semicolon */
};

/* Zeroed, at no cost, if every frame has a name. */
struct pdb_unnamed pdb_unnamed_in(struct pdb_arena *arena, const struct pdb_dataset *dataset,
                                  size_t sides);

#endif
