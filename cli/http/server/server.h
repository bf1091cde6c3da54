/* cli/http/server/server.h: the server's settings, and what its threads share.
 *
 * Each connection has a thread, on which its requests run from start to end:
 *
 *     daemon.c -> access.c -> routes.c -> a handler -> the local client, for writes by way of
 * writer.c
 *
 * acceptor.c has a thread, upkeep.c has one for background work, and the main thread watches the
 * connections and the database's health. */
#ifndef PDB_HTTP_SERVER_SERVER_H
#define PDB_HTTP_SERVER_SERVER_H

#include "cli/client/client.h"
#include "cli/http/server/connections.h"
#include "cli/http/server/gate.h"
#include "cli/http/server/health.h"
#include "cli/http/server/sessions.h"
#include "cli/source/source.h"
#include "db/formats/format.h"
#include "db/store/store.h"

struct http_config {
    struct pdb_str token, read_token; /* with both empty, anyone may read and write */
    bool loopback;                    /* only this machine can connect */
    bool read_only;                   /* this process may not write the database */
    struct pdb_strs hosts, origins;   /* allowed besides our own; "*" is any */
    struct pdb_limits limits;
    size_t max_body;
    struct pdb_limit result, query_memory;
    size_t max_held; /* bytes of all bodies, uncommitted profiles and unsent answers */
    size_t max_connections, max_queries, max_waiting;
    int64_t query_timeout, client_timeout;
    struct pdb_retention retention;
    struct cli_sources sources;
};

struct http_server {
    struct http_config config;
    struct cli_client *client;      /* a local one */
    struct pdb_store *store;        /* its own, for upkeep */
    size_t (*unescape)(char *text); /* libmicrohttpd's, once that is loaded */
    struct http_health health;
    struct http_connections connections;
    struct http_gate queries, decoders;
    struct http_budget held;
    struct http_writer *writer;
    struct http_upkeep *upkeep; /* NULL if the database is read-only */
    struct http_metrics *metrics;
    struct scrape_board *targets; /* NULL unless it scrapes */
    struct watch_board *findings; /* NULL unless it watches */
    struct http_sessions *sessions;
    struct pyroscope_settings *settings;
    struct pyroscope_arrivals *arrivals;
};

#endif
