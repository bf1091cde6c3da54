#include "db/clickhouse/tables/schema.h"

#include <inttypes.h>

#include "db/text/utf8.h"

/* Each table's comment starts with this and the version, so the two are made together. */
#define MARK "profdb "
#define VERSION "1"
#define OVER " over " /* and the cluster */
#define LOCAL "_local"

#define OPEN_TIMEOUT (30 * PDB_SECOND)

#define NOW "toUnixTimestamp64Nano(now64(9))"
#define KEY "hour UInt64, pool UInt64, series UInt64, time Int64 CODEC(Delta, ZSTD), "
#define DURABLE \
    "fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1"
/* What replaces a row frees its space only once the two are merged. */
#define MERGED_IN_TIME \
    ", min_age_to_force_merge_seconds = 21600, min_age_to_force_merge_on_partition_only = 1"

/* Rows that replace one another have the same `shard`, so that they meet. */
static const struct table {
    const char *name, *columns, *indexes;
    const char *version; /* NULL if no row replaces another; "" if any may stand */
    const char *keys, *settings, *shard;
} tables[] = {
    {"records", "kind UInt64, key String, value String, written Int64 DEFAULT " NOW, "", "written",
     "ORDER BY (kind, key)", "", "sipHash64(key)"},
    {"symbols", "build String, hash UInt64, id String, body String, written Int64 DEFAULT " NOW, "",
     "written", "ORDER BY (build, hash)", MERGED_IN_TIME ", index_granularity = 1", "hash"},
    {"series",
     "day UInt64, pool UInt64, series UInt64, terms Array(UInt64), body String CODEC(ZSTD)", "", "",
     "PARTITION BY day ORDER BY (pool, series)", "", "series"},
    {"frames", "day UInt64, build UInt64, frame UInt64, body String CODEC(ZSTD)", "", "",
     "PARTITION BY day ORDER BY (build, frame)", "", "frame"},
    {"nodes", "day UInt64, build UInt64, parent UInt64 CODEC(ZSTD), frame UInt64 CODEC(ZSTD)", "",
     "", "PARTITION BY day ORDER BY (build, parent, frame)", "", "parent"},
    /* A stack costs 8 bytes the first time in a block, and about 3 after that. */
    {"vectors",
     KEY "vector UInt64 CODEC(ZSTD), part UInt64 CODEC(Delta, ZSTD), "
         "labels Map(String, String) CODEC(ZSTD), totals Array(Int64) CODEC(ZSTD), "
         "units Array(Int64) CODEC(ZSTD), runs Array(UInt64) CODEC(ZSTD), "
         "stacks Array(UInt64) CODEC(ZSTD(3)), amounts Array(Array(Int64)) CODEC(T64, ZSTD), "
         "written Int64 DEFAULT " NOW " CODEC(ZSTD)",
     "", "written",
     "PARTITION BY intDiv(hour, 24) ORDER BY (hour, pool, series, time, vector, part)",
     MERGED_IN_TIME ", min_compress_block_size = 2097152, max_compress_block_size = 8388608",
     "series"},
    {"trees", "day UInt64, service UInt64, tree UInt64, base UInt64, nodes UInt64, body String", "",
     "", "PARTITION BY day ORDER BY (service, tree)", ", index_granularity_bytes = 1048576",
     "tree"},
    {"roll_ups",
     "day UInt64, width Int64, pool UInt64, start Int64, profiles UInt64, members UInt64, "
     "head String, body String, tree UInt64, hash UInt64, written Int64 DEFAULT " NOW,
     "", "written", "PARTITION BY day ORDER BY (width, pool, start)",
     MERGED_IN_TIME ", index_granularity_bytes = 1048576", "pool"},
    /* An insert becomes visible a day and a shard at a time, so each of those has its own stamp. */
    {"profiles",
     KEY "id FixedString(16), version UInt64, duration Int64, digest UInt64, vector UInt64, "
         "entries UInt64, totals Array(Int64), magnitudes Array(Int64), events Array(Int64), "
         "periods Array(Int64), chain UInt64, raw UInt64, base UInt64, ambiguous UInt64, "
         "continued UInt64, counted String, "
         "written Int64 MATERIALIZED " NOW " + toInt64(intDiv(hour, 24))",
     ", INDEX written written TYPE minmax, INDEX chain chain TYPE bloom_filter", NULL,
     "PARTITION BY intDiv(hour, 24) ORDER BY (hour, pool, series, time, id)", "", "series"},
};

