/* db/formats/folded/line.h: one line of folded stacks, `root;child;leaf 12`. */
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
/* Whether one frame calls another. A sentence puts a blank after its semicolons, and code ends a
 * line with one. */
bool pdb_is_deep(struct pdb_str stack);
/* Of a trimmed line, blank ones too. A thread's name can start with #, so "#1;main 5" is a stack.
 */
bool pdb_folded_is_comment(struct pdb_str line);
/* Whether a line, less its count, is in a spreadsheet's quotes or has tabs for semicolons. It would
 * read as a stack, but as the wrong one. */
bool pdb_folded_has_cells(struct pdb_str stack);
/* Whether the text starts as py-spy's frame for a process does: process 7:"python job.py" */
bool pdb_opens_command_line(struct pdb_str text);

#endif
