#include "db/clickhouse/link/server.h"

#include <ctype.h>
#include <stdlib.h>

#include "db/net/url.h"

#define USER "PROFDB_CLICKHOUSE_USER"
#define PASSWORD "PROFDB_CLICKHOUSE_PASSWORD"

static bool is_secure(const char *name)
{
    return pdb_str_starts(pdb_str_of(name), "clickhouses://");
}

bool ch_is_url(const char *name)
{
    return pdb_str_starts(pdb_str_of(name), "clickhouse://") || is_secure(name);
}

bool ch_is_plain(struct pdb_str name)
{
    for (size_t i = 0; i < name.len; i++)
        if (name.ptr[i] < 0 || (!isalnum(name.ptr[i]) && name.ptr[i] != '_' && name.ptr[i] != '-'))
            return false;
    return name.len > 0;
}

static void add_credential(struct pdb_arena *arena, struct ch_server *server, const char *header,
                           const char *value)
{
    if (value && *value)
        PDB_PUSH(arena, server->credentials, pdb_format(arena, "%s: %s", header, value));
}

enum pdb_status ch_server_of(struct pdb_arena *arena, const char *name, struct ch_server *out,
                             struct pdb_error *err)
{
    /* No message shows the name, as it may hold a password. */
    if (strpbrk(name, "@?#"))
        return pdb_fail(err, PDB_BAD_QUERY,
                        "a ClickHouse URL takes no user, password or options; set $" USER
                        " and $" PASSWORD);
    struct pdb_url parts = pdb_url_parts(name);
    struct pdb_str database = pdb_str_slice(parts.path, parts.path.len > 0, parts.path.len);
    database.len -= pdb_str_ends(database, "/");
    if (pdb_check_url(name, err) != PDB_OK || !ch_is_plain(database))
        return pdb_fail(err, PDB_BAD_QUERY,
                        "a ClickHouse URL is clickhouse://HOST:PORT/DATABASE, or clickhouses://... "
                        "for HTTPS, and DATABASE is letters, digits, _ and -");
    bool has_port = pdb_str_contains(parts.address, ":") && !pdb_str_ends(parts.address, "]");
    const char *port = is_secure(name) ? ":8443" : ":8123", *user = getenv(USER);
    *out = (struct ch_server){
        .address = pdb_format(arena, "%.*s%s", PDB_FMT(parts.address), has_port ? "" : port).ptr,
        .database = pdb_str_copy(arena, database).ptr,
        .patience = 5 * PDB_MINUTE,
    };
    out->url = pdb_format(arena, "http%s://%s/", is_secure(name) ? "s" : "", out->address).ptr;
    add_credential(arena, out, "X-ClickHouse-User", user && *user ? user : "default");
    add_credential(arena, out, "X-ClickHouse-Key", getenv(PASSWORD));
    return PDB_OK;
}
