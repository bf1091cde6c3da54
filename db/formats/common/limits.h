/* db/formats/common/limits.h: the default limits, and the refusal for each. */
#ifndef PDB_FORMATS_COMMON_LIMITS_H
#define PDB_FORMATS_COMMON_LIMITS_H

#include "db/formats/common/options.h"

/* `limits` with a default in place of each 0. */
struct pdb_limits pdb_limits_filled(struct pdb_limits limits);

/* Each is PDB_LIMIT, with a message that names the limit and the flag that raises it. */
enum pdb_status pdb_past_size(size_t limit, struct pdb_error *err);
enum pdb_status pdb_past_depth(size_t limit, struct pdb_error *err);
enum pdb_status pdb_past_name(size_t limit, struct pdb_error *err);
enum pdb_status pdb_past_labels(size_t limit, struct pdb_error *err);

#endif
