/* db/clickhouse/upkeep/due.h: the windows whose roll-ups are missing or stale. Any server may look.
 */
#ifndef PDB_CLICKHOUSE_UPKEEP_DUE_H
#define PDB_CLICKHOUSE_UPKEEP_DUE_H

#include "db/clickhouse/tables/roll_up.h"

/* How far the servers have got. It is stored, so that each takes up where any other left off. */
struct ch_progress {
    int64_t written; /* the rows written before this have been looked at */
    int64_t closed;  /* for the windows that had ended by this */
};

struct ch_due {
    struct ch_window window;
    bool empty; /* it should have none */
};

struct ch_dues {
    struct ch_due *at;
    size_t count, capacity;
    bool looked; /* there were windows to look at */
};

/* Of the windows that have ended by `closed`, in no order. */
enum pdb_status ch_find_due(struct ch_call *call, struct ch_progress progress, int64_t closed,
                            struct ch_dues *out, struct pdb_error *err);

#endif
