#include "cli/common/args.h"
#include "cli/common/io.h"
#include "db/open.h"

static const struct cli_option options[] = {
    {"cluster", "NAME", "spread the tables over the shards of this cluster"},
    {"replicated", NULL, "and over each shard's replicas"},
    {0},
};

static enum pdb_status run(struct cli_call *call, struct pdb_error *err)
{
    const char *cluster = cli_value(call, "cluster");
    bool replicated = cli_flag(call, "replicated");
    struct pdb_buf out = {.arena = call->arena};
    struct pdb_strs statements;
    if (replicated && !cluster)
        return pdb_fail(err, PDB_BAD_QUERY, "--replicated needs --cluster");
    PDB_TRY(
        pdb_store_schema(call->arena, cli_db_name(call), cluster, replicated, &statements, err));
    for (size_t i = 0; i < statements.count; i++)
        pdb_buf_printf(&out, "%s;\n", statements.at[i].ptr);
    return cli_print(pdb_buf_view(&out), err);
}

const struct cli_command cli_schema_command = {
    .name = "schema",
    .operands = "",
    .summary = "print the SQL that makes a database in ClickHouse",
    .description =
        "Prints a statement on each line, and asks no server. A single ClickHouse needs none of "
        "this, as "
        "profdb makes its tables on first use. For a cluster, run the statements on every node.",
    .examples = "profdb --db clickhouse://localhost:8123/profiles schema --cluster main",
    .options = {options},
    .run = run,
};
