#include "db/store/parts/chain.h"

#include <math.h>

/* A climb shows one process if separate runs would give it less than once in so many tries. */
#define ODDS 1000.0
/* So many climbs for each fall show one process that restarts, at better odds than those. */
#define CLIMBS_PER_RESTART 8

/* What a chain's snapshots say of where they came from. */
struct evidence {
    bool told[PDB_COUNTINGS], continued;
    bool fell; /* other than at what is known to be a restart */
    size_t count, climbs, falls;
    double log_odds;
};

static bool stands_apart(const struct pdb_link *link)
{
    return link->counted->told == PDB_SEPARATE_RUNS;
}

/* `stale` says that it has been compared anew, and is yet to be counted. */
static void weigh(struct evidence *evidence, const struct pdb_link *link, bool stale)
{
    const struct pdb_counted *counted = link->counted;
    evidence->told[counted->told] = true;
    if (stands_apart(link))
        return;
    evidence->count++;
    evidence->fell |= counted->fell && (stale || !counted->continued);
    evidence->falls += counted->fell && counted->size;
    evidence->climbs += !counted->fell && counted->risen;
    evidence->continued |= counted->continued;
    /* A stack is highest in the last of n runs once in n times. A slow run raises many stacks at
     * once, so the others count for half. */
    if (counted->risen)
        evidence->log_odds += (double)(counted->risen + 1) / 2 * log((double)evidence->count);
}

/* PDB_UNTOLD if it is ambiguous. */
static enum pdb_counting judge(const struct pdb_chain *chain, const struct evidence *evidence)
{
    if (chain->names_process || evidence->told[PDB_ONE_PROCESS])
        return PDB_ONE_PROCESS;
    if (evidence->climbs >= CLIMBS_PER_RESTART * PDB_MAX(evidence->falls, 1))
        return PDB_ONE_PROCESS;
    if (evidence->fell)
        return PDB_SEPARATE_RUNS;
    if (evidence->continued || evidence->log_odds > log(ODDS))
        return PDB_ONE_PROCESS;
    bool settled = evidence->told[PDB_SEPARATE_RUNS] || evidence->count < 2;
    return settled ? PDB_SEPARATE_RUNS : PDB_UNTOLD;
}

static enum pdb_status compare(struct pdb_chain *chain, struct pdb_link *link,
                               const struct pdb_link *previous, struct pdb_increase *out,
                               struct pdb_error *err)
{
    *out = (struct pdb_increase){0};
    if (previous)
        PDB_TRY(chain->subtract(chain, link, previous, out, err));
    int64_t since = previous ? previous->time : PDB_NO_TIME, removed = PDB_NO_TIME;
    if (out->fell && chain->removed < link->time &&
        (chain->names_process || link->counted->told || previous->counted->told))
        removed = chain->removed;
    if (removed > since) /* the restart may have been before that one */
        *out = (struct pdb_increase){0};
    link->counted->since = PDB_MAX(since, removed);
    link->counted->fell = out->fell;
    link->counted->risen = out->risen;
    return PDB_OK;
}

/* For a snapshot of one process. */
static enum pdb_counted_as due(const struct pdb_counted *counted, bool lone,
                               const struct pdb_increase *increase)
{
    if (counted->since == PDB_NO_TIME)
        return lone && !counted->continued ? PDB_AS_WHOLE : PDB_AS_BASE;
    if (counted->fell)
        return counted->size ? PDB_AS_WHOLE : PDB_AS_BASE;
    bool known = increase ? increase->values != NULL : counted->as == PDB_AS_INCREASE;
    return known ? PDB_AS_INCREASE : PDB_AS_BASE;
}

/* `increase` is NULL unless the snapshot has just been compared. */
static enum pdb_status recount(struct pdb_chain *chain, struct pdb_link *link,
                               enum pdb_counting verdict, bool lone,
                               const struct pdb_increase *increase, struct pdb_error *err)
{
    struct pdb_counted *counted = link->counted, old = *counted;
    bool linked = verdict == PDB_ONE_PROCESS;
    enum pdb_counted_as as = linked ? due(counted, lone, increase) : PDB_AS_WHOLE;
    bool rewrite = as != counted->as || (as == PDB_AS_INCREASE && increase);
    counted->as = as;
    if (rewrite)
        PDB_TRY(chain->rewrite(chain, link, increase, err));
    bool spans = linked && as != PDB_AS_BASE && counted->since != PDB_NO_TIME;
    *link->duration = spans ? link->time - counted->since : 0;
    counted->continued = spans || as != PDB_AS_WHOLE;
    counted->ambiguous = verdict == PDB_UNTOLD;
    if (rewrite || increase || old.continued != counted->continued ||
        old.ambiguous != counted->ambiguous)
        PDB_TRY(chain->save(chain, link, err));
    pdb_arena_reset(chain->scratch);
    return PDB_OK;
}

/* Whether another snapshot now comes before it. If the one that did has been removed, it keeps its
 * increase. `passed` is when the first was taken of those that were passed over after `previous`.
 */
static bool is_stale(const struct pdb_link *link, const struct pdb_link *previous, int64_t passed)
{
    int64_t since = link->counted->since;
    if (passed <= since)
        return true;
    return previous && (previous->time > since || (previous->time == since && previous->fresh));
}

