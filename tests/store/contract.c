/* What every store must do, as db/store/ describes it.
 *
 * PROFDB_TEST_STORE names the store, as --db would. It must be empty, and is left so. Without it,
 * each test has a temporary folder. STORE_WORLDS=N tries more worlds. An argument picks tests by
 * name, with wildcards. */
#include <pthread.h>
#include <stdlib.h>

#include "tests/store/model.h"

enum { WORLDS = 3 };

#define STORE_TEST(function) cmocka_unit_test_setup_teardown(function, unit_setup, empty_the_store)

/* A few minutes or hours, so that plenty is left. */
static size_t remove_some(struct world *world)
{
    struct pdb_arena *holder = pdb_arena_child(arena);
    struct pdb_subset *subset = random_subset(&world->seed, begin(holder, world));
    pdb_arena_free(holder);
    subset->from = START + PDB_DAY - (int64_t)random_below(&world->seed, 60) * PDB_MINUTE;
    subset->to = subset->from + 40 * PDB_MINUTE;
    return remove_both(world, subset, ONE_IN(&world->seed, 2));
}

/* Snapshots come in any order, but before any is removed. */
static struct profiles shuffled_snapshots(struct world *world)
{
    struct profiles all = {0};
    add_random_snapshots(&world->seed, &all);
    for (size_t i = all.count; i > 1; i--) {
        size_t other = random_below(&world->seed, i);
        struct profile *last = all.at[i - 1];
        all.at[i - 1] = all.at[other];
        all.at[other] = last;
    }
    return all;
}

static size_t try_world(uint64_t number)
{
    struct world world = new_world(number);
    struct profiles snapshots = shuffled_snapshots(&world), early = random_profiles(&world, 400);
    size_t half = snapshots.count / 2, figures = 0;
    write_both(&world, early.at, early.count);
    write_both(&world, snapshots.at, half);
    figures += examine(&world);
    roll_up(&world, START + (number % 2 ? 30 * PDB_DAY : PDB_DAY + 80 * PDB_MINUTE));
    figures += examine(&world);

    write_some(&world, 15); /* late */
    for (size_t i = half; i < snapshots.count; i += 3)
        write_both(&world, snapshots.at + i, PDB_MIN(snapshots.count - i, 3));
    figures += examine(&world);
    roll_up(&world, START + 30 * PDB_DAY);
    while (!remove_some(&world))
        continue;
    figures += examine(&world);

    write_both(&world, early.at, early.count); /* duplicates, but for those that were removed */
    roll_up(&world, START + 30 * PDB_DAY);
    open_store(&world, PDB_OPEN_READ);
    figures += examine(&world);
    check_read(&world, NULL, 150);

    open_store(&world, PDB_OPEN_WRITE);
    struct pdb_subset all = everything(&world);
    remove_both(&world, &all, false);
    check_read(&world, NULL, 1);
    return figures;
}

static void answers_agree_with_the_model(void **state)
{
    const char *asked = getenv("STORE_WORLDS");
    size_t worlds = asked ? strtoul(asked, NULL, 10) : WORLDS, figures = 0;
    (void)state;
    for (uint64_t number = 1; number <= worlds; number++) {
        figures += try_world(number);
        pdb_arena_reset(arena);
    }
    /* Agreeing that everything is empty would prove nothing. */
    assert_true(figures > 10000 * worlds);
}

struct changes {
    struct pdb_store *store;
    struct pdb_subset doomed;
    struct pdb_prepared **batch;
    size_t count;
    struct pdb_error error;
};

static enum pdb_status change(void *context, struct pdb_error *err)
{
    const struct changes *changes = context;
    struct pdb_store *store = changes->store;
    struct pdb_removed removed;
    PDB_TRY(store->ops->remove(arena, store, &changes->doomed, false, &removed, err));
    PDB_TRY(pdb_store_write(store, changes->batch, changes->count, err));
    /* Not even where the clock is far ahead. */
    return store->upkeep->roll_up(store, PDB_LAST_TIME, NULL, err);
}

