/* A row's time, type and figures all shift as profiles come and the window slides. So rows are
 * paired with the findings that are known, and only a row that is left over gets an id. */
#include "cli/jobs/watch/look.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "cli/http/server/log.h"
#include "cli/jobs/watch/gone.h"
#include "cli/jobs/watch/message.h"
#include "cli/source/source.h"
#include "grammar/parse.h"
#include "query/stats/math/constants.h"

#define STALEST (10 * PDB_MINUTE)
/* A version is young until it has so many profiles. */
enum { PATIENCE = 10 };
/* A row that is this clear is told at first sight: in a young version, and later. */
#define HASTY_Q (PDB_REGRESSION_Q / 100)
#define CLEAR_Q (PDB_REGRESSION_Q / 10)
#define LONGEST_DOUBT (12 * PDB_HOUR)

struct look {
    struct pdb_arena *arena;
    const struct pdb_engine *engine;
    struct cli_inquiry *inquiry;
    const struct watch_service *service;
    int64_t from, to;
    struct pdb_result result;
    struct watch_findings rows;  /* by time. One that has been paired has its finding's id */
    struct watch_findings known; /* of this service */
};

static int by_time(const void *a, const void *b, void *unused)
{
    const struct watch_finding *x = a, *y = b;
    (void)unused;
    return x->time != y->time ? PDB_ORDER(x->time, y->time) : pdb_str_compare(x->type, y->type);
}

static enum pdb_status find_rows(struct look *look, struct pdb_strs *warnings,
                                 struct pdb_error *err)
{
    struct pdb_statement statement = {
        .sides[0] = watch_selector(look->arena, look->service, look->from, look->to),
        .view = {PDB_VIEW_REGRESSIONS, PDB_MAX_COUNT}};
    struct pdb_result *result = &look->result;
    enum pdb_status status = pdb_run(look->arena, look->engine, &statement, result, err);
    if (status != PDB_OK)
        return status == PDB_NO_MATCH ? PDB_OK : status;
    for (size_t row = 0; row < result->rows; row++)
        PDB_PUSH(look->arena, look->rows, watch_finding_of(look->arena, result, row));
    pdb_sort(look->rows.at, look->rows.count, sizeof *look->rows.at, by_time, NULL);
    *warnings = result->warnings;
    return PDB_OK;
}

static bool has_id(const struct watch_findings *list, struct pdb_str id)
{
    for (size_t i = 0; i < list->count; i++)
        if (pdb_str_equal(list->at[i].id, id))
            return true;
    return false;
}

/* A step began before it was found, give or take buckets that widen with age. */
static bool began_in_time(const struct look *look, const struct watch_finding *known,
                          const struct watch_finding *row)
{
    return row->time <= known->found + PDB_MAX(look->service->last - known->found, 0) / 16;
}

/* Creeps have no moment or version to tell them apart, as those move on with the window. */
static bool both_creep(const struct watch_finding *known, const struct watch_finding *row)
{
    return pdb_str_contains(known->row, PDB_CREEP_WORDS) &&
           pdb_str_contains(row->row, PDB_CREEP_WORDS);
}

typedef bool likeness(const struct look *look, const struct watch_finding *known,
                      const struct watch_finding *row);

/* One that has gone can still be a row to a server that has not seen the newest profiles. */
static bool is_same(const struct look *look, const struct watch_finding *known,
                    const struct watch_finding *row)
{
    return pdb_str_equal(known->kind, row->kind) && pdb_str_equal(known->name, row->name) &&
           (!known->gone || look->service->last <= known->seen) &&
           (watch_is_leak(known) || began_in_time(look, known, row) || both_creep(known, row));
}

static bool began_together(const struct look *look, const struct watch_finding *known,
                           const struct watch_finding *row)
{
    return pdb_str_equal(known->version, row->version) && began_in_time(look, known, row) &&
           llabs(row->time - known->time) <= known->found - known->time;
}

