/* What keeps a comparison from saying anything, whatever its tests find. */
#include "query/stats/verdict/judgement.h"

#include <math.h>

#include "query/stats/math/constants.h"
#include "query/stats/replicates/lore.h"

/* A label says so, or most samples are in a benchmark's loop and nothing says what was equal. */
bool pdb_runs_for_fixed_time(const struct pdb_judgement *judgement, const struct pdb_dataset *whole)
{
    const struct pdb_replicates *replicates = &judgement->replicates;
    const struct pdb_tree *tree = &whole->tree;
    if (judgement->scaling.counts_work || judgement->comparison.type->gauge)
        return false;
    for (size_t i = 0; i < replicates->portions.count; i++)
        if (pdb_labels_get(replicates->portions.at[i].labels, PDB_STR("fixed_time")).len)
            return true;
    uint32_t *loops = PDB_RAW_ARRAY(judgement->arena, uint32_t, tree->functions);
    bool any = false;
    for (size_t f = 0; f < tree->functions && !judgement->terms.work_known; f++)
        any |= loops[f] = pdb_is_timed_loop(tree->frames[f].name);
    double inside = 0;
    for (size_t node = 1, until = 0; any && node < tree->count; node++) {
        until = loops[tree->function[node]] ? PDB_MAX(until, tree->end[node]) : until;
        inside += node < until ? (double)whole->self[PDB_BASELINE][node] : 0;
    }
    return inside > PDB_LEAST_COVERED * replicates->sides[PDB_BASELINE].total && any;
}

bool pdb_has_negative_costs(const struct pdb_dataset *data)
{
    for (size_t side = 0; side < PDB_SIDES; side++) {
        double size = 0, negative = 0;
        for (size_t node = 0; node < data->tree.count; node++) {
            double value = (double)data->self[side][node];
            size += fabs(value);
            negative -= value < 0 ? value : 0;
        }
        if (negative > PDB_SIGNS_MATTER * size)
            return true;
    }
    return false;
}

/* The largest part of a side that is in units which both have, or in too small ones to tell. With
 * `one`, the least part of a side that is in the largest unit. */
static double part_in_common(const struct pdb_findings *findings, bool one)
{
    double all[PDB_SIDES] = {0}, common[PDB_SIDES] = {0};
    for (size_t i = 0; i < findings->tests.matrix.columns; i++) {
        const double *size = findings->tests.at[i].absolute->size;
        bool counts = one ? i == 0 && findings->tests.keys.count : size[0] > 0 && size[1] > 0;
        for (size_t s = 0; s < PDB_SIDES; s++) {
            all[s] += size[s];
            common[s] += counts ? size[s] : 0;
        }
    }
    return all[0] > 0 && all[1] > 0 ? (one ? fmin : fmax)(common[0] / all[0], common[1] / all[1])
                                    : NAN;
}

/* No wait at all is a result. No time or memory at all is a profiler that did not work. */
static bool lacks_samples(const struct pdb_judgement *judgement)
{
    const struct pdb_tests *tests = &judgement->findings.tests;
    double size = 0;
    for (size_t i = 0; i < tests->matrix.columns; i++)
        size += tests->at[i].absolute->size[PDB_BASELINE] + tests->at[i].absolute->size[PDB_NEW];
    return size == 0 ||
           (judgement->replicates.sides[PDB_NEW].total == 0 && !judgement->terms.waits);
}

/* What one side has more of without names, the other has in functions of its own. */
static bool lost_names(const struct pdb_unnamed *unnamed, size_t side)
{
    double more = unnamed->part[side] - unnamed->part[1 - side];
    return more >= PDB_LOST_NAMES && unnamed->lone[1 - side] >= more / 2;
}

void pdb_mind_unnamed(struct pdb_judgement *judgement, const struct pdb_dataset *whole,
                      const struct pdb_dataset *staged)
{
    struct pdb_unnamed *unnamed = &judgement->unnamed;
    int frames = (int)judgement->comparison.settings->frames;
    if (frames == PDB_FRAMES_MODULE) /* those need no names */
        return;
    *unnamed = pdb_unnamed_in(judgement->arena, whole, PDB_SIDES);
    bool lost = lost_names(unnamed, PDB_BASELINE) || lost_names(unnamed, PDB_NEW);
    if (!lost && staged != whole && frames == PDB_FRAMES_FUNCTION)
        *unnamed = pdb_unnamed_in(judgement->arena, staged, PDB_SIDES);
    judgement->blind = lost || fmax(unnamed->part[0], unnamed->part[1]) > PDB_MOST_UNNAMED;
    if (!judgement->blind)
        return;
    judgement->findings.named.count = 0;
    judgement->evidence.found = false;
    judgement->evidence.net = 0;
    /* A stage may keep more of one side for its names alone. */
    if (lost && staged != whole)
        judgement->evidence.total = 0;
    judgement->trust->detectable_percent = judgement->trust->ruled_out_percent = NAN;
}