static struct pdb_str engine_of(struct pdb_arena *arena, const struct table *table,
                                const char *database, bool replicated)
{
    const char *kind = table->version ? "Replacing" : "", *version = *kind ? table->version : "";
    if (!replicated)
        return pdb_format(arena, "%sMergeTree(%s)", kind, version);
    return pdb_format(arena,
                      "Replicated%sMergeTree('/clickhouse/tables/{shard}/%s/%s', '{replica}'%s%s)",
                      kind, database, table->name, *version ? ", " : "", version);
}

struct pdb_strs ch_schema(struct pdb_arena *arena, const char *database, const char *cluster,
                          bool replicated)
{
    struct pdb_strs all = {0};
    PDB_PUSH(arena, all, pdb_format(arena, "CREATE DATABASE IF NOT EXISTS `%s`", database));
    for (const struct table *at = tables; at < tables + PDB_COUNT(tables); at++) {
        PDB_PUSH(arena, all,
                 pdb_format(arena,
                            "CREATE TABLE IF NOT EXISTS `%s`.%s%s (%s%s) ENGINE = %s %s "
                            "SETTINGS " DURABLE "%s COMMENT '" MARK VERSION "'",
                            database, at->name, cluster ? LOCAL : "", at->columns, at->indexes,
                            engine_of(arena, at, database, replicated).ptr, at->keys,
                            at->settings));
        if (cluster)
            PDB_PUSH(arena, all,
                     pdb_format(arena,
                                "CREATE TABLE IF NOT EXISTS `%s`.%s (%s) "
                                "ENGINE = Distributed('%s', '%s', '%s" LOCAL "', %s) "
                                "COMMENT '" MARK VERSION OVER "%s'",
                                database, at->name, at->columns, cluster, database, at->name,
                                at->shard, cluster));
    }
    return all;
}

struct found {
    bool has_database, takes_settings;
    size_t ours;             /* of `tables` */
    struct pdb_str stranger; /* a table that is none of those */
    struct pdb_str version;  /* one that is not ours */
    struct pdb_str cluster;
};

static void note_table(struct found *found, struct pdb_str name, struct pdb_str comment)
{
    bool known = false, marked = pdb_str_starts(comment, MARK);
    bool spread = pdb_str_starts(comment, MARK VERSION OVER);
    for (size_t i = 0; i < PDB_COUNT(tables); i++)
        known |= pdb_str_is(name, tables[i].name);
    if (marked && !spread && !pdb_str_is(comment, MARK VERSION))
        found->version = comment;
    if (spread)
        found->cluster = pdb_str_slice(comment, strlen(MARK VERSION OVER), comment.len);
    if (known && marked)
        found->ours++;
    else
        found->stranger = name;
}

static enum pdb_status look(struct ch_call *call, struct found *out, struct pdb_error *err)
{
    struct ch_rows rows;
    const char *database = ch_text(call, pdb_str_of(call->server->database));
    const char *sql =
        CH_SQL(call,
               "SELECT (SELECT count() FROM system.databases WHERE name = %s) AS there, "
               "getSetting('readonly') != 1, groupArray((name, comment)) "
               "FROM system.tables WHERE database = %s",
               database, database);
    PDB_TRY(ch_select(call, "UInt64, UInt64, Array(Tuple(String, String))", sql, &rows, err));
    *out = (struct found){.has_database = ch_get(&rows.in)};
    out->takes_settings = ch_get(&rows.in);
    for (size_t left = pdb_read_count(&rows.in); left > 0; left--) {
        struct pdb_str name = pdb_read_str(&rows.in);
        note_table(out, name, pdb_read_str(&rows.in));
    }
    return ch_end(call, &rows, err);
}

