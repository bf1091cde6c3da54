#include "query/each.h"

#include "db/text/units.h"
#include "grammar/parse.h"
#include "query/answer.h"
#include "query/plan/sides.h"
#include "query/plan/signs.h"
#include "query/plan/split.h"
#include "query/select/label_counts.h"
#include "query/views/cells.h"
#include "query/views/totals.h"

enum { MAX_VALUES = 1000 };

struct parts {
    struct pdb_result *at; /* one for each of the whole result's `parts` */
    size_t count, capacity;
    struct pdb_engine engine; /* that they run on */
    double totals[PDB_SIDES];
};

static enum pdb_status list_values(struct pdb_query *query, struct pdb_str label,
                                   struct pdb_strs *out, struct pdb_error *err)
{
    struct pdb_intern values = {0};
    bool missing = false;
    for (size_t side = 0; side < query->side_count; side++) {
        struct pdb_value_counts counted;
        PDB_TRY(pdb_count_values(&query->selections[side], (struct pdb_values){label, MAX_VALUES},
                                 &counted, err));
        for (size_t i = 0; i < counted.values.count; i++)
            pdb_intern(query->work, &values, counted.values.at[i].value);
        missing |= counted.sometimes_missing;
    }
    *out = values.keys;
    if (!out->count && !pdb_view_is_listing(query->statement->view.kind))
        return pdb_fail(err, PDB_NO_MATCH, "each %.*s: nothing selected has that label",
                        PDB_FMT(label));
    if (out->count > MAX_VALUES)
        return pdb_fail(err, PDB_BAD_QUERY, "each %.*s: it has over %s, which is the limit",
                        PDB_FMT(label), pdb_plural(query->work, MAX_VALUES, "value").ptr);
    pdb_strs_sort_unique(out);
    if (missing)
        pdb_query_warn(query, pdb_format(query->work,
                                         "each %.*s leaves out the samples that lack "
                                         "the label; select those with %.*s=\"\"",
                                         PDB_FMT(label), PDB_FMT(label)));
    return PDB_OK;
}

static struct pdb_statement narrow(struct pdb_arena *arena, const struct pdb_statement *whole,
                                   struct pdb_str value)
{
    struct pdb_statement statement = *whole;
    struct pdb_str label = whole->settings.each;
    struct pdb_error no_time;
    int64_t time;
    statement.settings.each = PDB_STR("");
    for (size_t side = 0; side < PDB_SIDES; side++) {
        struct pdb_matcher *matcher =
            pdb_require_label(arena, &statement.sides[side], label, value);
        if (pdb_label_reach(label) == PDB_REACH_TIME &&
            pdb_parse_time(value, 0, &time, &no_time) == PDB_OK)
            PDB_PUSH(arena, matcher->times, time);
    }
    return statement;
}

/* Says which side lacks the value, if one does: there is then nothing to compare. */
static bool is_one_sided(struct pdb_query *whole, const struct pdb_query *part,
                         struct pdb_str value)
{
    if (!part->statement->diff || pdb_view_is_listing(part->statement->view.kind) ||
        (part->selections[0].profiles && part->selections[1].profiles))
        return false;
    pdb_query_warn(whole, pdb_format(whole->work,
                                     "%.*s=\"%.*s\" is only in the %s, so it is not "
                                     "compared",
                                     PDB_FMT(whole->statement->settings.each), PDB_FMT(value),
                                     part->selections[0].profiles ? "baseline" : "new side"));
    return true;
}

