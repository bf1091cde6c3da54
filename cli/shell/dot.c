/* The shell's own commands. One table drives running them, help and Tab. */
#include <stdlib.h>

#include "cli/common/io.h"
#include "cli/common/report.h"
#include "cli/shell/shell.h"
#include "db/text/nearest.h"
#include "grammar/print.h"

static const char *switch_choice(size_t index)
{
    return index == 0 ? "on" : index == 1 ? "off" : NULL;
}

static const char *format_choice(size_t index)
{
    for (size_t i = 0; pdb_renderer_at(i); i++)
        if (!pdb_renderer_at(i)->binary && index-- == 0)
            return pdb_renderer_at(i)->name;
    return NULL;
}

static enum pdb_status check_choice(const struct shell *shell, struct pdb_str word,
                                    const char *(*choice)(size_t), struct pdb_error *err)
{
    struct pdb_buf known = {.arena = shell->scratch};
    for (size_t i = 0; choice(i); i++) {
        if (pdb_str_is(word, choice(i)))
            return PDB_OK;
        pdb_buf_printf(&known, "%s%s", i == 0 ? "" : choice(i + 1) ? ", " : " or ", choice(i));
    }
    return pdb_fail(err, PDB_BAD_QUERY, "expected %s, found '%.*s'", known.ptr, PDB_FMT(word));
}

/* With no operand, it is turned the other way. */
static enum pdb_status set_switch(const struct shell *shell, const char *name, bool *value,
                                  struct pdb_str operand, struct pdb_error *err)
{
    if (operand.len)
        PDB_TRY(check_choice(shell, operand, switch_choice, err));
    *value = operand.len ? pdb_str_is(operand, "on") : !*value;
    if (shell->interactive)
        cli_say("The %s is %s.", name, *value ? "on" : "off");
    return PDB_OK;
}

static enum pdb_status set_timer(struct shell *shell, struct pdb_str operand, struct pdb_error *err)
{
    return set_switch(shell, "timer", &shell->timer, operand, err);
}

static enum pdb_status set_pager(struct shell *shell, struct pdb_str operand, struct pdb_error *err)
{
    return set_switch(shell, "pager", &shell->paging, operand, err);
}

static enum pdb_status set_explain(struct shell *shell, struct pdb_str operand,
                                   struct pdb_error *err)
{
    return set_switch(shell, "explanation", &shell->runner.engine.explain, operand, err);
}

static enum pdb_status set_format(struct shell *shell, struct pdb_str operand,
                                  struct pdb_error *err)
{
    if (operand.len) {
        PDB_TRY(check_choice(shell, operand, format_choice, err));
        shell->runner.renderer = pdb_renderer_named(operand);
    }
    if (shell->interactive || !operand.len)
        cli_say("The format is %s.", shell->runner.renderer->name);
    return PDB_OK;
}

static enum pdb_status set_parameter(struct shell *shell, struct pdb_str operand,
                                     struct pdb_error *err)
{
    struct pdb_str name = {0}, value = operand;
    if (!pdb_str_contains(operand, "="))
        return pdb_fail(err, PDB_BAD_QUERY, ".set takes NAME=VALUE");
    pdb_str_next(&value, '=', &name);
    return pdb_scope_bind(&shell->runner.scope, pdb_str_trim(name), pdb_str_trim(value), err);
}

static enum pdb_status read_script(struct shell *shell, struct pdb_str path, struct pdb_error *err)
{
    struct pdb_str text;
    if (path.len > 1 && strchr("\"'", path.ptr[0]) && path.ptr[path.len - 1] == path.ptr[0])
        path = pdb_str_slice(path, 1, path.len - 1);
    if (!path.len || pdb_str_is(path, "-"))
        return pdb_fail(err, PDB_BAD_QUERY, ".read takes the name of a file");
    bool at_home = pdb_str_starts(path, "~/") && getenv("HOME");
    const char *name = pdb_format(shell->scratch, "%s%.*s", at_home ? getenv("HOME") : "",
                                  PDB_FMT(pdb_str_slice(path, at_home, path.len)))
                           .ptr;
    PDB_TRY(cli_read_text(shell->scratch, name, PDB_MAX_SCRIPT_BYTES, &text, err));
    return shell_run_text(shell, name, text, err);
}

static enum pdb_status open_result(struct shell *shell, struct pdb_str operand,
                                   struct pdb_error *err)
{
    (void)operand;
    if (!shell->past.count)
        return pdb_fail(err, PDB_BAD_QUERY, "there is no result to open yet");
    return shell_browse(shell, shell->past.at[shell->past.count - 1], err);
}

