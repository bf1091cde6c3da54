/* What got worse in any service and type: one row for each cause, the costliest first. */
#include "db/text/units.h"
#include "query/views/cells.h"
#include "query/views/regression.h"
#include "query/views/views.h"

enum { DEFAULT_ROWS = 20 };

struct report {
    struct pdb_query *query;
    PDB_VEC(struct pdb_regression) rows;
    struct pdb_strs warnings;
};

/* Why a subject, or its newest version, cannot be judged; or empty. */
static struct pdb_str shortage_of(const struct pdb_subject *subject)
{
    struct pdb_arena *arena = subject->query->work;
    const struct pdb_history *history = &subject->history;
    size_t count = history->points.count;
    if (!pdb_history_is_long_enough(history))
        return pdb_format(arena, "it has samples from %s, and needs %d",
                          pdb_plural(arena, count, "time").ptr, 2 * PDB_STEP_MARGIN);
    double events = pdb_points_sum(history, 0, count).events;
    if (history->grain > 0 && events < PDB_FEW_EVENTS && !subject->events.count)
        return pdb_format(arena, "it has only %s",
                          pdb_plural(arena, (uint64_t)events, "sample").ptr);
    struct pdb_str newest = history->points.at[count - 1].version;
    for (size_t i = 0; i + PDB_STEP_MARGIN <= count; i++)
        if (pdb_str_equal(history->points.at[i].version, newest))
            return PDB_STR("");
    return pdb_format(arena, "its newest version, %.*s, has under %d profiles", PDB_FMT(newest),
                      PDB_STEP_MARGIN);
}

static void add_rows(void *context, const struct pdb_subject *subject)
{
    struct report *report = context;
    struct pdb_query *query = report->query;
    /* Nothing at all, as with locks that nobody waits for, is no shortage. */
    if (!subject->failure.len && subject->query->sides[0].total == 0 &&
        subject->query->sides[0].profiles >= 2 * PDB_STEP_MARGIN)
        return;
    struct pdb_str why = subject->failure.len ? subject->failure : shortage_of(subject);
    if (why.len && !subject->is_older)
        PDB_PUSH(query->work, report->warnings,
                 pdb_format(query->work, "%s to judge %.*s%s%.*s: %.*s",
                            subject->failure.len ? "unable" : "too little data",
                            PDB_FMT(subject->type), subject->service.len ? " of " : "",
                            PDB_FMT(subject->service), PDB_FMT(why)));
    for (size_t i = 0; i < subject->events.count; i++)
        PDB_PUSH(query->work, report->rows,
                 pdb_regression_of(query->work, subject, &subject->events.at[i]));
}

static int by_cost(const void *a, const void *b, void *unused)
{
    const struct pdb_regression *x = a, *y = b;
    (void)unused;
    int order = PDB_ORDER(y->cost_percent, x->cost_percent);
    order = order ? order : pdb_str_compare(x->service, y->service);
    order = order ? order : pdb_str_compare(x->type, y->type);
    order = order ? order : PDB_ORDER(x->time, y->time);
    return order ? order : pdb_str_compare(x->name, y->name);
}

static int by_rank(const void *a, const void *b, void *unused)
{
    const struct pdb_regression *x = a, *y = b;
    return x->rank != y->rank           ? PDB_ORDER(x->rank, y->rank)
           : x->is_older != y->is_older ? PDB_ORDER(y->is_older, x->is_older)
                                        : by_cost(a, b, unused);
}

static bool have_one_cause(const struct pdb_regression *a, const struct pdb_regression *b)
{
    return a->kind == b->kind && pdb_str_equal(a->service, b->service) &&
           pdb_str_equal(a->name, b->name) &&
           (!pdb_str_equal(a->type, b->type) || a->is_older != b->is_older) &&
           a->earliest <= b->latest && b->earliest <= a->latest;
}

