#include "cli/http/log.h"

#include <stdio.h>

#include "db/base/utf8.h"

enum { LONGEST_PATH = 200 };

void http_log(struct pdb_arena *arena, const char *format, ...)
{
    struct pdb_buf text = {.arena = arena}, line = {.arena = arena};
    va_list args;
    va_start(args, format);
    pdb_buf_vprintf(&text, format, args);
    va_end(args);

    pdb_put_time(&line, pdb_time_floor(pdb_now(), PDB_SECOND));
    pdb_buf_char(&line, ' ');
    pdb_put_printable(&line, pdb_buf_view(&text));
    pdb_buf_char(&line, '\n');
    fwrite(line.ptr, 1, line.len, stderr);
}

void http_log_request(const struct http_request *request, struct pdb_str peer, int64_t elapsed,
                      const char *reason)
{
    struct pdb_str method = request->method.len > 0 ? request->method : PDB_STR("-");
    http_log(request->arena, "%s %.*s %.*s %u in=%zu out=%zu %.1fms%s%s", peer.ptr, PDB_FMT(method),
             LONGEST_PATH, request->path.ptr, request->response.status, request->body.len,
             request->response.body.len, (double)elapsed / PDB_MILLISECOND, reason ? " " : "",
             reason ? reason : "");
}
