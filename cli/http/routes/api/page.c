/* The embedded pages, and /ready. */
#include <inttypes.h>

#include "cli/http/routes/api/api.h"
#include "cli/web/assets.h"
#include "db/base/hash.h"

enum pdb_status api_page(struct http_request *request, struct pdb_error *err)
{
    struct web_asset asset;
    if (!web_asset_find(request->path, &asset))
        return http_refuse(request, 404, err, "there is nothing at %s", request->path.ptr);
    struct pdb_str tag = pdb_format(request->work, "\"%016" PRIx64 "\"", pdb_hash(asset.bytes, 0));
    http_reply_header(request, "ETag", tag);
    http_reply_header(request, "Cache-Control", PDB_STR("no-cache"));
    http_reply_header(request, "Content-Security-Policy", PDB_STR(WEB_SECURITY_POLICY));
    if (pdb_str_contains(http_header(request, "If-None-Match"), tag.ptr))
        request->response.status = 304; /* libmicrohttpd then sends the length, but no body */
    http_reply(request, asset.media_type, asset.bytes);
    return PDB_OK;
}

enum pdb_status api_ready(struct http_request *request, struct pdb_error *err)
{
    PDB_TRY(http_health_get(&request->server->health, err));
    http_reply(request, "text/plain; charset=utf-8", PDB_STR("ready\n"));
    return PDB_OK;
}
