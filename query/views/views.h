/* query/views/views.h: each view fills the rows of its query's result. */
#ifndef PDB_VIEWS_VIEWS_H
#define PDB_VIEWS_VIEWS_H

#include "query/plan/query.h"

/* From loaded samples. `limit` 0 means all. */
enum pdb_status pdb_view_top(struct pdb_query *query, const struct pdb_dataset *data, size_t limit,
                             struct pdb_error *err);
enum pdb_status pdb_view_neighbours(struct pdb_query *query, const struct pdb_dataset *data,
                                    struct pdb_error *err);
/* For `source` it adds `start_line`; and in a diff, the baseline's own file and lines. */
enum pdb_status pdb_view_lines(struct pdb_query *query, const struct pdb_dataset *data,
                               struct pdb_error *err);
/* The evidence for `commits`: the lines of each suspect (suspects.h), as for `source`, with the
 * suspect's `callee`, `growth`, `credit` and `strength`. */
enum pdb_status pdb_view_suspects(struct pdb_query *query, const struct pdb_dataset *lines,
                                  const struct pdb_dataset *functions, struct pdb_error *err);
/* Whether the view applies the last stage itself: `invert` costs far less when it can trim. */
bool pdb_tree_inverts(const struct pdb_query *query);
enum pdb_status pdb_view_tree(struct pdb_query *query, const struct pdb_dataset *data,
                              struct pdb_error *err);
enum pdb_status pdb_view_unnamed(struct pdb_query *query, const struct pdb_dataset *data,
                                 struct pdb_error *err);

/* These load what they need, if anything. */
enum pdb_status pdb_view_sum(struct pdb_query *query, struct pdb_error *err);
enum pdb_status pdb_view_series(struct pdb_query *query, struct pdb_error *err);
enum pdb_status pdb_view_changes(struct pdb_query *query, struct pdb_error *err);
enum pdb_status pdb_view_regressions(struct pdb_query *query, struct pdb_error *err);
enum pdb_status pdb_view_profiles(struct pdb_query *query, struct pdb_error *err);
enum pdb_status pdb_view_types(struct pdb_query *query, struct pdb_error *err);
enum pdb_status pdb_view_labels(struct pdb_query *query, struct pdb_error *err);
enum pdb_status pdb_view_values(struct pdb_query *query, struct pdb_error *err);

#endif
