#include "query/stats/history/causes.h"

#include <math.h>

#include "query/stats/replicates/lore.h"
#include "query/stats/tests/units.h"

/* A cost on the side where the steps are low, and where they are high; as parts of the whole. */
struct pair {
    double low, high;
};

struct search {
    struct pdb_arena *arena;
    const struct pdb_history *history;
    const struct pdb_moment *moment;
    const struct pdb_tree *tree;
    size_t low, high; /* sides */
    struct pdb_events *steps;
    bool *kept;                /* by step */
    struct pdb_gathered nodes; /* by function */
    uint32_t *owners;          /* by node: the step that explains it, or the number of steps */
    uint32_t *callers;         /* by function: the one that most of its cost comes through */
    struct pair unit;          /* what a weighed value of 1 comes to */
    double *renamed;           /* by function: the part of its own rise that another lost */
    bool *spent;               /* by function: its fall has been set against a rise */
};

struct pdb_tree pdb_tree_of_owners(struct pdb_arena *arena, struct pdb_tree tree)
{
    uint32_t *owners = pdb_owners(arena, &tree);
    for (size_t node = 0; node < tree.count; node++)
        owners[node] = owners[node] < tree.functions ? owners[node] : tree.function[node];
    tree.function = owners;
    return tree;
}

bool pdb_may_be_mix(const struct pdb_history *history, const struct pdb_event *event)
{
    return event->kind == PDB_EVENT_STEP && event->subtree && event->before > PDB_LEAST_HANDLER &&
           history->dataset->labels.count == 0;
}

static double rise_of(struct pair pair)
{
    return pair.high - pair.low;
}

/* From 0 to 1, which is for new code. */
static double growth_of(struct pair pair)
{
    return pair.high > 0 ? rise_of(pair) / pair.high : 0;
}

static void add(struct pair *sum, struct pair pair)
{
    sum->low += pair.low;
    sum->high += pair.high;
}

static struct pair cost_of(const struct search *search, uint32_t function, bool subtree)
{
    const struct pdb_moment *moment = search->moment;
    return (struct pair){pdb_moment_cost(moment, function, subtree, search->low) / moment->whole,
                         pdb_moment_cost(moment, function, subtree, search->high) / moment->whole};
}

static inline struct pair cost_at(const struct search *search, size_t node)
{
    const struct pdb_weighed *weighed = &search->moment->weighed;
    return (struct pair){(double)weighed->self[search->low][node] * search->unit.low,
                         (double)weighed->self[search->high][node] * search->unit.high};
}

/* A roll-out that no label marks may leave a trace on the wrong side. */
static bool came(const struct search *search, uint32_t function)
{
    struct pair cost = cost_of(search, function, true);
    return cost.high > 0 && cost.low < cost.high / 20;
}

static bool went(const struct search *search, uint32_t function)
{
    struct pair cost = cost_of(search, function, true);
    return cost.low > 0 && cost.high < cost.low / 20;
}

static void find_callers(struct search *search)
{
    const struct pdb_tree *tree = search->tree;
    double *most = PDB_ARRAY(search->arena, double, tree->functions);
    search->callers = PDB_ARRAY(search->arena, uint32_t, tree->functions);
    double *totals = PDB_ARRAY(search->arena, double, tree->count);
    for (size_t node = tree->count - 1; node > 0; node--) {
        struct pair cost = cost_at(search, node);
        uint32_t function = tree->function[node], caller = tree->function[tree->parent[node]];
        totals[tree->parent[node]] += totals[node] += cost.low + cost.high;
        if (totals[node] > most[function] && caller != function) {
            search->callers[function] = caller;
            most[function] = totals[node];
        }
    }
}

/* What a function lost, if that could be what `step` gained: one of the two came or went, or they
 * are next to each other in the tree. */
