#include "query/engine.h"

#include "grammar/print.h"
#include "query/answer.h"
#include "query/each.h"
#include "query/files.h"
#include "query/plan/sides.h"
#include "query/plan/signs.h"
#include "query/plan/split.h"
#include "query/recount.h"
#include "query/select/advice.h"
#include "query/select/types.h"

/* Gives `selector` whatever names the type in `other`. */
static void borrow_type(struct pdb_arena *arena, const struct pdb_selector *other,
                        struct pdb_selector *selector)
{
    selector->type = other->type;
    selector->matchers.capacity = selector->matchers.count;
    selector->matchers.at = pdb_copy(arena, selector->matchers.at, selector->matchers.count,
                                     sizeof *selector->matchers.at);
    for (size_t i = 0; i < other->matchers.count && pdb_names_type(other); i++)
        if (pdb_label_reach(other->matchers.at[i].label) == PDB_REACH_TYPE)
            PDB_PUSH(arena, selector->matchers, other->matchers.at[i]);
}

/* Fills in what the statement leaves to its caller: the view, and the type. */
static const struct pdb_statement *complete(const struct pdb_query *query)
{
    struct pdb_statement *statement = pdb_copy(query->work, query->statement, 1, sizeof *statement);
    enum pdb_shape shape = query->engine->shape;
    if (statement->view.kind == PDB_VIEW_DEFAULT)
        statement->view.kind =
            shape == PDB_SHAPE_DATA || shape == PDB_SHAPE_TEXT ? PDB_VIEW_TOP : PDB_VIEW_TREE;
    for (size_t side = 0; side < query->side_count; side++) {
        struct pdb_selector *selector = &statement->sides[side];
        if (!pdb_names_type(selector))
            selector->type = query->engine->type;
        if (!pdb_names_type(selector) && statement->diff)
            borrow_type(query->work, &query->statement->sides[1 - side], selector);
    }
    return statement;
}

/* The runs of one statement. The first takes the snapshots, and the others read the same. */
struct runs {
    struct pdb_query query; /* the present one */
    struct pdb_arena *held; /* ends with the last */
    struct pdb_snapshot *snapshots[PDB_SIDES];
};

static enum pdb_status find_store(struct pdb_query *query, const struct pdb_selector *selector,
                                  bool first_run, struct pdb_store **out, struct pdb_error *err)
{
    const struct pdb_engine *engine = query->engine;
    const struct pdb_file *file;
    *out = engine->store;
    if (!selector->path.len && !*out)
        return pdb_fail(err, PDB_IO, "there is no database to select from");
    if (!selector->path.len) /* a store must outlive its snapshot, which goes with `held` */
        return engine->counting && first_run ? pdb_recount(query->arena, engine, selector, out, err)
                                             : PDB_OK;
    if (!engine->files) {
        pdb_fail(err, PDB_BAD_QUERY, "a selector cannot name a file here");
        return pdb_error_place(err, selector->span.offset, selector->span.length);
    }
    PDB_TRY(pdb_files_open(engine->files, selector->path, engine->stop, &file, err));
    for (size_t i = 0; i < file->warnings.count; i++)
        pdb_query_warn(query, file->warnings.at[i]);
    pdb_query_step(query, "read", "%.*s", PDB_FMT(selector->path));
    *out = file->store;
    return PDB_OK;
}

static enum pdb_status take_snapshots(struct runs *runs, struct pdb_store *const *stores,
                                      struct pdb_error *err)
{
    /* A snapshot holds a lock, so two are always taken in the same order. */
    size_t first = (uintptr_t)stores[1] > (uintptr_t)stores[0], second = !first;
    runs->held = pdb_arena_child(runs->query.arena);
    PDB_TRY(pdb_snapshot(runs->held, stores[first], &runs->snapshots[first], err));
    if (stores[second] == stores[first])
        runs->snapshots[second] = runs->snapshots[first];
    else if (stores[second])
        PDB_TRY(pdb_snapshot(runs->held, stores[second], &runs->snapshots[second], err));
    return PDB_OK;
}

