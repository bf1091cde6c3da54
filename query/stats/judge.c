#include "query/stats/judge.h"

#include <math.h>

#include "query/stats/replicates.h"
#include "query/stats/scale.h"

struct pdb_judgement {
    struct pdb_arena *arena;
    struct pdb_side *sides;
    struct pdb_scaling scaling;
};

enum pdb_status pdb_judge_begin(struct pdb_arena *arena, const struct pdb_comparison *comparison,
                                struct pdb_trust *trust, bool *refused, struct pdb_judgement **out,
                                struct pdb_error *err)
{
    struct pdb_judgement *judgement = *out = PDB_NEW(arena, struct pdb_judgement);
    struct pdb_side *sides = comparison->sides;
    *judgement = (struct pdb_judgement){arena, sides};
    struct pdb_replication replication = pdb_replicate(arena, sides);
    PDB_TRY(pdb_scaling_read(arena, comparison, &judgement->scaling, err));
    *refused = false;
    *trust = (struct pdb_trust){
        .verdict = PDB_VERDICT_INCONCLUSIVE,
        .summary = PDB_STR("Inconclusive: noise was not measured."),
        .detectable_percent = NAN,
        .scale_mode = judgement->scaling.name,
        .factor = judgement->scaling.factor * sides[1].divisor / sides[0].divisor,
        .basis = judgement->scaling.basis_name,
        .relative = NAN,
        .low = NAN,
        .high = NAN,
        .replicate_unit = replication.unit,
        .replicates = {sides[0].replicates, sides[1].replicates},
    };
    return PDB_OK;
}

enum pdb_status pdb_judge(struct pdb_judgement *judgement, const struct pdb_dataset *whole,
                          const struct pdb_dataset *staged, struct pdb_error *err)
{
    (void)judgement, (void)whole, (void)staged, (void)err;
    return PDB_OK;
}

enum pdb_status pdb_judge_rows(struct pdb_judgement *judgement, const struct pdb_rows *rows,
                               struct pdb_change **out, struct pdb_error *err)
{
    (void)err;
    struct pdb_arena *arena = judgement->arena;
    const struct pdb_tree *tree = &rows->dataset->tree;
    const bool *only = rows->by_total ? pdb_outermost(arena, tree, rows->grouping) : NULL;
    const int64_t *sums[PDB_SIDES];
    for (size_t s = 0; s < PDB_SIDES; s++) {
        const int64_t *self = rows->dataset->self[s];
        sums[s] = pdb_sum_by_key(arena, tree, rows->grouping,
                                 only ? pdb_subtree_sums(arena, tree, self) : self, only);
    }
    *out = PDB_ARRAY(arena, struct pdb_change, rows->grouping.count);
    for (size_t key = 0; key < rows->grouping.count; key++) {
        double baseline = (double)sums[0][key];
        double delta = (double)sums[1][key] * judgement->scaling.factor - baseline;
        (*out)[key] = (struct pdb_change){delta / judgement->sides[0].divisor,
                                          baseline != 0 ? delta / baseline : NAN, NAN, NAN, NAN};
    }
    return PDB_OK;
}
