#include "query/views/regression.h"

#include <math.h>

#include "db/text/units.h"
#include "query/stats/history/causes.h"

enum { CHART_BARS = 28 };

/* What the service's earlier total comes to. */
struct measure {
    double whole;
    struct pdb_str unit, per;
};

static bool is_processor_time(const struct pdb_type *type)
{
    return pdb_str_is(type->family, "process_cpu") || pdb_str_contains(type->name, "cpu") ||
           pdb_str_starts(type->name, "task-clock");
}

/* A gauge is of one process, and a rate of all of them together. */
static struct measure measure_of(const struct pdb_subject *subject, const struct pdb_event *event)
{
    const struct pdb_type *type = &subject->query->type;
    struct measure measure = {event->whole / pdb_divisor(subject->query, 1), type->unit,
                              PDB_STR("")};
    if (type->gauge)
        return measure;
    struct pdb_point before = pdb_points_sum(&subject->history, event->from, event->at);
    measure.per = pdb_str_of(before.seconds > 0 ? "/s" : "/profile");
    if (before.seconds == 0)
        return measure;
    measure.whole *= before.profiles / before.seconds * before.instances;
    double tick =
        pdb_str_is(type->unit, "nanoseconds") ? 1
        : pdb_str_is(type->name, "samples") && pdb_str_is(type->period_unit, "nanoseconds")
            ? (double)subject->query->result->period
            : 0;
    return tick > 0 && is_processor_time(type)
               ? (struct measure){measure.whole * tick / PDB_SECOND, PDB_STR("cores"), PDB_STR("")}
               : measure;
}

static const char *amount_text(struct pdb_arena *arena, const struct measure *measure, double part)
{
    return pdb_format(arena, "%s%s",
                      pdb_amount_text(arena, part * measure->whole, measure->unit).ptr,
                      measure->per.ptr)
        .ptr;
}

