/* The command table, as completion scripts for bash and zsh. */
#include "cli/common/io.h"
#include "cli/help.h"

static bool takes_path(const struct cli_option *option)
{
    return strcmp(option->value, "FILE") == 0 || strcmp(option->value, "DIR") == 0;
}

static struct pdb_str command_names(const struct cli_call *call)
{
    struct pdb_buf names = {.arena = call->arena};
    for (size_t i = 0; call->commands[i]; i++)
        pdb_buf_printf(&names, "%s%s", i ? " " : "", call->commands[i]->name);
    return pdb_buf_view(&names);
}

/* The words that a command's operands can be; NULL where they are paths or free text. */
static const char *operand_words(const struct cli_call *call, const struct cli_command *command)
{
    if (!command || strcmp(command->name, "help") == 0)
        return command_names(call).ptr;
    return strcmp(command->name, "completion") == 0 ? "bash zsh" : NULL;
}

/* A NULL command stands for none typed yet. */
static void put_bash_command(struct pdb_buf *out, const struct cli_call *call,
                             const struct cli_command *command)
{
    struct pdb_buf names = {.arena = out->arena};
    const struct cli_option *option;
    pdb_buf_printf(out, "    '%s')\n        case $previous in\n", command ? command->name : "");
    for (size_t i = 0; (option = cli_option_at(command, i)); i++) {
        pdb_buf_printf(&names, " --%s", option->name);
        if (!option->value)
            continue;
        pdb_buf_printf(out, "        --%s", option->name);
        if (option->letter)
            pdb_buf_printf(out, " | -%c", option->letter);
        if (takes_path(option))
            pdb_buf_text(out, ") return ;;\n");
        else
            pdb_buf_printf(out, ") _profdb_offer '%s'; return ;;\n",
                           cli_option_choices(out->arena, option, " ").ptr);
    }
    pdb_buf_printf(out, "        esac\n        if [[ $current == -* ]]; then _profdb_offer '%s'; ",
                   names.ptr);
    const char *words = operand_words(call, command);
    if (words)
        pdb_buf_printf(out, "else _profdb_offer '%s'; ", words);
    pdb_buf_text(out, "fi ;;\n");
}

static void put_bash(struct pdb_buf *out, const struct cli_call *call)
{
    pdb_buf_text(out, "# bash completion for profdb. Where nothing is offered, bash offers paths.\n"
                      "_profdb_offer() {\n"
                      "    compopt +o default 2>/dev/null\n"
                      "    mapfile -t COMPREPLY < <(compgen -W \"$1\" -- \"$current\")\n"
                      "}\n\n"
                      "_profdb() {\n"
                      "    local current=${COMP_WORDS[COMP_CWORD]} command='' i\n"
                      "    local previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
                      "    COMPREPLY=()\n"
                      "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
                      "    [[ $current == = ]] && current=''\n"
                      "    for ((i = 1; i < COMP_CWORD; i++)); do\n"
                      "        [[ ${COMP_WORDS[i]} == [-=]* ]] && continue\n"
                      "        [[ ${COMP_WORDS[i - 1]} == --db ]] && continue\n"
                      "        [[ ${COMP_WORDS[i - 1]} == --token-file ]] && continue\n"
                      "        [[ ${COMP_WORDS[i - 1]} == = ]] && continue\n"
                      "        command=${COMP_WORDS[i]}\n"
                      "        break\n"
                      "    done\n"
                      "    case $command in\n");
    put_bash_command(out, call, NULL);
    for (size_t i = 0; call->commands[i]; i++)
        put_bash_command(out, call, call->commands[i]);
    pdb_buf_text(out, "    esac\n}\n\ncomplete -o default -F _profdb profdb\n");
}

/* Inside single quotes, and inside a specification for _arguments. */
static void put_zsh_text(struct pdb_buf *out, const char *text)
{
    for (; *text; text++) {
        if (*text == '\'')
            pdb_buf_text(out, "'\\''");
        else
            pdb_buf_printf(out, "%s%c", strchr("[]:\\", *text) ? "\\" : "", *text);
    }
}

static void put_zsh_option(struct pdb_buf *out, const struct cli_option *option, bool is_long)
{
    pdb_buf_text(out, " \\\n            '*");
    if (is_long)
        pdb_buf_printf(out, "--%s%s[", option->name, option->value ? "=" : "");
    else
        pdb_buf_printf(out, "-%c%s[", option->letter, option->value ? "+" : "");
    put_zsh_text(out, option->help);
    pdb_buf_char(out, ']');
    if (option->value) {
        pdb_buf_char(out, ':');
        put_zsh_text(out, option->value);
        if (option->choice)
            pdb_buf_printf(out, ":(%s)", cli_option_choices(out->arena, option, " ").ptr);
        else
            pdb_buf_text(out, takes_path(option) ? ":_files" : ": ");
    }
    pdb_buf_char(out, '\'');
}

static void put_zsh_options(struct pdb_buf *out, const struct cli_command *command)
{
    const struct cli_option *option;
    for (size_t i = 0; (option = cli_option_at(command, i)); i++) {
        put_zsh_option(out, option, true);
        if (option->letter)
            put_zsh_option(out, option, false);
    }
}

static void put_zsh(struct pdb_buf *out, const struct cli_call *call)
{
    const struct cli_command *command;
    pdb_buf_text(out, "#compdef profdb\n\n_profdb() {\n"
                      "    local context state state_descr line\n"
                      "    local -A opt_args\n"
                      "    local -a listed=(\n");
    for (size_t i = 0; (command = call->commands[i]); i++) {
        pdb_buf_printf(out, "        '%s:", command->name);
        put_zsh_text(out, command->summary);
        pdb_buf_text(out, "'\n");
    }
    pdb_buf_text(out, "    )\n    _arguments -A '-*'");
    put_zsh_options(out, NULL);
    pdb_buf_text(out, " '1:command:->command' '*::argument:->argument' && return\n"
                      "    if [[ $state == command ]]; then\n"
                      "        _describe command listed\n"
                      "        return\n"
                      "    fi\n"
                      "    case $words[1] in\n");
    for (size_t i = 0; (command = call->commands[i]); i++) {
        const char *words = operand_words(call, command);
        pdb_buf_printf(out, "    %s)\n        _arguments", command->name);
        put_zsh_options(out, command);
        if (words)
            pdb_buf_printf(out, " '1:argument:(%s)'", words);
        else if (command->max_operands)
            pdb_buf_text(out, " '*:argument:_files'");
        pdb_buf_text(out, " ;;\n");
    }
    pdb_buf_text(out, "    esac\n}\n\n"
                      "# Loaded from $fpath, or sourced.\n"
                      "if [[ $funcstack[1] == _profdb ]]; then _profdb \"$@\"; "
                      "else compdef _profdb profdb; fi\n");
}

static enum pdb_status run(struct cli_call *call, struct pdb_error *err)
{
    const char *shell = call->operands.at[0];
    struct pdb_buf out = {.arena = call->arena};
    if (strcmp(shell, "bash") == 0)
        put_bash(&out, call);
    else if (strcmp(shell, "zsh") == 0)
        put_zsh(&out, call);
    else
        return pdb_fail(err, PDB_BAD_QUERY, "there is completion for bash and zsh, not '%s'",
                        shell);
    return cli_print(pdb_buf_view(&out), err);
}

const struct cli_command cli_completion_command = {
    .name = "completion",
    .operands = "bash|zsh",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "print a completion script for bash or zsh",
    .description = "Prints the script that completes commands and options. 'make install' "
                   "installs both.",
    .examples = "source <(profdb completion bash)",
    .run = run,
};
