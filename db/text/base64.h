/* db/text/base64.h: bytes as text, for JSON and for Basic authentication. */
#ifndef PDB_TEXT_BASE64_H
#define PDB_TEXT_BASE64_H

#include "db/base/str.h"

void pdb_put_base64(struct pdb_buf *buf, struct pdb_str bytes);
/* Takes the standard and the URL alphabets, with or without padding. */
bool pdb_base64_decode(struct pdb_arena *arena, struct pdb_str text, struct pdb_str *bytes);

#endif
