/* db/clickhouse/write/retries.h: profiles that are filed under the time of their arrival
 * (`arrived`). A retry that reaches another server gets another time, and so another id. */
#ifndef PDB_CLICKHOUSE_WRITE_RETRIES_H
#define PDB_CLICKHOUSE_WRITE_RETRIES_H

#include "db/clickhouse/tables/entry.h"

/* Before a write: gives each retry the time and id that it has been stored under. */
enum pdb_status ch_recognize_retries(struct ch_call *call, struct pdb_prepared *const *profiles,
                                     size_t count, struct pdb_error *err);
/* After it: of those that two servers have stored at once, the earlier stays. */
enum pdb_status ch_remove_retries(struct ch_call *call, struct pdb_prepared *const *profiles,
                                  size_t count, struct pdb_error *err);

#endif
