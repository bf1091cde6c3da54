/* query/tree/pattern.h: patterns for frames: an unanchored regex, or a frame's whole name as it is.
 */
#ifndef PDB_QUERY_TREE_PATTERN_H
#define PDB_QUERY_TREE_PATTERN_H

#include "db/text/regex.h"
#include "grammar/ast.h"

struct pdb_frame_pattern {
    struct pdb_str text;
    struct pdb_span span;
    struct pdb_regex *regex;  /* NULL if the text is no regex */
    struct pdb_error problem; /* why not; it counts only if no frame has that name */
    bool tried, matched;      /* on any frame so far */
    size_t growth;            /* what its `rename` has taken of the allowance, in all parts */
};

void pdb_frame_pattern_init(struct pdb_arena *arena, struct pdb_str text, struct pdb_span span,
                            struct pdb_frame_pattern *out);
enum pdb_status pdb_frame_pattern_match(struct pdb_frame_pattern *pattern, struct pdb_str name,
                                        bool *matched, struct pdb_error *err);
/* Appends `name` with its matches replaced. */
enum pdb_status pdb_frame_pattern_replace(struct pdb_frame_pattern *pattern, struct pdb_str name,
                                          struct pdb_str replacement, struct pdb_buf *out,
                                          struct pdb_error *err);
/* After its last use: an error or a warning if it never matched. */
enum pdb_status pdb_frame_pattern_finish(struct pdb_arena *arena,
                                         const struct pdb_frame_pattern *pattern,
                                         struct pdb_strs *warnings, struct pdb_error *err);

#endif
