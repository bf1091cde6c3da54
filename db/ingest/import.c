/* Work goes in rounds. In each, one thread commits the batch of the round before while the others
 * decode the next, so at most two batches are in memory and the writer is seldom idle. */
#include "db/ingest/import.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "db/base/parallel.h"
#include "db/formats/common/builder.h"
#include "db/ingest/download.h"
#include "db/ingest/file_name.h"
#include "db/ingest/path_labels.h"
#include "db/ingest/walk.h"
#include "db/net/url.h"

/* A batch closes at either of these, or at pdb_batch_bytes(). The time keeps reports flowing. */
enum { BATCH_FILES = 1024 };
#define BATCH_TIME (500 * PDB_MILLISECOND)

struct job {
    const struct import *import;
    const struct pdb_walk_entry *entry;
    struct pdb_origin origin;
    bool misfit; /* its path does not fit the pattern for labels */
    struct pdb_arena *arena;
    int fd;
    struct pdb_profile profile;
    struct pdb_prepared prepared;
    struct pdb_error error; /* the status is PDB_OK if it was read */
};

struct batch {
    struct pdb_arena *arena;
    struct job *jobs;
    size_t count;
};

struct import {
    struct pdb_arena *arena;
    const struct pdb_import_options *options;
    struct pdb_walk files;
    struct pdb_path_pattern pattern;
    struct pdb_import_event progress;
    struct pdb_wanted unnamed;

    struct batch decoded, filling;
    atomic_size_t next_job, bytes_held;
};

/* Whether another program, such as perf, would find the same file at this path. */
static bool can_reopen(const struct pdb_walk_entry *entry)
{
    struct pdb_str path = pdb_str_of(entry->path);
    return entry->regular && !pdb_str_starts(path, "/dev/fd/") && !pdb_str_is(path, "/dev/stdin");
}

