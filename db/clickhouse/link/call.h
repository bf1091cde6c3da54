/* db/clickhouse/link/call.h: statements over HTTP.
 *
 * SQL is put together from fixed text and numbers. Anything that came from a user is attached to
 * the call as data, and the SQL has only its name. Every statement may be sent twice. Whatever
 * ClickHouse refuses or does not answer is PDB_UNAVAILABLE. */
#ifndef PDB_CLICKHOUSE_LINK_CALL_H
#define PDB_CLICKHOUSE_LINK_CALL_H

#include "db/clickhouse/link/binary.h"
#include "db/clickhouse/link/server.h"
#include "db/net/http.h"

/* The statements of one operation. Start with the first three. */
struct ch_call {
    struct pdb_arena *arena; /* holds the attachments and the replies */
    const struct ch_server *server;
    struct pdb_http_session *session; /* may be NULL */
    const char *visible; /* the rows of `profiles` that it sees, as a condition; NULL for all */
    int64_t timeout;     /* for each statement; 0 for the usual */
    bool opens;          /* only such a call is sent before the server is `opened` */
    PDB_VEC(struct ch_attachment) attachments;
};

/* A call that has the same attachments, and keeps what it adds in `arena`. */
struct ch_call ch_call_in(struct pdb_arena *arena, const struct ch_call *call);

#define CH_SQL(call, ...) pdb_format((call)->arena, __VA_ARGS__).ptr

/* These give what stands for the data in SQL. They are sent with the statements that name them. */
const char *ch_table(struct ch_call *call, const char *columns, const struct pdb_buf *rows);
const char *ch_text(struct ch_call *call, struct pdb_str text);

struct ch_rows {
    struct pdb_reader in;
    size_t count, read;
};

/* The rows of a SELECT, in no order, as `types`: "UInt64, String". Those of `bulky` would not be
 * worth compressing. */
enum pdb_status ch_select(const struct ch_call *call, const char *types, const char *sql,
                          struct ch_rows *out, struct pdb_error *err);
enum pdb_status ch_select_bulky(const struct ch_call *call, const char *types, const char *sql,
                                struct ch_rows *out, struct pdb_error *err);

/*     while (ch_next(&rows))
 *         total += ch_get(&rows.in);
 *     return ch_end(call, &rows, err);
 */
static inline bool ch_next(struct ch_rows *rows)
{
    return !rows->in.failed && rows->read++ < rows->count;
}

/* Fails unless the rows were whole, and were all that there was. */
enum pdb_status ch_end(const struct ch_call *call, const struct ch_rows *rows,
                       struct pdb_error *err);
/* For a statement with one number as its answer. */
enum pdb_status ch_select_number(const struct ch_call *call, const char *sql, uint64_t *out,
                                 struct pdb_error *err);

/* These two return once the change is on disk, on every shard. */
enum pdb_status ch_change(const struct ch_call *call, const char *sql, struct pdb_error *err);
/* `into` is a table, perhaps with a list of columns. With no rows, nothing is sent. */
enum pdb_status ch_insert(const struct ch_call *call, const char *into, const struct pdb_buf *rows,
                          struct pdb_error *err);

/* Whether anything answers there, other than a proxy with nothing behind it. */
enum pdb_status ch_reach(const struct ch_call *call, struct pdb_error *err);

/* PDB_CORRUPT: "... is damaged: WHAT". */
enum pdb_status ch_damaged(const struct ch_call *call, const char *what, struct pdb_error *err);

#endif
