#include "cli/common/token.h"

#include "cli/common/args.h"
#include "cli/common/io.h"

enum { LONGEST_TOKEN = 4096 };

enum pdb_status cli_read_token_file(struct pdb_arena *arena, const char *path,
                                    struct pdb_str *token, struct pdb_error *err)
{
    PDB_TRY(cli_read_file(arena, path, LONGEST_TOKEN, token, err));
    *token = pdb_str_trim(*token);
    if (token->len == 0 || pdb_str_contains(*token, "\n"))
        return pdb_fail(err, PDB_BAD_QUERY, "%s must hold a token, on one line", path);
    return PDB_OK;
}

enum pdb_status cli_read_token(const struct cli_call *call, const char *option,
                               struct pdb_str *token, struct pdb_error *err)
{
    const char *path = cli_value(call, option);
    return path ? cli_read_token_file(call->arena, path, token, err) : PDB_OK;
}
