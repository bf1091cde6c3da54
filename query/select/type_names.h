/* query/select/type_names.h: how a selector names a type. */
#ifndef PDB_QUERY_SELECT_TYPE_NAMES_H
#define PDB_QUERY_SELECT_TYPE_NAMES_H

#include "db/model/profile.h"
#include "grammar/ast.h"

/* "delay", "mutex:delay", "mutex:delay:nanoseconds", or Pyroscope's five parts. */
bool pdb_type_is_called(const struct pdb_type *type, struct pdb_str text);
bool pdb_names_type(const struct pdb_selector *selector);

#endif
