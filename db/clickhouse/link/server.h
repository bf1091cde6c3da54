/* db/clickhouse/link/server.h: where ClickHouse is, and who we are to it. */
#ifndef PDB_CLICKHOUSE_LINK_SERVER_H
#define PDB_CLICKHOUSE_LINK_SERVER_H

#include "db/base/stop.h"

struct ch_server {
    const char *url;             /* of its HTTP interface */
    const char *address;         /* HOST:PORT, for messages */
    const char *database;        /* a plain name, which is safe in SQL and in a URL */
    struct pdb_strs credentials; /* headers */

    _Atomic bool opened; /* the schema is ours, and the next two have been learnt */
    bool takes_settings; /* a user with readonly=1 may change none */
    char cluster[256];   /* that the tables are spread over; or empty */

    _Atomic int64_t patience; /* with a write */
    struct pdb_stop closing;  /* ends the calls that heed no other stop */
};

bool ch_is_url(const char *name);
/* Letters, digits, `_` and `-`. */
bool ch_is_plain(struct pdb_str name);
/* From clickhouse://HOST:PORT/DATABASE and the environment. It sends nothing. */
enum pdb_status ch_server_of(struct pdb_arena *arena, const char *name, struct ch_server *out,
                             struct pdb_error *err);

#endif
