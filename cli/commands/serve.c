#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>

#include "cli/client/connect.h"
#include "cli/client/local.h"
#include "cli/common/args.h"
#include "cli/common/io.h"
#include "cli/common/read_options.h"
#include "cli/common/report.h"
#include "cli/common/token.h"
#include "cli/http/daemon.h"
#include "cli/http/listen.h"
#include "cli/http/routes/pyroscope/pyroscope.h"
#include "cli/http/routes/pyroscope/upload/arrivals.h"
#include "cli/http/routes/routes.h"
#include "cli/http/server/log.h"
#include "cli/http/server/metrics.h"
#include "cli/http/server/upkeep.h"
#include "cli/http/server/writer.h"
#include "cli/jobs/scrape/scraper.h"
#include "cli/jobs/watch/watcher.h"
#include "db/base/parallel.h"
#include "db/open.h"
#include "db/text/units.h"

enum { MEBIBYTE = 1 << 20, MOST_CONNECTIONS = 1 << 20, OTHER_FILES = 32 };

#define WATCH_EVERY (100 * PDB_MILLISECOND)

static const struct cli_option options[] = {
    {"listen", "HOST:PORT", "where to listen; default 127.0.0.1:4040; port 0 picks a free one"},
    {"token-file", "FILE", "require the token in this file, as Bearer or as the Basic password"},
    {"read-token-file", "FILE", "accept the token in this file for reading only"},
    {"no-auth", NULL, "listen beyond loopback without a token"},
    {"allow-host", "NAME", "answer to this name in Host too; may repeat"},
    {"allow-origin", "URL", "let pages from this origin use the server; may repeat"},
    {"source", "SERVICE=DIR",
     "a service's git checkout, which every reader may then see; may repeat"},
    {"retain", "DURATION", "remove profiles that are older than this, such as 30d"},
    {"max-size", "BYTES", "remove the oldest profiles to keep the database below this size"},
    {"max-body", "BYTES", "limit on an upload; default 64M"},
    {"max-result", "BYTES", "limit on the answer to a query; default 64M"},
    {"max-query-memory", "BYTES", "limit on the memory of one query; default 512M"},
    {"max-connections", "N", "limit on open connections; default 1024"},
    {"max-queries", "N", "limit on queries running at once; default twice the cores"},
    {"max-waiting", "N", "limit on queries waiting for their turn; default 128"},
    {"query-timeout", "DURATION", "limit on a query, waiting included; default 30s"},
    {"client-timeout", "DURATION", "limit on a slow or idle client; default 30s"},
    {0},
};

static enum pdb_status read_sites(const struct cli_call *call, struct http_config *config,
                                  struct pdb_error *err)
{
    config->hosts = cli_values(call, "allow-host");
    for (size_t i = 0; i < config->hosts.count; i++)
        if (strpbrk(config->hosts.at[i].ptr, ":/"))
            return pdb_fail(err, PDB_BAD_QUERY,
                            "--allow-host takes a name with no scheme or port, not '%s'",
                            config->hosts.at[i].ptr);
    config->origins = cli_values(call, "allow-origin");
    for (size_t i = 0; i < config->origins.count; i++) {
        struct pdb_str *origin = &config->origins.at[i];
        origin->len -= pdb_str_ends(*origin, "/");
        if (!pdb_str_is(*origin, "*") && !pdb_str_contains(*origin, "://"))
            return pdb_fail(err, PDB_BAD_QUERY,
                            "--allow-origin takes an origin such as https://example.com, not '%s'",
                            origin->ptr);
    }
    return PDB_OK;
}

static enum pdb_status read_access(const struct cli_call *call, struct http_config *config,
                                   struct pdb_error *err)
{
    PDB_TRY(cli_read_token(call, "token-file", &config->token, err));
    PDB_TRY(cli_read_token(call, "read-token-file", &config->read_token, err));
    bool tokens = config->token.len > 0 || config->read_token.len > 0;
    if (tokens && pdb_str_equal(config->token, config->read_token))
        return pdb_fail(err, PDB_BAD_QUERY, "the read-only token must differ from the full one");
    if (tokens && cli_flag(call, "no-auth"))
        return pdb_fail(err, PDB_BAD_QUERY, "give a token file or --no-auth, not both");
    if (!tokens && !config->loopback && !cli_flag(call, "no-auth"))
        return pdb_fail(err, PDB_BAD_QUERY,
                        "other machines could reach %s: give --token-file, or --no-auth to let "
                        "anyone read and write",
                        cli_value(call, "listen"));
    return read_sites(call, config, err);
}

