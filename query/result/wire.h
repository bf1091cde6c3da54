/* query/result/wire.h: a result as JSON that reads back to the same result, so that a client can
 * render what a server has worked out. The JSON for users is in render/. */
#ifndef PDB_QUERY_RESULT_WIRE_H
#define PDB_QUERY_RESULT_WIRE_H

#include "db/text/codec.h"
#include "query/result/result.h"

void pdb_code_result(struct pdb_codec *codec, const char *key, struct pdb_result *result);
void pdb_code_shape(struct pdb_codec *codec, const char *key, enum pdb_shape *shape);

#endif
