#include "query/select/sample.h"

#include <math.h>

#include "db/base/bytes.h"

/* The profiles whose ids start below a bound. */
struct thinning {
    struct pdb_profile_test other;
    uint64_t bound;
};

static bool is_below(const struct thinning *thinning, struct pdb_id id)
{
    return __builtin_bswap64(pdb_load64(id.bytes)) <= thinning->bound;
}

static enum pdb_status thin(const void *context, struct pdb_id id, int64_t time, bool *passed,
                            struct pdb_error *err)
{
    const struct thinning *thinning = context;
    *passed = is_below(thinning, id);
    if (*passed && thinning->other.passes)
        return thinning->other.passes(thinning->other.context, id, time, passed, err);
    return PDB_OK;
}

/* Quiet profiles have no ids of their own, so they are dealt some. */
static void thin_quiet(const struct pdb_chosen *chosen, const struct thinning *thinning,
                       struct pdb_selection *out)
{
    const struct pdb_bucket *all = chosen->bucket;
    struct pdb_bucket one = {all->stream, .single = true, .profiles = 1, .empty = 1,
                             .duration = all->duration / (double)all->profiles};
    for (size_t i = 0; i < all->profiles; i++) {
        uint64_t word = pdb_mix(pdb_load64(all->largest.id.bytes) + i);
        memcpy(one.largest.id.bytes, &word, sizeof word);
        if (!is_below(thinning, one.largest.id))
            continue;
        one.start = one.first = one.last =
            all->first + (all->last - all->first) / (int64_t)all->profiles * (int64_t)i;
        one.end = one.first + (int64_t)one.duration;
        PDB_PUSH(
            out->arena, out->chosen,
            (struct pdb_chosen){pdb_copy(out->arena, &one, 1, sizeof one), chosen->span, true});
    }
}

/* When a stream has chosen profiles, and what one of them with no duration stands for. */
struct reach {
    int64_t from, to, span;
};

static enum pdb_status thin_stream(const struct pdb_selection *selection, size_t index,
                                   struct reach reach, const struct thinning *thinning,
                                   struct pdb_selection *out, struct pdb_error *err)
{
    struct pdb_snapshot *snapshot = selection->snapshot;
    struct pdb_subset subset = selection->subset;
    struct pdb_buckets buckets;
    subset.streams.at += index;
    subset.streams.count = 1;
    subset.from = reach.from;
    subset.to = reach.to;
    subset.profile_test = (struct pdb_profile_test){thin, thinning};
    PDB_TRY(snapshot->ops->buckets(out->arena, snapshot, &subset,
                                   (struct pdb_split){.skip_idle = true}, &buckets, err));
    for (struct pdb_bucket *one = buckets.at; one < buckets.at + buckets.count; one++)
        if (!one->base || !selection->bases)
            PDB_PUSH(out->arena, out->chosen,
                     (struct pdb_chosen){one, one->duration ? one->end - one->first : reach.span});
    return PDB_OK;
}

/* `out` gets about that share of the profiles, one by one. */
static enum pdb_status list_share(const struct pdb_selection *selection, double share,
                                  struct pdb_selection *out, struct pdb_error *err)
{
    const struct pdb_subset *subset = &selection->subset;
    struct thinning thinning = {subset->profile_test,
                                share < 1 ? (uint64_t)ldexp(share, 64) : UINT64_MAX};
    struct reach *reaches = PDB_ARRAY(selection->arena, struct reach, subset->streams.count);
    *out = (struct pdb_selection){selection->arena,
                                  selection->snapshot,
                                  selection->selector,
                                  *subset,
                                  .lacks_idle = selection->idle.count > 0,
                                  .bases = selection->bases};
    for (size_t i = 0; i < selection->chosen.count; i++) {
        const struct pdb_chosen *chosen = &selection->chosen.at[i];
        if (chosen->quiet) {
            thin_quiet(chosen, &thinning, out);
            continue;
        }
        struct reach *reach = &reaches[chosen->bucket->stream - subset->streams.at];
        reach->from = reach->to ? reach->from : chosen->bucket->first;
        reach->to = PDB_MAX(reach->to, chosen->bucket->last + 1);
        reach->span = chosen->bucket->duration ? reach->span : chosen->span;
    }
    for (size_t i = 0; i < subset->streams.count; i++)
        if (reaches[i].to)
            PDB_TRY(thin_stream(selection, i, reaches[i], &thinning, out, err));
    pdb_selection_settle(out);
    return PDB_OK;
}

enum pdb_status pdb_selection_sample(struct pdb_selection *selection, size_t count,
                                     struct pdb_error *err)
{
    /* With this margin, a second try is very rare. */
    double share = (2 * (double)count + 64) / (double)PDB_MAX(selection->profiles, 1);
    while (selection->width) {
        struct pdb_selection listed;
        PDB_TRY(list_share(selection, share, &listed, err));
        if (listed.profiles >= count || share >= 1)
            *selection = listed;
        share *= 2;
    }
    if (selection->profiles <= count)
        return PDB_OK;
    pdb_sort(selection->chosen.at, selection->chosen.count, sizeof *selection->chosen.at,
             pdb_chosen_by_id, NULL);
    selection->chosen.count = count;
    selection->idle.count = 0;
    selection->lacks_idle = false; /* a sample has none */
    pdb_selection_settle(selection);
    return PDB_OK;
}
