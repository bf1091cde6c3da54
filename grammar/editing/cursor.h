/* grammar/editing/cursor.h: what the language allows at the end of a text that is still being
 * typed. query/complete.c fills in the names that only the data knows. */
#ifndef PDB_GRAMMAR_EDITING_CURSOR_H
#define PDB_GRAMMAR_EDITING_CURSOR_H

#include "grammar/literal.h"
#include "grammar/parse.h"

enum pdb_slot {
    PDB_SLOT_NONE,
    PDB_SLOT_SELECTOR, /* a type or a `let` name */
    PDB_SLOT_PATH,
    PDB_SLOT_PARAMETER,
    PDB_SLOT_VERB,
    PDB_SLOT_MATCHER, /* a label, or a built-in */
    PDB_SLOT_LABEL,
    PDB_SLOT_VALUE,
    PDB_SLOT_FUNCTION,
};

struct pdb_cursor {
    enum pdb_slot slot;
    struct pdb_strs keywords; /* which fit too */

    size_t from; /* where the unfinished word starts: past its quote, or a list's last bar */
    struct pdb_str typed; /* that word, decoded */
    char quote;           /* the open one, or 0 */
    enum pdb_quoting quoting;
    bool in_regex; /* a name put here needs its punctuation escaped */

    struct pdb_str label;   /* for VALUE */
    struct pdb_scope scope; /* with the text's own `let` names */
    /* What has been typed of the selector that the cursor is in, or else of the statement. */
    bool has_statement;
    struct pdb_statement statement;
};

struct pdb_cursor pdb_cursor_after(struct pdb_arena *arena, const struct pdb_scope *scope,
                                   struct pdb_str text);

#endif