enum pdb_obstacle pdb_obstacle_of(const struct pdb_judgement *judgement,
                                  const struct pdb_findings *whole, bool negative)
{
    const double *covered = judgement->survey->rulers.covered;
    bool known = judgement->terms.work_known;
    if (judgement->blind &&
        !(known && judgement->replicates.measured && judgement->evidence.total > 0))
        return PDB_NO_NAMES;
    if (!judgement->replicates.measured)
        return PDB_TOO_FEW_PROFILES;
    if (negative && pdb_scales_by_cost(&judgement->scaling))
        return PDB_NEGATIVE_COSTS;
    if (fmin(covered[PDB_BASELINE], covered[PDB_NEW]) < PDB_LEAST_COVERED)
        return PDB_LITTLE_COVERED;
    if (lacks_samples(judgement))
        return PDB_NO_SAMPLES;
    if (!known && part_in_common(whole, false) < PDB_LEAST_COMMON &&
        part_in_common(&judgement->findings, false) < PDB_LEAST_COMMON)
        return PDB_LITTLE_IN_COMMON;
    if (judgement->scaling.mode == PDB_SCALE_SHARE && !(known && judgement->evidence.total > 0) &&
        !(part_in_common(whole, true) < 1 - PDB_LEAST_YARDSTICK))
        return PDB_ONE_SHARE;
    return PDB_NO_OBSTACLE;
}

/* How far a cost is above the baseline's in each of the new side's last replicates, if that is
 * beyond all that the baseline's show; else 0. */
static double late_rise(const struct pdb_design *design, const double *costs, size_t stride)
{
    const struct pdb_design_side *a = &design->sides[PDB_BASELINE], *b = &design->sides[PDB_NEW];
    struct pdb_spread spreads[PDB_SIDES];
    pdb_spreads(design, costs, stride, false, spreads);
    double usual = spreads[PDB_BASELINE].cost, late = INFINITY, highest = usual;
    for (size_t i = 0; i < a->points; i++)
        highest = fmax(highest, usual * (1 + a->residuals[i] / a->expected[i]));
    for (size_t i = b->points - PDB_STEP_MARGIN; i < b->points; i++)
        late = fmin(late, b->expected[i] > 0
                              ? spreads[PDB_NEW].cost * (1 + b->residuals[i] / b->expected[i])
                              : 0);
    double counting = design->ruler->bins->replicates->sides[PDB_BASELINE].grain * late;
    double deviation = sqrt(fmax(spreads[PDB_BASELINE].variance, counting) / a->concentration);
    bool hidden = late - usual > PDB_LATE_OF_MEAN * (spreads[PDB_NEW].cost - usual);
    return hidden && late > fmax(highest, usual + PDB_LATE_Z * deviation) ? late - usual : 0;
}

/* The mean of a side hides what arrived near its end. */
struct pdb_doubt pdb_late_rise(const struct pdb_judgement *judgement)
{
    const struct pdb_survey *survey = judgement->survey;
    const struct pdb_tests *tests = &judgement->findings.tests;
    struct pdb_arena *arena = judgement->arena;
    struct pdb_doubt late = {PDB_NONE};
    struct pdb_design by_basis = pdb_design_of(arena, &survey->rulers.basis);
    struct pdb_design design =
        survey->rulers.lone ? by_basis : pdb_design_of(arena, &survey->rulers.yardstick);
    if (!judgement->replicates.in_time_order || design.sides[PDB_NEW].points < PDB_LEAST_IN_ORDER ||
        !(design.sides[0].df * design.sides[1].df * by_basis.sides[0].df * by_basis.sides[1].df >
          0))
        return late;
    for (size_t i = 0; i < judgement->findings.large; i++) {
        double rise = late_rise(&design, tests->matrix.costs + i, tests->matrix.columns);
        if (rise > 0 && judgement->terms.work_known) /* its own cost must have risen too */
            rise = fmin(rise, late_rise(&by_basis, tests->matrix.costs + i, tests->matrix.columns));
        if (rise > late.delta && !(tests->at[i].real && tests->at[i].shown->delta > 0))
            late = (struct pdb_doubt){tests->keys.at[i], rise};
    }
    if (late.delta >= fmax(judgement->terms.floor, PDB_LATE_LEAST * judgement->terms.detectable))
        return late;
    double rise = late_rise(&by_basis, pdb_row_sums(arena, &survey->bins, tests->matrix, NULL), 1);
    return (struct pdb_doubt){
        PDB_NONE,
        rise >= judgement->terms.detectable && !judgement->evidence.total_aside ? rise : 0};
}
