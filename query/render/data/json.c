#include "query/render/data/json.h"

#include "db/base/parallel.h"
#include "db/text/json_write.h"
#include "grammar/print.h"
#include "query/render/common/renderers.h"

/* For shares and ratios, whose last digits are only rounding error. */
enum { RATIO_DIGITS = 12 };

static void separate(struct pdb_buf *out)
{
    char last = out->ptr[out->len - 1];
    if (last != '{' && last != '[')
        pdb_buf_char(out, ',');
}

static void put_key(struct pdb_buf *out, const char *key)
{
    separate(out);
    pdb_buf_printf(out, "\"%s\":", key);
}

static void open_member(struct pdb_buf *out, const char *key, char bracket)
{
    put_key(out, key);
    pdb_buf_char(out, bracket);
}

static void open_item(struct pdb_buf *out)
{
    separate(out);
    pdb_buf_char(out, '{');
}

static void put_string(struct pdb_buf *out, const char *key, struct pdb_str text)
{
    put_key(out, key);
    pdb_put_json_string(out, text);
}

static void put_null(struct pdb_buf *out, const char *key)
{
    put_key(out, key);
    pdb_buf_text(out, "null");
}

static void put_string_or_null(struct pdb_buf *out, const char *key, struct pdb_str text)
{
    if (text.len)
        put_string(out, key, text);
    else
        put_null(out, key);
}

static void put_integer(struct pdb_buf *out, const char *key, int64_t value)
{
    put_key(out, key);
    pdb_put_integer(out, value);
}

static void put_ratio(struct pdb_buf *out, const char *key, double value)
{
    put_key(out, key);
    pdb_put_json_rounded(out, value, RATIO_DIGITS);
}

static void put_quoted_time(struct pdb_buf *out, int64_t time)
{
    if (time == PDB_NO_TIME) {
        pdb_buf_text(out, "null");
        return;
    }
    pdb_buf_char(out, '"');
    pdb_put_time(out, time);
    pdb_buf_char(out, '"');
}

static void put_set(struct pdb_buf *out, const char *key, const struct pdb_set *set)
{
    open_member(out, key, '{');
    put_string(out, "selector", set->selector);
    put_key(out, "from");
    put_quoted_time(out, set->from);
    put_key(out, "to");
    put_quoted_time(out, set->to);
    put_integer(out, "profiles", (int64_t)set->profiles);
    if (!set->has_total) {
        put_null(out, "total");
    } else if (set->total.real) {
        put_key(out, "total");
        pdb_put_json_number(out, set->total.value.real);
    } else {
        put_integer(out, "total", set->total.value.integer);
    }
    pdb_buf_char(out, '}');
}

static void put_checks(struct pdb_buf *out, const struct pdb_trust *trust)
{
    open_member(out, "checks", '[');
    for (size_t i = 0; i < trust->checks.count; i++) {
        const struct pdb_check *check = &trust->checks.at[i];
        open_item(out);
        put_string(out, "name", pdb_str_of(check->name));
        put_string(out, "status", pdb_str_of(pdb_check_status_name(check->status)));
        put_string(out, "detail", check->detail);
        put_string_or_null(out, "fix", check->fix);
        if (check->stage.len)
            put_string(out, "stage", check->stage);
        pdb_buf_char(out, '}');
    }
    pdb_buf_char(out, ']');
}

static void put_trust(struct pdb_buf *out, const struct pdb_trust *trust)
{
    put_string(out, "verdict", pdb_str_of(pdb_verdict_name(trust->verdict)));
    put_string(out, "summary", trust->summary);
    if (trust->commit.len)
        put_string(out, "commit", trust->commit);
    if (trust->compared.len)
        put_string(out, "compared", trust->compared);
    put_ratio(out, "detectable_percent", trust->detectable_percent);
    put_ratio(out, "ruled_out_percent", trust->ruled_out_percent);

    open_member(out, "scale", '{');
    put_string_or_null(out, "mode", trust->scale_mode);
    put_key(out, "factor");
    pdb_put_json_number(out, trust->factor);
    pdb_buf_char(out, '}');

    open_member(out, "overall", '{');
    put_string_or_null(out, "basis", trust->basis);
    put_ratio(out, "relative", trust->relative);
    put_ratio(out, "low", trust->low);
    put_ratio(out, "high", trust->high);
    pdb_buf_char(out, '}');

    open_member(out, "replicates", '{');
    put_string_or_null(out, "unit", trust->replicate_unit);
    put_integer(out, "baseline", (int64_t)trust->replicates[PDB_BASELINE]);
    put_integer(out, "new", (int64_t)trust->replicates[PDB_NEW]);
    pdb_buf_char(out, '}');

    put_checks(out, trust);
}

