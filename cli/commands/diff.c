/* `diff` and `check`. */
#include "cli/common/io.h"
#include "cli/common/read_options.h"
#include "cli/runner/check.h"
#include "db/net/url.h"

static enum pdb_status no_such_side(const char *text, struct pdb_error *err)
{
    return pdb_fail(err, PDB_IO,
                    "%s: no such file or folder; a selector looks like 'cpu{version=\"1.4\"}', and "
                    "needs a database",
                    text);
}

static bool has_selector_syntax(const char *text)
{
    return strpbrk(text, "{[\"'$=") != NULL;
}

static enum pdb_status parse_side(struct cli_runner *runner, const char *name, const char *text,
                                  struct pdb_selector *out, struct pdb_error *err)
{
    struct cli_call *call = runner->call;
    if (strcmp(text, "-") == 0 || pdb_is_url(text) || cli_path_exists(text)) {
        out->path = pdb_str_of(text);
        return PDB_OK;
    }
    const struct pdb_source *source = cli_add_source(call, name, pdb_str_of(text));
    bool parsed = pdb_parse_selector(call->arena, &runner->scope, source, out, err) == PDB_OK;
    if (has_selector_syntax(text))
        return parsed ? PDB_OK : pdb_error_prefix(err, "neither an existing file nor a selector");
    return parsed && runner->client->ops->is_there(runner->client) ? PDB_OK
                                                                   : no_such_side(text, err);
}

/* A bare word that names no file was taken for a type, but may be a mistyped path. It is tried
 * alone, since the other side would take it as its own type and be blamed. */
static enum pdb_status check_bare_word(struct cli_runner *runner, const char *text,
                                       const struct pdb_selector *selector, struct pdb_error *err)
{
    struct pdb_statement alone = {.sides = {*selector},
                                  .view = {PDB_VIEW_SUM, .labels = {&PDB_STR("service"), 1}}};
    struct pdb_result ignored;
    if (selector->path.len || has_selector_syntax(text))
        return PDB_OK;
    PDB_TRY(runner->client->ops->open(runner->client, PDB_OPEN_READ, err));
    if (cli_result_of(runner, runner->arena, &alone, &ignored, err) != PDB_NO_MATCH)
        return PDB_OK;
    return pdb_error_prefix(err, "no such file or folder, and as a selector");
}

static enum pdb_status start(struct cli_call *call, struct cli_runner *runner,
                             struct pdb_statement *statement, struct pdb_error *err)
{
    const char **operands = call->operands.at;
    *statement = (struct pdb_statement){.diff = true};
    PDB_TRY(cli_runner_start(call, runner, err));
    if (strcmp(operands[0], "-") == 0 && strcmp(operands[1], "-") == 0)
        return pdb_fail(err, PDB_BAD_QUERY, "only one side can come from standard input");
    PDB_TRY(parse_side(runner, "BASE", operands[0], &statement->sides[PDB_BASELINE], err));
    PDB_TRY(parse_side(runner, "NEW", operands[1], &statement->sides[PDB_NEW], err));
    for (size_t side = 0; side < PDB_SIDES; side++)
        PDB_TRY(check_bare_word(runner, operands[side], &statement->sides[side], err));
    return cli_parse_stages(runner, 2, statement, err);
}

static enum pdb_status run_diff(struct cli_call *call, struct pdb_error *err)
{
    struct cli_runner runner;
    struct pdb_statement statement;
    PDB_TRY(start(call, &runner, &statement, err));
    return cli_run_script(&runner, &statement, 1, err);
}

static enum pdb_status run_check(struct cli_call *call, struct pdb_error *err)
{
    struct cli_runner runner;
    struct pdb_statement statement;
    PDB_TRY(start(call, &runner, &statement, err));
    PDB_TRY(cli_require_verdict(&statement, err));
    return cli_run_check(&runner, &statement, err);
}

const struct cli_command cli_diff_command = {
    .name = "diff",
    .operands = "BASE NEW [STAGES]",
    .min_operands = 2,
    .max_operands = CLI_ANY_NUMBER,
    .summary = "show what changed between two files, folders or selectors",
    .description =
        "Shows what changed from BASE to NEW, by how much, and whether the comparison can be "
        "trusted. Short for: profdb query 'diff BASE vs NEW | STAGES'.\n"
        "A side is a selector, a file, a folder, a URL, a pipe, or - for standard input. Files "
        "need no "
        "database and leave none behind. To tell a change from noise takes at least three "
        "profiles on each side; five to ten are better.",
    .examples = "profdb diff examples/shop/base examples/shop/slower\n"
                "profdb diff examples/shop/base examples/shop/slower -o diff.html\n"
                "profdb diff 'cpu{arm=\"base\"}' 'cpu{arm=\"mix\"}' 'within endpoint | top 5'",
    .options = {cli_result_options, cli_verdict_options, cli_input_options, cli_limit_options},
    .run = run_diff,
};

const struct cli_command cli_check_command = {
    .name = "check",
    .operands = "BASE NEW [STAGES]",
    .min_operands = 2,
    .max_operands = CLI_ANY_NUMBER,
    .summary = "diff, with the verdict as the exit status: a gate for CI",
    .description =
        "Does what diff does, and exits by the verdict: 0 for unchanged, improved or mixed; 3 for "
        "regressed; 4 if the sides did different work; 5 for inconclusive. 0 means that a rise of "
        "10% of the baseline is ruled out. With the stage 'each', regressed counts first, and then "
        "the worst verdict.",
    .examples = "profdb check examples/shop/base examples/shop/slower -o report.md -o diff.html\n"
                "profdb check --detectable 20 'cpu{arm=\"base\"}' 'cpu{arm=\"same\"}' 'floor 2%'",
    .options = {cli_result_options, cli_verdict_options, cli_input_options, cli_limit_options},
    .run = run_check,
};
