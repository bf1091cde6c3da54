#include "cli/jobs/watch/gone.h"

#include <math.h>

#include "grammar/parse.h"
#include "query/render/common/rows.h"
#include "query/stats/math/constants.h"

/* Profiles. It takes more once the search for steps can no longer bear the answer out. */
enum { FEW = PDB_STEP_MARGIN, FEW_ALONE = 10 };

#define LONGEST_LEAK_WAIT (12 * PDB_HOUR)

struct trial {
    struct pdb_arena *arena;
    const struct pdb_engine *engine;
    const struct watch_service *service;
    const struct watch_finding *finding;
    struct pdb_statement statement; /* the finding's own */
};

struct span {
    int64_t from, to;
};

struct sides {
    struct span then, now;
    double limit; /* on the rise from one to the other, as a part of the total */
};

static struct pdb_selector any_version(const struct trial *trial, struct span span)
{
    struct pdb_selector selector = watch_selector(trial->arena, trial->service, span.from, span.to);
    selector.type = trial->statement.sides[0].type;
    return selector;
}

static struct pdb_selector running_version(const struct trial *trial, struct span span)
{
    struct pdb_selector selector = any_version(trial, span);
    struct pdb_label version = trial->service->version;
    if (version.value.len)
        pdb_require_label(trial->arena, &selector, version.name, version.value);
    return selector;
}

/* Up to the newest profile, and a day at most. */
static struct span latest(const struct trial *trial, int64_t from)
{
    int64_t last = trial->service->last;
    return (struct span){PDB_MAX(from, last - PDB_DAY), last + 1};
}

/* The later half of the time since it was a row, within the running version's. */
static struct span lately(const struct trial *trial)
{
    int64_t seen = trial->finding->seen;
    return latest(trial,
                  PDB_MAX(seen + (trial->service->last - seen) / 2, trial->service->deployed));
}

/* Profiles that are missing, or cannot be compared, leave `out` with none. */
static enum pdb_status run(const struct trial *trial, const struct pdb_statement *statement,
                           struct pdb_result *out, struct pdb_error *err)
{
    enum pdb_status status = pdb_run(trial->arena, trial->engine, statement, out, err);
    if (status != PDB_OK && status != PDB_NO_MATCH && status != PDB_BAD_QUERY)
        return status;
    if (status != PDB_OK || out->refused)
        *out = (struct pdb_result){0};
    return PDB_OK;
}

/* A function also costs less where its part of the workload has shrunk. */
static enum pdb_status run_alike(const struct trial *trial, struct pdb_statement statement,
                                 struct pdb_result *out, struct pdb_error *err)
{
    PDB_TRY(run(trial, &statement, out, err));
    for (size_t i = 0; i < out->trust.checks.count && !statement.settings.within.len; i++) {
        const struct pdb_check *check = &out->trust.checks.at[i];
        if (check->status != PDB_CHECK_FAIL || !pdb_str_starts(check->stage, "within "))
            continue;
        PDB_TRY(pdb_parse_stages(trial->arena, &(struct pdb_scope){trial->arena},
                                 &(struct pdb_source){.text = check->stage}, &statement, err));
        return run(trial, &statement, out, err);
    }
    return PDB_OK;
}

/* `result->rows` if there is none. */
static size_t row_named(const struct pdb_result *result, struct pdb_str name)
{
    const struct pdb_field *names = pdb_result_field(result, "name");
    size_t row = 0;
    while (row < result->rows && !pdb_str_equal(pdb_cell_text(names, row), name))
        row++;
    return row;
}

static double figure(const struct pdb_result *result, const char *field, size_t row)
{
    return row < result->rows ? pdb_cell_number(pdb_result_field(result, field), row) : 0;
}

/* Whether a new function costs about so much. */
static bool has_newcomer(const struct pdb_result *diff, double cost)
{
    for (size_t row = 0; row < diff->rows; row++)
        if (figure(diff, "baseline_total", row) == 0 &&
            fabs(figure(diff, "delta", row) - cost) < cost / 4)
            return true;
    return false;
}

/* The most that it may have risen in the diff, as a part of the baseline's total; or NaN. */
static double rise_in(const struct pdb_result *diff, const struct watch_finding *finding,
                      bool alone)
{
    if (pdb_str_is(finding->kind, "overall")) /* hours of a cycle scatter widely */
        return alone ? diff->trust.relative : diff->trust.high;
    double whole = pdb_amount_number(diff->sets[PDB_BASELINE].total);
    double after =
        finding->after / (finding->after - finding->before) * finding->cost_percent / 100;
    size_t row = row_named(diff, finding->name);
    if (figure(diff, "new_total", row) == 0 && has_newcomer(diff, after * whole))
        return NAN; /* it has only been renamed */
    return fmax(figure(diff, "high", row), figure(diff, "delta", row)) / whole;
}

/* Costs have a daily cycle, so both sides are cut to the hours of the day that they share, give or
 * take one. */
