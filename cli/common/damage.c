#include "cli/common/damage.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/common/args.h"
#include "db/store/fault.h"
#include "db/text/json_write.h"
#include "db/text/utf8.h"

/* Worded beforehand, since a handler may not allocate. */
static char last_words[8192];

/* A failed assertion aborts, and a page size of 0 is divided by. */
static const int faults[] = {SIGBUS, SIGSEGV, SIGABRT, SIGFPE};
static struct sigaction earlier[NSIG]; /* the default, or a sanitizer's */

static void on_fault(int number, siginfo_t *info, void *context)
{
    (void)context;
    bool sent = info->si_code <= 0;
    if (!pdb_in_pages || (sent && info->si_pid != getpid())) {
        sigaction(number, &earlier[number], NULL);
        if (sent) /* otherwise the instruction is tried again, and faults again */
            raise(number);
        return;
    }
    pdb_survive_fault();
    (void)!write(STDERR_FILENO, last_words, strlen(last_words));
    _exit(CLI_EXIT_FAILED);
}

void cli_watch_for_damage(const struct cli_call *call)
{
    if (*last_words)
        return;
    struct pdb_buf shown = {.arena = call->arena};
    struct pdb_str message =
        pdb_format(call->arena,
                   "the database %.1000s is damaged or cut short: reading a page of it caused a "
                   "fault; run `profdb verify`",
                   cli_db_name(call));
    (call->json_errors ? pdb_put_json_string : pdb_put_printable)(&shown, message);
    snprintf(last_words, sizeof last_words,
             call->json_errors
                 ? "{\"error\": {\"message\": %s, \"line\": null, \"column\": null}}\n"
                 : "profdb: %s\n",
             shown.ptr);
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_NODEFER};
    for (size_t i = 0; i < PDB_COUNT(faults); i++)
        sigaction(faults[i], &action, &earlier[faults[i]]);
}
