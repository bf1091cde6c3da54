/* db/formats/pprof/counters.h: Go writes the same types in three ways, and says nothing of which. A
 * snapshot counts from the start of the process. An agent subtracts one snapshot from the next, and
 * leaves the gauges alone. `?seconds=N` subtracts the gauges too. */
#ifndef PDB_FORMATS_PPROF_COUNTERS_H
#define PDB_FORMATS_PPROF_COUNTERS_H

#include "db/formats/common/reader.h"

/* Marks a snapshot, and renames the gauges of a difference. `described` says that the file is our
 * own output, whose comments have settled both. Go starts a difference with its types, and agents
 * do not. */
void pdb_find_counters(struct pdb_read *read, bool described, bool types_first);
/* For a profile of which every value is a difference. */
void pdb_rename_subtracted_gauges(struct pdb_builder *builder);

#endif
