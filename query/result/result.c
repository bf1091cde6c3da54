#include "query/result/result.h"

#include <math.h>

const char *const pdb_origin_labels[PDB_ORIGIN_LABELS] = {"service", "revision", "service_git_ref",
                                                          "version", "service_version"};

const struct pdb_field *pdb_result_field(const struct pdb_result *result, const char *name)
{
    for (size_t i = 0; i < result->fields.count; i++)
        if (!result->fields.at[i].is_label && pdb_str_is(result->fields.at[i].name, name))
            return &result->fields.at[i];
    return NULL;
}

static bool holds_pointers(enum pdb_field_kind kind)
{
    return kind == PDB_FIELD_TEXT || kind == PDB_FIELD_LABELS;
}

union pdb_cell *pdb_result_add_field(struct pdb_arena *arena, struct pdb_result *result,
                                     struct pdb_str name, enum pdb_field_kind kind, bool real)
{
    union pdb_cell null = {.integer = PDB_NULL_INTEGER};
    union pdb_cell *cells = PDB_RAW_ARRAY(arena, union pdb_cell, result->rows);
    if (holds_pointers(kind))
        null.text = NULL;
    else if (real)
        null.real = NAN;
    for (size_t row = 0; row < result->rows; row++)
        cells[row] = null;
    PDB_PUSH(arena, result->fields,
             (struct pdb_field){.name = name, .kind = kind, .real = real, .cells = cells});
    return cells;
}

bool pdb_cell_is_null(const struct pdb_field *field, size_t row)
{
    union pdb_cell cell = field->cells[row];
    if (holds_pointers(field->kind))
        return !cell.text;
    return field->real ? isnan(cell.real) : cell.integer == PDB_NULL_INTEGER;
}

double pdb_cell_number(const struct pdb_field *field, size_t row)
{
    if (pdb_cell_is_null(field, row))
        return NAN;
    return pdb_amount_number((struct pdb_amount){field->real, field->cells[row]});
}

double pdb_amount_number(struct pdb_amount amount)
{
    return amount.real ? amount.value.real : (double)amount.value.integer;
}

const char *pdb_verdict_name(enum pdb_verdict verdict)
{
    static const char *const names[] = {NULL,        "unchanged",    "mixed",    "improved",
                                        "regressed", "inconclusive", "mismatch", "comparison"};
    return names[verdict];
}

const char *pdb_check_status_name(enum pdb_check_status status)
{
    static const char *const names[] = {"ok", "warn", "fail", "waived", "unknown"};
    return names[status];
}

const char *pdb_verdict_words(enum pdb_verdict verdict)
{
    return verdict == PDB_VERDICT_MISMATCH     ? "not comparable"
           : verdict == PDB_VERDICT_COMPARISON ? "different services"
                                               : pdb_verdict_name(verdict);
}

const char *pdb_multiple_text(struct pdb_arena *arena, double ratio)
{
    if (fabs(ratio) >= 999.5)
        return "over 1,000x";
    return fabs(ratio) >= 9.995 ? pdb_format(arena, "%.0fx", fabs(ratio)).ptr : NULL;
}

struct pdb_trust pdb_no_trust(void)
{
    return (struct pdb_trust){.detectable_percent = NAN,
                              .ruled_out_percent = NAN,
                              .factor = NAN,
                              .relative = NAN,
                              .low = NAN,
                              .high = NAN};
}
