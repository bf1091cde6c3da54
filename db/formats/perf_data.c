/* perf.data holds addresses only. `perf script` finds their names in this machine's binaries. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "db/formats/text.h"

/* Unless asked, perf leaves out a tracepoint's period and, given any field, its call chain. */
#define FIELDS "+pid,+period,+ip,+sym,+dso"

static const char elsewhere[] =
    "where it was recorded, run: perf script -F " FIELDS " -i perf.data > perf.txt";

/* Everything here is released when the read ends. A descriptor of -1 is closed. */
struct child {
    pid_t pid; /* 0 once it has been waited for */
    int output[2], complaints, copy;
};

static void release_child(void *thing)
{
    struct child *child = thing;
    const int fds[] = {child->output[0], child->output[1], child->complaints, child->copy};
    for (size_t i = 0; i < PDB_COUNT(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
    if (child->pid > 0) {
        kill(child->pid, SIGKILL);
        waitpid(child->pid, NULL, 0);
    }
}

static bool sniff_perf_data(struct pdb_read *read, struct pdb_str head)
{
    (void)read;
    return pdb_str_starts(head, "PERFILE2") || pdb_str_starts(head, "2ELIFREP");
}

/* perf seeks in its input, so what came packed or through a pipe goes to a file in memory. */
static enum pdb_status copy_input(struct pdb_read *read, struct child *child, struct pdb_error *err)
{
    if ((child->copy = memfd_create("perf.data", MFD_CLOEXEC)) < 0)
        return pdb_fail_errno(err, "cannot make a copy for perf");
    for (;;) {
        struct pdb_str bytes;
        PDB_TRY(pdb_input_peek(read->input, 1, &bytes, err));
        if (!bytes.len)
            return PDB_OK;
        ssize_t written = write(child->copy, bytes.ptr, bytes.len);
        if (written < 0 && errno != EINTR)
            return pdb_fail_errno(err, "cannot make a copy for perf");
        pdb_input_skip(read->input, written < 0 ? 0 : (size_t)written);
    }
}

/* `perf record --threads` writes a folder: a header in `data`, and samples in `data.0` and on. */
static struct pdb_str recording_of(struct pdb_read *read)
{
    struct pdb_str path = pdb_str_of(read->path);
    if (pdb_str_is(pdb_str_basename(path), "data") &&
        access(pdb_format(read->scratch, "%s.0", read->path).ptr, F_OK) == 0)
        path.len -= strlen("data");
    return path;
}

/* A ~/.perfconfig with call-graph.order=caller would turn every stack upside down. */
static char **environment_for_perf(struct pdb_arena *arena)
{
    static char no_settings[] = "PERF_CONFIG=/dev/null";
    if (getenv("PERF_CONFIG"))
        return environ;
    size_t count = 0;
    while (environ[count])
        count++;
    char **copy = PDB_ARRAY(arena, char *, count + 2);
    for (size_t i = 0; i < count; i++)
        copy[i] = environ[i];
    copy[count] = no_settings;
    copy[count + 1] = NULL;
    return copy;
}

static enum pdb_status start_perf(struct pdb_read *read, struct child *child, struct pdb_error *err)
{
    if (pipe2(child->output, O_CLOEXEC) < 0 ||
        (child->complaints = memfd_create("perf.log", MFD_CLOEXEC)) < 0)
        return pdb_fail_errno(err, "cannot run perf");
    /* A file named "-" would be taken for standard input. */
    struct pdb_str path = read->path ? recording_of(read) : PDB_STR("/dev/stdin");
    const char *input =
        pdb_format(read->scratch, "--input=%s%.*s", *path.ptr == '/' ? "" : "./", PDB_FMT(path))
            .ptr;
    const char *const arguments[] = {"perf", "script", "-F", FIELDS, input, NULL};
    char **environment = environment_for_perf(read->scratch);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (child->copy >= 0)
        posix_spawn_file_actions_adddup2(&actions, child->copy, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, child->output[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, child->complaints, STDERR_FILENO);
    pid_t pid;
    errno = posix_spawnp(&pid, "perf", &actions, NULL, (char *const *)arguments, environment);
    int failure = errno;
    posix_spawn_file_actions_destroy(&actions);
    if (failure == ENOENT)
        return pdb_fail(err, PDB_BAD_INPUT,
                        "reading perf.data needs perf, which is not installed here; %s", elsewhere);
    if (failure)
        return pdb_fail_errno(err, "cannot run perf");
    child->pid = pid;
    close(child->output[1]);
    child->output[1] = -1;
    return PDB_OK;
}

/* The start of what perf wrote to standard error, on one line. */
static struct pdb_str complaints_of(struct pdb_read *read, const struct child *child)
{
    char text[400];
    ssize_t got = pread(child->complaints, text, sizeof text, 0);
    for (ssize_t i = 0; i < got; i++)
        text[i] = (uint8_t)text[i] < ' ' ? ' ' : text[i];
    return pdb_str_copy(read->scratch,
                        pdb_str_trim((struct pdb_str){text, got > 0 ? (size_t)got : 0}));
}

static bool ended_well(struct child *child)
{
    int status = 0;
    while (waitpid(child->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    child->pid = 0;
    return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

static enum pdb_status read_perf_data(struct pdb_read *read, struct pdb_error *err)
{
    if (read->options->uploaded)
        return pdb_fail(err, PDB_BAD_INPUT, "perf.data cannot be uploaded; %s", elsewhere);
    struct child *child = PDB_NEW(read->scratch, struct child);
    *child = (struct child){0, {-1, -1}, -1, -1};
    pdb_arena_defer(read->scratch, release_child, child);
    if (!read->path)
        PDB_TRY(copy_input(read, child, err));
    PDB_TRY(start_perf(read, child, err));

    struct pdb_str text;
    read->input = pdb_input_of_fd(read->scratch, child->output[0], read->options->limits.size);
    PDB_TRY(pdb_input_peek(read->input, 1, &text, err));
    if (text.len && pdb_format_perf.read(read, err) != PDB_OK)
        return pdb_error_prefix(err, "in the output of perf script");
    bool succeeded = ended_well(child);
    struct pdb_str complaints = complaints_of(read, child);
    if (!succeeded)
        return pdb_fail(err, PDB_BAD_INPUT, "perf script failed: %s; %s", complaints.ptr,
                        elsewhere);
    if (!text.len)
        return pdb_fail(err, PDB_BAD_INPUT, "perf script found no samples in it%s%s",
                        complaints.len ? ": " : "", complaints.ptr);
    if (complaints.len)
        pdb_builder_note(read->builder, "perf script said: %s", complaints.ptr);
    return PDB_OK;
}

const struct pdb_format pdb_format_perf_data = {"perf.data", sniff_perf_data, read_perf_data};