/* More profiles may put the same rise down to a caller, or to a callee. */
static bool is_renamed(const struct look *look, const struct watch_finding *known,
                       const struct watch_finding *row)
{
    return !known->gone && !watch_is_leak(known) && !watch_is_leak(row) &&
           pdb_str_equal(known->type, row->type) &&
           fabs(log(row->cost_percent / known->cost_percent)) < log(1.5) &&
           (began_together(look, known, row) || both_creep(known, row));
}

static bool pair_nearest(struct look *look, likeness *is_like)
{
    struct watch_finding *nearest = NULL;
    const struct watch_finding *partner = NULL;
    for (size_t i = 0; i < look->known.count; i++) {
        const struct watch_finding *known = &look->known.at[i];
        for (size_t k = 0; k < look->rows.count; k++) {
            struct watch_finding *row = &look->rows.at[k];
            if (row->id.len || !is_like(look, known, row) || has_id(&look->rows, known->id) ||
                (nearest && llabs(row->time - known->time) >= llabs(nearest->time - partner->time)))
                continue;
            nearest = row;
            partner = known;
        }
    }
    if (nearest)
        nearest->id = partner->id;
    return nearest != NULL;
}

/* From what does not shift, so that servers which find it at once agree. A leak outlives versions.
 * Findings that are alike in all of that take turns. */
static struct pdb_str new_id(const struct look *look, const struct watch_finding *row)
{
    uint64_t hash = pdb_hash(row->service, pdb_hash(row->kind, pdb_hash(row->name, 0)));
    hash = watch_is_leak(row) ? hash : pdb_hash(row->version, hash);
    for (uint64_t turn = 0;; turn++) {
        struct pdb_str id = pdb_format(look->arena, "%016" PRIx64, pdb_mix(hash + turn));
        if (!has_id(&look->known, id) && !has_id(&look->rows, id))
            return id;
    }
}

/* A young version has the most looks. And everything costs more while a process warms up. */
static bool is_clear(const struct look *look, const struct watch_finding *row)
{
    const struct watch_service *service = look->service;
    double q = pdb_result_field(&look->result, "q")->cells[row->index].real;
    if (service->version_profiles >= PATIENCE || row->time < service->deployed - PDB_MINUTE)
        return q <= CLEAR_Q;
    return q <= HASTY_Q && !pdb_str_is(row->kind, "overall");
}

/* Each look is another chance of a false alarm, and those soon pass. So a row that is not clear
 * must also have been one at half its age. That is looked up, not remembered, so that restarts and
 * other servers make no difference. */
static enum pdb_status has_lasted(const struct look *look, const struct watch_finding *row,
                                  bool *lasted, struct pdb_error *err)
{
    int64_t half = PDB_MAX(look->service->last - row->time, 0) / 2;
    struct look then = {pdb_arena_child(look->arena),
                        look->engine,
                        look->inquiry,
                        look->service,
                        look->from,
                        look->service->last - PDB_MIN(half, LONGEST_DOUBT) + 1};
    struct pdb_strs warnings;
    *lasted = false;
    if (then.from < then.to)
        PDB_TRY(find_rows(&then, &warnings, err));
    for (const struct watch_finding *old = then.rows.at; old < then.rows.at + then.rows.count;
         old++)
        *lasted |= pdb_str_equal(old->kind, row->kind) && pdb_str_equal(old->name, row->name) &&
                   llabs(old->time - row->time) <= half;
    pdb_arena_free(then.arena);
    return PDB_OK;
}

/* This runs git, so it is only for a row that is about to be kept. */
static enum pdb_status name_commit(const struct look *look, struct watch_finding *row,
                                   struct pdb_error *err)
{
    struct pdb_result one = look->result;
    struct pdb_str id = row->id;
    one.rows = 1;
    one.fields.capacity = one.fields.count;
    one.fields.at = pdb_copy(look->arena, one.fields.at, one.fields.count, sizeof *one.fields.at);
    for (size_t i = 0; i < one.fields.count; i++)
        one.fields.at[i].cells += row->index;
    PDB_TRY(cli_name_commits(look->inquiry, &one, err));
    *row = watch_finding_of(look->arena, &one, 0);
    row->id = id;
    return PDB_OK;
}

