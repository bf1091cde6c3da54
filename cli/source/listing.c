#include "cli/source/listing.h"

#include <math.h>

#include "db/base/stop.h"

enum { MOST_FUNCTIONS = 100, MOST_LINES_PAIRED = 4000, MOST_WARNINGS = 5 };

static const struct cli_half no_half = {.cost.row = SIZE_MAX};

struct halves {
    struct cli_half *at;
    size_t count, capacity;
};

/* The lines of the function's text; and in `rest`, the costs that lie on none of them. */
static struct halves halves_of(struct pdb_arena *arena, const struct cli_side_code *code,
                               struct halves *rest)
{
    struct pdb_strs text = cli_text_at(&code->place);
    struct halves lines = {0};
    for (size_t i = 0; i < text.count; i++)
        PDB_PUSH(arena, lines,
                 (struct cli_half){{SIZE_MAX, code->sighting.path, code->place.range.first + i},
                                   text.at[i]});
    for (const struct cli_cost *cost = code->costs.at; cost < code->costs.at + code->costs.count;
         cost++) {
        size_t index = cli_index_of(code, cost);
        if (index < lines.count && lines.at[index].cost.row == SIZE_MAX)
            lines.at[index].cost = *cost;
        else
            PDB_PUSH(arena, *rest, (struct cli_half){*cost});
    }
    return lines;
}

static bool reads_alike(const struct cli_half *a, const struct cli_half *b)
{
    return pdb_str_equal(pdb_str_trim(a->text), pdb_str_trim(b->text));
}

/* By pair of positions: the length of the longest common subsequence of what follows them. */
static uint16_t *common_lengths(struct pdb_arena *arena, struct halves old, struct halves new)
{
    size_t width = new.count + 1;
    uint16_t *lengths = PDB_ARRAY(arena, uint16_t, (old.count + 1) * width);
    for (size_t i = old.count; i--; pdb_tick(width))
        for (size_t k = new.count; k--;) {
            uint16_t *at = &lengths[i * width + k];
            *at =
                reads_alike(&old.at[i], &new.at[k]) ? at[width + 1] + 1 : PDB_MAX(at[1], at[width]);
        }
    return lengths;
}

static void add_line(struct pdb_arena *arena, struct cli_listing *listing,
                     struct cli_listed_line line, struct cli_half old, struct cli_half new)
{
    line.halves[PDB_BASELINE] = old;
    line.halves[PDB_NEW] = new;
    PDB_PUSH(arena, listing->lines, line);
}

/* Pairing these first keeps a function's last brace from going to a new block's. */
static size_t common_tail(struct halves old, struct halves new)
{
    size_t count = 0;
    while (count < PDB_MIN(old.count, new.count) &&
           reads_alike(&old.at[old.count - 1 - count], &new.at[new.count - 1 - count]))
        count++;
    return count;
}

/* As in a unified diff, what was removed comes before what was added. */
static void add_paired(struct pdb_arena *arena, struct cli_listing *listing,
                       struct cli_listed_line model, struct halves old, struct halves new)
{
    struct pdb_arena *scratch = pdb_arena_child(arena);
    size_t tail = common_tail(old, new);
    old.count -= tail;
    new.count -= tail;
    bool searched = PDB_MAX(old.count, new.count) <= MOST_LINES_PAIRED;
    const uint16_t *lengths = searched ? common_lengths(scratch, old, new) : NULL;
    for (size_t i = 0, k = 0, width = new.count + 1; i < old.count || k < new.count;) {
        bool both = i < old.count && k < new.count;
        if (both && reads_alike(&old.at[i], &new.at[k]))
            add_line(arena, listing, model, old.at[i++], new.at[k++]);
        else if (both ? !lengths || lengths[(i + 1) * width + k] >= lengths[i * width + k + 1]
                      : i < old.count)
            add_line(arena, listing, model, old.at[i++], no_half);
        else
            add_line(arena, listing, model, no_half, new.at[k++]);
    }
    for (size_t i = 0; i < tail; i++)
        add_line(arena, listing, model, old.at[old.count + i], new.at[new.count + i]);
    pdb_arena_free(scratch);
}

