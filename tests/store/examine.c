/* Puts random questions to every operation that reads. */
#include "db/base/parallel.h"
#include "tests/store/model.h"

enum { QUESTIONS = 8 };

/* Mostly whole stretches of time go to one place, which is when stored sums can serve. */
static struct model_picks random_picks(struct world *world, struct pdb_snapshot *snapshot)
{
    static const int64_t bin_widths[] = {PDB_LAST_TIME, PDB_LAST_TIME, PDB_DAY, PDB_HOUR, 1};
    uint64_t *seed = &world->seed;
    struct pdb_split split = random_split(seed);
    struct model_picks all = check_buckets(world, snapshot, random_subset(seed, snapshot), split);
    struct model_picks picks = {0};
    int64_t bin_width = PICK(seed, bin_widths), multiplier = ONE_IN(seed, 3) ? 1000 : 1;
    uint64_t odd_ones = ONE_IN(seed, 3) ? 30 : UINT64_MAX, salt = random_below(seed, UINT32_MAX);
    for (size_t i = 0; i < all.count; i++) {
        struct pdb_pick *pick = &all.at[i].pick;
        const struct pdb_id *id = &pick->bucket->largest.id;
        uint64_t luck = pdb_hash((struct pdb_str){(const char *)id, sizeof *id}, salt) % odd_ones;
        if (!pick->bucket->idle)
            pick->bin = luck == 0 ? 7 : (uint32_t)((uint64_t)(pick->bucket->start / bin_width) % 5);
        pick->multiplier = luck == 1 ? 3 : multiplier;
        pick->labels = pdb_labels_copy(arena, &pick->labels);
        if (luck == 2)
            set_label(&pick->labels, "region", "elsewhere");
        uint64_t interval = pdb_hash(series_text(pick->bucket->stream->series), salt) +
                            pdb_mix((uint64_t)pick->bucket->start);
        bool spare = pick->bucket->idle || pick->bucket->base || pick->bucket->single;
        if (interval % odd_ones != 0 && !(spare && luck == 3))
            PDB_PUSH(arena, picks, all.at[i]);
    }
    return picks;
}

static size_t ask(struct world *world, struct pdb_snapshot *snapshot)
{
    uint64_t *seed = &world->seed;
    struct model_picks lists[2] = {random_picks(world, snapshot)};
    struct pdb_strs names = random_names(seed);
    struct pdb_sum_request request = {.list_count = 1 + ONE_IN(seed, 3), .labels = names};
    struct pdb_values values = {names.count ? names.at[0] : PDB_STR("")};
    request.few_valued = ONE_IN(seed, 2);
    request.lines = ONE_IN(seed, 3);
    request.no_roll_ups = ONE_IN(seed, 8);
    values.most = ONE_IN(seed, 4) ? 3 : 0;
    values.distinct_only = ONE_IN(seed, 4);
    if (request.list_count > 1)
        lists[1] = random_picks(world, snapshot);
    for (int i = 0; i < 3; i++)
        check_series(world, snapshot, random_hints(seed));
    pdb_split_finely(ONE_IN(seed, 2));
    return check_values(snapshot, lists, values) +
           check_totals(snapshot, lists, (struct pdb_totals){{names}, values.most}) +
           check_sum(world, snapshot, lists, request);
}

size_t ask_many(struct world *world, struct pdb_snapshot *snapshot)
{
    size_t figures = 0;
    learn_bytes(world, snapshot);
    for (int i = 0; i < QUESTIONS; i++)
        figures += ask(world, snapshot);
    return figures;
}

size_t examine(struct world *world)
{
    struct pdb_arena *holder = pdb_arena_child(arena);
    struct pdb_snapshot *snapshot = begin(holder, world);
    size_t figures = ask_many(world, snapshot);
    struct pdb_subset *subset = random_subset(&world->seed, snapshot);
    pdb_arena_free(holder);
    check_read(world, subset, 20 + random_below(&world->seed, 200));
    return figures;
}
