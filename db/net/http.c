#include "db/net/http.h"

#include "db/net/transfer.h"

enum pdb_status pdb_http(struct pdb_arena *arena, const struct pdb_http_request *request,
                         struct pdb_http_reply *out, struct pdb_error *err)
{
    struct pdb_transfer *transfer;
    *out = (struct pdb_http_reply){.fault = "connection"};
    PDB_TRY(pdb_transfer_new(arena, request, &transfer, err));
    CURLcode code;
    do
        code = pdb_curl.easy_perform(transfer->handle);
    while (pdb_transfer_redirect(transfer, code));
    enum pdb_status status = pdb_transfer_result(transfer, code, out, err);
    pdb_arena_free(transfer->holder);
    return status;
}
