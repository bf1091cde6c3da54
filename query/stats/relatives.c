#include "query/stats/relatives.h"

#include <math.h>

#include "db/base/hash.h"
#include "query/stats/distributions.h"

/* The self cost of `callee` under `caller`, which is its nearest caller that both sides have. */
struct link {
    uint32_t caller, callee; /* the caller is PDB_NONE for the root */
    int64_t self[PDB_SIDES];
    double delta;
};

/* Functions whose changes are added up, as a union-find forest over all functions. */
struct family {
    uint32_t head; /* itself, if it heads the family */
    double up, down, variance, df;
    bool has_real;
};

struct kin {
    const struct pdb_trial *trial;
    struct pdb_findings *findings;
    bool *real, *one_sided; /* by function */
    struct family *families;
    PDB_VEC(struct link) links;
};

/* The variance that counting alone gives to the difference of `sums`; 0 if it is unknown. */
static double counting_variance(const struct pdb_trial *trial, const int64_t *sums)
{
    const struct pdb_layout *layout = trial->layout;
    double total = fabs((double)layout->replication->sides[PDB_NEW].total);
    double weight = total > 0 ? fabs(layout->whole[PDB_NEW]) / total : 1;
    const double *grain = layout->replication->grain;
    return pdb_size(&trial->weighed, sums) * (grain[PDB_BASELINE] + grain[PDB_NEW] * weight) / 2;
}

/* Whether one side has less than `ratio` of what the other has. */
static bool is_lopsided(const struct pdb_trial *trial, const int64_t *sums, double ratio)
{
    double size = pdb_size(&trial->weighed, sums);
    return fabs(pdb_delta(&trial->weighed, sums)) > size * (1 - ratio) / (1 + ratio);
}

static double self_delta(const struct kin *kin, uint32_t function)
{
    return pdb_delta(&kin->trial->weighed, kin->findings->costs[function].self);
}

static struct family *family_of(struct kin *kin, uint32_t function)
{
    struct family *families = kin->families;
    while (families[function].head != function)
        function = families[function].head = families[families[function].head].head;
    return &families[function];
}

static void join(struct family *into, struct family *other)
{
    if (into == other)
        return;
    other->head = into->head;
    into->df = into->variance >= other->variance ? into->df : other->df;
    into->up += other->up;
    into->down += other->down;
    into->variance += other->variance;
    into->has_real |= other->has_real;
}

static double net(const struct family *family)
{
    return family->up - family->down;
}

/* Whether a change is left once the members' have been added up. */
static bool stands(const struct kin *kin, const struct family *family)
{
    if (!family->has_real || fmin(family->up, family->down) < fmax(family->up, family->down) / 4)
        return family->has_real;
    return pdb_reaches_floor(kin->trial, net(family)) &&
           pdb_t_tail(net(family) / sqrt(family->variance), family->df) < PDB_BEYOND_NOISE / 2;
}

static void start_families(struct pdb_arena *arena, struct kin *kin)
{
    size_t functions = kin->trial->weighed.tree->functions;
    kin->families = PDB_RAW_ARRAY(arena, struct family, functions);
    kin->one_sided = PDB_RAW_ARRAY(arena, bool, functions);
    for (uint32_t function = 0; function < functions; function++) {
        const struct pdb_cost *cost = &kin->findings->costs[function];
        const struct pdb_estimate *estimate = pdb_estimate_of(&kin->findings->tests, function);
        bool known = estimate && !isnan(estimate->variance);
        double delta = self_delta(kin, function);
        kin->one_sided[function] = !cost->total[PDB_BASELINE] != !cost->total[PDB_NEW];
        kin->families[function] = (struct family){
            .head = function,
            .up = fmax(delta, 0),
            .down = fmax(-delta, 0),
            .variance = known ? estimate->variance : counting_variance(kin->trial, cost->self),
            .df = known ? estimate->df : INFINITY,
            .has_real = kin->real[function],
        };
    }
}

static int by_size(const void *a, const void *b, void *context)
{
    const struct link *x = a, *y = b;
    if (fabs(x->delta) != fabs(y->delta))
        return PDB_ORDER(fabs(y->delta), fabs(x->delta));
    if (x->callee != y->callee)
        return pdb_function_compare(context, x->callee, y->callee);
    if (x->caller == PDB_NONE || y->caller == PDB_NONE)
        return PDB_ORDER(x->caller, y->caller);
    return pdb_function_compare(context, x->caller, y->caller);
}