static enum pdb_status run_part(struct pdb_query *whole, struct pdb_arena *work,
                                struct pdb_str value, struct parts *parts, struct pdb_error *err)
{
    struct pdb_statement statement = narrow(work, whole->statement, value);
    struct pdb_result result = {.view = whole->result->view,
                                .diff = whole->result->diff,
                                .step = whole->result->step,
                                .trust = pdb_no_trust()};
    struct pdb_query query = {whole->arena,    work,    &parts->engine, &statement,
                              whole->patterns, &result, whole->clock,   whole->side_count};
    memcpy(query.snapshots, whole->snapshots, sizeof query.snapshots);
    PDB_TRY(pdb_query_select(&query, err));
    if (is_one_sided(whole, &query, value))
        return PDB_OK;
    PDB_TRY(pdb_query_settle(&query, err));
    PDB_TRY(pdb_query_answer(&query, err));
    pdb_mind_signs(&query);
    for (size_t side = 0; side < query.side_count; side++)
        parts->totals[side] += (double)query.sides[side].total;
    for (size_t i = 0; i < result.warnings.count; i++)
        pdb_query_warn(whole, result.warnings.at[i]);
    PDB_PUSH(whole->work, *parts, result);
    PDB_PUSH(
        whole->arena, whole->result->parts,
        (struct pdb_part){*pdb_keep(whole, value), {result.sets[0], result.sets[1]}, result.trust});
    return PDB_OK;
}

/* Parts have the same fields, unless they were refused. Amounts may be exact in only some. */
static void join_field(struct pdb_query *query, const struct parts *parts, size_t index,
                       struct pdb_field field)
{
    for (size_t i = 0; i < parts->count; i++)
        field.real |= !parts->at[i].refused && parts->at[i].fields.at[index].real;
    union pdb_cell *cell =
        pdb_result_add_field(query->arena, query->result, field.name, field.kind, field.real);
    query->result->fields.at[query->result->fields.count - 1].is_label = field.is_label;
    for (const struct pdb_result *part = parts->at; part < parts->at + parts->count; part++)
        for (size_t row = 0; row < part->rows; row++)
            *cell++ = field.real
                          ? (union pdb_cell){.real = pdb_cell_number(&part->fields.at[index], row)}
                          : part->fields.at[index].cells[row];
}

static void join_headings(struct pdb_query *query, const struct parts *parts,
                          union pdb_cell *values, union pdb_cell *verdicts)
{
    struct pdb_result *result = query->result;
    for (size_t i = 0, at = 0; i < parts->count; i++) {
        const struct pdb_result *part = &parts->at[i];
        const struct pdb_str *verdict =
            pdb_keep(query, pdb_str_of(pdb_verdict_name(part->trust.verdict)));
        if (part->frames && !result->frames)
            result->frames = PDB_ARRAY(query->arena, struct pdb_frame, result->rows);
        for (size_t row = 0; row < part->rows; row++, at++) {
            values[at].text = &result->parts.at[i].value;
            if (verdicts)
                verdicts[at].text = verdict;
            if (part->frames)
                result->frames[at] = part->frames[row];
        }
        result->rows_cut += part->rows_cut;
    }
}

static enum pdb_status join(struct pdb_query *query, const struct parts *parts,
                            struct pdb_error *err)
{
    const struct pdb_result *model = NULL;
    size_t rows = 0;
    for (size_t i = 0; i < parts->count; i++) {
        rows += parts->at[i].rows;
        model = parts->at[i].refused ? model : &parts->at[i];
    }
    PDB_TRY(pdb_set_rows(query, rows, err));
    union pdb_cell *values = pdb_add_label_field(query, query->result->each), *verdicts = NULL;
    if (!model)
        return PDB_OK;
    query->result->by_total = model->by_total;
    for (size_t i = 0; i < model->fields.count; i++)
        join_field(query, parts, i, model->fields.at[i]);
    if (model->trust.verdict != PDB_VERDICT_NONE)
        verdicts = pdb_add_field(query, "verdict", PDB_FIELD_TEXT);
    join_headings(query, parts, values, verdicts);
    return PDB_OK;
}

static enum pdb_status join_tables(struct pdb_query *query, const struct parts *parts,
                                   struct pdb_error *err)
{
    struct pdb_query top = *query;
    struct parts tables = {0};
    bool any = false;
    for (size_t i = 0; i < parts->count; i++) {
        any |= parts->at[i].table != NULL;
        PDB_PUSH(query->work, tables, parts->at[i].table ? *parts->at[i].table : parts->at[i]);
    }
    if (!any)
        return PDB_OK;
    top.result = pdb_copy(query->arena, query->result, 1, sizeof *top.result);
    top.result->view = PDB_VIEW_TOP;
    query->result->table = top.result;
    return join(&top, &tables, err);
}