/* Once all our tables are there, a user may keep others beside them. */
static enum pdb_status judge(const struct ch_call *call, const struct found *found, bool create,
                             struct pdb_error *err)
{
    const struct ch_server *server = call->server;
    const char *where = CH_SQL(call, "%s in ClickHouse at %s", server->database, server->address);
    if (found->version.len)
        return pdb_fail(
            err, PDB_UNAVAILABLE,
            "the database %s has the schema '%.*s', and this program knows only '" MARK VERSION
            "': use a newer profdb",
            where, PDB_FMT(pdb_printable(call->arena, found->version)));
    if (found->ours == PDB_COUNT(tables) && found->cluster.len < sizeof server->cluster &&
        (!found->cluster.len || ch_is_plain(found->cluster)))
        return PDB_OK;
    if (found->cluster.len)
        return pdb_fail(err, PDB_UNAVAILABLE,
                        "the database %s lacks tables: run all of `profdb schema` on each node",
                        where);
    if (found->stranger.len)
        return pdb_fail(
            err, PDB_UNAVAILABLE,
            "the database %s has the table '%.*s', which is not profdb's: name a new or "
            "empty database",
            where, PDB_FMT(pdb_printable(call->arena, found->stranger)));
    if (create)
        return PDB_OK;
    return pdb_fail(err, PDB_UNAVAILABLE, "there is no database %s; `profdb ingest` makes one",
                    where);
}

enum pdb_status ch_open_schema(struct pdb_arena *arena, struct ch_server *server, bool create,
                               struct pdb_error *err)
{
    struct ch_call call = {pdb_arena_child(arena), server, .timeout = OPEN_TIMEOUT, .opens = true};
    struct found found;
    PDB_TRY(look(&call, &found, err));
    PDB_TRY(judge(&call, &found, create, err));
    struct pdb_strs statements = ch_schema(call.arena, server->database, NULL, false);
    for (size_t i = found.has_database; found.ours < PDB_COUNT(tables) && i < statements.count; i++)
        PDB_TRY(ch_change(&call, statements.at[i].ptr, err));
    server->takes_settings = found.takes_settings;
    for (size_t i = 0; i < found.cluster.len; i++)
        server->cluster[i] = found.cluster.ptr[i];
    server->opened = true;
    pdb_arena_free(call.arena);
    return PDB_OK;
}

enum pdb_status ch_check_schema(struct ch_call *call, struct pdb_error *err)
{
    struct found found;
    PDB_TRY(look(call, &found, err));
    return judge(call, &found, false, err);
}

enum pdb_status ch_drop_day(struct ch_call *call, const char *table, uint64_t day,
                            struct pdb_error *err)
{
    const char *cluster = call->server->cluster;
    return ch_change(call,
                     CH_SQL(call, "ALTER TABLE %s%s DROP PARTITION %" PRIu64, table,
                            *cluster ? CH_SQL(call, LOCAL " ON CLUSTER '%s'", cluster) : "", day),
                     err);
}

const char *ch_parts(struct ch_call *call)
{
    const char *cluster = call->server->cluster;
    return CH_SQL(call,
                  "(SELECT replaceOne(table, '" LOCAL
                  "', '') AS name, rows, bytes_on_disk AS bytes "
                  "FROM %s WHERE active AND database = %s)",
                  *cluster ? CH_SQL(call, "cluster('%s', system.parts)", cluster) : "system.parts",
                  ch_text(call, pdb_str_of(call->server->database)));
}
