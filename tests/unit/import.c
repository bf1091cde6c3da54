/* What the command-line tests cannot reach: stopping, and memory that runs out at any point. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "db/ingest/import.h"
#include "db/open.h"
#include "tests/support/unit.h"

struct trial {
    struct pdb_arena *arena;
    const char *folder;
    struct pdb_stop stop;
    bool stop_at_once;
    struct pdb_store *store;
    size_t outcomes[PDB_IMPORT_OUTCOMES];
};

static const char *folder_of_profiles(size_t count)
{
    const char *folder = temporary_folder();
    for (size_t i = 0; i < count; i++) {
        FILE *file = fopen(pdb_format(arena, "%s/%zu", folder, i).ptr, "w");
        assert_non_null(file);
        fprintf(file, "main;f %zu\n", i + 1);
        fclose(file);
    }
    return folder;
}

static void count_event(void *context, const struct pdb_import_event *event)
{
    struct trial *trial = context;
    trial->outcomes[event->outcome]++;
    if (event->outcome == PDB_IMPORT_FAILED)
        assert_int_equal(event->error->status, PDB_NO_MEMORY);
    if (trial->stop_at_once)
        atomic_store(&trial->stop.cancelled, true);
}

static enum pdb_status write_batch(void *trial, struct pdb_prepared *const *profiles, size_t count,
                                   struct pdb_error *err)
{
    return pdb_store_write(((struct trial *)trial)->store, profiles, count, err);
}

static enum pdb_status import_into(struct trial *trial, struct pdb_store *store,
                                   struct pdb_error *err)
{
    struct pdb_import_options options = {.time = PDB_NO_TIME,
                                         .path_labels = "{name}",
                                         .stop = &trial->stop,
                                         .write = store ? write_batch : NULL,
                                         .report = count_event,
                                         .context = trial};
    trial->store = store;
    return pdb_import(trial->arena, &trial->folder, 1, &options, err);
}

static enum pdb_status dry_run(void *trial, struct pdb_error *err)
{
    return import_into(trial, NULL, err);
}

static void a_stop_reports_exactly_what_was_committed(void **state)
{
    (void)state;
    enum { FILES = 1100 }; /* more than one batch */
    struct pdb_store *store;
    struct trial stopped = {arena, folder_of_profiles(FILES), .stop_at_once = true};
    struct trial resumed = {arena, stopped.folder};
    assert_ok(pdb_store_open(arena, temporary_folder(), PDB_OPEN_CREATE, &store, &error));
    assert_int_equal(import_into(&stopped, store, &error), PDB_STOPPED);
    size_t stored = stopped.outcomes[PDB_IMPORT_STORED];
    assert_in_range(stored, 1, FILES - 1);

    assert_ok(import_into(&resumed, store, &error));
    assert_int_equal(resumed.outcomes[PDB_IMPORT_DUPLICATE], stored);
    assert_int_equal(resumed.outcomes[PDB_IMPORT_STORED], FILES - stored);
}

static int lowest_free_descriptor(void)
{
    int fd = open("/dev/null", O_RDONLY);
    close(fd);
    return fd;
}

static void no_file_is_lost_or_left_open_when_memory_runs_out(void **state)
{
    (void)state;
    enum { FILES = 3 };
    const char *folder = folder_of_profiles(FILES);
    int free_descriptor = lowest_free_descriptor();
    for (long nth = 1, unused = 0; !unused; nth++) {
        struct trial trial = {pdb_arena_child(arena), folder};
        pdb_arena_fail_at(nth);
        enum pdb_status status = pdb_guard(dry_run, &trial, &error);
        unused = pdb_arena_fail_at(0);
        pdb_arena_free(trial.arena);
        /* A file that met the one failure is read again. */
        if (status == PDB_OK)
            assert_int_equal(trial.outcomes[PDB_IMPORT_STORED], FILES);
        else
            assert_int_equal(status, PDB_NO_MEMORY);
        assert_int_equal(lowest_free_descriptor(), free_descriptor);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_stop_reports_exactly_what_was_committed),
        TEST(no_file_is_lost_or_left_open_when_memory_runs_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
