#include "db/formats/perf/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* A descriptor of -1 is closed. */
struct pdb_child {
    struct pdb_arena *arena;
    pid_t pid; /* 0 once it has been waited for */
    int output[2], complaints;
};

static void close_held(void *fd)
{
    if (*(int *)fd >= 0)
        close(*(int *)fd);
    *(int *)fd = -1;
}

static void release(void *thing)
{
    struct pdb_child *child = thing;
    close_held(&child->output[0]);
    close_held(&child->output[1]);
    close_held(&child->complaints);
    if (child->pid > 0) {
        kill(child->pid, SIGKILL);
        waitpid(child->pid, NULL, 0);
    }
}

enum pdb_status pdb_memory_file(struct pdb_arena *arena, struct pdb_input *from, int *fd,
                                struct pdb_error *err)
{
    int *held = pdb_copy(arena, &(int){-1}, 1, sizeof(int));
    pdb_arena_defer(arena, close_held, held);
    if ((*fd = *held = memfd_create("input", MFD_CLOEXEC)) < 0)
        return pdb_fail_errno(err, "cannot make a file in memory");
    for (;;) {
        struct pdb_str bytes;
        PDB_TRY(pdb_input_peek(from, 1, &bytes, err));
        if (!bytes.len)
            return PDB_OK;
        ssize_t written = write(*fd, bytes.ptr, bytes.len);
        if (written < 0 && errno != EINTR)
            return pdb_fail_errno(err, "cannot make a file in memory");
        pdb_input_skip(from, written < 0 ? 0 : (size_t)written);
    }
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

enum pdb_status pdb_child_start(struct pdb_arena *arena, const char *const *arguments, int input,
                                struct pdb_child **out, struct pdb_error *err)
{
    return pdb_child_start_with(arena, arguments, environment_for_perf(arena), input, out, err);
}

enum pdb_status pdb_child_start_with(struct pdb_arena *arena, const char *const *arguments,
                                     char *const *environment, int input, struct pdb_child **out,
                                     struct pdb_error *err)
{
    struct pdb_child *child = *out = PDB_NEW(arena, struct pdb_child);
    *child = (struct pdb_child){arena, 0, {-1, -1}, -1};
    pdb_arena_defer(arena, release, child);
    if (pipe2(child->output, O_CLOEXEC) < 0 ||
        (child->complaints = memfd_create("complaints", MFD_CLOEXEC)) < 0 ||
        (input >= 0 && lseek(input, 0, SEEK_SET) < 0))
        return pdb_fail_errno(err, "cannot run %s", arguments[0]);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (input >= 0)
        posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, child->output[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, child->complaints, STDERR_FILENO);
    pid_t pid;
    int failure =
        posix_spawnp(&pid, arguments[0], &actions, NULL, (char *const *)arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    if (failure == ENOENT)
        return pdb_fail(err, PDB_BAD_INPUT, "%s is not installed here", arguments[0]);
    errno = failure;
    if (failure)
        return pdb_fail_errno(err, "cannot run %s", arguments[0]);
    child->pid = pid;
    close_held(&child->output[1]);
    return PDB_OK;
}

struct pdb_input *pdb_child_output(struct pdb_child *child, size_t limit)
{
    return pdb_input_of_fd(child->arena, child->output[0], limit);
}

bool pdb_child_finish(struct pdb_child *child)
{
    int status = 0;
    while (waitpid(child->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    child->pid = 0;
    return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

struct pdb_str pdb_child_complaints(const struct pdb_child *child)
{
    char text[400];
    ssize_t got = pread(child->complaints, text, sizeof text, 0);
    for (ssize_t i = 0; i < got; i++)
        text[i] = (uint8_t)text[i] < ' ' ? ' ' : text[i];
    return pdb_str_copy(child->arena,
                        pdb_str_trim((struct pdb_str){text, got > 0 ? (size_t)got : 0}));
}
