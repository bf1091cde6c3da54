/* query/tree/names/namesakes.h: gives different functions of one name a name each. */
#ifndef PDB_QUERY_TREE_NAMES_NAMESAKES_H
#define PDB_QUERY_TREE_NAMES_NAMESAKES_H

#include "db/base/str.h"

struct pdb_namesake {
    struct pdb_str *name; /* replaced where it is not enough */
    uint8_t sides;        /* as in files.h */
    struct pdb_str file;
    int32_t line;
};

/* Both reorder `all`. */

/* Where a side has a name in several files, each gains as much of its path as tells them apart:
 * "render (cart.js)". Otherwise the function has at most moved. */
void pdb_split_by_file(struct pdb_arena *arena, struct pdb_namesake *all, size_t count);
/* Anonymous functions that start in one column of one file get back their lines, as the new side
 * has them. They stay one function unless it is plain which of the baseline's each is. */
void pdb_split_by_line(struct pdb_arena *arena, struct pdb_namesake *all, size_t count);

#endif
