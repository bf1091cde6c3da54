#include <sys/stat.h>
#include <unistd.h>

#include "cli/client/connect.h"
#include "cli/common/args.h"
#include "cli/common/io.h"
#include "cli/common/progress.h"
#include "cli/common/read_options.h"
#include "cli/common/report.h"
#include "db/ingest/import.h"
#include "db/net/url.h"
#include "db/text/units.h"
#include "db/text/utf8.h"

enum { NOTES_SHOWN = 10, STRAYS_SHOWN = 3 };

static const struct cli_option options[] = {
    {"label", "NAME=VALUE", "label every profile; may repeat", 'l'},
    {"time", "TIME", "when the profiles were taken, in place of each file's own time"},
    {"path-labels", "PATTERN", "take labels from paths: 'archive/{service}/{version}/*'"},
    {"dry-run", NULL, "list what would be stored, and store nothing"},
    {"verbose", NULL, "name every file, and show every note", 'v'},
    {0},
};

struct tally {
    size_t builds;             /* whose symbols were found */
    struct cli_client *client; /* NULL in a dry run */
    struct pdb_arena *scratch; /* reset for each file */
    bool dry_run, verbose;
    struct cli_progress bar;
    size_t counts[PDB_IMPORT_OUTCOMES], notes, ambiguous;
    struct pdb_error print_error;
};

static const char *name_of(const struct pdb_import_event *event)
{
    return strcmp(event->path, "-") == 0 ? "standard input" : event->path;
}

static void list_profile(struct tally *tally, const struct pdb_import_event *event)
{
    const struct pdb_labels *labels = &event->prepared->labels;
    struct pdb_buf line = {.arena = tally->scratch}, shown = {.arena = tally->scratch};
    pdb_buf_printf(&line, "%s  ", name_of(event));
    pdb_put_time(&line, pdb_time_floor(event->prepared->time, PDB_SECOND));
    for (size_t i = 0; i < event->profile->columns.count; i++)
        pdb_buf_printf(&line, "%s%.*s", i ? "," : "  ",
                       PDB_FMT(event->profile->columns.at[i].type.name));
    for (size_t i = 0; i < labels->count; i++)
        pdb_buf_printf(&line, "%s%.*s=%.*s", i ? " " : "  ", PDB_FMT(labels->at[i].name),
                       PDB_FMT(labels->at[i].value));
    if (event->outcome == PDB_IMPORT_DUPLICATE)
        pdb_buf_text(&line, "  (already stored)");
    pdb_put_printable(&shown, pdb_buf_view(&line));
    pdb_buf_char(&shown, '\n');
    cli_progress_clear(&tally->bar);
    cli_print(pdb_buf_view(&shown), &tally->print_error);
}

static void show_notes(struct tally *tally, const struct pdb_import_event *event)
{
    const struct pdb_strs *notes = &event->profile->notes;
    for (size_t i = 0; i < notes->count; i++) {
        if (++tally->notes > NOTES_SHOWN && !tally->verbose)
            continue;
        cli_progress_clear(&tally->bar);
        cli_warn("%s: %.*s", name_of(event), PDB_FMT(notes->at[i]));
    }
}

static void report(void *context, const struct pdb_import_event *event)
{
    struct tally *tally = context;
    size_t so_far = ++tally->counts[event->outcome];
    pdb_arena_reset(tally->scratch);
    if (event->profile) {
        if (tally->dry_run || tally->verbose)
            list_profile(tally, event);
        show_notes(tally, event);
        tally->ambiguous += event->prepared->ambiguous;
    } else if (event->outcome == PDB_IMPORT_FAILED) {
        cli_progress_clear(&tally->bar);
        cli_say("profdb: %s: %s", name_of(event), event->error->message);
    } else if (so_far <= STRAYS_SHOWN || tally->verbose) {
        cli_progress_clear(&tally->bar);
        cli_say("passed over %s: %s", event->path, event->error->message);
    }
    double fraction = event->bytes_total ? (double)event->bytes_done / (double)event->bytes_total
                                         : (double)event->files_done / (double)event->files_total;
    cli_progress_show(&tally->bar, event->files_done, event->files_total, fraction);
}

static enum pdb_status write_batch(void *context, struct pdb_prepared *const *profiles,
                                   size_t count, struct pdb_error *err)
{
    struct cli_client *client = ((struct tally *)context)->client;
    return client->ops->write(client, profiles, count, err);
}

static enum pdb_status store_symbols(void *context, const struct pdb_symbol_table *table,
                                     struct pdb_error *err)
{
    struct tally *tally = context;
    bool changed;
    tally->builds++;
    return tally->client->ops->set_symbols(tally->client, table->build_id, table, &changed, err);
}

static void warn_of_symbols(void *tally, const char *warning)
{
    cli_progress_clear(&((struct tally *)tally)->bar);
    cli_warn("%s", warning);
}

