/* db/text/nearest.h: "did you mean". Start as `{.word = typed}` and offer each known name. */
#ifndef PDB_TEXT_NEAREST_H
#define PDB_TEXT_NEAREST_H

#include "db/base/str.h"

struct pdb_nearest {
    struct pdb_str word;
    struct pdb_str best; /* empty while nothing has been offered */
    size_t distance;     /* edits from `word` to `best`; letter case is free, a swap counts once */
};

void pdb_nearest_offer(struct pdb_nearest *nearest, struct pdb_str name);
/* Whether `best` is near enough to be what was meant. */
bool pdb_nearest_is_close(const struct pdb_nearest *nearest);

#endif
