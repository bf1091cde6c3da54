#include "query/stats/overlap.h"

#include <math.h>

/* A function is notable if its total is this much of its side. */
#define NOTABLE 0.01

/* Whether the other side lacks both most of this side's self cost and most of its notable
 * functions. Cost alone would not do: one renamed function may have all of it. */
static bool stands_alone(const struct pdb_cost *costs, size_t functions, size_t side)
{
    double whole = 0, shared = 0;
    for (size_t i = 0; i < functions; i++) {
        double self = fabs((double)costs[i].self[side]);
        whole += self;
        shared += costs[i].total[!side] ? self : 0;
    }
    if (shared >= whole / 2)
        return false;
    size_t notable = 0, shared_notable = 0;
    for (size_t i = 0; i < functions; i++) {
        bool counts = fabs((double)costs[i].total[side]) >= NOTABLE * whole;
        notable += counts;
        shared_notable += counts && costs[i].total[!side];
    }
    return 2 * shared_notable < notable;
}

static bool both_stand_alone(const struct pdb_cost *costs, const struct pdb_dataset *dataset)
{
    return stands_alone(costs, dataset->tree.functions, PDB_BASELINE) &&
           stands_alone(costs, dataset->tree.functions, PDB_NEW);
}

/* Stages can cut away what the sides share, and `rename` can make them share more. */
bool pdb_sides_are_unrelated(const struct pdb_judgement *judgement)
{
    return both_stand_alone(judgement->request.costs, judgement->whole) &&
           both_stand_alone(judgement->outcome->findings.costs, judgement->staged);
}
