/* db/clickhouse/tables/builds.h: the symbols of each build, as db/store/store.h has them. Each
 * table that is added is a row, and readers merge them, so two servers cannot lose one another's.
 */
#ifndef PDB_CLICKHOUSE_TABLES_BUILDS_H
#define PDB_CLICKHOUSE_TABLES_BUILDS_H

#include "db/clickhouse/tables/view.h"

enum pdb_status ch_read_symbols(struct ch_call *call, struct pdb_str build_id,
                                struct pdb_symbol_table *out, struct pdb_error *err);
enum pdb_status ch_read_builds(struct ch_call *call, struct pdb_strs *out, struct pdb_error *err);
enum pdb_status ch_set_symbols(struct ch_call *call, struct pdb_str build_id,
                               const struct pdb_symbol_table *table, bool *changed,
                               struct pdb_error *err);

#endif
