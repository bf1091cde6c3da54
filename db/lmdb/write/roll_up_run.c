/* Builds the roll-ups that are pending. They are summed on all cores, while others write. */
#include "db/base/order.h"
#include "db/base/parallel.h"
#include "db/lmdb/kv/env.h"
#include "db/lmdb/tables/blob.h"
#include "db/lmdb/tables/entry.h"
#include "db/lmdb/tables/series.h"
#include "db/lmdb/write/roll_up_build.h"
#include "db/lmdb/write/write.h"

/* Profiles arrive a little after they start. */
#define GRACE (2 * PDB_MINUTE)

enum {
    SUMS_PER_COMMIT = 32,
    JOBS_PER_COMMIT = 4096,
    LONG_RUN = 64, /* profiles */
    /* A window is summed again once it has grown by over one part in this many. Loading a fleet
     * pod by pod would otherwise cost the square of its size. */
    GROWTH = 8,
};

struct job {
    struct pdb_window window;
    struct pdb_str mark;          /* when it was planned; if that has changed, the job is stale */
    struct pdb_series_ids series; /* those with profiles in it; none if it is not worth summing */
    struct pdb_rolled rolled;
};

struct jobs {
    struct job *at;
    size_t count, capacity;
};

struct run {
    struct pdb_lmdb *store;
    struct pdb_arena *arena, *batch_arena;
    const struct pdb_stop *stop;
    int64_t now;
    int64_t busy_time; /* its windows are left for later; or PDB_NO_TIME */
    struct pdb_txn *snapshot;
    struct job *jobs;
    size_t count;
};

static enum pdb_status is_current(struct pdb_txn *txn, const struct job *job, bool *current,
                                  struct pdb_error *err)
{
    struct pdb_str mark;
    PDB_TRY(pdb_lookup(txn, PDB_TABLE_PENDING, pdb_window_key(job->window), &mark, err));
    *current = mark.ptr && pdb_str_equal(mark, job->mark);
    return PDB_OK;
}

static enum pdb_status build_job(void *context, size_t index, size_t worker, struct pdb_error *err)
{
    struct run *run = context;
    struct job *job = &run->jobs[index];
    struct pdb_entries entries = {0};
    bool current;
    (void)worker;
    if (!job->series.count)
        return PDB_OK;
    PDB_TRY(pdb_stop_check(run->stop, err));
    PDB_TRY(is_current(run->snapshot, job, &current, err));
    if (!current)
        return PDB_OK;
    struct pdb_arena *arena = pdb_arena_child(run->batch_arena), *scratch = pdb_arena_child(arena);
    PDB_TRY(pdb_window_profiles(scratch, run->snapshot, job->window, &job->series, &entries, err));
    PDB_TRY(
        pdb_roll_up_build(arena, run->snapshot, job->window.level, &entries, &job->rolled, err));
    pdb_arena_free(scratch);
    return PDB_OK;
}

static enum pdb_status store_jobs(struct pdb_arena *arena, struct pdb_txn *txn, void *context,
                                  struct pdb_error *err)
{
    const struct run *run = context;
    for (const struct job *job = run->jobs; job < run->jobs + run->count; job++) {
        const struct pdb_rolled *rolled = &job->rolled;
        struct pdb_roll_up roll_up = {rolled->profiles};
        bool current;
        PDB_TRY(is_current(txn, job, &current, err));
        if (!current)
            continue;
        PDB_TRY(pdb_delete(txn, PDB_TABLE_PENDING, pdb_window_key(job->window), err));
        if (!rolled->profiles)
            continue;
        PDB_TRY(
            pdb_blob_write(txn, rolled->partition, rolled->head, rolled->body, &roll_up.blob, err));
        PDB_TRY(pdb_roll_up_put(arena, txn, job->window, &roll_up, err));
    }
    return PDB_OK;
}

static enum pdb_status run_batch(struct run *run, struct pdb_error *err)
{
    run->batch_arena = pdb_arena_child(run->arena);
    struct pdb_arena *reading = pdb_arena_child(run->batch_arena);
    PDB_TRY(pdb_txn_read(reading, run->store, &run->snapshot, err));
    PDB_TRY(pdb_parallel(run->count, build_job, run, err));
    pdb_arena_free(reading);
    PDB_TRY(pdb_txn_write(run->store, store_jobs, run, err));
    pdb_arena_free(run->batch_arena);
    return PDB_OK;
}

/* The jobs are of one owner and day, in order of time. Series may come and go, so each is
 * looked at again only once its next profile is due. */
