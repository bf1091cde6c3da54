#include "cli/common/args.h"
#include "cli/common/io.h"
#include "cli/common/read_options.h"
#include "cli/runner/terminal.h"

static const struct cli_option options[] = {
    {"file", "FILE", "run the statements in this file", 'f'},
    {0},
};

static enum pdb_status read_source(const struct cli_call *call, struct pdb_source *out,
                                   struct pdb_error *err)
{
    struct pdb_strs files = cli_values(call, "file");
    if (files.count + call->operands.count != 1)
        return pdb_fail(err, PDB_BAD_QUERY,
                        "query takes one script: TEXT in quotes, -f FILE, or - for standard input");
    const char *given = files.count ? files.at[0].ptr : call->operands.at[0];
    bool is_stdin = strcmp(given, "-") == 0;
    if (!files.count && !is_stdin) {
        out->text = pdb_str_of(given);
        return PDB_OK;
    }
    out->name = is_stdin ? NULL : given;
    enum pdb_status status =
        cli_read_text(call->arena, given, PDB_MAX_SCRIPT_BYTES, &out->text, err);
    if (status == PDB_LIMIT) /* as for the language's other limits */
        status = err->status = PDB_BAD_QUERY;
    PDB_TRY(status);
    /* So that an error at the end points at the last line, and not at an empty one below it. */
    struct pdb_str trimmed = pdb_str_trim(out->text);
    out->text = pdb_str_copy(
        call->arena,
        pdb_str_slice(out->text, 0, (size_t)(trimmed.ptr - out->text.ptr) + trimmed.len));
    return PDB_OK;
}

static enum pdb_status run(struct cli_call *call, struct pdb_error *err)
{
    struct cli_runner runner;
    struct pdb_source source = {0};
    struct pdb_script script = {0};
    PDB_TRY(cli_runner_start(call, &runner, err));
    PDB_TRY(read_source(call, &source, err));
    PDB_PUSH(call->arena, call->sources, source);
    PDB_TRY(pdb_parse_script(call->arena, &runner.scope, &source, &script, err));
    return cli_run_script(&runner, script.at, script.count, err);
}

const struct cli_command cli_query_command = {
    .name = "query",
    .operands = "TEXT | -f FILE | -",
    .max_operands = CLI_ANY_NUMBER,
    .summary = "run statements",
    .description =
        "Runs the statements in TEXT, in a file, or on standard input. The whole script is parsed "
        "before any of it runs, and the first statement that fails ends it.\n"
        "A statement is a selector, or diff A vs B, then any stages and a view, joined by |. A "
        "quoted path in place of a type reads that file or folder, and needs no database.",
    .examples = "profdb query '{} | types'\n"
                "profdb query 'cpu{arm=\"base\"} | focus \"Checkout\" | top 10'\n"
                "profdb query --set arm=slower 'diff cpu{arm=\"base\"} vs cpu{arm=$arm}'\n"
                "profdb query '\"examples/shop/base\"' -o flame.svg",
    .options = {options, cli_result_options, cli_input_options, cli_limit_options},
    .run = run,
};
