/* Which columns each view shows to people, and the text of their cells. */
#include "query/render/text/table.h"

#include <math.h>

#include "db/text/utf8.h"
#include "query/render/common/words.h"

struct builder {
    struct pdb_arena *arena;
    const struct pdb_result *result;
    struct pdb_display_unit unit;
    struct pdb_table table;
};

/* A column of a view that lists functions. */
struct choice {
    const char *field, *heading;
    int spare;
};

static const struct choice one_set[] = {
    {"self", "self"},
    {"self_percent", "self%"},
    {"total", "total"},
    {"total_percent", "total%"},
    {0},
};
static const struct choice one_tree[] = {
    {"self", "self", 1},
    {"total", "total"},
    {"total_percent", "total%"},
    {0},
};

static struct pdb_table_column *add_column(struct builder *builder, struct pdb_str heading)
{
    struct pdb_table *table = &builder->table;
    struct pdb_table_column column = {
        .heading = pdb_printable(builder->arena, heading),
        .cells = PDB_ARRAY(builder->arena, struct pdb_table_cell, table->rows),
    };
    PDB_PUSH(builder->arena, table->columns, column);
    return &table->columns.at[table->columns.count - 1];
}

static bool is_named(const struct pdb_field *field, const char *name)
{
    return !field->is_label && pdb_str_is(field->name, name);
}

static struct pdb_str number_text(struct builder *builder, const struct pdb_field *field,
                                  double value)
{
    struct pdb_arena *arena = builder->arena;
    switch (field->kind) {
    case PDB_FIELD_AMOUNT:
        return pdb_words_amount(arena, value, &builder->unit, is_named(field, "delta"));
    case PDB_FIELD_RATE:
        return pdb_format(arena, "%s/s",
                          pdb_amount_text(arena, value, builder->result->type.unit).ptr);
    case PDB_FIELD_DURATION:
        return value ? pdb_amount_text(arena, value, PDB_STR("nanoseconds")) : PDB_STR("-");
    case PDB_FIELD_PERCENT:
        return pdb_words_percent(arena, value, false);
    case PDB_FIELD_RATIO:
        return pdb_words_relative(arena, value);
    default:
        if (is_named(field, "line"))
            return pdb_format(arena, "%.0f", value);
        return pdb_amount_text(arena, value, PDB_STR(""));
    }
}

/* Two fields hold words that are meant for scripts. */
static struct pdb_str in_plain_words(const struct pdb_field *field, struct pdb_str text)
{
    if (is_named(field, "kind"))
        return pdb_str_is(text, "gauge") ? PDB_STR("mean") : PDB_STR("sum");
    for (enum pdb_verdict verdict = PDB_VERDICT_UNCHANGED;
         is_named(field, "verdict") && verdict <= PDB_VERDICT_COMPARISON; verdict++)
        if (pdb_str_is(text, pdb_verdict_name(verdict)))
            return pdb_str_of(pdb_verdict_words(verdict));
    return text;
}

static struct pdb_str cell_text(struct builder *builder, const struct pdb_field *field, size_t row)
{
    union pdb_cell cell = field->cells[row];
    if (pdb_cell_is_null(field, row))
        return PDB_STR("-");
    switch (field->kind) {
    case PDB_FIELD_TEXT:
        return field->is_label ? (cell.text->len ? *cell.text : PDB_STR("(none)"))
                               : in_plain_words(field, *cell.text);
    case PDB_FIELD_LABELS:
        return pdb_words_labels(builder->arena, cell.labels);
    case PDB_FIELD_TIME:
        return pdb_words_time(builder->arena, cell.integer);
    default:
        return number_text(builder, field, pdb_cell_number(field, row));
    }
}

