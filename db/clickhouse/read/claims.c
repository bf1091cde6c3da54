#include "db/clickhouse/read/claims.h"

#include <inttypes.h>

#include "db/base/order.h"

/* The picks of one stream and interval. */
struct ch_run {
    const struct pdb_stream *stream; /* of a crowd, the first in it */
    const struct pdb_pick **picks;
    const struct pdb_destination *destinations; /* by pick */
    size_t count;
    struct pdb_destination nowhere;
};

const struct pdb_series *ch_series_of(const struct ch_claim *claim)
{
    return claim->run->stream->series;
}

static void join(struct ch_claim *claim, const struct ch_claim *more)
{
    claim->to = pdb_joint_destination(claim->to, more->to);
    claim->first = PDB_MIN(claim->first, more->first);
    claim->last = PDB_MAX(claim->last, more->last);
    claim->profiles += more->profiles;
    claim->members += more->members;
}

static int compare_picks(const void *a, const void *b, void *unused)
{
    const struct pdb_bucket *x = (*(const struct pdb_pick *const *)a)->bucket;
    const struct pdb_bucket *y = (*(const struct pdb_pick *const *)b)->bucket;
    (void)unused;
    return x->stream != y->stream ? PDB_ORDER(x->stream, y->stream) : PDB_ORDER(x->start, y->start);
}

static struct ch_claim claim_run(const struct ch_claims *claims, const struct ch_run *run)
{
    uint64_t series = run->stream->crowd
                          ? 0
                          : claims->subset.keys[run->stream - claims->subset.subset->streams.at];
    struct ch_claim claim = {run, &run->nowhere, series, INT64_MAX,
                             .id = run->picks[0]->bucket->largest.id};
    for (size_t i = 0; i < run->count; i++) {
        const struct pdb_bucket *bucket = run->picks[i]->bucket;
        join(&claim, &(struct ch_claim){run, &run->destinations[i], series, bucket->first,
                                        bucket->last, bucket->profiles, bucket->serial});
    }
    return claim;
}

enum pdb_status ch_claim(struct ch_call *call, const struct pdb_picks *picks,
                         struct pdb_set_table *sets, struct ch_claims *out, struct pdb_error *err)
{
    struct pdb_arena *arena = call->arena;
    const struct pdb_pick **order = PDB_RAW_ARRAY(arena, const struct pdb_pick *, picks->count);
    struct pdb_destination *to = PDB_RAW_ARRAY(arena, struct pdb_destination, picks->count);
    *out = (struct ch_claims){call};
    PDB_TRY(ch_start_subset(call, picks->subset, &out->subset, err));
    for (size_t i = 0; i < picks->count; i++)
        order[i] = &picks->at[i];
    pdb_sort(order, picks->count, sizeof *order, compare_picks, NULL);
    for (size_t first = 0, end = 0; first < picks->count; first = end) {
        const struct pdb_stream *stream =
            &picks->subset->streams
                 .at[pdb_map_get(&out->subset.owners, (uintptr_t)order[first]->bucket->stream)];
        do {
            const struct pdb_pick *pick = order[end];
            to[end++] = (struct pdb_destination){
                stream->series,   stream->type,
                pick->bin,        pdb_label_set_of(arena, sets, &pick->labels),
                pick->multiplier, &pick->labels};
        } while (end < picks->count && pdb_share_run(order[first]->bucket, order[end]->bucket));
        struct ch_run run = {stream,
                             order + first,
                             to + first,
                             end - first,
                             {stream->series, stream->type, PDB_NONE}};
        PDB_PUSH(arena, *out, claim_run(out, pdb_copy(arena, &run, 1, sizeof run)));
    }
    return PDB_OK;
}

/* A kind that was not picked is idle, or of bases. An idle profile of a kind that was adds nothing.
 */
static const struct pdb_destination *destination_of(const struct ch_run *run, uint64_t kind)
{
    for (size_t i = 0; i < run->count; i++)
        if (run->picks[i]->bin != PDB_NONE && pdb_bucket_kind(run->picks[i]->bucket) == kind)
            return &run->destinations[i];
    return &run->nowhere;
}

struct spans {
    struct ch_claim *at;
    size_t count, capacity;
};

static uint64_t first_of(const void *claim)
{
    return (uint64_t)((const struct ch_claim *)claim)->first;
}

