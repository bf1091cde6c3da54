/* db/clickhouse/clickhouse.h: the store in ClickHouse. docs/clickhouse.md has its design. */
#ifndef PDB_CLICKHOUSE_CLICKHOUSE_H
#define PDB_CLICKHOUSE_CLICKHOUSE_H

#include "db/store/store.h"

bool pdb_is_clickhouse(const char *name);
/* These are as in db/open.h. */
enum pdb_status pdb_check_clickhouse_name(struct pdb_arena *arena, const char *name,
                                          struct pdb_error *err);
enum pdb_status pdb_open_clickhouse(struct pdb_arena *arena, const char *name,
                                    enum pdb_open_mode mode, struct pdb_store **out,
                                    struct pdb_error *err);
enum pdb_status pdb_clickhouse_schema(struct pdb_arena *arena, const char *name,
                                      const char *cluster, bool replicated, struct pdb_strs *out,
                                      struct pdb_error *err);

#endif
