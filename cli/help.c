#include "cli/help.h"

#include "cli/common/io.h"

enum { PAGE_WIDTH = 80, COMMAND_COLUMN = 14, OPTION_COLUMN = 28 };

const char cli_tagline[] = "what changed between two sets of profiles, and can it be believed?";

const char *const cli_exit_meanings[] = {
    [CLI_EXIT_OK] = "done; for check, ab and bench: unchanged, improved or mixed",
    [CLI_EXIT_FAILED] = "failed: I/O, a bad file, a damaged database, or nothing matched",
    [CLI_EXIT_USAGE] = "bad usage or a bad query",
    [CLI_EXIT_REGRESSED] = "check, ab, bench: regressed",
    [CLI_EXIT_MISMATCH] =
        "check, ab, bench: mismatch or comparison; any command: the declared workloads differ",
    [CLI_EXIT_INCONCLUSIVE] = "check, ab, bench: inconclusive",
};

struct pdb_str cli_usage(struct pdb_arena *arena, const struct cli_command *command)
{
    const char *operands = command->operands ? command->operands : "";
    return pdb_format(arena, "profdb %s%s%s%s", command->name,
                      command->options[0] ? " [OPTIONS]" : "", *operands ? " " : "", operands);
}

struct pdb_str cli_option_synopsis(struct pdb_arena *arena, const struct cli_option *option)
{
    struct pdb_buf text = {.arena = arena};
    if (option->letter)
        pdb_buf_printf(&text, "-%c, ", option->letter);
    pdb_buf_printf(&text, "--%s", option->name);
    if (option->value)
        pdb_buf_printf(&text, " %s", option->value);
    return pdb_buf_view(&text);
}

struct pdb_str cli_option_choices(struct pdb_arena *arena, const struct cli_option *option,
                                  const char *separator)
{
    struct pdb_buf text = {.arena = arena};
    for (size_t i = 0; option->choice && option->choice(i); i++)
        pdb_buf_printf(&text, "%s%s", i ? separator : "", option->choice(i));
    return pdb_buf_view(&text);
}

struct pdb_str cli_option_help(struct pdb_arena *arena, const struct cli_option *option)
{
    return pdb_format(arena, "%s%s%s", option->help, option->choice ? ": " : "",
                      cli_option_choices(arena, option, ", ").ptr);
}

/* Continues a line that has reached column `indent`, and ends it. */
static void put_wrapped(struct pdb_buf *out, struct pdb_str text, size_t indent)
{
    size_t column = indent;
    for (struct pdb_str word; pdb_str_next(&text, ' ', &word);) {
        if (column > indent && column + 1 + word.len > PAGE_WIDTH) {
            pdb_buf_printf(out, "\n%*s", (int)indent, "");
            column = indent;
        } else if (column > indent) {
            pdb_buf_char(out, ' ');
            column++;
        }
        pdb_buf_str(out, word);
        column += word.len;
    }
    pdb_buf_char(out, '\n');
}

static void put_entry(struct pdb_buf *out, const char *term, const char *meaning, int column)
{
    pdb_buf_printf(out, "  %-*s ", column - 3, term);
    if ((int)strlen(term) > column - 3)
        pdb_buf_printf(out, "\n%*s", column, "");
    put_wrapped(out, pdb_str_of(meaning), (size_t)column);
}

static void put_options(struct pdb_buf *out, const struct cli_command *command)
{
    const struct cli_option *option;
    pdb_buf_text(out, "\nOptions:\n");
    for (size_t i = 0; (option = cli_option_at(command, i)); i++)
        put_entry(out, cli_option_synopsis(out->arena, option).ptr,
                  cli_option_help(out->arena, option).ptr, OPTION_COLUMN);
}

static void put_overview(struct pdb_buf *out, const struct cli_call *call)
{
    const struct cli_command *command;
    pdb_buf_printf(out, "profdb: %s\n\nUsage: profdb [--db DIR|URL] COMMAND\n\nCommands:\n",
                   cli_tagline);
    for (size_t i = 0; (command = call->commands[i]); i++)
        put_entry(out, command->name, command->summary, COMMAND_COLUMN);
    put_options(out, NULL);
    pdb_buf_text(out, "\nExit status:\n");
    for (size_t i = 0; i < PDB_COUNT(cli_exit_meanings); i++)
        put_entry(out, pdb_format(out->arena, "%zu", i).ptr, cli_exit_meanings[i], 5);
    pdb_buf_text(out, "\nStart with 'profdb diff OLD NEW' on two files or folders of profiles.\n"
                      "'profdb COMMAND --help' has each command's options and examples.\n");
}

static void put_command(struct pdb_buf *out, const struct cli_command *command)
{
    struct pdb_str rest = pdb_str_of(command->description), line;
    pdb_buf_printf(out, "Usage: %s\n", cli_usage(out->arena, command).ptr);
    while (pdb_str_next(&rest, '\n', &line)) {
        pdb_buf_char(out, '\n');
        put_wrapped(out, line, 0);
    }
    put_options(out, command);
    if (!command->examples)
        return;
    pdb_buf_text(out, "\nExamples:\n");
    for (rest = pdb_str_of(command->examples); pdb_str_next(&rest, '\n', &line);)
        pdb_buf_printf(out, "  %.*s\n", PDB_FMT(line));
}

struct pdb_str cli_help_text(const struct cli_call *call, const struct cli_command *command)
{
    struct pdb_buf out = {.arena = call->arena};
    if (command)
        put_command(&out, command);
    else
        put_overview(&out, call);
    return pdb_buf_view(&out);
}

static enum pdb_status run(struct cli_call *call, struct pdb_error *err)
{
    const struct cli_command *command = NULL;
    if (call->operands.count) {
        command = cli_command_named(call, call->operands.at[0]);
        if (!command)
            return cli_unknown_command(call, call->operands.at[0], err);
    }
    return cli_print(cli_help_text(call, command), err);
}

const struct cli_command cli_help_command = {
    .name = "help",
    .operands = "[COMMAND]",
    .max_operands = 1,
    .summary = "show how to use a command",
    .description = "Lists the commands, or shows the options and examples of one.",
    .run = run,
};