static double loss_to(const struct search *search, uint32_t other, const struct pdb_event *step)
{
    struct pair cost = cost_of(search, other, step->subtree);
    uint32_t own = step->function;
    const uint32_t *callers = search->callers;
    const uint32_t *joined = search->moment->joined;
    if (went(search, other) && !came(search, own) && joined[other] != PDB_NONE &&
        joined[other] != joined[own])
        return 0; /* it has a new name already */
    bool related = came(search, own) || went(search, other) || callers[own] == callers[other] ||
                   callers[own] == other || callers[other] == own;
    return related && !search->spent[other] && -rise_of(cost) > PDB_UNSTEADY * cost.low
               ? -rise_of(cost)
               : 0;
}

/* What a subtree gained in functions that were there before. */
struct gains {
    double moved; /* they lost as much elsewhere */
    double real;
};

/* A shared function wanders by more than one caller adds to it. So its losses count only where they
 * are clear, or under the subtree's own caller, from which it may have been cut. */
static struct gains gains_under(const struct search *search, uint32_t function)
{
    const struct pdb_tree *tree = search->tree;
    struct pair *leaves = PDB_ARRAY(search->arena, struct pair, tree->functions); /* lost, gained */
    for (uint32_t node = 1, until = 0; node < tree->count; node++) {
        struct pair cost = cost_at(search, node), *leaf = &leaves[tree->function[node]];
        until = tree->function[node] == function ? PDB_MAX(until, tree->end[node]) : until;
        if (node < until)
            leaf->high += rise_of(cost);
        else if (fabs(rise_of(cost)) > PDB_UNSTEADY * PDB_MIN(cost.low, cost.high) ||
                 tree->function[tree->parent[node]] == search->callers[function])
            leaf->low -= rise_of(cost);
    }
    struct gains gains = {0};
    for (uint32_t leaf = 0; leaf < tree->functions; leaf++) {
        double gain = leaves[leaf].high,
               lost = fmin(leaves[leaf].low + search->renamed[leaf], gain);
        double moved = gain > 0 && lost > gain / 2 ? lost : 0;
        gains.moved += moved;
        gains.real += came(search, leaf) ? 0 : gain - moved;
    }
    return gains;
}

/* The part of a step's rise that is only another name for cost that was there. `real` is known not
 * to be. */
static double traded(struct search *search, const struct pdb_event *step, double rise, double real)
{
    const uint32_t *joined = search->moment->joined;
    uint32_t own = step->function, best = PDB_NONE;
    double nearest = 0, pool = real, under = 0, beside = 0;
    for (uint32_t other = 0; other < search->tree->functions; other++) {
        double loss = other == own ? 0 : loss_to(search, other, step);
        bool renamed = came(search, own) && went(search, other) &&
                       (search->callers[own] == search->callers[other] ||
                        (joined[own] != PDB_NONE && joined[own] == joined[other]));
        if (fabs(loss - rise) < (renamed ? PDB_SUBTREE_ONE : PDB_INLINE_SLACK) * rise &&
            fabs(loss - rise) < fabs(nearest - rise)) {
            nearest = loss;
            best = other;
        }
        if (search->callers[other] == search->callers[own])
            beside += loss;
        if (came(search, other) || went(search, other))
            pool += rise_of(cost_of(search, other, false));
        if (went(search, other) && search->callers[other] == own && !step->subtree)
            under += cost_of(search, other, false).low;
    }
    if (best != PDB_NONE) {
        search->spent[best] = true;
        return nearest;
    }
    if (pdb_may_be_mix(search->history, step) && beside > rise / 2 && search->low == PDB_BASELINE &&
        !search->history->timeline.deploys[step->at])
        return rise;
    if (!came(search, own))
        return under; /* callees that were inlined */
    /* It may have been cut from its caller, or be one of several that replace several. */
    uint32_t caller = search->callers[own];
    struct pair above = caller == PDB_NONE ? (struct pair){0} : cost_of(search, caller, false);
    if (-rise_of(above) > PDB_UNSTEADY * above.low && !went(search, caller))
        pool += rise_of(above);
    return step->subtree && cost_of(search, own, true).low > 0 ? 0 : fmax(0, rise - pool);
}

