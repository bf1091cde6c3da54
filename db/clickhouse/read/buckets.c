/* Buckets, which ClickHouse adds up from the index of profiles. */
#include <inttypes.h>

#include "db/clickhouse/read/read.h"
#include "db/clickhouse/read/subset.h"

/* Each profile's figures. `before` is those of its series that start earlier. */
static const char *figures_of(const struct ch_call *call, const char *matched,
                              struct pdb_split split)
{
    const char *start =
        split.width ? CH_SQL(call,
                             "if(time < %" PRId64 ", %" PRId64 ", time - (time - %" PRId64
                             ") %% %" PRId64 ")",
                             split.origin, split.origin - split.width, split.origin, split.width)
                    : "time";
    return CH_SQL(
        call,
        "(SELECT owner, time, id, duration, digest, vector, entries, idle, partial, total, size, "
        "%s AS start, periods[type] AS period, magnitudes[type] AS magnitude, "
        "base AND NOT gauge AS is_base, ambiguous AND NOT gauge AS is_ambiguous, "
        "continued AND NOT gauge AS is_continued, "
        "events[type] * multiIf(total = totals[type], 1, totals[type] = 0, 0, "
        "greatest(total / totals[type], 0)) AS seen, "
        "count() OVER before > 0 AS follows, time - max(time) OVER before AS gap, "
        "NOT follows OR gap >= %" PRId64 " AS is_round, "
        "if(follows AND gap < %.17g * least(duration, anyLast(duration) OVER before), "
        "greatest(time + duration - max(time + duration) OVER before, 0), duration) AS covers "
        "FROM %s WINDOW before AS (PARTITION BY stream ORDER BY time, id "
        "ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING))",
        start, PDB_LEAST_GAP, PDB_APART, matched);
}

#define COLUMNS                                                                                   \
    "owner, start, period, "                                                                      \
    "idle + 2 * is_base + 4 * (sum(toInt128(magnitude)) > 9223372036854775807) + 8 * "            \
    "max(partial) "                                                                               \
    "+ 16 * max(total != 0 AND seen <= 0) + 32 * max(is_ambiguous), "                             \
    "count(), countIf(magnitude = 0), sum(is_continued), sum(entries), "                          \
    "min(time), max(time), max(time + duration), sum(toFloat64(duration)), sum(is_round), "       \
    "sum(toFloat64(covers)), sum(total), sum(magnitude), sum(size), sum(abs(toFloat64(total))), " \
    "sum(seen), sum(if(seen > 0, toFloat64(total) * total / seen, 0)), "                          \
    "sum(digest), min(digest), max(digest), min((bitNot(total), time, id)), sum(vector)"
#define TYPES                                                                                      \
    "UInt64, Int64, Int64, UInt64, UInt64, UInt64, UInt64, UInt64, Int64, Int64, Int64, Float64, " \
    "UInt64, Float64, Int64, Int64, Float64, Float64, Float64, Float64, UInt64, UInt64, UInt64, "  \
    "Tuple(Int64, Int64, FixedString(16)), UInt64"

static void read_schedule(struct pdb_reader *in, struct pdb_bucket *bucket)
{
    bucket->profiles = ch_get(in);
    bucket->empty = ch_get(in);
    bucket->continued = ch_get(in);
    bucket->bytes = ch_get(in) * CH_ENTRY_BYTES;
    bucket->first = ch_get_signed(in);
    bucket->last = ch_get_signed(in);
    bucket->end = ch_get_signed(in);
    bucket->duration = ch_get_real(in);
    bucket->rounds = ch_get(in);
    bucket->covered = ch_get_real(in);
}

static void read_amounts(struct pdb_reader *in, struct pdb_bucket *bucket)
{
    bucket->total = ch_get_signed(in);
    bucket->magnitude = ch_get_signed(in);
    bucket->size = ch_get_real(in);
    bucket->spread = ch_get_real(in);
    bucket->events = ch_get_real(in);
    bucket->variance = ch_get_real(in);
    bucket->digests = ch_get(in);
    bucket->least_digest = ch_get(in);
    bucket->most_digest = ch_get(in);
    bucket->largest.total = ~ch_get_signed(in);
    bucket->largest.time = ch_get_signed(in);
    bucket->largest.id = ch_get_id(in);
    bucket->serial = ch_get(in);
}

static struct pdb_bucket read_bucket(struct pdb_reader *in, const struct pdb_subset *subset,
                                     bool single)
{
    uint64_t stream = ch_get(in);
    in->failed |= stream >= subset->streams.count;
    struct pdb_bucket bucket = {ch_bucket_stream(&subset->streams.at[in->failed ? 0 : stream]),
                                .single = single};
    bucket.start = ch_get_signed(in);
    bucket.period = ch_get_signed(in);
    uint64_t bits = ch_get(in);
    bool *flags[] = {&bucket.idle,    &bucket.base,      &bucket.overflows,
                     &bucket.partial, &bucket.uncounted, &bucket.ambiguous};
    for (size_t i = 0; i < PDB_COUNT(flags); i++)
        *flags[i] = bits >> i & 1;
    read_schedule(in, &bucket);
    read_amounts(in, &bucket);
    return bucket;
}

static int compare_buckets(const void *a, const void *b, void *unused)
{
    const struct pdb_bucket *x = a, *y = b;
    (void)unused;
    return x->first != y->first ? PDB_ORDER(x->first, y->first)
                                : pdb_id_compare(x->largest.id, y->largest.id);
}

enum pdb_status ch_buckets(struct pdb_arena *arena, const struct ch_view *view,
                           const struct pdb_subset *subset, struct pdb_split split,
                           struct pdb_buckets *out, struct pdb_error *err)
{
    *out = (struct pdb_buckets){0};
    if (!subset->streams.count || subset->to <= subset->from)
        return PDB_OK;
    struct ch_call call = ch_call_in(pdb_arena_child(arena), &view->call);
    struct ch_subset selected;
    struct ch_rows rows;
    const char *matched;
    PDB_TRY(ch_start_subset(&call, subset, &selected, err));
    PDB_TRY(ch_match_profiles(&call, &selected, &matched, err));
    const char *sql =
        CH_SQL(&call,
               "SELECT " COLUMNS " FROM %s%s GROUP BY owner, start, period, idle, is_base, "
               "duration > 0%s",
               figures_of(&call, matched, split), split.skip_idle ? " WHERE NOT idle" : "",
               split.width ? "" : ", id");
    PDB_TRY(ch_select(&call, TYPES, sql, &rows, err));
    while (ch_next(&rows))
        PDB_PUSH(arena, *out, read_bucket(&rows.in, subset, !split.width));
    PDB_TRY(ch_end(&call, &rows, err));
    pdb_arena_free(call.arena);
    /* The order changes from run to run, and the last digits of the statistics would follow it. */
    pdb_sort(out->at, out->count, sizeof *out->at, compare_buckets, NULL);
    return PDB_OK;
}
