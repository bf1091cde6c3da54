/* db/clickhouse/upkeep/upkeep.h: looking after the store, as db/store/upkeep.h has it. */
#ifndef PDB_CLICKHOUSE_UPKEEP_UPKEEP_H
#define PDB_CLICKHOUSE_UPKEEP_UPKEEP_H

#include "db/clickhouse/upkeep/due.h"

/* Statements that are under way can still read what has been removed for this long. */
#define CH_GRACE (10 * PDB_MINUTE)

enum pdb_status ch_build_roll_ups(struct pdb_arena *arena, struct ch_view *view, int64_t now,
                                  struct pdb_error *err);
/* Empties the rows that hold the samples of deleted profiles. It goes by ClickHouse's clock, which
 * stamped them: by one that is ahead, it would take samples whose commit is yet to come. */
enum pdb_status ch_erase(struct pdb_arena *arena, const struct ch_view *view,
                         struct pdb_error *err);
/* Removes the profiles that start before `cutoff`. `done` is where this process has got to, with
 * the last cutoff as `closed`. */
enum pdb_status ch_expire(struct pdb_arena *arena, const struct ch_server *server, int64_t cutoff,
                          struct ch_progress *done, size_t *removed, struct pdb_error *err);

enum pdb_status ch_survey(struct pdb_arena *arena, const struct ch_server *server,
                          struct pdb_survey *out, struct pdb_error *err);
enum pdb_status ch_verify(struct pdb_arena *arena, const struct ch_server *server,
                          struct pdb_verified *out, struct pdb_error *err);

#endif
