/* tests/support/numbered.h: small profiles that are told apart by a number, for testing a store. */
#ifndef PDB_TESTS_NUMBERED_H
#define PDB_TESTS_NUMBERED_H

#include "db/store/store.h"

/* The profile's total is `number`, which is above 0 and is its label `run`. It has functions of its
 * own, as a new build would, and one of three services. */
struct pdb_id store_numbered(struct pdb_store *store, int64_t number, int64_t time);
/* The total of all profiles, as a query sums their samples. The database must pass verify. */
int64_t verified_total(struct pdb_store *store);

/* Deletes what the selector picks, and says how many that was. */
enum pdb_status delete_where(struct pdb_arena *holder, struct pdb_store *store,
                             const char *selector, size_t *removed, struct pdb_error *err);
size_t delete_by_id(struct pdb_store *store, struct pdb_id id);

#endif
