#include "query/stats/reference.h"

#include <math.h>

#include "db/base/parallel.h"
#include "query/stats/noise.h"
#include "query/stats/search.h"

struct job {
    const struct pdb_replication *replication;
    struct pdb_slices slices;
    struct pdb_search search;
    bool equal_work;
};

/* One reading of the samples: which parts changed, and which did not. */
struct reading {
    struct pdb_parts parts;
    int64_t *tally; /* by slice, then part */
    size_t changed; /* parts 1 to this; the later ones moved only as replicates do */
    int64_t unchanged[PDB_SIDES];
    double doubt;
};

/* Tests each part against all that was still left when it was set aside. */
static double part_p_value(struct pdb_arena *arena, const struct job *job,
                           const struct reading *reading, size_t part)
{
    const struct pdb_replication *replication = job->replication;
    double *costs = PDB_ARRAY(arena, double, replication->count);
    double *exposure = PDB_ARRAY(arena, double, replication->count);
    int64_t *sums = PDB_ARRAY(arena, int64_t, 2 * replication->count);
    for (size_t i = 0; i < job->slices.count; i++) {
        const struct pdb_slice *slice = pdb_slice_at(job->slices, i);
        const int64_t *row = &reading->tally[i * reading->parts.count];
        int64_t *sum = &sums[2 * pdb_replicate_index(replication, slice->side, slice->replicate)];
        sum[0] += row[part];
        sum[1] += row[0];
        for (size_t later = part; later < reading->parts.count; later++)
            sum[1] += row[later];
    }
    for (size_t i = 0; i < replication->count; i++) {
        costs[i] = (double)sums[2 * i];
        exposure[i] = (double)sums[2 * i + 1];
    }
    return pdb_compare_shares(arena, replication, costs, 1, exposure, NULL)->p;
}

/* Whether what was left after this part costs what unchanged code should, and plainly did not
 * before. */
static bool restores_cost(const struct job *job, const struct pdb_parts *parts, size_t part)
{
    int64_t before[PDB_SIDES], after[PDB_SIDES];
    for (size_t s = 0; s < PDB_SIDES; s++) {
        after[s] = parts->sums[0][s];
        for (size_t later = part + 1; later < parts->count; later++)
            after[s] += parts->sums[later][s];
        before[s] = after[s] + parts->sums[part][s];
    }
    double misfit = pdb_search_misfit(&job->search, after);
    return misfit < 2 && misfit < pdb_search_misfit(&job->search, before) - 1;
}

/* The search knows only counting noise, so it goes on into differences that any two runs have. It
 * is cut back to the last part that the replicates bear out. A few replicates prove little, so
 * less is asked of them where the cost per profile speaks for the part too. */
static size_t count_changed(struct pdb_arena *arena, const struct job *job,
                            const struct reading *reading)
{
    size_t changed = 0;
    for (size_t part = 1; part < reading->parts.count; part++) {
        double limit = part > changed + 1                          ? 0.001
                       : restores_cost(job, &reading->parts, part) ? 0.15
                                                                   : 0.02;
        if (!job->replication->measured || part_p_value(arena, job, reading, part) < limit)
            changed = part;
    }
    return changed;
}

/* How unlikely it is that just this code did not change: it should cost what it did, be much of the
 * whole, and be more than one function. */
static double doubt(const struct pdb_search *search, const struct pdb_parts *parts,
                    const int64_t *sums, bool one_function)
{
    double share = 0;
    for (size_t s = 0; s < PDB_SIDES; s++) {
        int64_t whole = 0;
        for (size_t part = 0; part < parts->count; part++)
            whole += parts->sums[part][s];
        share += (double)sums[s] / (double)whole / PDB_SIDES;
    }
    return share > 0 ? pdb_search_misfit(search, sums) - log(share) + 2 * one_function : INFINITY;
}

static bool is_unchanged(const struct reading *reading, size_t part)
{
    return part == 0 || part > reading->changed;
}