static void *change_elsewhere(void *context)
{
    struct changes *changes = context;
    changes->error.status = pdb_guard(change, changes, &changes->error);
    return NULL;
}

static void a_snapshot_sees_no_later_change(void **state)
{
    struct world world = new_world(11);
    pthread_t thread;
    (void)state;
    write_some(&world, 150);
    struct profiles later = random_profiles(&world, 100);
    struct changes changes = {world.store, everything(&world), batch_of(later.at, later.count),
                              later.count};
    struct pdb_arena *holder = pdb_arena_child(arena);
    struct pdb_snapshot *snapshot = begin(holder, &world);
    changes.doomed.to = START + PDB_DAY;
    assert_int_equal(pthread_create(&thread, NULL, change_elsewhere, &changes), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    error = changes.error;
    assert_ok(error.status);
    assert_true(ask_many(&world, snapshot) > 0);
    pdb_arena_free(holder);

    assert_true(model_remove(&world, &changes.doomed) > 0);
    for (size_t i = 0; i < later.count; i++)
        model_write(&world, later.at[i]);
    assert_true(examine(&world) > 0);
}

static enum pdb_status write_batch(void *context, struct pdb_error *err)
{
    const struct changes *changes = context;
    return pdb_store_write(changes->store, changes->batch, changes->count, err);
}

static void a_failed_write_stores_nothing(void **state)
{
    struct world world = new_world(12);
    struct profiles profiles = random_profiles(&world, 60);
    struct changes changes = {world.store, .batch = batch_of(profiles.at, profiles.count),
                              profiles.count};
    long nth = 1;
    (void)state;
    for (;; nth += 1 + nth / 2) {
        pdb_arena_fail_at(nth);
        enum pdb_status status = pdb_guard(write_batch, &changes, &error);
        pdb_arena_fail_at(0);
        if (status == PDB_OK)
            break;
        assert_int_equal(status, PDB_NO_MEMORY);
        assert_int_equal(all_buckets(&world, 0).count, 0);
    }
    assert_true(nth > 1);
    for (size_t i = 0; i < profiles.count; i++)
        assert_int_equal(changes.batch[i]->duplicate, !model_write(&world, profiles.at[i]));
    assert_true(examine(&world) > 0);
}

struct pager {
    struct pdb_reading reading;
    struct pdb_id ids[40];
    size_t count;
};

static enum pdb_status take_one(void *context, struct pdb_stored stored, struct pdb_error *err)
{
    struct pager *pager = context;
    (void)err;
    for (size_t i = 0; i < pager->count; i++)
        assert_true(pdb_id_compare(pager->ids[i], stored.id));
    pager->ids[pager->count++] = stored.id;
    pager->reading.paused = true;
    return PDB_OK;
}

static enum pdb_status is_it(const void *wanted, struct pdb_id id, int64_t time, bool *passed,
                             struct pdb_error *err)
{
    (void)time, (void)err;
    *passed = !pdb_id_compare(*(const struct pdb_id *)wanted, id);
    return PDB_OK;
}

static void reading_goes_on_from_a_profile_that_has_gone(void **state)
{
    struct world world = new_world(13);
    struct pager pager = {0};
    (void)state;
    write_some(&world, PDB_COUNT(pager.ids));
    struct pdb_subset all = everything(&world), last = all;
    size_t count = world.profiles.count;
    do {
        struct pdb_arena *holder = pdb_arena_child(arena);
        struct pdb_snapshot *snapshot = begin(holder, &world);
        pager.reading = (struct pdb_reading){&all, pager.reading.after, take_one, &pager};
        assert_ok(snapshot->ops->read(arena, snapshot, &pager.reading, &error));
        pdb_arena_free(holder);
        last.profile_test = (struct pdb_profile_test){is_it, &pager.ids[pager.count - 1]};
        if (pager.count % 2)
            remove_both(&world, &last, false);
    } while (pager.reading.paused);
    assert_int_equal(pager.count, count);
}

struct sifter {
    struct pdb_listing listed;
    size_t taken;
};

static enum pdb_status hold_every_other(void *context, struct pdb_listing listing,
                                        struct pdb_error *err)
{
    struct sifter *sifter = context;
    (void)err;
    for (size_t i = 0; i < listing.count; i++) {
        listing.at[i].held = sifter->listed.count % 2;
        PDB_PUSH(arena, sifter->listed, listing.at[i]);
    }
    return PDB_OK;
}

static enum pdb_status take_unheld(void *context, struct pdb_stored stored, struct pdb_error *err)
{
    struct sifter *sifter = context;
    (void)err;
    assert_in_range(2 * sifter->taken, 0, sifter->listed.count - 1);
    assert_int_equal(pdb_id_compare(stored.id, sifter->listed.at[2 * sifter->taken++].id), 0);
    return PDB_OK;
}

static void a_sieve_is_shown_what_the_store_holds(void **state)
{
    struct world world = new_world(13);
    struct sifter sifter = {0};
    struct pdb_reading reading = {
        .take = take_unheld, .context = &sifter, .sieve = {hold_every_other, &sifter}, .most = 7};
    (void)state;
    write_some(&world, 30);
    struct pdb_arena *holder = pdb_arena_child(arena);
    struct pdb_snapshot *snapshot = begin(holder, &world);
    size_t count = world.profiles.count, calls = 0;
    do {
        assert_ok(snapshot->ops->read(arena, snapshot, &reading, &error));
        assert_int_equal(sifter.listed.count, PDB_MIN(7 * (calls + 1), count));
        calls++;
    } while (reading.paused);
    assert_int_equal(sifter.taken, (count + 1) / 2);
    for (size_t i = 0; i < count; i += 3)
        sifter.listed.at[i].id.bytes[0]++;
    assert_ok(snapshot->ops->holds(arena, snapshot, sifter.listed, &error));
    for (size_t i = 0; i < count; i++)
        assert_int_equal(sifter.listed.at[i].held, i % 3 != 0);
    pdb_arena_free(holder);
}

static enum pdb_status refuse_value(const void *unused, struct pdb_str value, bool *passed,
                                    struct pdb_error *err)
{
    (void)unused, (void)value;
    *passed = true;
    return pdb_fail(err, PDB_LIMIT, "refused");
}

static enum pdb_status refuse_profile(const void *unused, struct pdb_id id, int64_t time,
                                      bool *passed, struct pdb_error *err)
{
    (void)unused, (void)id;
    *passed = true;
    return time < START + PDB_DAY ? PDB_OK : pdb_fail(err, PDB_LIMIT, "refused");
}

static enum pdb_status refuse_stored(void *unused, struct pdb_stored stored, struct pdb_error *err)
{
    (void)unused, (void)stored;
    return pdb_fail(err, PDB_LIMIT, "refused");
}

static void a_callers_failure_ends_the_call(void **state)
{
    struct world world = new_world(14);
    (void)state;
    write_some(&world, 40);
    struct pdb_subset all = everything(&world), subsets[] = {all, all};
    PDB_PUSH(arena, subsets[0].sample_tests,
             (struct pdb_sample_test){PDB_STR("tenant"), refuse_value});
    subsets[1].profile_test.passes = refuse_profile;
    for (size_t i = 0; i < PDB_COUNT(subsets); i++) {
        struct pdb_arena *holder = pdb_arena_child(arena);
        struct pdb_snapshot *snapshot = begin(holder, &world);
        const struct pdb_store_ops *ops = snapshot->ops;
        struct pdb_reading reading = {&all, .take = refuse_stored};
        struct pdb_split days = {PDB_DAY};
        struct pdb_buckets buckets;
        struct pdb_removed removed;
        assert_int_equal(ops->buckets(arena, snapshot, &subsets[i], days, &buckets, &error),
                         PDB_LIMIT);
        assert_int_equal(ops->read(arena, snapshot, &reading, &error), PDB_LIMIT);
        pdb_arena_free(holder);
        assert_int_equal(ops->remove(arena, world.store, &subsets[i], false, &removed, &error),
                         PDB_LIMIT);
        assert_string_equal(error.message, "refused");
        assert_int_equal(removed.profiles, 0);
    }
    check_read(&world, NULL, 100);
}

/* One stack of one type. */
static struct profile *plain(const char *service, int64_t time, int64_t value)
{
    const struct pdb_type types[] = {{PDB_STR("mutex"), PDB_STR("delay"), PDB_STR("count")}, {{0}}};
    struct profile *profile = new_profile(types, START + time);
    set_label(&profile->file.labels, "service", service);
    add_sample(profile, &(struct pdb_frame){PDB_STR("main")}, 1, (struct pdb_labels){0},
               (int64_t[MOST_TYPES]){value});
    return profile;
}

static void a_bucket_tells_when_it_passes_64_bits(void **state)
{
    struct world world = new_world(15);
    int64_t half = INT64_MAX / 2;
    /* The first day just fits. The second has a small total, but no bound on the sums in it. */
    const int64_t values[] = {half, half, 1, 0, half, -half, half, -half};
    (void)state;
    for (size_t i = 0; i < PDB_COUNT(values); i++) {
        int64_t time = (int64_t)(i / 4) * PDB_DAY + (int64_t)i * PDB_SECOND;
        write_both(&world, (struct profile *[]){finish(plain("huge", time, values[i]))}, 1);
    }
    for (int round = 0; round < 2; round++, roll_up(&world, START + 30 * PDB_DAY)) {
        struct pdb_buckets days = all_buckets(&world, PDB_DAY);
        assert_int_equal(days.count, 2);
        for (size_t i = 0; i < days.count; i++) {
            assert_int_equal(days.at[i].profiles, 4);
            assert_int_equal(days.at[i].overflows, days.at[i].start > START);
        }
        assert_true(all_buckets(&world, PDB_LAST_TIME).at[0].overflows);
        struct pdb_subset first_day = everything(&world);
        struct pdb_arena *holder = pdb_arena_child(arena);
        struct pdb_snapshot *snapshot = begin(holder, &world);
        first_day.to = START + PDB_DAY;
        learn_bytes(&world, snapshot);
        struct model_picks picks =
            check_buckets(&world, snapshot, &first_day, (struct pdb_split){PDB_DAY});
        assert_int_equal(picks.at[0].pick.bucket->total, INT64_MAX);
        assert_int_equal(
            check_sum(&world, snapshot, &picks, (struct pdb_sum_request){.list_count = 1}), 1);
        pdb_arena_free(holder);
    }
}

/* With no label that names a process. Gives whether the store found it ambiguous. */
static bool write_snapshot(const struct world *world, const char *service, int64_t minute,
                           int64_t count, enum pdb_counting counting)
{
    struct profile *profile = plain(service, minute * PDB_MINUTE, count);
    profile->file.is_snapshot = true;
    profile->file.counting = counting;
    struct pdb_prepared *prepared = &finish(profile)->prepared;
    assert_ok(pdb_store_write(world->store, &prepared, 1, &error));
    return prepared->ambiguous;
}

/* Each minute's total, with ? if it is ambiguous, + if continued and b for a base. */
static const char *counts_of(const struct world *world, const char *service)
{
    struct pdb_buckets singles = all_buckets(world, 0);
    struct pdb_buf text = {.arena = arena};
    for (int64_t minute = 0; minute < 10; minute++)
        for (const struct pdb_bucket *at = singles.at; at != singles.at + singles.count; at++)
            if (at->first == START + minute * PDB_MINUTE &&
                pdb_str_is(at->stream->series->labels.at[0].value, service))
                pdb_buf_printf(&text, "%d%s%s%s ", (int)at->total, at->ambiguous ? "?" : "",
                               at->continued ? "+" : "", at->base ? "b" : "");
    return pdb_buf_view(&text).ptr;
}

static void snapshots_of_no_named_process_count_as_the_evidence_says(void **state)
{
    struct world world = new_world(16);
    (void)state;
    assert_false(write_snapshot(&world, "told", 1, 10, PDB_UNTOLD));
    assert_string_equal(counts_of(&world, "told"), "10 ");
    assert_true(write_snapshot(&world, "told", 2, 13, PDB_UNTOLD));
    assert_string_equal(counts_of(&world, "told"), "10? 13? ");
    assert_true(all_buckets(&world, PDB_DAY).at[0].ambiguous);
    assert_false(write_snapshot(&world, "told", 2, 13, PDB_ONE_PROCESS));
    assert_string_equal(counts_of(&world, "told"), "0+b 3+ ");
    assert_false(write_snapshot(&world, "told", 0, 4, PDB_UNTOLD));
    assert_string_equal(counts_of(&world, "told"), "0+b 6+ 3+ ");

    write_snapshot(&world, "runs", 0, 10, PDB_SEPARATE_RUNS);
    write_snapshot(&world, "runs", 1, 13, PDB_SEPARATE_RUNS);
    assert_string_equal(counts_of(&world, "runs"), "10 13 ");
    write_snapshot(&world, "falls", 0, 13, PDB_UNTOLD);
    write_snapshot(&world, "falls", 1, 10, PDB_UNTOLD);
    assert_string_equal(counts_of(&world, "falls"), "13 10 ");
    for (int64_t minute = 0; minute < 9; minute++)
        write_snapshot(&world, "climbs", minute, 10 + 2 * minute, PDB_UNTOLD);
    assert_string_equal(counts_of(&world, "climbs"), "0+b 2+ 2+ 2+ 2+ 2+ 2+ 2+ 2+ ");
}

static void ids_are_those_of_the_first_release(void **state)
{
    struct world world = new_world(17);
    (void)state;
    for (size_t i = 0; i < GOLDEN_PROFILES; i++) {
        const char *id;
        struct profile *profile = finish(golden_profile(i, &id));
        assert_str(pdb_id_text(arena, profile->prepared.id), id);
        write_both(&world, &profile, 1);
    }
    check_read(&world, NULL, 100);
}

static struct pdb_symbol_table symbols_of(const struct world *world, const char *id, size_t *builds)
{
    struct pdb_arena *holder = pdb_arena_child(arena);
    struct pdb_snapshot *snapshot = begin(holder, world);
    struct pdb_symbol_table table;
    struct pdb_strs ids;
    assert_ok(snapshot->ops->symbols(arena, snapshot, pdb_str_of(id), &table, &error));
    assert_ok(snapshot->ops->builds(arena, snapshot, &ids, &error));
    pdb_arena_free(holder);
    *builds = ids.count;
    return table;
}

static bool set_symbols(const struct world *world, const struct pdb_symbol_table *table)
{
    bool changed;
    assert_ok(
        world->store->ops->set_symbols(world->store, PDB_STR("ab12"), table, &changed, &error));
    return changed;
}

static void a_build_keeps_the_best_of_its_symbols(void **state)
{
    struct world world = new_world(18);
    struct pdb_symbol_block block = {0x1000, 1, {pdb_alloc(arena, 50000, 1), 50000}};
    struct pdb_symbol_table debug = {PDB_STR("ab12"), PDB_STR("debug"), PDB_LINES, true,
                                     .blocks = {&block, 1}};
    struct pdb_symbol_table bare = {PDB_STR("ab12"), PDB_STR("bare"),
                                    .segments = {&(struct pdb_segment){1, 2, 3}, 1}};
    size_t builds;
    (void)state;
    assert_true(set_symbols(&world, &debug));
    assert_true(set_symbols(&world, &bare));
    assert_false(set_symbols(&world, &debug));
    open_store(&world, PDB_OPEN_WRITE);
    struct pdb_symbol_table both = symbols_of(&world, "AB1200", &builds);
    assert_int_equal(builds, 1);
    assert_int_equal(both.detail, PDB_LINES);
    assert_true(pdb_str_equal(both.blocks.at[0].packed, block.packed));
    assert_int_equal(pdb_address_at(&both.segments, 3), 4);
    assert_int_equal(symbols_of(&world, "ab13", &builds).build_id.len, 0);

    assert_true(set_symbols(&world, NULL));
    assert_false(set_symbols(&world, NULL));
    assert_int_equal(symbols_of(&world, "ab12", &builds).build_id.len, 0);
    assert_int_equal(builds, 0);
}

static void set_note(const struct world *world, struct pdb_str key, struct pdb_str value)
{
    assert_ok(world->store->ops->set_note(world->store, (struct pdb_note){key, value}, &error));
}

static struct pdb_notes notes_of(const struct world *world)
{
    struct pdb_arena *holder = pdb_arena_child(arena);
    struct pdb_snapshot *snapshot = begin(holder, world);
    struct pdb_notes notes;
    assert_ok(snapshot->ops->notes(arena, snapshot, &notes, &error));
    pdb_arena_free(holder);
    return notes;
}

static void the_last_note_under_a_key_is_kept(void **state)
{
    struct world world = new_world(19);
    struct pdb_str odd = PDB_STR("a\0'\\\n\xff"), large = pdb_format(arena, "%9000d", 1);
    const struct pdb_note kept[] = {
        {PDB_STR("a"), PDB_STR("short")}, {odd, odd}, {pdb_format(arena, "b%600d", 2), large}};
    (void)state;
    set_note(&world, kept[2].key, large);
    set_note(&world, PDB_STR("a"), large);
    set_note(&world, PDB_STR("gone"), odd);
    set_note(&world, odd, odd);
    set_note(&world, PDB_STR("a"), PDB_STR("short"));
    set_note(&world, PDB_STR("gone"), PDB_STR(""));
    set_note(&world, PDB_STR("never there"), PDB_STR(""));
    open_store(&world, PDB_OPEN_WRITE);
    struct pdb_notes notes = notes_of(&world);
    assert_int_equal(notes.count, PDB_COUNT(kept));
    for (size_t i = 0; i < PDB_COUNT(kept); i++) {
        assert_true(pdb_str_equal(notes.at[i].key, kept[i].key));
        assert_true(pdb_str_equal(notes.at[i].value, kept[i].value));
        set_note(&world, kept[i].key, PDB_STR(""));
    }
    assert_int_equal(notes_of(&world).count, 0);
}

int main(int count, char **words)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(answers_agree_with_the_model),
        STORE_TEST(a_snapshot_sees_no_later_change),
        STORE_TEST(a_failed_write_stores_nothing),
        STORE_TEST(reading_goes_on_from_a_profile_that_has_gone),
        STORE_TEST(a_sieve_is_shown_what_the_store_holds),
        STORE_TEST(a_callers_failure_ends_the_call),
        STORE_TEST(a_bucket_tells_when_it_passes_64_bits),
        STORE_TEST(snapshots_of_no_named_process_count_as_the_evidence_says),
        STORE_TEST(ids_are_those_of_the_first_release),
        STORE_TEST(a_build_keeps_the_best_of_its_symbols),
        STORE_TEST(the_last_note_under_a_key_is_kept),
    };
    cmocka_set_test_filter(count > 1 ? words[1] : "*");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
