/* The Nth allocation fails: for every N under `make torture`, otherwise for a seeded sample. */
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "db/ingest/export.h"
#include "db/ingest/import.h"
#include "db/open.h"
#include "grammar/parse.h"
#include "query/engine.h"
#include "query/render/render.h"
#include "tests/support/numbered.h"
#include "tests/support/unit.h"

enum { STORED = 24, STORED_TOTAL = STORED * (STORED + 1) / 2, QUICK_TRIALS = 25 };

#define START (20000 * PDB_DAY)
#define SHOP "examples/shop/"

struct trial {
    struct pdb_arena *arena; /* ends with the attempt */
    struct pdb_store *store;
    const char *folder; /* for output */
    struct pdb_error file_error;
    struct pdb_str answer;
};

struct operation {
    const char *name;
    enum pdb_status (*run)(void *trial, struct pdb_error *err);
    void (*undo)(struct trial *trial);
};

static void note_file(void *context, const struct pdb_import_event *event)
{
    struct trial *trial = context;
    if (event->error)
        trial->file_error = *event->error;
}

static enum pdb_status write_batch(void *trial, struct pdb_prepared *const *profiles, size_t count,
                                   struct pdb_error *err)
{
    return pdb_store_write(((struct trial *)trial)->store, profiles, count, err);
}

static enum pdb_status run_ingest(void *context, struct pdb_error *err)
{
    static const char *const paths[] = {SHOP "base/01.pb.gz", SHOP "base/02.pb.gz",
                                        SHOP "base/03.pb.gz", SHOP "base/04.pb.gz"};
    struct trial *trial = context;
    struct pdb_import_options options = {
        .time = 1, .write = write_batch, .report = note_file, .context = trial};
    trial->file_error.status = PDB_OK;
    PDB_TRY(pdb_import(trial->arena, paths, PDB_COUNT(paths), &options, err));
    PDB_TRY(trial->store->upkeep->roll_up(trial->store, pdb_now(), NULL, err));
    *err = trial->file_error;
    return err->status;
}

static void undo_ingest(struct trial *trial)
{
    assert_ok(trial->store->upkeep->expire(arena, trial->store, (struct pdb_retention){PDB_DAY},
                                           START, NULL, &(struct pdb_expired){0}, &error));
}

/* The first answer is kept, and every later one must equal it. */
static enum pdb_status run_statement(struct trial *trial, const char *text, struct pdb_error *err)
{
    struct pdb_engine engine = {trial->store,
                                pdb_files_new(trial->arena, &(struct pdb_read_options){0})};
    struct pdb_script script = {0};
    struct pdb_result result;
    struct pdb_buf out = {.arena = trial->arena};
    PDB_TRY(pdb_parse_script(trial->arena, &(struct pdb_scope){.arena = trial->arena},
                             &(struct pdb_source){.text = pdb_str_of(text)}, &script, err));
    PDB_TRY(pdb_run(trial->arena, &engine, script.at, &result, err));
    PDB_TRY(pdb_renderer_named(PDB_STR("json"))
                ->render(&result, &(struct pdb_render_options){0}, &out, err));
    if (!trial->answer.ptr)
        trial->answer = pdb_str_copy(arena, pdb_buf_view(&out));
    if (!pdb_str_equal(trial->answer, pdb_buf_view(&out)))
        return pdb_fail(err, PDB_CORRUPT, "a wrong answer: %s", out.ptr);
    return PDB_OK;
}

static enum pdb_status run_diff(void *trial, struct pdb_error *err)
{
    return run_statement(trial, "diff {run<=12} vs {run>12} | force | ignore \"^x+\"", err);
}

static enum pdb_status run_diff_of_files(void *trial, struct pdb_error *err)
{
    return run_statement(trial, "diff \"" SHOP "base\" vs \"" SHOP "slower\"", err);
}

