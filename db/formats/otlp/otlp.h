/* db/formats/otlp/otlp.h: OpenTelemetry's request to export profiles, from protocol 1.10 on. It
 * holds many profiles, each of one type, so it is no row of the table of formats. */
#ifndef PDB_FORMATS_OTLP_OTLP_H
#define PDB_FORMATS_OTLP_OTLP_H

#include "db/formats/common/options.h"

struct pdb_otlp {
    PDB_VEC(struct pdb_profile) profiles;
    size_t rejected;         /* profiles that cannot be read, though the request can */
    struct pdb_error reason; /* for the first of those, with its place */
};

/* `bytes` are not compressed, and `out` borrows nothing from them. `limits.size` bounds the memory
 * and the time of the whole request. Fails with PDB_LIMIT, or with PDB_BAD_INPUT if it is malformed
 * or has an older layout. */
enum pdb_status pdb_read_otlp(struct pdb_arena *arena, struct pdb_str bytes, bool json,
                              struct pdb_limits limits, struct pdb_otlp *out,
                              struct pdb_error *err);

#endif
