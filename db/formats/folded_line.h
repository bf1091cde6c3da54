/* db/formats/folded_line.h: one line of folded stacks, `root;child;leaf 12`. */
#ifndef PDB_FORMATS_FOLDED_LINE_H
#define PDB_FORMATS_FOLDED_LINE_H

#include "db/base/str.h"

struct pdb_count {
    bool whole;
    int64_t integer;
    long double real;
};

/* Takes the count off the end of a trimmed line. */
bool pdb_take_count(struct pdb_str *line, struct pdb_count *count);
/* Whether `separator` stands between two frames. A sentence puts a blank after its semicolons, and
 * code ends a line with one. */
bool pdb_joins_frames(struct pdb_str stack, char separator);
/* Whether one frame calls another. */
bool pdb_is_deep(struct pdb_str stack);

#endif
