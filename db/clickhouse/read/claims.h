/* db/clickhouse/read/claims.h: picks, as the profiles that they stand for. Claims start as wide as
 * the buckets, and are split only where they must be, so that a large fleet's profiles are seldom
 * listed. */
#ifndef PDB_CLICKHOUSE_READ_CLAIMS_H
#define PDB_CLICKHOUSE_READ_CLAIMS_H

#include "db/clickhouse/read/subset.h"
#include "db/model/label_sets.h"
#include "db/store/parts/destination.h"

/* A profile, or all of one series or crowd in some time. */
struct ch_claim {
    const struct ch_run *run;         /* the picks that it came from */
    const struct pdb_destination *to; /* NULL if its profiles go to different places */
    uint64_t series; /* its key; it may be 0 until the claim is split into single profiles */
    int64_t first, last;
    size_t profiles;
    uint64_t members; /* the sum of their vector ids */
    struct pdb_id id; /* of one of them */
};

struct ch_claims {
    struct ch_call *call;
    struct ch_subset subset;
    struct ch_claim *at;
    size_t count, capacity;
};

/* `sets` numbers the picks' labels for their destinations. */
enum pdb_status ch_claim(struct ch_call *call, const struct pdb_picks *picks,
                         struct pdb_set_table *sets, struct ch_claims *out, struct pdb_error *err);
const struct pdb_series *ch_series_of(const struct ch_claim *claim);

/* Splits those that reach across a multiple of `width`; with 0, into single profiles. */
enum pdb_status ch_split_claims(struct ch_claims *claims, int64_t width, struct pdb_error *err);
/* Leaves out those of which no sample is wanted. */
void ch_drop_idle_claims(struct ch_claims *claims);

/* `total` is what the picks' samples came to, modulo 2^64. The buckets came from one table and the
 * samples from others, so this shows any that are missing or are there twice. */
enum pdb_status ch_check_total(const struct ch_call *call, const struct pdb_picks *picks,
                               uint64_t total, struct pdb_error *err);

#endif
