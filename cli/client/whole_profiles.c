#include "cli/client/whole_profiles.h"

#include "query/whole.h"

static enum pdb_status select_whole(struct pdb_arena *arena, struct pdb_store *store,
                                    const struct pdb_selector *selector, bool removing,
                                    struct cli_listener listener, struct pdb_whole *out,
                                    struct pdb_error *err)
{
    enum pdb_status status = pdb_select_whole(arena, store, selector, removing, out, err);
    for (size_t i = 0; i < out->warnings.count; i++)
        listener.warn(listener.context, out->warnings.at[i]);
    return status;
}

/* A delete in parts has failed. The database itself says what is left. */
static enum pdb_status say_what_is_left(struct pdb_arena *arena, struct pdb_store *store,
                                        const struct pdb_selector *selector, size_t planned,
                                        size_t removed, struct pdb_error *err)
{
    struct pdb_whole left;
    struct pdb_error ignored;
    if (!removed)
        return pdb_error_prefix(err, "nothing was deleted");
    if (pdb_select_whole(arena, store, selector, true, &left, &ignored) == PDB_OK && left.profiles)
        pdb_error_prefix(err, "%zu are left, from %s to %s, for the same command to delete",
                         left.profiles, pdb_time_text(arena, left.oldest).ptr,
                         pdb_time_text(arena, left.newest).ptr);
    return pdb_error_prefix(err, "only the oldest %zu of %zu profiles were deleted", removed,
                            planned);
}

enum pdb_status cli_remove_from(struct pdb_store *store, struct pdb_arena *arena,
                                const struct pdb_selector *selector, bool confirmed,
                                struct cli_listener listener, struct cli_removal *out,
                                struct pdb_error *err)
{
    struct pdb_whole plan;
    struct pdb_removed removed = {0};
    enum pdb_status status = PDB_OK;
    PDB_TRY(select_whole(arena, store, selector, true, listener, &plan, err));
    if (confirmed && plan.profiles)
        status = store->ops->remove(arena, store, &plan.subset, false, &removed, err);
    if (removed.lacked_room && plan.profiles > 1) {
        listener.warn(listener.context,
                      PDB_STR("there is no room to delete all at once, so the oldest go first; if "
                              "this is interrupted, the same command deletes the rest"));
        status = store->ops->remove(arena, store, &plan.subset, true, &removed, err);
        if (status != PDB_OK)
            return say_what_is_left(arena, store, selector, plan.profiles, removed.profiles, err);
    }
    *out = (struct cli_removal){plan.profiles, removed.profiles, plan.bytes,
                                plan.oldest,   plan.newest,      plan.services};
    return status;
}

enum pdb_status cli_export_from(struct pdb_store *store, struct pdb_arena *arena,
                                const struct pdb_selector *selector, struct cli_listener listener,
                                struct pdb_export *export, struct pdb_error *err)
{
    struct pdb_whole chosen;
    if (selector && select_whole(arena, store, selector, false, listener, &chosen, err) != PDB_OK)
        return err->status == PDB_CORRUPT
                   ? pdb_error_prefix(err, "only an export with no selector can go on")
                   : err->status;
    return pdb_export(arena, store, selector ? &chosen.subset : NULL, export, err);
}
