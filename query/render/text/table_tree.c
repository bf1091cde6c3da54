/* The table of a `tree`: guide lines, bars, and the largest siblings first. */
#include "query/render/text/table.h"

enum {
    BAR_WIDTH = 10,
    MOST_LEVELS = 40,  /* deeper rows give their depth as a number */
    FEWEST_LEVELS = 4, /* however narrow the terminal is */
    OTHER_COLUMNS = 64,
};

struct ranking {
    const struct pdb_outline *outline;
    const double *weights;
};

static int last_shown_first(const void *left, const void *right, void *context)
{
    const struct ranking *ranking = context;
    const union pdb_cell *other = ranking->outline->other->cells;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    if (other[a].integer != other[b].integer)
        return PDB_ORDER(other[b].integer, other[a].integer);
    int order = PDB_ORDER(ranking->weights[a], ranking->weights[b]);
    return order ? order : PDB_ORDER(b, a);
}

/* The rows in the order shown. `is_last` is set for those that end a run of siblings. */
static uint32_t *order_rows(struct pdb_arena *arena, struct ranking *ranking, bool *is_last)
{
    const struct pdb_outline *outline = ranking->outline;
    size_t rows = outline->result->rows, shown = 0;
    uint32_t *order = PDB_RAW_ARRAY(arena, uint32_t, rows);
    uint32_t *waiting = PDB_RAW_ARRAY(arena, uint32_t, rows);
    for (uint32_t root = 0; root < rows; root = outline->end[root]) {
        waiting[0] = root;
        for (size_t count = 1; count;) {
            uint32_t row = order[shown++] = waiting[--count];
            size_t first = count;
            for (uint32_t child = row + 1; child < outline->end[row]; child = outline->end[child])
                waiting[count++] = child;
            pdb_sort(waiting + first, count - first, sizeof *waiting, last_shown_first, ranking);
            if (count > first)
                is_last[waiting[first]] = true;
        }
    }
    return order;
}

static void indent_names(struct pdb_arena *arena, struct pdb_table_cell *names,
                         const struct pdb_outline *outline, const bool *is_last, size_t levels)
{
    bool ended[MOST_LEVELS + 1] = {false}; /* by depth, along the path to the row */
    for (size_t row = 0; row < outline->result->rows; row++) {
        struct pdb_buf indent = {.arena = arena};
        size_t depth = outline->depth[row];
        for (size_t level = 1; level < depth && level <= levels; level++)
            pdb_buf_text(&indent, ended[level] ? "  " : "│ ");
        if (depth > levels) {
            pdb_buf_printf(&indent, "[%zu] ", depth);
        } else if (depth) {
            pdb_buf_text(&indent, is_last[row] ? "└ " : "├ ");
            ended[depth] = is_last[row];
        }
        names[row].indent = pdb_buf_view(&indent);
    }
}

static struct pdb_str bar_of(struct pdb_arena *arena, double share)
{
    static const char *const partial[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    struct pdb_buf bar = {.arena = arena};
    size_t eighths = share > 0 ? (size_t)(PDB_MIN(share, 1) * BAR_WIDTH * 8 + 0.5) : 0;
    pdb_put_repeated(&bar, "█", eighths / 8);
    pdb_buf_text(&bar, partial[eighths % 8]);
    return pdb_buf_view(&bar);
}

static struct pdb_table_column bars_of(struct pdb_arena *arena, const struct ranking *ranking,
                                       const struct pdb_table_cell *names)
{
    const struct pdb_outline *outline = ranking->outline;
    struct pdb_table_cell *cells = PDB_ARRAY(arena, struct pdb_table_cell, outline->result->rows);
    for (size_t root = 0; root < outline->result->rows; root = outline->end[root])
        for (size_t row = root; row < outline->end[root]; row++) {
            cells[row].text = bar_of(arena, ranking->weights[row] / ranking->weights[root]);
            cells[row].mark = names[row].mark;
        }
    return (struct pdb_table_column){.spare = outline->result->diff ? 2 : 0, .cells = cells};
}

void pdb_table_make_tree(struct pdb_arena *arena, struct pdb_table *table,
                         const struct pdb_outline *outline, size_t width)
{
    struct ranking ranking = {outline, pdb_outline_weights(arena, outline)};
    bool *is_last = PDB_ARRAY(arena, bool, table->rows);
    uint32_t *order = order_rows(arena, &ranking, is_last);

    size_t levels = MOST_LEVELS;
    if (width)
        levels = PDB_MIN(levels, FEWEST_LEVELS + (width - PDB_MIN(width, OTHER_COLUMNS)) / 2);
    struct pdb_table_column names = table->columns.at[table->columns.count - 1];
    indent_names(arena, names.cells, outline, is_last, levels);
    table->columns.at[table->columns.count - 1] = bars_of(arena, &ranking, names.cells);
    PDB_PUSH(arena, table->columns, names);

    for (size_t i = 0; i < table->columns.count; i++) {
        struct pdb_table_cell *cells = table->columns.at[i].cells;
        struct pdb_table_cell *before = pdb_copy(arena, cells, table->rows, sizeof *cells);
        for (size_t row = 0; row < table->rows; row++)
            cells[row] = before[order[row]];
    }
}
