/* grammar/source.h: the text of a query, and where in it an error lies. */
#ifndef PDB_GRAMMAR_SOURCE_H
#define PDB_GRAMMAR_SOURCE_H

#include "db/base/str.h"

/* Most callers need only `{.text = text}`. */
struct pdb_source {
    const char *name; /* a file's or an argument's, shown before the line number; may be NULL */
    struct pdb_str text;
    size_t base; /* added to the offsets of spans and errors */
};

/* For a statement made from several texts, as in `profdb diff BASE NEW STAGES`: a source whose
 * offsets follow those of `before`, so that an error, even the engine's, tells which it lies in. */
struct pdb_source pdb_source_after(const struct pdb_source *before, const char *name,
                                   struct pdb_str text);

struct pdb_position {
    const struct pdb_source *source; /* NULL if the error has no place */
    size_t line, column;             /* from 1, the column in characters; 0 if it has no place */
};

struct pdb_position pdb_error_position(const struct pdb_error *err,
                                       const struct pdb_source *sources, size_t count);

/* The error for a person to read, with no newline at its end; only the message if it has no place.
 * Control characters in the excerpt are replaced, and a long line is cut around the caret.
 *
 *     NAME:1:13: expected 'self' or 'total', found the end of the query
 *       cpu | top by
 *                   ^
 */
struct pdb_str pdb_error_text(struct pdb_arena *arena, const struct pdb_error *err,
                              const struct pdb_source *sources, size_t count);

#endif
