/* db/formats/common/text.h: what the readers of line-by-line text share. */
#ifndef PDB_FORMATS_COMMON_TEXT_H
#define PDB_FORMATS_COMMON_TEXT_H

#include "db/formats/common/reader.h"
#include "db/text/number.h"

static inline bool pdb_is_blank(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* Whether the bytes start as text does: with next to no control characters. */
bool pdb_is_text(struct pdb_str head);
/* Whether the text starts `{"`, blanks aside. A folded line may start with a brace too. */
bool pdb_opens_json_object(struct pdb_str text);

/* Enough of the input to tell its format, cut at the end of a line if it is text. Also finds out
 * how lines end. A head of PDB_LONGEST_HEAD bytes may stop inside a line. */
enum { PDB_LONGEST_HEAD = 64 << 20 };
enum pdb_status pdb_peek_head(struct pdb_input *input, struct pdb_str *head, struct pdb_error *err);
/* Takes the next line off the front of a head; false at its end. */
bool pdb_text_next_line(const struct pdb_input *input, struct pdb_str *rest, struct pdb_str *line);
/* Without blanks at its end, or the marks that joining files leaves at its start. */
struct pdb_str pdb_line_content(struct pdb_str line);
/* Whether a line, trimmed, is empty or a `#` comment. */
bool pdb_line_is_idle(struct pdb_str line);

/* Takes the first `size` bytes of a head, with a note if they hold more than comments. */
void pdb_text_skip_title(struct pdb_read *read, struct pdb_str head, size_t size);

/* Lines of one kind that the user should hear of. */
struct pdb_line_tally {
    size_t count, first;
};

/* Counts the line that was last read. */
void pdb_tally_line(const struct pdb_read *read, struct pdb_line_tally *tally);
/* Adds a note if there were any. */
void pdb_note_lines(struct pdb_read *read, struct pdb_line_tally tally, const char *what);

/* The start of a line, quoted and safe to show. */
const char *pdb_text_quote(struct pdb_arena *arena, struct pdb_str line);

#endif
