/* What an input means: new statements, or a change to the last one. */
#include "cli/common/report.h"
#include "cli/runner/check.h"
#include "cli/shell/shell.h"
#include "grammar/lexer.h"
#include "grammar/print.h"
#include "grammar/verbs.h"

static struct pdb_tokens tokens_of(const struct shell *shell, struct pdb_str text)
{
    return pdb_lex(shell->scratch, &(struct pdb_source){.text = text});
}

/* As at pprof's prompt, `top 5` needs no bar. A `let` name or a selector comes first. */
static bool starts_with_verb(const struct shell *shell, const struct pdb_token *tokens)
{
    return pdb_verb_find(tokens[0].text) && !pdb_scope_find(&shell->runner.scope, tokens[0].text) &&
           tokens[1].kind != PDB_TOKEN_LBRACE && tokens[1].kind != PDB_TOKEN_LBRACKET;
}

static bool is_refinement(const struct shell *shell, const struct pdb_token *tokens)
{
    return tokens[0].kind == PDB_TOKEN_PIPE || tokens[0].kind == PDB_TOKEN_VS ||
           tokens[0].kind == PDB_TOKEN_REDIRECT || starts_with_verb(shell, tokens);
}

/* With no statement yet, and for a bare `types`, it is everything stored. */
static struct pdb_statement statement_to_refine(const struct shell *shell,
                                                const struct pdb_token *tokens)
{
    if (!shell->past.count || pdb_str_is(tokens[0].text, "types"))
        return (struct pdb_statement){0};
    return shell->past.at[shell->past.count - 1];
}

/* Every input is kept, since a refined statement's errors can point into any of them. */
static struct pdb_source keep_source(struct shell *shell, const char *name, struct pdb_str text)
{
    struct cli_call *call = shell->runner.call;
    return *cli_add_source(call, name ? pdb_str_copy(call->arena, pdb_str_of(name)).ptr : NULL,
                           pdb_str_copy(call->arena, text));
}

static void remember(struct shell *shell, struct pdb_statement statement)
{
    statement.redirect = (struct pdb_str){0};
    PDB_PUSH(shell->runner.call->arena, shell->past, statement);
}

static enum pdb_status run_statement(struct shell *shell, const struct pdb_statement *statement,
                                     struct pdb_buf *screen, struct pdb_error *err)
{
    int64_t started = pdb_monotonic();
    PDB_TRY(cli_check_destinations(&shell->runner, statement, 1, err));
    PDB_TRY(cli_run_statement(&shell->runner, statement, screen, err));
    double milliseconds = (double)(pdb_monotonic() - started) / PDB_MILLISECOND;
    PDB_TRY(pdb_stop_check(shell->stop, err));
    PDB_TRY(shell_page(shell, pdb_buf_view(screen), err));
    if (statement->redirect.len && shell->interactive)
        cli_say("Wrote %.*s.", PDB_FMT(statement->redirect));
    if (shell->timer)
        cli_say("Time: %.1f ms", milliseconds);
    return PDB_OK;
}

enum pdb_status shell_rerun(struct shell *shell, const struct pdb_statement *statement,
                            struct pdb_error *err)
{
    struct pdb_buf screen = {.arena = shell->scratch};
    bool dim = shell->runner.render.colour;
    if (shell->interactive && !statement->redirect.len)
        pdb_buf_printf(&screen, "%s= %s%s\n", dim ? "\x1b[2m" : "",
                       pdb_statement_text(shell->scratch, statement).ptr, dim ? "\x1b[0m" : "");
    return run_statement(shell, statement, &screen, err);
}

/* One that fails is forgotten, so that the next builds on what is on the screen. */
static enum pdb_status refine(struct shell *shell, const struct pdb_token *tokens,
                              struct pdb_str text, struct pdb_error *err)
{
    struct pdb_statement statement = statement_to_refine(shell, tokens);
    struct pdb_source source = keep_source(shell, NULL, text);
    if (!shell->past.count && tokens[0].kind == PDB_TOKEN_VS)
        return pdb_fail(err, PDB_BAD_QUERY,
                        "there is no set to compare with yet; select one first");
    PDB_TRY(pdb_parse_refinement(shell->runner.call->arena, &shell->runner.scope, &source,
                                 &statement, err));
    PDB_TRY(shell_rerun(shell, &statement, err));
    remember(shell, statement);
    return PDB_OK;
}

/* A file may have been written again since a statement last named it. */
static enum pdb_status forget_files(struct shell *shell, struct pdb_error *err)
{
    shell->runner.engine.files = NULL;
    pdb_arena_reset(shell->files);
    return cli_renew_files(&shell->runner, shell->files, err);
}

/* One that fails is still the last, so that a refinement never lands on an older set. */
static enum pdb_status run_script(struct shell *shell, const char *name, struct pdb_str text,
                                  struct pdb_error *err)
{
    struct pdb_source source = keep_source(shell, name, text);
    struct pdb_script script;
    PDB_TRY(
        pdb_parse_script(shell->runner.call->arena, &shell->runner.scope, &source, &script, err));
    if (script.count)
        PDB_TRY(forget_files(shell, err));
    for (size_t i = 0; i < script.count; i++) {
        struct pdb_buf screen = {.arena = shell->scratch};
        remember(shell, script.at[i]);
        PDB_TRY(run_statement(shell, &script.at[i], &screen, err));
    }
    return PDB_OK;
}

