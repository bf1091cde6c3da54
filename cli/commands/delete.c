#include "cli/commands/upkeep.h"
#include "cli/common/args.h"
#include "cli/common/io.h"
#include "cli/common/report.h"
#include "db/base/hash.h"
#include "db/lmdb/upkeep/remove.h"
#include "db/text/json_write.h"
#include "db/text/units.h"
#include "db/text/utf8.h"
#include "grammar/print.h"

enum { SERVICES_SHOWN = 10 };

static const struct cli_option options[] = {
    {"yes", NULL, "remove them; without it they are only counted"},
    {0},
};

struct plan {
    struct pdb_selector selector;
    PDB_VEC(struct pdb_id) ids;
    int64_t oldest, newest;
    size_t bytes;
    struct pdb_strs services;
};

static enum pdb_status make_plan(struct pdb_arena *arena, struct pdb_store *store,
                                 struct plan *plan, struct pdb_error *err)
{
    struct pdb_arena *reading = pdb_arena_child(arena);
    struct pdb_txn *snapshot;
    struct pdb_entries entries;
    struct pdb_intern services = {0};
    PDB_TRY(pdb_snapshot(reading, store, &snapshot, err));
    PDB_TRY(cli_select_whole(reading, snapshot, &plan->selector, true, &entries, err));
    plan->oldest = entries.count ? entries.at[0].time : PDB_NO_TIME;
    for (size_t i = 0; i < entries.count; i++) {
        const struct pdb_entry *entry = &entries.at[i];
        struct pdb_str service = pdb_labels_get(&entry->series->labels, PDB_STR("service"));
        PDB_PUSH(arena, plan->ids, entry->id);
        plan->newest = entry->time;
        plan->bytes += entry->blob.head_size + entry->blob.body_size;
        if (service.len)
            pdb_intern(arena, &services, service);
    }
    plan->services = services.keys;
    pdb_strs_sort_unique(&plan->services);
    pdb_arena_free(reading);
    return PDB_OK;
}

static void put_json(struct pdb_buf *out, const struct plan *plan, size_t removed)
{
    pdb_buf_text(out, "{\"selector\": ");
    pdb_put_json_string(out, pdb_selector_text(out->arena, &plan->selector));
    pdb_buf_printf(out, ", \"profiles\": %zu, \"deleted\": %zu, \"sample_bytes\": %zu",
                   plan->ids.count, removed, plan->bytes);
    cli_put_json_span(out, plan->oldest, plan->newest);
    pdb_buf_text(out, ", \"services\": [");
    for (size_t i = 0; i < plan->services.count; i++) {
        pdb_buf_text(out, i ? ", " : "");
        pdb_put_json_string(out, plan->services.at[i]);
    }
    pdb_buf_text(out, "]}\n");
}

static void put_text(struct pdb_buf *out, const struct plan *plan, bool confirmed, size_t removed)
{
    struct pdb_arena *arena = out->arena;
    pdb_buf_printf(out, "%s %s", confirmed ? "deleted" : "would delete",
                   pdb_plural(arena, confirmed ? removed : plan->ids.count, "profile").ptr);
    if (!plan->ids.count) {
        pdb_buf_text(out, ": nothing matches\n");
        return;
    }
    pdb_buf_printf(out, " (%s of samples) from %s to %s", cli_bytes_text(arena, plan->bytes),
                   pdb_time_text(arena, pdb_time_floor(plan->oldest, PDB_SECOND)).ptr,
                   pdb_time_text(arena, pdb_time_floor(plan->newest, PDB_SECOND)).ptr);
    for (size_t i = 0; i < PDB_MIN(plan->services.count, (size_t)SERVICES_SHOWN); i++) {
        pdb_buf_text(out, i ? ", " : ", of ");
        pdb_put_printable(out, plan->services.at[i]);
    }
    if (plan->services.count > SERVICES_SHOWN)
        pdb_buf_printf(out, " and %zu more", plan->services.count - SERVICES_SHOWN);
    pdb_buf_text(out, confirmed ? "\n" : "\nnothing was removed; add --yes to go ahead\n");
}

/* A delete in parts has failed. The database itself says what is left. */
static enum pdb_status say_what_is_left(struct pdb_arena *arena, struct pdb_store *store,
                                        const struct plan *plan, size_t removed,
                                        struct pdb_error *err)
{
    struct plan left = {plan->selector};
    struct pdb_error ignored;
    if (make_plan(arena, store, &left, &ignored) == PDB_OK && left.ids.count)
        pdb_error_prefix(err, "%zu are left, from %s to %s, for the same command to delete",
                         left.ids.count, pdb_time_text(arena, left.oldest).ptr,
                         pdb_time_text(arena, left.newest).ptr);
    return pdb_error_prefix(err, "only the oldest %zu of %zu profiles were deleted", removed,
                            plan->ids.count);
}

static enum pdb_status carry_out(struct pdb_arena *arena, struct pdb_store *store,
                                 const struct plan *plan, size_t *removed, struct pdb_error *err)
{
    bool lacked_room;
    enum pdb_status status =
        pdb_store_delete_at_once(store, plan->ids.at, plan->ids.count, removed, &lacked_room, err);
    if (!lacked_room || plan->ids.count == 1)
        return status;
    cli_warn("there is no room to delete all at once, so the oldest go first; if this is "
             "interrupted, the same command deletes the rest");
    status = pdb_store_delete(store, plan->ids.at, plan->ids.count, removed, err);
    if (status == PDB_OK)
        return PDB_OK;
    return *removed ? say_what_is_left(arena, store, plan, *removed, err)
                    : pdb_error_prefix(err, "nothing was deleted");
}

static enum pdb_status run(struct cli_call *call, struct pdb_error *err)
{
    bool json = cli_report_is_json(call), confirmed = cli_flag(call, "yes");
    struct pdb_buf out = {.arena = call->arena};
    struct pdb_store *store;
    struct plan plan = {0};
    size_t removed = 0;
    PDB_TRY(cli_read_selector(call, call->operands.at[0], &plan.selector, err));
    PDB_TRY(cli_open_store(call, confirmed ? PDB_OPEN_WRITE : PDB_OPEN_READ, &store, err));
    PDB_TRY(make_plan(call->arena, store, &plan, err));
    if (confirmed && plan.ids.count)
        PDB_TRY(carry_out(call->arena, store, &plan, &removed, err));
    if (json)
        put_json(&out, &plan, removed);
    else
        put_text(&out, &plan, confirmed, removed);
    PDB_TRY(cli_print(pdb_buf_view(&out), err));
    if (removed && pdb_store_roll_up(store, pdb_now(), NULL, err) != PDB_OK)
        cli_warn("the roll-ups were not rebuilt, which changes no answer: %s", err->message);
    return PDB_OK;
}

const struct cli_command cli_delete_command = {
    .name = "delete",
    .operands = "SELECTOR",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "remove the profiles that a selector picks",
    .description =
        "Reports what the selector picks and, with --yes, removes it. It works on "
        "whole profiles: a selector that picks only some of a profile's samples or types is "
        "refused.\n"
        "Later profiles reuse the space; compact gives it back to the file system.",
    .examples = "profdb delete '{timestamp<now-30d}'\n"
                "profdb delete '{service=\"shop\", arm=\"moved\"}' --yes",
    .options = {options, cli_report_options, cli_selector_options},
    .run = run,
};
