/* Removal against a model, the size of the file over time, and what verify notices. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "db/lmdb/kv/env.h"
#include "db/open.h"
#include "tests/support/numbered.h"
#include "tests/support/profiles.h"
#include "tests/support/unit.h"

#define START (20000 * PDB_DAY)
#define LMDB(store) ((struct pdb_lmdb *)(store))
#define LATER (30000 * PDB_DAY)

/* These tests commit thousands of times, and none of them cuts the power. */
static struct pdb_store *open_unsynced(struct pdb_arena *holder, const char *folder)
{
    struct pdb_store *store;
    assert_ok(pdb_store_open(holder, folder, PDB_OPEN_CREATE, &store, &error));
    assert_int_equal(mdb_env_set_flags(LMDB(store)->env, MDB_NOSYNC, 1), 0);
    return store;
}

static size_t expire(struct pdb_store *store, struct pdb_retention retention, int64_t now)
{
    struct pdb_expired expired;
    assert_ok(store->upkeep->expire(arena, store, retention, now, NULL, &expired, &error));
    return expired.by_age + expired.by_size;
}

static void random_changes_agree_with_a_model(void **state)
{
    (void)state;
    enum { NUMBERS = 200, STEPS = 600 };
    struct pdb_store *store = open_unsynced(arena, temporary_folder());
    struct pdb_id ids[NUMBERS] = {0};
    int64_t times[NUMBERS] = {0}; /* 0 if it is not stored */
    uint64_t seed = 1;
    for (int step = 0; step < STEPS; step++) {
        size_t n = 1 + random_below(&seed, NUMBERS - 1), action = random_below(&seed, 100), gone;
        int64_t time = START + (int64_t)random_below(&seed, 4) * 20 * PDB_DAY +
                       (int64_t)random_below(&seed, 25) * PDB_MINUTE;
        if (action < 70 && !times[n]) {
            ids[n] = store_numbered(store, (int64_t)n, times[n] = time);
        } else if (action < 88) {
            gone = delete_by_id(store, ids[n]);
            assert_int_equal(gone, times[n] != 0);
            times[n] = 0;
        } else if (action < 99) {
            assert_ok(store->upkeep->roll_up(store, LATER, NULL, &error));
        } else {
            expire(store, (struct pdb_retention){.age = LATER - time}, LATER);
            for (size_t i = 0; i < NUMBERS; i++)
                times[i] = times[i] < time ? 0 : times[i];
        }
        int64_t total = 0;
        for (int64_t i = 0; i < NUMBERS; i++)
            total += times[i] ? i : 0;
        if (step % 10 == 0)
            assert_int_equal(verified_total(store), total);
    }
}

static void expiry_goes_oldest_first_through_several_batches(void **state)
{
    (void)state;
    enum { COUNT = 2400, KEPT = 100 };
    struct pdb_store *store = open_unsynced(arena, temporary_folder());
    for (int64_t n = COUNT; n > 0; n--)
        store_numbered(store, n, START + n * PDB_MINUTE);
    int64_t now = START + COUNT * PDB_MINUTE;
    assert_int_equal(expire(store, (struct pdb_retention){(KEPT - 1) * PDB_MINUTE}, now),
                     COUNT - KEPT);
    assert_int_equal(verified_total(store), (2 * COUNT - KEPT + 1) * KEPT / 2);
}

/* Gives the size of the file after each half. Every profile brings a new series and new symbols. */
static void ingest_steadily(struct pdb_retention retention, size_t sizes[2])
{
    enum { HALF = 1200 };
    struct pdb_store *store = open_unsynced(arena, temporary_folder());
    for (int64_t n = 1; n <= 2 * HALF; n++) {
        int64_t now = START + n / 12 * PDB_DAY + n % 12 * PDB_MINUTE;
        store_numbered(store, n, now);
        if (n % 12 == 11) {
            expire(store, retention, now);
            assert_ok(store->upkeep->roll_up(store, now + PDB_DAY, NULL, &error));
        }
        sizes[n > HALF] = pdb_env_file_size(LMDB(store));
    }
    assert_true(verified_total(store) > 0);
}

static void under_steady_ingest_the_file_stops_growing(void **state)
{
    (void)state;
    size_t sizes[2];
    ingest_steadily((struct pdb_retention){.age = 30 * PDB_DAY}, sizes);
    assert_in_range(sizes[1], sizes[0], sizes[0] + sizes[0] / 10);
    ingest_steadily((struct pdb_retention){.size = 1 << 20}, sizes);
    assert_in_range(sizes[1], 1 << 19, 1 << 20);
}

static void a_killed_reader_pins_no_space(void **state)
{
    (void)state;
    const char *folder = temporary_folder();
    int go[2];
    char byte = 0;
    assert_int_equal(pipe(go), 0);
    pid_t reader = fork();
    if (reader == 0) {
        struct pdb_store *store;
        struct pdb_snapshot *snapshot;
        close(go[1]);
        if (read(go[0], &byte, 1) == 1 &&
            pdb_store_open(arena, folder, PDB_OPEN_READ, &store, &error) == PDB_OK &&
            pdb_snapshot(arena, store, &snapshot, &error) == PDB_OK)
            raise(SIGKILL);
        _exit(1);
    }
    struct pdb_store *store = open_unsynced(arena, folder);
    int status;
    assert_int_equal(write(go[1], &byte, 1), 1);
    assert_int_equal(waitpid(reader, &status, 0), reader);
    assert_true(WIFSIGNALED(status));
    for (int64_t n = 1; n < 100; n++) { /* each writes over 40 KB of pages */
        struct pdb_id id = store_numbered(store, n, START);
        delete_by_id(store, id);
    }
    assert_in_range(pdb_env_file_size(LMDB(store)), 0, 500000);
}