/* A proven regression in one part outweighs whatever is wrong with another. */
static int gravity(enum pdb_verdict verdict)
{
    return verdict == PDB_VERDICT_REGRESSED ? PDB_VERDICT_COMPARISON + 1 : (int)verdict;
}

/* No part vouches for samples without the label, or with a new value. Gives how much more those
 * cost beside the parts than they did, as a share of the baseline, if that may be the rise to rule
 * out. */
static double rise_left_out(const struct pdb_query *query, const struct parts *parts)
{
    double baseline = (double)query->sides[PDB_BASELINE].total,
           new = (double)query->sides[PDB_NEW].total;
    double rise = new / parts->totals[PDB_NEW] * parts->totals[PDB_BASELINE] / baseline - 1;
    double detectable =
        pdb_detectable_percent(&query->statement->settings, query->engine->detectable_percent);
    return baseline > 0 && parts->totals[PDB_NEW] > 0 && 200 * rise >= detectable ? rise : 0;
}

static void sum_up(struct pdb_query *query, const struct parts *parts, size_t one_sided)
{
    struct pdb_result *result = query->result;
    struct pdb_buf summary = {.arena = query->arena};
    size_t counts[PDB_VERDICT_COMPARISON + 1] = {0};
    for (const struct pdb_result *part = parts->at; part < parts->at + parts->count; part++) {
        counts[part->trust.verdict]++;
        result->refused |= part->refused;
        if (gravity(part->trust.verdict) > gravity(result->trust.verdict))
            result->trust.verdict = part->trust.verdict;
    }
    if (result->trust.verdict == PDB_VERDICT_NONE)
        return;
    pdb_buf_printf(&summary, "By %.*s", PDB_FMT(result->each));
    const char *joint = ":";
    for (int rank = gravity(PDB_VERDICT_REGRESSED); rank > 0; rank--)
        for (enum pdb_verdict verdict = 0; verdict <= PDB_VERDICT_COMPARISON; verdict++)
            if (counts[verdict] && gravity(verdict) == rank) {
                pdb_buf_printf(&summary, "%s %zu %s", joint, counts[verdict],
                               pdb_verdict_words(verdict));
                joint = ",";
            }
    if (one_sided)
        pdb_buf_printf(&summary, "; %zu on one side only, and not compared", one_sided);
    pdb_buf_char(&summary, '.');
    double rise = rise_left_out(query, parts);
    if (rise > 0) {
        pdb_buf_printf(&summary,
                       " What is in no part has grown by %.0f%% of the baseline total; compare it "
                       "without `each`.",
                       100 * rise);
        if (gravity(result->trust.verdict) < gravity(PDB_VERDICT_INCONCLUSIVE))
            result->trust.verdict = PDB_VERDICT_INCONCLUSIVE;
    }
    result->trust.summary = pdb_buf_view(&summary);
}

enum pdb_status pdb_query_each(struct pdb_query *query, struct pdb_error *err)
{
    struct pdb_str label = query->statement->settings.each;
    const struct pdb_limit *limit = &query->engine->max_parts;
    struct pdb_strs values = {0};
    struct parts parts = {.engine = *query->engine};
    query->result->each = pdb_str_copy(query->arena, label);
    PDB_TRY(list_values(query, label, &values, err));
    parts.engine.parts = values.count;
    if (query->result->view == PDB_VIEW_SERIES)
        query->result->step = pdb_series_step(query);
    for (size_t i = 0; i < values.count; i++) {
        struct pdb_arena *work = pdb_arena_child(query->work);
        PDB_TRY(run_part(query, work, values.at[i], &parts, err));
        pdb_arena_free(work);
        if (limit->bytes && pdb_arena_size(query->arena) > limit->bytes)
            return pdb_fail(err, PDB_LIMIT, "%s", limit->message);
    }
    if (values.count && !parts.count)
        return pdb_fail(err, PDB_NO_MATCH,
                        "each %.*s: the sides have no value in common, so there is nothing to "
                        "compare",
                        PDB_FMT(label));
    sum_up(query, &parts, values.count - parts.count);
    pdb_query_step(query, "each", "%s", pdb_plural(query->work, parts.count, "value").ptr);
    PDB_TRY(join_tables(query, &parts, err));
    return join(query, &parts, err);
}
