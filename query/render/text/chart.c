/* A `series` in block characters: one line as a chart, several as a strip each. */
#include <math.h>

#include "db/base/hash.h"
#include "db/text/utf8.h"
#include "query/render/common/words.h"
#include "query/render/text/table.h"

enum { HEIGHT = 8, WIDEST = 96, NARROWEST = 20, MOST_STRIPS = 24, LONGEST_NAME = 28 };

struct chart {
    struct pdb_buf *out;
    const struct pdb_result *result;
    const struct pdb_field *time, *value, *side;
    int64_t first[PDB_SIDES]; /* the sides of a diff are laid over each other */
    size_t steps, columns;
    struct pdb_intern names; /* of the lines */
    size_t lines;            /* those drawn */
    double *heights;         /* by line and column; NaN where there are no profiles */
    double low, high;
};

static size_t side_of(const struct chart *chart, size_t row)
{
    return pdb_str_is(pdb_cell_text(chart->side, row), "new") ? PDB_NEW : PDB_BASELINE;
}

static size_t step_of(const struct chart *chart, size_t row)
{
    uint64_t since =
        (uint64_t)chart->time->cells[row].integer - (uint64_t)chart->first[side_of(chart, row)];
    return since / (uint64_t)chart->result->step;
}

static uint32_t line_of(struct chart *chart, size_t row, struct pdb_buf *name)
{
    name->len = 0;
    for (size_t i = 0; i < chart->result->fields.count; i++) {
        const struct pdb_field *field = &chart->result->fields.at[i];
        if (!field->is_label && field != chart->side)
            continue;
        struct pdb_str value = pdb_cell_text(field, row);
        pdb_buf_text(name, name->len ? " " : "");
        pdb_put_printable(name, value.len ? value : PDB_STR("(none)"));
    }
    return pdb_intern(name->arena, &chart->names, pdb_buf_view(name));
}

static void measure_time(struct chart *chart, size_t room)
{
    for (size_t row = 0; row < chart->result->rows; row++) {
        int64_t *first = &chart->first[side_of(chart, row)];
        *first = PDB_MIN(*first, chart->time->cells[row].integer);
    }
    for (size_t row = 0; row < chart->result->rows; row++)
        chart->steps = PDB_MAX(chart->steps, step_of(chart, row) + 1);
    chart->columns = PDB_MIN(chart->steps, room);
}

/* Where steps outnumber columns, a column is the mean of its steps. */
static void measure_heights(struct chart *chart)
{
    struct pdb_arena *arena = chart->out->arena;
    struct pdb_buf name = {.arena = arena};
    size_t *counts = PDB_ARRAY(arena, size_t, MOST_STRIPS * chart->columns);
    chart->heights = PDB_ARRAY(arena, double, MOST_STRIPS * chart->columns);
    for (size_t row = 0; row < chart->result->rows; row++) {
        size_t line = line_of(chart, row, &name);
        if (line >= MOST_STRIPS || pdb_cell_is_null(chart->value, row))
            continue;
        size_t at = line * chart->columns + step_of(chart, row) * chart->columns / chart->steps;
        chart->heights[at] += pdb_cell_number(chart->value, row);
        counts[at]++;
    }
    chart->lines = PDB_MIN(chart->names.keys.count, MOST_STRIPS);
    for (size_t at = 0; at < chart->lines * chart->columns; at++) {
        chart->heights[at] = counts[at] ? chart->heights[at] / (double)counts[at] : NAN;
        chart->low = fmin(chart->low, chart->heights[at]);
        chart->high = fmax(chart->high, chart->heights[at]);
    }
}

/* Row `level`, from the bottom, of a line drawn `levels` high. Zero still leaves a sliver, which
 * tells it from a gap. */
static void put_blocks(const struct chart *chart, size_t line, int level, int levels, size_t repeat)
{
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    struct pdb_buf *out = chart->out;
    for (size_t column = 0; column < chart->columns; column++) {
        double height = chart->heights[line * chart->columns + column];
        double share = (height - chart->low) / (chart->high - chart->low);
        int eighths = isnan(height) ? 0 : (int)fmax(1, round(share * levels * 8));
        pdb_put_repeated(out, blocks[PDB_MAX(0, PDB_MIN(eighths - level * 8, 8))], repeat);
    }
    while (out->ptr[out->len - 1] == ' ')
        out->ptr[--out->len] = '\0';
    pdb_buf_char(out, '\n');
}

