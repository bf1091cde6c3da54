/* query/views/totals.h: what `each` needs of `series`. The views themselves are in views.h. */
#ifndef PDB_VIEWS_TOTALS_H
#define PDB_VIEWS_TOTALS_H

#include "query/plan/query.h"

/* For a settled query: the step that it names, or else one that suits its profiles. The view uses
 * it unless the result has a step already. */
int64_t pdb_series_step(const struct pdb_query *query);

#endif
