/* db/formats/unsupported.h: files that we know but do not read, each with the way to a readable
 * one.
 */
#ifndef PDB_FORMATS_UNSUPPORTED_H
#define PDB_FORMATS_UNSUPPORTED_H

#include "db/base/str.h"

/* PDB_OK unless the input that starts with `head` is one of them. Then it is PDB_BAD_INPUT if the
 * file was meant as a profile, and PDB_NOT_PROFILE if it could lie in any folder. */
enum pdb_status pdb_refuse_unsupported(struct pdb_str head, struct pdb_error *err);

#endif
