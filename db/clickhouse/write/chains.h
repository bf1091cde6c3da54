/* db/clickhouse/write/chains.h: chains of snapshots (db/store/parts/chain.h), with no lock.
 *
 * Two servers may each count a snapshot without having seen the other's. So a writer counts its
 * chains again once its rows are in, until nothing changes; whichever wrote last has then seen all.
 */
#ifndef PDB_CLICKHOUSE_WRITE_CHAINS_H
#define PDB_CLICKHOUSE_WRITE_CHAINS_H

#include "db/clickhouse/tables/vector.h"

struct ch_arrival {
    struct pdb_prepared *prepared;
    struct ch_entry entry;    /* as it came; or as it is stored, for a duplicate */
    struct ch_vector *vector; /* NULL for a duplicate */
};

/* Rows that are yet to be inserted. */
struct ch_rows_due {
    struct pdb_buf vectors, profiles;
};

/* Adds the rows of the new ones and of all that change, and sets `ambiguous`. The samples as they
 * came are the caller's to write. It reorders the arrivals. `again` says that they have all been
 * written. */
enum pdb_status ch_count_chains(struct ch_call *call, struct ch_arrival *arrivals, size_t count,
                                bool again, struct ch_rows_due *out, struct pdb_error *err);

#endif
