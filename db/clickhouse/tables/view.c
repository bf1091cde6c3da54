#include "db/clickhouse/tables/view.h"

#include <inttypes.h>

/* The longest from an insert's stamp until it can be seen, with any skew between shards. A sum that
 * meets a slower one fails its check. */
#define HORIZON "toUnixTimestamp64Nano(now64(9)) - 60000000000"

enum pdb_status ch_view_new(struct pdb_arena *arena, const struct ch_server *server,
                            struct ch_view **out, struct pdb_error *err)
{
    struct ch_view *view = *out = PDB_NEW(arena, struct ch_view);
    struct ch_call *call = &view->call;
    struct pdb_buf recent = {.arena = arena};
    struct ch_rows rows;
    *call = (struct ch_call){arena, server};
    PDB_TRY(pdb_http_session_new(arena, &call->session, err));
    PDB_TRY(ch_select(call, "Int64, Array(Int64)",
                      "WITH " HORIZON " AS horizon SELECT horizon, groupUniqArray(written) "
                      "FROM profiles WHERE written >= horizon - 1000000000",
                      &rows, err));
    view->horizon = ch_get_signed(&rows.in);
    struct ch_array stamps = ch_get_array(&rows.in);
    call->visible = CH_SQL(call, "written < %" PRId64, view->horizon);
    if (stamps.count) {
        pdb_buf_add(&recent, stamps.bytes, 8 * stamps.count);
        call->visible = CH_SQL(call, "(%s OR written IN %s)", call->visible,
                               ch_table(call, "stamp Int64", &recent));
    }
    return ch_end(call, &rows, err);
}

const char *ch_between(const struct ch_call *call, int64_t from, int64_t to)
{
    from = PDB_MAX(from, 0);
    to = PDB_MAX(to, 0);
    return CH_SQL(call,
                  "hour BETWEEN %" PRId64 " AND %" PRId64 " AND time >= %" PRId64
                  " AND time < %" PRId64,
                  from / PDB_HOUR, to / PDB_HOUR, from, to);
}

const char *ch_latest(const struct ch_call *call, const char *where)
{
    return CH_SQL(call,
                  "(SELECT * FROM profiles WHERE (%s) AND %s "
                  "ORDER BY hour, pool, series, time, id, version DESC, written DESC "
                  "LIMIT 1 BY hour, pool, series, time, id)",
                  where, call->visible ? call->visible : "1");
}

const char *ch_live(const struct ch_call *call, const char *where)
{
    return CH_SQL(call, "(SELECT * FROM %s WHERE NOT (" CH_IS_REMOVED "))", ch_latest(call, where));
}
