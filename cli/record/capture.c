#include "cli/record/capture.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/record/scratch.h"
#include "db/formats/common/input.h"
#include "db/formats/common/limits.h"
#include "db/text/number.h"

const char *cli_profile_path(struct pdb_arena *arena, const char *scratch)
{
    return pdb_format(arena, "%s/%s", scratch, cli_profiler_self.file).ptr;
}

void cli_recorder_start(struct pdb_arena *arena, const char *scratch, struct cli_recorder *recorder)
{
    recorder->subject.scratch = scratch;
    recorder->recording = pdb_format(arena, "%s/%s", scratch, recorder->profiler->file).ptr;
    PDB_PUSH(arena, recorder->command.environment,
             pdb_format(arena, "PROFILE=%s", cli_profile_path(arena, scratch)).ptr);
    recorder->process = recorder->command;
}

enum pdb_status cli_recorder_wrap(struct pdb_arena *arena, struct cli_recorder *recorder,
                                  struct pdb_error *err)
{
    const struct cli_profiler *profiler = recorder->profiler;
    const struct cli_subject *subject = &recorder->subject;
    if (profiler->joined && mkdir(recorder->recording, S_IRWXU) != 0)
        return pdb_fail_errno(err, "cannot make %s", recorder->recording);
    if (subject->pid)
        profiler->attach(arena, subject, recorder->recording, &recorder->process);
    else if (profiler->wrap)
        return profiler->wrap(arena, subject, recorder->recording, &recorder->process, err);
    return PDB_OK;
}

/* NULL after the last. */
static const char *next_piece(DIR *folder)
{
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            return entry->d_name;
    return NULL;
}

enum pdb_status cli_recorder_clear(const struct cli_recorder *recorder, struct pdb_error *err)
{
    DIR *folder = recorder->profiler->joined ? opendir(recorder->recording) : NULL;
    bool cleared = folder || unlink(recorder->recording) == 0 || errno == ENOENT;
    for (const char *piece; cleared && (piece = next_piece(folder));)
        cleared = unlinkat(dirfd(folder), piece, 0) == 0;
    enum pdb_status status =
        cleared ? PDB_OK : pdb_fail_errno(err, "cannot remove %s", recorder->recording);
    if (folder)
        closedir(folder);
    return status;
}

static bool is_empty(const char *path)
{
    struct stat info;
    return stat(path, &info) != 0 || info.st_size == 0;
}

bool cli_recorder_refused(const struct cli_recorder *recorder)
{
    return recorder->profiler->wrapper && is_empty(recorder->recording);
}

/* The last line that matches counts: those before it are likely to be progress reports. */
static enum pdb_status find_work(struct pdb_regex *pattern, struct pdb_str text,
                                 struct pdb_str *found, struct pdb_error *err)
{
    for (struct pdb_str line; pdb_str_next(&text, '\n', &line);) {
        bool matched;
        PDB_TRY(pdb_regex_match(pattern, line, &matched, err));
        if (matched)
            *found = pdb_regex_group(pattern, line, 1);
    }
    return PDB_OK;
}

static enum pdb_status read_work(struct pdb_arena *arena, const struct cli_recorder *recorder,
                                 struct pdb_str *out, struct pdb_error *err)
{
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct pdb_str found = {0};
    PDB_TRY(
        find_work(recorder->work, cli_read_tail(scratch, recorder->process.output), &found, err));
    if (!found.len)
        PDB_TRY(find_work(recorder->work, cli_read_tail(scratch, recorder->process.errors), &found,
                          err));
    if (!found.len)
        return pdb_fail(err, PDB_IO, "no line of the output matches 'work = %s'",
                        recorder->work_pattern);

    struct pdb_buf digits = {.arena = arena};
    for (size_t i = 0; i < found.len; i++)
        if (found.ptr[i] != ',' && found.ptr[i] != '_')
            pdb_buf_char(&digits, found.ptr[i]);
    *out = pdb_buf_view(&digits);
    if (!(pdb_parse_decimal(*out) > 0))
        return pdb_fail(err, PDB_IO, "'work' found '%.*s', which is not a number above 0",
                        PDB_FMT(found));
    pdb_arena_free(scratch);
    return PDB_OK;
}

static void close_descriptor(void *fd)
{
    close(*(int *)fd);
}

static void close_folder(void *folder)
{
    closedir(folder);
}

