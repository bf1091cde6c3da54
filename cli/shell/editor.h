/* cli/shell/editor.h: reading lines from a terminal, with editing, history and Tab. */
#ifndef CLI_SHELL_EDITOR_H
#define CLI_SHELL_EDITOR_H

#include "cli/shell/shell.h"

struct editor;

/* It is closed with the call's arena. */
enum pdb_status editor_open(struct shell *shell, struct editor **out, struct pdb_error *err);
/* With its line end, and valid until the next call. NULL after Ctrl-D or Ctrl-C. */
const char *editor_read(struct editor *editor, const char *prompt);
/* Adds one line to the history, and to its file at once. */
void editor_remember(struct editor *editor, struct pdb_str line);

#endif