/* Costs with no text stay paired as the engine paired them. Both lists are in its order. */
static void add_rest(struct pdb_arena *arena, struct cli_listing *listing,
                     struct cli_listed_line model, struct halves old, struct halves new)
{
    for (size_t i = 0, k = 0; i < old.count || k < new.count;) {
        size_t x = i < old.count ? old.at[i].cost.row : SIZE_MAX;
        size_t y = k < new.count ? new.at[k].cost.row : SIZE_MAX;
        add_line(arena, listing, model, x <= y ? old.at[i++] : no_half,
                 y <= x ? new.at[k++] : no_half);
    }
}

static void warn_of_no_text(struct pdb_arena *arena, const struct cli_evidence *evidence,
                            const struct cli_function *function, size_t side,
                            struct pdb_strs *warnings)
{
    const struct cli_side_code *code = &function->sides[side];
    if (code->place.file || !code->costs.count || !evidence->git ||
        warnings->count >= MOST_WARNINGS)
        return;
    struct pdb_str warning =
        code->sighting.path.len
            ? pdb_format(arena,
                         "no text for %.*s of %.*s: it was not found in the checkout at %.*s",
                         PDB_FMT(function->name), PDB_FMT(code->sighting.path),
                         PDB_FMT(evidence->revisions[side].name))
            : pdb_format(arena,
                         "no text for %.*s: the profiles give no file, and its name is not enough",
                         PDB_FMT(function->name));
    if (!pdb_strs_has(warnings, warning))
        PDB_PUSH(arena, *warnings, warning);
}

enum pdb_status cli_list_source(struct pdb_arena *arena, const struct cli_evidence *evidence,
                                struct cli_listing *listing, struct pdb_error *err)
{
    struct cli_functions functions = cli_functions_of(arena, evidence);
    for (size_t i = 0; i < functions.count; i++) {
        struct cli_function *function = &functions.at[i];
        struct cli_listed_line model = {evidence, function->row};
        struct halves lines[PDB_SIDES] = {0}, rest[PDB_SIDES] = {0};
        if (i >= MOST_FUNCTIONS) {
            listing->rows_cut +=
                PDB_MAX(function->sides[0].costs.count, function->sides[1].costs.count);
            continue;
        }
        PDB_TRY(cli_place_function(evidence, function, err));
        for (size_t side = 0; side < evidence->sides; side++) {
            warn_of_no_text(arena, evidence, function, side, &listing->warnings);
            lines[side] = halves_of(arena, &function->sides[side], &rest[side]);
        }
        add_paired(arena, listing, model, lines[PDB_BASELINE], lines[PDB_NEW]);
        add_rest(arena, listing, model, rest[PDB_BASELINE], rest[PDB_NEW]);
    }
    return PDB_OK;
}

static bool is_there(const struct cli_half *half)
{
    return half->text.ptr || half->cost.row != SIZE_MAX;
}

/* The new side's, unless only the baseline has the line. */
static const struct cli_half *shown_half(const struct cli_listed_line *line)
{
    return &line->halves[is_there(&line->halves[PDB_NEW]) ? PDB_NEW : PDB_BASELINE];
}

static union pdb_cell line_cell(const struct cli_half *half)
{
    return (union pdb_cell){.integer =
                                is_there(half) ? (int64_t)half->cost.line : PDB_NULL_INTEGER};
}

/* The engine's row that has the costs of both halves and no other; or SIZE_MAX. Only such a row's
 * test is of this line. */
static size_t tested_row(const struct pdb_result *engines, const struct cli_listed_line *line)
{
    size_t old = line->halves[PDB_BASELINE].cost.row, new = line->halves[PDB_NEW].cost.row;
    if (old == new || (old != SIZE_MAX && new != SIZE_MAX))
        return old == new ? old : SIZE_MAX;
    size_t row = PDB_MIN(old, new);
    return cli_number_in(engines, row == old ? "new_total" : "baseline_total", row) == 0 ? row
                                                                                         : SIZE_MAX;
}