static enum pdb_status no_profile(const struct cli_recorder *recorder, struct pdb_error *err)
{
    const struct cli_profiler *profiler = recorder->profiler;
    return pdb_fail(err, PDB_IO, "%s wrote no profile; %s",
                    profiler->wrapper || recorder->subject.pid ? profiler->name : "the command",
                    profiler->no_profile);
}

/* Each process of the command has left a file. */
static enum pdb_status read_pieces(struct pdb_arena *arena, const struct cli_recorder *recorder,
                                   struct pdb_profile *out, struct pdb_error *err)
{
    struct pdb_arena *holder = pdb_arena_child(arena);
    struct pdb_buf all = {.arena = holder};
    DIR *folder = opendir(recorder->recording);
    if (folder)
        pdb_arena_defer(holder, close_folder, folder);
    pdb_buf_text(&all, recorder->profiler->joined);
    for (const char *piece; (piece = next_piece(folder));) {
        struct pdb_arena *brief = pdb_arena_child(holder);
        struct pdb_str bytes;
        int *fd = PDB_NEW(brief, int);
        if ((*fd = openat(dirfd(folder), piece, O_RDONLY | O_CLOEXEC | O_NONBLOCK)) < 0)
            return pdb_fail_errno(err, "cannot open the profile");
        pdb_arena_defer(brief, close_descriptor, fd);
        size_t limit = pdb_limits_filled(recorder->read->limits).size;
        PDB_TRY(pdb_input_all(pdb_input_of_fd(brief, *fd, limit), &bytes, err));
        pdb_buf_str(&all, bytes);
        pdb_arena_free(brief);
    }
    if (all.len == strlen(recorder->profiler->joined))
        return no_profile(recorder, err);
    /* The readers of these formats copy what they keep. */
    if (pdb_read_memory(arena, pdb_buf_view(&all), recorder->read, out, err) != PDB_OK)
        return pdb_error_prefix(err, "cannot read the profile");
    pdb_arena_free(holder);
    return PDB_OK;
}

static enum pdb_status read_profile(struct pdb_arena *arena, const struct cli_recorder *recorder,
                                    struct pdb_profile *out, struct pdb_error *err)
{
    struct pdb_arena *holder = pdb_arena_child(arena);
    int *fd = PDB_NEW(holder, int);
    *fd = open(recorder->recording, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (*fd < 0 && errno == ENOENT)
        return no_profile(recorder, err);
    if (*fd < 0)
        return pdb_fail_errno(err, "cannot open the profile");
    pdb_arena_defer(holder, close_descriptor, fd);
    if (pdb_read_fd(arena, *fd, recorder->recording, recorder->read, out, err) != PDB_OK)
        return pdb_error_prefix(err, "cannot read the profile");
    pdb_arena_free(holder);
    return PDB_OK;
}

double cli_column_total(const struct pdb_profile *profile, const struct pdb_column *column)
{
    double total = 0;
    for (size_t i = 0; i < profile->samples.count; i++)
        total += (double)column->values[i];
    return total;
}

/* A timer's signals get lost, most of all on a shared core, which makes a total several times less
 * exact than the kernel's own account. So samples say where the time went, and that says how much.
 */
static void fit_to_cpu_time(struct pdb_profile *profile, int64_t cpu)
{
    for (size_t i = 0; i < profile->columns.count; i++) {
        struct pdb_column *column = &profile->columns.at[i];
        column->period = 0;
        if (!pdb_str_is(column->type.unit, "nanoseconds"))
            continue;
        double total = cli_column_total(profile, column);
        for (size_t k = 0; total > 0 && k < profile->samples.count; k++)
            column->values[k] = llround((double)column->values[k] * (double)cpu / total);
    }
}

enum pdb_status cli_capture(struct pdb_arena *arena, const struct cli_recorder *recorder,
                            struct cli_capture *out, struct pdb_error *err)
{
    *out = (struct cli_capture){0};
    if (recorder->work)
        PDB_TRY(read_work(arena, recorder, &out->work, err));
    if (cli_recorder_refused(recorder))
        return no_profile(recorder, err);
    PDB_TRY((recorder->profiler->joined ? read_pieces : read_profile)(arena, recorder,
                                                                      &out->profile, err));
    if (recorder->profiler->tidy)
        recorder->profiler->tidy(&recorder->subject, &out->profile);
    if (recorder->covers_process)
        fit_to_cpu_time(&out->profile, recorder->process.cpu);
    if (!out->profile.duration)
        out->profile.duration = recorder->process.elapsed;
    return PDB_OK;
}
