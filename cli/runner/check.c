#include "cli/runner/check.h"

#include "cli/common/io.h"
#include "grammar/print.h"

const struct pdb_source *cli_add_source(struct cli_call *call, const char *name,
                                        struct pdb_str text)
{
    struct pdb_source source = {.name = name, .text = text};
    if (call->sources.count)
        source = pdb_source_after(&call->sources.at[call->sources.count - 1], name, text);
    PDB_PUSH(call->arena, call->sources, source);
    return &call->sources.at[call->sources.count - 1];
}

enum pdb_status cli_parse_stages(struct cli_runner *runner, size_t first,
                                 struct pdb_statement *statement, struct pdb_error *err)
{
    struct cli_call *call = runner->call;
    struct pdb_buf text = {.arena = call->arena};
    for (size_t i = first; i < call->operands.count; i++)
        pdb_buf_printf(&text, "%s%s", i > first ? " " : "", call->operands.at[i]);
    const struct pdb_source *source = cli_add_source(call, "STAGES", pdb_buf_view(&text));
    if (pdb_parse_stages(call->arena, &runner->scope, source, statement, err) == PDB_OK)
        return PDB_OK;
    if (first < call->operands.count && cli_path_exists(call->operands.at[first]))
        return pdb_fail(err, PDB_BAD_QUERY,
                        "'%s' is one file too many; to compare several, put each side in a folder",
                        call->operands.at[first]);
    return err->status;
}

enum pdb_status cli_require_verdict(const struct pdb_statement *statement, struct pdb_error *err)
{
    switch (statement->view.kind) {
    case PDB_VIEW_PROFILES:
    case PDB_VIEW_TYPES:
    case PDB_VIEW_LABELS:
    case PDB_VIEW_VALUES:
        pdb_fail(err, PDB_BAD_QUERY, "'%s' is a listing and has no verdict; use 'profdb diff'",
                 pdb_view_name(statement->view.kind));
        return pdb_error_place(err, statement->view.span.offset, statement->view.span.length);
    default:
        return PDB_OK;
    }
}

enum cli_exit cli_exit_of_verdict(enum pdb_verdict verdict)
{
    switch (verdict) {
    case PDB_VERDICT_UNCHANGED:
    case PDB_VERDICT_MIXED:
    case PDB_VERDICT_IMPROVED:
        return CLI_EXIT_OK;
    case PDB_VERDICT_REGRESSED:
        return CLI_EXIT_REGRESSED;
    case PDB_VERDICT_MISMATCH:
    case PDB_VERDICT_COMPARISON:
        return CLI_EXIT_MISMATCH;
    default: /* a gate must not pass for want of a verdict */
        return CLI_EXIT_INCONCLUSIVE;
    }
}

enum pdb_status cli_run_check(struct cli_runner *runner, const struct pdb_statement *statement,
                              struct pdb_error *err)
{
    PDB_TRY(cli_run_script(runner, statement, 1, err));
    runner->call->exit = cli_exit_of_verdict(runner->verdict);
    return PDB_OK;
}
