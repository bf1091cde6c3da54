/* query/views/suspects.h: the functions in which an edit could explain what grew in a diff.
 *
 * Those are the functions that grew, and their callers. A caller is suspected as far as its call
 * rose in the same proportion as the cost beneath it, as it does when the call is new or is made
 * more often. So `main`, whose total holds every rise, is not. */
#ifndef PDB_VIEWS_SUSPECTS_H
#define PDB_VIEWS_SUSPECTS_H

#include "db/base/hash.h"
#include "query/plan/query.h"

struct pdb_suspect {
    double growth;         /* of its total, in the result's unit */
    double credit;         /* how much of the rises an edit to it would explain */
    double strength;       /* the largest part of one rise that it would explain; up to 1 */
    struct pdb_str callee; /* through which most of them come; empty if it is such a rise itself */
};

struct pdb_suspects {
    struct pdb_intern names;
    struct pdb_suspect *at; /* by those */
};

/* With `named`, which is by function, the rises are those of these functions' totals, beyond noise
 * or not. Without it they are those that the tests found. */
enum pdb_status pdb_find_suspects(struct pdb_query *query, const struct pdb_dataset *data,
                                  const bool *named, struct pdb_suspects *out,
                                  struct pdb_error *err);

#endif