static void summarise(const struct cli_call *call, const struct tally *tally)
{
    struct pdb_arena *arena = call->arena;
    const size_t *counts = tally->counts;
    struct pdb_buf line = {.arena = arena};
    const char *stored = pdb_plural(arena, counts[PDB_IMPORT_STORED], "profile").ptr;
    if (tally->notes > NOTES_SHOWN && !tally->verbose)
        cli_warn("%s not shown; --verbose shows all",
                 pdb_plural(arena, tally->notes - NOTES_SHOWN, "more note").ptr);
    if (tally->ambiguous)
        cli_warn(PDB_AMBIGUOUS_COUNTERS
                 ". Until more snapshots show which, only their gauges can "
                 "be queried: ingest them again with --counters one-process or --counters "
                 "separate-runs");
    if (tally->dry_run)
        pdb_buf_printf(&line, "dry run: read %s and stored nothing", stored);
    else
        pdb_buf_printf(&line, "stored %s in %s", stored, tally->client->name);
    if (tally->builds)
        pdb_buf_printf(&line, ", with the symbols of %s",
                       pdb_plural(arena, tally->builds, "build").ptr);
    if (counts[PDB_IMPORT_DUPLICATE])
        pdb_buf_printf(&line, "; %s already stored",
                       pdb_plural(arena, counts[PDB_IMPORT_DUPLICATE], "duplicate").ptr);
    if (counts[PDB_IMPORT_STRAY])
        pdb_buf_printf(&line, "; passed over %s",
                       pdb_plural(arena, counts[PDB_IMPORT_STRAY], "other file").ptr);
    if (counts[PDB_IMPORT_FAILED])
        pdb_buf_printf(&line, "; %s failed",
                       pdb_plural(arena, counts[PDB_IMPORT_FAILED], "file").ptr);
    cli_say("%s", line.ptr);
}

/* Finds what would spoil the whole import, so that it leaves no empty database behind. */
static enum pdb_status check_usage(const struct cli_call *call,
                                   const struct pdb_import_options *import, struct pdb_error *err)
{
    size_t from_stdin = 0, present = 0;
    PDB_TRY(pdb_import(call->arena, NULL, 0, import, err));
    for (size_t i = 0; i < call->operands.count; i++) {
        struct stat info;
        const char *operand = call->operands.at[i];
        if (pdb_is_url(operand))
            PDB_TRY(pdb_check_url(operand, err));
        if (strcmp(operand, "-") == 0)
            from_stdin++;
        else
            present += pdb_is_url(operand) || stat(operand, &info) == 0;
    }
    if (from_stdin > 1)
        return pdb_fail(err, PDB_BAD_QUERY, "standard input can be read only once");
    if (from_stdin && isatty(STDIN_FILENO))
        return pdb_fail(err, PDB_BAD_QUERY, "standard input is a terminal; pipe a profile into it");
    if (call->operands.count == 1 && !from_stdin && !present)
        return pdb_fail_errno(err, "%s: cannot open it", call->operands.at[0]);
    return PDB_OK;
}

static enum pdb_status run(struct cli_call *call, struct pdb_error *err)
{
    struct tally tally = {.scratch = pdb_arena_child(call->arena),
                          .dry_run = cli_flag(call, "dry-run"),
                          .verbose = cli_flag(call, "verbose"),
                          .bar = cli_progress_start("files")};
    struct pdb_import_options import = {
        .time = PDB_NO_TIME,
        .path_labels = cli_value(call, "path-labels"),
        .write = tally.dry_run ? NULL : write_batch,
        .report = report,
        .context = &tally,
        .symbols = {tally.dry_run ? NULL : store_symbols, warn_of_symbols, &tally}};
    PDB_TRY(cli_read_options(call, &import.read, err));
    PDB_TRY(cli_labels(call, "label", &import.labels, err));
    PDB_TRY(cli_time(call, "time", pdb_now(), &import.time, err));
    PDB_TRY(check_usage(call, &import, err));
    if (!tally.dry_run) {
        PDB_TRY(cli_connect(call, PDB_OPEN_CREATE, &tally.client, err));
        import.write_every = tally.client->write_every;
    }

    enum pdb_status status =
        pdb_import(call->arena, call->operands.at, call->operands.count, &import, err);
    if (status == PDB_OK && tally.client)
        status = tally.client->ops->roll_up(tally.client, err);
    cli_progress_clear(&tally.bar);
    summarise(call, &tally);
    PDB_TRY(status);
    if (tally.print_error.status != PDB_OK)
        return pdb_fail(err, tally.print_error.status, "%s", tally.print_error.message);
    if (tally.counts[PDB_IMPORT_FAILED])
        call->exit = CLI_EXIT_FAILED;
    else if (!tally.counts[PDB_IMPORT_STORED] && !tally.counts[PDB_IMPORT_DUPLICATE] &&
             !tally.builds)
        return pdb_fail(err, PDB_NO_MATCH, "found no profiles");
    return PDB_OK;
}

const struct cli_command cli_ingest_command = {
    .name = "ingest",
    .operands = "PATH...",
    .min_operands = 1,
    .max_operands = CLI_ANY_NUMBER,
    .summary = "store profiles from files, folders, URLs or standard input",
    .description =
        "Stores files, everything in folders, what is at a URL such as "
        "http://HOST:PORT/debug/pprof/heap, or - for standard input, and creates the database "
        "if there is none. The format is told from the bytes. The same profile with the same "
        "labels is stored once, so an import can safely be repeated.\n"
        "A bad file is named and skipped, the rest are stored, and the exit status is 1. What a "
        "folder holds besides profiles is passed over, and counted.",
    .examples = "profdb ingest -l service=shop -l arm=base examples/shop/base\n"
                "profdb ingest --dry-run --path-labels '{service}/{arm}/*' examples/shop",
    .options = {options, cli_input_options, cli_limit_options},
    .run = run,
};
