/* db/clickhouse/read/singles.h: the matching rows of `vectors` of some single profiles, in SQL. */
#ifndef PDB_CLICKHOUSE_READ_SINGLES_H
#define PDB_CLICKHOUSE_READ_SINGLES_H

#include "db/clickhouse/read/claims.h"

struct ch_singles {
    struct ch_call *call;
    struct ch_claims *claims; /* by time, then by id */
    const char *keys;         /* a condition: the rows of their vectors */
    const char *matching;     /* and that pass the sample tests */

    /* From ch_place_singles(): */
    bool by_sample;     /* some series has one of the names as a sample label */
    const char *from;   /* what follows FROM. It adds `place`, `type` (from 1) and `claim` */
    const char *values; /* a row's labels of those names */
    PDB_VEC(const struct pdb_destination *) places; /* no two are alike */
};

/* It first splits the claims, and drops the idle ones. With none left, `keys` is NULL. */
enum pdb_status ch_start_singles(struct ch_claims *claims, struct ch_singles *out,
                                 struct pdb_error *err);
/* For telling samples apart by these labels. */
void ch_place_singles(struct ch_singles *singles, const struct pdb_strs *names);
/* Reads `place` and `values`, and gives the id of their labels; PDB_NONE if they are malformed. */
#define CH_PLACE_TYPES "UInt64, Map(String, String)"
uint32_t ch_read_place(struct pdb_arena *arena, const struct ch_singles *singles,
                       struct pdb_reader *in, struct pdb_set_table *sets,
                       const struct pdb_destination **to);

#endif
