#include "cli/damage.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "db/base/json_write.h"
#include "db/base/utf8.h"
#include "db/upkeep/salvage.h"

/* Worded beforehand, since a handler may not allocate. */
static char last_words[8192];

static void on_fault(int number)
{
    (void)number;
    pdb_salvage_fault();
    (void)!write(STDERR_FILENO, last_words, strlen(last_words));
    _exit(CLI_EXIT_FAILED);
}

void cli_watch_for_damage(const struct cli_call *call)
{
    /* A failed assertion aborts, and a page size of 0 is divided by. */
    static const int faults[] = {SIGBUS, SIGSEGV, SIGABRT, SIGFPE};
    struct pdb_buf shown = {.arena = call->arena};
    struct pdb_str message =
        pdb_format(call->arena,
                   "a fault ended the program; the database %.1000s may be damaged or cut short: "
                   "run `profdb verify`. If that finds nothing, this is a bug in profdb",
                   cli_db_folder(call));
    (call->json_errors ? pdb_put_json_string : pdb_put_printable)(&shown, message);
    snprintf(last_words, sizeof last_words,
             call->json_errors
                 ? "{\"error\": {\"message\": %s, \"line\": null, \"column\": null}}\n"
                 : "profdb: %s\n",
             shown.ptr);
    struct sigaction action = {.sa_handler = on_fault, .sa_flags = SA_NODEFER};
    for (size_t i = 0; i < PDB_COUNT(faults); i++)
        sigaction(faults[i], &action, NULL);
}
