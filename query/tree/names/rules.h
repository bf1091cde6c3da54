/* query/tree/names/rules.h: what a build or a run makes up in a name, as tables of regular
 * expressions. tests/unit/names.c runs every row's example. */
#ifndef PDB_QUERY_TREE_NAMES_RULES_H
#define PDB_QUERY_TREE_NAMES_RULES_H

#include "db/base/hash.h"

struct pdb_name_rule {
    const char *example, *result; /* of all the tables together */
    /* The pattern is tried only on names that may hold one of these. Bars separate them, and 0
     * stands for any digit. */
    const char *clues;
    const char *pattern;
    const char *replacement; /* as `rename` takes it; NULL for nothing */
};

/* Each ends with a zeroed row. */

/* For any name. All that match are applied, in order. */
extern const struct pdb_name_rule pdb_name_rules[];
/* The same for the outermost frame of a stack, where collapsers put the process. */
extern const struct pdb_name_rule pdb_root_rules[];
/* The same for a source file's path. */
extern const struct pdb_name_rule pdb_path_rules[];
/* For names that hold their place, after a colon or a blank. The first that matches is used: its
 * group 1 is the file, and group 2, which starts ":LINE", is replaced. */
extern const struct pdb_name_rule pdb_place_rules[];

#endif
