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

static struct pdb_selector between(struct pdb_selector selector, int64_t from, int64_t to)
{
    selector.from = from;
    selector.to = to;
    return selector;
}

/* The profiles of the running version since `from`, and of a day at most. */
static struct pdb_selector latest(const struct trial *trial, int64_t from)
{
    const struct watch_service *service = trial->service;
    struct pdb_selector selector = watch_selector(
        trial->arena, service->name, PDB_MAX(from, service->last - PDB_DAY), service->last + 1);
    selector.type = trial->statement.sides[0].type;
    if (service->version.value.len)
        watch_match(trial->arena, &selector, service->version);
    return selector;
}

/* The later half of the time since it was a row. */
static struct pdb_selector lately(const struct trial *trial)
{
    return latest(trial, trial->finding->seen + (trial->service->last - trial->finding->seen) / 2);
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
static double rise_in(const struct pdb_result *diff, const struct watch_finding *finding)
{
    if (!finding->name.len)
        return diff->trust.high;
    double whole = pdb_amount_number(diff->sets[PDB_BASELINE].total);
    double after =
        finding->after / (finding->after - finding->before) * finding->cost_percent / 100;
    size_t row = row_named(diff, finding->name);
    if (figure(diff, "new_total", row) == 0 && has_newcomer(diff, after * whole))
        return NAN; /* it has only been renamed */
    return fmax(figure(diff, "high", row), figure(diff, "delta", row)) / whole;
}

/* The same hours on the baseline's last day, since costs have a daily cycle. */
static struct pdb_selector same_hours(struct pdb_selector baseline, const struct pdb_selector *now)
{
    int64_t back = pdb_time_floor(now->to - baseline.to, PDB_DAY) + PDB_DAY;
    return between(baseline, PDB_MAX(now->from - back - PDB_HOUR, baseline.from),
                   PDB_MIN(now->to - back + PDB_HOUR, baseline.to));
}

/* Against the first reference that has profiles. Retention may have taken all from before the step,
 * and then the cost must have fallen since. */
static enum pdb_status is_back(const struct trial *trial, struct pdb_selector now, bool *back,
                               struct pdb_error *err)
{
    const struct watch_finding *finding = trial->finding;
    struct pdb_statement statement = trial->statement;
    struct pdb_selector baseline = statement.sides[PDB_BASELINE];
    struct pdb_selector since = watch_selector(
        trial->arena, finding->service, PDB_MAX(finding->time, now.to - WATCH_WINDOW), now.from);
    since.type = now.type;
    double cost = finding->cost_percent / 100;
    const struct {
        struct pdb_selector profiles;
        double limit;
    } references[] = {
        {same_hours(baseline, &now), PDB_STAYED * cost},
        {baseline, PDB_STAYED * cost},
        {since, (PDB_STAYED - 1) * cost / (1 + cost)},
    };
    size_t few = finding->time < now.to - WATCH_WINDOW ? FEW_ALONE : FEW;
    statement.sides[PDB_NEW] = now;
    for (size_t i = 0; i < PDB_COUNT(references); i++) {
        struct pdb_result diff;
        statement.sides[PDB_BASELINE] = references[i].profiles;
        if (references[i].profiles.from >= references[i].profiles.to)
            continue;
        PDB_TRY(run_alike(trial, statement, &diff, err));
        if (diff.sets[PDB_BASELINE].profiles < FEW)
            continue;
        *back = diff.sets[PDB_NEW].profiles >= few && rise_in(&diff, finding) < references[i].limit;
        break;
    }
    return PDB_OK;
}

/* Any restart brings a leak back down, so it must have had the time to show again. */
static enum pdb_status has_stopped(const struct trial *trial, bool *stopped, struct pdb_error *err)
{
    const struct watch_finding *leak = trial->finding;
    if (trial->service->last - leak->seen <
        PDB_MIN((leak->seen - leak->time) / 4, LONGEST_LEAK_WAIT))
        return PDB_OK;
    struct pdb_statement statement = {.sides[0] = lately(trial), .view = trial->statement.view};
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
        PDB_TRY(is_back(&trial, latest(&trial, finding->time), gone, err));
    return *gone ? PDB_OK : is_back(&trial, lately(&trial), gone, err);
}
