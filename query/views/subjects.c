#include "query/views/subjects.h"

#include <pthread.h>

#include "db/base/parallel.h"
#include "grammar/print.h"
#include "query/plan/load.h"
#include "query/plan/sides.h"
#include "query/plan/split.h"
#include "query/select/types.h"

enum { MOST_AT_ONCE = 4 }; /* each holds its samples and its tree */

static void add_matcher(struct pdb_arena *arena, struct pdb_selector *selector,
                        struct pdb_str label, struct pdb_str value, bool negated)
{
    struct pdb_selector old = *selector;
    memset(&selector->matchers, 0, sizeof selector->matchers);
    /* One value says all that the other matchers on its label did. */
    for (size_t i = 0; i < old.matchers.count; i++)
        if (negated || !pdb_str_equal(old.matchers.at[i].label, label))
            PDB_PUSH(arena, selector->matchers, old.matchers.at[i]);
    pdb_require_label(arena, selector, label, value)->negated = negated;
}

/* The query must be settled. This is all that asks the store. */
static enum pdb_status load(struct pdb_subject *subject, struct pdb_error *err)
{
    struct pdb_query *query = subject->query;
    const struct pdb_settings *settings = &query->statement->settings;
    struct pdb_history *history = &subject->history;
    if (query->sides[0].width) {
        int64_t *singly_from = &query->selections[0].singly_from;
        int64_t width = pdb_history_width(query->work, &query->sides[0], singly_from);
        /* Quiet minutes are found by splitting the clocks alike, and so evenly. */
        PDB_TRY(pdb_query_regroup(query, 0, *singly_from && query->clocks[0].profiles ? 0 : width,
                                  err));
    }
    *history = pdb_history_plan(query->work, &query->sides[0], &query->type);
    if (!pdb_history_is_long_enough(history))
        return PDB_OK;
    struct pdb_load load = {.for_checks = true, .staged = PDB_NEW(query->work, struct pdb_dataset)};
    PDB_TRY(pdb_query_load(query, &load, err));
    history->dataset = load.staged;
    history->floor =
        (settings->has_floor ? settings->floor_percent : PDB_DEFAULT_FLOOR_PERCENT) / 100;
    if (pdb_str_equal(query->type.unit, query->type.period_unit) &&
        (query->type.gauge || pdb_str_is(query->type.unit, "bytes")))
        history->quantum = (double)query->result->period;
    history->stop = query->engine->stop;
    return PDB_OK;
}

static enum pdb_status search(struct pdb_subject *subject, enum pdb_wanted wanted,
                              struct pdb_error *err)
{
    if (!subject->history.dataset)
        return PDB_OK;
    PDB_TRY(pdb_changes_find(&subject->history, wanted, &subject->events, err));
    pdb_query_step(subject->query, "search", "%zu points of %.*s", subject->history.points.count,
                   PDB_FMT(subject->query->type.name));
    return PDB_OK;
}

struct name {
    struct pdb_str service, type;
    bool has_experiments; /* which are to be left out */
};

/* Subjects are searched at once, but take turns at the snapshot, the patterns and `whole`. */
struct tour {
    struct pdb_query *whole;
    enum pdb_wanted wanted;
    pdb_visit *visit;
    void *context;
    PDB_VEC(struct name) names;
    atomic_size_t next;
    pthread_mutex_t turn;
};

struct visit {
    struct tour *tour;
    struct pdb_subject subject;
};

static enum pdb_status in_turn(pdb_guarded *body, struct visit *visit, struct pdb_error *err)
{
    pthread_mutex_lock(&visit->tour->turn);
    enum pdb_status status = pdb_guard(body, visit, err);
    pthread_mutex_unlock(&visit->tour->turn);
    return status;
}

static struct pdb_query *query_for(const struct pdb_query *whole, struct name name,
                                   enum pdb_wanted wanted, const struct pdb_matcher *hiding)
{
    struct pdb_arena *work = pdb_arena_child(whole->work);
    struct pdb_statement *statement = pdb_copy(work, whole->statement, 1, sizeof *statement);
    struct pdb_result *result = PDB_NEW(work, struct pdb_result);
    struct pdb_query *query = PDB_NEW(work, struct pdb_query);
    statement->sides[0] = *whole->selections[0].selector;
    statement->sides[0].type = name.type;
    if (wanted == PDB_REGRESSIONS)
        add_matcher(work, &statement->sides[0], PDB_STR("service"), name.service, false);
    if (name.has_experiments)
        pdb_require_label(work, &statement->sides[0], PDB_EXPERIMENT, PDB_STR(""));
    if (hiding->patterns.count)
        PDB_PUSH(work, statement->sides[0].matchers, *hiding);
    *result = (struct pdb_result){.view = whole->result->view, .trust = pdb_no_trust()};
    *query = (struct pdb_query){
        work, work, whole->engine, statement, whole->patterns, result, 0, 1, {whole->snapshots[0]}};
    return query;
}