static void a_handle_goes_on_after_compacting(void **state)
{
    (void)state;
    const char *folder = temporary_folder();
    struct pdb_arena *holder = pdb_arena_child(arena);
    struct pdb_store *store = open_unsynced(holder, folder);
    struct pdb_copied copied;
    for (int64_t n = 1; n <= 100; n++)
        store_numbered(store, n, START);
    pdb_arena_free(holder);
    assert_ok(pdb_store_open(arena, folder, PDB_OPEN_ALONE, &store, &error));
    assert_ok(store->upkeep->compact(arena, store, &copied, &error));
    assert_true(copied.bytes_after < copied.bytes_before);
    store_numbered(store, 101, START);
    assert_int_equal(verified_total(store), 101 * 102 / 2);
}

/* Mistakes that a writer could make: every checksum holds. */
struct mistake {
    enum { DROP_FIRST, ADD_STRAY, SWAP_VALUES } kind;
    enum pdb_table table;
    const char *words;
};

static enum pdb_status make_mistake(struct pdb_arena *scratch, struct pdb_txn *txn, void *context,
                                    struct pdb_error *err)
{
    const struct mistake *mistake = context;
    struct pdb_records records = {0};
    struct pdb_key all = {0};
    PDB_TRY(pdb_range(scratch, txn, mistake->table, all, all, &records, err));
    struct pdb_key first = pdb_key_from(records.at[0].key), next = pdb_key_from(records.at[1].key);
    struct pdb_str values[] = {pdb_str_copy(scratch, records.at[0].value),
                               pdb_str_copy(scratch, records.at[1].value)};
    if (mistake->kind == DROP_FIRST)
        return pdb_delete(txn, mistake->table, first, err);
    if (mistake->kind == ADD_STRAY) {
        first.bytes[0] ^= 0x40;
        return pdb_put(txn, mistake->table, first, values[0], err);
    }
    PDB_TRY(pdb_put(txn, mistake->table, first, values[1], err));
    return pdb_put(txn, mistake->table, next, values[0], err);
}

static void verify_notices_tables_that_disagree(void **state)
{
    (void)state;
    struct mistake mistakes[] = {
        {DROP_FIRST, PDB_TABLE_SERIES, "'series' is missing"},
        {DROP_FIRST, PDB_TABLE_POSTINGS, "'postings' is missing"},
        {DROP_FIRST, PDB_TABLE_PROFILES, "has no profiles"},
        {DROP_FIRST, PDB_TABLE_IDS, "'ids' is missing"},
        {DROP_FIRST, PDB_TABLE_PARTITIONS, "a tree that is missing"},
        {DROP_FIRST, PDB_TABLE_DAYS, "'days' is missing"},
        {DROP_FIRST, PDB_TABLE_NODES, "'nodes' is missing"},
        {DROP_FIRST, PDB_TABLE_SYMBOLS, "'symbols' is missing"},
        {DROP_FIRST, PDB_TABLE_HEADS, "'heads' is missing"},
        {DROP_FIRST, PDB_TABLE_BODIES, "'bodies' is missing"},
        {DROP_FIRST, PDB_TABLE_ROLL_UPS, "belong to nothing"},
        {ADD_STRAY, PDB_TABLE_POSTINGS, "belong to nothing"},
        {ADD_STRAY, PDB_TABLE_IDS, "belong to nothing"},
        {ADD_STRAY, PDB_TABLE_NODES, "belong to nothing"},
        {ADD_STRAY, PDB_TABLE_SYMBOLS, "belong to nothing"},
        {ADD_STRAY, PDB_TABLE_BODIES, "belong to nothing"},
        {SWAP_VALUES, PDB_TABLE_IDS, "its id leads elsewhere"},
        {SWAP_VALUES, PDB_TABLE_DAYS, "another tree"},
        {SWAP_VALUES, PDB_TABLE_ROLL_UPS, "not the sum of its profiles"},
    };
    for (size_t i = 0; i < PDB_COUNT(mistakes); i++) {
        struct pdb_store *store = open_unsynced(arena, temporary_folder());
        struct pdb_verified verified;
        for (int64_t n = 1; n <= 8; n++) /* two quarters of one service */
            store_numbered(store, 3 * n, START + n % 2 * 15 * PDB_MINUTE);
        store_numbered(store, 1, START + PDB_DAY);
        assert_ok(store->upkeep->roll_up(store, LATER, NULL, &error));
        assert_int_equal(verified_total(store), 109);
        assert_ok(pdb_txn_write(LMDB(store), make_mistake, &mistakes[i], &error));
        assert_ok(store->upkeep->verify(arena, store, &verified, &error));
        assert_contains(verified.damage.count ? verified.damage.at[0].ptr : "", mistakes[i].words);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_killed_reader_pins_no_space),
        TEST(random_changes_agree_with_a_model),
        TEST(expiry_goes_oldest_first_through_several_batches),
        TEST(under_steady_ingest_the_file_stops_growing),
        TEST(a_handle_goes_on_after_compacting),
        TEST(verify_notices_tables_that_disagree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
