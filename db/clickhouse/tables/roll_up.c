#include "db/clickhouse/tables/roll_up.h"

const int64_t ch_widths[CH_WIDTHS] = {PDB_MINUTE, 15 * PDB_MINUTE, PDB_HOUR, 6 * PDB_HOUR, PDB_DAY};

void ch_put_window(struct pdb_buf *row, struct ch_window window)
{
    CH_PUT(row, window.width, window.pool, window.start);
}

struct ch_window ch_get_window(struct pdb_reader *in)
{
    struct ch_window window = {ch_get_signed(in)};
    window.pool = ch_get(in);
    window.start = ch_get_signed(in);
    return window;
}

static uint64_t hash_of(const struct ch_roll_up *roll_up)
{
    return pdb_hash(roll_up->body, pdb_hash(roll_up->head, roll_up->members ^ roll_up->tree));
}

void ch_put_roll_up(struct pdb_buf *rows, const struct ch_roll_up *roll_up)
{
    ch_put(rows, (uint64_t)(roll_up->window.start / PDB_DAY));
    ch_put_window(rows, roll_up->window);
    CH_PUT(rows, roll_up->profiles, roll_up->members);
    pdb_put_str(rows, roll_up->head);
    pdb_put_str(rows, roll_up->body);
    CH_PUT(rows, roll_up->tree, hash_of(roll_up));
}

/* The two numbers after a body are its padding. */
enum pdb_status ch_read_roll_ups(struct ch_call *call, const char *where, struct ch_roll_ups *out,
                                 struct pdb_error *err)
{
    struct ch_rows rows;
    PDB_TRY(ch_select_bulky(
        call, "Int64, UInt64, Int64, UInt64, UInt64, String, String, UInt64, UInt64",
        CH_SQL(call,
               "SELECT " CH_WINDOW_NAMES ", profiles, members, head, body, tree, "
               "hash FROM roll_ups WHERE %s ORDER BY written DESC "
               "LIMIT 1 BY " CH_WINDOW_NAMES,
               where),
        &rows, err));
    *out = (struct ch_roll_ups){0};
    while (ch_next(&rows)) {
        struct ch_roll_up one = {.window = ch_get_window(&rows.in)};
        one.profiles = ch_get(&rows.in);
        one.members = ch_get(&rows.in);
        one.head = pdb_read_str(&rows.in);
        one.body = pdb_read_str(&rows.in);
        one.tree = ch_get(&rows.in);
        one.damaged = ch_get(&rows.in) != hash_of(&one);
        PDB_PUSH(call->arena, *out, one);
    }
    return ch_end(call, &rows, err);
}