/* Links with an end that really changed, or a callee on one side only; the largest first. */
static void find_links(struct pdb_arena *arena, struct kin *kin)
{
    const struct pdb_weighed *weighed = &kin->trial->weighed;
    const struct pdb_tree *tree = weighed->tree;
    struct pdb_map known = {0};
    uint32_t *anchors = PDB_RAW_ARRAY(arena, uint32_t, tree->count);
    anchors[0] = PDB_NONE;
    for (uint32_t node = 1; node < tree->count; node++) {
        uint32_t callee = tree->function[node], caller = anchors[tree->parent[node]];
        anchors[node] = kin->one_sided[callee] ? caller : callee;
        if (!kin->real[callee] && !kin->one_sided[callee] &&
            (caller == PDB_NONE || !kin->real[caller]))
            continue;
        uint32_t *link = pdb_map_slot(arena, &known, (uint64_t)caller << 32 | callee);
        if (*link == PDB_NONE) {
            *link = (uint32_t)kin->links.count;
            PDB_PUSH(arena, kin->links, (struct link){caller, callee});
        }
        for (size_t s = 0; s < PDB_SIDES; s++)
            kin->links.at[*link].self[s] += weighed->self[s][node];
    }
    size_t kept = 0;
    for (size_t i = 0; i < kin->links.count; i++) {
        struct link link = kin->links.at[i];
        link.delta = pdb_delta(weighed, link.self);
        double whole = self_delta(kin, link.callee);
        /* It must account for some of what happened to the callee. */
        if (link.caller != link.callee && link.delta * whole > 0.02 * whole * whole)
            kin->links.at[kept++] = link;
    }
    kin->links.count = kept;
    pdb_sort(kin->links.at, kept, sizeof *kin->links.at, by_size, (void *)tree);
}

/* Functions that came and went under one caller may be old and new names. Those that match in size
 * are paired first, so that another change under that caller stays apart. */
static void join_renamed(struct pdb_arena *arena, struct kin *kin)
{
    size_t functions = kin->trial->weighed.tree->functions;
    uint32_t *callers = PDB_RAW_ARRAY(arena, uint32_t, kin->links.count);
    for (size_t i = 0; i < kin->links.count; i++) {
        const struct link *link = &kin->links.at[i];
        callers[i] =
            kin->one_sided[link->callee] ? PDB_MIN(link->caller, (uint32_t)functions) : PDB_NONE;
    }
    struct pdb_gathered siblings = pdb_gather(arena, callers, kin->links.count, functions + 1);
    bool *paired = PDB_ARRAY(arena, bool, functions);
    uint32_t *last = PDB_RAW_ARRAY(arena, uint32_t, functions + 1);
    memset(last, 0xff, (functions + 1) * sizeof *last);
    for (size_t caller = 0; caller <= functions; caller++)
        for (size_t at = siblings.start[caller]; at + 1 < siblings.start[caller + 1]; at++) {
            uint32_t a = kin->links.at[siblings.at[at]].callee;
            uint32_t b = kin->links.at[siblings.at[at + 1]].callee;
            if (siblings.start[caller + 1] - siblings.start[caller] > 4 || paired[a] || paired[b])
                continue;
            struct family both = kin->families[a], other = kin->families[b];
            join(&both, &other);
            if (both.has_real && !stands(kin, &both))
                paired[a] = paired[b] = true, join(&kin->families[a], &kin->families[b]);
        }
    for (size_t i = 0; i < kin->links.count; i++) {
        uint32_t callee = kin->links.at[i].callee;
        if (callers[i] == PDB_NONE || paired[callee])
            continue;
        if (last[callers[i]] != PDB_NONE)
            join(family_of(kin, last[callers[i]]), family_of(kin, callee));
        last[callers[i]] = callee;
    }
}

/* A caller takes over the cost of a callee that is inlined, and sheds it when it no longer is. */
static void join_inlined(struct kin *kin)
{
    for (size_t i = 0; i < kin->links.count; i++) {
        const struct link *link = &kin->links.at[i];
        if (link->caller == PDB_NONE)
            continue;
        struct family *caller = family_of(kin, link->caller),
                      *callee = family_of(kin, link->callee);
        bool vanished = is_lopsided(kin->trial, link->self, 0.25) &&
                        link->delta * link->delta > 4 * counting_variance(kin->trial, link->self);
        if (!vanished && !(kin->real[link->caller] && kin->real[link->callee]))
            continue;
        bool makes_up = -self_delta(kin, link->caller) / link->delta > 0.25;
        if (makes_up && net(caller) * net(callee) < 0 &&
            (stands(kin, caller) || stands(kin, callee)))
            join(caller, callee);
    }
}