static double half_number(const struct pdb_result *engines, const char *name,
                          const struct cli_half *half)
{
    return half->cost.row == SIZE_MAX ? 0 : cli_number_in(engines, name, half->cost.row);
}

/* A line that the engine paired with another is not tested. It is only new or gone, by the floor.
 */
static union pdb_cell compare_anew(const struct pdb_result *engines,
                                   const struct cli_listed_line *line, struct pdb_str name)
{
    static const struct pdb_str kinds[] = {{"none", 4}, {"new", 3}, {"gone", 4}};
    const struct cli_half *old = &line->halves[PDB_BASELINE], *new = &line->halves[PDB_NEW];
    double delta = new->cost.total - old->cost.total;
    double floor =
        PDB_DEFAULT_FLOOR_PERCENT / 100 * fabs(pdb_amount_number(line->evidence->sets->total));
    if (pdb_str_is(name, "change"))
        return (union pdb_cell){.text = &kinds[fabs(delta) <= floor ? 0
                                               : !is_there(old)     ? 1
                                               : !is_there(new)     ? 2
                                                                    : 0]};
    if (pdb_str_is(name, "delta_points"))
        return (union pdb_cell){.real = half_number(engines, "new_percent", new) -
                                        half_number(engines, "baseline_percent", old)};
    if (pdb_str_is(name, "relative") && old->cost.total != 0)
        return (union pdb_cell){.real = delta / fabs(old->cost.total)};
    return (union pdb_cell){.real = pdb_str_is(name, "delta") ? delta : NAN};
}

static union pdb_cell cell_of(struct pdb_arena *arena, const struct pdb_result *engines,
                              const struct pdb_field *field, const struct cli_listed_line *line)
{
    struct pdb_str name = field->name;
    if (field->is_label || pdb_is_among(name, "name verdict"))
        return field->cells[line->row];
    if (pdb_str_is(name, "file"))
        return cli_text_cell(arena, shown_half(line)->cost.path);
    if (pdb_str_is(name, "line"))
        return line_cell(&line->halves[engines->diff]);
    if (pdb_str_is(name, "baseline_line"))
        return line_cell(&line->halves[PDB_BASELINE]);
    if (pdb_is_among(name, "delta_points delta relative low high q change")) {
        size_t row = tested_row(engines, line);
        return row == SIZE_MAX ? compare_anew(engines, line, name) : field->cells[row];
    }
    size_t row = line->halves[pdb_str_starts(name, "new_")].cost.row;
    return row == SIZE_MAX ? (union pdb_cell){0} : field->cells[row];
}

void cli_show_listing(struct pdb_arena *arena, const struct cli_listing *listing,
                      const struct pdb_result *engines, struct pdb_result *out)
{
    const struct cli_listed_line *lines = listing->lines.at;
    out->rows = listing->lines.count;
    out->rows_cut = listing->rows_cut;
    for (size_t i = 0; i < engines->fields.count; i++) {
        const struct pdb_field *field = &engines->fields.at[i];
        if (!field->is_label &&
            pdb_is_among(field->name, "start_line baseline_start_line baseline_file"))
            continue;
        union pdb_cell *cells =
            pdb_result_add_field(arena, out, field->name, field->kind, field->real);
        out->fields.at[out->fields.count - 1].is_label = field->is_label;
        for (size_t row = 0; row < out->rows; row++)
            cells[row] = cell_of(arena, engines, field, &lines[row]);
    }
    union pdb_cell *text = pdb_result_add_field(arena, out, PDB_STR("text"), PDB_FIELD_TEXT, false);
    for (size_t row = 0; row < out->rows; row++)
        text[row] = cli_text_cell(arena, shown_half(&lines[row])->text);
}
