#include "cli/client/whole_profiles.h"

#include "db/base/hash.h"
#include "db/lmdb/upkeep/remove.h"
#include "grammar/print.h"
#include "query/select/advice.h"
#include "query/select/whole_profiles.h"

static enum pdb_status select_whole(struct pdb_arena *arena, struct pdb_txn *snapshot,
                                    const struct pdb_selector *selector, bool removing,
                                    struct cli_listener listener, struct pdb_entries *out,
                                    struct pdb_error *err)
{
    struct pdb_selection selection;
    PDB_TRY(pdb_select(arena, snapshot, selector, NULL, &selection, err));
    for (size_t i = 0; i < selector->matchers.count; i++) {
        struct pdb_label_advice advice;
        PDB_TRY(pdb_advise_on_label(&selection, 1, selector->matchers.at[i].label, &advice, err));
        if (removing && advice.mistyped && selection.profiles.count)
            return pdb_fail(
                err, PDB_BAD_QUERY, "%.*s As written, %s spares no profile, so nothing was removed",
                PDB_FMT(advice.warning), pdb_matcher_text(arena, &selector->matchers.at[i]).ptr);
        if (advice.warning.len)
            listener.warn(listener.context, advice.warning);
    }
    return pdb_whole_profiles(&selection, out, err);
}

struct plan {
    struct pdb_store *store;
    const struct pdb_selector *selector;
    struct cli_listener listener;
    PDB_VEC(struct pdb_id) ids;
    struct cli_removal found;
};

static enum pdb_status make_plan(struct pdb_arena *arena, struct plan *plan, struct pdb_error *err)
{
    struct pdb_arena *reading = pdb_arena_child(arena);
    struct cli_removal *found = &plan->found;
    struct pdb_txn *snapshot;
    struct pdb_entries entries = {0};
    struct pdb_intern services = {0};
    PDB_TRY(pdb_snapshot(reading, plan->store, &snapshot, err));
    PDB_TRY(select_whole(reading, snapshot, plan->selector, true, plan->listener, &entries, err));
    found->profiles = entries.count;
    found->oldest = found->newest = entries.count ? entries.at[0].time : PDB_NO_TIME;
    for (size_t i = 0; i < entries.count; i++) {
        const struct pdb_entry *entry = &entries.at[i];
        struct pdb_str service = pdb_labels_get(&entry->series->labels, PDB_STR("service"));
        PDB_PUSH(arena, plan->ids, entry->id);
        found->newest = entry->time;
        found->bytes += entry->blob.head_size + entry->blob.body_size;
        if (service.len)
            pdb_intern(arena, &services, service);
    }
    found->services = services.keys;
    pdb_strs_sort_unique(&found->services);
    pdb_arena_free(reading);
    return PDB_OK;
}

/* A delete in parts has failed. The database itself says what is left. */
static enum pdb_status say_what_is_left(struct pdb_arena *arena, const struct plan *plan,
                                        struct pdb_error *err)
{
    struct plan left = {plan->store, plan->selector, plan->listener};
    struct pdb_error ignored;
    if (make_plan(arena, &left, &ignored) == PDB_OK && left.found.profiles)
        pdb_error_prefix(err, "%zu are left, from %s to %s, for the same command to delete",
                         left.found.profiles, pdb_time_text(arena, left.found.oldest).ptr,
                         pdb_time_text(arena, left.found.newest).ptr);
    return pdb_error_prefix(err, "only the oldest %zu of %zu profiles were deleted",
                            plan->found.removed, plan->found.profiles);
}

static enum pdb_status carry_out(struct pdb_arena *arena, struct plan *plan, struct pdb_error *err)
{
    size_t *removed = &plan->found.removed;
    bool lacked_room;
    enum pdb_status status = pdb_store_delete_at_once(plan->store, plan->ids.at, plan->ids.count,
                                                      removed, &lacked_room, err);
    if (!lacked_room || plan->ids.count == 1)
        return status;
    plan->listener.warn(plan->listener.context,
                        PDB_STR("there is no room to delete all at once, so the oldest go first; "
                                "if this is interrupted, the same command deletes the rest"));
    if (pdb_store_delete(plan->store, plan->ids.at, plan->ids.count, removed, err) == PDB_OK)
        return PDB_OK;
    return *removed ? say_what_is_left(arena, plan, err)
                    : pdb_error_prefix(err, "nothing was deleted");
}

enum pdb_status cli_remove_from(struct pdb_store *store, struct pdb_arena *arena,
                                const struct pdb_selector *selector, bool confirmed,
                                struct cli_listener listener, struct cli_removal *out,
                                struct pdb_error *err)
{
    struct plan plan = {store, selector, listener};
    PDB_TRY(make_plan(arena, &plan, err));
    if (confirmed && plan.found.profiles)
        PDB_TRY(carry_out(arena, &plan, err));
    *out = plan.found;
    return PDB_OK;
}

enum pdb_status cli_export_from(struct pdb_store *store, struct pdb_arena *arena,
                                const struct pdb_selector *selector, struct cli_listener listener,
                                struct pdb_export *export, struct pdb_error *err)
{
    struct pdb_arena *reading = pdb_arena_child(arena);
    struct pdb_txn *snapshot;
    struct pdb_entries chosen;
    PDB_TRY(pdb_snapshot(reading, store, &snapshot, err));
    if (selector && select_whole(reading, snapshot, selector, false, listener, &chosen, err))
        return err->status == PDB_CORRUPT
                   ? pdb_error_prefix(err, "only an export with no selector can go on")
                   : err->status;
    PDB_TRY(pdb_export(arena, snapshot, selector ? &chosen : NULL, export, err));
    pdb_arena_free(reading); /* the caller's output may block, and a snapshot pins space */
    return PDB_OK;
}
