/* cli/http/routes/wire/base64.h: for Basic authentication, and for bytes in Connect's JSON. */
#ifndef PDB_HTTP_ROUTES_WIRE_BASE64_H
#define PDB_HTTP_ROUTES_WIRE_BASE64_H

#include "db/base/str.h"

void base64_put(struct pdb_buf *buf, struct pdb_str bytes);
/* Takes the standard and the URL alphabets, with or without padding. */
bool base64_decode(struct pdb_arena *arena, struct pdb_str text, struct pdb_str *bytes);

#endif
