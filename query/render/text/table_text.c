/* A table in aligned columns, fitted to a terminal. */
#include "db/text/utf8.h"
#include "query/render/common/words.h"
#include "query/render/text/table.h"

enum {
    GAP = 2,
    COMFORTABLE_NAME = 36, /* spare columns go before a name is cut below this */
    SHORTEST_NAME = 16,
    DROPPED = 0,
};

void pdb_put_repeated(struct pdb_buf *out, const char *text, size_t count)
{
    while (count--)
        pdb_buf_text(out, text);
}

void pdb_put_styled(struct pdb_buf *out, struct pdb_str text, const char *style,
                    const struct pdb_render_options *options)
{
    bool styled = options->colour && style && text.len;
    if (styled)
        pdb_buf_printf(out, "\033[%sm", style);
    pdb_buf_str(out, text);
    if (styled)
        pdb_buf_text(out, "\033[0m");
}

/* NULL for none. */
static const char *mark_style(enum pdb_mark mark, enum pdb_palette palette)
{
    if (mark == PDB_MARK_GREW || mark == PDB_MARK_NEW)
        return "31";
    if (mark == PDB_MARK_SHRANK || mark == PDB_MARK_GONE)
        return palette == PDB_PALETTE_GREEN ? "32" : "94";
    return mark == PDB_MARK_MOVED ? "33" : NULL;
}

static size_t natural_width(const struct pdb_table_column *column, size_t rows)
{
    size_t width = pdb_text_width(column->heading);
    for (size_t row = 0; row < rows; row++) {
        const struct pdb_table_cell *cell = &column->cells[row];
        size_t needed = pdb_text_width(cell->indent) + pdb_text_width(cell->text);
        width = PDB_MAX(width, needed);
    }
    return width;
}

/* The width of a line, were names cut to `longest_name`. */
static size_t line_width(const struct pdb_table *table, const size_t *widths, size_t longest_name)
{
    size_t sum = 0;
    for (size_t i = 0; i < table->columns.count; i++) {
        size_t width = table->columns.at[i].cuttable ? PDB_MIN(widths[i], longest_name) : widths[i];
        if (width != DROPPED)
            sum += width + (sum ? GAP : 0);
    }
    return sum;
}

static void fit(const struct pdb_table *table, size_t *widths, size_t room)
{
    const struct pdb_table_column *columns = table->columns.at;
    int spare = 0;
    for (size_t i = 0; i < table->columns.count; i++)
        spare = PDB_MAX(spare, columns[i].spare);
    for (; spare && line_width(table, widths, COMFORTABLE_NAME) > room; spare--)
        for (size_t i = 0; i < table->columns.count; i++)
            if (columns[i].spare == spare)
                widths[i] = DROPPED;

    size_t longest_name = PDB_MAX(room, SHORTEST_NAME);
    while (longest_name > SHORTEST_NAME && line_width(table, widths, longest_name) > room)
        longest_name--;
    for (size_t i = 0; i < table->columns.count; i++)
        if (columns[i].cuttable)
            widths[i] = PDB_MIN(widths[i], longest_name);
}

/* `row` is SIZE_MAX for the headings. Padding is put off, so that no line ends in spaces. */
static void put_line(struct pdb_buf *out, const struct pdb_table *table, const size_t *widths,
                     size_t row, const struct pdb_render_options *options)
{
    size_t owed = 0;
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct pdb_table_column *column = &table->columns.at[i];
        if (widths[i] == DROPPED)
            continue;
        bool heading = row == SIZE_MAX;
        struct pdb_table_cell cell =
            heading ? (struct pdb_table_cell){column->heading} : column->cells[row];
        size_t indent = pdb_text_width(cell.indent);
        size_t room = indent ? PDB_MAX(widths[i], indent + SHORTEST_NAME) - indent : widths[i];
        struct pdb_str text = pdb_shorten(out->arena, cell.text, room);
        size_t padding = room - pdb_text_width(text);
        owed += column->numeric ? padding : 0;
        if (text.len) {
            pdb_put_repeated(out, " ", owed);
            owed = 0;
            pdb_put_styled(out, cell.indent, "2", options);
            pdb_put_styled(out, text, heading ? "1" : mark_style(cell.mark, options->palette),
                           options);
        }
        owed += GAP + (column->numeric ? 0 : padding);
    }
    pdb_buf_char(out, '\n');
}

void pdb_put_table(struct pdb_buf *out, const struct pdb_table *table,
                   const struct pdb_render_options *options)
{
    size_t *widths = PDB_ARRAY(out->arena, size_t, table->columns.count);
    for (size_t i = 0; i < table->columns.count; i++)
        widths[i] = natural_width(&table->columns.at[i], table->rows);
    if (options->width)
        fit(table, widths, options->width);
    put_line(out, table, widths, SIZE_MAX, options);
    for (size_t row = 0; row < table->rows; row++)
        put_line(out, table, widths, row, options);
}
