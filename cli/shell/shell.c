/* The `shell` command: lines in, gathered into inputs. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/common/args.h"
#include "cli/common/io.h"
#include "cli/common/read_options.h"
#include "cli/common/report.h"
#include "cli/shell/editor.h"
#include "grammar/lexer.h"

struct session {
    struct shell shell;
    struct editor *editor; /* NULL unless the shell is interactive */
    struct pdb_str input;
};

static struct pdb_stop interrupt;

static void on_interrupt(int number)
{
    (void)number;
    atomic_store(&interrupt.cancelled, true);
}

static void greet(struct cli_client *client)
{
    cli_say("profdb " PROFDB_VERSION ", on %s. Type .help for help; Tab completes; Ctrl-D leaves.",
            client->name);
    if (client->ops->is_there(client))
        cli_say("To see what is stored, type: types");
    else
        cli_say("No database is there yet: 'profdb ingest' makes one. Files work without: "
                "\"cpu.pprof\"");
}

/* A statement of several lines as one, without its comments. */
static struct pdb_str on_one_line(struct pdb_arena *arena, struct pdb_str text)
{
    text = pdb_str_trim(text);
    if (!pdb_str_contains(text, "\n"))
        return text;
    struct pdb_tokens tokens = pdb_lex(arena, &(struct pdb_source){.text = text});
    struct pdb_buf line = {.arena = arena};
    for (size_t i = 0, end = 0; i + 1 < tokens.count; i++) {
        const struct pdb_token *token = &tokens.at[i];
        pdb_buf_text(&line, i > 0 && token->span.offset > end ? " " : "");
        pdb_buf_str(&line, token->kind == PDB_TOKEN_END ? PDB_STR(";") : token->text);
        end = token->span.offset + token->span.length;
    }
    return pdb_buf_view(&line);
}

static enum pdb_status run_input(void *context, struct pdb_error *err)
{
    struct session *session = context;
    struct shell *shell = &session->shell;
    if (session->editor)
        editor_remember(session->editor, on_one_line(shell->scratch, session->input));
    shell->runner.render.width = cli_terminal_width(STDOUT_FILENO);
    if (!cli_value(shell->runner.call, "now"))
        shell->runner.scope.now = pdb_now_at(pdb_now());
    if (shell_is_command(shell, session->input))
        return shell_run_command(shell, session->input, err);
    struct pdb_strs inputs = shell_translate(shell, session->input);
    for (size_t i = 0; i < inputs.count; i++)
        PDB_TRY(shell_run_text(shell, NULL, inputs.at[i], err));
    return PDB_OK;
}

/* Runs the pending lines. An error is shown, and the shell goes on. */
static void finish_input(struct session *session)
{
    struct shell *shell = &session->shell;
    struct cli_call *call = shell->runner.call;
    struct pdb_error err;
    session->input = pdb_buf_view(&shell->pending);
    if (pdb_str_ends(session->input, "\n"))
        session->input.len--;
    atomic_store(&interrupt.cancelled, false);
    enum pdb_status status = pdb_guard(run_input, session, &err);
    if (status == PDB_STOPPED)
        cli_say("%s", ""); /* the terminal has shown ^C */
    if (status != PDB_OK)
        cli_print_error(&err, call->sources.at, call->sources.count,
                        call->json_errors && !shell->interactive);
    if (!shell->interactive && call->exit == CLI_EXIT_OK)
        call->exit =
            status == PDB_OK && shell->runner.refused ? CLI_EXIT_MISMATCH : cli_exit_of(status);
    shell->pending.len = 0;
}

/* Adds a line to `pending`. False at the end of the input, or after Ctrl-C. */
static bool read_line(struct session *session)
{
    struct pdb_buf *pending = &session->shell.pending;
    if (session->editor) {
        const char *line = editor_read(session->editor, pending->len ? "   ...> " : "profdb> ");
        pdb_buf_str(pending, pdb_str_of(line));
        return line != NULL;
    }
    int c = 0;
    while (c != '\n' && c != '\r' && (c = getchar()) != EOF)
        if (pending->len <= PDB_MAX_SCRIPT_BYTES) /* enough for the parser to refuse */
            pdb_buf_char(pending, (char)c);
    return c != EOF;
}

static bool wants_more(const struct shell *shell)
{
    struct pdb_str text = pdb_buf_view(&shell->pending);
    return !shell_is_command(shell, text) && text.len <= PDB_MAX_SCRIPT_BYTES &&
           pdb_is_unfinished(shell->scratch, text);
}

static void converse(struct session *session)
{
    struct shell *shell = &session->shell;
    while (!shell->done) {
        pdb_arena_reset(shell->scratch);
        atomic_store(&interrupt.cancelled, false);
        if (read_line(session)) {
            if (!wants_more(shell))
                finish_input(session);
            continue;
        }
        if (shell->interactive)
            cli_say("%s", "");
        if (atomic_load(&interrupt.cancelled)) {
            shell->pending.len = 0;
        } else {
            finish_input(session);
            shell->done = true;
        }
    }
}

static enum pdb_status run(struct cli_call *call, struct pdb_error *err)
{
    struct session session = {.shell = {.scratch = pdb_arena_child(call->arena),
                                        .files = pdb_arena_child(call->arena),
                                        .stop = &interrupt,
                                        .interactive = isatty(STDIN_FILENO),
                                        .paging = true,
                                        .pending.arena = call->arena}};
    struct shell *shell = &session.shell;
    if (cli_value(call, "output"))
        return pdb_fail(err, PDB_BAD_QUERY,
                        "the shell takes no -o; end a statement with > \"FILE\"");
    PDB_TRY(cli_runner_start(call, &shell->runner, err));
    shell->runner.engine.stop = &interrupt;
    if (shell->interactive) {
        sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, NULL);
        PDB_TRY(editor_open(shell, &session.editor, err));
        greet(shell->runner.client);
    }
    converse(&session);
    return PDB_OK;
}

const struct cli_command cli_shell_command = {
    .name = "shell",
    .operands = "",
    .summary = "explore at a prompt; also profdb alone, on a terminal",
    .description =
        "Runs statements as they are typed, with history and completion. A line that "
        "starts with | refines the last statement, and vs SELECTOR compares the last set "
        "with another. Type .help there for the language and the shell's own commands.",
    .examples = "profdb shell",
    .options = {cli_result_options, cli_input_options, cli_limit_options},
    .run = run,
    .long_lived = true,
};
