#include "query/views/cells.h"

#include <math.h>

#include "db/text/units.h"

enum pdb_status pdb_set_rows(struct pdb_query *query, size_t rows, struct pdb_error *err)
{
    size_t limit = query->engine->max_rows;
    query->result->rows = rows;
    if (!limit || rows <= limit)
        return PDB_OK;
    return pdb_fail(err, PDB_LIMIT, "the result has %s, and the limit is %s: ask for fewer",
                    pdb_plural(query->work, rows, "row").ptr,
                    pdb_count_text(query->work, limit).ptr);
}

static bool amounts_are_real(const struct pdb_query *query)
{
    size_t most = PDB_MAX(query->sides[0].profiles, query->sides[1].profiles);
    return query->type.fractional || (pdb_takes_mean(query) && most > 1);
}

union pdb_cell *pdb_add_field(struct pdb_query *query, const char *name, enum pdb_field_kind kind)
{
    bool real = kind == PDB_FIELD_RATE || kind == PDB_FIELD_PERCENT || kind == PDB_FIELD_RATIO ||
                (kind == PDB_FIELD_AMOUNT && amounts_are_real(query));
    return pdb_result_add_field(query->arena, query->result, pdb_str_of(name), kind, real);
}

union pdb_cell *pdb_add_label_field(struct pdb_query *query, struct pdb_str label)
{
    struct pdb_result *result = query->result;
    union pdb_cell *cells = pdb_result_add_field(
        query->arena, result, pdb_str_copy(query->arena, label), PDB_FIELD_TEXT, false);
    result->fields.at[result->fields.count - 1].is_label = true;
    return cells;
}

union pdb_cell *pdb_add_side_field(struct pdb_query *query)
{
    return query->statement->diff ? pdb_add_field(query, "side", PDB_FIELD_TEXT) : NULL;
}

void pdb_put_side(union pdb_cell *cells, size_t row, size_t side)
{
    static const struct pdb_str names[] = {{"baseline", 8}, {"new", 3}};
    if (cells)
        cells[row].text = &names[side];
}

const struct pdb_str *pdb_keep(struct pdb_query *query, struct pdb_str text)
{
    struct pdb_str *kept = PDB_NEW(query->arena, struct pdb_str);
    *kept = pdb_str_copy(query->arena, text);
    return kept;
}

const struct pdb_str *pdb_keep_label_value(struct pdb_query *query, struct pdb_str value)
{
    const struct pdb_str *kept = pdb_keep(query, value);
    for (char *at = (char *)kept->ptr; at < kept->ptr + kept->len; at++)
        if (*at == PDB_VALUE_SEPARATOR)
            *at = ',';
    return kept;
}

union pdb_cell pdb_amount_cell(const struct pdb_query *query, int64_t sum, double divisor)
{
    if (amounts_are_real(query))
        return (union pdb_cell){.real = (double)sum / divisor};
    return (union pdb_cell){.integer = sum};
}

double pdb_share(int64_t part, int64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : NAN;
}
