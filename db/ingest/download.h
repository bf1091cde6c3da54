/* db/ingest/download.h: the profile at a URL. */
#ifndef PDB_INGEST_DOWNLOAD_H
#define PDB_INGEST_DOWNLOAD_H

#include "db/base/stop.h"
#include "db/formats/format.h"

/* As pdb_read_fd(). A URL under /debug/pprof/ is a running process, so its address becomes the
 * label `instance`, by which that process's counters are subtracted. */
enum pdb_status pdb_read_url(struct pdb_arena *arena, const char *url,
                             const struct pdb_read_options *options, const struct pdb_stop *stop,
                             struct pdb_profile *out, struct pdb_error *err);

#endif
