/* /api/symbols. A process of its own reads each ELF file, so that none can harm the server. */
#include "cli/http/routes/api/api.h"
#include "db/formats/perf/child.h"
#include "db/symbols/lookup.h"
#include "db/text/json_write.h"

static enum pdb_status pack(struct http_request *request, struct pdb_str *out,
                            struct pdb_error *err)
{
    static const char *const arguments[] = {"/proc/self/exe", "symbols", "pack", "-", NULL};
    struct pdb_arena *arena = request->work;
    struct pdb_child *child;
    int body;
    PDB_TRY(pdb_memory_file(arena, pdb_input_of_bytes(arena, request->body, SIZE_MAX), &body, err));
    PDB_TRY(pdb_child_start(arena, arguments, body, &child, err));
    PDB_TRY(pdb_input_all(pdb_child_output(child, request->server->config.limits.size), out, err));
    if (pdb_child_finish(child))
        return PDB_OK;
    struct pdb_str why = pdb_child_complaints(child);
    if (pdb_str_starts(why, "profdb: "))
        return pdb_fail(err, PDB_BAD_INPUT, "%s", why.ptr + strlen("profdb: "));
    return pdb_fail(err, PDB_BAD_INPUT, "the ELF file is damaged, or takes too long to read");
}

enum pdb_status api_symbols(struct http_request *request, struct pdb_error *err)
{
    struct http_server *server = request->server;
    struct pdb_stop turn = {.deadline = pdb_monotonic() + server->config.query_timeout};
    struct pdb_str bytes = request->body;
    struct pdb_symbol_table table;
    bool changed;
    if (!http_gate_enter(request->work, &server->decoders, &turn))
        return http_refuse(request, 429, err, "too many writes at once; try again");
    if (!pdb_is_symbol_table(bytes))
        PDB_TRY(pack(request, &bytes, err));
    PDB_TRY(pdb_symbols_accept(request->work, bytes, server->config.limits.size, &table, err));
    PDB_TRY(
        server->client->ops->set_symbols(server->client, table.build_id, &table, &changed, err));

    struct pdb_buf json = {.arena = request->work};
    pdb_buf_text(&json, "{\"build_id\": ");
    pdb_put_json_string(&json, table.build_id);
    pdb_buf_printf(&json, ", \"detail\": \"%s\", \"duplicate\": %s}\n",
                   pdb_detail_name(table.detail), changed ? "false" : "true");
    http_reply(request, "application/json", pdb_buf_view(&json));
    return PDB_OK;
}
