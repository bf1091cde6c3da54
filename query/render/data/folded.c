/* Folded stacks: a line for each path with a self value, and two counts for a diff. */
#include "db/text/json_write.h"
#include "db/text/scan.h"
#include "db/text/utf8.h"
#include "query/render/common/renderers.h"
#include "query/render/common/rows.h"

/* The format has no escapes, so `;` becomes `:`, as in FlameGraph's own scripts. */
static void put_frame(struct pdb_buf *path, struct pdb_str name)
{
    if (path->len)
        pdb_buf_char(path, ';');
    if (!path->len && pdb_take_prefix(&name, "#")) /* or the line would be a comment */
        pdb_buf_text(path, "\\x23");
    size_t start = path->len;
    pdb_put_printable(path, name);
    for (size_t i = start; i < path->len; i++)
        if (path->ptr[i] == ';')
            path->ptr[i] = ':';
}

/* Readers take decimals, but no exponents. */
static void put_count(struct pdb_buf *out, const struct pdb_field *field, size_t row)
{
    pdb_buf_char(out, ' ');
    if (!field->real) {
        pdb_put_integer(out, field->cells[row].integer);
        return;
    }
    pdb_buf_printf(out, "%.6f", field->cells[row].real);
    while (out->ptr[out->len - 1] == '0')
        out->len--;
    out->len -= out->ptr[out->len - 1] == '.';
}

static bool ends_in_number(struct pdb_str path)
{
    size_t at = path.len;
    while (at && strchr("0123456789.+-eE", path.ptr[at - 1]))
        at--;
    return strpbrk(path.ptr + at, "0123456789") && (!at || path.ptr[at - 1] == ' ');
}

static void put_line(struct pdb_buf *out, const struct pdb_outline *outline, struct pdb_str path,
                     size_t row)
{
    bool counted = false;
    for (size_t side = 0; side < outline->sides; side++)
        counted |= pdb_cell_number(outline->self[side], row) != 0;
    if (!counted)
        return;
    bool first = !out->len;
    pdb_buf_str(out, path);
    /* Were every line like "thread 1 5", readers would see a diff. They pass over an empty frame.
     */
    if (first && outline->sides == 1 && ends_in_number(pdb_buf_view(out)))
        pdb_buf_char(out, ';');
    for (size_t side = 0; side < outline->sides; side++)
        put_count(out, outline->self[side], row);
    pdb_buf_char(out, '\n');
}

enum pdb_status pdb_render_folded(const struct pdb_result *result,
                                  const struct pdb_render_options *options, struct pdb_buf *out,
                                  struct pdb_error *err)
{
    (void)options;
    struct pdb_outline outline;
    PDB_TRY(pdb_outline_of(out->arena, result, "folded text", &outline, err));
    struct pdb_buf path = {.arena = out->arena};
    size_t *path_ends = PDB_RAW_ARRAY(out->arena, size_t, result->rows);
    for (size_t row = 0; row < result->rows; row++) {
        bool root = outline.parent[row] == PDB_NONE;
        path.len = root ? 0 : path_ends[outline.parent[row]];
        if (!root) {
            put_frame(&path, pdb_cell_text(outline.name, row));
        } else if (outline.each) {
            struct pdb_str value = pdb_printable(out->arena, pdb_cell_text(outline.each, row));
            put_frame(&path,
                      pdb_format(out->arena, "%.*s=%.*s", PDB_FMT(result->each), PDB_FMT(value)));
        }
        path_ends[row] = path.len;
        put_line(out, &outline, pdb_buf_view(&path), row);
    }
    return PDB_OK;
}
