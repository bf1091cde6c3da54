/* db/formats/otlp/json.h: a request in JSON, as protobuf. */
#ifndef PDB_FORMATS_OTLP_JSON_H
#define PDB_FORMATS_OTLP_JSON_H

#include "db/base/str.h"

/* The result passes otlp_check(). Unknown keys are left out. */
enum pdb_status otlp_from_json(struct pdb_arena *arena, struct pdb_str text, size_t max_depth,
                               struct pdb_str *out, struct pdb_error *err);

#endif
