/* db/text/utf8.h: strings of any bytes, as text that is safe to show. */
#ifndef PDB_TEXT_UTF8_H
#define PDB_TEXT_UTF8_H

#include "db/base/str.h"

/* What a byte that is no part of valid UTF-8 decodes as. */
#define PDB_BAD_BYTE UINT32_MAX

/* Decodes the character at `*at`, which is below `text.len`, and steps past it. */
uint32_t pdb_utf8_next(struct pdb_str text, size_t *at);
/* Appends a character as UTF-8. */
void pdb_put_character(struct pdb_buf *buf, uint32_t character);
/* False for bad bytes, and for characters that act on a terminal or reorder the text around them.
 */
bool pdb_is_printable(uint32_t character);

/* Appends `text`, with what is not printable spelt out: \n, \x1b, \xff, \u202e. */
void pdb_put_printable(struct pdb_buf *buf, struct pdb_str text);
/* The same; it is `text` itself where nothing needs spelling out. */
struct pdb_str pdb_printable(struct pdb_arena *arena, struct pdb_str text);

/* The terminal columns that printable text fills. */
size_t pdb_text_width(struct pdb_str text);
/* The longest start, or end, of printable text that fits in `width` columns. */
struct pdb_str pdb_text_head(struct pdb_str text, size_t width);
struct pdb_str pdb_text_tail(struct pdb_str text, size_t width);

#endif