/* What is wrong with one subject's profiles must not hide the others. */
static enum pdb_status begin_visit(void *context, struct pdb_error *err)
{
    struct pdb_subject *subject = &((struct visit *)context)->subject;
    subject->query->clock = pdb_monotonic();
    enum pdb_status status = pdb_query_select(subject->query, err);
    status = status == PDB_OK ? pdb_query_settle(subject->query, err) : status;
    if (status != PDB_BAD_QUERY && status != PDB_NO_MATCH && status != PDB_LIMIT)
        return status == PDB_OK ? load(subject, err) : status;
    subject->failure = pdb_str_copy(subject->query->work, pdb_str_of(err->message));
    return PDB_OK;
}

static enum pdb_status end_visit(void *context, struct pdb_error *err)
{
    const struct visit *visit = context;
    const struct pdb_result *own = visit->subject.query->result;
    struct pdb_query *whole = visit->tour->whole;
    (void)err;
    visit->tour->visit(visit->tour->context, &visit->subject);
    for (size_t i = 0; i < own->steps.count; i++) {
        struct pdb_step step = own->steps.at[i];
        step.detail = pdb_str_copy(whole->arena, step.detail);
        PDB_PUSH(whole->arena, whole->result->steps, step);
    }
    whole->clock = pdb_monotonic();
    return PDB_OK;
}

/* Leaves out the versions in `hiding`, and then sets it to the history's own, in `arena`. */
static enum pdb_status visit_one(struct pdb_arena *arena, struct tour *tour, struct name name,
                                 struct pdb_matcher *hiding, struct pdb_error *err)
{
    struct pdb_query *query = query_for(tour->whole, name, tour->wanted, hiding);
    struct visit visit = {tour,
                          {query, name.service, name.type, .is_older = hiding->patterns.count}};
    const struct pdb_history *history = &visit.subject.history;
    PDB_TRY(in_turn(begin_visit, &visit, err));
    PDB_TRY(search(&visit.subject, tour->wanted, err));
    PDB_TRY(in_turn(end_visit, &visit, err));
    *hiding = (struct pdb_matcher){history->version_label, .negated = true};
    for (size_t i = 0; i < history->hiding.count; i++)
        PDB_PUSH(arena, hiding->patterns,
                 (struct pdb_pattern){pdb_str_copy(arena, history->hiding.at[i])});
    pdb_arena_free(query->work);
    return PDB_OK;
}

/* A canary or a test environment must not hide the version that does most of the work. */
static enum pdb_status visit_names(void *context, size_t index, size_t worker,
                                   struct pdb_error *err)
{
    struct tour *tour = context;
    struct pdb_arena *arena = pdb_arena_child(tour->whole->work);
    enum pdb_status status = PDB_OK;
    (void)worker;
    while (status == PDB_OK && (index = atomic_fetch_add(&tour->next, 1)) < tour->names.count) {
        struct pdb_matcher hiding = {0};
        status = visit_one(arena, tour, tour->names.at[index], &hiding, err);
        if (status == PDB_OK && hiding.patterns.count && tour->wanted == PDB_REGRESSIONS)
            status = visit_one(arena, tour, tour->names.at[index], &hiding, err);
    }
    atomic_store(&tour->next, tour->names.count);
    return status;
}

/* A count of ticks says no more than the time beside it. One of objects is worked out from samples
 * of bytes, and a single sample can double it. */
static bool repeats_another(const struct pdb_type_counts *types, size_t index)
{
    const struct pdb_type *own = types->at[index].type;
    const char *unit =
        pdb_str_is(own->name, "samples") ? "nanoseconds"
        : pdb_str_ends(own->name, "_objects") && pdb_str_is(own->period_unit, "bytes") ? "bytes"
                                                                                       : NULL;
    for (size_t i = 0; i < types->count && unit; i++)
        if (pdb_str_equal(types->at[i].type->family, own->family) &&
            pdb_str_is(types->at[i].type->unit, unit) && types->at[i].type->gauge == own->gauge &&
            types->at[i].profiles >= types->at[index].profiles && i != index)
            return true;
    return false;
}

static void add_types(struct tour *tour, const struct pdb_selection *selection, struct name name)
{
    struct pdb_type_counts types = {0};
    pdb_count_types(selection, tour->wanted == PDB_REGRESSIONS, &types);
    for (size_t i = 0; i < types.count; i++) {
        name.type = pdb_type_spelling(tour->whole->work, &types, i);
        if (!repeats_another(&types, i))
            PDB_PUSH(tour->whole->work, tour->names, name);
    }
}

static struct pdb_str service_of(const struct pdb_chosen *chosen)
{
    return pdb_labels_get(&chosen->bucket->stream->series->labels, PDB_STR("service"));
}

static int by_service(const void *a, const void *b, void *unused)
{
    (void)unused;
    return pdb_str_compare(service_of(a), service_of(b));
}

static bool names_experiment(const struct pdb_selector *selector)
{
    for (size_t i = 0; i < selector->matchers.count; i++)
        if (pdb_str_equal(selector->matchers.at[i].label, PDB_EXPERIMENT))
            return true;
    return false;
}

