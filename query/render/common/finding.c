#include "query/render/common/finding.h"

#include "query/render/common/rows.h"
#include "query/render/common/words.h"

static union pdb_cell number_in(const struct pdb_result *result, const char *name, size_t row)
{
    const struct pdb_field *field = pdb_result_field(result, name);
    return field ? field->cells[row] : (union pdb_cell){0};
}

struct pdb_finding_words pdb_words_finding(struct pdb_arena *arena, const struct pdb_result *result,
                                           size_t row)
{
    struct pdb_str service = pdb_text_in(result, "service", row),
                   kind = pdb_text_in(result, "kind", row);
    struct pdb_str per = pdb_text_in(result, "unit", row), unit = {0};
    pdb_str_next(&per, '/', &unit);
    struct pdb_buf where = {.arena = arena}, what = {.arena = arena};
    pdb_buf_printf(&where, "%.*s%s%.*s", PDB_FMT(pdb_text_in(result, "type", row)),
                   service.len ? " of " : "", PDB_FMT(service));
    if (result->each.len && !pdb_str_is(result->each, "service"))
        pdb_buf_printf(&where, " (%.*s)", PDB_FMT(pdb_cell_text(result->fields.at, row)));
    bool creep = pdb_str_contains(pdb_text_in(result, "detail", row), PDB_CREEP_WORDS);
    pdb_buf_printf(&what, "%.*s of ",
                   PDB_FMT(creep || pdb_str_is(kind, "overall") ? PDB_STR("rise") : kind));
    pdb_put_amount(&what, number_in(result, "cost", row).real, unit);
    if (per.len)
        pdb_buf_printf(&what, "/%.*s", PDB_FMT(per));
    pdb_buf_printf(&what, " %s %s UTC", creep || pdb_str_is(kind, "leak") ? "since" : "at",
                   pdb_words_time(arena, number_in(result, "time", row).integer).ptr);
    return (struct pdb_finding_words){
        pdb_words_percent(arena, number_in(result, "cost_percent", row).real, true),
        pdb_buf_view(&where),
        pdb_text_in(result, "name", row),
        pdb_buf_view(&what),
        pdb_text_in(result, "detail", row),
        pdb_text_in(result, "chart", row),
        pdb_text_in(result, "statement", row),
    };
}

struct pdb_str pdb_words_findings(struct pdb_arena *arena, const struct pdb_result *result)
{
    return result->rows ? pdb_plural(arena, result->rows + result->rows_cut, "regression")
                        : PDB_STR("No regressions");
}