/* Whether the step still counts once that is allowed for. */
static bool settle_trade(struct search *search, struct pdb_event *step)
{
    double *low = search->low == PDB_BASELINE ? &step->before : &step->after;
    double high = search->low == PDB_BASELINE ? step->after : step->before;
    if (step->kind == PDB_EVENT_LEAK)
        return true;
    struct gains gains = step->subtree ? gains_under(search, step->function) : (struct gains){0};
    double part = fmax(traded(search, step, high - *low, gains.real), gains.moved);
    if (!step->subtree)
        search->renamed[step->function] = part;
    *low += part;
    return high > *low && pdb_step_counts(search->history, *low, high) &&
           high - *low > (step->subtree ? 1 : PDB_INLINE_SLACK) * part;
}

/* By owner: the costs under a function. With `claim`, the nodes of no kept step become that one's,
 * and so do those of a subtree that only crosses it. */
static struct pair *walk(struct search *search, uint32_t function, const uint32_t *claim)
{
    const struct pdb_tree *tree = search->tree;
    size_t count = search->steps->count;
    struct pair *parts = PDB_ARRAY(search->arena, struct pair, count + 1);
    uint32_t node = 0;
    for (size_t i = search->nodes.start[function]; i < search->nodes.start[function + 1]; i++) {
        uint32_t top = search->nodes.at[i];
        for (node = PDB_MAX(node, top); node < tree->end[top]; node++) {
            uint32_t owner = search->owners[node];
            add(&parts[owner], cost_at(search, node));
            if (claim &&
                (owner == count || !search->kept[owner] || search->steps->at[owner].subtree))
                search->owners[node] = *claim;
        }
    }
    return parts;
}

/* Whether a subtree tells the story better than the steps inside it. It does if the rest of it grew
 * as they did, if several make up all of it, or if a shared function grew only there. */
static bool tells_better(const struct search *search, const struct pdb_event *subtree,
                         const struct pair *parts)
{
    size_t count = search->steps->count, largest = 0;
    struct pair inner = {0}, rest = parts[count], all = rest;
    for (size_t i = 0; i < count; i++) {
        add(&inner, parts[i]);
        largest = rise_of(parts[i]) > rise_of(parts[largest]) ? i : largest;
    }
    add(&all, inner);
    /* Leaks outgrow all beside them, so they go by the start of a process. */
    bool leak = subtree->kind == PDB_EVENT_LEAK;
    if ((leak ? subtree->before : all.low) > PDB_DOMINANT)
        return false;
    bool is_all = leak ? rest.low * search->moment->whole / subtree->whole <
                             (1 - PDB_SUBTREE_INNER) * subtree->before + search->history->floor
                       : rest.high < (1 - PDB_SUBTREE_INNER) * all.high;
    if (rise_of(parts[largest]) < PDB_SUBTREE_INNER * rise_of(all))
        return is_all ||
               (pdb_step_counts(search->history, rest.low, rest.high) &&
                rise_of(inner) < (1 - PDB_SUBTREE_INNER) * rise_of(all)) ||
               (rise_of(inner) > 0 && growth_of(rest) > growth_of(inner) / 2);
    const struct pdb_event *step = &search->steps->at[largest];
    struct pair whole = cost_of(search, step->function, step->subtree);
    const struct pdb_frame *frames = search->tree->frames;
    return rise_of(parts[largest]) > PDB_SUBTREE_INNER * step->jump &&
           !pdb_is_runtime(frames[subtree->function].name) &&
           (parts[largest].low < whole.low / 2 || pdb_is_runtime(frames[step->function].name));
}

/* The sides may lie in different parts of a daily cycle, which the series allow for. So each part's
 * rise becomes its share of its step's jump, and the rest gets what is left of the subtree's. */
