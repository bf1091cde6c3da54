/* query/select/types.h: which types a selection holds. */
#ifndef PDB_QUERY_SELECT_TYPES_H
#define PDB_QUERY_SELECT_TYPES_H

#include "query/select/select.h"
#include "query/select/type_names.h"

struct pdb_type_count {
    const struct pdb_type *type;
    size_t profiles;
};

struct pdb_type_counts {
    struct pdb_type_count *at;
    size_t count, capacity;
};

/* Adds the types that the selection would merge or, with `all`, every type that it allows.
 * The list is left sorted. */
void pdb_count_types(const struct pdb_selection *selection, bool all, struct pdb_type_counts *out);
/* The shortest spelling that tells type `index` from the others. */
struct pdb_str pdb_type_spelling(struct pdb_arena *arena, const struct pdb_type_counts *types,
                                 size_t index);
/* All of their spellings, with commas. */
struct pdb_str pdb_type_choices(struct pdb_arena *arena, const struct pdb_type_counts *types);

#endif