static enum pdb_status read_parts(struct pdb_arena *arena, const struct job *job,
                                  struct pdb_parts parts, struct reading *out,
                                  struct pdb_error *err)
{
    *out = (struct reading){.parts = parts};
    PDB_TRY(pdb_tally_parts(arena, job->slices, parts.of_node, parts.count, &out->tally, err));
    out->changed = count_changed(arena, job, out);
    for (size_t part = 0; part < parts.count; part++)
        for (size_t s = 0; s < PDB_SIDES && is_unchanged(out, part); s++)
            out->unchanged[s] += parts.sums[part][s];
    bool one_function = out->changed + 1 == parts.count && parts.one_function[0];
    out->doubt = doubt(&job->search, &parts, out->unchanged, one_function);
    return PDB_OK;
}

/* One small function that costs what it did, while many others moved alike, is sooner a change that
 * happens to make up for the load than the only thing that stood still. */
static bool is_coincidence(const struct job *job, const struct reading *reading, size_t part)
{
    const struct pdb_parts *parts = &reading->parts;
    bool small = true;
    for (size_t s = 0; s < PDB_SIDES; s++)
        small &= parts->sums[part][s] < reading->unchanged[s] / 4;
    return small && parts->one_function[part] && !parts->one_function[0] && !job->equal_work;
}

/* When several functions grow, the share that moves most can be that of the code which stood still.
 * So the likeliest of the parts set aside is tried as the unchanged one. */
static enum pdb_status try_rival(struct pdb_arena *arena, const struct job *job,
                                 struct reading *reading, bool *contested, struct pdb_error *err)
{
    const struct pdb_parts *parts = &reading->parts;
    const double margin = 1;
    double least = reading->doubt + margin;
    size_t best = 0;
    for (size_t part = 1; part <= reading->changed; part++) {
        double mark = doubt(&job->search, parts, parts->sums[part], parts->one_function[part]);
        if (mark < least && !is_coincidence(job, reading, part)) {
            least = mark;
            best = part;
        }
    }
    if (best == 0)
        return PDB_OK;
    struct reading rival;
    PDB_TRY(read_parts(arena, job, pdb_search(arena, &job->search, parts, best), &rival, err));
    if (rival.changed == 0)
        return PDB_OK;
    *contested |= fabs(rival.doubt - reading->doubt) < margin;
    if (rival.doubt < reading->doubt)
        *reading = rival;
    return PDB_OK;
}

static struct job plan(const struct pdb_reference_request *request, double least_z)
{
    const struct pdb_replication *replication = request->replication;
    const struct pdb_dataset *dataset = request->dataset;
    struct pdb_search search = {
        .tree = &dataset->tree,
        .self = {dataset->self[PDB_BASELINE], dataset->self[PDB_NEW]},
        .costs = request->costs,
        /* No replicates will cut the search back, so it must not chase the last percent. */
        .roughness = replication->measured ? 0 : 0.02,
        .least_z = least_z,
        .ratio = request->ratio,
        .slack = request->slack,
    };
    double assumed_events = replication->measured ? 1e5 : 5e3;
    for (size_t s = 0; s < PDB_SIDES; s++)
        search.grain[s] = replication->grain[s] > 0
                              ? replication->grain[s]
                              : fmax(1, fabs((double)replication->sides[s].total)) / assumed_events;
    return (struct job){replication, pdb_all_slices(dataset), search, request->equal_work};
}

/* Fills in the job's slices. */
static enum pdb_status run(struct pdb_arena *arena, const struct job *job,
                           struct pdb_reference *out, struct pdb_error *err)
{
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct reading reading;
    PDB_TRY(read_parts(scratch, job, pdb_search(scratch, &job->search, NULL, 0), &reading, err));
    PDB_TRY(try_rival(scratch, job, &reading, &out->contested, err));
    for (size_t i = 0; i < job->slices.count; i++) {
        size_t slice = pdb_slice_index(job->slices, i);
        for (size_t part = 0; part < reading.parts.count; part++) {
            int64_t sum = reading.tally[i * reading.parts.count + part];
            out->total[slice] += sum;
            out->unchanged[slice] += is_unchanged(&reading, part) ? sum : 0;
        }
    }
    pdb_arena_free(scratch);
    return PDB_OK;
}

static struct pdb_reference new_reference(struct pdb_arena *arena,
                                          const struct pdb_dataset *dataset)
{
    return (struct pdb_reference){.total = PDB_ARRAY(arena, int64_t, dataset->slices.count),
                                  .unchanged = PDB_ARRAY(arena, int64_t, dataset->slices.count)};
}