static void go_by_jumps(const struct search *search, const struct pdb_event *subtree,
                        struct pair *parts)
{
    size_t count = search->steps->count;
    double left = subtree->jump;
    for (size_t i = 0; i < count; i++) {
        const struct pdb_event *step = &search->steps->at[i];
        struct pair whole = cost_of(search, step->function, step->subtree);
        double share = parts[i].high > 0.99 * whole.high
                           ? 1
                           : fmax(fmin(rise_of(parts[i]) / rise_of(whole), 1), 0);
        parts[i].high = parts[i].low + (parts[i].high > 0 ? share * step->jump : 0);
        left -= rise_of(parts[i]);
    }
    parts[count].high = fmax(parts[count].low + left, 0);
}

static void try_subtree(struct search *search, uint32_t index)
{
    struct pdb_event *steps = search->steps->at;
    struct pair *parts = walk(search, steps[index].function, NULL);
    go_by_jumps(search, &steps[index], parts);
    if (!tells_better(search, &steps[index], parts))
        return;
    struct pair own = cost_of(search, steps[index].function, true);
    bool counts = settle_trade(search, &steps[index]);
    /* It is as sure as the surest that it stands for. */
    for (size_t i = 0; i < search->steps->count && counts; i++)
        if (search->kept[i] && steps[i].stayed && rise_of(parts[i]) > steps[i].jump / 2)
            steps[index].q = fmin(steps[index].q, steps[i].q);
    /* If it only took a neighbour's work, so did the steps that kept pace with it. */
    for (size_t i = 0; i < search->steps->count; i++)
        if (rise_of(parts[i]) > steps[i].jump / 2 &&
            (counts || (!came(search, steps[index].function) &&
                        parts[i].high * own.low < (1 + PDB_UNSTEADY) * parts[i].low * own.high)))
            search->kept[i] = false;
    search->kept[index] = counts;
    if (counts)
        walk(search, steps[index].function, &index);
}

static bool is_reported(const struct pdb_event *step)
{
    return step->stayed && step->q < PDB_REGRESSION_Q;
}

static int weightiest_first(const void *a, const void *b, void *steps)
{
    uint32_t i = *(const uint32_t *)a, k = *(const uint32_t *)b;
    const struct pdb_event *x = (struct pdb_event *)steps + i, *y = (struct pdb_event *)steps + k;
    int order = PDB_ORDER(is_reported(y), is_reported(x));
    order = order ? order : PDB_ORDER(fabs(y->after - y->before), fabs(x->after - x->before));
    return order ? order : PDB_ORDER(i, k);
}

struct rises {
    double all, told, in_runtime;
};

/* Of a step's nodes, which then count as `told`. */
static struct rises tell(const struct search *search, const struct pdb_event *step, bool *told)
{
    const struct pdb_tree *tree = search->tree;
    const size_t function = step->function;
    struct rises rises = {0};
    uint32_t node = 0;
    for (size_t i = search->nodes.start[function]; i < search->nodes.start[function + 1]; i++) {
        uint32_t top = search->nodes.at[i], end = step->subtree ? tree->end[top] : top + 1;
        for (node = PDB_MAX(node, top); node < end; node++) {
            double rise = rise_of(cost_at(search, node));
            rises.all += rise;
            rises.told += told[node] ? rise : 0;
            if (rise != 0 && pdb_is_runtime(tree->frames[tree->function[node]].name))
                rises.in_runtime += rise;
            told[node] = true;
        }
    }
    return rises;
}

/* Subtrees can cross, as the callers of one callback do, and so tell of the same samples. And code
 * that asks more of the runtime also keeps its collector busy, on stacks of the runtime's own. */