/* A cause that shows in several types is told in the one that says most. */
static void join_types(struct report *report)
{
    struct pdb_regression *rows = report->rows.at;
    size_t kept = 0;
    pdb_sort(rows, report->rows.count, sizeof *rows, by_rank, NULL);
    for (size_t i = 0; i < report->rows.count; i++) {
        struct pdb_regression *first = rows;
        while (first < rows + kept && !have_one_cause(first, &rows[i]))
            first++;
        if (first == rows + kept)
            rows[kept++] = rows[i];
        else if (!pdb_str_equal(first->type, rows[i].type) && first->is_older == rows[i].is_older)
            first->detail =
                pdb_format(report->query->work, "%.*s It also adds %.3g%% to %.*s.",
                           PDB_FMT(first->detail), rows[i].cost_percent, PDB_FMT(rows[i].type));
    }
    report->rows.count = kept;
}

static void add_texts(struct pdb_query *query, const char *name, const struct pdb_regression *rows,
                      size_t offset)
{
    union pdb_cell *cells = pdb_add_field(query, name, PDB_FIELD_TEXT);
    for (size_t row = 0; row < query->result->rows; row++) {
        const struct pdb_str *text = (const void *)((const char *)&rows[row] + offset);
        cells[row].text = text->len ? pdb_keep(query, *text) : NULL;
    }
}

#define ADD_TEXTS(member) add_texts(query, #member, rows, offsetof(struct pdb_regression, member))

static union pdb_cell *add_amounts(struct pdb_query *query, const char *name)
{
    return pdb_result_add_field(query->arena, query->result, pdb_str_of(name), PDB_FIELD_AMOUNT,
                                true);
}

static void show(struct pdb_query *query, const struct pdb_regression *rows)
{
    static const char *const kinds[] = {
        [PDB_EVENT_STEP] = "step", [PDB_EVENT_LEAK] = "leak", [PDB_EVENT_OVERALL] = "overall"};
    ADD_TEXTS(service);
    ADD_TEXTS(type);
    union pdb_cell *kind = pdb_add_field(query, "kind", PDB_FIELD_TEXT);
    union pdb_cell *time = pdb_add_field(query, "time", PDB_FIELD_TIME);
    ADD_TEXTS(name);
    union pdb_cell *before = add_amounts(query, "before"), *after = add_amounts(query, "after");
    union pdb_cell *percent = pdb_add_field(query, "cost_percent", PDB_FIELD_PERCENT);
    ADD_TEXTS(from_version);
    ADD_TEXTS(to_version);
    union pdb_cell *q = pdb_add_field(query, "q", PDB_FIELD_RATIO);
    ADD_TEXTS(statement);
    union pdb_cell *cost = add_amounts(query, "cost");
    ADD_TEXTS(unit);
    ADD_TEXTS(detail);
    ADD_TEXTS(chart);
    for (size_t row = 0; row < query->result->rows; row++) {
        kind[row].text = pdb_keep(query, pdb_str_of(kinds[rows[row].kind]));
        time[row].integer = rows[row].time;
        before[row].real = rows[row].before;
        after[row].real = rows[row].after;
        percent[row].real = rows[row].cost_percent;
        q[row].real = rows[row].q;
        cost[row].real = rows[row].after - rows[row].before;
    }
}

enum pdb_status pdb_view_regressions(struct pdb_query *query, struct pdb_error *err)
{
    size_t limit = query->statement->view.limit ? query->statement->view.limit : DEFAULT_ROWS;
    struct report report = {query};
    PDB_TRY(pdb_visit_subjects(query, PDB_REGRESSIONS, add_rows, &report, err));
    pdb_strs_sort_unique(&report.warnings);
    for (size_t i = 0; i < report.warnings.count; i++)
        pdb_query_warn(query, report.warnings.at[i]);
    join_types(&report);
    pdb_sort(report.rows.at, report.rows.count, sizeof *report.rows.at, by_cost, NULL);
    PDB_TRY(pdb_set_rows(query, PDB_MIN(report.rows.count, limit), err));
    query->result->rows_cut = report.rows.count - query->result->rows;
    show(query, report.rows.at);
    return PDB_OK;
}
