#include "db/store/store.h"

enum pdb_status pdb_store_notes(struct pdb_arena *arena, struct pdb_store *store,
                                struct pdb_notes *out, struct pdb_error *err)
{
    struct pdb_arena *holder = pdb_arena_child(arena);
    struct pdb_snapshot *snapshot;
    PDB_TRY(pdb_snapshot(holder, store, &snapshot, err));
    enum pdb_status status = snapshot->ops->notes(arena, snapshot, out, err);
    pdb_arena_free(holder);
    return status;
}
