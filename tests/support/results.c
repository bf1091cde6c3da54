#include "tests/support/results.h"

#include <stdlib.h>

static enum pdb_field_kind kind_of(struct pdb_str name)
{
    static const struct {
        const char *names;
        enum pdb_field_kind kind;
    } kinds[] = {
        {" name change file side pod verdict ", PDB_FIELD_TEXT},
        {" id parent depth line profiles ", PDB_FIELD_NUMBER},
        {" other ", PDB_FIELD_FLAG},
        {" time ", PDB_FIELD_TIME},
        {" value ", PDB_FIELD_RATE},
        {" relative q ", PDB_FIELD_RATIO},
    };
    for (size_t i = 0; i < PDB_COUNT(kinds); i++)
        if (strstr(kinds[i].names, pdb_format(arena, " %.*s ", PDB_FMT(name)).ptr))
            return kinds[i].kind;
    return pdb_str_ends(name, "percent") ? PDB_FIELD_PERCENT : PDB_FIELD_AMOUNT;
}

static void add_field(struct pdb_result *result, struct pdb_str name)
{
    enum pdb_field_kind kind = kind_of(name);
    bool estimate =
        pdb_str_is(name, "delta") || pdb_str_is(name, "low") || pdb_str_is(name, "high");
    pdb_result_add_field(arena, result, name, kind, kind > PDB_FIELD_AMOUNT || estimate);
    result->fields.at[result->fields.count - 1].is_label = pdb_str_is(name, "pod");
}

static void set_cell(const struct pdb_field *field, size_t row, struct pdb_str text)
{
    double number = strtod(pdb_str_copy(arena, text).ptr, NULL);
    if (field->kind == PDB_FIELD_AMOUNT || field->kind == PDB_FIELD_RATE)
        number *= PDB_MILLISECOND;
    if (field->kind == PDB_FIELD_TEXT)
        field->cells[row].text = pdb_copy(arena, &text, 1, sizeof text);
    else if (field->real)
        field->cells[row].real = number;
    else
        field->cells[row].integer =
            (int64_t)number * (field->kind == PDB_FIELD_TIME ? PDB_SECOND : 1);
}

static void make_diff(struct pdb_result *result)
{
    result->diff = true;
    result->statement = PDB_STR("diff cpu{v=\"1\"} vs cpu{v=\"2\"}");
    result->sets[PDB_NEW] = result->sets[PDB_BASELINE];
    result->sets[PDB_NEW].selector = PDB_STR("cpu{v=\"2\"}");
    result->sets[PDB_NEW].total.value.integer = 16924 * PDB_MILLISECOND;
    result->trust = (struct pdb_trust){
        .verdict = PDB_VERDICT_REGRESSED,
        .summary = PDB_STR("Regressed: slow grew."),
        .compared = PDB_STR("as recorded"),
        .detectable_percent = 7.1,
        .ruled_out_percent = 18,
        .scale_mode = PDB_STR("auto"),
        .factor = 1,
        .basis = PDB_STR("per profile"),
        .relative = 0.066,
        .low = -0.05,
        .high = 0.18,
        .replicate_unit = PDB_STR("profile"),
        .replicates = {10, 10},
    };
    PDB_PUSH(arena, result->trust.checks,
             (struct pdb_check){"load", PDB_CHECK_OK, PDB_STR("Even.")});
    PDB_PUSH(arena, result->trust.checks,
             (struct pdb_check){"mix", PDB_CHECK_WARN, PDB_STR("It moved."),
                                PDB_STR("Add `| within endpoint`."), PDB_STR("within endpoint")});
}

struct pdb_result result_of(enum pdb_view_kind view, const char *table)
{
    struct pdb_result result = {
        .view = view,
        .statement = PDB_STR("cpu{v=\"1\"}"),
        .type = {PDB_STR("process_cpu"), PDB_STR("cpu"), PDB_STR("nanoseconds")},
        .sets =
            {{PDB_STR("cpu{v=\"1\"}"), 0, PDB_HOUR, 10, true, {false, {15880 * PDB_MILLISECOND}}}},
    };
    struct pdb_str rest = pdb_str_of(table), line, cell;
    for (const char *at = table; *at; at++)
        result.rows += *at == '\n';
    pdb_str_next(&rest, '\n', &line);
    while (pdb_str_next(&line, ',', &cell))
        add_field(&result, cell);
    for (size_t row = 0; pdb_str_next(&rest, '\n', &line); row++)
        for (size_t i = 0; pdb_str_next(&line, ',', &cell); i++)
            if (cell.len)
                set_cell(&result.fields.at[i], row, cell);
    if (pdb_result_field(&result, "delta"))
        make_diff(&result);
    return result;
}

void set_text(struct pdb_result *result, const char *field, size_t row, struct pdb_str text)
{
    pdb_result_field(result, field)->cells[row].text = pdb_copy(arena, &text, 1, sizeof text);
}

struct pdb_str render_with(const char *format, const struct pdb_result *result,
                           struct pdb_render_options options)
{
    struct pdb_buf out = {.arena = arena};
    assert_ok(pdb_renderer_named(pdb_str_of(format))->render(result, &options, &out, &error));
    return pdb_buf_view(&out);
}

struct pdb_str render(const char *format, const struct pdb_result *result)
{
    return render_with(format, result, (struct pdb_render_options){0});
}
