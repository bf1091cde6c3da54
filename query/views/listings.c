/* What a selection holds: profiles, types, labels and values. */
#include "query/plan/sides.h"
#include "query/select/label_counts.h"
#include "query/select/types.h"
#include "query/views/cells.h"
#include "query/views/tally.h"
#include "query/views/views.h"

/* Stages apply only where the profiles can be summed; otherwise totals stay as selected. */
static enum pdb_status stage_totals(struct pdb_query *query, struct pdb_error *err)
{
    struct pdb_tallies tallies;
    if (!query->statement->stages.count)
        return PDB_OK;
    for (size_t side = 0; side < query->side_count; side++) {
        if (!query->result->sets[side].has_total) {
            pdb_query_warn(query, PDB_STR("stack stages need profiles of one type, and were not "
                                          "applied to these totals"));
            return PDB_OK;
        }
        for (uint32_t i = 0; i < query->sides[side].count; i++)
            query->sides[side].members[i].replicate = i;
    }
    PDB_TRY(pdb_tally(query, &(struct pdb_strs){0}, &tallies, err));
    for (const struct pdb_tally *tally = tallies.at; tally < tallies.at + tallies.count; tally++) {
        struct pdb_chosen *chosen = &query->selections[tally->side].chosen.at[tally->replicate];
        chosen->bucket->total = tally->total / pdb_query_multiplier(query, chosen);
    }
    return PDB_OK;
}

static const struct pdb_labels *keep_labels(struct pdb_query *query,
                                            const struct pdb_labels *labels)
{
    struct pdb_labels copy = pdb_labels_copy(query->arena, labels);
    return pdb_copy(query->arena, &copy, 1, sizeof copy);
}

struct listed {
    const struct pdb_chosen *chosen;
    size_t side;
};

static void show_profiles(struct pdb_query *query, const struct listed *rows, bool fractions)
{
    union pdb_cell *side = pdb_add_side_field(query);
    union pdb_cell *id = pdb_add_field(query, "id", PDB_FIELD_TEXT);
    union pdb_cell *time = pdb_add_field(query, "time", PDB_FIELD_TIME);
    union pdb_cell *duration = pdb_add_field(query, "duration", PDB_FIELD_DURATION);
    union pdb_cell *total = pdb_result_add_field(query->arena, query->result, PDB_STR("total"),
                                                 PDB_FIELD_AMOUNT, fractions);
    union pdb_cell *labels = pdb_add_field(query, "labels", PDB_FIELD_LABELS);
    for (size_t row = 0; row < query->result->rows; row++) {
        const struct pdb_chosen *chosen = rows[row].chosen;
        double divisor = pdb_chosen_type(chosen)->fractional ? PDB_FRACTION_SCALE : 1;
        pdb_put_side(side, row, rows[row].side);
        id[row].text = pdb_keep(query, pdb_id_text(query->work, chosen->bucket->largest.id));
        time[row].integer = chosen->bucket->first;
        duration[row].integer = chosen->bucket->end - chosen->bucket->first;
        total[row] = fractions ? (union pdb_cell){.real = (double)chosen->bucket->total / divisor}
                               : (union pdb_cell){.integer = chosen->bucket->total};
        labels[row].labels = keep_labels(query, &chosen->bucket->stream->series->labels);
    }
}

enum pdb_status pdb_view_profiles(struct pdb_query *query, struct pdb_error *err)
{
    size_t limit = query->statement->view.limit;
    PDB_VEC(struct listed) rows = {0};
    bool fractions = false;
    size_t shown[PDB_SIDES] = {0};
    for (size_t side = 0; side < query->side_count; side++) {
        size_t count = query->selections[side].profiles;
        shown[side] = limit ? PDB_MIN(limit, count) : count;
        query->result->rows_cut += count - shown[side];
    }
    PDB_TRY(pdb_set_rows(query, shown[0] + shown[1], err));
    PDB_TRY(stage_totals(query, err));
    for (size_t side = 0; side < query->side_count; side++) {
        const struct pdb_selection *selection = &query->selections[side];
        for (size_t i = 1; i <= shown[side]; i++) {
            const struct pdb_chosen *chosen = &selection->chosen.at[selection->chosen.count - i];
            PDB_PUSH(query->work, rows, (struct listed){chosen, side});
            fractions |= pdb_chosen_type(chosen)->fractional;
        }
    }
    show_profiles(query, rows.at, fractions);
    return PDB_OK;
}

