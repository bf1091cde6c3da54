/* query/stats/threads.h: what the name of a thread says about the work that it does. */
#ifndef PDB_STATS_THREADS_H
#define PDB_STATS_THREADS_H

#include "db/base/labels.h"

/* Whether the label's values name threads or processors, among which a scheduler deals out work. */
bool pdb_is_thread_label(struct pdb_str label);

/* The pool that a thread belongs to: its name, with `N` for each number. It is empty for a
 * runtime's own threads, whose work follows from the code and not from the requests. */
struct pdb_str pdb_thread_pool(struct pdb_arena *arena, struct pdb_str name);

#endif
