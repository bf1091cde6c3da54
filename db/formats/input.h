/* db/formats/input.h: the bytes of one file, taken whole or a line at a time. Compression and
 * UTF-16 are undone on the way. An input lives as long as the arena that it was opened in. */
#ifndef PDB_FORMATS_INPUT_H
#define PDB_FORMATS_INPUT_H

#include "db/base/str.h"

struct pdb_input;

/* Everything not yet taken. Past the size limit it is PDB_LIMIT. */
enum pdb_status pdb_input_all(struct pdb_input *input, struct pdb_str *bytes,
                              struct pdb_error *err);

#endif
