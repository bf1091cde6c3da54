/* cli/shell/history.h: the history file: one input a line. Shells append, so several can share it.
 * A file that cannot be read or written only means that nothing is remembered. */
#ifndef CLI_SHELL_HISTORY_H
#define CLI_SHELL_HISTORY_H

#include "db/base/str.h"

enum { HISTORY_LINES = 2000 };

/* The latest lines, oldest first. A file that has grown to twice as many is cut down to them. */
struct pdb_strs history_load(struct pdb_arena *arena);
void history_append(struct pdb_arena *arena, struct pdb_str line);

#endif
