/* The two tables of operations. */
#include "db/clickhouse/clickhouse.h"

#include "db/clickhouse/read/read.h"
#include "db/clickhouse/tables/builds.h"
#include "db/clickhouse/tables/records.h"
#include "db/clickhouse/tables/schema.h"
#include "db/clickhouse/tables/series.h"
#include "db/clickhouse/upkeep/probe.h"
#include "db/clickhouse/upkeep/upkeep.h"
#include "db/clickhouse/write/write.h"

struct clickhouse {
    struct pdb_store base;
    struct ch_server server;
    struct ch_writer writer;
    struct ch_probe probe;
    struct ch_progress expired;
};

#define STORE ((struct clickhouse *)store)
#define VIEW ((struct ch_view *)snapshot)

static enum pdb_status take_snapshot(struct pdb_arena *arena, struct pdb_store *store,
                                     struct pdb_snapshot **out, struct pdb_error *err)
{
    struct ch_view *view;
    PDB_TRY(ch_view_new(arena, &STORE->server, &view, err));
    view->base = (struct pdb_snapshot){store->ops, .remote = true};
    *out = &view->base;
    return PDB_OK;
}

static enum pdb_status series(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                              const struct pdb_hints *hints, struct pdb_series_list *out,
                              struct pdb_error *err)
{
    struct ch_call call = ch_call_in(arena, &VIEW->call);
    return ch_find_series(&call, hints, out, err);
}

static enum pdb_status buckets(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                               const struct pdb_subset *subset, struct pdb_split split,
                               struct pdb_buckets *out, struct pdb_error *err)
{
    return ch_buckets(arena, VIEW, subset, split, out, err);
}

static enum pdb_status values(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                              const struct pdb_picks *picks, struct pdb_values *out,
                              struct pdb_error *err)
{
    return ch_values(arena, VIEW, picks, out, err);
}

static enum pdb_status totals(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                              const struct pdb_picks *picks, struct pdb_totals *out,
                              struct pdb_error *err)
{
    return ch_totals(arena, VIEW, picks, out, err);
}

static enum pdb_status sum(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                           const struct pdb_sum_request *request, struct pdb_summed *out,
                           struct pdb_error *err)
{
    struct ch_trees trees = ch_trees_in(arena, VIEW);
    return ch_sum(arena, &trees, request, 0, out, err);
}

static enum pdb_status paths(struct pdb_arena *arena, struct pdb_arena *names,
                             struct pdb_snapshot *snapshot, const struct pdb_sums *sums,
                             struct pdb_paths *out, struct pdb_error *err)
{
    const struct ch_tree *tree = VIEW->trees.at[sums->at[0].tree];
    bool *marked = PDB_ARRAY(arena, bool, tree->nodes.count);
    (void)err;
    for (size_t i = 0; i < sums->count; i++)
        pdb_sparse_mark(&sums->at[i].vector, marked);
    *out = ch_tree_paths(arena, names, tree, marked);
    return PDB_OK;
}

static enum pdb_status read_profiles(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                                     struct pdb_reading *reading, struct pdb_error *err)
{
    return ch_read(arena, VIEW, reading, err);
}

static enum pdb_status holds(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                             struct pdb_listing listing, struct pdb_error *err)
{
    return ch_holds(arena, VIEW, listing, err);
}

static enum pdb_status symbols(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                               struct pdb_str build_id, struct pdb_symbol_table *out,
                               struct pdb_error *err)
{
    struct ch_call call = ch_call_in(arena, &VIEW->call);
    return ch_read_symbols(&call, build_id, out, err);
}

static enum pdb_status builds(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                              struct pdb_strs *out, struct pdb_error *err)
{
    struct ch_call call = ch_call_in(arena, &VIEW->call);
    return ch_read_builds(&call, out, err);
}

static enum pdb_status notes(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                             struct pdb_notes *out, struct pdb_error *err)
{
    struct ch_call call = ch_call_in(arena, &VIEW->call);
    return ch_read_notes(&call, out, err);
}

/* While ClickHouse is known to be away, uploads are turned down at once and do not pile up. */
static enum pdb_status write_profiles(struct pdb_store *store, struct pdb_prepared *const *profiles,
                                      size_t count, struct pdb_error *err)
{
    PDB_TRY(ch_probe_last(&STORE->probe, err));
    return ch_write(&STORE->writer, profiles, count, err);
}