enum pdb_status pdb_find_reference(struct pdb_arena *arena,
                                   const struct pdb_reference_request *request,
                                   struct pdb_reference *out, struct pdb_error *err)
{
    struct job job = plan(request, 3.5);
    *out = new_reference(arena, request->dataset);
    PDB_TRY(run(arena, &job, out, err));
    pdb_merge_repeats(request->dataset, out->total);
    pdb_merge_repeats(request->dataset, out->unchanged);
    return PDB_OK;
}

/* A stratum that is a profile label's value has profiles of its own, and so a ratio of its own. */
static double *expected_ratios(struct pdb_arena *arena, const struct pdb_reference_request *request,
                               const struct pdb_strata *strata)
{
    const struct pdb_side *sides = request->replication->sides;
    double *shares[PDB_SIDES], *ratios = PDB_RAW_ARRAY(arena, double, strata->values.count);
    for (size_t s = 0; s < PDB_SIDES; s++) {
        shares[s] = PDB_ARRAY(arena, double, strata->values.count);
        for (size_t i = 0; strata->on_profiles && i < sides[s].count; i++)
            shares[s][pdb_stratum_of_member(strata, &sides[s].members[i])] +=
                1 / (double)sides[s].count;
    }
    for (size_t v = 0; v < strata->values.count; v++) {
        bool shared = shares[PDB_BASELINE][v] > 0 && shares[PDB_NEW][v] > 0;
        ratios[v] = request->ratio * (shared ? shares[PDB_NEW][v] / shares[PDB_BASELINE][v] : 1);
    }
    return ratios;
}

/* Strata have slices of their own, so they are searched side by side. */
struct searches {
    struct pdb_arena *arena;
    const struct pdb_reference_request *request;
    struct pdb_gathered slices; /* by stratum */
    const double *ratios;
    const uint32_t *node_of_slot;
    struct pdb_reference references[PDB_MAX_WORKERS]; /* they share their arrays */
};

static enum pdb_status search_stratum(void *context, size_t stratum, size_t worker,
                                      struct pdb_error *err)
{
    struct searches *searches = context;
    const struct pdb_dataset *dataset = searches->request->dataset;
    struct job job = plan(searches->request, 3);
    PDB_TRY(pdb_stop_check(searches->request->stop, err));
    job.slices = pdb_slices_of(dataset, searches->slices, stratum);
    if (job.slices.count == 0)
        return PDB_OK;
    struct pdb_arena *arena = pdb_arena_child(searches->arena);
    int64_t *self[PDB_SIDES];
    for (size_t s = 0; s < PDB_SIDES; s++)
        job.search.self[s] = self[s] = PDB_ARRAY(arena, int64_t, dataset->tree.count);
    pdb_tally_nodes(job.slices, searches->node_of_slot, self);
    job.search.costs =
        pdb_costs_by_key(arena, &dataset->tree, self, pdb_by_function(&dataset->tree));
    job.search.ratio = searches->ratios[stratum];
    PDB_TRY(run(arena, &job, &searches->references[worker], err));
    pdb_arena_free(arena);
    return PDB_OK;
}

enum pdb_status pdb_find_references(struct pdb_arena *arena,
                                    const struct pdb_reference_request *request,
                                    const struct pdb_strata *strata, struct pdb_reference *out,
                                    struct pdb_error *err)
{
    const struct pdb_dataset *dataset = request->dataset;
    size_t count = strata->values.count;
    *out = new_reference(arena, dataset);
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct searches searches = {
        .arena = scratch,
        .request = request,
        .slices = pdb_gather(scratch, strata->of_slice, dataset->slices.count, count),
        .ratios = expected_ratios(scratch, request, strata),
        .node_of_slot = pdb_by_slot(scratch, dataset, NULL, 0), /* none is dropped */
    };
    for (size_t worker = 0; worker < PDB_MAX_WORKERS; worker++)
        searches.references[worker] = *out;
    PDB_TRY(
        pdb_parallel_if_many(count * dataset->tree.count, count, search_stratum, &searches, err));
    for (size_t worker = 0; worker < PDB_MAX_WORKERS; worker++)
        out->contested |= searches.references[worker].contested;
    pdb_merge_repeats(dataset, out->total);
    pdb_merge_repeats(dataset, out->unchanged);
    pdb_arena_free(scratch);
    return PDB_OK;
}
