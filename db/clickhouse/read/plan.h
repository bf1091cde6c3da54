/* db/clickhouse/read/plan.h: putting roll-ups in place of claims. */
#ifndef PDB_CLICKHOUSE_READ_PLAN_H
#define PDB_CLICKHOUSE_READ_PLAN_H

#include "db/clickhouse/read/claims.h"
#include "db/clickhouse/tables/roll_up.h"

struct ch_piece {
    const struct pdb_destination *to;
    struct ch_roll_up roll_up;
    struct pdb_head head;
};

struct ch_pieces {
    struct ch_piece *at;
    size_t count, capacity;
};

/* Uses those that keep the `needed` sample labels, widest first. What is left of the claims is
 * single profiles. The pieces go in `arena`. */
enum pdb_status ch_plan(struct pdb_arena *arena, struct ch_claims *claims,
                        const struct pdb_strs *needed, struct ch_pieces *out,
                        struct pdb_error *err);

#endif
