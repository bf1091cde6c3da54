#include "cli/client/destination.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "cli/client/connect.h"
#include "cli/common/args.h"
#include "db/net/url.h"

const struct cli_option cli_destination_options[] = {
    {"dest-token-file", "FILE", "the token for DEST; default $PROFDB_DEST_TOKEN"},
    {0},
};

static const struct {
    const char *scheme; /* of the servers that take it, with or without an s */
    const char *usual, *own;
} credentials[] = {
    {"http", "PROFDB_TOKEN", "PROFDB_DEST_TOKEN"},
    {"clickhouse", "PROFDB_CLICKHOUSE_USER", "PROFDB_DEST_CLICKHOUSE_USER"},
    {"clickhouse", "PROFDB_CLICKHOUSE_PASSWORD", "PROFDB_DEST_CLICKHOUSE_PASSWORD"},
};

static bool has_scheme(const char *name, const char *scheme)
{
    return pdb_str_starts(pdb_str_of(name), scheme) && strstr(name, "://");
}

static struct pdb_str without_slashes(const char *name)
{
    struct pdb_str text = pdb_str_of(name);
    while (pdb_str_ends(text, "/"))
        text.len--;
    return text;
}

static bool is_same_database(const char *name, const char *other)
{
    struct stat a, b;
    if (stat(name, &a) == 0 && stat(other, &b) == 0)
        return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
    return pdb_str_equal(without_slashes(name), without_slashes(other));
}

/* A ClickHouse has one set of users for all of its databases. Under a proxy's paths there may be
 * several servers of profdb. */
static struct pdb_str server_in(const char *url)
{
    return pdb_is_url(url) ? without_slashes(url)
                           : (struct pdb_str){url, (size_t)(pdb_url_parts(url).path.ptr - url)};
}

/* Whether `rival` is a server of the same kind as `name`, and another one. */
static bool is_rival(const char *rival, const char *name, const char *scheme)
{
    return has_scheme(rival, scheme) && !pdb_str_equal(server_in(rival), server_in(name));
}

/* Where $PROFDB_DB names the destination, the usual variables may be meant for either. */
static enum pdb_status refuse_doubt(const struct cli_call *call, const char *name,
                                    struct pdb_error *err)
{
    const char *usual_db = getenv("PROFDB_DB");
    if (pdb_is_url(name) && (cli_flag(call, "token-file") || cli_flag(call, "dest-token-file")))
        return PDB_OK;
    for (size_t i = 0; i < PDB_COUNT(credentials); i++) {
        const char *scheme = credentials[i].scheme, *usual = credentials[i].usual;
        if (has_scheme(name, scheme) && is_rival(cli_db_name(call), name, scheme) &&
            has_scheme(usual_db, scheme) && !is_rival(usual_db, name, scheme) &&
            pdb_str_of(getenv(usual)).len && !getenv(credentials[i].own))
            return pdb_fail(err, PDB_BAD_QUERY,
                            "$PROFDB_DB names DEST, so $%s may be meant for either server; give "
                            "the source's in it, and DEST's in $%s",
                            usual, credentials[i].own);
    }
    return PDB_OK;
}

/* The usual variables go with --db and with $PROFDB_DB. The destination has them only if neither
 * has a claim. */
static enum pdb_status swap_credentials(const struct cli_call *call, const char *name,
                                        struct pdb_error *err)
{
    for (size_t i = 0; i < PDB_COUNT(credentials); i++) {
        const char *scheme = credentials[i].scheme, *usual = credentials[i].usual;
        const char *own = getenv(credentials[i].own);
        if (!has_scheme(name, scheme))
            continue;
        if (is_rival(cli_db_name(call), name, scheme) ||
            is_rival(getenv("PROFDB_DB"), name, scheme))
            unsetenv(usual);
        if (own && setenv(usual, own, true) != 0)
            return pdb_fail_errno(err, "cannot set $%s", usual);
    }
    return PDB_OK;
}

/* The same call, as if `name` had been given as --db. */
static struct cli_call *call_for(const struct cli_call *call, const char *name,
                                 bool source_has_token)
{
    static const struct cli_option db = {"db"}, token_file = {"token-file"};
    struct cli_call *out = PDB_NEW(call->arena, struct cli_call);
    const char *file = cli_value(call, "dest-token-file");
    *out =
        (struct cli_call){call->arena, .command = call->command, .json_errors = call->json_errors};
    if (!file && !source_has_token)
        file = cli_value(call, "token-file");
    PDB_PUSH(call->arena, out->given, (struct cli_given){&db, name});
    if (file)
        PDB_PUSH(call->arena, out->given, (struct cli_given){&token_file, file});
    return out;
}

/* For an error that advises on the usual credentials. */
static enum pdb_status advise(struct pdb_error *err)
{
    const char *own = strstr(err->message, "$PROFDB_TOKEN")
                          ? "$PROFDB_DEST_TOKEN or --dest-token-file"
                      : strstr(err->message, "$PROFDB_CLICKHOUSE_")
                          ? "$PROFDB_DEST_CLICKHOUSE_USER and $PROFDB_DEST_CLICKHOUSE_PASSWORD"
                          : NULL;
    return own ? pdb_fail(err, err->status, "%s; where there are two servers, DEST takes %s",
                          err->message, own)
               : err->status;
}

enum pdb_status cli_connect_both(const struct cli_call *call, const char *name,
                                 struct cli_client **source, struct cli_client **destination,
                                 struct pdb_error *err)
{
    if (!*name)
        return pdb_fail(err, PDB_BAD_QUERY, "DEST is empty; give a folder or a URL");
    if (is_same_database(cli_db_name(call), name)) /* it is not shown, as it may hold a password */
        return pdb_fail(err, PDB_BAD_QUERY,
                        "cannot copy a database onto itself; --db names the source");
    PDB_TRY(refuse_doubt(call, name, err));
    PDB_TRY(cli_connect(call, PDB_OPEN_READ, source, err));
    PDB_TRY(swap_credentials(call, name, err));
    if (cli_connect(call_for(call, name, (*source)->remote), PDB_OPEN_CREATE, destination, err))
        return advise(err);
    return PDB_OK;
}