static enum pdb_status open_file(struct job *job, struct pdb_error *err)
{
    const struct pdb_walk_entry *entry = job->entry;
    if (entry->refusal)
        return pdb_fail(err, PDB_NOT_PROFILE, "%s", entry->refusal);
    errno = entry->failure;
    if (strcmp(entry->path, "-") == 0 || strcmp(entry->path, "/dev/stdin") == 0)
        job->fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    else if (!entry->failure)
        job->fd = open(entry->path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    struct stat info;
    if (job->fd < 0 || fstat(job->fd, &info) != 0)
        return pdb_fail_errno(err, "cannot open it");
    /* Nanoseconds since 1970 must fit in 64 bits. */
    bool dated = S_ISREG(info.st_mode) && info.st_mtim.tv_sec >= 0 &&
                 info.st_mtim.tv_sec < INT64_MAX / PDB_SECOND;
    job->origin.fallback_time =
        dated ? info.st_mtim.tv_sec * PDB_SECOND + info.st_mtim.tv_nsec : pdb_now();
    return PDB_OK;
}

/* With no call in them, any lines that end in numbers pass for folded stacks. */
static bool is_flat(const struct pdb_profile *profile)
{
    for (size_t i = 0; i < profile->samples.count; i++)
        if (profile->samples.at[i].depth > 1 || profile->samples.at[i].label_set != PDB_NO_LABELS)
            return false;
    return profile->time == PDB_NO_TIME && profile->columns.count == 1;
}

/* In a folder, such lines are a profile only as far as the file's name bears that out. */
static enum pdb_status judge_flat_text(struct job *job, struct pdb_error *err)
{
    static const char flat[] = "its lines end in numbers, but hold no call stacks";
    struct pdb_profile *profile = &job->profile;
    enum pdb_file_name name = pdb_file_name_of(job->entry->path);
    if (job->entry->named || name == PDB_NAME_OF_PROFILE || !is_flat(profile))
        return PDB_OK;
    if (name != PDB_NAME_UNTELLING || profile->columns.at[0].type.fractional)
        return pdb_fail(err, PDB_NOT_PROFILE, "not a profile: %s", flat);
    PDB_PUSH(job->arena, profile->notes,
             pdb_format(job->arena, "%s; it was read as a profile", flat));
    return PDB_OK;
}

static enum pdb_status read_profile(struct job *job, struct pdb_error *err)
{
    const struct pdb_import_options *options = job->import->options;
    const char *path = job->entry->path;
    if (pdb_is_url(path)) {
        job->origin.fallback_time = pdb_now();
        return pdb_read_url(job->arena, path, &options->read, options->stop, &job->profile, err);
    }
    PDB_TRY(open_file(job, err));
    return pdb_read_fd(job->arena, job->fd, can_reopen(job->entry) ? path : NULL, &options->read,
                       &job->profile, err);
}

static enum pdb_status read_file(void *context, struct pdb_error *err)
{
    struct job *job = context;
    const struct pdb_import_options *options = job->import->options;
    job->arena = pdb_arena_child(job->import->filling.arena);
    PDB_TRY(read_profile(job, err));
    PDB_TRY(judge_flat_text(job, err));
    if (job->misfit) /* only now: a stray need not fit */
        return pdb_fail(err, PDB_BAD_INPUT, "the path does not fit --path-labels '%s'",
                        options->path_labels);
    return pdb_prepare(job->arena, &job->profile, &job->origin, &job->prepared, err);
}

/* Gives the bytes that the job now holds. */
static size_t decode(struct job *job)
{
    job->fd = -1;
    job->error.status = pdb_guard(read_file, job, &job->error);
    if (job->fd >= 0)
        close(job->fd);
    if (job->error.status == PDB_OK)
        return pdb_arena_size(job->arena);
    pdb_arena_free(job->arena);
    job->arena = NULL;
    return 0;
}

static enum pdb_status commit(const struct import *import, struct pdb_error *err)
{
    const struct batch *batch = &import->decoded;
    struct pdb_prepared *profiles[BATCH_FILES];
    size_t count = 0;
    for (size_t i = 0; i < batch->count; i++)
        if (batch->jobs[i].error.status == PDB_OK)
            profiles[count++] = &batch->jobs[i].prepared;
    const struct pdb_import_options *options = import->options;
    return options->write && count ? options->write(options->context, profiles, count, err)
                                   : PDB_OK;
}

static enum pdb_status work(void *context, size_t index, size_t worker, struct pdb_error *err)
{
    struct import *import = context;
    struct pdb_error stopped;
    (void)worker;
    if (index == 0)
        PDB_TRY(commit(import, err));
    int64_t every = import->options->write_every;
    int64_t closing_time = pdb_monotonic() + PDB_MAX(BATCH_TIME, every);
    size_t most_bytes = pdb_batch_bytes(every);
    /* A stop is no failure here, as what was committed must still be reported. */
    while (atomic_load(&import->bytes_held) < most_bytes && pdb_monotonic() < closing_time &&
           pdb_stop_check(import->options->stop, &stopped) == PDB_OK) {
        size_t next = atomic_fetch_add(&import->next_job, 1);
        if (next >= import->filling.count)
            break;
        atomic_fetch_add(&import->bytes_held, decode(&import->filling.jobs[next]));
    }
    return PDB_OK;
}

/* Offers the workers more jobs than they may take: sizes are known only after decoding. */
static enum pdb_status open_batch(struct import *import, size_t first, size_t most,
                                  struct pdb_error *err)
{
    const struct pdb_import_options *options = import->options;
    struct batch *batch = &import->filling;
    batch->arena = pdb_arena_child(import->arena);
    batch->count = PDB_MIN(import->files.count - first, most);
    batch->jobs = PDB_ARRAY(batch->arena, struct job, batch->count);
    for (size_t i = 0; i < batch->count; i++) {
        struct job *job = &batch->jobs[i];
        bool fits = true;
        job->import = import;
        job->entry = &import->files.at[first + i];
        job->origin.time = options->time;
        job->origin.labels = pdb_labels_copy(batch->arena, &options->labels);
        if (options->path_labels)
            PDB_TRY(pdb_path_labels(batch->arena, &import->pattern, job->entry->path,
                                    &job->origin.labels, &fits, err));
        job->misfit = !fits;
    }
    atomic_store(&import->next_job, 0);
    atomic_store(&import->bytes_held, 0);
    return PDB_OK;
}

static void close_batch(struct import *import)
{
    struct batch *batch = &import->filling;
    size_t taken = atomic_load(&import->next_job);
    batch->count = PDB_MIN(batch->count, taken);
    /* A huge file on another thread may have been what used the memory up. */
    for (size_t i = 0; i < batch->count && import->files.count > 1; i++)
        if (batch->jobs[i].error.status == PDB_NO_MEMORY && batch->jobs[i].entry->regular)
            decode(&batch->jobs[i]);
    import->decoded = *batch;
}

/* A failed download must not pass as a stray. A page must not fail its folder, nor must the
 * perf.data.tar.bz2 that `perf archive` leaves. */
static bool is_stray(const struct job *job)
{
    enum pdb_file_name name = pdb_file_name_of(job->entry->path);
    if (job->entry->named)
        return false;
    if (job->error.status == PDB_NOT_PROFILE)
        return job->entry->refusal || name != PDB_NAME_OF_PROFILE;
    bool archive = pdb_str_contains(pdb_str_basename(pdb_str_of(job->entry->path)), ".tar.");
    return job->error.status == PDB_BAD_INPUT && (name == PDB_NAME_OF_PAGE || archive);
}

static enum pdb_import_outcome outcome_of(const struct job *job)
{
    if (job->error.status == PDB_OK)
        return job->prepared.duplicate ? PDB_IMPORT_DUPLICATE : PDB_IMPORT_STORED;
    return is_stray(job) ? PDB_IMPORT_STRAY : PDB_IMPORT_FAILED;
}

static void report(const struct import *import, const struct pdb_import_event *event)
{
    if (import->options->report)
        import->options->report(import->options->context, event);
}

static bool seeks_symbols(const struct pdb_import_options *options)
{
    return options->symbols.take && (options->read.symbols.count || options->for_one_query);
}

static void report_committed(struct import *import)
{
    struct pdb_import_event *event = &import->progress;
    for (size_t i = 0; i < import->decoded.count; i++) {
        const struct job *job = &import->decoded.jobs[i];
        bool read = job->error.status == PDB_OK;
        event->path = job->entry->path;
        event->outcome = outcome_of(job);
        event->error = read ? NULL : &job->error;
        event->profile = read ? &job->profile : NULL;
        event->prepared = read ? &job->prepared : NULL;
        if (read && seeks_symbols(import->options))
            pdb_want_all(import->arena, &import->unnamed, &job->profile);
        event->files_done++;
        event->bytes_done += job->entry->size;
        report(import, event);
    }
    pdb_arena_free(import->decoded.arena);
}

static enum pdb_status run_rounds(struct import *import, struct pdb_error *err)
{
    size_t first = 0, most = BATCH_FILES;
    while (import->progress.files_done < import->files.count) {
        PDB_TRY(open_batch(import, first, most, err));
        size_t tasks = import->filling.count + (import->decoded.count > 0);
        PDB_TRY(pdb_parallel(PDB_MIN(pdb_worker_count(), tasks), work, import, err));
        report_committed(import);
        PDB_TRY(pdb_stop_check(import->options->stop, err));
        close_batch(import);
        first += import->decoded.count;
        most = PDB_MIN(2 * import->decoded.count + PDB_MAX_WORKERS, BATCH_FILES);
    }
    return PDB_OK;
}

static enum pdb_status compile_pattern(struct import *import, struct pdb_error *err)
{
    const struct pdb_import_options *options = import->options;
    if (pdb_path_pattern_compile(import->arena, options->path_labels, &import->pattern, err))
        return pdb_error_prefix(err, "--path-labels '%s'", options->path_labels);
    for (size_t i = 0; i < import->pattern.names.count; i++)
        if (pdb_labels_get(&options->labels, import->pattern.names.at[i]).len)
            return pdb_fail(err, PDB_BAD_QUERY, "both -l and --path-labels set the label '%.*s'",
                            PDB_FMT(import->pattern.names.at[i]));
    return PDB_OK;
}

/* An export has its symbols beside its profiles. This takes them off the list of files. */
static enum pdb_status import_tables(struct import *import, struct pdb_error *err)
{
    const struct pdb_import_options *options = import->options;
    struct pdb_arena *scratch = pdb_arena_child(import->arena);
    size_t kept = 0;
    for (size_t i = 0; i < import->files.count; i++) {
        struct pdb_walk_entry file = import->files.at[i];
        struct pdb_symbol_table table;
        struct pdb_error failure;
        enum pdb_status status =
            file.regular && !file.refusal && pdb_str_ends(pdb_str_of(file.path), PDB_SYMBOLS_SUFFIX)
                ? pdb_read_symbol_file(scratch, file.path, NULL, &table, &failure)
                : PDB_NOT_PROFILE;
        if (status == PDB_NOT_PROFILE)
            import->files.at[kept++] = file;
        else if (status != PDB_OK)
            report(import, &(struct pdb_import_event){file.path, PDB_IMPORT_FAILED, &failure,
                                                      .files_total = import->files.count});
        else if (options->symbols.take)
            PDB_TRY(options->symbols.take(options->symbols.context, &table, err));
        pdb_arena_reset(scratch);
    }
    import->files.count = kept;
    return PDB_OK;
}

static enum pdb_status import_paths(struct import *import, const char *const *paths, size_t count,
                                    struct pdb_error *err)
{
    const struct pdb_import_options *options = import->options;
    if (options->path_labels)
        PDB_TRY(compile_pattern(import, err));
    for (size_t i = 0; i < count; i++)
        PDB_TRY(pdb_walk(import->arena, paths[i], options->stop, &import->files, err));
    PDB_TRY(import_tables(import, err));
    import->progress.files_total = import->files.count;
    for (size_t i = 0; i < import->files.count; i++)
        import->progress.bytes_total += import->files.at[i].size;
    PDB_TRY(run_rounds(import, err));
    struct pdb_symbol_search search = {options->read.symbols, options->for_one_query,
                                       options->for_one_query, options->stop};
    return pdb_search_symbols(import->arena, &search, &import->unnamed, options->symbols, err);
}

enum pdb_status pdb_import(struct pdb_arena *arena, const char *const *paths, size_t count,
                           const struct pdb_import_options *options, struct pdb_error *err)
{
    struct import import = {.arena = pdb_arena_child(arena), .options = options};
    enum pdb_status status = import_paths(&import, paths, count, err);
    pdb_arena_free(import.arena);
    return status;
}
