#include "cli/client/local.h"

#include "cli/client/whole_profiles.h"
#include "cli/common/args.h"
#include "cli/common/damage.h"
#include "db/open.h"

struct local {
    struct cli_client client;
    const struct cli_call *call;
    struct pdb_store *store;
};

struct pdb_store *cli_local_store(struct cli_client *client)
{
    return ((struct local *)client)->store;
}

static bool is_there(struct cli_client *client)
{
    return pdb_is_store(client->name);
}

static enum pdb_status try_writing(struct cli_client *client, struct pdb_error *err)
{
    const struct cli_call *call = ((struct local *)client)->call;
    struct pdb_arena *holder = pdb_arena_child(call->arena);
    struct pdb_store *store;
    cli_watch_for_damage(call);
    PDB_TRY(pdb_store_open(holder, client->name, PDB_OPEN_CREATE, &store, err));
    pdb_arena_free(holder);
    return PDB_OK;
}

static enum pdb_status open_store(struct cli_client *client, enum pdb_open_mode mode,
                                  struct pdb_error *err)
{
    struct local *local = (struct local *)client;
    if (local->store)
        return PDB_OK;
    cli_watch_for_damage(local->call);
    PDB_TRY(pdb_store_open(local->call->arena, client->name, mode, &local->store, err));
    client->write_every = local->store->write_every;
    return local->call->command->long_lived ? local->store->upkeep->make_way(local->store, err)
                                            : PDB_OK;
}

static enum pdb_status run(struct cli_client *client, struct pdb_arena *arena,
                           const struct pdb_engine *engine, const struct pdb_statement *statement,
                           const struct pdb_shapes *shapes, struct pdb_result *out,
                           struct pdb_error *err)
{
    struct pdb_engine on_store = *engine;
    on_store.store = cli_local_store(client);
    return pdb_run_shapes(arena, &on_store, statement, shapes, out, err);
}

static enum pdb_status write_profiles(struct cli_client *client,
                                      struct pdb_prepared *const *profiles, size_t count,
                                      struct pdb_error *err)
{
    return pdb_store_write(cli_local_store(client), profiles, count, err);
}

static enum pdb_status remove_profiles(struct cli_client *client, struct pdb_arena *arena,
                                       const struct pdb_selector *selector, bool confirmed,
                                       struct cli_listener listener, struct cli_removal *out,
                                       struct pdb_error *err)
{
    return cli_remove_from(cli_local_store(client), arena, selector, confirmed, listener, out, err);
}

static enum pdb_status export_profiles(struct cli_client *client, struct pdb_arena *arena,
                                       const struct pdb_selector *selector,
                                       struct cli_listener listener, struct pdb_export *export,
                                       struct pdb_error *err)
{
    return cli_export_from(cli_local_store(client), arena, selector, listener, export, err);
}

static enum pdb_status survey(struct cli_client *client, struct pdb_arena *arena,
                              struct pdb_survey *out, struct pdb_error *err)
{
    struct pdb_store *store = cli_local_store(client);
    return store->upkeep->survey(arena, store, out, err);
}

static enum pdb_status holds(struct cli_client *client, struct pdb_arena *arena,
                             struct pdb_listing listing, struct pdb_error *err)
{
    struct pdb_arena *holder = pdb_arena_child(arena);
    struct pdb_snapshot *snapshot;
    PDB_TRY(pdb_snapshot(holder, cli_local_store(client), &snapshot, err));
    enum pdb_status status = snapshot->ops->holds(holder, snapshot, listing, err);
    pdb_arena_free(holder);
    return status;
}

static enum pdb_status symbols(struct cli_client *client, struct pdb_arena *arena,
                               struct pdb_str build_id, struct pdb_symbol_table *out,
                               struct pdb_error *err)
{
    struct pdb_arena *holder = pdb_arena_child(arena);
    struct pdb_snapshot *snapshot;
    PDB_TRY(pdb_snapshot(holder, cli_local_store(client), &snapshot, err));
    enum pdb_status status = snapshot->ops->symbols(arena, snapshot, build_id, out, err);
    pdb_arena_free(holder);
    return status;
}

static enum pdb_status builds(struct cli_client *client, struct pdb_arena *arena,
                              struct pdb_strs *out, struct pdb_error *err)
{
    struct pdb_arena *holder = pdb_arena_child(arena);
    struct pdb_snapshot *snapshot;
    PDB_TRY(pdb_snapshot(holder, cli_local_store(client), &snapshot, err));
    enum pdb_status status = snapshot->ops->builds(arena, snapshot, out, err);
    pdb_arena_free(holder);
    return status;
}

static enum pdb_status set_symbols(struct cli_client *client, struct pdb_str build_id,
                                   const struct pdb_symbol_table *table, bool *changed,
                                   struct pdb_error *err)
{
    struct pdb_store *store = cli_local_store(client);
    return store->ops->set_symbols(store, build_id, table, changed, err);
}

static enum pdb_status roll_up(struct cli_client *client, struct pdb_error *err)
{
    struct pdb_store *store = cli_local_store(client);
    return store->upkeep->roll_up(store, pdb_now(), NULL, err);
}

static const struct cli_client_ops ops = {
    .is_there = is_there,
    .try_writing = try_writing,
    .open = open_store,
    .run = run,
    .write = write_profiles,
    .remove = remove_profiles,
    .export = export_profiles,
    .survey = survey,
    .holds = holds,
    .symbols = symbols,
    .builds = builds,
    .set_symbols = set_symbols,
    .roll_up = roll_up,
};

struct cli_client *cli_local_client(const struct cli_call *call)
{
    struct local *local = PDB_NEW(call->arena, struct local);
    *local = (struct local){{&ops, cli_db_name(call)}, call};
    return &local->client;
}
