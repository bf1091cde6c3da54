#include "cli/record/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "db/base/clock.h"

enum { CANNOT_RUN = 127, SIGNALLED = 128, MOST_INHERITED = 64, MOST_GROUPS = 64 };
#define TICK (200 * PDB_MILLISECOND)
#define TIME_TO_TIDY_UP (2 * PDB_SECOND)
#define TIME_BETWEEN_PAUSES (8 * PDB_MILLISECOND)

static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static volatile sig_atomic_t interrupted;

/* Children that are not a command's: a shell can leave some to us, as with `> >(tee log)`. */
static struct {
    pid_t at[MOST_INHERITED];
    size_t count;
} inherited;

struct child {
    struct cli_process *process;
    pid_t pid;     /* 0 once it has been reaped */
    int64_t start; /* monotonic */
    int status;
    bool timed_out;
};

struct run {
    struct child *children;
    size_t count;
    const struct cli_pace *pace;
    sigset_t child_signal, mask;
};

void cli_add_words(struct pdb_arena *arena, struct cli_words *words, ...)
{
    va_list args;
    va_start(args, words);
    for (const char *word; (word = va_arg(args, const char *));)
        PDB_PUSH(arena, *words, word);
    va_end(args);
}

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

/* 0 after the last. */
static pid_t next_process(DIR *processes)
{
    for (const struct dirent *entry; processes && (entry = readdir(processes));)
        if (pdb_is_digit(entry->d_name[0]))
            return (pid_t)strtol(entry->d_name, NULL, 10);
    return 0;
}

