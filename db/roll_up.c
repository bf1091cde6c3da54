#include "db/roll_up.h"

#include "db/base/parallel.h"
#include "db/blob.h"
#include "db/env.h"

/* Profiles arrive a little after they start. */
#define GRACE (2 * PDB_MINUTE)

enum {
    BUCKETS_PER_COMMIT = 32,
    LONG_RUN = 64, /* profiles */
};

int64_t pdb_bucket_width(unsigned level)
{
    return level ? PDB_HOUR : 15 * PDB_MINUTE;
}

struct pdb_bucket pdb_bucket_of(const struct pdb_entry *entry, unsigned level)
{
    return (struct pdb_bucket){entry->series->pool, level,
                               pdb_time_floor(entry->time, pdb_bucket_width(level))};
}

struct pdb_key pdb_bucket_key(struct pdb_bucket bucket)
{
    struct pdb_key key = pdb_key_with(pdb_key_of(bucket.level, 1), (uint64_t)bucket.start, 8);
    return pdb_key_with(key, bucket.pool, 8);
}

struct pdb_bucket pdb_bucket_from_key(struct pdb_str key)
{
    struct pdb_reader in = pdb_reader_of(key);
    struct pdb_bucket bucket = {.level = (unsigned)pdb_read_big(&in, 1)};
    bucket.start = (int64_t)pdb_read_big(&in, 8);
    bucket.pool = pdb_read_big(&in, 8);
    return bucket;
}

enum pdb_status pdb_roll_up_find(struct pdb_txn *txn, struct pdb_bucket bucket,
                                 struct pdb_roll_up *out, struct pdb_error *err)
{
    struct pdb_str record;
    PDB_TRY(pdb_lookup(txn, PDB_TABLE_ROLL_UPS, pdb_bucket_key(bucket), &record, err));
    struct pdb_reader in = pdb_reader_of(record);
    out->profiles = pdb_read_varint(&in);
    out->blob = pdb_read_blob(&in);
    if (record.ptr && in.failed)
        return pdb_damaged(txn, PDB_TABLE_ROLL_UPS, "is malformed", err);
    return PDB_OK;
}

enum pdb_status pdb_roll_up_put(struct pdb_arena *arena, struct pdb_txn *txn,
                                struct pdb_bucket bucket, const struct pdb_roll_up *roll_up,
                                struct pdb_error *err)
{
    struct pdb_buf buf = {.arena = arena};
    pdb_put_varint(&buf, roll_up->profiles);
    pdb_put_blob(&buf, &roll_up->blob);
    return pdb_put(txn, PDB_TABLE_ROLL_UPS, pdb_bucket_key(bucket), pdb_buf_view(&buf), err);
}

enum pdb_status pdb_roll_ups_drop(struct pdb_arena *arena, struct pdb_txn *txn,
                                  const struct pdb_entry *entry, struct pdb_error *err)
{
    struct pdb_buf mark = {.arena = arena};
    pdb_put_varint(&mark, pdb_txn_counters(txn)->generation);
    for (unsigned level = 0; level < PDB_ROLL_UP_LEVELS; level++) {
        struct pdb_bucket bucket = pdb_bucket_of(entry, level);
        struct pdb_roll_up old;
        PDB_TRY(pdb_roll_up_find(txn, bucket, &old, err));
        if (old.profiles) {
            PDB_TRY(pdb_blob_delete(txn, &old.blob, err));
            PDB_TRY(pdb_delete(txn, PDB_TABLE_ROLL_UPS, pdb_bucket_key(bucket), err));
        }
        PDB_TRY(pdb_put(txn, PDB_TABLE_PENDING, pdb_bucket_key(bucket), pdb_buf_view(&mark), err));
    }
    return PDB_OK;
}

/* Buckets are summed in a snapshot, on all cores, while others write. */
struct job {
    struct pdb_bucket bucket;
    struct pdb_str mark; /* as the snapshot had it; if it has changed since, the sum is stale */
    struct pdb_rolled rolled;
};

struct run {
    struct pdb_store *store;
    struct pdb_arena *arena, *batch_arena;
    const struct pdb_stop *stop;
    int64_t now;
    int64_t busy_time; /* its buckets are left for later; or PDB_NO_TIME */
    struct pdb_txn *snapshot;
    struct job *jobs;
    size_t count;
};

