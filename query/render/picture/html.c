/* One self-contained file: the modules of page/, and the result as JSON for them to show. */
#include "query/render/common/renderers.h"
#include "query/render/data/json.h"
#include "query/render/picture/letter.h"

#include "export_page.h" /* generated: the one item of `embedded_files` is the page without data */

/* Without any `<`, no name can end the script element or open a comment in it. */
static void put_inert_json(struct pdb_buf *out, const struct pdb_result *result)
{
    struct pdb_buf json = {.arena = pdb_arena_child(out->arena)};
    pdb_put_json_result(&json, result);
    struct pdb_str rest = pdb_buf_view(&json), piece;
    for (const char *escape = ""; pdb_str_next(&rest, '<', &piece); escape = "\\u003c") {
        pdb_buf_text(out, escape);
        pdb_buf_str(out, piece);
    }
    pdb_arena_free(json.arena);
}

enum pdb_status pdb_render_html(const struct pdb_result *result,
                                const struct pdb_render_options *options, struct pdb_buf *out,
                                struct pdb_error *err)
{
    (void)err;
    if (result->view == PDB_VIEW_REGRESSIONS) {
        pdb_put_letter(out, result);
        return PDB_OK;
    }
    pdb_buf_add(out, embedded_files[0].bytes, embedded_files[0].size);
    pdb_buf_text(out, "<script type=\"application/json\" id=\"data\">");
    pdb_buf_printf(out,
                   "{\"defaults\":{\"palette\":\"%s\",\"noise\":\"%s\",\"invert\":\"%s\"},"
                   "\"byTotal\":%s,\"result\":",
                   options->palette == PDB_PALETTE_GREEN ? "green" : "",
                   options->colour_noise ? "1" : "", options->inverted ? "1" : "",
                   (result->table ? result->table : result)->by_total ? "true" : "false");
    put_inert_json(out, result);
    if (result->table) {
        pdb_buf_text(out, ",\"table\":");
        put_inert_json(out, result->table);
    }
    pdb_buf_text(out, "}</script>\n</body>\n</html>\n");
    return PDB_OK;
}
