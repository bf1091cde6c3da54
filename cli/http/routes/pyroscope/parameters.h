/* cli/http/routes/pyroscope/parameters.h: the forms that names and times take in Pyroscope's URLs.
 */
#ifndef PDB_HTTP_ROUTES_PYROSCOPE_PARAMETERS_H
#define PDB_HTTP_ROUTES_PYROSCOPE_PARAMETERS_H

#include "cli/http/server/request.h"

/* On the labels of one upload. */
enum { PYROSCOPE_MAX_LABELS = 256 };

/* Splits "app.cpu{region=eu,pod=a}". The results point into `text`. */
enum pdb_status pyroscope_parse_name(struct pdb_arena *arena, struct pdb_str text,
                                     struct pdb_str *app, struct pdb_labels *labels,
                                     struct pdb_error *err);

/* Unix seconds, milliseconds, microseconds or nanoseconds, YYYYMMDD, or "now-1h". `*out` is left
 * alone if the parameter is missing. */
enum pdb_status pyroscope_time_parameter(const struct http_request *request, const char *name,
                                         int64_t *out, struct pdb_error *err);

#endif
