#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/commands/upkeep.h"
#include "cli/common/io.h"
#include "cli/common/progress.h"
#include "db/base/folders.h"
#include "db/base/parallel.h"
#include "db/ingest/symbol_files.h"
#include "db/text/units.h"
#include "db/text/utf8.h"

struct saving {
    struct pdb_export export;
    struct pdb_arena *scratch; /* of one batch */
    const char *folder;
    const struct pdb_exported *batch;
    size_t profiles, builds, bytes; /* written */
    struct cli_progress bar;
};

/* A file appears only when it is whole. */
static enum pdb_status write_file(struct pdb_arena *arena, const char *path, struct pdb_str bytes,
                                  struct pdb_error *err)
{
    char *temporary = (char *)pdb_format(arena, "%s.XXXXXX", path).ptr;
    int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0)
        return pdb_fail_errno(err, "cannot write %s", path);
    size_t done = 0;
    for (ssize_t count = 0; done < bytes.len && count >= 0; done += (size_t)PDB_MAX(count, 0))
        count = TEMP_FAILURE_RETRY(write(fd, bytes.ptr + done, bytes.len - done));
    if (close(fd) == 0 && done == bytes.len && rename(temporary, path) == 0)
        return PDB_OK;
    pdb_fail_errno(err, "cannot write %s", path);
    unlink(temporary);
    return PDB_IO;
}

static enum pdb_status save_one(void *context, size_t index, size_t worker, struct pdb_error *err)
{
    const struct saving *saving = context;
    const struct pdb_exported *file = &saving->batch[index];
    struct pdb_arena *arena = pdb_arena_child(saving->scratch);
    (void)worker;
    const char *time = pdb_time_text(arena, file->time).ptr; /* 2026-01-02T07:31:00Z */
    const char *folder = pdb_format(arena, "%s/%.10s", saving->folder, time).ptr;
    struct pdb_str path = pdb_format(arena, "%s/%.2s%.2s%.2s-%s.pb.gz", folder, time + 11,
                                     time + 14, time + 17, file->id.ptr);
    PDB_TRY(pdb_make_folders(arena, folder, err));
    enum pdb_status status = write_file(arena, path.ptr, file->pprof, err);
    pdb_arena_free(arena);
    return status;
}

static enum pdb_status save(struct pdb_export *export, const struct pdb_exported *files,
                            size_t count, struct pdb_error *err)
{
    struct saving *saving = (struct saving *)export;
    pdb_arena_reset(saving->scratch);
    saving->batch = files;
    if (!saving->profiles) /* so that an error names this, and not the folder of a day */
        PDB_TRY(pdb_make_folders(saving->scratch, saving->folder, err));
    PDB_TRY(pdb_parallel(count, save_one, saving, err));
    saving->profiles += count;
    for (size_t i = 0; i < count; i++)
        saving->bytes += files[i].pprof.len;
    cli_progress_show(&saving->bar, export->done, export->total,
                      (double)export->done / (double)export->total);
    return PDB_OK;
}

static enum pdb_status save_table(struct saving *saving, const struct pdb_symbol_table *table,
                                  struct pdb_error *err)
{
    struct pdb_arena *arena = saving->scratch;
    struct pdb_str bytes = pdb_symbols_encode(arena, table),
                   id = pdb_str_copy(arena, table->build_id);
    if (id.len > NAME_MAX / 2 ||
        strspn(id.ptr, "0123456789abcdef") < id.len) /* Go's have slashes */
        id = pdb_format(arena, "%016" PRIx64, pdb_hash(id, 0));
    const char *folder = pdb_format(arena, "%s/symbols", saving->folder).ptr;
    PDB_TRY(pdb_make_folders(arena, folder, err));
    saving->builds++;
    saving->bytes += bytes.len;
    return write_file(arena, pdb_format(arena, "%s/%s" PDB_SYMBOLS_SUFFIX, folder, id.ptr).ptr,
                      bytes, err);
}

