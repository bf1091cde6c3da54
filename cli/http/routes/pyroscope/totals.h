/* cli/http/routes/pyroscope/totals.h: a selection as Pyroscope's series. There a profile's labels,
 * a sample's labels and the parts of its type are all alike, and each mix of them is a series. */
#ifndef PDB_HTTP_ROUTES_PYROSCOPE_TOTALS_H
#define PDB_HTTP_ROUTES_PYROSCOPE_TOTALS_H

#include "cli/http/server/request.h"
#include "db/lmdb/write.h"

/* What one profile adds to one series. */
struct pyroscope_total {
    int64_t time; /* in milliseconds */
    struct pdb_id profile;
    uint32_t series;
    double value;
};

struct pyroscope_totals {
    PDB_VEC(struct pdb_labels) series; /* under the names that clients see */
    PDB_VEC(struct pyroscope_total) totals;
};

/* The series of the type that `selector` names, told apart by the labels in `names` alone. */
enum pdb_status pyroscope_sum_series(struct http_request *request,
                                     const struct pdb_selector *selector,
                                     const struct pdb_strs *names, struct pyroscope_totals *out,
                                     struct pdb_error *err);
/* The series of every type, with no totals. With no `names`, every label counts. */
enum pdb_status pyroscope_list_series(struct http_request *request,
                                      const struct pdb_selector *selector,
                                      const struct pdb_strs *names, struct pyroscope_totals *out,
                                      struct pdb_error *err);

/* When the first and the last profile of the request's tenants start. If they have none, oldest >
 * newest. */
struct pyroscope_span {
    int64_t oldest, newest;
};

enum pdb_status pyroscope_time_span(struct http_request *request, struct pyroscope_span *out,
                                    struct pdb_error *err);

#endif
