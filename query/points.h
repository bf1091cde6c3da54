/* query/points.h: totals by label and by a grid of the caller's own, for protocols that cannot be
 * put as a statement. Profiles count as they are stored: nothing is averaged, added or set aside.
 */
#ifndef PDB_QUERY_POINTS_H
#define PDB_QUERY_POINTS_H

#include "db/store/store.h"
#include "grammar/ast.h"

struct pdb_point_request {
    const struct pdb_selector *selector;
    struct pdb_split split;
    /* Whether a stored label, of profiles or of samples, tells points apart. */
    bool (*splits)(const void *context, struct pdb_str label);
    const void *context;
    bool every_type;  /* a point for each type that the selector allows, with no totals */
    size_t most_sets; /* if not 0, it may give up once it has met more sets of labels */
};

struct pdb_point {
    const struct pdb_type *type;
    const struct pdb_labels *labels; /* one pointer for equal labels */
    struct pdb_total total;
};

struct pdb_points {
    struct pdb_point *at; /* in no order */
    size_t count, capacity;
    size_t sets;
};

enum pdb_status pdb_find_points(struct pdb_arena *arena, struct pdb_store *store,
                                const struct pdb_point_request *request, struct pdb_points *out,
                                struct pdb_error *err);

/* When the first and the last selected profile start. If there is none, oldest > newest. */
struct pdb_time_span {
    int64_t oldest, newest;
};

enum pdb_status pdb_find_time_span(struct pdb_arena *arena, struct pdb_store *store,
                                   const struct pdb_selector *selector, struct pdb_time_span *out,
                                   struct pdb_error *err);

#endif