/* Bars from zero, with an edge where the event starts, which is never left less than two. */
static struct pdb_str chart_of(struct pdb_arena *arena, const struct pdb_event *event,
                               size_t points)
{
    static const char *const blocks[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    size_t bars = PDB_MIN(points, CHART_BARS), at = event->at;
    size_t later = PDB_MAX((points - at) * bars / points, 2), earlier = PDB_MIN(bars - later, at);
    double means[CHART_BARS] = {0}, most = 0;
    for (size_t bar = 0; bar < earlier + later; bar++) {
        size_t from =
            bar < earlier ? bar * at / earlier : at + (bar - earlier) * (points - at) / later;
        size_t to = bar < earlier ? (bar + 1) * at / earlier
                                  : at + (bar + 1 - earlier) * (points - at) / later;
        for (size_t i = from; i < to; i++)
            means[bar] += event->values[i] / (double)(to - from);
        most = fmax(most, means[bar]);
    }
    struct pdb_buf chart = {.arena = arena};
    for (size_t bar = 0; bar < earlier + later; bar++)
        pdb_buf_text(&chart, blocks[most > 0 ? lround(7 * fmax(means[bar], 0) / most) : 0]);
    return pdb_buf_view(&chart);
}

/* Whether the cost was ever that high before, as the load came and went. */
static bool was_as_high(const struct pdb_event *event)
{
    double later = 0;
    size_t high = 0;
    for (size_t i = event->settled; i < event->to; i++)
        later += event->values[i] / (double)(event->to - event->settled);
    for (size_t i = 0; i < event->at; i++)
        high += event->values[i] >= later;
    return high >= PDB_STEP_MARGIN;
}

static void put_load(struct pdb_buf *text, const struct pdb_event *event)
{
    pdb_buf_text(
        text, event->work_known ? " Load does not explain it: this is the cost of a unit of work."
              : was_as_high(event)
                  ? " More load could explain it, and the cost has been as high before."
                  : " More load could explain it, though the cost was never this high before.");
}

static struct pdb_str detail_of(struct pdb_arena *arena, const struct pdb_regression *row,
                                const struct pdb_event *event, const struct measure *measure)
{
    struct pdb_buf text = {.arena = arena};
    bool leak = event->kind == PDB_EVENT_LEAK;
    pdb_buf_str(&text, event->kind == PDB_EVENT_OVERALL ? PDB_STR("Everything") : row->name);
    pdb_buf_printf(&text, "%s %s from %s to %s", event->subtree ? ", with what it calls," : "",
                   leak           ? "climbs"
                   : event->crept ? "crept up"
                                  : "rose",
                   amount_text(arena, measure, event->before),
                   amount_text(arena, measure, event->after));
    if (event->lives > 1)
        pdb_buf_printf(&text, " in the life of a process (%zu were followed)", event->lives);
    if (leak)
        pdb_buf_printf(&text, ", by %s an hour",
                       amount_text(arena, measure, event->rate * 3600 / event->whole));
    if (event->crept)
        pdb_buf_text(&text, PDB_CREEP_WORDS);
    else if (row->to_version.len && !pdb_str_equal(row->from_version, row->to_version))
        pdb_buf_printf(&text, " %s %.*s replaced %.*s", leak ? "since" : "when",
                       PDB_FMT(row->to_version),
                       PDB_FMT(row->from_version.len ? row->from_version : PDB_STR("no version")));
    else if (row->to_version.len && !leak)
        pdb_buf_text(&text, " with no deploy");
    pdb_buf_printf(&text, ", which adds %.*f%% to the service's %.*s.",
                   PDB_MAX(1 - (int)floor(log10(row->cost_percent)), 0), row->cost_percent,
                   PDB_FMT(row->type));
    if (event->kind == PDB_EVENT_OVERALL)
        put_load(&text, event);
    return pdb_buf_view(&text);
}

struct pdb_regression pdb_regression_of(struct pdb_arena *arena, const struct pdb_subject *subject,
                                        const struct pdb_event *event)
{
    const struct pdb_history *history = &subject->history;
    const struct pdb_point *points = history->points.at;
    struct measure measure = measure_of(subject, event);
    size_t at = pdb_event_start(event), before = at - (at > 0);
    struct pdb_regression row = {
        .kind = event->kind,
        .service = pdb_str_copy(arena, subject->service),
        .type = pdb_str_copy(arena, subject->type),
        .from_version = pdb_str_copy(arena, points[before].version),
        .to_version = pdb_str_copy(arena, points[event->settled].version),
        .statement = pdb_str_copy(arena, pdb_event_statement(subject, event)),
        .unit = pdb_format(arena, "%.*s%s", PDB_FMT(measure.unit), measure.per.ptr),
        .chart = chart_of(arena, event, history->points.count),
        .time = pdb_point_start(history, at),
        .earliest = event->kind == PDB_EVENT_LEAK ? 0 : points[before].time,
        .latest = event->kind == PDB_EVENT_LEAK ? INT64_MAX : points[event->settled + 1].last,
        .before = event->before * measure.whole,
        .after = event->after * measure.whole,
        .cost_percent = 100 * (event->after - event->before),
        .q = event->q,
        .is_older = subject->is_older,
        .rank = is_processor_time(history->type)           ? 0
                : pdb_str_is(history->type->unit, "count") ? 2
                                                           : 1,
    };
    if (event->kind != PDB_EVENT_OVERALL)
        row.name = pdb_str_copy(arena, history->dataset->tree.frames[event->function].name);
    row.detail = detail_of(arena, &row, event, &measure);
    if (event->kind == PDB_EVENT_OVERALL && event->function != PDB_NONE)
        row.detail = pdb_format(arena, "%.*s Nearly all of it is in %.*s.", PDB_FMT(row.detail),
                                PDB_FMT(history->dataset->tree.frames[event->function].name));
    if (history->hiding.count && history->timeline.deploys[at] && !subject->is_older)
        row.detail =
            pdb_format(arena, "%.*s Older versions still run: that is the cost once they are gone.",
                       PDB_FMT(row.detail));
    if (pdb_may_be_mix(history, event) && !history->timeline.deploys[at])
        row.detail = pdb_format(arena,
                                "%.*s More requests of one kind could explain it; a sample label "
                                "such as endpoint would tell.",
                                PDB_FMT(row.detail));
    return row;
}