static void drop_echoes(struct search *search)
{
    struct pdb_event *steps = search->steps->at;
    PDB_VEC(uint32_t) kept = {0};
    for (uint32_t i = 0; i < search->steps->count; i++)
        if (search->kept[i] && steps[i].kind == PDB_EVENT_STEP)
            PDB_PUSH(search->arena, kept, i);
    pdb_sort(kept.at, kept.count, sizeof *kept.at, weightiest_first, steps);
    bool *told = PDB_ARRAY(search->arena, bool, search->tree->count), strained = false;
    for (const uint32_t *at = kept.at; at < kept.at + kept.count; at++) {
        struct rises rises = tell(search, &steps[*at], told);
        bool runtime = pdb_is_runtime(search->tree->frames[steps[*at].function].name);
        search->kept[*at] =
            !(rises.all > 0 && rises.told > PDB_SUBTREE_ONE * rises.all) && !(runtime && strained);
        strained |= !runtime && rises.all > 0 && rises.in_runtime > PDB_RUNTIME_STRAIN * rises.all;
    }
}

/* Functions come first, the largest change first; then subtrees, from the inside out. */
static int by_turn(const void *a, const void *b, void *context)
{
    const struct pdb_event *x = a, *y = b;
    const struct search *search = context;
    if (x->subtree != y->subtree)
        return PDB_ORDER(x->subtree, y->subtree);
    int order = x->subtree ? PDB_ORDER(x->before + x->after, y->before + y->after)
                           : PDB_ORDER(fabs(y->after - y->before), fabs(x->after - x->before));
    order = order ? order : PDB_ORDER(search->owners[y->function], search->owners[x->function]);
    return order ? order : pdb_function_compare(search->tree, x->function, y->function);
}

/* A function's greatest depth is kept in `owners` meanwhile, to tell a caller from its only callee.
 */
static void put_in_turn(struct search *search)
{
    const struct pdb_tree *tree = search->tree;
    uint32_t *depths = PDB_ARRAY(search->arena, uint32_t, tree->count);
    search->owners = PDB_ARRAY(search->arena, uint32_t, PDB_MAX(tree->count, tree->functions));
    for (size_t node = 1; node < tree->count; node++) {
        uint32_t *deepest = &search->owners[tree->function[node]];
        depths[node] = depths[tree->parent[node]] + 1;
        *deepest = PDB_MAX(*deepest, depths[node]);
    }
    pdb_sort(search->steps->at, search->steps->count, sizeof *search->steps->at, by_turn, search);
}

void pdb_keep_causes(struct pdb_arena *arena, const struct pdb_history *history,
                     const struct pdb_moment *moment, int sign, struct pdb_events *steps)
{
    const struct pdb_tree *tree = moment->weighed.tree;
    uint32_t count = (uint32_t)steps->count, next = 0;
    if (count == 0)
        return;
    struct search search = {arena,
                            history,
                            moment,
                            tree,
                            sign<0, sign> 0,
                            steps,
                            PDB_ARRAY(arena, bool, count),
                            .renamed = PDB_ARRAY(arena, double, tree->functions),
                            .spent = PDB_ARRAY(arena, bool, tree->functions)};
    search.unit = (struct pair){moment->weighed.unit[search.low] / moment->whole,
                                moment->weighed.unit[search.high] / moment->whole};
    find_callers(&search);
    put_in_turn(&search);
    uint32_t *step_of = PDB_RAW_ARRAY(arena, uint32_t, tree->functions);
    memset(step_of, 0xff, tree->functions * sizeof *step_of);
    for (; next < count && !steps->at[next].subtree; next++)
        if ((search.kept[next] = settle_trade(&search, &steps->at[next])))
            step_of[steps->at[next].function] = next;
    for (size_t node = 0; node < tree->count; node++)
        search.owners[node] = node ? PDB_MIN(step_of[tree->function[node]], count) : count;
    search.nodes = pdb_gather(arena, tree->function, tree->count, tree->functions);
    for (; next < count; next++) {
        memset(search.spent, 0, tree->functions * sizeof *search.spent);
        try_subtree(&search, next);
    }
    drop_echoes(&search);
    steps->count = 0;
    for (size_t i = 0; i < count; i++)
        if (search.kept[i])
            steps->at[steps->count++] = steps->at[i];
}
