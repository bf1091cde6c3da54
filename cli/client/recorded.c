#include "cli/client/recorded.h"

#include "cli/common/report.h"
#include "db/ingest/symbol_files.h"

static enum pdb_status store_symbols(void *context, const struct pdb_symbol_table *table,
                                     struct pdb_error *err)
{
    struct cli_client *client = context;
    bool changed;
    return client->ops->set_symbols(client, table->build_id, table, &changed, err);
}

static void warn(void *context, const char *warning)
{
    (void)context;
    cli_warn("%s", warning);
}

enum pdb_status cli_store_recorded(struct cli_client *client, struct pdb_arena *arena,
                                   const struct pdb_read_options *read,
                                   struct pdb_prepared *const *profiles, size_t count,
                                   struct pdb_error *err)
{
    struct pdb_wanted unnamed = {0};
    PDB_TRY(client->ops->open(client, PDB_OPEN_CREATE, err));
    PDB_TRY(client->ops->write(client, profiles, count, err));
    for (size_t i = 0; i < count && read->symbols.count; i++)
        pdb_want_all(arena, &unnamed, profiles[i]->profile);
    return pdb_search_symbols(arena, &(struct pdb_symbol_search){read->symbols}, &unnamed,
                              (struct pdb_symbol_taker){store_symbols, warn, client}, err);
}
