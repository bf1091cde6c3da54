/* db/model/wire.h: the parts of a profile as JSON, both ways. */
#ifndef PDB_MODEL_WIRE_H
#define PDB_MODEL_WIRE_H

#include "db/model/profile.h"
#include "db/text/codec.h"

void pdb_code_labels(struct pdb_codec *codec, const char *key, struct pdb_labels *labels);
void pdb_code_type(struct pdb_codec *codec, const char *key, struct pdb_type *type);
void pdb_code_frame(struct pdb_codec *codec, const char *key, struct pdb_frame *frame);

#endif
