#include "query/stats/search.h"

#include <math.h>

enum { MAX_PARTS = 25, MAX_TRIES = 64 };
_Static_assert((int)MAX_PARTS <= (int)PDB_MAX_PARTS, "each part is tallied");

/* At least this much of one side is always left. */
#define LEAST_LEFT 0.02
/* A share that moved less than this hardly bends the factor. */
#define LEAST_MOVE 0.001
/* Functions whose z squared is this near the best may be two views of one change. */
#define NEAR_TIE 0.8

struct state {
    const struct pdb_search *search;
    struct pdb_parts parts;
    struct pdb_ledger left; /* the costs of part 0 */
    struct pdb_leaves leaves;
    int64_t whole[PDB_SIDES];
    bool *self_only; /* by function: what it calls has only moved */
};

double pdb_search_misfit(const struct pdb_search *search, const int64_t *sums)
{
    if (sums[PDB_BASELINE] <= 0 || sums[PDB_NEW] <= 0)
        return INFINITY;
    /* Student's t on 4 degrees of freedom: load can be anything, so the tails are heavy. */
    double t = log((double)sums[PDB_NEW] / (double)sums[PDB_BASELINE] / search->ratio);
    return 2.5 * log1p(t * t / (search->slack * search->slack) / 4);
}

/* The two-proportion z, squared, of `sums` as a share of what is left. */
static double surprise(const struct state *state, const int64_t *sums)
{
    const int64_t *left = state->parts.sums[0];
    double baseline = (double)sums[PDB_BASELINE] / (double)left[PDB_BASELINE];
    double new = (double)sums[PDB_NEW] / (double)left[PDB_NEW];
    if (fabs(new - baseline) < LEAST_MOVE)
        return 0;
    double n0 = (double)left[PDB_BASELINE] / state->search->grain[PDB_BASELINE];
    double n1 = (double)left[PDB_NEW] / state->search->grain[PDB_NEW];
    double share = (baseline * n0 + new *n1) / (n0 + n1), spread = share * (1 - share);
    double rough = state->search->roughness * spread;
    return spread > 0
               ? (new - baseline) * (new - baseline) / (spread * (1 / n0 + 1 / n1) + rough * rough)
               : 0;
}

/* Gives what would be left without `sums`, and whether that is enough. */
static bool can_spare(const struct state *state, const int64_t *sums, int64_t *rest)
{
    bool enough = false;
    for (size_t s = 0; s < PDB_SIDES; s++) {
        rest[s] = state->parts.sums[0][s] - sums[s];
        enough |= (double)rest[s] >= LEAST_LEFT * (double)state->whole[s];
    }
    return enough && rest[PDB_BASELINE] > 0 && rest[PDB_NEW] > 0;
}

static void take(struct state *state, uint32_t node)
{
    if (state->parts.of_node[node])
        return;
    state->parts.of_node[node] = (uint8_t)state->parts.count;
    int64_t baseline = state->search->self[PDB_BASELINE][node];
    int64_t new = state->search->self[PDB_NEW][node];
    if (baseline || new)
        pdb_ledger_add(&state->left, node, -baseline, -new);
}

/* Makes a part of what was taken since the last. */
static void close_part(struct state *state)
{
    struct pdb_parts *parts = &state->parts;
    pdb_ledger_finish(&state->left);
    for (size_t s = 0; s < PDB_SIDES; s++) {
        parts->sums[parts->count][s] = -state->left.sum[s];
        parts->sums[0][s] += state->left.sum[s];
        state->left.sum[s] = 0;
    }
    parts->count++;
}

static bool is_most_of(const int64_t *some, const int64_t *all)
{
    return (double)some[PDB_BASELINE] + (double)some[PDB_NEW] >=
           0.8 * ((double)all[PDB_BASELINE] + (double)all[PDB_NEW]);
}

static const int64_t *sums_of(const struct state *state, uint32_t function)
{
    return pdb_cost_of(&state->left.costs[function], !state->self_only[function]);
}

static void set_aside(struct state *state, uint32_t function)
{
    const struct pdb_tree *tree = state->search->tree;
    state->parts.one_function[state->parts.count] =
        is_most_of(state->left.costs[function].self, sums_of(state, function));
    for (uint32_t node = 1; node < tree->count;) {
        if (tree->function[node] != function) {
            node++;
            continue;
        }
        for (uint32_t end = state->self_only[function] ? node + 1 : tree->end[node]; node < end;)
            take(state, node++);
    }
    close_part(state);
}

/* The own cost of functions that came or went goes in one step, so that the old and the new name
 * of a function leave together. False if that would leave too little to go on with. */
static bool set_aside_one_sided(struct state *state)
{
    const struct pdb_tree *tree = state->search->tree;
    double least = state->search->least_z * state->search->least_z;
    bool *chosen = state->self_only, any = false;
    int64_t sums[PDB_SIDES] = {0}, rest[PDB_SIDES];
    for (size_t function = 0; function < tree->functions; function++) {
        const struct pdb_cost *cost = &state->left.costs[function];
        chosen[function] = (!cost->total[PDB_BASELINE] || !cost->total[PDB_NEW]) &&
                           surprise(state, cost->self) >= least;
        for (size_t s = 0; s < PDB_SIDES && chosen[function]; s++)
            sums[s] += cost->self[s];
        any |= chosen[function];
    }
    if (!any || !can_spare(state, sums, rest))
        return !any;
    for (uint32_t node = 1; node < tree->count; node++)
        if (chosen[tree->function[node]])
            take(state, node);
    close_part(state);
    memset(chosen, 0, tree->functions * sizeof *chosen);
    return true;
}