/* Any word reads as a type. One that is none selects no set, so it leaves the last statement be. */
static enum pdb_status run_typed(struct shell *shell, const struct pdb_token *tokens,
                                 struct pdb_str text, struct pdb_error *err)
{
    struct pdb_str word = tokens[0].text;
    size_t past = shell->past.count;
    enum pdb_status status = run_script(shell, NULL, text, err);
    if (status == PDB_OK || tokens[0].kind != PDB_TOKEN_NAME ||
        pdb_scope_find(&shell->runner.scope, word))
        return status;
    int next = tokens[1].kind;
    bool bare = next != PDB_TOKEN_LBRACE && next != PDB_TOKEN_LBRACKET && next != PDB_TOKEN_OFFSET;
    bool alone = next == PDB_TOKEN_END || next == PDB_TOKEN_PIPE || next == PDB_TOKEN_REDIRECT;
    struct cli_client *client = shell->runner.client;
    bool no_set =
        status == PDB_NO_MATCH || (status != PDB_BAD_QUERY && !client->ops->is_there(client));
    if (no_set && bare)
        shell->past.count = past;
    if (no_set && shell_type_meant(word))
        return pdb_error_prefix(err, "for pprof's '%.*s', write %s", PDB_FMT(word),
                                shell_type_meant(word));
    if (!bare || !shell_verb_meant(word) || (alone && !no_set))
        return status;
    return pdb_fail(err, status, "no type, stage or view is called '%.*s'; did you mean '%s'?",
                    PDB_FMT(word), shell_verb_meant(word));
}

/* Whether `text` is `diff SELECTOR`, whose second side may still come on the next line. */
static bool is_half_a_diff(const struct shell *shell, struct pdb_str text)
{
    struct pdb_tokens tokens = tokens_of(shell, text);
    for (size_t i = 0; i + 1 < tokens.count; i++)
        if (tokens.at[i].kind == PDB_TOKEN_VS || tokens.at[i].kind == PDB_TOKEN_PIPE ||
            tokens.at[i].kind == PDB_TOKEN_REDIRECT || tokens.at[i].kind == PDB_TOKEN_END)
            return false;
    return tokens.at[0].kind == PDB_TOKEN_DIFF;
}

enum pdb_status shell_run_text(struct shell *shell, const char *name, struct pdb_str text,
                               struct pdb_error *err)
{
    struct pdb_tokens tokens = tokens_of(shell, text);
    struct pdb_str previous = shell->previous;
    if (tokens.count == 1)
        return PDB_OK;
    shell->previous = name ? PDB_STR("") : pdb_str_copy(shell->runner.call->arena, text);
    if (name)
        return run_script(shell, name, text, err);
    if (!is_refinement(shell, tokens.at))
        return run_typed(shell, tokens.at, text, err);
    if (tokens.at[0].kind != PDB_TOKEN_VS || !is_half_a_diff(shell, previous))
        return refine(shell, tokens.at, text, err);
    return run_script(shell, NULL,
                      pdb_format(shell->scratch, "%.*s\n%.*s", PDB_FMT(previous), PDB_FMT(text)),
                      err);
}

/* Text that makes a whole statement of a refinement. */
static void put_lead(const struct shell *shell, const struct pdb_token *tokens,
                     struct pdb_buf *lead)
{
    struct pdb_statement statement = statement_to_refine(shell, tokens);
    statement.view = (struct pdb_view){0};
    if (tokens[0].kind == PDB_TOKEN_VS)
        pdb_buf_printf(lead, "diff %s ", pdb_selector_text(lead->arena, &statement.sides[0]).ptr);
    else
        pdb_buf_printf(lead, "%s %s", pdb_statement_text(lead->arena, &statement).ptr,
                       tokens[0].kind == PDB_TOKEN_NAME ? "| " : "");
}

static enum pdb_status complete_after(struct shell *shell, const struct pdb_token *refinement,
                                      struct pdb_str text, struct pdb_completions *out,
                                      struct pdb_error *err)
{
    struct pdb_buf whole = {.arena = shell->scratch};
    if (refinement)
        put_lead(shell, refinement, &whole);
    size_t lead = whole.len;
    pdb_buf_str(&whole, text);
    PDB_TRY(
        cli_complete(&shell->runner, shell->scratch, pdb_buf_view(&whole), whole.len, out, err));
    out->from -= lead;
    return PDB_OK;
}

enum pdb_status shell_complete(struct shell *shell, struct pdb_str text,
                               struct pdb_completions *out, struct pdb_error *err)
{
    struct pdb_tokens tokens = tokens_of(shell, text);
    bool one_word = tokens.at[0].kind == PDB_TOKEN_NAME && tokens.at[0].text.len == text.len;
    PDB_TRY(complete_after(shell, !one_word && is_refinement(shell, tokens.at) ? tokens.at : NULL,
                           text, out, err));
    if (!one_word)
        return PDB_OK;
    struct pdb_completions verbs;
    PDB_TRY(complete_after(shell, tokens.at, text, &verbs, err));
    for (size_t i = 0; i < verbs.items.count; i++)
        PDB_PUSH(shell->scratch, out->items, verbs.items.at[i]);
    return PDB_OK;
}