static struct pdb_table_column *add_field(struct builder *builder, const struct pdb_field *field,
                                          struct pdb_str heading)
{
    struct pdb_table_column *column = add_column(builder, heading);
    bool text = field->kind == PDB_FIELD_TEXT || field->kind == PDB_FIELD_LABELS;
    column->numeric = !text && field->kind != PDB_FIELD_TIME;
    column->is_name = text && !is_named(field, "change") && !is_named(field, "verdict") &&
                      !is_named(field, "side");
    /* An id or a statement is there to be copied. */
    column->cuttable = column->is_name && !is_named(field, "id") && !is_named(field, "statement");
    for (size_t row = 0; row < builder->table.rows; row++)
        column->cells[row].text = pdb_printable(builder->arena, cell_text(builder, field, row));
    return column;
}

/* NULL if the result has no such field. */
static struct pdb_table_column *add_named(struct builder *builder, const char *name)
{
    const struct pdb_field *field = pdb_result_field(builder->result, name);
    return field ? add_field(builder, field, field->name) : NULL;
}

static void add_choices(struct builder *builder, const struct choice *choice)
{
    for (; choice->field; choice++) {
        const struct pdb_field *field = pdb_result_field(builder->result, choice->field);
        add_field(builder, field, pdb_str_of(choice->heading))->spare = choice->spare;
    }
}

static void add_interval(struct builder *builder)
{
    const struct pdb_field *low = pdb_result_field(builder->result, "low");
    const struct pdb_field *high = pdb_result_field(builder->result, "high");
    struct pdb_table_column *column = add_column(builder, PDB_STR("95% interval"));
    struct pdb_arena *arena = builder->arena;
    struct pdb_display_unit bare = builder->unit;
    bare.symbol = "";
    column->numeric = true;
    column->spare = 2;
    for (size_t row = 0; row < builder->table.rows; row++) {
        double from = pdb_cell_number(low, row), to = pdb_cell_number(high, row);
        column->cells[row].text = PDB_STR("-");
        if (isfinite(from) && isfinite(to))
            column->cells[row].text =
                pdb_format(arena, "%s to %s", pdb_words_amount(arena, from, &bare, true).ptr,
                           pdb_words_amount(arena, to, &bare, true).ptr);
    }
}

static void mark(const struct builder *builder, struct pdb_table_column *column,
                 const struct pdb_marker *marker)
{
    for (size_t row = 0; row < builder->table.rows; row++)
        column->cells[row].mark = pdb_mark_of(marker, row);
}

/* Rows with no change are left blank, so that the others stand out. */
static void add_change(struct builder *builder, const struct pdb_marker *marker)
{
    struct pdb_table_column *column = add_named(builder, "change");
    mark(builder, column, marker);
    for (size_t row = 0; row < builder->table.rows; row++)
        if (pdb_cell_is_null(marker->change, row) || pdb_str_is(column->cells[row].text, "none"))
            column->cells[row].text = PDB_STR("");
}

static void add_compared(struct builder *builder, const struct pdb_marker *marker, size_t side)
{
    const struct pdb_result *result = builder->result;
    struct pdb_table_column *column = add_column(
        builder, pdb_format(builder->arena, "%s %s", side == PDB_NEW ? "new" : "base",
                            result->view == PDB_VIEW_TREE || result->by_total ? "total" : "self"));
    column->numeric = true;
    for (size_t row = 0; row < builder->table.rows; row++)
        column->cells[row].text = pdb_words_amount(
            builder->arena, pdb_compared_cost(marker, side, row), &builder->unit, false);
}

static void add_differences(struct builder *builder, const struct pdb_marker *marker)
{
    bool tree = builder->result->view == PDB_VIEW_TREE;
    for (size_t side = 0; side < PDB_SIDES; side++)
        add_compared(builder, marker, side);
    mark(builder, add_named(builder, "delta"), marker);
    struct pdb_table_column *relative = add_named(builder, "relative");
    relative->spare = 1;
    mark(builder, relative, marker);
    if (marker->tested && !tree)
        add_interval(builder);
    add_change(builder, marker);
}

