#include "db/ingest/download.h"

#include "db/formats/common/limits.h"
#include "db/net/fetch.h"
#include "db/net/url.h"

enum pdb_status pdb_read_url(struct pdb_arena *arena, const char *url,
                             const struct pdb_read_options *options, const struct pdb_stop *stop,
                             struct pdb_profile *out, struct pdb_error *err)
{
    struct pdb_fetch fetch = {options->url_token, options->url_timeout,
                              pdb_limits_filled(options->limits).size};
    struct pdb_http_request request = pdb_fetch_request(arena, url, &fetch);
    struct pdb_http_reply reply;
    request.stop = stop;
    enum pdb_status status = pdb_http(arena, &request, &reply, err);
    if (status == PDB_LIMIT)
        return pdb_past_size(fetch.limit, err);
    PDB_TRY(status);
    PDB_TRY(pdb_fetch_check(arena, &fetch, &reply, err));

    struct pdb_url parts = pdb_url_parts(url);
    struct pdb_read_options told = *options;
    bool live = pdb_str_contains(parts.path, "/debug/pprof/");
    if (live)
        told.go_name = pdb_str_basename(parts.path);
    PDB_TRY(pdb_read_memory(arena, reply.body, &told, out, err));
    if (live)
        pdb_labels_set(arena, &out->labels, PDB_STR("instance"), parts.address);
    return PDB_OK;
}