static enum pdb_status announce(const struct look *look, struct watch_finding finding,
                                struct pdb_error *err)
{
    finding.noted = pdb_now();
    finding.seen = PDB_MAX(look->service->last, finding.time);
    finding.found = finding.gone ? finding.found : finding.seen;
    PDB_TRY(watch_record(look->arena, look->engine->store, finding, err));
    http_log(look->arena, "finding %s: %s", finding.id.ptr,
             watch_text(look->arena, &finding, finding.gone).ptr);
    return PDB_OK;
}

static enum pdb_status tell_if_sure(const struct look *look, struct watch_finding *row,
                                    struct pdb_error *err)
{
    bool sure = is_clear(look, row);
    if (!sure)
        PDB_TRY(has_lasted(look, row, &sure, err));
    if (!sure)
        return PDB_OK;
    row->id = new_id(look, row);
    PDB_TRY(name_commit(look, row, err));
    return announce(look, *row, err);
}

/* Ever more seldom. One that is fading keeps the row that it had. */
static enum pdb_status refresh(const struct look *look, const struct watch_finding *known,
                               const struct watch_finding *row, struct pdb_error *err)
{
    int64_t last = look->service->last;
    if (last - known->seen <= PDB_MIN((known->seen - known->found) / 8, STALEST))
        return PDB_OK;
    bool fading = watch_is_fading(row, pdb_now());
    struct watch_finding fresh = fading ? *known : *row;
    if (!fading)
        PDB_TRY(name_commit(look, &fresh, err));
    fresh.noted = known->noted;
    fresh.found = known->found;
    fresh.seen = last;
    return watch_record(look->arena, look->engine->store, fresh, err);
}

static enum pdb_status follow(const struct look *look, struct watch_finding known,
                              struct pdb_error *err)
{
    for (size_t i = 0; i < look->rows.count; i++)
        if (pdb_str_equal(look->rows.at[i].id, known.id))
            return refresh(look, &known, &look->rows.at[i], err);
    struct pdb_arena *scratch = pdb_arena_child(look->arena);
    PDB_TRY(watch_has_gone(scratch, look->engine, look->service, &known, &known.gone, err));
    pdb_arena_free(scratch);
    return known.gone ? announce(look, known, err) : PDB_OK;
}

enum pdb_status watch_look(struct cli_inquiry *inquiry, const struct watch_service *service,
                           struct pdb_strs *warnings, struct pdb_error *err)
{
    struct pdb_arena *arena = inquiry->arena;
    int64_t now = pdb_now_at(pdb_now());
    struct look look = {arena, inquiry->engine, inquiry, service, now - WATCH_WINDOW, now};
    struct watch_ledger ledger;
    PDB_TRY(find_rows(&look, warnings, err));
    PDB_TRY(watch_read_ledger(arena, look.engine->store, &ledger, err));
    for (size_t i = 0; i < ledger.findings.count; i++)
        if (pdb_str_equal(ledger.findings.at[i].service, service->name))
            PDB_PUSH(arena, look.known, ledger.findings.at[i]);
    while (pair_nearest(&look, is_same) || pair_nearest(&look, is_renamed))
        continue;
    for (size_t i = 0; i < look.rows.count; i++)
        if (!look.rows.at[i].id.len)
            PDB_TRY(tell_if_sure(&look, &look.rows.at[i], err));
    for (size_t i = 0; i < look.known.count; i++)
        if (!look.known.at[i].gone)
            PDB_TRY(follow(&look, look.known.at[i], err));
    return PDB_OK;
}
