/* db/clickhouse/write/sent.h: the series, frames and nodes that a process has written, so that it
 * sends each about once a day. */
#ifndef PDB_CLICKHOUSE_WRITE_SENT_H
#define PDB_CLICKHOUSE_WRITE_SENT_H

#include "db/clickhouse/tables/view.h"

/* Start as `{arena}`, with one of its own. */
struct ch_sent {
    struct pdb_arena *arena;
    int64_t epoch; /* see records.h */
    uint64_t *slots;
    size_t count, capacity;
};

struct ch_news {
    struct pdb_buf series, frames, nodes;
};

/* Adds the rows that the profile needs and that have not been sent. They count as sent from now on,
 * so if that fails, forget all. */
void ch_add_news(struct pdb_arena *scratch, struct ch_sent *sent,
                 const struct pdb_prepared *prepared, uint64_t series, struct ch_news *news);
void ch_forget(struct ch_sent *sent);
/* Between writes. It also forgets all once they take much memory. */
void ch_enter_epoch(struct ch_sent *sent, int64_t epoch);

#endif
