/* query/stats/replicates/lore.h: what the names of threads and functions say about them. */
#ifndef PDB_QUERY_STATS_REPLICATES_LORE_H
#define PDB_QUERY_STATS_REPLICATES_LORE_H

#include "db/model/labels.h"

/* Whether the label's values name threads or processors, among which a scheduler deals out work. */
bool pdb_is_thread_label(struct pdb_str label);

/* The pool that a thread belongs to: its name, with `N` for each number. It is empty for a
 * runtime's own threads, whose work follows from the code and not from the requests. */
struct pdb_str pdb_thread_pool(struct pdb_arena *arena, struct pdb_str name);

/* Whether the function locks, allocates or waits on behalf of its caller. */
bool pdb_is_runtime(struct pdb_str function);

/* Whether the function repeats a benchmark until its time is up. */
bool pdb_is_timed_loop(struct pdb_str function);

/* Whether one function's name could be an edit of the other's. */
bool pdb_names_are_alike(struct pdb_str a, struct pdb_str b);

#endif
