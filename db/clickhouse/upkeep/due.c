#include "db/clickhouse/upkeep/due.h"

#include <inttypes.h>

/* A little under 2^63, as this is added up in floating point. */
#define MOST_MAGNITUDE 9.2e18

struct tally {
    struct ch_window window;
    bool touched;                    /* it has closed, and may have changed */
    size_t profiles, most_in_a_part; /* the parts are the windows of the next width down */
    uint64_t members;
    double magnitude;
    size_t rolled_profiles;
    uint64_t rolled_members;
};

struct search {
    struct ch_call *call;
    PDB_VEC(struct tally) tallies;
    struct pdb_map ids;
};

/* It holds until the next call. */
static struct tally *tally_of(struct search *search, struct ch_window window)
{
    uint32_t *id = pdb_map_slot(search->call->arena, &search->ids, ch_window_key(window));
    if (*id == PDB_NONE) {
        *id = (uint32_t)search->tallies.count;
        PDB_PUSH(search->call->arena, search->tallies, (struct tally){window});
    }
    return &search->tallies.at[*id];
}

/* What retention takes is left alone, as its day will soon be dropped. */
static enum pdb_status find_touched(struct search *search, struct ch_progress progress,
                                    int64_t closed, struct pdb_error *err)
{
    struct ch_call *call = search->call;
    struct ch_rows rows;
    int64_t from = closed;
    for (size_t i = 0; i < CH_WIDTHS; i++)
        if (progress.closed / ch_widths[i] < closed / ch_widths[i])
            from = pdb_time_floor(progress.closed, ch_widths[i]);
    const char *select =
        "SELECT DISTINCT pool, intDiv(time, 60000000000) FROM profiles WHERE vector != 0 AND";
    PDB_TRY(ch_select(call, "UInt64, Int64",
                      CH_SQL(call, "%s written >= %" PRId64 " AND %s UNION ALL %s %s", select,
                             progress.written, ch_between(call, 0, from), select,
                             ch_between(call, from, pdb_time_floor(closed, PDB_MINUTE))),
                      &rows, err));
    while (ch_next(&rows)) {
        uint64_t pool = ch_get(&rows.in);
        int64_t time = ch_get_signed(&rows.in) * PDB_MINUTE;
        for (size_t i = 0; i < CH_WIDTHS; i++)
            if (time / ch_widths[i] < closed / ch_widths[i])
                tally_of(search, ch_window_at(ch_widths[i], pool, time))->touched = true;
    }
    return ch_end(call, &rows, err);
}

static const char *hours_of(struct search *search)
{
    struct pdb_buf rows = {.arena = search->call->arena};
    struct pdb_map met = {0};
    for (size_t i = 0; i < search->tallies.count; i++) {
        struct ch_window window = search->tallies.at[i].window;
        for (int64_t time = window.start; time < window.start + window.width; time += PDB_HOUR)
            if (pdb_map_add(rows.arena, &met,
                            ch_window_key(ch_window_at(PDB_HOUR, window.pool, time))))
                CH_PUT(&rows, time / PDB_HOUR, window.pool);
    }
    return ch_table(search->call, "hour UInt64, pool UInt64", &rows);
}

static void add_minute(struct search *search, struct pdb_reader *in)
{
    uint64_t pool = ch_get(in);
    int64_t time = ch_get_signed(in) * PDB_MINUTE;
    uint64_t profiles = ch_get(in), members = ch_get(in);
    double magnitude = ch_get_real(in);
    for (size_t i = 0, in_part = 0; i < CH_WIDTHS; i++) {
        struct tally *tally = tally_of(search, ch_window_at(ch_widths[i], pool, time));
        tally->most_in_a_part = PDB_MAX(tally->most_in_a_part, in_part);
        in_part = tally->profiles += profiles;
        tally->members += members;
        tally->magnitude += magnitude;
    }
}

static enum pdb_status count_profiles(struct search *search, struct pdb_error *err)
{
    struct ch_call *call = search->call;
    struct ch_rows rows;
    PDB_TRY(
        ch_select(call, "UInt64, Int64, UInt64, UInt64, Float64",
                  CH_SQL(call,
                         "SELECT pool, intDiv(time, 60000000000) AS minute, count(), sum(vector), "
                         "sum(toFloat64(arrayMax(magnitudes))) FROM %s GROUP BY pool, minute",
                         ch_live(call, CH_SQL(call, "(hour, pool) IN %s", hours_of(search)))),
                  &rows, err));
    while (ch_next(&rows))
        add_minute(search, &rows.in);
    return ch_end(call, &rows, err);
}

static enum pdb_status find_rolled(struct search *search, struct pdb_error *err)
{
    struct ch_call *call = search->call;
    struct pdb_buf windows = {.arena = call->arena};
    struct ch_rows rows;
    for (size_t i = 0; i < search->tallies.count; i++)
        ch_put_window(&windows, search->tallies.at[i].window);
    PDB_TRY(ch_select(call, "Int64, UInt64, Int64, Tuple(UInt64, UInt64)",
                      CH_SQL(call,
                             "SELECT " CH_WINDOW_NAMES
                             ", argMax((profiles, members), written) FROM roll_ups "
                             "WHERE (" CH_WINDOW_NAMES ") IN %s GROUP BY " CH_WINDOW_NAMES,
                             ch_table(call, CH_WINDOW_COLUMNS, &windows)),
                      &rows, err));
    while (ch_next(&rows)) {
        struct tally *tally = tally_of(search, ch_get_window(&rows.in));
        tally->rolled_profiles = ch_get(&rows.in);
        tally->rolled_members = ch_get(&rows.in);
    }
    return ch_end(call, &rows, err);
}

enum pdb_status ch_find_due(struct ch_call *call, struct ch_progress progress, int64_t closed,
                            struct ch_dues *out, struct pdb_error *err)
{
    struct search search = {call};
    PDB_TRY(find_touched(&search, progress, closed, err));
    *out = (struct ch_dues){.looked = search.tallies.count > 0};
    if (!out->looked)
        return PDB_OK;
    PDB_TRY(find_rolled(&search, err));
    PDB_TRY(count_profiles(&search, err));
    for (const struct tally *at = search.tallies.at; at < search.tallies.at + search.tallies.count;
         at++) {
        bool wanted = at->profiles >= CH_LEAST_ROLLED && at->profiles > at->most_in_a_part &&
                      at->magnitude < MOST_MAGNITUDE;
        bool sound = at->rolled_profiles == at->profiles && at->rolled_members == at->members;
        if (at->touched && !sound && (wanted || at->rolled_profiles))
            PDB_PUSH(call->arena, *out, (struct ch_due){at->window, !wanted});
    }
    return PDB_OK;
}
