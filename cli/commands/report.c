#include "cli/common/read_options.h"
#include "cli/runner/check.h"

static enum pdb_status run(struct cli_call *call, struct pdb_error *err)
{
    struct cli_runner runner;
    struct pdb_statement statement = {.view.kind = PDB_VIEW_REGRESSIONS};
    struct pdb_selector *selector = &statement.sides[0];
    PDB_TRY(cli_runner_start(call, &runner, err));
    if (call->operands.count)
        PDB_TRY(pdb_parse_selector(
            call->arena, &runner.scope,
            cli_add_source(call, "SELECTOR", pdb_str_of(call->operands.at[0])), selector, err));
    bool timed = selector->ranged || selector->path.len;
    for (size_t i = 0; i < selector->matchers.count; i++)
        timed |= pdb_str_is(selector->matchers.at[i].label, "timestamp");
    if (!timed) {
        selector->ranged = true;
        selector->from = PDB_MAX(runner.scope.now - 7 * PDB_DAY, 0);
        selector->to = runner.scope.now;
    }
    PDB_TRY(cli_parse_stages(&runner, 1, &statement, err));
    if (statement.view.kind != PDB_VIEW_REGRESSIONS)
        return pdb_fail(err, PDB_BAD_QUERY,
                        "report has the view 'regressions'; for another, use 'profdb query'");
    PDB_TRY(cli_run_script(&runner, &statement, 1, err));
    call->exit = runner.rows ? CLI_EXIT_REGRESSED : CLI_EXIT_OK;
    return PDB_OK;
}

const struct cli_command cli_report_command = {
    .name = "report",
    .operands = "[SELECTOR [STAGES]]",
    .max_operands = CLI_ANY_NUMBER,
    .summary = "find what got worse, in any service and type",
    .description =
        "Looks at every service and type for a function or subtree that stepped up and stayed, a "
        "gauge that keeps climbing, and everything rising at a deploy. Exits 3 if it finds one. "
        "Short for: profdb query 'SELECTOR | STAGES | regressions'.\n"
        "Without a SELECTOR it looks at everything, and without a range at the last seven days. "
        "With --source, each finding names the likeliest commit. Markdown and HTML are fit to "
        "mail.",
    .examples = "profdb report '{}[2020-01-01 .. now]'\n"
                "profdb report '{service=\"shop\"}[2020-01-01 .. now]' 'floor 2%' -o report.html",
    .options = {cli_result_options, cli_input_options, cli_limit_options},
    .run = run,
};