static enum pdb_status open_snapshots(struct runs *runs, struct pdb_error *err)
{
    struct pdb_query *query = &runs->query;
    struct pdb_store *stores[PDB_SIDES] = {0};
    bool first_run = !runs->held;
    for (size_t side = 0; side < query->side_count; side++)
        PDB_TRY(find_store(query, &query->statement->sides[side], first_run, &stores[side], err));
    if (first_run)
        PDB_TRY(take_snapshots(runs, stores, err));
    memcpy(query->snapshots, runs->snapshots, sizeof query->snapshots);
    return PDB_OK;
}

static enum pdb_status check_labels(struct pdb_query *query, struct pdb_error *err)
{
    const struct pdb_statement *statement = query->statement;
    const struct pdb_settings *settings = &statement->settings;
    struct pdb_strs labels = {0};
    for (size_t side = 0; side < query->side_count; side++)
        for (size_t i = 0; i < statement->sides[side].matchers.count; i++)
            PDB_PUSH(query->work, labels, statement->sides[side].matchers.at[i].label);
    for (size_t i = 0; i < statement->view.labels.count; i++)
        PDB_PUSH(query->work, labels, statement->view.labels.at[i]);
    PDB_PUSH(query->work, labels, settings->within);
    PDB_PUSH(query->work, labels, settings->each);
    pdb_strs_sort_unique(&labels);
    for (size_t i = 0; i < labels.count; i++) {
        struct pdb_label_advice advice = {0};
        if (labels.at[i].len)
            PDB_TRY(pdb_advise_on_label(query->selections, query->side_count, labels.at[i], &advice,
                                        err));
        if (advice.warning.len && pdb_str_equal(labels.at[i], settings->each) &&
            query->selections[0].profiles)
            return pdb_fail(err, PDB_NO_MATCH, "each: %s", advice.warning.ptr);
        pdb_query_warn(query, advice.warning);
    }
    return PDB_OK;
}

static enum pdb_status compile_patterns(struct pdb_query *query, struct pdb_error *err)
{
    const struct pdb_statement *statement = query->statement;
    size_t count = statement->stages.count;
    query->patterns = PDB_RAW_ARRAY(query->work, struct pdb_frame_pattern, count + 1);
    for (size_t i = 0; i < count; i++) {
        const struct pdb_stage *stage = &statement->stages.at[i];
        pdb_frame_pattern_init(query->work, stage->pattern, stage->span, &query->patterns[i]);
        const struct pdb_regex *regex = query->patterns[i].regex;
        size_t group = pdb_replacement_groups(stage->replacement);
        if (group > (regex ? pdb_regex_group_count(regex) : 0)) {
            pdb_fail(err, PDB_BAD_QUERY,
                     "the pattern has no group %zu; write $$ for a dollar sign, as in \"Outer$$1\"",
                     group);
            return pdb_error_place(err, stage->span.offset, stage->span.length);
        }
    }
    pdb_frame_pattern_init(query->work, statement->view.pattern, statement->view.span,
                           &query->patterns[count]);
    return PDB_OK;
}

/* Named frames are shared by builds, so their module has a build id only if all agree on it. */
static struct pdb_labels agreed_builds(const struct pdb_query *query)
{
    struct pdb_labels pairs = {0};
    struct pdb_map met = {0};
    for (size_t side = 0; side < query->side_count; side++) {
        const struct pdb_selection *selection = &query->selections[side];
        for (size_t i = 0; i < selection->chosen.count; i++) {
            const struct pdb_series *series = selection->chosen.at[i].bucket->stream->series;
            if (pdb_map_add(query->work, &met, (uintptr_t)series))
                for (size_t k = 0; k < series->builds.count; k++)
                    PDB_PUSH(query->work, pairs, series->builds.at[k]);
            if (series->build_ids.count && !series->builds.count) /* as in format 1 */
                return (struct pdb_labels){0};
        }
    }
    pdb_labels_keep_agreed(&pairs);
    return pdb_labels_copy(query->arena, &pairs);
}

