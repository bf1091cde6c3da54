/* db/model/types.h: what the name and unit of a sample type imply. */
#ifndef PDB_MODEL_TYPES_H
#define PDB_MODEL_TYPES_H

#include "db/model/profile.h"

/* Nanoseconds in one `unit` ("microseconds", "ms", "second"), or 0 if it is no unit of time. */
int64_t pdb_unit_nanoseconds(struct pdb_str unit);

/* Whether the type measures a level (inuse_space, goroutine) rather than an amount of work. */
bool pdb_is_gauge(struct pdb_str name);

/* The family of a profile that has these types, in order, by Pyroscope's rule. `display_names` is
 * a client's own name for each type (empty where it has none), or NULL for Pyroscope's defaults.
 * The result is a constant or one of the names. */
struct pdb_str pdb_family_of(const struct pdb_str *names, const struct pdb_str *display_names,
                             size_t count);

/* The type of a lone column, with its family and kind. A time unit becomes nanoseconds: the
 * caller multiplies the values by pdb_unit_nanoseconds(unit). The strings are borrowed. */
struct pdb_type pdb_type_of(struct pdb_str name, struct pdb_str unit);

#endif
