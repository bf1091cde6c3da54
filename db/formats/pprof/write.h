/* db/formats/pprof/write.h: a profile to pprof. */
#ifndef PDB_FORMATS_PPROF_WRITE_H
#define PDB_FORMATS_PPROF_WRITE_H

#include "db/model/profile.h"

/* Appends the profile as a pprof message. */
void pdb_write_pprof(const struct pdb_profile *profile, bool gzip, struct pdb_buf *out);

#endif
