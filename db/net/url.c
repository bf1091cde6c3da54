#include "db/net/url.h"

#include <stdlib.h>

enum { LAST_PORT = 65535 };

bool pdb_is_url(const char *text)
{
    struct pdb_str str = pdb_str_of(text);
    return pdb_str_starts(str, "http://") || pdb_str_starts(str, "https://");
}

static struct pdb_str take_until(const char **at, const char *ends)
{
    struct pdb_str part = {*at, strcspn(*at, ends)};
    *at += part.len;
    return part;
}

struct pdb_url pdb_url_parts(const char *url)
{
    const char *at = strstr(url, "://") + 3;
    struct pdb_url parts = {.address = take_until(&at, "/?#")};
    parts.path = take_until(&at, "?#");
    at += *at == '?';
    parts.query = take_until(&at, "#");
    return parts;
}

static struct pdb_str server_of(const char *url)
{
    return (struct pdb_str){url, (size_t)(pdb_url_parts(url).path.ptr - url)};
}

bool pdb_same_server(const char *url, const char *other)
{
    return pdb_is_url(other) && pdb_str_equal(server_of(url), server_of(other));
}

static bool is_sound(struct pdb_str address)
{
    const char *at = address.ptr, *end = at + address.len;
    bool bracketed = *at == '[';
    at += strcspn(at, bracketed ? "]/?# " : ":/?# ");
    if (at == address.ptr || (bracketed && *at++ != ']'))
        return false;
    if (at == end)
        return true;
    char *after;
    unsigned long port = strtoul(at + 1, &after, 10);
    return *at == ':' && pdb_is_digit(at[1]) && after == end && port && port <= LAST_PORT;
}

enum pdb_status pdb_check_url(const char *url, struct pdb_error *err)
{
    struct pdb_str address = pdb_url_parts(url).address;
    if (pdb_str_contains(address, "@"))
        return pdb_fail(err, PDB_BAD_QUERY,
                        "a URL takes no user or password; give a bearer token in a file");
    if (!is_sound(address))
        return pdb_fail(err, PDB_BAD_QUERY, "'%.*s' is not HOST:PORT", PDB_FMT(address));
    return PDB_OK;
}
