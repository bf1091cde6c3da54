/* db/clickhouse/tables/series.h: series, with a row for each day on which they have a profile. */
#ifndef PDB_CLICKHOUSE_TABLES_SERIES_H
#define PDB_CLICKHOUSE_TABLES_SERIES_H

#include "db/clickhouse/tables/view.h"

/* These hashes are stored. */
uint64_t ch_series_key(struct pdb_arena *arena, const struct pdb_series *series);
uint64_t ch_service_key(const struct pdb_series *series);
/* Equal for series of one service that seem to run the same code. A deploy moves most lines, and
 * so starts a new call tree; this keeps a query from reading those of other deploys. */
uint64_t ch_build_key(const struct pdb_series *series);

void ch_put_series(struct pdb_buf *rows, const struct pdb_series *series, int64_t day);

/* As the store's `series`. */
enum pdb_status ch_find_series(struct ch_call *call, const struct pdb_hints *hints,
                               struct pdb_series_list *out, struct pdb_error *err);
/* Those whose rows meet a condition, even if their profiles have gone. */
enum pdb_status ch_read_series(struct ch_call *call, const char *where, struct pdb_series_list *out,
                               struct pdb_error *err);

#endif
