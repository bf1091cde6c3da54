#include "db/net/http.h"

#include "db/net/transfer.h"

struct pdb_http_session {
    CURLSH *share;
    atomic_bool busy;
};

enum pdb_status pdb_http(struct pdb_arena *arena, const struct pdb_http_request *request,
                         struct pdb_http_reply *out, struct pdb_error *err)
{
    struct pdb_transfer *transfer;
    *out = (struct pdb_http_reply){.fault = "connection"};
    PDB_TRY(pdb_transfer_new(arena, request, &transfer, err));
    CURLcode code;
    struct pdb_http_session *session = request->session;
    bool shares = session && !atomic_exchange(&session->busy, true);
    pdb_curl.easy_setopt(transfer->handle, CURLOPT_SHARE, shares ? session->share : NULL);
    do
        code = pdb_curl.easy_perform(transfer->handle);
    while (pdb_transfer_redirect(transfer, code));
    pdb_curl.easy_setopt(transfer->handle, CURLOPT_SHARE, NULL); /* the session may end first */
    if (shares)
        session->busy = false;
    enum pdb_status status = pdb_transfer_result(transfer, code, out, err);
    pdb_arena_free(transfer->holder);
    return status;
}

static void end_session(void *share)
{
    pdb_curl.share_cleanup(share);
}

enum pdb_status pdb_http_session_new(struct pdb_arena *arena, struct pdb_http_session **out,
                                     struct pdb_error *err)
{
    PDB_TRY(pdb_curl_load(err));
    CURLSH *share = pdb_curl.share_init();
    if (!share)
        pdb_out_of_memory();
    pdb_arena_defer(arena, end_session, share);
    pdb_curl.share_setopt(share, CURLSHOPT_SHARE, CURL_LOCK_DATA_CONNECT);
    *out = PDB_NEW(arena, struct pdb_http_session);
    (*out)->share = share;
    return PDB_OK;
}
