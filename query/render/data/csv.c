/* The rows as RFC 4180 text, with the numbers that JSON has. */
#include "db/text/utf8.h"
#include "query/render/common/renderers.h"
#include "query/render/common/words.h"
#include "query/render/data/json.h"

static bool has_any(struct pdb_str text, const char *characters)
{
    for (; *characters; characters++)
        if (memchr(text.ptr, *characters, text.len))
            return true;
    return false;
}

static bool looks_like_formula(struct pdb_str text)
{
    text = pdb_str_trim(text);
    return text.len && has_any(pdb_str_slice(text, 0, 1), "=+-@");
}

static void put_text(struct pdb_buf *out, struct pdb_str raw)
{
    if (!raw.len)
        return;
    struct pdb_str text = pdb_printable(out->arena, raw);
    /* Spreadsheets in many countries split at semicolons too. */
    const char *quote = has_any(text, ",\";") ? "\"" : "";
    pdb_buf_text(out, quote);
    if (looks_like_formula(text))
        pdb_buf_char(out, '\'');
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] == '"')
            pdb_buf_char(out, '"');
        pdb_buf_char(out, text.ptr[i]);
    }
    pdb_buf_text(out, quote);
}

static void put_cell(struct pdb_buf *out, const struct pdb_field *field, size_t row)
{
    union pdb_cell cell = field->cells[row];
    if (pdb_cell_is_null(field, row))
        return;
    if (field->kind == PDB_FIELD_TEXT)
        put_text(out, *cell.text);
    else if (field->kind == PDB_FIELD_LABELS)
        put_text(out, pdb_words_labels(out->arena, cell.labels));
    else if (field->kind == PDB_FIELD_TIME)
        pdb_put_time(out, cell.integer);
    else
        pdb_put_json_scalar(out, field, row);
}

enum pdb_status pdb_render_csv(const struct pdb_result *result,
                               const struct pdb_render_options *options, struct pdb_buf *out,
                               struct pdb_error *err)
{
    (void)options, (void)err;
    size_t count = result->fields.count;
    for (size_t i = 0; i < count; i++) {
        put_text(out, result->fields.at[i].name);
        pdb_buf_text(out, i + 1 < count ? "," : "\r\n");
    }
    for (size_t row = 0; row < result->rows; row++)
        for (size_t i = 0; i < count; i++) {
            put_cell(out, &result->fields.at[i], row);
            pdb_buf_text(out, i + 1 < count ? "," : "\r\n");
        }
    return PDB_OK;
}