static enum pdb_status remove_profiles(struct pdb_arena *arena, struct pdb_store *store,
                                       const struct pdb_subset *subset, bool in_parts,
                                       struct pdb_removed *out, struct pdb_error *err)
{
    (void)in_parts;
    *out = (struct pdb_removed){0};
    return ch_remove(arena, &STORE->server, subset, &out->profiles, err);
}

/* For the operations that are given no arena. */
struct errand {
    struct ch_call call;
    struct pdb_note note; /* for symbols, the key is the build id */
    const struct pdb_symbol_table *table;
    bool *changed;
    int64_t now;
};

static enum pdb_status run_errand(struct pdb_store *store, pdb_guarded *body, struct errand errand,
                                  const struct pdb_stop *stop, struct pdb_error *err)
{
    errand.call = (struct ch_call){pdb_arena_root(), &STORE->server};
    if (!errand.call.arena)
        pdb_out_of_memory();
    enum pdb_status status = pdb_guard_until(stop, body, &errand, err);
    pdb_arena_free(errand.call.arena);
    return status;
}

static enum pdb_status change_symbols(void *context, struct pdb_error *err)
{
    struct errand *errand = context;
    return ch_set_symbols(&errand->call, errand->note.key, errand->table, errand->changed, err);
}

static enum pdb_status set_symbols(struct pdb_store *store, struct pdb_str build_id,
                                   const struct pdb_symbol_table *table, bool *changed,
                                   struct pdb_error *err)
{
    return run_errand(store, change_symbols,
                      (struct errand){.note.key = build_id, .table = table, .changed = changed},
                      NULL, err);
}

static enum pdb_status change_note(void *context, struct pdb_error *err)
{
    struct errand *errand = context;
    return ch_set_note(&errand->call, errand->note, err);
}

static enum pdb_status set_note(struct pdb_store *store, struct pdb_note note,
                                struct pdb_error *err)
{
    return run_errand(store, change_note, (struct errand){.note = note}, NULL, err);
}

static const struct pdb_store_ops ops = {
    take_snapshot,  series,          buckets,     values,   totals, sum,
    paths,          read_profiles,   holds,       symbols,  builds, notes,
    write_profiles, remove_profiles, set_symbols, set_note,
};

static enum pdb_status tidy(void *context, struct pdb_error *err)
{
    const struct errand *errand = context;
    struct pdb_arena *arena = errand->call.arena;
    struct ch_view *view;
    PDB_TRY(ch_view_new(arena, errand->call.server, &view, err));
    PDB_TRY(ch_erase(arena, view, err));
    return ch_build_roll_ups(arena, view, errand->now, err);
}

static enum pdb_status roll_up(struct pdb_store *store, int64_t now, const struct pdb_stop *stop,
                               struct pdb_error *err)
{
    PDB_TRY(ch_probe_last(&STORE->probe, err));
    return run_errand(store, tidy, (struct errand){.now = now}, stop, err);
}

static enum pdb_status size(struct pdb_arena *arena, struct pdb_store *store, size_t *used,
                            size_t *file, struct pdb_error *err)
{
    (void)arena, (void)store;
    *used = *file = 0;
    return pdb_fail(
        err, PDB_BAD_QUERY,
        "a database in ClickHouse takes no limit on size, as it has no one file: use --retain");
}

struct expiry {
    struct pdb_arena *arena;
    struct clickhouse *store;
    int64_t cutoff;
    size_t *removed;
};

static enum pdb_status expire_by_age(void *context, struct pdb_error *err)
{
    const struct expiry *expiry = context;
    struct clickhouse *store = expiry->store;
    return ch_expire(expiry->arena, &store->server, expiry->cutoff, &store->expired,
                     expiry->removed, err);
}

static enum pdb_status expire(struct pdb_arena *arena, struct pdb_store *store,
                              struct pdb_retention retention, int64_t now,
                              const struct pdb_stop *stop, struct pdb_expired *out,
                              struct pdb_error *err)
{
    struct expiry expiry = {arena, STORE, now - retention.age, &out->by_age};
    *out = (struct pdb_expired){0};
    PDB_TRY(ch_probe_last(&STORE->probe, err));
    return retention.age ? pdb_guard_until(stop, expire_by_age, &expiry, err) : PDB_OK;
}

