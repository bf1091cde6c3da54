/* The command table, as a man page. */
#include "cli/common/io.h"
#include "cli/help.h"

static const char *const environment[][2] = {
    {"PROFDB_DB", "the database, where --db is not given"},
    {"PROFDB_TOKEN", "the token for a server, where --token-file is not given"},
    {"PROFDB_TIMEOUT", "how long to wait for each reply from a server; default 5m"},
    {"PROFDB_CLICKHOUSE_USER", "the user for a clickhouse:// or clickhouses:// database"},
    {"PROFDB_CLICKHOUSE_PASSWORD", "that user's password"},
    {"SSL_CERT_FILE", "the authorities that may sign a server's certificate"},
    {"PROFDB_THREADS", "how many threads to use; default one for each core"},
    {"NO_COLOR", "if not empty, output on a terminal has no colour"},
    {"TMPDIR", "where temporary files go"},
};

/* One line, in which roff finds no request and changes no character that a reader might paste. */
static void put_line(struct pdb_buf *out, struct pdb_str text)
{
    pdb_buf_text(out, "\\&");
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] == '\\')
            pdb_buf_text(out, "\\e");
        else if (text.ptr[i] == '-')
            pdb_buf_text(out, "\\-");
        else if (text.ptr[i] == '\'')
            pdb_buf_text(out, "\\(aq");
        else
            pdb_buf_char(out, text.ptr[i]);
    }
    pdb_buf_char(out, '\n');
}

static void put_entry(struct pdb_buf *out, struct pdb_str term, struct pdb_str meaning)
{
    pdb_buf_text(out, ".TP\n.B\n");
    put_line(out, term);
    put_line(out, meaning);
}

static void put_options(struct pdb_buf *out, const struct cli_option *option)
{
    for (; option && option->name; option++)
        put_entry(out, cli_option_synopsis(out->arena, option),
                  cli_option_help(out->arena, option));
}

static void put_command(struct pdb_buf *out, const struct cli_command *command)
{
    struct pdb_str rest = pdb_str_of(command->description), line;
    pdb_buf_text(out, ".SS\n");
    put_line(out, cli_usage(out->arena, command));
    while (pdb_str_next(&rest, '\n', &line)) {
        put_line(out, line);
        pdb_buf_text(out, ".PP\n");
    }
    for (size_t i = 0; i < CLI_OPTION_GROUPS; i++)
        put_options(out, command->options[i]);
    if (!command->examples)
        return;
    pdb_buf_text(out, ".PP\n.EX\n");
    for (rest = pdb_str_of(command->examples); pdb_str_next(&rest, '\n', &line);)
        put_line(out, line);
    pdb_buf_text(out, ".EE\n");
}

static enum pdb_status run(struct cli_call *call, struct pdb_error *err)
{
    struct pdb_buf out = {.arena = call->arena};
    pdb_buf_printf(&out,
                   ".TH PROFDB 1 \"\" \"profdb " PROFDB_VERSION "\"\n.nh\n.ad l\n"
                   ".SH NAME\nprofdb \\- %s\n"
                   ".SH SYNOPSIS\n.B profdb\n[\\fB\\-\\-db\\fR \\fIDIR\\fR] \\fICOMMAND\\fR\n"
                   ".SH DESCRIPTION\n"
                   "profdb stores profiles with labels, picks two sets of them with a selector\n"
                   "language, and says what changed between them, by how much, and whether the\n"
                   "comparison can be trusted. Results go to standard output; progress and errors\n"
                   "go to standard error. Every command takes these options:\n",
                   cli_tagline);
    put_options(&out, cli_global_options);
    pdb_buf_text(&out, ".SH COMMANDS\n");
    for (size_t i = 0; call->commands[i]; i++)
        put_command(&out, call->commands[i]);
    pdb_buf_text(&out, ".SH \"EXIT STATUS\"\n");
    for (size_t i = 0; i < PDB_COUNT(cli_exit_meanings); i++)
        put_entry(&out, pdb_format(call->arena, "%zu", i), pdb_str_of(cli_exit_meanings[i]));
    pdb_buf_text(&out, ".SH ENVIRONMENT\n");
    for (size_t i = 0; i < PDB_COUNT(environment); i++)
        put_entry(&out, pdb_str_of(environment[i][0]), pdb_str_of(environment[i][1]));
    pdb_buf_text(&out, ".SH \"SEE ALSO\"\nThe query language is described by\n.B .help\n"
                       "in the shell, and by\n.I share/doc/profdb/language.md\n"
                       "under the prefix that profdb is installed in.\n");
    return cli_print(pdb_buf_view(&out), err);
}

const struct cli_command cli_manual_command = {
    .name = "manual",
    .summary = "print the man page",
    .description = "Prints the source of the man page, which 'make install' installs.",
    .examples = "profdb manual > profdb.1",
    .run = run,
};
