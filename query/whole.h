/* query/whole.h: selections of whole profiles, for deleting or exporting them. */
#ifndef PDB_QUERY_WHOLE_H
#define PDB_QUERY_WHOLE_H

#include "db/store/store.h"
#include "grammar/ast.h"

struct pdb_whole {
    struct pdb_subset subset; /* for a store's `read` or `remove`; it outlives the snapshot */
    size_t profiles, bytes;
    int64_t oldest, newest;   /* PDB_NO_TIME if there is none */
    struct pdb_strs services; /* sorted */
    struct pdb_strs warnings; /* set even if the call fails */
};

/* Fails with PDB_BAD_QUERY if the selector leaves out some of a profile's samples or types. A type
 * and its count, such as `cpu` and `samples`, go together. When `removing`, it also refuses a label
 * that seems mistyped and so spares nothing. The calling thread must hold no snapshot. */
enum pdb_status pdb_select_whole(struct pdb_arena *arena, struct pdb_store *store,
                                 const struct pdb_selector *selector, bool removing,
                                 struct pdb_whole *out, struct pdb_error *err);

#endif
