/* The table of commands, and the entry point: shared set-up, then one row of the table. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/common/args.h"
#include "cli/common/io.h"
#include "cli/common/report.h"
#include "cli/heap.h"
#include "cli/help.h"

/* In the order that help lists them. Each NAME is a `const struct cli_command cli_NAME_command`. */
/* clang-format off */
#define COMMANDS(ROW) \
    ROW(ingest)       \
    ROW(record)       \
    ROW(query)        \
    ROW(diff)         \
    ROW(check)        \
    ROW(report)       \
    ROW(ab)           \
    ROW(bench)        \
    ROW(shell)        \
    ROW(serve)        \
    ROW(symbols)      \
    ROW(delete)       \
    ROW(compact)      \
    ROW(backup)       \
    ROW(verify)       \
    ROW(stats)        \
    ROW(export)       \
    ROW(copy)         \
    ROW(schema)       \
    ROW(completion)   \
    ROW(manual)       \
    ROW(help)
/* clang-format on */

#define DECLARE(name) extern const struct cli_command cli_##name##_command;
#define ADDRESS(name) &cli_##name##_command,

COMMANDS(DECLARE)
static const struct cli_command *const commands[] = {COMMANDS(ADDRESS) NULL};

struct program {
    int argc;
    char **argv;
    struct cli_call call;
};

static void do_nothing(int number)
{
    (void)number;
}

/* A closed pipe or a file size limit should fail the write, not end the process. Unlike SIG_IGN, a
 * handler is not passed on to the programs that we start. */
static void survive_failed_writes(void)
{
    struct sigaction action = {.sa_handler = do_nothing, .sa_flags = SA_RESTART};
    sigaction(SIGPIPE, &action, NULL);
    sigaction(SIGXFSZ, &action, NULL);
}

/* Were one of these closed, the database could take its number and be printed into. */
static bool occupy_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) != fd)
            return false;
    return true;
}

static enum pdb_status check_operands(const struct cli_call *call, struct pdb_error *err)
{
    const struct cli_command *command = call->command;
    const char *usage = cli_usage(call->arena, command).ptr;
    int count = (int)call->operands.count;
    if (count < command->min_operands)
        return pdb_fail(err, PDB_BAD_QUERY, "too few arguments; usage: %s", usage);
    if (command->max_operands == CLI_ANY_NUMBER || count <= command->max_operands)
        return PDB_OK;
    const char *extra = call->operands.at[command->max_operands];
    if (strstr(extra, "://")) /* it may be a secret, as a webhook's is */
        return pdb_fail(err, PDB_BAD_QUERY, "unexpected argument, a URL; usage: %s", usage);
    return pdb_fail(err, PDB_BAD_QUERY, "unexpected argument '%s'; usage: %s", extra, usage);
}

static enum pdb_status dispatch(void *context, struct pdb_error *err)
{
    struct program *program = context;
    struct cli_call *call = &program->call;
    PDB_TRY(cli_parse_args(call, program->argc, program->argv, err));
    if (cli_flag(call, "help"))
        return cli_print(cli_help_text(call, call->command), err);
    if (cli_flag(call, "version"))
        return cli_print(PDB_STR("profdb " PROFDB_VERSION "\n"), err);

    if (!call->command && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
        call->command = &cli_shell_command;
    if (!call->command) {
        fputs(cli_help_text(call, NULL).ptr, stderr);
        call->exit = CLI_EXIT_USAGE;
        return PDB_OK;
    }
    PDB_TRY(check_operands(call, err));
    if (!call->command->long_lived)
        cli_heap_use_huge_pages();
    return call->command->run(call, err);
}

int main(int argc, char **argv)
{
    struct program program = {
        .argc = argc, .argv = argv, .call = {.arena = pdb_arena_root(), .commands = commands}};
    struct cli_call *call = &program.call;
    struct pdb_error err;
    if (!call->arena || !occupy_standard_descriptors()) {
        perror("profdb: cannot start");
        return CLI_EXIT_FAILED;
    }
    survive_failed_writes();
    cli_heap_keep_freed();

    enum pdb_status status = pdb_guard(dispatch, &program, &err);
    if (status != PDB_OK) {
        cli_print_error(&err, call->sources.at, call->sources.count, call->json_errors);
        call->exit = cli_exit_of(status);
    }
    pdb_arena_free(call->arena);
    return (int)call->exit;
}