static void put_outcome(struct pdb_buf *out, bool diff, const struct pdb_set *sets,
                        const struct pdb_trust *trust)
{
    put_set(out, diff ? "baseline" : "set", &sets[PDB_BASELINE]);
    if (diff)
        put_set(out, "new", &sets[PDB_NEW]);
    if (trust->verdict != PDB_VERDICT_NONE)
        put_trust(out, trust);
}

static void put_parts(struct pdb_buf *out, const struct pdb_result *result)
{
    open_member(out, "each", '[');
    for (size_t i = 0; i < result->parts.count; i++) {
        const struct pdb_part *part = &result->parts.at[i];
        open_item(out);
        put_string(out, "label", result->each);
        put_string(out, "value", part->value);
        put_outcome(out, result->diff, part->sets, &part->trust);
        pdb_buf_char(out, '}');
    }
    pdb_buf_char(out, ']');
}

void pdb_put_json_labels(struct pdb_buf *out, const struct pdb_labels *labels)
{
    pdb_buf_char(out, '{');
    for (size_t i = 0; i < labels->count; i++) {
        separate(out);
        pdb_put_json_string(out, labels->at[i].name);
        pdb_buf_char(out, ':');
        pdb_put_json_string(out, labels->at[i].value);
    }
    pdb_buf_char(out, '}');
}

void pdb_put_json_scalar(struct pdb_buf *out, const struct pdb_field *field, size_t row)
{
    union pdb_cell cell = field->cells[row];
    if (field->kind == PDB_FIELD_FLAG)
        pdb_buf_text(out, cell.integer ? "true" : "false");
    else if (!field->real)
        pdb_put_integer(out, cell.integer);
    else if (field->kind == PDB_FIELD_PERCENT || field->kind == PDB_FIELD_RATIO)
        pdb_put_json_rounded(out, cell.real, RATIO_DIGITS);
    else
        pdb_put_json_number(out, cell.real);
}

static void put_cell(struct pdb_buf *out, const struct pdb_field *field, size_t row)
{
    union pdb_cell cell = field->cells[row];
    if (pdb_cell_is_null(field, row))
        pdb_buf_add(out, "null", 4);
    else if (field->kind == PDB_FIELD_TEXT)
        pdb_put_json_string(out, *cell.text);
    else if (field->kind == PDB_FIELD_LABELS)
        pdb_put_json_labels(out, cell.labels);
    else if (field->kind == PDB_FIELD_TIME)
        put_quoted_time(out, cell.integer);
    else
        pdb_put_json_scalar(out, field, row);
}

void pdb_put_json_row(struct pdb_buf *out, const struct pdb_result *result, size_t row)
{
    pdb_buf_char(out, '{');
    for (size_t i = 0; i < result->fields.count; i++) {
        separate(out);
        pdb_put_json_string(out, result->fields.at[i].name);
        pdb_buf_char(out, ':');
        put_cell(out, &result->fields.at[i], row);
    }
    pdb_buf_char(out, '}');
}

/* A long table is written in parts, one for each core. */
struct rows {
    const struct pdb_result *result;
    struct pdb_buf *keys; /* by field: what goes before its cell */
    size_t parts;
    struct pdb_buf *texts[PDB_MAX_WORKERS];
};

static enum pdb_status put_some_rows(void *context, size_t part, size_t worker,
                                     struct pdb_error *err)
{
    enum { SAMPLE = 256, LONG_ROW = 1024 };
    const struct rows *rows = context;
    const struct pdb_result *result = rows->result;
    struct pdb_buf *out = rows->texts[part];
    size_t first = result->rows * part / rows->parts, start = out->len;
    size_t end = result->rows * (part + 1) / rows->parts;
    (void)worker, (void)err;
    for (size_t row = first; row < end; row++) {
        /* Growing by steps would copy it all, and into fresh pages. */
        if (row == first + SAMPLE)
            pdb_buf_reserve(out, PDB_MIN((out->len - start) / SAMPLE * 5 / 4, LONG_ROW) *
                                     (part ? end - first : result->rows));
        pdb_buf_text(out, row ? ",{" : "{");
        for (size_t i = 0; i < result->fields.count; i++) {
            pdb_buf_add(out, rows->keys[i].ptr, rows->keys[i].len);
            put_cell(out, &result->fields.at[i], row);
        }
        pdb_buf_char(out, '}');
    }
    return PDB_OK;
}

