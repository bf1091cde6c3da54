/* A store and its model, changed together. */
#include <stdlib.h>

#include "db/base/parallel.h"
#include "tests/store/model.h"

struct pdb_snapshot *begin(struct pdb_arena *holder, const struct world *world)
{
    struct pdb_snapshot *snapshot;
    assert_ok(pdb_snapshot(holder, world->store, &snapshot, &error));
    return snapshot;
}

struct pdb_subset everything(const struct world *world)
{
    struct pdb_arena *holder = pdb_arena_child(arena);
    struct pdb_subset subset = whole_subset(begin(holder, world));
    pdb_arena_free(holder);
    return subset;
}

struct pdb_buckets all_buckets(const struct world *world, int64_t width)
{
    struct pdb_arena *holder = pdb_arena_child(arena);
    struct pdb_snapshot *snapshot = begin(holder, world);
    struct pdb_subset *all = PDB_NEW(arena, struct pdb_subset);
    struct pdb_buckets buckets;
    *all = whole_subset(snapshot);
    assert_ok(
        snapshot->ops->buckets(arena, snapshot, all, (struct pdb_split){width}, &buckets, &error));
    pdb_arena_free(holder);
    return buckets;
}

void open_store(struct world *world, enum pdb_open_mode mode)
{
    pdb_arena_free(world->holder);
    world->holder = pdb_arena_child(arena);
    assert_ok(pdb_store_open(world->holder, world->name, mode, &world->store, &error));
}

/* The name of a store that was found empty, and so may be emptied again. */
static const char *borrowed;

struct world new_world(uint64_t seed)
{
    const char *name = getenv("PROFDB_TEST_STORE");
    struct world world = {seed, .name = name ? name : temporary_folder()};
    open_store(&world, PDB_OPEN_CREATE);
    if (all_buckets(&world, PDB_LAST_TIME).count)
        fail_msg("%s holds profiles: name an empty store", world.name);
    borrowed = name;
    return world;
}

int empty_the_store(void **state)
{
    struct world world = {.name = borrowed};
    struct pdb_removed removed;
    borrowed = NULL;
    pdb_arena_reset(arena);
    if (world.name) {
        open_store(&world, PDB_OPEN_WRITE);
        struct pdb_subset all = everything(&world);
        assert_ok(world.store->ops->remove(arena, world.store, &all, true, &removed, &error));
    }
    return unit_teardown(state);
}

struct pdb_prepared **batch_of(struct profile *const *profiles, size_t count)
{
    struct pdb_prepared **batch = PDB_ARRAY(arena, struct pdb_prepared *, count);
    for (size_t i = 0; i < count; i++) /* copies, as one profile may be in it twice */
        batch[i] = pdb_copy(arena, &profiles[i]->prepared, 1, sizeof **batch);
    return batch;
}

void write_both(struct world *world, struct profile *const *profiles, size_t count)
{
    struct pdb_prepared **batch = batch_of(profiles, count);
    pdb_split_finely(ONE_IN(&world->seed, 2));
    assert_ok(pdb_store_write(world->store, batch, count, &error));
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(batch[i]->duplicate, !model_write(world, profiles[i]));
        assert_false(batch[i]->ambiguous);
    }
}

struct profiles random_profiles(struct world *world, size_t count)
{
    struct profiles profiles = {0};
    while (profiles.count < count) {
        bool again = profiles.count && ONE_IN(&world->seed, 50);
        struct profile *next = again ? profiles.at[random_below(&world->seed, profiles.count)]
                                     : random_profile(&world->seed);
        PDB_PUSH(arena, profiles, next);
    }
    return profiles;
}

void write_some(struct world *world, size_t count)
{
    write_both(world, random_profiles(world, count).at, count);
}

size_t remove_both(struct world *world, const struct pdb_subset *subset, bool in_parts)
{
    struct pdb_removed removed;
    assert_ok(world->store->ops->remove(arena, world->store, subset, in_parts, &removed, &error));
    assert_int_equal(removed.profiles, model_remove(world, subset));
    return removed.profiles;
}

void roll_up(const struct world *world, int64_t now)
{
    assert_ok(world->store->upkeep->roll_up(world->store, now, NULL, &error));
}