static bool is_name_taken(const struct pdb_result *result, const struct pdb_field *field)
{
    for (const struct pdb_field *other = result->fields.at;
         other < result->fields.at + result->fields.count; other++)
        if ((other < field || !other->is_label) && pdb_str_equal(other->name, field->name))
            return true;
    return false;
}

/* A label may be called `total` or `name`, which fields are called already. */
static void rename_label_fields(struct pdb_arena *arena, struct pdb_result *result)
{
    for (size_t i = 0; i < result->fields.count; i++) {
        struct pdb_field *field = &result->fields.at[i];
        while (field->is_label && is_name_taken(result, field))
            field->name = pdb_format(arena, "label_%.*s", PDB_FMT(field->name));
    }
}

static enum pdb_status run(void *context, struct pdb_error *err)
{
    struct runs *runs = context;
    struct pdb_query *query = &runs->query;
    struct pdb_result *result = query->result;
    query->work = pdb_arena_child(query->arena);
    query->statement = complete(query);
    result->view = query->statement->view.kind;
    result->statement = pdb_statement_text(query->arena, query->statement);
    PDB_TRY(compile_patterns(query, err));

    PDB_TRY(open_snapshots(runs, err));
    query->spans_types = result->view == PDB_VIEW_REGRESSIONS;
    PDB_TRY(query->spans_types ? pdb_select(query->work, query->snapshots[0],
                                            &query->statement->sides[0], &query->selections[0], err)
                               : pdb_query_select(query, err));
    PDB_TRY(check_labels(query, err));
    PDB_TRY(pdb_query_settle(query, err));
    if (query->statement->settings.each.len) {
        PDB_TRY(pdb_query_each(query, err));
    } else {
        PDB_TRY(pdb_query_answer(query, err));
        pdb_mind_signs(query);
    }
    for (size_t i = 0; i <= query->statement->stages.count; i++)
        PDB_TRY(
            pdb_frame_pattern_finish(query->arena, &query->patterns[i], &result->warnings, err));
    if (result->frames)
        result->builds = agreed_builds(query);
    rename_label_fields(query->arena, result);
    if (result->table)
        rename_label_fields(query->arena, result->table);
    return PDB_OK;
}

enum pdb_status pdb_run_shapes(struct pdb_arena *arena, const struct pdb_engine *engine,
                               const struct pdb_statement *statement,
                               const struct pdb_shapes *shapes, struct pdb_result *out,
                               struct pdb_error *err)
{
    struct runs runs = {0};
    struct pdb_engine shaped = *engine;
    enum pdb_status status = PDB_OK;
    for (size_t i = 0; i < shapes->count && status == PDB_OK; i++) {
        shaped.shape = shapes->at[i];
        runs.query = (struct pdb_query){
            .arena = arena,
            .engine = &shaped,
            .statement = statement,
            .result = &out[i],
            .clock = pdb_monotonic(),
            .side_count = statement->diff ? PDB_SIDES : 1,
        };
        out[i] = (struct pdb_result){.diff = statement->diff, .trust = pdb_no_trust()};
        status = pdb_guard_until(engine->stop, run, &runs, err);
        pdb_arena_free(runs.query.work);
    }
    pdb_arena_free(runs.held);
    return status;
}

enum pdb_status pdb_run(struct pdb_arena *arena, const struct pdb_engine *engine,
                        const struct pdb_statement *statement, struct pdb_result *out,
                        struct pdb_error *err)
{
    return pdb_run_shapes(arena, engine, statement, &(struct pdb_shapes){{engine->shape}, 1}, out,
                          err);
}
