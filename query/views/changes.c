/* Steps in the shares of functions, each with the diff that would show it. */
#include <math.h>

#include "query/views/cells.h"
#include "query/views/subjects.h"
#include "query/views/views.h"

enum { DEFAULT_ROWS = 20 };

struct row {
    const struct pdb_str *type, *name, *statement;
    int64_t time;
    double shares[PDB_SIDES], q;
    size_t order;
};

struct table {
    struct pdb_query *query;
    bool mixed; /* it has several types */
    PDB_VEC(struct row) rows;
};

static void warn(const struct table *table, const struct pdb_subject *subject, struct pdb_str text)
{
    pdb_query_warn(table->query, table->mixed ? pdb_format(subject->query->work, "%.*s: %.*s",
                                                           PDB_FMT(subject->type), PDB_FMT(text))
                                              : text);
}

static void add_rows(void *context, const struct pdb_subject *subject)
{
    struct table *table = context;
    struct pdb_query *query = table->query;
    struct pdb_arena *work = subject->query->work;
    const struct pdb_history *history = &subject->history;
    if (subject->failure.len)
        warn(table, subject, subject->failure);
    else if (!pdb_history_is_long_enough(history))
        warn(table, subject,
             pdb_format(work, "changes needs samples at %d different times or more, and has %zu",
                        2 * PDB_STEP_MARGIN, history->points.count));
    for (size_t i = 0; i < subject->events.count; i++) {
        const struct pdb_event *event = &subject->events.at[i];
        struct pdb_str statement = pdb_event_statement(subject, event);
        int64_t time = pdb_point_start(history, pdb_event_start(event));
        if (event->kind == PDB_EVENT_OVERALL)
            warn(table, subject,
                 pdb_format(work, "everything rose by %.0f%% at %s, which no share shows. See: %s",
                            100 * (event->after - 1), pdb_time_text(work, time).ptr,
                            statement.ptr));
        else
            PDB_PUSH(
                query->work, table->rows,
                (struct row){pdb_keep(query, subject->type),
                             pdb_keep(query, history->dataset->tree.frames[event->function].name),
                             pdb_keep(query, statement),
                             time,
                             {event->shares[0], event->shares[1]},
                             event->q,
                             table->rows.count});
    }
}

static int by_size(const void *a, const void *b, void *unused)
{
    const struct row *x = a, *y = b;
    (void)unused;
    int order = PDB_ORDER(fabs(y->shares[1] - y->shares[0]), fabs(x->shares[1] - x->shares[0]));
    return order ? order : PDB_ORDER(x->order, y->order);
}

static void show(struct pdb_query *query, const struct row *rows, bool mixed)
{
    union pdb_cell *type = mixed ? pdb_add_field(query, "type", PDB_FIELD_TEXT) : NULL;
    union pdb_cell *time = pdb_add_field(query, "time", PDB_FIELD_TIME);
    union pdb_cell *name = pdb_add_field(query, "name", PDB_FIELD_TEXT);
    union pdb_cell *before = pdb_add_field(query, "before_percent", PDB_FIELD_PERCENT);
    union pdb_cell *after = pdb_add_field(query, "after_percent", PDB_FIELD_PERCENT);
    union pdb_cell *q = pdb_add_field(query, "q", PDB_FIELD_RATIO);
    union pdb_cell *statement = pdb_add_field(query, "statement", PDB_FIELD_TEXT);
    for (size_t row = 0; row < query->result->rows; row++) {
        if (type)
            type[row].text = rows[row].type;
        time[row].integer = rows[row].time;
        name[row].text = rows[row].name;
        before[row].real = 100 * rows[row].shares[PDB_BASELINE];
        after[row].real = 100 * rows[row].shares[PDB_NEW];
        q[row].real = rows[row].q;
        statement[row].text = rows[row].statement;
    }
}

enum pdb_status pdb_view_changes(struct pdb_query *query, struct pdb_error *err)
{
    size_t limit = query->statement->view.limit ? query->statement->view.limit : DEFAULT_ROWS;
    struct table table = {query, !query->sides[0].count};
    PDB_TRY(pdb_visit_subjects(query, PDB_ALL_CHANGES, add_rows, &table, err));
    pdb_sort(table.rows.at, table.rows.count, sizeof *table.rows.at, by_size, NULL);
    PDB_TRY(pdb_set_rows(query, PDB_MIN(table.rows.count, limit), err));
    query->result->rows_cut = table.rows.count - query->result->rows;
    show(query, table.rows.at, table.mixed);
    return PDB_OK;
}
