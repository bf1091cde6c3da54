/* query/stats/reference.h: the code that did not change, which is the yardstick for the rest. */
#ifndef PDB_STATS_REFERENCE_H
#define PDB_STATS_REFERENCE_H

#include "query/stats/costs.h"
#include "query/stats/tally.h"

/* Both are by slice of the whole dataset. */
struct pdb_reference {
    int64_t *total, *unchanged;
    /* The code that was set aside is nearly as likely to be what did not change. */
    bool contested;
};

struct pdb_reference_request {
    const struct pdb_replication *replication;
    const struct pdb_dataset *dataset;
    const struct pdb_cost *costs; /* by function, unweighted */
    double ratio, slack;          /* see struct pdb_search */
    bool equal_work;              /* the load cannot differ */
    const struct pdb_stop *stop;
};

enum pdb_status pdb_find_reference(struct pdb_arena *arena,
                                   const struct pdb_reference_request *request,
                                   struct pdb_reference *out, struct pdb_error *err);
/* The same, inside each stratum apart. */
enum pdb_status pdb_find_references(struct pdb_arena *arena,
                                    const struct pdb_reference_request *request,
                                    const struct pdb_strata *strata, struct pdb_reference *out,
                                    struct pdb_error *err);

#endif