/* It changes the selection's buckets. */
static void add_service(struct tour *tour, struct pdb_selection own)
{
    struct pdb_str service = service_of(own.chosen.at);
    size_t all = own.chosen.count;
    bool wanted = names_experiment(own.selector);
    own.chosen.count = 0;
    for (const struct pdb_chosen *at = own.chosen.at; at < own.chosen.at + all; at++)
        if (wanted || !pdb_labels_get(&at->bucket->stream->series->labels, PDB_EXPERIMENT).len)
            own.chosen.at[own.chosen.count++] = *at;
    add_types(tour, &own, (struct name){service, .has_experiments = own.chosen.count < all});
    if (!own.chosen.count)
        pdb_query_warn(tour->whole,
                       pdb_format(tour->whole->work,
                                  "%.*s is not judged, as all its profiles are of experiments; "
                                  "experiment=\"*\" selects those",
                                  PDB_FMT(service.len ? service : PDB_STR("the selection"))));
}

static void add_services(struct tour *tour)
{
    struct pdb_selection part = tour->whole->selections[0];
    size_t count = part.chosen.count;
    struct pdb_chosen *chosen = pdb_copy(tour->whole->work, part.chosen.at, count, sizeof *chosen);
    pdb_sort(chosen, count, sizeof *chosen, by_service, NULL);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && by_service(&chosen[first], &chosen[end], NULL) == 0)
            end++;
        part.chosen.at = &chosen[first];
        part.chosen.count = end - first;
        add_service(tour, part);
    }
}

enum pdb_status pdb_visit_subjects(struct pdb_query *query, enum pdb_wanted wanted,
                                   pdb_visit *visit, void *context, struct pdb_error *err)
{
    if (wanted == PDB_ALL_CHANGES && query->sides[0].count) {
        struct pdb_subject subject = {query, .type = query->type.name};
        PDB_TRY(load(&subject, err));
        PDB_TRY(search(&subject, wanted, err));
        visit(context, &subject);
        return PDB_OK;
    }
    struct tour tour = {query, wanted, visit, context, .turn = PTHREAD_MUTEX_INITIALIZER};
    if (wanted == PDB_ALL_CHANGES) {
        add_types(&tour, &query->selections[0], (struct name){PDB_STR("")});
        return visit_names(&tour, 0, 0, err);
    }
    add_services(&tour);
    return pdb_parallel(PDB_MIN(tour.names.count, MOST_AT_ONCE), visit_names, &tour, err);
}

static void set_range(struct pdb_selector *selector, const struct pdb_history *history, size_t from,
                      size_t to)
{
    selector->ranged = true;
    selector->from = pdb_point_start(history, from);
    selector->to = pdb_point_start(history, to);
}

/* The two versions, if each lasted long enough to judge by; else the old one is only kept out. */
static void match_versions(struct pdb_arena *arena, const struct pdb_history *history,
                           const struct pdb_event *event, struct pdb_selector *sides)
{
    const struct pdb_point *at = &history->points.at[event->at];
    bool lasted = pdb_str_equal(at[-PDB_STEP_MARGIN].version, at[-1].version) &&
                  pdb_str_equal(at[PDB_STEP_MARGIN - 1].version, at->version);
    if (lasted)
        add_matcher(arena, &sides[PDB_BASELINE], history->version_label, at[-1].version, false);
    add_matcher(arena, &sides[PDB_NEW], history->version_label, at[lasted ? 0 : -1].version,
                !lasted);
}

struct pdb_str pdb_event_statement(const struct pdb_subject *subject, const struct pdb_event *event)
{
    struct pdb_arena *arena = subject->query->work;
    const struct pdb_history *history = &subject->history;
    struct pdb_statement shown = *subject->query->statement;
    shown.view = (struct pdb_view){event->subtree ? PDB_VIEW_TOP : PDB_VIEW_DEFAULT,
                                   .by_total = event->subtree};
    shown.settings.each = PDB_STR("");
    shown.sides[0] = shown.sides[PDB_NEW] = *subject->query->selections[0].selector;
    if (event->kind == PDB_EVENT_LEAK) {
        shown.view.kind = PDB_VIEW_SERIES;
        shown.settings.has_floor = false;
        shown.stages.capacity = shown.stages.count;
        shown.stages.at =
            pdb_copy(arena, shown.stages.at, shown.stages.count, sizeof *shown.stages.at);
        PDB_PUSH(arena, shown.stages,
                 (struct pdb_stage){PDB_STAGE_FOCUS,
                                    history->dataset->tree.frames[event->function].name});
        set_range(&shown.sides[0], history, 0, event->to);
        return pdb_statement_text(arena, &shown);
    }
    shown.diff = true;
    shown.settings.within = event->within;
    if (event->kind == PDB_EVENT_OVERALL && !event->work_known && !history->type->gauge)
        shown.settings.scale = pdb_points_sum(history, event->from, event->to).seconds > 0
                                   ? PDB_SCALE_PER_SECOND
                                   : PDB_SCALE_PER_PROFILE;
    set_range(&shown.sides[PDB_BASELINE], history, event->from, event->at);
    set_range(&shown.sides[PDB_NEW], history, event->settled, event->to);
    if (history->timeline.deploys[event->at] && !event->crept)
        match_versions(arena, history, event, shown.sides);
    return pdb_statement_text(arena, &shown);
}
