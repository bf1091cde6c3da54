/* cli/ab/ini_value.h: what a value in an INI file means, as people type it. */
#ifndef CLI_AB_INI_VALUE_H
#define CLI_AB_INI_VALUE_H

#include "db/base/str.h"

enum cli_value_kind {
    CLI_VALUE_TEXT,    /* one line, less a comment after it and quotes around it */
    CLI_VALUE_LINES,   /* the same for each of several lines */
    CLI_VALUE_PATTERN, /* as TEXT, but a comment's sign needs a blank on both sides */
    CLI_VALUE_SCRIPT,  /* as it stands: sh has its own comments and quotes */
};

/* `raw` runs from the key's `=` to the end of the last line that continues it. Lines are trimmed,
 * and those that are blank or comments are left out. */
enum pdb_status cli_ini_value(struct pdb_arena *arena, struct pdb_str raw, enum cli_value_kind kind,
                              const char **out, struct pdb_error *err);

/* If `text` starts with a quotation, takes that off its front and gives what is inside. */
bool cli_take_quoted(struct pdb_str *text, struct pdb_str *inside);
/* Whether a quotation mark stands anywhere in it. An apostrophe counts only at either end. */
bool cli_has_quote(struct pdb_str text);

#endif
