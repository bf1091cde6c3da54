#include "cli/jobs/watch/settings.h"

#include "cli/common/args.h"
#include "cli/common/io.h"
#include "db/net/url.h"

enum { LONGEST_FILE = 1 << 20 };

const struct cli_option watch_options[] = {
    {"watch", NULL, "look for regressions as profiles arrive"},
    {"webhook", "URL", "POST each finding here, and again when it has gone; may repeat"},
    {"webhook-file", "FILE", "the same for each URL in this file, which others cannot see in ps"},
    {0},
};

/* A user and a password are allowed, since the URL is never shown. */
static bool is_sound(struct pdb_arena *arena, struct pdb_str url)
{
    struct pdb_error unshown;
    for (size_t i = 0; i < url.len; i++)
        if ((unsigned char)url.ptr[i] <= ' ')
            return false;
    if (!pdb_is_url(url.ptr))
        return false;
    struct pdb_str address = pdb_url_parts(url.ptr).address, host = {0};
    while (pdb_str_next(&address, '@', &host))
        continue;
    return pdb_check_url(pdb_format(arena, "http://%.*s", PDB_FMT(host)).ptr, &unshown) == PDB_OK;
}

static enum pdb_status add_webhook(struct pdb_arena *arena, struct watch_settings *settings,
                                   struct pdb_str url, struct pdb_error *err)
{
    url = pdb_str_copy(arena, url);
    if (!is_sound(arena, url))
        return pdb_fail(err, PDB_BAD_QUERY,
                        "a webhook is a URL such as https://HOST/PATH, with no blank in it");
    if (!pdb_strs_has(&settings->webhooks, url))
        PDB_PUSH(arena, settings->webhooks, url);
    return PDB_OK;
}

static enum pdb_status add_file(struct pdb_arena *arena, struct watch_settings *settings,
                                const char *path, struct pdb_error *err)
{
    struct pdb_str text, line;
    if (pdb_is_url(path))
        return pdb_fail(err, PDB_BAD_QUERY, "--webhook-file takes a file; a URL needs --webhook");
    PDB_TRY(cli_read_text(arena, path, LONGEST_FILE, &text, err));
    if (!pdb_str_trim(text).len)
        return pdb_fail(err, PDB_BAD_QUERY, "%s holds no URL", path);
    for (size_t number = 1; pdb_str_next(&text, '\n', &line); number++) {
        line = pdb_str_trim(line);
        if (line.len && *line.ptr != '#' && add_webhook(arena, settings, line, err) != PDB_OK)
            return pdb_error_prefix(err, "%s, line %zu", path, number);
    }
    return PDB_OK;
}

enum pdb_status watch_read_settings(const struct cli_call *call, struct watch_settings **out,
                                    struct pdb_error *err)
{
    *out = NULL;
    if (!cli_flag(call, "watch")) {
        for (const struct cli_option *option = watch_options; option->name; option++)
            if (cli_flag(call, option->name))
                return pdb_fail(err, PDB_BAD_QUERY, "--%s needs --watch", option->name);
        return PDB_OK;
    }
    struct watch_settings *settings = *out = PDB_NEW(call->arena, struct watch_settings);
    struct pdb_strs urls = cli_values(call, "webhook"), files = cli_values(call, "webhook-file");
    for (size_t i = 0; i < urls.count; i++)
        if (add_webhook(call->arena, settings, urls.at[i], err) != PDB_OK)
            return pdb_error_prefix(err, "--webhook number %zu", i + 1);
    for (size_t i = 0; i < files.count; i++)
        PDB_TRY(add_file(call->arena, settings, files.at[i].ptr, err));
    return PDB_OK;
}
