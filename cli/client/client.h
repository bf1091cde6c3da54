/* cli/client/client.h: the database, wherever it is: a folder (local.c) or a server (remote.c).
 * Commands, the shell and the server's own routes reach data through this table. Both kinds give
 * the same answers and the same errors; tests/client holds that contract. */
#ifndef CLI_CLIENT_CLIENT_H
#define CLI_CLIENT_CLIENT_H

#include "db/ingest/export.h"
#include "query/engine.h"

/* So many listed profiles fit in the body of a query. */
enum { CLI_MOST_LISTED = 8192 };

struct cli_client {
    const struct cli_client_ops *ops;
    const char *name;    /* the folder or the URL, for messages */
    bool remote;         /* so files that statements name must keep their uploads */
    bool in_doubt;       /* the last call failed, and may yet have changed the database */
    int64_t write_every; /* once it is open: the store's, if that is local */
};

/* What a selector picks, and what became of it. */
struct cli_removal {
    size_t profiles, removed;
    size_t bytes;           /* of their samples */
    int64_t oldest, newest; /* PDB_NO_TIME if there are no profiles */
    struct pdb_strs services;
};

/* Hears warnings as they come. */
struct cli_listener {
    void (*warn)(void *context, struct pdb_str warning);
    void *context;
};

/* The calls below `open` need it to have succeeded, but for a `run` on files alone. */
struct cli_client_ops {
    /* Whether a database can be expected. It opens nothing, and asks no server. */
    bool (*is_there)(struct cli_client *client);
    /* Fails if a write would be refused. It may create the database, and leaves nothing open. */
    enum pdb_status (*try_writing)(struct cli_client *client, struct pdb_error *err);
    /* Once it has succeeded, later calls do nothing. */
    enum pdb_status (*open)(struct cli_client *client, enum pdb_open_mode mode,
                            struct pdb_error *err);

    /* As pdb_run_shapes(), with the client's database in place of the engine's store. */
    enum pdb_status (*run)(struct cli_client *client, struct pdb_arena *arena,
                           const struct pdb_engine *engine, const struct pdb_statement *statement,
                           const struct pdb_shapes *shapes, struct pdb_result *out,
                           struct pdb_error *err);
    /* As pdb_store_write(). */
    enum pdb_status (*write)(struct cli_client *client, struct pdb_prepared *const *profiles,
                             size_t count, struct pdb_error *err);
    /* These two take whole profiles: a selector that picks part of one is PDB_BAD_QUERY. It names
     * no file. This one only counts unless `confirmed`, and refuses a mistyped label that spares
     * nothing. */
    enum pdb_status (*remove)(struct cli_client *client, struct pdb_arena *arena,
                              const struct pdb_selector *selector, bool confirmed,
                              struct cli_listener listener, struct cli_removal *out,
                              struct pdb_error *err);
    /* As pdb_export(), but for `most`. A NULL selector takes all that can be found. */
    enum pdb_status (*export)(struct cli_client *client, struct pdb_arena *arena,
                              const struct pdb_selector *selector, struct cli_listener listener,
                              struct pdb_export *export, struct pdb_error *err);
    enum pdb_status (*survey)(struct cli_client *client, struct pdb_arena *arena,
                              struct pdb_survey *out, struct pdb_error *err);
    /* These four are as the store's (db/store/store.h). Ask this of up to CLI_MOST_LISTED. */
    enum pdb_status (*holds)(struct cli_client *client, struct pdb_arena *arena,
                             struct pdb_listing listing, struct pdb_error *err);
    enum pdb_status (*symbols)(struct cli_client *client, struct pdb_arena *arena,
                               struct pdb_str build_id, struct pdb_symbol_table *out,
                               struct pdb_error *err);
    enum pdb_status (*builds)(struct cli_client *client, struct pdb_arena *arena,
                              struct pdb_strs *out, struct pdb_error *err);
    enum pdb_status (*set_symbols)(struct cli_client *client, struct pdb_str build_id,
                                   const struct pdb_symbol_table *table, bool *changed,
                                   struct pdb_error *err);
    /* After a run of changes: the upkeep that a server does by itself. No answer depends on it. */
    enum pdb_status (*roll_up)(struct cli_client *client, struct pdb_error *err);
};

static inline bool cli_needs_database(const struct pdb_statement *statement)
{
    return !statement->sides[0].path.len || (statement->diff && !statement->sides[1].path.len);
}

#endif
