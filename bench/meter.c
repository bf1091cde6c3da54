/* meter REPORT COMMAND...: runs a command, and writes to REPORT its elapsed seconds and its peaks
 * of resident and of anonymous bytes.
 *
 * The driver cannot do this itself: Linux starts a child's peak at the size of its parent, and
 * Python is larger than much of what it measures. The kernel keeps no peak of anonymous memory, so
 * that one is sampled. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "db/base/clock.h"
#include "db/base/vec.h"

#define SAMPLE_EVERY (10 * PDB_MILLISECOND)

static long anonymous_kib(pid_t process)
{
    static const char key[] = "RssAnon:";
    char line[256];
    snprintf(line, sizeof line, "/proc/%d/status", (int)process);
    FILE *status = fopen(line, "r");
    if (!status)
        return 0;
    long kib = 0;
    while (fgets(line, sizeof line, status))
        if (strncmp(line, key, strlen(key)) == 0)
            kib = strtol(line + strlen(key), NULL, 10);
    fclose(status);
    return kib;
}

static _Noreturn void fail(const char *what)
{
    perror(what);
    _exit(127);
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("usage: meter REPORT COMMAND...\n", stderr);
        return 2;
    }
    sigset_t ended, before;
    sigemptyset(&ended);
    sigaddset(&ended, SIGCHLD);
    sigprocmask(SIG_BLOCK, &ended, &before);

    int64_t start = pdb_monotonic();
    pid_t child = fork();
    if (child < 0)
        fail("fork");
    if (child == 0) {
        sigprocmask(SIG_SETMASK, &before, NULL);
        execvp(argv[2], argv + 2);
        fail(argv[2]);
    }
    long anonymous = 0;
    while (sigtimedwait(&ended, NULL, &(struct timespec){.tv_nsec = SAMPLE_EVERY}) < 0) {
        long now = anonymous_kib(child);
        anonymous = PDB_MAX(anonymous, now);
    }
    int status;
    struct rusage usage;
    if (wait4(child, &status, 0, &usage) < 0)
        fail("wait");
    double seconds = (double)(pdb_monotonic() - start) / PDB_SECOND;

    FILE *report = fopen(argv[1], "w");
    if (!report)
        fail(argv[1]);
    fprintf(report, "%.6f %ld %ld\n", seconds, usage.ru_maxrss * 1024, anonymous * 1024);
    if (fclose(report) != 0)
        fail(argv[1]);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
