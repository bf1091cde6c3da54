/* db/net/fetch.h: asking a server for a profile, and telling its answer from a refusal. */
#ifndef PDB_NET_FETCH_H
#define PDB_NET_FETCH_H

#include "db/net/http.h"

struct pdb_fetch {
    struct pdb_str token; /* to send as Bearer; or empty */
    int64_t timeout;      /* besides the seconds that the URL asks to be profiled for */
    size_t limit;         /* on the bytes of the answer */
};

struct pdb_http_request pdb_fetch_request(struct pdb_arena *arena, const char *url,
                                          const struct pdb_fetch *fetch);
/* PDB_IO unless the reply is a 200, and no web page. It then sets `fault` to "redirect", "status"
 * or "content". */
enum pdb_status pdb_fetch_check(struct pdb_arena *arena, const struct pdb_fetch *fetch,
                                struct pdb_http_reply *reply, struct pdb_error *err);
/* The start of a body of plain text, for a message; else empty. It never holds the token. */
struct pdb_str pdb_fetch_excerpt(const struct pdb_fetch *fetch, struct pdb_str body);

#endif