static enum pdb_status read_limits(const struct cli_call *call, struct http_config *config,
                                   struct pdb_error *err)
{
    struct pdb_read_options read;
    PDB_TRY(cli_read_options(call, &read, err));
    config->limits = read.limits;
    config->limits.size = read.limits.size > 0 ? read.limits.size : 256 * MEBIBYTE;
    PDB_TRY(cli_size(call, "max-body", &config->max_body, err));
    PDB_TRY(cli_size(call, "max-result", &config->result.bytes, err));
    PDB_TRY(cli_size(call, "max-query-memory", &config->query_memory.bytes, err));
    PDB_TRY(cli_size(call, "max-connections", &config->max_connections, err));
    PDB_TRY(cli_size(call, "max-queries", &config->max_queries, err));
    PDB_TRY(cli_size(call, "max-waiting", &config->max_waiting, err));
    PDB_TRY(cli_duration(call, "query-timeout", &config->query_timeout, err));
    PDB_TRY(cli_duration(call, "client-timeout", &config->client_timeout, err));
    if (PDB_MIN(config->query_timeout, config->client_timeout) <= 0 ||
        PDB_MAX(config->query_timeout, config->client_timeout) > PDB_DAY)
        return pdb_fail(err, PDB_BAD_QUERY, "a timeout must be above 0 and at most a day");
    config->max_connections = PDB_MIN(config->max_connections, MOST_CONNECTIONS);
    size_t largest = PDB_MAX(PDB_MAX(config->max_body, config->result.bytes), 64 * MEBIBYTE);
    config->max_held = PDB_MIN(largest, SIZE_MAX / 4) * 4;
    return PDB_OK;
}

static void word_limits(struct pdb_arena *arena, struct http_config *config)
{
    const char *result = pdb_amount_text(arena, (double)config->result.bytes, PDB_STR("bytes")).ptr;
    const char *memory =
        pdb_amount_text(arena, (double)config->query_memory.bytes, PDB_STR("bytes")).ptr;
    config->result.message =
        pdb_format(arena,
                   "the result is over the limit of %s; ask for fewer rows, or raise --max-result",
                   result)
            .ptr;
    config->query_memory.message =
        pdb_format(arena,
                   "the query needs more memory than the limit of %s; select less, or raise "
                   "--max-query-memory",
                   memory)
            .ptr;
}

static enum pdb_status read_retention(const struct cli_call *call, struct pdb_retention *retention,
                                      struct pdb_error *err)
{
    PDB_TRY(cli_duration(call, "retain", &retention->age, err));
    PDB_TRY(cli_size(call, "max-size", &retention->size, err));
    if (cli_value(call, "retain") && retention->age <= 0)
        return pdb_fail(err, PDB_BAD_QUERY, "--retain must be above 0; without it, all is kept");
    /* A forgotten suffix would otherwise empty the database. */
    if (retention->size && retention->size < MEBIBYTE)
        return pdb_fail(err, PDB_BAD_QUERY, "--max-size is in bytes, and must be at least 1M");
    return PDB_OK;
}

/* Each connection needs a descriptor, and there is no limit on those to targets. */
static void raise_file_limit(struct http_config *config)
{
    size_t spare = HTTP_SURPLUS_CONNECTIONS + OTHER_FILES;
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    if (limit.rlim_cur >= config->max_connections + spare)
        return;
    config->max_connections = limit.rlim_cur > spare ? limit.rlim_cur - spare : 1;
    cli_warn("the limit on open files leaves room for only %zu connections",
             config->max_connections);
}

static struct http_server *new_server(struct pdb_arena *arena, const struct http_config *config)
{
    struct http_server *server = PDB_NEW(arena, struct http_server);
    *server = (struct http_server){
        .config = *config,
        .health = {.lock = PTHREAD_MUTEX_INITIALIZER},
        .connections = {.lock = PTHREAD_MUTEX_INITIALIZER,
                        .limit = config->max_connections,
                        .timeout = config->client_timeout},
        .held = {.limit = config->max_held},
        .writer = http_writer_new(arena),
        .metrics = http_metrics_new(arena, http_routes, http_route_count),
        .sessions = http_sessions_new(arena),
        .settings = pyroscope_settings_new(arena),
        .arrivals = pyroscope_arrivals_new(arena),
    };
    http_gate_start(&server->queries, config->max_queries, config->max_waiting);
    /* As many as queries by default, so that those do not crowd uploads out. */
    http_gate_start(&server->decoders, 2 * pdb_worker_count(), config->max_connections);
    return server;
}

static bool signal_came(const sigset_t *signals, int64_t within)
{
    return sigtimedwait(signals, NULL, &(struct timespec){.tv_nsec = within}) > 0;
}

/* Serves until a signal comes, then lets the requests that have begun finish. A second signal, or
 * the clients' time limit, ends that wait; a commit under way is completed even then. */
static enum pdb_status serve(struct pdb_arena *arena, struct http_server *server,
                             struct scrape_settings *scraping,
                             const struct watch_settings *watching, int fd, const char *address,
                             struct pdb_error *err)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals, NULL); /* the threads inherit this */

    struct http_daemon *daemon;
    http_log_start();
    http_health_watch(arena, server);
    if (!server->config.read_only)
        PDB_TRY(http_upkeep_start(arena, server, err));
    if (scraping)
        PDB_TRY(scrape_start(arena, server, scraping, err));
    if (watching)
        PDB_TRY(watch_start(arena, server, watching, err));
    PDB_TRY(http_daemon_start(arena, server, fd, &daemon, err));
    http_log(arena, "listening on http://%s", address);
    if (server->config.read_only)
        http_log(arena, "the database is read-only, so uploads are refused");
    while (!signal_came(&signals, WATCH_EVERY)) {
        http_connections_watch(&server->connections);
        http_health_watch(arena, server);
    }

    http_daemon_close(daemon);
    http_log(arena, "shutting down");
    int64_t deadline = pdb_monotonic() + server->config.client_timeout;
    while (http_connections_watch(&server->connections) > 0 && pdb_monotonic() < deadline)
        if (signal_came(&signals, WATCH_EVERY / 10))
            break;
    return PDB_OK;
}

