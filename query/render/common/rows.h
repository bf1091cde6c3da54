/* query/render/common/rows.h: reading the rows of a result as call trees, and as changes. */
#ifndef PDB_QUERY_RENDER_COMMON_ROWS_H
#define PDB_QUERY_RENDER_COMMON_ROWS_H

#include "query/result/result.h"

/* The text of a cell; empty if it is null, or `field` is NULL. */
struct pdb_str pdb_cell_text(const struct pdb_field *field, size_t row);
/* The same, by the field's name. */
struct pdb_str pdb_text_in(const struct pdb_result *result, const char *name, size_t row);

/* The rows of `tree`: one tree, or one for each part. Arrays are by row. */
struct pdb_outline {
    const struct pdb_result *result;
    size_t sides;
    const struct pdb_field *name, *other, *self[PDB_SIDES], *total[PDB_SIDES];
    const struct pdb_field *each; /* or NULL */
    uint32_t *parent;             /* a row; PDB_NONE for a root */
    uint32_t *depth;
    uint32_t *end; /* the row after its last descendant, so its next sibling if it has one */
};

/* Any other view is PDB_BAD_QUERY, in a message that names `format`. */
enum pdb_status pdb_outline_of(struct pdb_arena *arena, const struct pdb_result *result,
                               const char *format, struct pdb_outline *out, struct pdb_error *err);
/* The part that a root belongs to, or NULL without `each`. */
const struct pdb_part *pdb_outline_part(const struct pdb_outline *outline, size_t root);
/* The size to draw each row at: never less than its children's sum, whatever the signs. In a diff
 * it is both sides added, as compared, so that a path which came or went has a size. */
double *pdb_outline_weights(struct pdb_arena *arena, const struct pdb_outline *outline);

/* What a row of a diff is shown as. */
enum pdb_mark {
    PDB_MARK_NONE,
    PDB_MARK_GREW,
    PDB_MARK_SHRANK,
    PDB_MARK_NEW,
    PDB_MARK_GONE,
    PDB_MARK_MOVED,
};

struct pdb_marker {
    const struct pdb_field *change, *delta, *relative, *q, *values[PDB_SIDES];
    bool tested; /* some row of the range was */
    bool raw;    /* a difference is marked even if it is within noise */
};

/* For rows [from, to) of a diff that has `delta`. */
struct pdb_marker pdb_marker_of(const struct pdb_result *result, size_t from, size_t to,
                                bool mark_noise);
/* A side's cost as it was compared, so that the two differ by `delta`: the new side is scaled, and
 * under `within` both are reweighted. */
double pdb_compared_cost(const struct pdb_marker *marker, size_t side, size_t row);
enum pdb_mark pdb_mark_of(const struct pdb_marker *marker, size_t row);
/* NEW or GONE if only one side has any cost there, noise or not; otherwise NONE. */
enum pdb_mark pdb_one_sided_mark(const struct pdb_marker *marker, size_t row);

#endif
