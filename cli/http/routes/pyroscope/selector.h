/* cli/http/routes/pyroscope/selector.h: Pyroscope's selectors, type IDs and ranges, as our
 * selector. Its syntax is Prometheus's, where `=` is literal, so our own parser would misread it.
 */
#ifndef PDB_HTTP_ROUTES_PYROSCOPE_SELECTOR_H
#define PDB_HTTP_ROUTES_PYROSCOPE_SELECTOR_H

#include "db/model/profile.h"
#include "grammar/ast.h"

/* Each adds to `selector`, and fails with PDB_BAD_QUERY. */

/* `{a="x", b=~"y"}`. The empty string adds nothing. */
enum pdb_status pyroscope_add_matchers(struct pdb_arena *arena, struct pdb_selector *selector,
                                       struct pdb_str text, struct pdb_error *err);
/* "name:sample_type:sample_unit:period_type:period_unit". */
enum pdb_status pyroscope_add_type(struct pdb_arena *arena, struct pdb_selector *selector,
                                   struct pdb_str id, struct pdb_error *err);
/* The stored label must be one of `values`. Adds nothing if there are none. */
void pyroscope_add_choice(struct pdb_arena *arena, struct pdb_selector *selector, const char *label,
                          char *const *values, size_t count);

/* In milliseconds, both ends included. */
enum pdb_status pyroscope_check_range(int64_t start, int64_t end, struct pdb_error *err);
void pyroscope_set_range(struct pdb_selector *selector, int64_t start, int64_t end);

/* The parts of an ID. They point into it, and are empty where it has too few. */
struct pdb_type pyroscope_type_of(struct pdb_str id);

#endif
