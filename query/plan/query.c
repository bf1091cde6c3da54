#include "query/plan/query.h"

void pdb_query_step(struct pdb_query *query, const char *name, const char *format, ...)
{
    if (!query->engine->explain)
        return;
    struct pdb_buf detail = {.arena = query->arena};
    int64_t now = pdb_monotonic();
    va_list args;
    va_start(args, format);
    pdb_buf_vprintf(&detail, format, args);
    va_end(args);
    PDB_PUSH(query->arena, query->result->steps,
             (struct pdb_step){name, now - query->clock, pdb_buf_view(&detail)});
    query->clock = now;
}

void pdb_query_warn(struct pdb_query *query, struct pdb_str warning)
{
    if (warning.len && !pdb_strs_has(&query->result->warnings, warning))
        PDB_PUSH(query->arena, query->result->warnings, pdb_str_copy(query->arena, warning));
}

bool pdb_view_is_listing(enum pdb_view_kind view)
{
    return view == PDB_VIEW_PROFILES || view == PDB_VIEW_TYPES || view == PDB_VIEW_LABELS ||
           view == PDB_VIEW_VALUES;
}

double pdb_divisor(const struct pdb_query *query, size_t profiles)
{
    return (pdb_takes_mean(query) && profiles ? (double)profiles : 1) *
           (query->type.fractional ? PDB_FRACTION_SCALE : 1);
}

struct pdb_amount pdb_amount_of(int64_t sum, double divisor)
{
    if (divisor == 1)
        return (struct pdb_amount){.value.integer = sum};
    return (struct pdb_amount){true, {.real = (double)sum / divisor}};
}
