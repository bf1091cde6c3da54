/* The rows of `source`: for each function a heading, then its text beside its costs. */
#include "db/text/utf8.h"
#include "query/render/common/words.h"
#include "query/render/text/table.h"

enum { TAB = 4 };
enum column { FIRST_COST, SECOND_COST, DELTA, OLD_LINE, LINE, TEXT, COLUMNS };

struct listing {
    struct pdb_arena *arena;
    const struct pdb_result *result;
    struct pdb_display_unit unit;
    struct pdb_marker marker; /* of a diff */
    const struct pdb_field *name, *file, *text, *line, *old_line;
};

/* Most lines cost nothing, and are left blank so that the others stand out. */
static struct pdb_str amount_text(const struct listing *listing, double value, bool sign)
{
    return value != 0 ? pdb_words_amount(listing->arena, value, &listing->unit, sign) : PDB_STR("");
}

static struct pdb_str line_text(const struct listing *listing, const struct pdb_field *field,
                                size_t row)
{
    if (pdb_cell_is_null(field, row))
        return PDB_STR("");
    double line = pdb_cell_number(field, row);
    return line > 0 ? pdb_format(listing->arena, "%.0f", line) : PDB_STR("?");
}

/* In a diff it starts with + or - if only one side has the line. */
static struct pdb_str code_text(const struct listing *listing, size_t row)
{
    struct pdb_buf text = {.arena = listing->arena};
    struct pdb_str rest = pdb_cell_text(listing->text, row), piece;
    if (listing->old_line && !pdb_cell_is_null(listing->text, row))
        pdb_buf_text(&text, pdb_cell_is_null(listing->old_line, row) ? "+ "
                            : pdb_cell_is_null(listing->line, row)   ? "- "
                                                                     : "  ");
    for (size_t tabs = 0; pdb_str_next(&rest, '\t', &piece); tabs = 1) {
        pdb_put_repeated(&text, " ", tabs * TAB);
        pdb_put_printable(&text, piece);
    }
    while (text.len && text.ptr[text.len - 1] == ' ')
        text.len--;
    return pdb_buf_view(&text);
}

static void fill_row(const struct listing *listing, size_t row, struct pdb_table_cell *cells)
{
    const struct pdb_result *result = listing->result;
    cells[LINE].text = line_text(listing, listing->line, row);
    cells[TEXT].text = code_text(listing, row);
    for (size_t side = 0; side < PDB_SIDES; side++) {
        double cost = result->diff
                          ? pdb_compared_cost(&listing->marker, side, row)
                          : pdb_cell_number(pdb_result_field(result, side ? "total" : "self"), row);
        cells[FIRST_COST + side].text = amount_text(listing, cost, false);
    }
    if (!result->diff)
        return;
    cells[OLD_LINE].text = line_text(listing, listing->old_line, row);
    cells[DELTA].text = amount_text(listing, pdb_cell_number(listing->marker.delta, row), true);
    cells[DELTA].mark = cells[TEXT].mark = pdb_mark_of(&listing->marker, row);
}

/* That of the last line with text, which is the new side's. */
static struct pdb_str file_of(const struct listing *listing, size_t from, size_t to)
{
    struct pdb_str file = pdb_cell_text(listing->file, from);
    for (size_t row = from; row < to; row++)
        if (!pdb_cell_is_null(listing->text, row) && !pdb_cell_is_null(listing->line, row))
            file = pdb_cell_text(listing->file, row);
    return file;
}

/* Inlined code leaves a function with lines of other files than its heading names. */
static struct pdb_str elsewhere(const struct listing *listing, size_t row, struct pdb_str usual)
{
    struct pdb_str file = pdb_cell_text(listing->file, row);
    return file.len && !pdb_str_equal(file, usual)
               ? pdb_printable(listing->arena,
                               pdb_format(listing->arena, "(in %.*s)", PDB_FMT(file)))
               : PDB_STR("");
}

static struct pdb_table table_of(const struct listing *listing, size_t from, size_t to)
{
    static const char *const headings[][COLUMNS] = {
        {"self", "total", NULL, NULL, "line", ""},
        {"base total", "new total", "delta", "base", "new", ""}};
    struct pdb_table table = {to - from};
    struct pdb_str file = file_of(listing, from, to);
    struct pdb_table_cell *columns[COLUMNS];
    for (size_t i = 0; i < COLUMNS; i++) {
        const char *heading = headings[listing->result->diff][i];
        columns[i] = PDB_ARRAY(listing->arena, struct pdb_table_cell, table.rows);
        if (heading)
            PDB_PUSH(listing->arena, table.columns,
                     (struct pdb_table_column){pdb_str_of(heading), i != TEXT,
                                               .cuttable = i == TEXT, .cells = columns[i]});
    }
    for (size_t row = from; row < to; row++) {
        struct pdb_table_cell cells[COLUMNS] = {0};
        fill_row(listing, row, cells);
        if (pdb_cell_is_null(listing->text, row))
            cells[TEXT].text = elsewhere(listing, row, file);
        for (size_t i = 0; i < COLUMNS; i++)
            columns[i][row - from] = cells[i];
    }
    return table;
}

static struct pdb_str part_of(const struct listing *listing, size_t row)
{
    return pdb_cell_text(listing->result->each.len ? listing->result->fields.at : NULL, row);
}

static struct pdb_str heading_of(const struct listing *listing, size_t from, size_t to)
{
    struct pdb_buf text = {.arena = listing->arena};
    struct pdb_str file = file_of(listing, from, to);
    pdb_buf_printf(&text, "Function %.*s%s%.*s", PDB_FMT(pdb_cell_text(listing->name, from)),
                   file.len ? " in " : "", PDB_FMT(file));
    if (listing->result->each.len)
        pdb_buf_printf(&text, " (%.*s)", PDB_FMT(part_of(listing, from)));
    return pdb_printable(listing->arena, pdb_buf_view(&text));
}

void pdb_put_listing(struct pdb_buf *out, const struct pdb_result *result,
                     const struct pdb_render_options *options)
{
    struct listing listing = {out->arena,
                              result,
                              pdb_unit_of(result, result->sets),
                              .name = pdb_result_field(result, "name"),
                              .file = pdb_result_field(result, "file"),
                              .text = pdb_result_field(result, "text"),
                              .line = pdb_result_field(result, "line"),
                              .old_line = pdb_result_field(result, "baseline_line")};
    if (result->diff) {
        listing.marker = pdb_marker_of(result, 0, result->rows, options->colour_noise);
        listing.marker.raw =
            options->colour_noise || result->trust.verdict == PDB_VERDICT_INCONCLUSIVE;
    }
    for (size_t from = 0, to = 0; from < result->rows; from = to) {
        while (to < result->rows && pdb_str_equal(part_of(&listing, from), part_of(&listing, to)) &&
               pdb_str_equal(pdb_cell_text(listing.name, from), pdb_cell_text(listing.name, to)))
            to++;
        struct pdb_table table = table_of(&listing, from, to);
        pdb_buf_text(out, from ? "\n" : "");
        pdb_put_styled(out, heading_of(&listing, from, to), "1", options);
        pdb_buf_char(out, '\n');
        pdb_put_table(out, &table, options);
    }
}
