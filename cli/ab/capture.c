#include "cli/ab/capture.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/report.h"

enum { OUTPUT_READ = 4 << 20, LINES_SHOWN = 10, COLUMNS_SHOWN = 300, OPEN_FOLDERS = 8 };

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place)
{
    (void)info, (void)kind, (void)place;
    remove(path);
    return 0;
}

static void remove_folder(void *path)
{
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static enum pdb_status make_folder(struct pdb_arena *arena, char **out, struct pdb_error *err)
{
    const char *parent = getenv("TMPDIR");
    char resolved[PATH_MAX]; /* absolute, as the command runs elsewhere */
    parent = parent && *parent ? parent : "/tmp";
    if (!realpath(parent, resolved))
        return pdb_fail_errno(err, "cannot use the temporary folder %s", parent);
    struct pdb_buf path = {.arena = arena};
    pdb_buf_printf(&path, "%s/profdb-ab-XXXXXX", resolved);
    if (!mkdtemp(path.ptr))
        return pdb_fail_errno(err, "cannot make a folder in %s", parent);
    pdb_arena_defer(arena, remove_folder, path.ptr);
    *out = path.ptr;
    return PDB_OK;
}

static const char *const *command_line(struct pdb_arena *arena, const struct cli_recorder *recorder)
{
    const struct cli_workload *workload = recorder->workload;
    PDB_VEC(const char *) words = {0};
    if (workload->perf_options) {
        const char *start[] = {"perf", "record", "--no-buildid-cache", "-o",
                               recorder->recording_path};
        for (size_t i = 0; i < PDB_COUNT(start); i++)
            PDB_PUSH(arena, words, start[i]);
        char *state;
        char *rest = pdb_copy(arena, workload->perf_options, strlen(workload->perf_options) + 1, 1);
        for (char *word; (word = strtok_r(rest, " \t\n", &state)); rest = NULL)
            PDB_PUSH(arena, words, word);
        PDB_PUSH(arena, words, "--");
    }
    const char *end[] = {"/bin/sh", "-c", workload->command, NULL};
    for (size_t i = 0; i < PDB_COUNT(end); i++)
        PDB_PUSH(arena, words, end[i]);
    return words.at;
}

enum pdb_status cli_recorder_start(struct pdb_arena *arena, const struct cli_workload *workload,
                                   const struct pdb_read_options *read, struct cli_recorder *out,
                                   struct pdb_error *err)
{
    char *folder = NULL;
    PDB_TRY(make_folder(arena, &folder, err));
    *out = (struct cli_recorder){
        .workload = workload,
        .read = read,
        .process = {.folder = workload->folder,
                    .output = pdb_format(arena, "%s/output", folder).ptr,
                    .errors = pdb_format(arena, "%s/errors", folder).ptr,
                    .timeout = workload->timeout},
        .profile_path = pdb_format(arena, "%s/profile", folder).ptr,
    };
    out->recording_path =
        workload->perf_options ? pdb_format(arena, "%s/perf.data", folder).ptr : out->profile_path;
    out->process.argv = command_line(arena, out);
    return PDB_OK;
}

/* The end of what a command printed; it may have printed gigabytes. */
static struct pdb_str read_tail(struct pdb_arena *arena, const char *path)
{
    struct stat info;
    if (stat(path, &info) != 0)
        return PDB_STR("");
    size_t size = (size_t)PDB_MIN(info.st_size, OUTPUT_READ);
    char *text = pdb_alloc_raw(arena, size + 1, 1);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return PDB_STR("");
    ssize_t count = pread(fd, text, size, info.st_size - (off_t)size);
    close(fd);
    return (struct pdb_str){text, count > 0 ? (size_t)count : 0};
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
    const struct cli_workload *workload = recorder->workload;
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct pdb_str found = {0};
    PDB_TRY(find_work(workload->work, read_tail(scratch, recorder->process.output), &found, err));
    if (!found.len)
        PDB_TRY(
            find_work(workload->work, read_tail(scratch, recorder->process.errors), &found, err));
    if (!found.len)
        return pdb_fail(err, PDB_IO, "no line of the output matches 'work = %s'",
                        workload->work_pattern);

    struct pdb_buf digits = {.arena = arena};
    for (size_t i = 0; i < found.len; i++)
        if (found.ptr[i] != ',' && found.ptr[i] != '_')
            pdb_buf_char(&digits, found.ptr[i]);
    char *end;
    *out = pdb_buf_view(&digits);
    double count = strtod(out->ptr, &end);
    if (*end || !isfinite(count) || count <= 0)
        return pdb_fail(err, PDB_IO, "'work' found '%.*s', which is not a number above 0",
                        PDB_FMT(found));
    pdb_arena_free(scratch);
    return PDB_OK;
}

static void close_descriptor(void *fd)
{
    close(*(int *)fd);
}

static enum pdb_status read_profile(struct pdb_arena *arena, const struct cli_recorder *recorder,
                                    struct pdb_profile *out, struct pdb_error *err)
{
    struct pdb_arena *holder = pdb_arena_child(arena);
    int *fd = PDB_NEW(holder, int);
    *fd = open(recorder->recording_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (*fd < 0 && errno == ENOENT)
        return pdb_fail(err, PDB_IO,
                        "the command wrote no profile; it must write \"$PROFILE\", unless "
                        "'profiler = perf' records it");
    if (*fd < 0)
        return pdb_fail_errno(err, "cannot open the profile");
    pdb_arena_defer(holder, close_descriptor, fd);
    if (pdb_read_fd(arena, *fd, recorder->recording_path, recorder->read, out, err) != PDB_OK)
        return pdb_error_prefix(err, "cannot read the profile");
    pdb_arena_free(holder);
    return PDB_OK;
}

enum pdb_status cli_record(struct pdb_arena *arena, const struct cli_recorder *recorder,
                           enum pdb_side_index side, struct cli_capture *out, struct pdb_error *err)
{
    /* Or a run that writes nothing would pass with the profile of the one before. */
    if (unlink(recorder->recording_path) != 0 && errno != ENOENT)
        return pdb_fail_errno(err, "cannot remove %s", recorder->recording_path);
    if (setenv("SUBJECT", recorder->workload->subjects[side], 1) != 0 ||
        setenv("PROFILE", recorder->profile_path, 1) != 0)
        pdb_out_of_memory();

    int64_t start = pdb_monotonic();
    *out = (struct cli_capture){.started = pdb_now()};
    PDB_TRY(cli_run_process(arena, &recorder->process, err));
    out->elapsed = pdb_monotonic() - start;
    if (recorder->workload->work)
        PDB_TRY(read_work(arena, recorder, &out->work, err));
    PDB_TRY(read_profile(arena, recorder, &out->profile, err));
    if (!out->profile.duration)
        out->profile.duration = out->elapsed;
    return PDB_OK;
}

static void show_tail(struct pdb_str text, const char *stream)
{
    text = pdb_str_trim(text);
    size_t start = text.len;
    for (size_t lines = 0; start > 0; start--)
        if (text.ptr[start - 1] == '\n' && ++lines == LINES_SHOWN)
            break;
    if (!text.len)
        return;
    cli_say("The command's %s ended with:", stream);
    text = pdb_str_slice(text, start, text.len);
    for (struct pdb_str line; pdb_str_next(&text, '\n', &line);)
        cli_say("  %.*s", (int)PDB_MIN(line.len, COLUMNS_SHOWN), line.ptr);
}

void cli_show_last_output(struct pdb_arena *arena, const struct cli_recorder *recorder)
{
    show_tail(read_tail(arena, recorder->process.output), "standard output");
    show_tail(read_tail(arena, recorder->process.errors), "standard error");
}
