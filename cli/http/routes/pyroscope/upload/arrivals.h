/* cli/http/routes/pyroscope/upload/arrivals.h: the last step of every upload, which settles its
 * time.
 *
 * One that states no time is filed under the time of its arrival. The same one again is a retry if
 * it comes within a minute, and a new capture if it comes later. */
#ifndef PDB_HTTP_ROUTES_PYROSCOPE_UPLOAD_ARRIVALS_H
#define PDB_HTTP_ROUTES_PYROSCOPE_UPLOAD_ARRIVALS_H

#include "cli/http/server/writer.h"

struct pyroscope_arrivals *pyroscope_arrivals_new(struct pdb_arena *arena);

/* As http_batch_add(). It gives the samples' labels their stored names too. */
enum pdb_status pyroscope_batch_add(struct http_request *request, struct http_batch *batch,
                                    struct pdb_profile *profile, struct pdb_origin origin,
                                    struct pdb_error *err);

#endif