static struct pdb_str value_text(const struct chart *chart, double value)
{
    struct pdb_buf text = {.arena = chart->out->arena};
    pdb_put_amount(&text, value, chart->result->type.unit);
    pdb_buf_text(&text, chart->value->kind == PDB_FIELD_RATE ? "/s" : "");
    return pdb_printable(text.arena, pdb_buf_view(&text));
}

static void put_margin(struct pdb_buf *out, struct pdb_str text, size_t width, const char *axis)
{
    text = pdb_shorten(out->arena, text, width);
    pdb_put_repeated(out, " ", width - pdb_text_width(text));
    pdb_buf_printf(out, "%.*s %s", PDB_FMT(text), axis);
}

static void put_tall(const struct chart *chart, size_t repeat)
{
    struct pdb_str top = value_text(chart, chart->high), bottom = value_text(chart, chart->low);
    size_t margin = PDB_MAX(pdb_text_width(top), pdb_text_width(bottom));
    for (int level = HEIGHT - 1; level >= 0; level--) {
        struct pdb_str tick = level == HEIGHT - 1 ? top : level ? PDB_STR("") : bottom;
        put_margin(chart->out, tick, margin, tick.len ? "┤" : "│");
        put_blocks(chart, 0, level, HEIGHT, repeat);
    }
}

static void put_strips(const struct chart *chart, size_t repeat)
{
    size_t margin = 0;
    for (size_t line = 0; line < chart->lines; line++)
        margin = PDB_MAX(margin, pdb_text_width(chart->names.keys.at[line]));
    for (size_t line = 0; line < chart->lines; line++) {
        put_margin(chart->out, chart->names.keys.at[line], PDB_MIN(margin, LONGEST_NAME), "│");
        put_blocks(chart, line, 0, 1, repeat);
    }
    pdb_buf_printf(chart->out, "Heights run from %.*s", PDB_FMT(value_text(chart, chart->low)));
    pdb_buf_printf(chart->out, " to %.*s.", PDB_FMT(value_text(chart, chart->high)));
    if (chart->names.keys.count > chart->lines)
        pdb_buf_printf(chart->out, " The table has %zu more.",
                       chart->names.keys.count - chart->lines);
    pdb_buf_char(chart->out, '\n');
}

static void put_caption(const struct chart *chart)
{
    struct pdb_arena *arena = chart->out->arena;
    pdb_buf_printf(chart->out, "%s of %s, from ", pdb_plural(arena, chart->steps, "step").ptr,
                   pdb_duration_text(arena, chart->result->step).ptr);
    if (chart->side)
        pdb_buf_text(chart->out, "the start of each side.\n\n");
    else
        pdb_buf_printf(chart->out, "%s UTC.\n\n", pdb_words_time(arena, chart->first[0]).ptr);
}

/* Where the time that was profiled is unknown there are no rates, and totals are drawn. */
static const struct pdb_field *drawn_field(const struct pdb_result *result)
{
    const struct pdb_field *value = pdb_result_field(result, "value");
    for (size_t row = 0; row < result->rows; row++)
        if (!pdb_cell_is_null(value, row))
            return value;
    return pdb_result_field(result, "total");
}

void pdb_put_chart(struct pdb_buf *out, const struct pdb_result *result,
                   const struct pdb_render_options *options)
{
    struct chart chart = {
        .out = out,
        .result = result,
        .time = pdb_result_field(result, "time"),
        .value = drawn_field(result),
        .side = pdb_result_field(result, "side"),
        .first = {INT64_MAX, INT64_MAX},
    };
    size_t margin = LONGEST_NAME + 2, room = WIDEST;
    if (options->width)
        room = PDB_MIN(room, PDB_MAX(options->width, margin + NARROWEST) - margin);
    measure_time(&chart, room);
    if (chart.steps < 2)
        return;
    measure_heights(&chart);
    size_t repeat = PDB_MIN(room / chart.columns, 3);
    if (chart.lines == 1)
        put_tall(&chart, repeat);
    else
        put_strips(&chart, repeat);
    put_caption(&chart);
}
