/* cli/http/routes/pyroscope/totals.h: a selection as Pyroscope's series. There a profile's labels,
 * a sample's labels and the parts of its type are all alike, and each mix of them is a series. */
#ifndef PDB_HTTP_ROUTES_PYROSCOPE_TOTALS_H
#define PDB_HTTP_ROUTES_PYROSCOPE_TOTALS_H

#include "cli/http/server/request.h"
#include "query/points.h"

/* What some profiles of one step add to one series. Times are in milliseconds. */
struct pyroscope_total {
    uint32_t series;
    size_t profiles;
    double value;
    /* Of the largest of them: */
    struct pdb_id profile;
    int64_t time;
    double largest;
};

struct pyroscope_totals {
    PDB_VEC(struct pdb_labels) series; /* under the names that clients see */
    PDB_VEC(struct pyroscope_total) totals;
};

/* The series of the type that `selector` names, told apart by the labels in `names` alone. Steps
 * are of `step` milliseconds, and one of them starts at `start`. */
enum pdb_status pyroscope_sum_series(struct http_request *request,
                                     const struct pdb_selector *selector,
                                     const struct pdb_strs *names, int64_t start, int64_t step,
                                     struct pyroscope_totals *out, struct pdb_error *err);
/* The series of every type, with no totals. With no `names`, every label counts. */
enum pdb_status pyroscope_list_series(struct http_request *request,
                                      const struct pdb_selector *selector,
                                      const struct pdb_strs *names, struct pyroscope_totals *out,
                                      struct pdb_error *err);

#endif
