/* db/clickhouse/tables/schema.h: the tables, which docs/clickhouse.md describes. */
#ifndef PDB_CLICKHOUSE_TABLES_SCHEMA_H
#define PDB_CLICKHOUSE_TABLES_SCHEMA_H

#include "db/clickhouse/link/call.h"

/* The statements that make the tables on one node. With a `cluster`, each is a Distributed table
 * over a local one. */
struct pdb_strs ch_schema(struct pdb_arena *arena, const char *database, const char *cluster,
                          bool replicated);

/* Learns the rest of `server`, and with `create` makes what is missing. A newer version, or tables
 * that are not ours, are refused untouched. */
enum pdb_status ch_open_schema(struct pdb_arena *arena, struct ch_server *server, bool create,
                               struct pdb_error *err);
/* Whether the tables are still there, and of this version. */
enum pdb_status ch_check_schema(struct ch_call *call, struct pdb_error *err);

/* On every shard. Days count from 1970. */
enum pdb_status ch_drop_day(struct ch_call *call, const char *table, uint64_t day,
                            struct pdb_error *err);
/* A table expression with `name`, `rows` and `bytes` for the parts on disk, one replica of each. */
const char *ch_parts(struct ch_call *call);

#endif
