#include "cli/jobs/scrape/settings.h"

#include <sys/stat.h>

#include "cli/common/args.h"
#include "cli/common/io.h"
#include "cli/common/token.h"
#include "db/base/clock.h"

enum { LONGEST_FILE = 64 << 20 };

#define DEFAULT_INTERVAL (15 * PDB_SECOND)
#define LEAST_DEFAULT_TIMEOUT (3 * PDB_SECOND)

const struct cli_option scrape_options[] = {
    {"scrape", "TARGET", "profile a Go process: HOST:PORT, a URL or a file of them; may repeat"},
    {"scrape-interval", "DURATION", "how often; default 15s"},
    {"scrape-timeout", "DURATION", "how late a target may answer; default the interval, or 3s"},
    {"scrape-token-file", "FILE", "send targets the bearer token in this file"},
    {0},
};

struct reading {
    struct scrape_file file;
    bool of_token, changed;
};

static enum pdb_status read_file(void *context, struct pdb_error *err)
{
    struct reading *reading = context;
    struct scrape_file *file = &reading->file;
    struct pdb_str known = file->text;
    PDB_TRY(reading->of_token
                ? cli_read_token_file(file->arena, file->path, &file->text, err)
                : cli_read_text(file->arena, file->path, LONGEST_FILE, &file->text, err));
    reading->changed = !known.ptr || !pdb_str_equal(known, file->text);
    if (reading->changed && !reading->of_token &&
        scrape_add_discovered(file->arena, file->text, &file->targets, err) != PDB_OK)
        return pdb_error_prefix(err, "%s", file->path);
    return PDB_OK;
}

/* The text is compared, since a file can change twice within one tick of its times. */
bool scrape_reread(const struct scrape_settings *settings, struct scrape_file *file)
{
    struct stat info;
    if (file->arena && stat(file->path, &info) == 0 && !S_ISREG(info.st_mode))
        return false; /* a pipe can be read only once */
    struct reading reading = {{file->path, pdb_arena_child(settings->arena), file->text},
                              .of_token = file == settings->token};
    file->trouble.status = pdb_guard(read_file, &reading, &file->trouble);
    bool changed = file->trouble.status == PDB_OK && reading.changed;
    pdb_arena_free(changed ? file->arena : reading.file.arena);
    if (changed)
        *file = reading.file;
    return changed;
}

static enum pdb_status add_source(struct pdb_arena *arena, struct scrape_settings *settings,
                                  const char *text, struct pdb_error *err)
{
    if (cli_path_exists(text))
        PDB_PUSH(arena, settings->files, (struct scrape_file){.path = text});
    else if (!strchr(text, ':'))
        return pdb_fail(err, PDB_BAD_QUERY,
                        "--scrape needs HOST:PORT, a URL or a file, and there is no file '%s'",
                        text);
    else if (scrape_add_target(arena, text, &settings->named, err) != PDB_OK)
        return pdb_error_prefix(err, "--scrape");
    return PDB_OK;
}

static enum pdb_status read_times(const struct cli_call *call, struct scrape_settings *settings,
                                  struct pdb_error *err)
{
    settings->interval = DEFAULT_INTERVAL;
    PDB_TRY(cli_duration(call, "scrape-interval", &settings->interval, err));
    if (settings->interval < PDB_SECOND || settings->interval > PDB_DAY)
        return pdb_fail(err, PDB_BAD_QUERY,
                        "--scrape-interval must be from 1s, the least that Go profiles for, to 1d");
    settings->timeout = PDB_MAX(settings->interval, LEAST_DEFAULT_TIMEOUT);
    PDB_TRY(cli_duration(call, "scrape-timeout", &settings->timeout, err));
    if (settings->timeout <= 0 || settings->timeout > PDB_DAY)
        return pdb_fail(err, PDB_BAD_QUERY, "--scrape-timeout must be above 0 and at most a day");
    return PDB_OK;
}

enum pdb_status scrape_read_settings(const struct cli_call *call, struct scrape_settings **out,
                                     struct pdb_error *err)
{
    struct pdb_strs sources = cli_values(call, "scrape");
    const char *token = cli_value(call, "scrape-token-file");
    *out = NULL;
    for (const struct cli_option *option = scrape_options; option->name; option++)
        if (!sources.count && cli_flag(call, option->name))
            return pdb_fail(err, PDB_BAD_QUERY, "--%s needs --scrape", option->name);
    if (!sources.count)
        return PDB_OK;

    struct scrape_settings *settings = *out = PDB_NEW(call->arena, struct scrape_settings);
    settings->arena = call->arena;
    PDB_TRY(read_times(call, settings, err));
    for (size_t i = 0; i < sources.count; i++)
        PDB_TRY(add_source(call->arena, settings, sources.at[i].ptr, err));
    if (token) {
        PDB_PUSH(call->arena, settings->files, (struct scrape_file){.path = token});
        settings->token = &settings->files.at[settings->files.count - 1];
    }
    for (size_t i = 0; i < settings->files.count; i++) {
        if (!scrape_reread(settings, &settings->files.at[i])) {
            *err = settings->files.at[i].trouble;
            return err->status;
        }
    }
    return PDB_OK;
}

struct scrape_targets scrape_all_targets(struct pdb_arena *arena,
                                         const struct scrape_settings *settings)
{
    struct scrape_targets all = {0};
    for (size_t i = 0; i <= settings->files.count; i++) {
        const struct scrape_targets *part =
            i < settings->files.count ? &settings->files.at[i].targets : &settings->named;
        for (size_t k = 0; k < part->count; k++)
            PDB_PUSH(arena, all, part->at[k]);
    }
    return scrape_distinct_targets(arena, &all);
}
