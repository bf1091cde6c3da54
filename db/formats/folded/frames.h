/* db/formats/folded/frames.h: splits a folded stack. The format has no escape for a semicolon, so
 * one is part of a name only where the name's own syntax needs it:
 *
 *     Lshop/Cart;::add    add(Lshop/Item;I)V    <[u8; 32] as Hash>::hash    process 7:"sh -c a;b"
 */
#ifndef PDB_FORMATS_FOLDED_FRAMES_H
#define PDB_FORMATS_FOLDED_FRAMES_H

#include "db/base/str.h"

/* Sets `names` to the first `most`, trimmed, root first. Empty ones are left out. */
void pdb_folded_split(struct pdb_arena *arena, struct pdb_str stack, size_t most,
                      struct pdb_strs *names);
/* The same, at every semicolon and with nothing trimmed. */
void pdb_folded_split_plainly(struct pdb_arena *arena, struct pdb_str stack, size_t most,
                              struct pdb_strs *names);
/* Whether the line stops inside one of py-spy's command lines, which can hold a newline. `inside`
 * says that the line above did. */
bool pdb_folded_runs_on(struct pdb_str line, bool inside);

#endif