static enum pdb_status run_delete(void *context, struct pdb_error *err)
{
    struct trial *trial = context;
    return delete_where(trial->arena, trial->store, "{}", &(size_t){0}, err);
}

static void fill(struct trial *trial)
{
    for (int64_t n = 1; n <= STORED; n++)
        store_numbered(trial->store, n, START + n * PDB_MINUTE / 2);
    assert_ok(trial->store->upkeep->roll_up(trial->store, START + PDB_DAY, NULL, &error));
}

static void undo_delete(struct trial *trial)
{
    int64_t total = verified_total(trial->store);
    assert_true(total == 0 || total == STORED_TOTAL);
    if (!total)
        fill(trial);
}

static enum pdb_status run_backup(void *context, struct pdb_error *err)
{
    struct trial *trial = context;
    return trial->store->upkeep->backup(trial->arena, trial->store, trial->folder,
                                        &(struct pdb_copied){0}, err);
}

static void undo_backup(struct trial *trial)
{
    unlink(pdb_format(arena, "%s/data.mdb", trial->folder).ptr);
}

static enum pdb_status drop_files(struct pdb_export *export, const struct pdb_exported *files,
                                  size_t count, struct pdb_error *err)
{
    (void)export, (void)files, (void)count, (void)err;
    return PDB_OK;
}

static enum pdb_status run_export(void *context, struct pdb_error *err)
{
    struct trial *trial = context;
    struct pdb_export export = {.take = drop_files};
    PDB_TRY(pdb_export(trial->arena, trial->store, NULL, &export, err));
    return export.done == STORED && !export.damage.count
               ? PDB_OK
               : pdb_fail(err, PDB_CORRUPT, "some were left out");
}

static size_t open_descriptors(void)
{
    DIR *listing = opendir("/proc/self/fd");
    size_t count = 0;
    assert_non_null(listing);
    while (readdir(listing))
        count++;
    closedir(listing);
    return count;
}

/* Gives how many allocations were still to come before the `nth`. */
static long attempt(const struct operation *operation, struct trial *trial, long nth)
{
    size_t descriptors = open_descriptors();
    trial->arena = pdb_arena_child(arena);
    pdb_arena_fail_at(nth);
    enum pdb_status status = pdb_guard(operation->run, trial, &error);
    long unused = pdb_arena_fail_at(0);
    pdb_arena_free(trial->arena);
    /* A file that could not be read fails the statement that names it. */
    if (status != PDB_OK && (unused || !strstr(error.message, "out of memory")))
        fail_msg("%s, allocation %ld: %s", operation->name, nth, error.message);
    assert_int_equal(open_descriptors(), descriptors);
    if (operation->undo)
        operation->undo(trial);
    assert_int_equal(verified_total(trial->store), STORED_TOTAL);
    return unused;
}

static void any_allocation_may_fail(void **state)
{
    (void)state;
    static const struct operation operations[] = {
        {"ingest", run_ingest, undo_ingest},  {"diff", run_diff},
        {"diff of files", run_diff_of_files}, {"delete", run_delete, undo_delete},
        {"backup", run_backup, undo_backup},  {"export", run_export},
    };
    bool every = getenv("TORTURE");
    uint64_t seed = 1;
    for (size_t i = 0; i < PDB_COUNT(operations); i++) {
        struct trial trial = {.folder = temporary_folder()};
        assert_ok(pdb_store_open(arena, temporary_folder(), PDB_OPEN_CREATE, &trial.store, &error));
        fill(&trial);
        long count = INT32_MAX - attempt(&operations[i], &trial, INT32_MAX), nth = 1;
        while (!attempt(&operations[i], &trial, nth))
            nth +=
                every ? 1 : 1 + (long)random_below(&seed, 2 * (uint64_t)count / QUICK_TRIALS + 1);
        if (every)
            print_message("%s: %ld allocations failed in turn\n", operations[i].name, nth - 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(any_allocation_may_fail)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