static const char *listing_of(struct ch_call *call, const struct ch_subset *subset,
                              struct spans *spans, int64_t width)
{
    struct pdb_buf rows = {.arena = call->arena}, hours = {.arena = call->arena};
    int64_t hour = 0;
    pdb_sort_by(call->arena, spans->at, spans->count, sizeof *spans->at, first_of);
    for (size_t i = 0; i < spans->count; i++) {
        const struct ch_claim *span = &spans->at[i];
        CH_PUT(&rows, span->run->stream - subset->subset->streams.at, span->first, span->last, i);
        for (hour = PDB_MAX(hour, span->first / PDB_HOUR); hour <= span->last / PDB_HOUR; hour++)
            ch_put(&hours, (uint64_t)hour);
    }
    const char *where = CH_SQL(call, "hour IN %s", ch_table(call, "hour UInt64", &hours));
    const char *table = ch_table(call, "wanted UInt64, low Int64, high Int64, span UInt64", &rows);
    return CH_SQL(
        call,
        "SELECT span, %s AS cell, periods[type] AS period, duration > 0 AS timed, "
        "base AND NOT gauge AS is_base, min(time), max(time), count(), sum(vector), any(id), "
        "if(count() = 1, any(p.series), 0) FROM %s AS p JOIN %s AS s ON p.series = s.series "
        "ASOF JOIN %s AS w ON owner = wanted AND time >= low WHERE time <= high "
        "GROUP BY span, cell, period, timed, is_base",
        width ? CH_SQL(call, "intDiv(time, %" PRId64 ")", width) : "vector",
        ch_profiles_of(call, subset, where), subset->streams, table);
}

/* The rows of one span and cell, which differ in kind, make one claim. */
static void add_part(struct ch_claims *claims, const struct spans *spans, struct pdb_arena *scratch,
                     struct pdb_map *cells, struct pdb_reader *in)
{
    uint64_t span = ch_get(in), cell = ch_get(in);
    int64_t period = ch_get_signed(in);
    bool timed = ch_get(in), base = ch_get(in);
    in->failed |= span >= spans->count;
    struct ch_claim part = spans->at[in->failed ? 0 : span];
    part.to = destination_of(part.run, pdb_kind_of(period, timed, base));
    part.first = ch_get_signed(in);
    part.last = ch_get_signed(in);
    part.profiles = ch_get(in);
    part.members = ch_get(in);
    part.id = ch_get_id(in);
    part.series = ch_get(in);
    uint32_t *index = pdb_map_slot(scratch, cells, pdb_mix(span + 1) + cell);
    if (*index != PDB_NONE) {
        join(&claims->at[*index], &part);
        return;
    }
    *index = (uint32_t)claims->count;
    PDB_PUSH(claims->call->arena, *claims, part);
}

enum pdb_status ch_split_claims(struct ch_claims *claims, int64_t width, struct pdb_error *err)
{
    struct ch_call call = ch_call_in(pdb_arena_child(claims->call->arena), claims->call);
    struct spans spans = {0};
    struct pdb_map cells = {0};
    struct ch_rows rows = {0};
    size_t kept = 0;
    for (size_t i = 0; i < claims->count; i++) {
        struct ch_claim claim = claims->at[i];
        if (width ? claim.first / width != claim.last / width : claim.profiles > 1 || !claim.series)
            PDB_PUSH(call.arena, spans, claim);
        else
            claims->at[kept++] = claim;
    }
    claims->count = kept;
    if (spans.count)
        PDB_TRY(ch_select(&call,
                          "UInt64, UInt64, Int64, UInt64, UInt64, Int64, Int64, UInt64, UInt64, "
                          "FixedString(16), UInt64",
                          listing_of(&call, &claims->subset, &spans, width), &rows, err));
    while (spans.count && ch_next(&rows))
        add_part(claims, &spans, call.arena, &cells, &rows.in);
    PDB_TRY(ch_end(&call, &rows, err));
    pdb_arena_free(call.arena);
    return PDB_OK;
}

void ch_drop_idle_claims(struct ch_claims *claims)
{
    size_t kept = 0;
    for (size_t i = 0; i < claims->count; i++)
        if (!claims->at[i].to || claims->at[i].to->bin != PDB_NONE)
            claims->at[kept++] = claims->at[i];
    claims->count = kept;
}

enum pdb_status ch_check_total(const struct ch_call *call, const struct pdb_picks *picks,
                               uint64_t total, struct pdb_error *err)
{
    for (const struct pdb_pick *at = picks->at; at != picks->at + picks->count; at++)
        total -= at->bin == PDB_NONE ? 0 : (uint64_t)at->bucket->total * (uint64_t)at->multiplier;
    if (!total)
        return PDB_OK;
    return ch_damaged(
        call,
        "the samples do not add up to their profiles' totals; try again, or run `profdb verify`",
        err);
}
