#include "query/answer.h"

#include "db/text/units.h"
#include "grammar/print.h"
#include "query/plan/load.h"
#include "query/plan/split.h"
#include "query/stats/math/constants.h"
#include "query/tree/unnamed.h"
#include "query/views/cells.h"
#include "query/views/origins.h"
#include "query/views/views.h"

enum { DEFAULT_TOP = 20 };

static void keep_trust(struct pdb_arena *arena, struct pdb_trust *trust)
{
    struct pdb_str *texts[] = {&trust->summary,    &trust->next,  &trust->compared,
                               &trust->scale_mode, &trust->basis, &trust->replicate_unit};
    for (size_t i = 0; i < PDB_COUNT(texts); i++)
        *texts[i] = pdb_str_copy(arena, *texts[i]);
    trust->checks.capacity = trust->checks.count;
    trust->checks.at =
        pdb_copy(arena, trust->checks.at, trust->checks.count, sizeof *trust->checks.at);
    for (size_t i = 0; i < trust->checks.count; i++) {
        struct pdb_check *check = &trust->checks.at[i];
        check->detail = pdb_str_copy(arena, check->detail);
        check->fix = pdb_str_copy(arena, check->fix);
        check->stage = pdb_str_copy(arena, check->stage);
    }
}

static bool shows_frames(enum pdb_view_kind view)
{
    return view == PDB_VIEW_TOP || view == PDB_VIEW_TREE || view == PDB_VIEW_CALLERS ||
           view == PDB_VIEW_CALLEES || view == PDB_VIEW_LINES || view == PDB_VIEW_UNNAMED ||
           pdb_view_needs_git(view);
}

static enum pdb_grain grain_of_view(const struct pdb_query *query)
{
    switch (query->statement->view.kind) {
    case PDB_VIEW_LINES:
    case PDB_VIEW_SOURCE:
    case PDB_VIEW_COMMITS:
        return PDB_GRAIN_LINES;
    case PDB_VIEW_UNNAMED:
        return PDB_GRAIN_RAW;
    case PDB_VIEW_TREE:
        return query->engine->shape == PDB_SHAPE_RAW ? PDB_GRAIN_RAW : PDB_GRAIN_SHOWN;
    case PDB_VIEW_CALLERS:
    case PDB_VIEW_CALLEES:
        return query->statement->settings.frames == PDB_FRAMES_FUNCTION ? PDB_GRAIN_SHOWN
                                                                        : PDB_GRAIN_CALLS;
    default:
        return PDB_GRAIN_SHOWN;
    }
}

static void warn_of_unnamed(struct pdb_query *query, const struct pdb_dataset *data)
{
    static const char *const subjects[] = {"the baseline", "the new side"};
    struct pdb_unnamed unnamed = pdb_unnamed_in(query->work, data, query->side_count);
    struct pdb_buf text = {.arena = query->work};
    for (size_t side = 0; side < query->side_count; side++)
        if (unnamed.part[side] >= PDB_UNNAMED_TOLD)
            pdb_buf_printf(&text, "%s%.0f%% of %s", text.len ? " and " : "",
                           100 * unnamed.part[side],
                           query->statement->diff ? subjects[side] : "the total");
    if (!text.len)
        return;
    pdb_buf_printf(&text, " has no function names, most of all in %.*s; %s",
                   PDB_FMT(unnamed.chief[unnamed.part[PDB_NEW] > unnamed.part[PDB_BASELINE]]),
                   unnamed.advice);
    pdb_query_warn(query, pdb_buf_view(&text));
}

/* Loads what the statistics and the view need. */
static enum pdb_status load(struct pdb_query *query, struct pdb_load *out, struct pdb_error *err)
{
    const struct pdb_statement *statement = query->statement;
    struct pdb_dataset *sets = PDB_ARRAY(query->work, struct pdb_dataset, 3);
    struct pdb_load load = {.for_checks = query->judgement != NULL,
                            .fine_grain = grain_of_view(query)};
    load.but_last_stage = pdb_tree_inverts(query);
    if (load.fine_grain != PDB_GRAIN_SHOWN ||
        (query->judgement && pdb_inversions(statement) > load.but_last_stage))
        load.fine = &sets[0];
    if (!load.fine || query->judgement || statement->view.kind == PDB_VIEW_COMMITS)
        load.staged = &sets[1];
    if (query->judgement)
        load.whole = &sets[2];
    if (query->judgement && statement->settings.within.len)
        PDB_PUSH(query->work, load.labels, statement->settings.within);
    PDB_TRY(pdb_query_load(query, &load, err));
    *out = load;
    if (load.staged)
        warn_of_unnamed(query, load.staged);
    if (!query->judgement)
        return PDB_OK;
    PDB_TRY(pdb_judge(query->judgement, load.whole, load.staged, err));
    pdb_query_step(query, "judge", "%zu against %zu replicates", query->sides[0].replicates,
                   query->sides[1].replicates);
    return PDB_OK;
}

