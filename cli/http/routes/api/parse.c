/* /api/parse. */
#include "grammar/parse.h"
#include "cli/http/routes/api/api.h"
#include "grammar/editing/spans.h"

enum pdb_status api_parse(struct http_request *request, struct pdb_error *err)
{
    (void)err;
    struct pdb_buf json = {.arena = request->work};
    pdb_put_spans(&json, request->body.len > 0 ? request->body : http_parameter(request, "q"),
                  pdb_now_at(request->now));
    http_reply(request, "application/json", pdb_buf_view(&json));
    return PDB_OK;
}
