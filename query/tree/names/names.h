/* query/tree/names/names.h: display names, which stay the same between builds and runs. This is
 * what can be told from one name alone; names/functions.h tells functions apart by their files. */
#ifndef PDB_QUERY_TREE_NAMES_NAMES_H
#define PDB_QUERY_TREE_NAMES_NAMES_H

#include "db/base/str.h"

/* A name, and the place that it holds, as "split (text.py:1090)" does. */
struct pdb_name {
    struct pdb_str text;      /* empty only if the raw name is */
    size_t file_at, file_len; /* in `text`, with nothing made up; 0 long if it has none */
    struct pdb_str file;      /* as it came */
    int32_t line;             /* or 0 */
    bool anonymous;           /* `text` has ":*" in place of the line */
};

struct pdb_cleaner; /* one thread at a time; it and its results live as long as its arena */

struct pdb_cleaner *pdb_cleaner_new(struct pdb_arena *arena);
/* Demangles `raw` and removes hashes, lambda numbers, addresses, lines and the like. A `root` is
 * the outermost frame of its stack. The result may point into `raw`. */
struct pdb_name pdb_clean(struct pdb_cleaner *cleaner, struct pdb_str raw, bool root);
/* Without the folders of a release or an installation. */
struct pdb_str pdb_clean_path(struct pdb_cleaner *cleaner, struct pdb_str path);

/* For a name or two. Safe on any thread. */
struct pdb_str pdb_clean_name(struct pdb_arena *arena, struct pdb_str raw);

/* Whether a profiler puts this below a function to stand for the function's own cost. */
bool pdb_is_self_marker(struct pdb_str name);

#endif
