/* cli/http/listen.h: the listening socket. */
#ifndef PDB_CLI_HTTP_LISTEN_H
#define PDB_CLI_HTTP_LISTEN_H

#include <sys/socket.h>

#include "db/base/str.h"

struct http_address {
    struct sockaddr_storage storage;
    socklen_t size;
};

/* Takes "HOST:PORT", "[IPV6]:PORT", or ":PORT" for every IPv4 address. */
enum pdb_status http_resolve(struct pdb_arena *arena, const char *text, struct http_address *out,
                             struct pdb_error *err);
bool http_is_loopback(const struct http_address *address);
/* "127.0.0.1:4040" or "[::1]:4040". */
struct pdb_str http_address_text(struct pdb_arena *arena, const struct sockaddr *address);

/* The socket is closed with `arena`. A port of 0 in `address` becomes the one chosen. */
enum pdb_status http_listen(struct pdb_arena *arena, struct http_address *address, int *fd,
                            struct pdb_error *err);

#endif
