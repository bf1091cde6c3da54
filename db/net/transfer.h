/* db/net/transfer.h: a request as libcurl carries it, whether alone (http.h) or in a pool. */
#ifndef PDB_NET_TRANSFER_H
#define PDB_NET_TRANSFER_H

#include "db/net/http.h"
#include "db/net/libcurl.h"

struct pdb_transfer {
    struct pdb_arena *holder; /* freeing it ends the transfer, and leaves the reply */
    const struct pdb_http_request *request;
    CURL *handle;

    /* Private. */
    int64_t deadline;
    unsigned redirects;
    struct pdb_buf body;
    struct pdb_str piece;   /* just arrived */
    struct pdb_error error; /* why a callback ended it */
    char detail[CURL_ERROR_SIZE];
};

/* Ready to be performed. The reply goes in `arena`, and `request` is borrowed. */
enum pdb_status pdb_transfer_new(struct pdb_arena *arena, const struct pdb_http_request *request,
                                 struct pdb_transfer **out, struct pdb_error *err);
/* Once it has ended with `code`: true if it is to be performed again, for a redirect. */
bool pdb_transfer_redirect(struct pdb_transfer *transfer, CURLcode code);
/* Otherwise, the outcome as pdb_http() gives it. */
enum pdb_status pdb_transfer_result(const struct pdb_transfer *transfer, CURLcode code,
                                    struct pdb_http_reply *out, struct pdb_error *err);

#endif