static void add_places(struct builder *builder)
{
    const struct pdb_field *file = pdb_result_field(builder->result, "file");
    const struct pdb_field *line = pdb_result_field(builder->result, "line");
    struct pdb_table_column *column = add_column(builder, PDB_STR("line"));
    column->is_name = column->cuttable = true;
    for (size_t row = 0; row < builder->table.rows; row++) {
        struct pdb_buf place = {.arena = builder->arena};
        struct pdb_str path = pdb_cell_text(file, row);
        pdb_put_printable(&place, path.len ? path : PDB_STR("?"));
        if (pdb_cell_number(line, row) > 0)
            pdb_buf_printf(&place, ":%.0f", pdb_cell_number(line, row));
        column->cells[row].text = pdb_buf_view(&place);
    }
}

/* Names go last, where a long one pushes nothing aside. */
static void add_functions(struct builder *builder, const struct pdb_render_options *options)
{
    const struct pdb_result *result = builder->result;
    struct pdb_marker marker;
    if (result->each.len)
        add_field(builder, result->fields.at, result->each);
    if (result->diff) {
        marker = pdb_marker_of(result, 0, result->rows, options->colour_noise);
        add_differences(builder, &marker);
    } else {
        add_choices(builder, result->view == PDB_VIEW_TREE ? one_tree : one_set);
    }
    if (result->view == PDB_VIEW_LINES)
        add_places(builder);
    struct pdb_table_column *names = add_named(builder, "name");
    if (result->diff)
        mark(builder, names, &marker);
}

static void add_commits(struct builder *builder)
{
    if (builder->result->each.len)
        add_field(builder, builder->result->fields.at, builder->result->each);
    struct pdb_table_column *ids = add_named(builder, "commit");
    ids->cuttable = false;
    for (size_t row = 0; row < builder->table.rows; row++)
        ids->cells[row].text.len = PDB_MIN(ids->cells[row].text.len, PDB_SHORT_COMMIT);
    add_named(builder, "delta");
    add_named(builder, "subject");
    add_named(builder, "author")->spare = 1;
    add_named(builder, "reason");
}

static struct pdb_str heading_of(struct pdb_arena *arena, const struct pdb_field *field)
{
    struct pdb_str name = field->name;
    if (is_named(field, "kind"))
        return PDB_STR("merged as");
    if (field->kind == PDB_FIELD_TIME)
        return pdb_format(arena, "%.*s (UTC)", PDB_FMT(name));
    if (field->kind == PDB_FIELD_PERCENT && pdb_str_ends(name, "_percent"))
        return pdb_format(arena, "%.*s%%", (int)(name.len - strlen("_percent")), name.ptr);
    return name;
}

static bool lists_functions(enum pdb_view_kind view)
{
    return view == PDB_VIEW_TOP || view == PDB_VIEW_TREE || view == PDB_VIEW_CALLERS ||
           view == PDB_VIEW_CALLEES || view == PDB_VIEW_LINES;
}

struct pdb_table pdb_table_of(struct pdb_arena *arena, const struct pdb_result *result,
                              const struct pdb_render_options *options)
{
    struct builder builder = {arena, result, pdb_unit_of(result, result->sets), {result->rows}};
    if (!result->rows)
        return builder.table;
    if (lists_functions(result->view))
        add_functions(&builder, options);
    else if (result->view == PDB_VIEW_COMMITS)
        add_commits(&builder);
    else
        for (size_t i = 0; i < result->fields.count; i++)
            if (!is_named(&result->fields.at[i], "q"))
                add_field(&builder, &result->fields.at[i],
                          heading_of(arena, &result->fields.at[i]));

    struct pdb_outline outline;
    struct pdb_error not_a_tree;
    if (pdb_outline_of(arena, result, "text", &outline, &not_a_tree) == PDB_OK)
        pdb_table_make_tree(arena, &builder.table, &outline, options->width);
    return builder.table;
}
