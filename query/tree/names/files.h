/* query/tree/names/files.h: the source files of a query's frames. Two checkouts keep one file under
 * two paths, and one program has many files called index.js. */
#ifndef PDB_QUERY_TREE_NAMES_FILES_H
#define PDB_QUERY_TREE_NAMES_FILES_H

#include "db/base/str.h"

/* A set of the sides of a diff. */
enum { PDB_ON_BASELINE = 1, PDB_ON_NEW = 2, PDB_ON_BOTH = 3 };

struct pdb_source_file {
    struct pdb_str path;
    bool scopes_names;
    bool absolute; /* as it came */
    uint8_t sides;
    struct pdb_str in_checkout; /* the end of `path` that is the same wherever it ran */
};

/* The last `count` parts of a path, or all of it. */
struct pdb_str pdb_path_tail(struct pdb_str path, size_t count);
bool pdb_is_absolute(struct pdb_str path);

/* Sets `in_checkout`. The outermost folder that holds one of the files is taken for a checkout, and
 * a file's own folder always counts. */
void pdb_find_checkouts(struct pdb_arena *scratch, struct pdb_source_file *files, size_t count);

/* A file that only the baseline has and one that only the new side has are the same if their paths
 * end alike, and no other's ends as much like them. That end becomes the path of both. It
 * spoils `sides`. */
void pdb_pair_files(struct pdb_arena *scratch, struct pdb_source_file *files, size_t count);

/* Whether two functions of one name can be told apart by such a file. */
bool pdb_file_scopes_names(struct pdb_str path);

#endif
