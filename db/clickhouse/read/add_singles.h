/* db/clickhouse/read/add_singles.h: having ClickHouse add up the profiles that no roll-up serves.
 */
#ifndef PDB_CLICKHOUSE_READ_ADD_SINGLES_H
#define PDB_CLICKHOUSE_READ_ADD_SINGLES_H

#include "db/clickhouse/read/singles.h"
#include "db/clickhouse/tables/nodes.h"
#include "db/store/parts/head_labels.h"

/* Adds their sample labels, matching or not. */
enum pdb_status ch_count_labels(struct pdb_arena *arena, const struct ch_singles *singles,
                                struct pdb_label_census *census, struct pdb_error *err);

/* Adds to `out->sums`, as ch_sum() does. `stacks` has their builds. Their total in the first type,
 * modulo 2^64, goes in `total`. */
enum pdb_status ch_add_singles(struct pdb_arena *arena, struct ch_singles *singles,
                               const struct ch_stacks *stacks, size_t types, struct pdb_summed *out,
                               uint64_t *total, struct pdb_error *err);

#endif
