#include "cli/client/connect.h"

#include <unistd.h>

#include "cli/client/local.h"
#include "cli/client/remote.h"
#include "cli/common/args.h"
#include "db/open.h"

static bool names_server(const struct cli_call *call)
{
    struct pdb_str name = pdb_str_of(cli_db_name(call));
    return pdb_str_starts(name, "http://") || pdb_str_starts(name, "https://");
}

enum pdb_status cli_client_of(const struct cli_call *call, struct cli_client **out,
                              struct pdb_error *err)
{
    if (names_server(call))
        return cli_remote_client(call, out, err);
    PDB_TRY(pdb_check_store_name(call->arena, cli_db_name(call), err));
    *out = cli_local_client(call);
    return PDB_OK;
}

enum pdb_status cli_connect(const struct cli_call *call, enum pdb_open_mode mode,
                            struct cli_client **out, struct pdb_error *err)
{
    PDB_TRY(cli_client_of(call, out, err));
    return (*out)->ops->open(*out, mode, err);
}

enum pdb_status cli_connect_locally(const struct cli_call *call, enum pdb_open_mode mode,
                                    struct cli_client **out, struct pdb_error *err)
{
    if (names_server(call))
        return pdb_fail(err, PDB_BAD_QUERY,
                        "%s is local: run it on the server's machine, with its --db",
                        call->command->name);
    return cli_connect(call, mode, out, err);
}

enum pdb_status cli_open_store(const struct cli_call *call, enum pdb_open_mode mode,
                               struct pdb_store **out, struct pdb_error *err)
{
    struct cli_client *client = NULL;
    PDB_TRY(cli_connect_locally(call, mode, &client, err));
    *out = cli_local_store(client);
    return PDB_OK;
}

enum pdb_status cli_try_writing(struct cli_client *client, struct pdb_error *err)
{
    if (strcmp(client->name, ".profdb") == 0 && access(client->name, F_OK) != 0)
        return access(".", W_OK) == 0 ? PDB_OK
                                      : pdb_fail_errno(err, "cannot make %s", client->name);
    return client->ops->try_writing(client, err);
}