static void put_rows(struct pdb_buf *out, const struct pdb_result *result)
{
    enum { ROWS_PER_PART = 2048 };
    struct pdb_arena *scratch = pdb_arena_child(out->arena);
    struct rows rows = {
        result,
        PDB_ARRAY(scratch, struct pdb_buf, result->fields.count),
        PDB_MIN(result->rows / pdb_task_size(ROWS_PER_PART) + 1, pdb_worker_count()),
        {out}};
    struct pdb_error failure;
    for (size_t i = 0; i < result->fields.count; i++) {
        rows.keys[i].arena = scratch;
        pdb_buf_text(&rows.keys[i], i ? "," : "");
        pdb_put_json_string(&rows.keys[i], result->fields.at[i].name);
        pdb_buf_char(&rows.keys[i], ':');
    }
    for (size_t part = 1; part < rows.parts; part++) {
        struct pdb_arena *arena = pdb_arena_child(scratch);
        rows.texts[part] = PDB_NEW(arena, struct pdb_buf);
        *rows.texts[part] = (struct pdb_buf){.arena = arena, .limit = out->limit};
    }
    open_member(out, "rows", '[');
    if (pdb_parallel(rows.parts, put_some_rows, &rows, &failure) != PDB_OK)
        pdb_raise(failure.status, failure.message);
    for (size_t part = 1; part < rows.parts; part++)
        pdb_buf_str(out, pdb_buf_view(rows.texts[part]));
    pdb_buf_char(out, ']');
    pdb_arena_free(scratch);
}

static void put_warnings(struct pdb_buf *out, const struct pdb_strs *warnings)
{
    open_member(out, "warnings", '[');
    for (size_t i = 0; i < warnings->count; i++) {
        separate(out);
        pdb_put_json_string(out, warnings->at[i]);
    }
    pdb_buf_char(out, ']');
}

static void put_steps(struct pdb_buf *out, const struct pdb_result *result)
{
    open_member(out, "explain", '[');
    for (size_t i = 0; i < result->steps.count; i++) {
        const struct pdb_step *step = &result->steps.at[i];
        open_item(out);
        put_string(out, "name", pdb_str_of(step->name));
        put_integer(out, "elapsed", step->elapsed);
        put_string(out, "detail", step->detail);
        pdb_buf_char(out, '}');
    }
    pdb_buf_char(out, ']');
}

static void put_type(struct pdb_buf *out, const struct pdb_type *type)
{
    if (!type->name.len) {
        put_null(out, "type");
        put_null(out, "unit");
        return;
    }
    put_string(out, "type", type->name);
    put_string(out, "unit", type->unit);
    put_string(out, "kind", pdb_str_of(type->gauge ? "gauge" : "delta"));
}

void pdb_put_json_result(struct pdb_buf *out, const struct pdb_result *result)
{
    pdb_buf_char(out, '{');
    put_string(out, "view", pdb_str_of(pdb_view_name(result->view)));
    put_string(out, "statement", result->statement);
    put_type(out, &result->type);
    put_outcome(out, result->diff, result->sets, &result->trust);
    if (result->refused) {
        put_key(out, "refused");
        pdb_buf_text(out, "true");
    }
    if (result->each.len)
        put_parts(out, result);
    if (result->step)
        put_integer(out, "step", result->step);
    put_rows(out, result);
    if (result->rows_cut)
        put_integer(out, "rows_cut", (int64_t)result->rows_cut);
    put_warnings(out, &result->warnings);
    if (result->steps.count)
        put_steps(out, result);
    pdb_buf_char(out, '}');
}

static void put_position(struct pdb_buf *out, const char *key, size_t position)
{
    if (position)
        put_integer(out, key, (int64_t)position);
    else
        put_null(out, key);
}

void pdb_put_json_error(struct pdb_buf *out, struct pdb_str message, size_t line, size_t column)
{
    pdb_buf_text(out, "{\"error\":{");
    put_string(out, "message", message);
    put_position(out, "line", line);
    put_position(out, "column", column);
    pdb_buf_text(out, "}}");
}

enum pdb_status pdb_render_json(const struct pdb_result *result,
                                const struct pdb_render_options *options, struct pdb_buf *out,
                                struct pdb_error *err)
{
    (void)options, (void)err;
    pdb_put_json_result(out, result);
    pdb_buf_char(out, '\n');
    return PDB_OK;
}
