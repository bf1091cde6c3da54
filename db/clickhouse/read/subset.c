#include "db/clickhouse/read/subset.h"

#include "db/clickhouse/tables/series.h"

static enum pdb_status test_profiles(struct ch_call *call, struct ch_subset *subset,
                                     struct pdb_error *err)
{
    const struct pdb_profile_test *test = &subset->subset->profile_test;
    struct pdb_buf passing = {.arena = call->arena};
    struct ch_rows rows;
    PDB_TRY(ch_select(call, "FixedString(16), Int64",
                      CH_SQL(call, "SELECT id, time FROM %s", ch_live(call, subset->range)), &rows,
                      err));
    while (ch_next(&rows)) {
        struct pdb_id id = ch_get_id(&rows.in);
        int64_t time = ch_get_signed(&rows.in);
        bool passed;
        PDB_TRY(test->passes(test->context, id, time, &passed, err));
        if (!passed)
            continue;
        pdb_buf_add(&passing, id.bytes, sizeof id.bytes);
        ch_put(&passing, (uint64_t)time);
    }
    subset->admitted = CH_SQL(call, "(id, time) IN %s",
                              ch_table(call, "id FixedString(16), time Int64", &passing));
    return ch_end(call, &rows, err);
}

enum pdb_status ch_start_subset(struct ch_call *call, const struct pdb_subset *subset,
                                struct ch_subset *out, struct pdb_error *err)
{
    struct pdb_arena *arena = call->arena;
    struct pdb_buf keys = {.arena = arena}, streams = {.arena = arena};
    *out = (struct ch_subset){subset, PDB_RAW_ARRAY(arena, uint64_t, subset->streams.count),
                              .admitted = "1"};
    for (size_t i = 0; i < subset->streams.count; i++) {
        const struct pdb_stream *stream = &subset->streams.at[i];
        out->keys[i] = ch_series_key(arena, stream->series);
        uint32_t *owner = pdb_map_slot(arena, &out->owners, (uintptr_t)ch_bucket_stream(stream));
        *owner = PDB_MIN(*owner, (uint32_t)i);
        CH_PUT(&keys, stream->series->pool, out->keys[i]);
        CH_PUT(&streams, out->keys[i], i, *owner, stream->type + 1, pdb_stream_type(stream)->gauge,
               pdb_tests_samples(subset, stream->series));
    }
    out->streams = ch_table(
        call,
        "series UInt64, stream UInt64, owner UInt64, type UInt64, gauge UInt64, tested UInt64",
        &streams);
    out->range =
        CH_SQL(call, "%s AND (pool, series) IN %s", ch_between(call, subset->from, subset->to),
               ch_table(call, "pool UInt64, series UInt64", &keys));
    return subset->profile_test.passes ? test_profiles(call, out, err) : PDB_OK;
}

const char *ch_profiles_of(const struct ch_call *call, const struct ch_subset *subset,
                           const char *where)
{
    return ch_live(call, CH_SQL(call, "%s AND %s AND %s", subset->range, subset->admitted, where));
}

static enum pdb_status test_values(struct ch_call *call, const struct pdb_sample_test *test,
                                   const char *value, const char *where, const char **out,
                                   struct pdb_error *err)
{
    struct ch_call listing = ch_call_in(pdb_arena_child(call->arena), call);
    struct pdb_buf passing = {.arena = call->arena};
    struct ch_rows rows;
    PDB_TRY(ch_select(&listing, "String",
                      CH_SQL(call, "SELECT DISTINCT %s FROM vectors WHERE %s", value, where), &rows,
                      err));
    while (ch_next(&rows)) {
        struct pdb_str one = pdb_read_str(&rows.in);
        bool passed;
        PDB_TRY(test->passes(test->context, one, &passed, err));
        if (passed)
            pdb_put_str(&passing, one);
    }
    PDB_TRY(ch_end(call, &rows, err));
    pdb_arena_free(listing.arena);
    *out = ch_table(call, "value String", &passing);
    return PDB_OK;
}

enum pdb_status ch_test_samples(struct ch_call *call, const struct ch_subset *subset,
                                const char *where, const char **out, struct pdb_error *err)
{
    const struct pdb_subset *asked = subset->subset;
    *out = NULL;
    for (size_t k = 0; k < asked->sample_tests.count; k++) {
        const struct pdb_sample_test *test = &asked->sample_tests.at[k];
        struct pdb_buf exempt = {.arena = call->arena};
        for (size_t i = 0; i < asked->streams.count; i++)
            if (!pdb_strs_has(&asked->streams.at[i].series->sample_labels, test->label))
                ch_put(&exempt, subset->keys[i]);
        if (exempt.len == 8 * asked->streams.count)
            continue;
        const char *value = CH_SQL(call, "labels[%s]", ch_text(call, test->label)), *passing;
        PDB_TRY(test_values(call, test, value, where, &passing, err));
        /* Over shards, ClickHouse fails on a bare `IN table` within an aggregate. */
        *out = CH_SQL(call, "%s AND (%s IN (SELECT * FROM %s) OR series IN (SELECT * FROM %s))",
                      *out ? *out : "1", value, passing, ch_table(call, "series UInt64", &exempt));
    }
    return PDB_OK;
}

/* Absolute values are stored only for the whole profile, so a part gets its share of them by the
 * totals of its rows. A profile whose rows are missing must not pass for idle. One with no time of
 * its own has the same vector at each time that it has been stored at. */
static const char *with_tests(const struct ch_call *call, const struct ch_subset *subset,
                              const char *profiles, const char *passes)
{
    const char *heads =
        CH_SQL(call,
               "(WITH (%s) AS hit, arrayMap(one -> abs(toFloat64(one)), totals) AS weight "
               "SELECT series, time, vector, count() AS parts, countIf(hit) AS hits, "
               "sumForEach(totals) AS found, sumForEachIf(totals, hit) AS matched, "
               "sumForEach(weight) AS weights, sumForEachIf(weight, hit) AS shares "
               "FROM vectors FINAL WHERE %s GROUP BY series, time, vector)",
               passes, subset->range);
    return CH_SQL(
        call,
        "(SELECT *, tested AND hits = 0 AS idle, tested AND hits < parts AS partial, "
        "if(tested = 1, matched[type], totals[type]) AS total, "
        "multiIf(NOT tested, toFloat64(magnitudes[type]), "
        "magnitudes[type] = totals[type], toFloat64(total), "
        "magnitudes[type] * if(weights[type] > 0, shares[type] / weights[type], 1)) AS size "
        "FROM (SELECT * FROM %s) AS p LEFT JOIN %s AS h USING (series, time, vector) "
        "WHERE NOT throwIf(found[type] != totals[type], 'the samples of a profile are missing'))",
        profiles, heads);
}

enum pdb_status ch_match_profiles(struct ch_call *call, const struct ch_subset *subset,
                                  const char **out, struct pdb_error *err)
{
    const char *passes, *profiles = CH_SQL(call, "%s AS p JOIN %s AS s USING (series)",
                                           ch_profiles_of(call, subset, "1"), subset->streams);
    PDB_TRY(ch_test_samples(call, subset, subset->range, &passes, err));
    *out =
        passes
            ? with_tests(call, subset, profiles, passes)
            : CH_SQL(call,
                     "(SELECT *, toUInt8(0) AS idle, toUInt8(0) AS partial, totals[type] AS total, "
                     "toFloat64(magnitudes[type]) AS size FROM %s)",
                     profiles);
    return PDB_OK;
}