/* Retention, scraping and watching must not be dropped in silence, so with those a read-only
 * database is an error. */
static enum pdb_status open_store(const struct cli_call *call, struct http_server *server,
                                  struct pdb_error *err)
{
    struct http_config *config = &server->config;
    config->read_only = !config->retention.age && !config->retention.size &&
                        !cli_flag(call, "scrape") && !cli_flag(call, "watch") &&
                        pdb_is_read_only_store(cli_db_name(call));
    PDB_TRY(cli_connect_locally(call, config->read_only ? PDB_OPEN_READ : PDB_OPEN_SERVE,
                                &server->client, err));
    server->store = cli_local_store(server->client);
    if (server->store->shared)
        http_share_sessions(server->sessions, config->token, config->read_token);
    server->store->upkeep->set_patience(server->store, config->query_timeout);
    size_t used, file; /* a store may have no size to limit */
    return config->retention.size
               ? server->store->upkeep->size(call->arena, server->store, &used, &file, err)
               : PDB_OK;
}

static enum pdb_status run(struct cli_call *call, struct pdb_error *err)
{
    const char *listen = cli_value(call, "listen");
    struct http_address address;
    PDB_TRY(http_resolve(call->arena, listen ? listen : "127.0.0.1:4040", &address, err));
    struct http_config config = {
        .loopback = http_is_loopback(&address),
        .max_body = 64 * MEBIBYTE,
        .result.bytes = 64 * MEBIBYTE,
        .query_memory.bytes = 512 * MEBIBYTE,
        .max_connections = 1024,
        .max_queries = 2 * pdb_worker_count(),
        .max_waiting = 128,
        .query_timeout = 30 * PDB_SECOND,
        .client_timeout = 30 * PDB_SECOND,
    };
    PDB_TRY(read_access(call, &config, err));
    PDB_TRY(read_limits(call, &config, err));
    PDB_TRY(read_retention(call, &config.retention, err));
    PDB_TRY(cli_read_sources(call, &config.sources, err));
    struct scrape_settings *scraping;
    PDB_TRY(scrape_read_settings(call, &scraping, err));
    struct watch_settings *watching;
    PDB_TRY(watch_read_settings(call, &watching, err));
    word_limits(call->arena, &config);
    raise_file_limit(&config);
#ifdef M_ARENA_MAX
    /* There is a thread for each connection, but only as many are busy as there are cores. With
     * glibc's eight heaps a core, the server holds twice the memory. */
    mallopt(M_ARENA_MAX, (int)pdb_worker_count());
#endif

    int fd;
    struct http_server *server = new_server(call->arena, &config);
    PDB_TRY(http_listen(call->arena, &address, &fd, err));
    PDB_TRY(open_store(call, server, err));

    /* The threads end with this arena, and so before the store is closed. */
    struct pdb_arena *running = pdb_arena_child(call->arena);
    struct pdb_str place = http_address_text(running, (struct sockaddr *)&address.storage);
    enum pdb_status status = serve(running, server, scraping, watching, fd, place.ptr, err);
    server->store->upkeep->set_patience(server->store,
                                        0); /* no thread may go on waiting for another process */
    pdb_arena_free(running);
    return status;
}

const struct cli_command cli_serve_command = {
    .name = "serve",
    .operands = "",
    .summary = "serve the pages, the HTTP API and Pyroscope's protocol",
    .description =
        "Serves the database, creating it if need be. It speaks Pyroscope's protocol at the "
        "server's URL, for SDKs and agents that push and for dashboards that read. Other commands "
        "keep "
        "working on a database that is being served, and reach it from elsewhere with --db URL.\n"
        "With --scrape it fetches CPU, heap, goroutine, mutex and block profiles from Go processes "
        "that import net/http/pprof. A file of targets is JSON, as for Prometheus, and is read "
        "again when it changes. The page /targets shows how each is doing.\n"
        "With --watch it looks for what `profdb report` would find, and tells each finding once: "
        "on "
        "the first page, in /metrics and to each webhook.\n"
        "Any address but loopback needs --token-file or --no-auth. Each request is logged on "
        "standard error. SIGTERM or Ctrl-C ends the server once the writes it has accepted are on "
        "disk.",
    .examples = "profdb serve\n"
                "profdb serve --scrape localhost:6060\n"
                "profdb serve --watch --webhook https://chat.example.com/hooks/KEY\n"
                "profdb serve --listen :4040 --token-file /etc/profdb/token",
    .options = {options, scrape_options, watch_options, cli_limit_options},
    .run = run,
    .long_lived = true,
};