enum pdb_status pdb_view_types(struct pdb_query *query, struct pdb_error *err)
{
    struct pdb_type_counts types[PDB_SIDES] = {{0}};
    for (size_t side = 0; side < query->side_count; side++)
        pdb_count_types(&query->selections[side], true, &types[side]);
    PDB_TRY(pdb_set_rows(query, types[0].count + types[1].count, err));
    union pdb_cell *sides = pdb_add_side_field(query);
    union pdb_cell *name = pdb_add_field(query, "name", PDB_FIELD_TEXT);
    union pdb_cell *family = pdb_add_field(query, "family", PDB_FIELD_TEXT);
    union pdb_cell *unit = pdb_add_field(query, "unit", PDB_FIELD_TEXT);
    union pdb_cell *kind = pdb_add_field(query, "kind", PDB_FIELD_TEXT);
    union pdb_cell *profiles = pdb_add_field(query, "profiles", PDB_FIELD_NUMBER);
    for (size_t side = 0, row = 0; side < query->side_count; side++) {
        for (size_t i = 0; i < types[side].count; i++, row++) {
            const struct pdb_type *type = types[side].at[i].type;
            pdb_put_side(sides, row, side);
            name[row].text = pdb_keep(query, type->name);
            family[row].text = pdb_keep(query, type->family);
            unit[row].text = pdb_keep(query, type->unit);
            kind[row].text = pdb_keep(query, type->gauge ? PDB_STR("gauge") : PDB_STR("delta"));
            profiles[row].integer = (int64_t)types[side].at[i].profiles;
        }
    }
    return PDB_OK;
}

/* The rows of `labels` and `values` are both a text and a count. */
struct counted {
    struct pdb_str text;
    size_t count, side;
};

struct counts {
    struct counted *at;
    size_t count, capacity;
};

static enum pdb_status show_counts(struct pdb_query *query, const struct counts *rows,
                                   const char *text_name, const char *count_name,
                                   struct pdb_error *err)
{
    PDB_TRY(pdb_set_rows(query, rows->count, err));
    union pdb_cell *side = pdb_add_side_field(query);
    union pdb_cell *text = pdb_add_field(query, text_name, PDB_FIELD_TEXT);
    union pdb_cell *count = pdb_add_field(query, count_name, PDB_FIELD_NUMBER);
    for (size_t row = 0; row < rows->count; row++) {
        pdb_put_side(side, row, rows->at[row].side);
        text[row].text = pdb_keep(query, rows->at[row].text);
        count[row].integer = (int64_t)rows->at[row].count;
    }
    return PDB_OK;
}

enum pdb_status pdb_view_labels(struct pdb_query *query, struct pdb_error *err)
{
    struct counts rows = {0};
    for (size_t side = 0; side < query->side_count; side++) {
        struct pdb_values counted;
        PDB_TRY(pdb_count_labels(&query->selections[side], query->engine->label_names_only,
                                 &counted, err));
        for (size_t i = 0; i < counted.labels.count; i++) {
            struct pdb_value_counts *label = &counted.labels.at[i];
            PDB_PUSH(query->work, rows,
                     (struct counted){label->name, pdb_values_distinct(label), side});
        }
    }
    return show_counts(query, &rows, "name", "values", err);
}

enum pdb_status pdb_view_values(struct pdb_query *query, struct pdb_error *err)
{
    struct pdb_str label = query->statement->view.labels.at[0];
    size_t limit = query->statement->view.limit;
    struct counts rows = {0};
    for (size_t side = 0; side < query->side_count; side++) {
        struct pdb_value_counts counted;
        PDB_TRY(pdb_count_values(&query->selections[side],
                                 (struct pdb_values){label, .first = limit}, &counted, err));
        pdb_values_sort(&counted);
        size_t shown = limit ? PDB_MIN(limit, counted.values.count) : counted.values.count;
        query->result->rows_cut += pdb_values_distinct(&counted) - shown;
        for (size_t i = 0; i < shown; i++) {
            const struct pdb_value_count *value = &counted.values.at[i];
            PDB_PUSH(query->work, rows, (struct counted){value->value, value->profiles, side});
        }
    }
    return show_counts(query, &rows, "value", "profiles", err);
}
