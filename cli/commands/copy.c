/* A copy keeps no record of how far it has got. It lists the source and asks the destination what
 * it lacks, so a second run is right whatever has happened to either. */
#include "cli/client/destination.h"
#include "cli/client/local.h"
#include "cli/commands/upkeep.h"
#include "cli/common/io.h"
#include "cli/common/progress.h"
#include "cli/common/read_options.h"
#include "cli/common/report.h"
#include "db/base/parallel.h"
#include "db/formats/format.h"
#include "db/text/units.h"
#include "db/text/utf8.h"

/* A batch is written at so many profiles, or at pdb_batch_bytes(). */
enum { BATCH_PROFILES = 1024, GATHERED_PROFILES = 8192 };

struct copy {
    struct pdb_export export;
    struct pdb_arena *arena;
    struct cli_client *source, *destination;
    struct pdb_read_options read;

    PDB_VEC(struct pdb_prepared *) batch;
    PDB_VEC(struct pdb_arena *) holders; /* of those */
    size_t batch_bytes;

    size_t passed_over, taken;                /* before their samples were read; and the others */
    size_t copied, duplicates, builds, notes; /* written */
    struct cli_progress bar;
};

static enum pdb_status pass_over_held(void *context, struct pdb_listing listing,
                                      struct pdb_error *err)
{
    struct copy *copy = context;
    struct pdb_arena *scratch = pdb_arena_child(copy->arena);
    for (size_t i = 0; i < listing.count; i += CLI_MOST_LISTED, pdb_arena_reset(scratch)) {
        struct pdb_listing part = {listing.at + i, PDB_MIN(listing.count - i, CLI_MOST_LISTED)};
        PDB_TRY(copy->destination->ops->holds(copy->destination, scratch, part, err));
    }
    for (size_t i = 0; i < listing.count; i++)
        copy->passed_over += listing.at[i].held;
    pdb_arena_free(scratch);
    return PDB_OK;
}

static enum pdb_status write_batch(struct copy *copy, struct pdb_error *err)
{
    struct cli_client *client = copy->destination;
    if (copy->batch.count)
        PDB_TRY(client->ops->write(client, copy->batch.at, copy->batch.count, err));
    for (size_t i = 0; i < copy->batch.count; i++) {
        copy->duplicates += copy->batch.at[i]->duplicate;
        copy->copied += !copy->batch.at[i]->duplicate;
        pdb_arena_free(copy->holders.at[i]);
    }
    copy->batch.count = copy->holders.count = copy->batch_bytes = 0;
    return PDB_OK;
}

static enum pdb_status add_to_batch(struct copy *copy, const struct pdb_exported *file,
                                    struct pdb_error *err)
{
    int64_t every = copy->destination->write_every;
    PDB_PUSH(copy->arena, copy->batch, file->prepared);
    PDB_PUSH(copy->arena, copy->holders, file->arena);
    copy->batch_bytes += pdb_arena_size(file->arena);
    copy->taken++;
    size_t due = copy->export.total - PDB_MIN(copy->passed_over, copy->export.total);
    cli_progress_show(&copy->bar, copy->taken, due, (double)copy->taken / (double)PDB_MAX(due, 1));
    bool full = copy->batch_bytes >= pdb_batch_bytes(every) ||
                copy->batch.count >= (every ? GATHERED_PROFILES : BATCH_PROFILES);
    return full ? write_batch(copy, err) : PDB_OK;
}

struct decoding {
    struct copy *copy;
    struct pdb_exported files[PDB_MAX_WORKERS];
};

/* Those from a server are pprof. */
static enum pdb_status decode(void *context, size_t index, size_t worker, struct pdb_error *err)
{
    static const struct pdb_origin origin = {.time = PDB_NO_TIME};
    struct decoding *decoding = context;
    struct pdb_exported *file = &decoding->files[index];
    (void)worker;
    if (file->prepared)
        return PDB_OK;
    struct pdb_arena *arena = file->arena = pdb_arena_child(decoding->copy->arena);
    struct pdb_profile *profile = PDB_NEW(arena, struct pdb_profile);
    file->prepared = PDB_NEW(arena, struct pdb_prepared);
    if (pdb_read_memory(arena, pdb_str_copy(arena, file->pprof), &decoding->copy->read, profile,
                        err) ||
        pdb_prepare(arena, profile, &origin, file->prepared, err))
        return pdb_error_prefix(err, "profile %s", file->id.ptr);
    return PDB_OK;
}

static enum pdb_status take(struct pdb_export *export, const struct pdb_exported *files,
                            size_t count, struct pdb_error *err)
{
    struct decoding decoding = {(struct copy *)export};
    for (size_t first = 0; first < count; first += PDB_COUNT(decoding.files)) {
        size_t some = PDB_MIN(count - first, PDB_COUNT(decoding.files));
        memcpy(decoding.files, files + first, some * sizeof *files);
        PDB_TRY(pdb_parallel(some, decode, &decoding, err));
        for (size_t i = 0; i < some; i++)
            PDB_TRY(add_to_batch(decoding.copy, &decoding.files[i], err));
    }
    return PDB_OK;
}