/* All of them, or those that the chosen profiles need. */
static enum pdb_status save_symbols(struct pdb_arena *arena, struct cli_client *client,
                                    struct saving *saving, bool all, struct pdb_error *err)
{
    struct pdb_strs builds = saving->export.builds.keys;
    struct pdb_strs *damage = &saving->export.damage;
    if (all && client->ops->builds(client, arena, &builds, err) != PDB_OK)
        PDB_TRY(cli_list_damage(arena, damage, "added symbols", err));
    for (size_t i = 0; i < builds.count; i++) {
        struct pdb_symbol_table table = {0};
        pdb_arena_reset(saving->scratch);
        if (client->ops->symbols(client, saving->scratch, builds.at[i], &table, err) != PDB_OK)
            PDB_TRY(cli_list_damage(arena, damage, "added symbols", err));
        else if (table.build_id.len)
            PDB_TRY(save_table(saving, &table, err));
    }
    return PDB_OK;
}

/* It is there even if it is empty, and all in it is on disk. */
static enum pdb_status finish_folder(const struct saving *saving, struct pdb_error *err)
{
    PDB_TRY(pdb_make_folders(saving->scratch, saving->folder, err));
    int fd = open(saving->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    enum pdb_status status = fd >= 0 && syncfs(fd) == 0
                                 ? PDB_OK
                                 : pdb_fail_errno(err, "cannot write %s", saving->folder);
    if (fd >= 0)
        close(fd);
    return status;
}

static struct pdb_str report(struct pdb_arena *arena, const struct saving *saving, bool json)
{
    struct pdb_buf out = {.arena = arena};
    if (json)
        pdb_buf_printf(&out, "{\"profiles\": %zu, \"bytes\": %zu", saving->profiles, saving->bytes);
    cli_put_damage(&out, &saving->export.damage, json);
    if (json)
        pdb_buf_text(&out, "}\n");
    else
        pdb_buf_printf(&out, "exported %s%s%s (%s) to %s\n",
                       pdb_plural(arena, saving->profiles, "profile").ptr,
                       saving->builds ? " and the symbols of " : "",
                       saving->builds ? pdb_plural(arena, saving->builds, "build").ptr : "",
                       cli_bytes_text(arena, saving->bytes),
                       pdb_printable(arena, pdb_str_of(saving->folder)).ptr);
    return pdb_buf_view(&out);
}

static enum pdb_status run(struct cli_call *call, struct pdb_error *err)
{
    bool json = cli_report_is_json(call), chooses = call->operands.count > 1;
    struct saving saving = {.export.take = save,
                            .scratch = pdb_arena_child(call->arena),
                            .folder = call->operands.at[0],
                            .bar = cli_progress_start("profiles")};
    struct pdb_selector selector;
    struct cli_client *client = NULL;
    if (chooses)
        PDB_TRY(cli_read_selector(call, call->operands.at[1], &selector, err));
    PDB_TRY(cli_connect(call, PDB_OPEN_READ, &client, err));
    enum pdb_status status = client->ops->export(client, call->arena, chooses ? &selector : NULL,
                                                 cli_warnings_shown, &saving.export, err);
    cli_progress_clear(&saving.bar);
    PDB_TRY(status);
    if (chooses && !saving.export.total && !saving.profiles)
        return pdb_fail(err, PDB_NO_MATCH, "the selector matches no profile");
    PDB_TRY(save_symbols(call->arena, client, &saving, !chooses, err));
    PDB_TRY(finish_folder(&saving, err));
    PDB_TRY(cli_print(report(call->arena, &saving, json), err));
    if (!saving.export.damage.count)
        return PDB_OK;
    return pdb_fail(err, PDB_CORRUPT, "the database %s is damaged: what is whole was exported",
                    client->name);
}

const struct cli_command cli_export_command = {
    .name = "export",
    .operands = "DIR [SELECTOR]",
    .min_operands = 1,
    .max_operands = 2,
    .summary = "write profiles out as pprof files",
    .description =
        "Writes every profile, or those that the selector picks, to DIR/DAY/TIME-ID.pb.gz with "
        "its labels and its time. Any pprof tool reads the files, and ingest reads them back to "
        "the same answers. Symbols that were added go to DIR/symbols.\n"
        "From a damaged database it saves what is whole and names the rest, and the exit status "
        "is 1.",
    .examples = "profdb export saved '{arm=\"base\"}'\n"
                "profdb --db fresh ingest saved",
    .options = {cli_report_options, cli_selector_options},
    .run = run,
};