/* Counts by the evidence so far, which mostly spares count_all() a second subtraction. */
static enum pdb_status compare_stale(struct pdb_chain *chain, struct evidence *evidence,
                                     struct pdb_error *err)
{
    const struct pdb_link *previous = NULL;
    int64_t passed = INT64_MAX;
    for (size_t i = 0; i < chain->links.count; i++) {
        struct pdb_link *link = &chain->links.at[i];
        struct pdb_increase increase;
        bool stale = !stands_apart(link) && is_stale(link, previous, passed);
        if (stale)
            PDB_TRY(compare(chain, link, previous, &increase, err));
        weigh(evidence, link, stale);
        if (stale)
            PDB_TRY(recount(chain, link, judge(chain, evidence), false, &increase, err));
        passed = pdb_is_passed_over(link->counted) ? PDB_MIN(passed, link->time) : INT64_MAX;
        previous = pdb_is_passed_over(link->counted) ? previous : link;
    }
    return PDB_OK;
}

static enum pdb_status count_all(struct pdb_chain *chain, const struct evidence *evidence,
                                 struct pdb_error *err)
{
    const struct pdb_link *previous = NULL;
    for (size_t i = 0; i < chain->links.count; i++) {
        struct pdb_link *link = &chain->links.at[i];
        struct pdb_counted *counted = link->counted;
        struct pdb_increase increase;
        enum pdb_counting verdict = stands_apart(link) ? PDB_SEPARATE_RUNS : judge(chain, evidence);
        if (evidence->told[PDB_ONE_PROCESS] && !chain->names_process && !counted->told) {
            counted->told = PDB_ONE_PROCESS; /* the one that was told may be removed */
            PDB_TRY(chain->save(chain, link, err));
        }
        bool joins =
            verdict == PDB_ONE_PROCESS && previous && counted->as == PDB_AS_WHOLE && !counted->fell;
        if (joins)
            PDB_TRY(compare(chain, link, previous, &increase, err));
        PDB_TRY(recount(chain, link, verdict, evidence->count < 2, joins ? &increase : NULL, err));
        previous = pdb_is_passed_over(link->counted) ? previous : link;
    }
    return PDB_OK;
}

/* `--time` can give many one time. Counters only climb, so their size orders those. */
static int compare_links(const void *a, const void *b, void *unused)
{
    const struct pdb_link *x = a, *y = b;
    (void)unused;
    if (x->time != y->time)
        return PDB_ORDER(x->time, y->time);
    if (x->counted->size != y->counted->size)
        return PDB_ORDER(x->counted->size, y->counted->size);
    return memcmp(x->id.bytes, y->id.bytes, sizeof x->id.bytes);
}

enum pdb_status pdb_count_chain(struct pdb_chain *chain, struct pdb_error *err)
{
    struct evidence evidence = {0};
    pdb_sort(chain->links.at, chain->links.count, sizeof *chain->links.at, compare_links, NULL);
    for (; chain->partial && pdb_is_passed_over(chain->links.at->counted); chain->links.count--)
        chain->links.at++;
    PDB_TRY(compare_stale(chain, &evidence, err));
    return count_all(chain, &evidence, err);
}

struct pdb_increase pdb_subtract_values(struct pdb_arena *arena, const struct pdb_series *series,
                                        int64_t *const *later, size_t count,
                                        int64_t *const *earlier, const uint32_t *places,
                                        size_t earlier_count)
{
    struct pdb_increase out = {.values =
                                   pdb_copy(arena, later, series->types.count, sizeof *later)};
    for (size_t type = 0; type < series->types.count; type++) {
        if (series->types.at[type].gauge)
            continue;
        const int64_t *before = earlier[type];
        int64_t *values = out.values[type] = pdb_copy(arena, later[type], count, sizeof *values);
        size_t risen = 0;
        for (size_t i = 0; i < earlier_count; i++) {
            if (places[i] != PDB_NONE)
                values[places[i]] -= before[i];
            out.fell |= places[i] == PDB_NONE ? before[i] > 0 : values[places[i]] < 0;
        }
        for (size_t i = 0; i < count; i++)
            risen += values[i] > 0;
        out.risen = PDB_MAX(out.risen, risen);
    }
    return out;
}

const int64_t *const *pdb_counted_values(struct pdb_arena *arena, const struct pdb_series *series,
                                         enum pdb_counted_as as, int64_t *const *raw, size_t count,
                                         const struct pdb_increase *increase,
                                         struct pdb_measure *measures)
{
    const int64_t **values = PDB_RAW_ARRAY(arena, const int64_t *, series->types.count);
    for (size_t type = 0; type < series->types.count; type++) {
        values[type] = as == PDB_AS_INCREASE ? increase->values[type] : raw[type];
        if (as == PDB_AS_BASE && !series->types.at[type].gauge)
            values[type] = PDB_ARRAY(arena, int64_t, count);
        int64_t total = 0;
        for (size_t i = 0; i < count; i++)
            total += values[type][i];
        measures[type].total = measures[type].magnitude = total;
    }
    return values;
}

const int64_t *const *pdb_exported_values(struct pdb_arena *arena,
                                          const struct pdb_prepared_samples *samples,
                                          struct pdb_measure *measures)
{
    const struct pdb_profile *profile = samples->profile;
    int64_t **increases = PDB_RAW_ARRAY(arena, int64_t *, profile->columns.count);
    for (size_t type = 0; type < profile->columns.count; type++)
        increases[type] = (int64_t *)profile->columns.at[type].increases;
    return pdb_counted_values(arena, &samples->series, PDB_AS_INCREASE, NULL,
                              profile->samples.count, &(struct pdb_increase){.values = increases},
                              measures);
}