static enum pdb_status find_series(const struct run *run, struct job *jobs, size_t count,
                                   struct pdb_error *err)
{
    struct pdb_arena *scratch = pdb_arena_child(run->arena);
    struct pdb_series_ids ids = {0};
    PDB_TRY(pdb_window_series(scratch, run->snapshot, jobs->window, &ids, err));
    int64_t *due = PDB_ARRAY(scratch, int64_t, ids.count);
    for (struct job *job = jobs; job < jobs + count; job++) {
        int64_t start = job->window.start, end = start + pdb_window_width(job->window.level);
        size_t profiles = 0, found;
        PDB_TRY(pdb_stop_check(run->stop, err));
        for (size_t i = 0; i < ids.count; i++) {
            if (due[i] >= end)
                continue;
            PDB_TRY(pdb_count_profiles(scratch, run->snapshot, ids.at[i], start, end, &found, err));
            PDB_TRY(pdb_next_profile(run->snapshot, ids.at[i], end, &due[i], err));
            if (found)
                PDB_PUSH(run->arena, job->series, ids.at[i]);
            profiles += found;
        }
        struct pdb_roll_up old;
        PDB_TRY(pdb_roll_up_find(run->snapshot, job->window, &old, err));
        if (profiles < pdb_window_least_profiles(job->window.level) ||
            (job->window.level > PDB_BY_HOUR && profiles > PDB_MOST_ROLLED) ||
            profiles <= old.profiles + old.profiles / GROWTH)
            job->series.count = 0;
    }
    pdb_arena_free(scratch);
    return PDB_OK;
}

/* Minutes wait as long as their quarter does, which spares a commit for each. */
static bool is_busy(const struct run *run, struct pdb_window window)
{
    int64_t width = pdb_window_width(PDB_MAX(window.level, 1));
    int64_t start = pdb_time_floor(window.start, width);
    return run->busy_time >= start && run->busy_time < start + width;
}

static uint64_t owner_of(const void *job)
{
    return ((const struct job *)job)->window.owner;
}

static enum pdb_status plan_level(struct run *run, unsigned level, struct jobs *jobs,
                                  struct pdb_error *err)
{
    struct pdb_arena *reading = pdb_arena_child(run->arena);
    struct pdb_records pending = {0};
    int64_t latest = PDB_MAX(run->now - GRACE - pdb_window_width(level), 0);
    struct pdb_key first = pdb_key_of(level, 1), last = pdb_key_with(first, (uint64_t)latest, 8);
    PDB_TRY(pdb_txn_read(reading, run->store, &run->snapshot, err));
    PDB_TRY(pdb_range(reading, run->snapshot, PDB_TABLE_PENDING, first, last, &pending, err));
    for (size_t i = 0; i < pending.count; i++) {
        struct pdb_window window = pdb_window_from_key(pending.at[i].key);
        if (!is_busy(run, window))
            PDB_PUSH(run->arena, *jobs,
                     (struct job){window, pdb_str_copy(run->arena, pending.at[i].value)});
    }
    pdb_sort_by(reading, jobs->at, jobs->count, sizeof *jobs->at, owner_of);
    for (size_t at = 0, end = 0; at < jobs->count; at = end) {
        struct pdb_window window = jobs->at[at].window;
        while (end < jobs->count && jobs->at[end].window.owner == window.owner &&
               jobs->at[end].window.start / PDB_DAY == window.start / PDB_DAY)
            end++;
        PDB_TRY(find_series(run, jobs->at + at, end - at, err));
    }
    pdb_arena_free(reading);
    return PDB_OK;
}

static enum pdb_status run_level(struct run *run, unsigned level, struct pdb_error *err)
{
    struct jobs jobs = {0};
    PDB_TRY(plan_level(run, level, &jobs, err));
    for (size_t done = 0; done < jobs.count; done += run->count) {
        size_t most = PDB_MIN(jobs.count - done, JOBS_PER_COMMIT), sums = 0;
        run->jobs = jobs.at + done;
        for (run->count = 0; run->count < most && sums < SUMS_PER_COMMIT; run->count++)
            sums += run->jobs[run->count].series.count > 0;
        PDB_TRY(run_batch(run, err));
    }
    pdb_arena_reset(run->arena);
    return PDB_OK;
}

static enum pdb_status run_levels(void *context, struct pdb_error *err)
{
    struct run *run = context;
    run->arena = pdb_arena_child(run->store->arena);
    for (unsigned level = 0; level < PDB_ROLL_UP_LEVELS; level++)
        PDB_TRY(run_level(run, level, err));
    return PDB_OK;
}

enum pdb_status pdb_lmdb_roll_up(struct pdb_lmdb *store, int64_t now, const struct pdb_stop *stop,
                                 struct pdb_error *err)
{
    struct run run = {.store = store, .stop = stop, .now = now, .busy_time = PDB_NO_TIME};
    /* A script that loads old profiles one at a time would rebuild the same window after each, so
     * a short run leaves the window that it last wrote to whoever writes next. */
    pthread_mutex_lock(&store->write_lock);
    if (store->written && store->written < LONG_RUN)
        run.busy_time = store->last_time;
    pthread_mutex_unlock(&store->write_lock);
    enum pdb_status status = pdb_guard(run_levels, &run, err);
    pdb_arena_free(run.arena);
    return status;
}