static enum pdb_status undo(struct shell *shell, struct pdb_str operand, struct pdb_error *err)
{
    (void)operand;
    if (shell->past.count < 2)
        return pdb_fail(err, PDB_BAD_QUERY, "there is no earlier statement");
    shell->past.count--;
    shell->previous = PDB_STR("");
    return shell_rerun(shell, &shell->past.at[shell->past.count - 1], err);
}

static enum pdb_status show_state(struct shell *shell, struct pdb_str operand,
                                  struct pdb_error *err)
{
    const struct pdb_scope *scope = &shell->runner.scope;
    struct pdb_buf out = {.arena = shell->scratch};
    (void)operand;
    for (size_t i = 0; i < scope->lets.count; i++) {
        const struct pdb_let *let = &scope->lets.at[i];
        if (pdb_scope_find(scope, let->name) == let)
            pdb_buf_printf(&out, "let %.*s = %s\n", PDB_FMT(let->name),
                           pdb_selector_text(out.arena, &let->selector).ptr);
    }
    if (shell->past.count)
        pdb_buf_printf(&out, "%s\n",
                       pdb_statement_text(out.arena, &shell->past.at[shell->past.count - 1]).ptr);
    return shell_page(shell, pdb_buf_view(&out), err);
}

static enum pdb_status quit(struct shell *shell, struct pdb_str operand, struct pdb_error *err)
{
    (void)operand, (void)err;
    shell->done = true;
    return PDB_OK;
}

static enum pdb_status help(struct shell *shell, struct pdb_str topic, struct pdb_error *err)
{
    return shell_help(shell, shell_commands, topic, err);
}

const struct shell_command shell_commands[] = {
    {".help", "[TOPIC]", "this, or one topic with examples", help, shell_topic_at},
    {".open", "", "show the last result in a browser", open_result},
    {".undo", "", "go back to the statement before the last", undo},
    {".show", "", "print the let names, and the last statement in full", show_state},
    {".format", "[NAME]", "print results as text, json, csv, ...", set_format, format_choice},
    {".explain", "[on|off]", "show every check and step, as --explain does", set_explain,
     switch_choice},
    {".timer", "[on|off]", "say how long each statement takes", set_timer, switch_choice},
    {".pager", "[on|off]", "page results that do not fit the screen", set_pager, switch_choice},
    {".read", "FILE", "run the statements in a file", read_script},
    {".set", "NAME=VALUE", "give $NAME a value", set_parameter},
    {".quit", "", "leave; so does Ctrl-D", quit},
    {0},
};

/* The first word, or the command that people mean by it. */
static struct pdb_str command_name(const struct shell *shell, struct pdb_str line,
                                   struct pdb_str *operand)
{
    static const char *const aliases[][2] = {{"help", ".help"},  {"?", ".help"},
                                             {"quit", ".quit"},  {"exit", ".quit"},
                                             {".exit", ".quit"}, {"web", ".open"}};
    size_t length = 0;
    line = pdb_str_trim(line);
    while (length < line.len && line.ptr[length] != ' ' && line.ptr[length] != '\t')
        length++;
    struct pdb_str name = pdb_str_slice(line, 0, length);
    *operand = pdb_str_trim(pdb_str_slice(line, length, line.len));
    for (size_t i = 0; i < PDB_COUNT(aliases); i++)
        if (pdb_str_is(name, aliases[i][0]) && !pdb_scope_find(&shell->runner.scope, name))
            return pdb_str_of(aliases[i][1]);
    return name;
}

bool shell_is_command(const struct shell *shell, struct pdb_str line)
{
    struct pdb_str operand, name = command_name(shell, line, &operand);
    return pdb_str_starts(name, ".") && !pdb_str_contains(name, "/");
}

enum pdb_status shell_run_command(struct shell *shell, struct pdb_str line, struct pdb_error *err)
{
    struct pdb_str operand;
    struct pdb_nearest nearest = {.word = command_name(shell, line, &operand)};
    for (const struct shell_command *command = shell_commands; command->name; command++) {
        pdb_nearest_offer(&nearest, pdb_str_of(command->name));
        if (!pdb_str_is(nearest.word, command->name))
            continue;
        if (operand.len && !*command->operand)
            return pdb_fail(err, PDB_BAD_QUERY, "%s takes nothing after it", command->name);
        return command->run(shell, operand, err);
    }
    if (pdb_nearest_is_close(&nearest))
        return pdb_fail(err, PDB_BAD_QUERY, "unknown command '%.*s'; did you mean '%.*s'?",
                        PDB_FMT(nearest.word), PDB_FMT(nearest.best));
    return pdb_fail(err, PDB_BAD_QUERY, "unknown command '%.*s'; .help lists them",
                    PDB_FMT(nearest.word));
}
