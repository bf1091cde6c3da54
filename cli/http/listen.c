#include "cli/http/listen.h"

#include <netdb.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <unistd.h>

static bool is_port(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    return digits > 0 && digits <= 5 && text[digits] == '\0' && strtol(text, NULL, 10) <= 65535;
}

enum pdb_status http_resolve(struct pdb_arena *arena, const char *text, struct http_address *out,
                             struct pdb_error *err)
{
    const char *colon = strrchr(text, ':');
    if (!colon || !is_port(colon + 1))
        return pdb_fail(err, PDB_BAD_QUERY,
                        "--listen takes HOST:PORT, such as 127.0.0.1:4040, not '%s'", text);
    struct pdb_str host = {text, (size_t)(colon - text)};
    if (pdb_str_starts(host, "[") && pdb_str_ends(host, "]"))
        host = pdb_str_slice(host, 1, host.len - 1);
    const char *name = host.len > 0 ? pdb_str_copy(arena, host).ptr : "0.0.0.0";

    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *found;
    int failure = getaddrinfo(name, colon + 1, &hints, &found);
    if (failure)
        return pdb_fail(err, PDB_BAD_QUERY, "cannot listen on %s: %s", text, gai_strerror(failure));
    /* Of a name's addresses, IPv4 is the one that every client tries. */
    const struct addrinfo *best = found;
    for (const struct addrinfo *other = found; other; other = other->ai_next)
        if (other->ai_family == AF_INET && best->ai_family != AF_INET)
            best = other;
    out->size = best->ai_addrlen;
    memcpy(&out->storage, best->ai_addr, best->ai_addrlen);
    freeaddrinfo(found);
    return PDB_OK;
}

bool http_is_loopback(const struct http_address *address)
{
    const struct sockaddr_in *v4 = (const void *)&address->storage;
    const struct sockaddr_in6 *v6 = (const void *)&address->storage;
    if (address->storage.ss_family == AF_INET)
        return ntohl(v4->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
    return IN6_IS_ADDR_LOOPBACK(&v6->sin6_addr);
}

struct pdb_str http_address_text(struct pdb_arena *arena, const struct sockaddr *address)
{
    bool v6 = address->sa_family == AF_INET6;
    char host[NI_MAXHOST] = "?", port[NI_MAXSERV] = "?";
    getnameinfo(address, v6 ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in), host,
                sizeof host, port, sizeof port, NI_NUMERICHOST | NI_NUMERICSERV);
    return pdb_format(arena, v6 ? "[%s]:%s" : "%s:%s", host, port);
}

static void close_socket(void *fd)
{
    close((int)(intptr_t)fd);
}

enum pdb_status http_listen(struct pdb_arena *arena, struct http_address *address, int *fd,
                            struct pdb_error *err)
{
    struct sockaddr *place = (struct sockaddr *)&address->storage;
    const char *text = http_address_text(arena, place).ptr;
    *fd = socket(place->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (*fd < 0)
        return pdb_fail_errno(err, "cannot listen on %s", text);
    pdb_arena_defer(arena, close_socket, (void *)(intptr_t)*fd);
    if (setsockopt(*fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(*fd, place, address->size) != 0 || listen(*fd, SOMAXCONN) != 0 ||
        getsockname(*fd, place, &address->size) != 0)
        return pdb_fail_errno(err, "cannot listen on %s", text);
    return PDB_OK;
}