static enum pdb_status copy_symbols(struct copy *copy, struct pdb_error *err)
{
    struct cli_client *from = copy->source, *to = copy->destination;
    struct pdb_arena *arena = copy->arena, *scratch = pdb_arena_child(arena);
    struct pdb_strs builds = {0};
    if (from->ops->builds(from, arena, &builds, err) != PDB_OK)
        return cli_list_damage(arena, &copy->export.damage, "added symbols", err);
    for (size_t i = 0; i < builds.count; i++, pdb_arena_reset(scratch)) {
        struct pdb_symbol_table table = {0};
        bool changed = false;
        if (from->ops->symbols(from, scratch, builds.at[i], &table, err) != PDB_OK)
            PDB_TRY(cli_list_damage(arena, &copy->export.damage, "added symbols", err));
        else if (table.build_id.len)
            PDB_TRY(to->ops->set_symbols(to, table.build_id, &table, &changed, err));
        copy->builds += changed;
    }
    return PDB_OK;
}

/* A note that the destination has stays, as its own server may have brought it up to date. */
static enum pdb_status copy_notes(struct copy *copy, struct pdb_error *err)
{
    struct pdb_store *store = cli_local_store(copy->destination);
    struct pdb_notes notes, there;
    struct pdb_intern keys = {0};
    if (pdb_store_notes(copy->arena, cli_local_store(copy->source), &notes, err) != PDB_OK)
        return cli_list_damage(copy->arena, &copy->export.damage, "notes", err);
    PDB_TRY(pdb_store_notes(copy->arena, store, &there, err));
    for (size_t i = 0; i < there.count; i++)
        pdb_intern(copy->arena, &keys, there.at[i].key);
    for (size_t i = 0; i < notes.count; i++) {
        if (pdb_intern_find(&keys, notes.at[i].key) != PDB_NONE)
            continue;
        PDB_TRY(store->ops->set_note(store, notes.at[i], err));
        copy->notes++;
    }
    return PDB_OK;
}

static enum pdb_status copy_all(struct copy *copy, struct pdb_error *err)
{
    struct cli_client *from = copy->source, *to = copy->destination;
    PDB_TRY(from->ops->export(from, copy->arena, NULL, cli_warnings_shown, &copy->export, err));
    PDB_TRY(write_batch(copy, err));
    PDB_TRY(copy_symbols(copy, err));
    if (!from->remote && !to->remote)
        PDB_TRY(copy_notes(copy, err));
    return to->ops->roll_up(to, err);
}

static struct pdb_str report(const struct copy *copy, bool json)
{
    struct pdb_arena *arena = copy->arena;
    struct pdb_buf out = {.arena = arena};
    size_t there = copy->passed_over + copy->duplicates;
    if (json)
        pdb_buf_printf(
            &out, "{\"profiles\": %zu, \"already_there\": %zu, \"builds\": %zu, \"notes\": %zu",
            copy->copied, there, copy->builds, copy->notes);
    cli_put_damage(&out, &copy->export.damage, json);
    if (json)
        pdb_buf_text(&out, "}\n");
    else
        pdb_buf_printf(&out, "copied %s%s%s to %s; %s %s already there\n",
                       pdb_plural(arena, copy->copied, "profile").ptr,
                       copy->builds ? " and the symbols of " : "",
                       copy->builds ? pdb_plural(arena, copy->builds, "build").ptr : "",
                       pdb_printable(arena, pdb_str_of(copy->destination->name)).ptr,
                       pdb_count_text(arena, there).ptr, there == 1 ? "was" : "were");
    return pdb_buf_view(&out);
}

static enum pdb_status run(struct cli_call *call, struct pdb_error *err)
{
    bool json = cli_report_is_json(call);
    struct copy copy = {
        .export = {.take = take, .may_prepare = true, .sieve = {pass_over_held, &copy}},
        .arena = call->arena,
        .bar = cli_progress_start("profiles")};
    PDB_TRY(cli_read_options(call, &copy.read, err));
    copy.read.format = "pprof";
    PDB_TRY(cli_connect_both(call, call->operands.at[0], &copy.source, &copy.destination, err));
    enum pdb_status status = copy_all(&copy, err);
    cli_progress_clear(&copy.bar);
    if (status != PDB_OK && copy.copied)
        return pdb_error_prefix(err, "stopped after %s, which the next run will not copy again",
                                pdb_plural(call->arena, copy.copied, "profile").ptr);
    PDB_TRY(status);
    PDB_TRY(cli_print(report(&copy, json), err));
    if (!copy.export.damage.count)
        return PDB_OK;
    return pdb_fail(err, PDB_CORRUPT, "the database %s is damaged: what is whole was copied",
                    copy.source->name);
}

const struct cli_command cli_copy_command = {
    .name = "copy",
    .operands = "DEST",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "copy the database into another, of any kind",
    .description =
        "Copies the profiles and symbols of --db into DEST: a folder, or the URL of a server or of "
        "ClickHouse. It creates DEST if there is none, and removes nothing from either.\n"
        "Only what DEST lacks is read and sent. So run it again to finish a copy that was cut "
        "short, or to bring what is new.\n"
        "From a damaged database it copies what is whole and names the rest, and the exit status "
        "is 1.\n"
        "One server's token or password is never sent to another. Where there are two, DEST takes "
        "$PROFDB_DEST_TOKEN, or $PROFDB_DEST_CLICKHOUSE_USER and $PROFDB_DEST_CLICKHOUSE_PASSWORD.",
    .examples = "profdb copy elsewhere\n"
                "profdb --db elsewhere stats",
    .options = {cli_report_options, cli_destination_options, cli_limit_options},
    .run = run,
};
