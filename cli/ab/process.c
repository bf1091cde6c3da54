#include "cli/ab/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "db/base/clock.h"

enum { CANNOT_RUN = 127, MOST_INHERITED = 64 };
#define TICK (200 * PDB_MILLISECOND)
#define TIME_TO_TIDY_UP (2 * PDB_SECOND)

static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static volatile sig_atomic_t interrupted;

/* Children that are not a command's: a shell can leave some to us, as with `> >(tee log)`. */
static struct {
    pid_t at[MOST_INHERITED];
    size_t count;
} inherited;

static pid_t parent_of(pid_t pid)
{
    char path[32], line[256];
    snprintf(path, sizeof path, "/proc/%ld/stat", (long)pid);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    line[fread(line, 1, sizeof line - 1, file)] = '\0';
    fclose(file);
    const char *name_end = strrchr(line, ')'); /* "PID (NAME) STATE PARENT ..." */
    return name_end && strlen(name_end) > 4 ? (pid_t)strtol(name_end + 4, NULL, 10) : 0;
}

/* Gives how many calls of `visit` were true. */
static size_t visit_children(bool (*visit)(pid_t))
{
    siginfo_t any;
    if (waitid(P_ALL, 0, &any, WEXITED | WNOHANG | WNOWAIT) != 0)
        return 0;
    DIR *processes = opendir("/proc");
    size_t count = 0;
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && parent_of(pid) == getpid())
            count += visit(pid);
    }
    if (processes)
        closedir(processes);
    return count;
}

static bool note_inherited(pid_t pid)
{
    if (inherited.count < MOST_INHERITED)
        inherited.at[inherited.count++] = pid;
    return true;
}

static bool end_child(pid_t pid)
{
    for (size_t i = 0; i < inherited.count; i++)
        if (inherited.at[i] == pid)
            return false;
    if (kill(pid, SIGKILL) != 0)
        return false;
    while (waitpid(pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    return true;
}

static void note_interrupt(int number)
{
    interrupted = number;
}

static void restore_signals(void *context)
{
    const struct sigaction *before = context;
    for (size_t i = 0; i < PDB_COUNT(interrupts); i++)
        sigaction(interrupts[i], &before[i], NULL);
    prctl(PR_SET_CHILD_SUBREAPER, 0);
}

void cli_catch_interrupts(struct pdb_arena *arena)
{
    struct sigaction *before = PDB_ARRAY(arena, struct sigaction, PDB_COUNT(interrupts));
    struct sigaction action = {.sa_handler = note_interrupt, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < PDB_COUNT(interrupts); i++) {
        sigaction(interrupts[i], NULL, &before[i]);
        if (interrupts[i] != SIGHUP || before[i].sa_handler != SIG_IGN) /* nohup */
            sigaction(interrupts[i], &action, NULL);
    }
    signal(SIGCHLD, SIG_DFL);
    visit_children(note_inherited);
    /* Orphans come to us, so even one that has left its process group can be found. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pdb_arena_defer(arena, restore_signals, before);
}

enum pdb_status cli_check_interrupt(struct pdb_error *err)
{
    return interrupted ? pdb_fail(err, PDB_STOPPED, "interrupted") : PDB_OK;
}

static bool open_as(int fd, const char *path, int flags)
{
    int opened = open(path, flags | O_CLOEXEC, 0600);
    return opened >= 0 && dup2(opened, fd) == fd;
}

static _Noreturn void become_command(const struct cli_process *process, const sigset_t *mask)
{
    int writing = O_WRONLY | O_CREAT | O_TRUNC;
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    sigprocmask(SIG_SETMASK, mask, NULL);
    if (open_as(STDIN_FILENO, "/dev/null", O_RDONLY) &&
        open_as(STDOUT_FILENO, process->output, writing) &&
        open_as(STDERR_FILENO, process->errors, writing) &&
        (!*process->folder || chdir(process->folder) == 0))
        execvp(process->argv[0], (char *const *)process->argv);
    dprintf(STDERR_FILENO, "cannot run %s: %s\n", process->argv[0], strerror(errno));
    _exit(CANNOT_RUN);
}

/* Waits a tick at most. The child is left unreaped, so that its id still names its group. */
static bool has_ended(pid_t child, const sigset_t *child_signal, siginfo_t *end)
{
    sigtimedwait(child_signal, NULL, &(struct timespec){.tv_nsec = TICK});
    end->si_pid = 0;
    return waitid(P_PID, (id_t)child, end, WEXITED | WNOHANG | WNOWAIT) != 0 || end->si_pid;
}

/* False if it had to be ended. */
static bool supervise(pid_t child, const struct cli_process *process, const sigset_t *child_signal,
                      siginfo_t *end)
{
    int64_t start = pdb_monotonic();
    bool ended;
    while (!(ended = has_ended(child, child_signal, end)) && !interrupted &&
           pdb_monotonic() - start < process->timeout)
        process->tick(process->context);
    if (!ended) {
        kill(-child, SIGTERM);
        start = pdb_monotonic();
        while (!has_ended(child, child_signal, end) && pdb_monotonic() - start < TIME_TO_TIDY_UP)
            continue;
    }
    kill(-child, SIGKILL);
    end_child(child);
    while (visit_children(end_child))
        continue;
    return ended;
}

enum pdb_status cli_run_process(struct pdb_arena *arena, const struct cli_process *process,
                                struct pdb_error *err)
{
    sigset_t child_signal, mask;
    siginfo_t end = {0};
    PDB_TRY(cli_check_interrupt(err));
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_signal, &mask);
    pid_t child = fork();
    if (child == 0)
        become_command(process, &mask);
    bool ended = child > 0 && supervise(child, process, &child_signal, &end);
    sigprocmask(SIG_SETMASK, &mask, NULL);

    if (child < 0)
        return pdb_fail_errno(err, "cannot start the command");
    PDB_TRY(cli_check_interrupt(err));
    if (!ended)
        return pdb_fail(err, PDB_IO, "the command timed out after %s ('timeout' allows longer)",
                        pdb_duration_text(arena, process->timeout).ptr);
    if (end.si_code != CLD_EXITED)
        return pdb_fail(err, PDB_IO, "the command was ended by signal %d (%s)", end.si_status,
                        strsignal(end.si_status));
    if (end.si_status != 0)
        return pdb_fail(err, PDB_IO, "the command failed with exit status %d", end.si_status);
    return PDB_OK;
}