/* Gives how many calls of `visit` were true. */
static size_t visit_children(bool (*visit)(pid_t))
{
    siginfo_t any;
    if (waitid(P_ALL, 0, &any, WEXITED | WNOHANG | WNOWAIT) != 0)
        return 0;
    DIR *processes = opendir("/proc");
    size_t count = 0;
    for (pid_t pid; (pid = next_process(processes));)
        if (parent_of(pid) == getpid())
            count += visit(pid);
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

static bool pin_to(int core)
{
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET(core, &cores);
    return sched_setaffinity(0, sizeof cores, &cores) == 0;
}

static _Noreturn void give_up(const char *program)
{
    dprintf(STDERR_FILENO, "cannot run %s: %s\n", program, strerror(errno));
    _exit(CANNOT_RUN);
}

static _Noreturn void become_command(const struct run *run, const struct cli_process *process,
                                     char *const *argv, int core)
{
    int writing = O_WRONLY | O_CREAT | O_TRUNC;
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    sigprocmask(SIG_SETMASK, &run->mask, NULL);
    for (size_t i = 0; i < process->environment.count; i++)
        putenv((char *)process->environment.at[i]);
    if (open_as(STDIN_FILENO, "/dev/null", O_RDONLY) &&
        open_as(STDOUT_FILENO, process->output, writing) &&
        open_as(STDERR_FILENO, process->errors, writing) &&
        (!run->pace->one_core || pin_to(core)) &&
        (!process->folder || !*process->folder || chdir(process->folder) == 0))
        execvp(argv[0], argv);
    give_up(argv[0]);
}

static int64_t nanoseconds(struct timeval time)
{
    return time.tv_sec * PDB_SECOND + time.tv_usec * 1000;
}

/* Its group is ended first, while its id still names that. */
static void reap(struct child *child)
{
    struct rusage usage = {0};
    child->process->elapsed = pdb_monotonic() - child->start;
    kill(-child->pid, SIGKILL);
    kill(child->pid, SIGKILL);
    while (wait4(child->pid, &child->status, 0, &usage) < 0 && errno == EINTR)
        continue;
    child->process->cpu = nanoseconds(usage.ru_utime) + nanoseconds(usage.ru_stime);
    child->pid = 0;
}

/* Waits a tick at most, and reaps those that have ended. Gives how many have not. */
static size_t wait_for_ends(struct run *run, long tick)
{
    size_t running = 0;
    sigtimedwait(&run->child_signal, NULL, &(struct timespec){.tv_nsec = tick});
    for (struct child *child = run->children; child < run->children + run->count; child++) {
        siginfo_t end = {0};
        if (child->pid &&
            (waitid(P_PID, (id_t)child->pid, &end, WEXITED | WNOHANG | WNOWAIT) != 0 || end.si_pid))
            reap(child);
        running += child->pid != 0;
    }
    return running;
}

static struct child *first_failure(struct run *run)
{
    for (struct child *child = run->children; child < run->children + run->count; child++) {
        int64_t timeout = child->process->timeout;
        child->timed_out = child->pid && timeout && pdb_monotonic() - child->start >= timeout;
        if (child->timed_out || child->status != 0)
            return child;
    }
    return NULL;
}

/* A child's session can have several groups: `timeout` makes its own. */
static size_t list_groups(const struct run *run, pid_t *groups)
{
    DIR *processes = opendir("/proc");
    size_t count = 0;
    for (pid_t pid; count < MOST_GROUPS && (pid = next_process(processes));) {
        pid_t session = getsid(pid);
        for (size_t i = 0; i < run->count && count < MOST_GROUPS; i++)
            if (session > 0 && session == run->children[i].pid && getpgid(pid) == pid)
                groups[count++] = pid;
    }
    if (processes)
        closedir(processes);
    return count;
}

/* On a busy machine we wake late, so the pause is in proportion to the time that really passed. */
static void pause_children(const struct run *run, int64_t running_since)
{
    pid_t groups[MOST_GROUPS];
    size_t count = list_groups(run, groups);
    for (size_t i = 0; i < count; i++)
        kill(-groups[i], SIGSTOP);
    int64_t pause = PDB_MIN((pdb_monotonic() - running_since) * (CLI_SLOWDOWN - 1), TICK);
    nanosleep(&(struct timespec){.tv_nsec = pause}, NULL);
    for (size_t i = 0; i < count; i++)
        kill(-groups[i], SIGCONT);
}

/* Gives the child that failed, if one did. */
static struct child *supervise(struct run *run)
{
    const struct cli_pace *pace = run->pace;
    int64_t start = pdb_monotonic(), resumed = start;
    for (;;) {
        bool slowed = pdb_monotonic() - start < pace->slowed_for;
        size_t running = wait_for_ends(run, slowed ? TIME_BETWEEN_PAUSES : TICK);
        struct child *failure = first_failure(run);
        if (failure || !running || interrupted)
            return failure;
        if (pace->tick)
            pace->tick(pace->context);
        if (slowed && pdb_monotonic() - resumed >= TIME_BETWEEN_PAUSES) {
            pause_children(run, resumed);
            resumed = pdb_monotonic();
        }
    }
}

static void end_all(struct run *run)
{
    size_t running = 0;
    for (size_t i = 0; i < run->count; i++)
        if (run->children[i].pid) {
            kill(-run->children[i].pid, SIGTERM);
            running++;
        }
    for (int64_t start = pdb_monotonic(); running && pdb_monotonic() - start < TIME_TO_TIDY_UP;)
        running = wait_for_ends(run, TICK);
    for (size_t i = 0; i < run->count; i++)
        if (run->children[i].pid)
            reap(&run->children[i]);
    while (visit_children(end_child))
        continue;
}

static enum pdb_status explain(struct pdb_arena *arena, const struct child *child,
                               struct pdb_error *err)
{
    child->process->failed = true;
    if (child->timed_out)
        return pdb_fail(err, PDB_IO, "the command timed out after %s ('timeout' allows longer)",
                        pdb_duration_text(arena, child->process->timeout).ptr);
    if (WIFSIGNALED(child->status))
        return pdb_fail(err, PDB_IO, "the command was ended by signal %d (%s)",
                        WTERMSIG(child->status), strsignal(WTERMSIG(child->status)));
    return pdb_fail(err, PDB_IO, "the command failed with exit status %d",
                    WEXITSTATUS(child->status));
}

static enum pdb_status start_all(struct run *run, char *const *const *argvs, struct pdb_error *err)
{
    int core = sched_getcpu(); /* the system chose it for us, so it is likely the least busy */
    for (size_t i = 0; i < run->count; i++) {
        struct child *child = &run->children[i];
        child->process->started = pdb_now();
        child->start = pdb_monotonic();
        pid_t pid = fork();
        if (pid < 0)
            return pdb_fail_errno(err, "cannot start the command");
        if (pid == 0)
            become_command(run, child->process, argvs[i], core);
        child->pid = pid;
    }
    return PDB_OK;
}

static char *const *argv_of(struct pdb_arena *arena, const struct cli_process *process)
{
    const struct cli_words *words = &process->argv;
    return memcpy(PDB_ARRAY(arena, char *, words->count + 1), words->at,
                  words->count * sizeof *words->at);
}

enum pdb_status cli_run_processes(struct pdb_arena *arena, struct cli_process *const *processes,
                                  size_t count, const struct cli_pace *pace, struct pdb_error *err)
{
    static const struct cli_pace free_pace;
    struct run run = {PDB_ARRAY(arena, struct child, count), count, pace ? pace : &free_pace};
    char *const **argvs = PDB_ARRAY(arena, char *const *, count);
    for (size_t i = 0; i < count; i++) {
        argvs[i] = argv_of(arena, processes[i]);
        run.children[i].process = processes[i];
        processes[i]->failed = false;
    }
    PDB_TRY(cli_check_interrupt(err));

    sigemptyset(&run.child_signal);
    sigaddset(&run.child_signal, SIGCHLD);
    sigprocmask(SIG_BLOCK, &run.child_signal, &run.mask);
    enum pdb_status status = start_all(&run, argvs, err);
    const struct child *failure = status == PDB_OK ? supervise(&run) : NULL;
    end_all(&run);
    sigprocmask(SIG_SETMASK, &run.mask, NULL);

    PDB_TRY(status);
    PDB_TRY(cli_check_interrupt(err));
    return failure ? explain(arena, failure, err) : PDB_OK;
}

/* All are found first, since those whose parent has ended no longer lead to `root`. */
static void signal_tree(struct pdb_arena *arena, pid_t root, int number)
{
    PDB_VEC(pid_t) tree = {0};
    DIR *processes = opendir("/proc");
    for (pid_t pid; (pid = next_process(processes));) {
        pid_t above = pid;
        while (above > 1 && above != root)
            above = parent_of(above);
        if (above == root)
            PDB_PUSH(arena, tree, pid);
    }
    if (processes)
        closedir(processes);
    for (size_t i = 0; i < tree.count; i++)
        kill(tree.at[i], number);
}

/* Gives its status, as waitpid() does. The signals in `awaited` are blocked. */
static int wait_in_front(struct pdb_arena *arena, pid_t child, const sigset_t *awaited)
{
    int end = 0, presses = 0;
    while (waitpid(child, &end, WNOHANG) == 0) {
        siginfo_t info;
        int number = sigwaitinfo(awaited, &info);
        if (number < 0 || number == SIGCHLD)
            continue;
        interrupted = number;
        if (info.si_code != SI_KERNEL) /* the terminal's go to them all already */
            signal_tree(arena, child, number);
        else if (number == SIGINT && presses++)
            signal_tree(arena, child, SIGKILL);
    }
    return end;
}

enum pdb_status cli_run_in_front(struct pdb_arena *arena, struct cli_process *process, int *status,
                                 struct pdb_error *err)
{
    char *const *argv = argv_of(arena, process);
    sigset_t awaited, mask;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SIGINT);
    sigaddset(&awaited, SIGTERM);
    sigprocmask(SIG_BLOCK, &awaited, &mask);
    process->started = pdb_now();
    int64_t start = pdb_monotonic();
    pid_t child = fork();
    if (child == 0) {
        sigprocmask(SIG_SETMASK, &mask, NULL);
        for (size_t i = 0; i < process->environment.count; i++)
            putenv((char *)process->environment.at[i]);
        execvp(argv[0], argv);
        give_up(argv[0]);
    }
    int end = child < 0 ? 0 : wait_in_front(arena, child, &awaited);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    process->elapsed = pdb_monotonic() - start;
    *status = WIFSIGNALED(end) ? SIGNALLED + WTERMSIG(end) : WEXITSTATUS(end);
    return child < 0 ? pdb_fail_errno(err, "cannot start the command") : PDB_OK;
}

static bool is_program(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode) && access(path, X_OK) == 0;
}

const char *cli_find_program(struct pdb_arena *arena, const char *name)
{
    if (strchr(name, '/'))
        return is_program(name) ? name : NULL;
    const char *folders = getenv("PATH");
    struct pdb_str rest = pdb_str_of(folders ? folders : "/bin:/usr/bin"), folder;
    while (pdb_str_next(&rest, ':', &folder)) {
        const char *path =
            pdb_format(arena, "%.*s%s%s", PDB_FMT(folder), folder.len ? "/" : "", name).ptr;
        if (is_program(path))
            return path;
    }
    return NULL;
}
