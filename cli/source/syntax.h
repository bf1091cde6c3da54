/* cli/source/syntax.h: what can be told of a program's lines in any language, with no parser: by
 * names, brackets and indentation. */
#ifndef CLI_SOURCE_SYNTAX_H
#define CLI_SOURCE_SYNTAX_H

#include "db/base/str.h"

size_t cli_indent_of(struct pdb_str line);
bool cli_is_name_character(char c);
/* Takes the next name or number off the front of `*rest`. */
bool cli_next_word(struct pdb_str *rest, struct pdb_str *word);
bool cli_has_word(struct pdb_str line, struct pdb_str word);
/* Whether it is a name that the program chose, and no number or common keyword. */
bool cli_is_own_name(struct pdb_str word);

/* What a function's definition calls it: "Price" of main.(*Cart).Price, or of Cart::Price(int)
 * const. Empty for one that has no name there, such as main.run.func1. */
struct pdb_str cli_short_name(struct pdb_str name);

/* A line without comments and needless blanks; empty if it is no code. */
struct cli_code {
    struct pdb_str exact;
    struct pdb_str bare;  /* and with its strings emptied */
    struct pdb_str shape; /* and with one letter for each name that is not called */
};

/* `path` tells how comments start, and whether indentation has a meaning. */
struct cli_code cli_code_of(struct pdb_arena *arena, struct pdb_str path, struct pdb_str line);

#endif