static enum pdb_status build_job(void *context, size_t index, size_t worker, struct pdb_error *err)
{
    struct run *run = context;
    struct job *job = &run->jobs[index];
    struct pdb_arena *arena = pdb_arena_child(run->batch_arena);
    struct pdb_str mark;
    (void)worker;
    PDB_TRY(pdb_stop_check(run->stop, err));
    PDB_TRY(pdb_lookup(run->snapshot, PDB_TABLE_PENDING, pdb_bucket_key(job->bucket), &mark, err));
    if (!mark.ptr) /* another process has built it */
        return PDB_OK;
    job->mark = pdb_str_copy(arena, mark);
    return pdb_roll_up_build(arena, run->snapshot, job->bucket, &job->rolled, err);
}

static enum pdb_status store_jobs(struct pdb_arena *arena, struct pdb_txn *txn, void *context,
                                  struct pdb_error *err)
{
    const struct run *run = context;
    for (const struct job *job = run->jobs; job < run->jobs + run->count; job++) {
        const struct pdb_rolled *rolled = &job->rolled;
        struct pdb_roll_up roll_up = {rolled->profiles};
        struct pdb_str mark;
        PDB_TRY(pdb_lookup(txn, PDB_TABLE_PENDING, pdb_bucket_key(job->bucket), &mark, err));
        if (!mark.ptr || !pdb_str_equal(mark, job->mark))
            continue;
        PDB_TRY(pdb_delete(txn, PDB_TABLE_PENDING, pdb_bucket_key(job->bucket), err));
        if (!rolled->profiles)
            continue;
        PDB_TRY(
            pdb_blob_write(txn, rolled->partition, rolled->head, rolled->body, &roll_up.blob, err));
        PDB_TRY(pdb_roll_up_put(arena, txn, job->bucket, &roll_up, err));
    }
    return PDB_OK;
}

static enum pdb_status run_batch(struct run *run, struct pdb_error *err)
{
    run->batch_arena = pdb_arena_child(run->arena);
    struct pdb_arena *reading = pdb_arena_child(run->batch_arena);
    PDB_TRY(pdb_snapshot(reading, run->store, &run->snapshot, err));
    PDB_TRY(pdb_parallel(run->count, build_job, run, err));
    pdb_arena_free(reading);
    PDB_TRY(pdb_txn_write(run->store, store_jobs, run, err));
    pdb_arena_free(run->batch_arena);
    return PDB_OK;
}

static enum pdb_status run_level(struct run *run, unsigned level, struct pdb_error *err)
{
    struct pdb_arena *reading = pdb_arena_child(run->arena);
    struct pdb_records pending = {0};
    PDB_VEC(struct job) jobs = {0};
    int64_t width = pdb_bucket_width(level), latest = PDB_MAX(run->now - GRACE - width, 0);
    struct pdb_key first = pdb_key_of(level, 1), last = pdb_key_with(first, (uint64_t)latest, 8);
    PDB_TRY(pdb_snapshot(reading, run->store, &run->snapshot, err));
    PDB_TRY(pdb_range(reading, run->snapshot, PDB_TABLE_PENDING, first, last, &pending, err));
    for (size_t i = 0; i < pending.count; i++) {
        struct pdb_bucket bucket = pdb_bucket_from_key(pending.at[i].key);
        if (run->busy_time < bucket.start || run->busy_time >= bucket.start + width)
            PDB_PUSH(run->arena, jobs, (struct job){bucket});
    }
    pdb_arena_free(reading);

    for (size_t done = 0; done < jobs.count; done += run->count) {
        run->jobs = jobs.at + done;
        run->count = PDB_MIN(jobs.count - done, BUCKETS_PER_COMMIT);
        PDB_TRY(run_batch(run, err));
    }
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

enum pdb_status pdb_store_roll_up(struct pdb_store *store, int64_t now, const struct pdb_stop *stop,
                                  struct pdb_error *err)
{
    struct run run = {.store = store, .stop = stop, .now = now, .busy_time = PDB_NO_TIME};
    /* A script that loads old profiles one at a time would rebuild the same bucket after each, so
     * a short run leaves the bucket that it last wrote to whoever writes next. */
    pthread_mutex_lock(&store->write_lock);
    if (store->written && store->written < LONG_RUN)
        run.busy_time = store->last_time;
    pthread_mutex_unlock(&store->write_lock);
    enum pdb_status status = pdb_guard(run_levels, &run, err);
    pdb_arena_free(run.arena);
    return status;
}