/* A family that stands is one finding, named after the member that moved furthest its way. */
static void report(struct pdb_arena *arena, struct kin *kin)
{
    const struct pdb_tree *tree = kin->trial->weighed.tree;
    struct pdb_findings *findings = kin->findings;
    struct pdb_map finding_of = {0};
    for (uint32_t function = 0; function < tree->functions; function++) {
        const struct family *family = family_of(kin, function);
        double delta = self_delta(kin, function);
        findings->cancelled[function] = family->has_real && !stands(kin, family);
        if (!family->has_real || findings->cancelled[function] || delta * net(family) <= 0)
            continue;
        uint32_t *index = pdb_map_slot(arena, &finding_of, family->head);
        if (*index == PDB_NONE) {
            *index = (uint32_t)findings->real.count;
            PDB_PUSH(arena, findings->real,
                     (struct pdb_finding){function, net(family), family->variance});
        }
        uint32_t *named = &findings->real.at[*index].function;
        double best = fabs(self_delta(kin, *named));
        if (fabs(delta) > best ||
            (fabs(delta) == best && pdb_function_compare(tree, function, *named) < 0))
            *named = function;
    }
}

void pdb_cancel_relatives(struct pdb_arena *arena, const struct pdb_trial *trial,
                          struct pdb_findings *findings)
{
    size_t functions = trial->weighed.tree->functions;
    findings->cancelled = PDB_ARRAY(arena, bool, functions);
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct kin kin = {trial, findings, PDB_RAW_ARRAY(scratch, bool, functions)};
    bool any = false;
    for (size_t function = 0; function < functions; function++)
        any |= kin.real[function] = pdb_is_real(trial, pdb_estimate_of(&findings->tests, function));
    if (any) {
        start_families(scratch, &kin);
        find_links(scratch, &kin);
        join_renamed(scratch, &kin);
        join_inlined(&kin);
        report(arena, &kin);
    }
    pdb_arena_free(scratch);
}

/* Whether the cost of a function through one caller changed, and its other callers made up. */
static bool is_relinked(const struct pdb_trial *trial, const struct pdb_findings *findings,
                        uint32_t function, const int64_t *through)
{
    const struct pdb_weighed *weighed = &trial->weighed;
    const struct pdb_cost *cost = &findings->costs[function];
    double delta = pdb_delta(weighed, through), others = pdb_delta(weighed, cost->total) - delta;
    if (!pdb_reaches_floor(trial, delta) || !pdb_reaches_floor(trial, others) ||
        -others / delta < 0.5 || !is_lopsided(trial, through, 0.6))
        return false;
    /* The function's own noise says how far counting falls short of the truth. */
    double variance = counting_variance(trial, through), size = pdb_size(weighed, cost->self);
    const struct pdb_estimate *own = pdb_estimate_of(&findings->tests, function);
    if (own && !isnan(own->variance))
        variance = fmax(variance, own->variance * fmin(1, pdb_size(weighed, through) / size));
    return fmin(delta * delta, others * others) > 12 * variance;
}

bool *pdb_find_relinked(struct pdb_arena *arena, const struct pdb_trial *trial,
                        const struct pdb_findings *findings)
{
    const struct pdb_weighed *weighed = &trial->weighed;
    const struct pdb_tree *tree = weighed->tree;
    bool *relinked = PDB_ARRAY(arena, bool, tree->functions);
    struct pdb_arena *scratch = pdb_arena_child(arena);
    /* A caller must reach the floor once, and a callee twice: through it, and through others. */
    uint8_t *floors = PDB_RAW_ARRAY(scratch, uint8_t, tree->functions);
    for (size_t function = 0; function < tree->functions; function++) {
        double size = pdb_size(weighed, findings->costs[function].total);
        floors[function] = pdb_reaches_floor(trial, size) + pdb_reaches_floor(trial, size / 2);
    }

    struct pdb_map known = {0};
    PDB_VEC(uint32_t) callees = {0}; /* by call */
    uint32_t *calls = PDB_RAW_ARRAY(scratch, uint32_t, tree->count);
    uint32_t *listed = PDB_RAW_ARRAY(scratch, uint32_t, tree->count), *last = listed;
    memset(calls, 0xff, tree->count * sizeof *calls);
    for (uint32_t node = 1; node < tree->count; node++) { /* a branch here could not be foreseen */
        uint32_t callee = tree->function[node], caller = tree->function[tree->parent[node]];
        *last = node;
        last += (floors[callee] == 2) & (caller != callee) &
                (floors[caller == PDB_NONE ? callee : caller] != 0);
    }
    for (; listed < last; listed++) {
        uint32_t node = *listed;
        uint32_t callee = tree->function[node], caller = tree->function[tree->parent[node]];
        uint32_t *call = pdb_map_slot(scratch, &known, (uint64_t)caller << 32 | callee);
        if (*call == PDB_NONE) {
            *call = (uint32_t)callees.count;
            PDB_PUSH(scratch, callees, callee);
        }
        calls[node] = *call;
    }
    struct pdb_cost *costs =
        pdb_weighed_costs(scratch, weighed, (struct pdb_grouping){calls, callees.count});
    for (size_t call = 0; call < callees.count; call++)
        relinked[callees.at[call]] |=
            is_relinked(trial, findings, callees.at[call], costs[call].total);
    pdb_arena_free(scratch);
    return relinked;
}
