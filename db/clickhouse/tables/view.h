/* db/clickhouse/tables/view.h: the profiles as they were at one moment.
 *
 * The table `profiles` is a log. A row is one version of a profile, and is written after all that
 * it points to. ClickHouse has no snapshots, so a view is the rows that are old enough to have
 * arrived for certain, and those of the newer inserts that had arrived when it began. */
#ifndef PDB_CLICKHOUSE_TABLES_VIEW_H
#define PDB_CLICKHOUSE_TABLES_VIEW_H

#include "db/clickhouse/link/call.h"
#include "db/store/store.h"

/* The low half of a version counts a snapshot's recounts, and is all ones once the profile is
 * removed. So a removal beats any recount, and one more than that stores the profile again. */
#define CH_REMOVED UINT64_C(0xffffffff)
#define CH_IS_REMOVED "bitAnd(version, 0xffffffff) = 0xffffffff"

struct ch_view {
    struct pdb_snapshot base;
    struct ch_call call;             /* operations make theirs from it, with ch_call_in() */
    int64_t horizon;                 /* it has every row that was written before this */
    PDB_VEC(struct ch_tree *) trees; /* that its sums have named */
};

enum pdb_status ch_view_new(struct pdb_arena *arena, const struct ch_server *server,
                            struct ch_view **out, struct pdb_error *err);

/* A condition on `hour` and `time`: the profiles that start in [from, to). */
const char *ch_between(const struct ch_call *call, int64_t from, int64_t to);
/* Table expressions with the columns of `profiles`: the last version of each profile, and those of
 * them that are not removed. If `where` picks a version, it must pick the later ones too. */
const char *ch_latest(const struct ch_call *call, const char *where);
const char *ch_live(const struct ch_call *call, const char *where);

#endif
