/* db/formats/json/cpuprofile.h: for formats that hold V8's CPU profiles. */
#ifndef PDB_FORMATS_JSON_CPUPROFILE_H
#define PDB_FORMATS_JSON_CPUPROFILE_H

#include "db/formats/json/json_profile.h"

/* Adds the samples of one such profile, with these labels, to the types `samples` and `wall`. */
enum pdb_status pdb_add_cpuprofile(struct pdb_read *read, const struct pdb_json *root,
                                   uint32_t label_set, struct pdb_error *err);

#endif