static enum pdb_status add_table(struct pdb_query *query, const struct pdb_dataset *data,
                                 struct pdb_error *err)
{
    struct pdb_query top = *query;
    top.result = pdb_copy(query->arena, query->result, 1, sizeof *top.result);
    top.result->view = PDB_VIEW_TOP;
    top.result->fields.at = NULL;
    top.result->fields.count = top.result->fields.capacity = 0;
    query->result->table = top.result;
    return pdb_view_top(&top, data, 0, err);
}

/* A table of functions has no row for it, so its shares would not add up. */
static void warn_of_empty_stacks(struct pdb_query *query, const struct pdb_dataset *data)
{
    static const char *const subjects[] = {"the baseline", "the new side"};
    for (size_t side = 0; side < query->side_count; side++) {
        double percent = pdb_share(data->self[side][0], query->sides[side].total);
        if (percent >= PDB_DEFAULT_FLOOR_PERCENT && percent <= 100)
            pdb_query_warn(
                query, pdb_format(query->work,
                                  "%.1f%% of %s has an empty stack, and is in no row; "
                                  "`tree` has it as the root's self",
                                  percent, query->statement->diff ? subjects[side] : "the total"));
    }
}

static enum pdb_status run_view(struct pdb_query *query, const struct pdb_load *loaded,
                                struct pdb_error *err)
{
    const struct pdb_dataset *data = loaded->fine ? loaded->fine : loaded->staged;
    const struct pdb_view *view = &query->statement->view;
    switch (view->kind) {
    case PDB_VIEW_TREE:
        if (query->engine->shape == PDB_SHAPE_PAGE)
            PDB_TRY(add_table(query, data, err));
        return pdb_view_tree(query, data, err);
    case PDB_VIEW_CALLERS:
    case PDB_VIEW_CALLEES:
        return pdb_view_neighbours(query, data, err);
    case PDB_VIEW_LINES:
    case PDB_VIEW_SOURCE:
        return pdb_view_lines(query, data, err);
    case PDB_VIEW_COMMITS:
        return pdb_view_suspects(query, data, loaded->staged, err);
    case PDB_VIEW_UNNAMED:
        return pdb_view_unnamed(query, data, err);
    case PDB_VIEW_SUM:
        return pdb_view_sum(query, err);
    case PDB_VIEW_SERIES:
        return pdb_view_series(query, err);
    case PDB_VIEW_CHANGES:
        return pdb_view_changes(query, err);
    case PDB_VIEW_REGRESSIONS:
        return pdb_view_regressions(query, err);
    case PDB_VIEW_PROFILES:
        return pdb_view_profiles(query, err);
    case PDB_VIEW_TYPES:
        return pdb_view_types(query, err);
    case PDB_VIEW_LABELS:
        return pdb_view_labels(query, err);
    case PDB_VIEW_VALUES:
        return pdb_view_values(query, err);
    default:
        warn_of_empty_stacks(query, data);
        return pdb_view_top(query, data, view->limit ? view->limit : DEFAULT_TOP, err);
    }
}

enum pdb_status pdb_query_answer(struct pdb_query *query, struct pdb_error *err)
{
    const struct pdb_statement *statement = query->statement;
    const struct pdb_engine *engine = query->engine;
    struct pdb_result *result = query->result;
    struct pdb_load loaded = {0};
    struct pdb_comparison comparison = {
        query->sides,    &query->type,  &statement->settings, engine->detectable_percent,
        engine->caution, engine->parts, engine->stop};
    if (statement->diff && !engine->untested && !pdb_view_is_listing(statement->view.kind)) {
        PDB_TRY(pdb_count_shared(query, &query->sides[PDB_NEW].shared, err));
        PDB_TRY(pdb_judge_begin(query->work, &comparison, &result->trust, &result->refused,
                                &query->judgement, err));
    }
    if (statement->settings.only != PDB_ONLY_ALL && !shows_frames(statement->view.kind))
        pdb_query_warn(query, PDB_STR("`only` has no effect here: these rows have no `change`"));
    for (size_t side = 0; side < query->side_count && pdb_view_needs_git(result->view); side++)
        result->sets[side].origins = pdb_origins_of(query, &query->sides[side]);
    if (!result->refused) {
        if (query->judgement || shows_frames(statement->view.kind))
            PDB_TRY(load(query, &loaded, err));
        PDB_TRY(run_view(query, &loaded, err));
        pdb_query_step(query, pdb_view_name(statement->view.kind), "%s",
                       pdb_plural(query->work, result->rows, "row").ptr);
    }
    keep_trust(query->arena, &result->trust);
    if (result->table)
        result->table->trust = result->trust;
    return PDB_OK;
}
