/* How the server and its jobs are doing: /metrics, and the page of targets. */
#include "cli/http/routes/api/api.h"
#include "cli/http/server/metrics.h"
#include "cli/jobs/scrape/report.h"
#include "cli/jobs/watch/board.h"
#include "cli/web/assets.h"

enum pdb_status api_metrics(struct http_request *request, struct pdb_error *err)
{
    struct pdb_buf page = {.arena = request->work};
    (void)err;
    http_put_metrics(&page, request->server);
    scrape_put_metrics(&page, request->server->targets);
    watch_put_metrics(&page, request->server->findings);
    http_reply(request, "text/plain; version=0.0.4; charset=utf-8", pdb_buf_view(&page));
    return PDB_OK;
}

enum pdb_status api_targets(struct http_request *request, struct pdb_error *err)
{
    struct pdb_buf page = {.arena = request->work};
    (void)err;
    scrape_put_page(&page, request->server->targets);
    http_reply_header(request, "Cache-Control", PDB_STR("no-cache"));
    http_reply_header(request, "Content-Security-Policy", PDB_STR(WEB_SECURITY_POLICY));
    http_reply(request, "text/html; charset=utf-8", pdb_buf_view(&page));
    return PDB_OK;
}
