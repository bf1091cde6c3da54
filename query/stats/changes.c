#include "query/stats/changes.h"

#include "query/stats/replicates.h"

void pdb_changes_plan(struct pdb_arena *arena, struct pdb_side *side)
{
    (void)arena;
    pdb_replicate_by_time(side, PDB_HOUR);
}

enum pdb_status pdb_changes_find(struct pdb_arena *arena, const struct pdb_side *side,
                                 const struct pdb_dataset *staged, double floor_percent,
                                 const struct pdb_stop *stop, struct pdb_share_steps *out,
                                 struct pdb_strs *warnings, struct pdb_error *err)
{
    (void)arena, (void)side, (void)staged, (void)floor_percent, (void)stop, (void)out,
        (void)warnings;
    return pdb_fail(err, PDB_BAD_QUERY, "the changes view is not built yet");
}
