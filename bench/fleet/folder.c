/* Writes a fleet's files. Profiles are made on all cores, a round at a time; between rounds their
 * CSV rows are appended in order. */
#include <errno.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <sys/stat.h>

#include "bench/fleet/fleet.h"
#include "db/base/parallel.h"

enum { ROUND = 256, GZIP_LEVEL = 1 };

struct worker {
    struct pdb_arena *scratch;
    struct libdeflate_compressor *compressor;
    struct pdb_buf plain, packed; /* kept, as fresh pages are dear */
    uint64_t ticks[2], samples;   /* ticks by half */
};

struct writer {
    const struct plan *plan;
    struct program **programs;
    size_t first; /* of this round, counting profiles by minute and then by slot */
    struct pdb_buf rows[ROUND];
    struct worker workers[PDB_MAX_WORKERS];
};

/* `mode` is fopen's. */
static enum pdb_status save(struct pdb_str path, const char *mode, struct pdb_str bytes,
                            struct pdb_error *err)
{
    FILE *file = fopen(path.ptr, mode);
    if (!file)
        return pdb_fail_errno(err, "cannot create %s", path.ptr);
    bool whole = fwrite(bytes.ptr, 1, bytes.len, file) == bytes.len;
    if (fclose(file) != 0 || !whole)
        return pdb_fail_errno(err, "cannot write %s", path.ptr);
    return PDB_OK;
}

static enum pdb_status make_folder(const char *path, struct pdb_error *err)
{
    if (mkdir(path, 0777) != 0 && errno != EEXIST)
        return pdb_fail_errno(err, "cannot create %s", path);
    return PDB_OK;
}

static void free_compressor(void *compressor)
{
    libdeflate_free_compressor(compressor);
}

static void start_worker(struct pdb_arena *arena, struct worker *worker)
{
    worker->scratch = pdb_arena_child(arena);
    worker->plain.arena = worker->packed.arena = pdb_arena_child(arena);
    worker->compressor = libdeflate_alloc_compressor(GZIP_LEVEL);
    if (!worker->compressor)
        pdb_out_of_memory();
    pdb_arena_defer(arena, free_compressor, worker->compressor);
}

/* Valid until the worker's next. */
static struct pdb_str gzipped_pprof(struct worker *worker, const struct capture *capture)
{
    struct pdb_buf *plain = &worker->plain;
    plain->len = 0;
    pprof_add(plain, capture);
    size_t room = libdeflate_gzip_compress_bound(worker->compressor, plain->len);
    char *packed = pdb_buf_reserve(&worker->packed, room);
    size_t size =
        libdeflate_gzip_compress(worker->compressor, plain->ptr, plain->len, packed, room);
    return (struct pdb_str){packed, size};
}

static enum pdb_status save_capture(struct worker *worker, const struct plan *plan,
                                    const struct capture *capture, struct pdb_error *err)
{
    struct pdb_buf path = {.arena = worker->scratch};
    pdb_buf_text(&path, plan->folder);
    if (plan->services > 1) {
        pdb_buf_printf(&path, "/service-%zu", capture->service);
        PDB_TRY(make_folder(path.ptr, err));
    }
    pdb_buf_printf(&path, "/pod-%zu", capture->pod);
    PDB_TRY(make_folder(path.ptr, err));
    pdb_buf_printf(&path, "/%05zu.pb.gz", capture->minute);
    return save(pdb_buf_view(&path), "w", gzipped_pprof(worker, capture), err);
}

static enum pdb_status make_profile(void *context, size_t index, size_t worker_index,
                                    struct pdb_error *err)
{
    struct writer *writer = context;
    struct worker *worker = &writer->workers[worker_index];
    const struct plan *plan = writer->plan;
    size_t number = writer->first + index;
    pdb_arena_reset(worker->scratch);
    struct capture capture = capture_take(worker->scratch, plan, writer->programs,
                                          number / plan->pods * plan->every, number % plan->pods);
    worker->ticks[capture.regressed] += capture.ticks;
    worker->samples += capture.samples.count;
    if (plan->csv) {
        struct pdb_buf rows = writer->rows[index]; /* a copy, as neighbours share a cache line */
        rows.len = 0;
        csv_add_samples(&rows, plan, &capture);
        writer->rows[index] = rows;
    }
    return save_capture(worker, plan, &capture, err);
}

static enum pdb_status write_profiles(struct pdb_arena *arena, struct writer *writer,
                                      struct pdb_error *err)
{
    const struct plan *plan = writer->plan;
    struct pdb_str csv = pdb_format(arena, "%s/samples.csv", plan->folder);
    size_t profiles = plan->pods * ((plan->minutes + plan->every - 1) / plan->every);
    for (writer->first = 0; writer->first < profiles; writer->first += ROUND) {
        size_t count = PDB_MIN(profiles - writer->first, ROUND);
        PDB_TRY(pdb_parallel(count, make_profile, writer, err));
        for (size_t i = 0; plan->csv && i < count; i++)
            PDB_TRY(save(csv, writer->first + i ? "a" : "w", pdb_buf_view(&writer->rows[i]), err));
    }
    return PDB_OK;
}

static enum pdb_status write_stacks(struct pdb_arena *arena, const struct writer *writer,
                                    struct pdb_error *err)
{
    struct pdb_buf text = {.arena = arena};
    for (size_t i = 0; i < writer->plan->services; i++)
        csv_add_stacks(&text, writer->programs[i], i);
    struct pdb_str path = pdb_format(arena, "%s/stacks.csv", writer->plan->folder);
    return save(path, "w", pdb_buf_view(&text), err);
}

static enum pdb_status write_truth(struct pdb_arena *arena, const struct writer *writer,
                                   struct pdb_error *err)
{
    uint64_t before = 0, after = 0, samples = 0;
    for (size_t i = 0; i < PDB_MAX_WORKERS; i++) {
        before += writer->workers[i].ticks[0] * PERIOD;
        after += writer->workers[i].ticks[1] * PERIOD;
        samples += writer->workers[i].samples;
    }
    const struct program *program = writer->programs[0];
    struct pdb_str text =
        pdb_format(arena, "%s\n%" PRIu64 "\n%" PRIu64 "\n%" PRIu64 "\n",
                   program->names[program->regressing].ptr, before, after, samples);
    return save(pdb_format(arena, "%s/truth.txt", writer->plan->folder), "w", text, err);
}

enum pdb_status folder_write(struct pdb_arena *arena, const struct plan *plan,
                             struct pdb_error *err)
{
    struct writer *writer = PDB_NEW(arena, struct writer);
    writer->plan = plan;
    writer->programs = PDB_ARRAY(arena, struct program *, plan->services);
    for (size_t i = 0; i < plan->services; i++)
        writer->programs[i] = program_grow(arena, plan->paths, i);
    for (size_t i = 0; i < pdb_worker_count(); i++)
        start_worker(arena, &writer->workers[i]);
    for (size_t i = 0; i < ROUND; i++)
        writer->rows[i].arena = pdb_arena_child(arena);

    PDB_TRY(make_folder(plan->folder, err));
    PDB_TRY(write_profiles(arena, writer, err));
    if (plan->csv)
        PDB_TRY(write_stacks(arena, writer, err));
    return write_truth(arena, writer, err); /* last, so it marks a complete folder */
}