static enum pdb_status survey(struct pdb_arena *arena, struct pdb_store *store,
                              struct pdb_survey *out, struct pdb_error *err)
{
    return ch_survey(arena, &STORE->server, out, err);
}

static enum pdb_status verify(struct pdb_arena *arena, struct pdb_store *store,
                              struct pdb_verified *out, struct pdb_error *err)
{
    return ch_verify(arena, &STORE->server, out, err);
}

static enum pdb_status backup(struct pdb_arena *arena, struct pdb_store *store, const char *folder,
                              struct pdb_copied *out, struct pdb_error *err)
{
    (void)arena, (void)folder, (void)out;
    return pdb_fail(err, PDB_BAD_QUERY,
                    "backup is for folders: in ClickHouse use `BACKUP DATABASE %s TO ...`, or "
                    "`profdb copy DIR`",
                    STORE->server.database);
}

static enum pdb_status compact(struct pdb_arena *arena, struct pdb_store *store,
                               struct pdb_copied *out, struct pdb_error *err)
{
    (void)arena, (void)out;
    return pdb_fail(err, PDB_BAD_QUERY,
                    "compact is for folders: ClickHouse gives space back as it merges, which "
                    "`OPTIMIZE TABLE %s.vectors%s FINAL` makes it do at once",
                    STORE->server.database, *STORE->server.cluster ? "_local" : "");
}

static enum pdb_status make_way(struct pdb_store *store, struct pdb_error *err)
{
    (void)store, (void)err;
    return PDB_OK;
}

static void set_patience(struct pdb_store *store, int64_t patience)
{
    STORE->server.patience = patience;
    STORE->server.closing.cancelled = patience == 0;
}

static enum pdb_status check(struct pdb_store *store, int64_t patience, struct pdb_error *err)
{
    (void)patience;
    return ch_probe_check(&STORE->probe, err);
}

static const struct pdb_upkeep_ops upkeep = {
    roll_up, expire, size, survey, verify, backup, compact, make_way, set_patience, check,
};

bool pdb_is_clickhouse(const char *name)
{
    return ch_is_url(name);
}

enum pdb_status pdb_check_clickhouse_name(struct pdb_arena *arena, const char *name,
                                          struct pdb_error *err)
{
    return ch_server_of(arena, name, &(struct ch_server){0}, err);
}

enum pdb_status pdb_open_clickhouse(struct pdb_arena *arena, const char *name,
                                    enum pdb_open_mode mode, struct pdb_store **out,
                                    struct pdb_error *err)
{
    struct clickhouse *store = PDB_NEW(arena, struct clickhouse);
    PDB_TRY(ch_server_of(arena, name, &store->server, err));
    ch_probe_init(arena, &store->probe, &store->server);
    /* An outage passes, and the probe then opens it. A refusal is for the user to mend. */
    bool serves = mode == PDB_OPEN_SERVE;
    if (!serves ||
        ch_reach(&(struct ch_call){arena, &store->server}, &store->probe.trouble) == PDB_OK)
        PDB_TRY(ch_open_schema(arena, &store->server, serves || mode == PDB_OPEN_CREATE, err));
    store->base = (struct pdb_store){&ops, &upkeep, .write_every = PDB_SECOND, .shared = true};
    store->writer =
        (struct ch_writer){PTHREAD_MUTEX_INITIALIZER, &store->server, {pdb_arena_child(arena)}};
    *out = &store->base;
    return PDB_OK;
}

enum pdb_status pdb_clickhouse_schema(struct pdb_arena *arena, const char *name,
                                      const char *cluster, bool replicated, struct pdb_strs *out,
                                      struct pdb_error *err)
{
    struct ch_server server;
    PDB_TRY(ch_server_of(arena, name, &server, err));
    if (cluster && !ch_is_plain(pdb_str_of(cluster)))
        return pdb_fail(err, PDB_BAD_QUERY, "the name of a cluster is letters, digits, _ and -");
    *out = ch_schema(arena, server.database, cluster, replicated);
    return PDB_OK;
}
