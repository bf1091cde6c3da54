/* query/tree/names/functions.h: which of a query's frames are one function, and what it is called.
 * That takes all of them: `render` is `render (cart.js)` only if there is another `render`. */
#ifndef PDB_QUERY_TREE_NAMES_FUNCTIONS_H
#define PDB_QUERY_TREE_NAMES_FUNCTIONS_H

#include "db/base/hash.h"
#include "db/model/profile.h"

struct pdb_functions; /* one thread at a time */

/* With `raw`, names stay as they are stored. */
struct pdb_functions *pdb_functions_new(struct pdb_arena *arena, bool raw);
/* Gives the number of the frame's *spelling*: its name and its file. A frame
 * with no file and line gets those that its name holds. */
uint32_t pdb_functions_add(struct pdb_functions *functions, struct pdb_frame *frame, bool root);

/* By spelling, zeroed: for the caller to mark the sides of a diff that have each, as in files.h.
 * NULL if no name depends on that. */
uint8_t *pdb_functions_sides(struct pdb_functions *functions);
/* Once all are added: by spelling, its function's id in `names`, which grows in `arena`. Sides that
 * are `lone` profiles are each of one build. */
const uint32_t *pdb_functions_settle(struct pdb_functions *functions, bool lone,
                                     struct pdb_arena *arena, struct pdb_intern *names);

/* After that: a frame's file and module, as they are in any build. */
struct pdb_str pdb_functions_file(struct pdb_functions *functions, struct pdb_str file);
struct pdb_str pdb_functions_module(struct pdb_functions *functions, struct pdb_str module);

#endif
