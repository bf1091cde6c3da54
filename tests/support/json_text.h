/* tests/support/json_text.h: JSON that is readable inside a C string. */
#ifndef PDB_TESTS_JSON_TEXT_H
#define PDB_TESTS_JSON_TEXT_H

#include "tests/support/unit.h"

/* `text` with a double quote for each single one. */
static inline struct pdb_str json_of(const char *text)
{
    struct pdb_buf json = {.arena = arena};
    for (; *text; text++)
        pdb_buf_char(&json, *text == '\'' ? '"' : *text);
    return pdb_buf_view(&json);
}

#endif