/* Among near ties: the one that leaves cost per profile most equal, leaves most, and is most of all
 * a change in one function. */
static double demerit(const struct state *state, uint32_t function, const int64_t *rest)
{
    const int64_t *sums = sums_of(state, function), *self = state->left.costs[function].self;
    double own = ((double)self[PDB_BASELINE] + (double)self[PDB_NEW]) /
                 ((double)sums[PDB_BASELINE] + (double)sums[PDB_NEW]);
    return pdb_search_misfit(state->search, rest) - own -
           log((double)rest[PDB_BASELINE] / (double)state->whole[PDB_BASELINE]);
}

static uint32_t choose(const struct state *state, double *surprises)
{
    const struct pdb_tree *tree = state->search->tree;
    double most = 0, least = state->search->least_z * state->search->least_z, best = INFINITY;
    int64_t rest[PDB_SIDES];
    for (uint32_t function = 0; function < tree->functions; function++) {
        const int64_t *sums = sums_of(state, function);
        double z2 = surprise(state, sums);
        surprises[function] = z2 >= least && can_spare(state, sums, rest) ? z2 : 0;
        most = fmax(most, surprises[function]);
    }
    uint32_t choice = PDB_NONE;
    for (uint32_t function = 0; most > 0 && function < tree->functions; function++) {
        if (surprises[function] < NEAR_TIE * most)
            continue;
        can_spare(state, sums_of(state, function), rest);
        double mark = demerit(state, function, rest) - surprises[function] / most;
        if (choice == PDB_NONE || mark < best ||
            (mark == best && pdb_function_compare(tree, function, choice) < 0)) {
            best = mark;
            choice = function;
        }
    }
    return choice;
}

/* Setting aside one end of a move would unbalance the rest. But more calls to the usual mix of
 * callees look like a move too, and only the cost per profile gives them away. */
static bool only_moved(struct state *state, uint32_t function)
{
    const struct pdb_search *search = state->search;
    const struct pdb_tree *tree = search->tree;
    const int64_t *left = state->parts.sums[0];
    int64_t rest[PDB_SIDES];
    can_spare(state, sums_of(state, function), rest);
    double after = pdb_search_misfit(search, rest);
    if (state->self_only[function] || (after < 2 && after < pdb_search_misfit(search, left) - 1.5))
        return false;

    struct pdb_weighed shares = {
        tree,
        {search->self[PDB_BASELINE], search->self[PDB_NEW]},
        {1 / (double)left[PDB_BASELINE], 1 / (double)left[PDB_NEW]},
    };
    pdb_leaves_clear(&state->leaves);
    for (uint32_t node = 1; node < tree->count; node++)
        if (tree->function[node] == function) {
            pdb_leaves_add(&state->leaves, &shares, node, state->parts.of_node);
            node = tree->end[node] - 1;
        }
    return pdb_leaves_only_moved(&state->leaves, &shares, state->left.costs, NULL);
}

static void peel(struct pdb_arena *arena, struct state *state)
{
    double *surprises = PDB_RAW_ARRAY(arena, double, state->search->tree->functions);
    for (size_t tries = 0; tries < MAX_TRIES && state->parts.count < MAX_PARTS; tries++) {
        uint32_t function = choose(state, surprises);
        if (function == PDB_NONE)
            break;
        if (only_moved(state, function))
            state->self_only[function] = true;
        else
            set_aside(state, function);
    }
}

struct pdb_parts pdb_search(struct pdb_arena *arena, const struct pdb_search *search,
                            const struct pdb_parts *earlier, size_t start)
{
    const struct pdb_tree *tree = search->tree;
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct state state = {
        .search = search,
        .parts = {.of_node = PDB_ARRAY(arena, uint8_t, tree->count), .count = 1},
        .left = pdb_ledger_new(scratch, tree, pdb_by_function(tree), search->costs),
        .leaves = pdb_leaves_new(scratch, tree),
        .self_only = PDB_ARRAY(scratch, bool, tree->functions),
    };
    for (size_t s = 0; s < PDB_SIDES; s++) {
        state.whole[s] = search->self[s][0];
        for (size_t function = 0; function < tree->functions; function++)
            state.whole[s] += search->costs[function].self[s];
        state.parts.sums[0][s] = state.whole[s];
    }
    if (earlier) {
        for (uint32_t node = 0; node < tree->count; node++)
            if (earlier->of_node[node] != start)
                take(&state, node);
        close_part(&state);
    }
    const int64_t *left = state.parts.sums[0];
    if (left[PDB_BASELINE] > 0 && left[PDB_NEW] > 0 && set_aside_one_sided(&state))
        peel(scratch, &state);
    for (size_t function = 0; function < tree->functions; function++)
        state.parts.one_function[0] |= is_most_of(state.left.costs[function].self, left);
    pdb_arena_free(scratch);
    return state.parts;
}