static struct sides same_hours(struct sides sides)
{
    struct span then = sides.then, now = sides.now;
    int64_t back = pdb_time_floor(now.to - then.to, PDB_DAY) + PDB_DAY;
    return (struct sides){{PDB_MAX(now.from - back - PDB_HOUR, then.from),
                           PDB_MIN(now.to - back + PDB_HOUR, then.to)},
                          {PDB_MAX(now.from, then.from + back - PDB_HOUR), now.to},
                          sides.limit};
}

/* As a part of the total while it stood. */
static double least_fall(const struct watch_finding *finding)
{
    return (1 - PDB_STAYED) * finding->cost_percent / (100 + finding->cost_percent);
}

/* A quiet day brings everything down too, but not from one version's last hour to the next one's
 * first. */
static enum pdb_status fell_at_deploy(const struct trial *trial, bool *fell, struct pdb_error *err)
{
    int64_t at = trial->service->deployed;
    struct pdb_statement statement = trial->statement;
    struct pdb_result diff;
    statement.sides[PDB_BASELINE] = any_version(trial, (struct span){at - PDB_HOUR, at});
    statement.sides[PDB_NEW] = running_version(trial, (struct span){at, at + PDB_HOUR});
    PDB_TRY(run(trial, &statement, &diff, err));
    *fell = diff.sets[PDB_NEW].profiles && diff.trust.relative < -least_fall(trial->finding);
    return PDB_OK;
}

/* By the first comparison that has a baseline. Any hours will do while the search for steps, which
 * allows for the cycle, bears it out. Retention may have taken all from before the step, and then
 * the cost must have fallen since. */
static enum pdb_status is_back(const struct trial *trial, struct span now, bool *back,
                               struct pdb_error *err)
{
    const struct watch_finding *finding = trial->finding;
    const struct pdb_selector *baseline = &trial->statement.sides[PDB_BASELINE];
    double cost = finding->cost_percent / 100;
    bool alone = watch_is_fading(finding, now.to);
    int64_t oldest = PDB_MAX(finding->time, now.to - WATCH_WINDOW + PDB_DAY);
    struct sides before = {{baseline->from, baseline->to}, now, PDB_STAYED * cost};
    struct sides since = {
        {oldest, PDB_MIN(oldest + 2 * PDB_DAY, now.from)}, now, -least_fall(finding)};
    const struct sides tries[] = {same_hours(before), alone ? (struct sides){.now = now} : before,
                                  same_hours(since)};
    for (const struct sides *at = tries; at < tries + PDB_COUNT(tries); at++) {
        struct pdb_statement statement = trial->statement;
        struct pdb_result diff;
        if (at->then.from >= at->then.to || at->now.from >= at->now.to)
            continue;
        statement.sides[PDB_BASELINE] = any_version(trial, at->then);
        statement.sides[PDB_NEW] = running_version(trial, at->now);
        PDB_TRY(run_alike(trial, statement, &diff, err));
        if (diff.sets[PDB_BASELINE].profiles < FEW)
            continue;
        *back = diff.sets[PDB_NEW].profiles >= (alone ? FEW_ALONE : FEW) &&
                rise_in(&diff, finding, alone) < at->limit;
        break;
    }
    return *back && alone && pdb_str_is(finding->kind, "overall") ? fell_at_deploy(trial, back, err)
                                                                  : PDB_OK;
}

/* Any restart brings a leak back down, so it must have had the time to show again. */
static enum pdb_status has_stopped(const struct trial *trial, bool *stopped, struct pdb_error *err)
{
    const struct watch_finding *leak = trial->finding;
    if (trial->service->last - leak->seen <
        PDB_MIN((leak->seen - leak->time) / 4, LONGEST_LEAK_WAIT))
        return PDB_OK;
    struct pdb_statement statement = {.sides[0] = running_version(trial, lately(trial)),
                                      .view = trial->statement.view};
    struct pdb_result top;
    PDB_TRY(run(trial, &statement, &top, err));
    size_t row = row_named(&top, leak->name);
    double self = figure(&top, "self", row), held = self > 0 ? self : figure(&top, "total", row);
    *stopped =
        top.sets[0].profiles >= FEW && held < leak->before + (leak->after - leak->before) / 4;
    return PDB_OK;
}

enum pdb_status watch_has_gone(struct pdb_arena *arena, const struct pdb_engine *engine,
                               const struct watch_service *service,
                               const struct watch_finding *finding, bool *gone,
                               struct pdb_error *err)
{
    struct pdb_script script = {0};
    *gone = false;
    if (service->last <= finding->seen)
        return PDB_OK;
    PDB_TRY(pdb_parse_script(arena, &(struct pdb_scope){arena, pdb_now()},
                             &(struct pdb_source){.text = finding->statement}, &script, err));
    struct trial trial = {arena, engine, service, finding, script.at[0]};
    trial.statement.view =
        (struct pdb_view){PDB_VIEW_TOP, PDB_MAX_COUNT, trial.statement.view.by_total};
    if (watch_is_leak(finding))
        return has_stopped(&trial, gone, err);
    if (!pdb_str_equal(service->version.value, finding->version))
        PDB_TRY(
            is_back(&trial, latest(&trial, PDB_MAX(finding->time, service->deployed)), gone, err));
    return *gone ? PDB_OK : is_back(&trial, lately(&trial), gone, err);
}
