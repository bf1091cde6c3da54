#include "db/open.h"

#include "db/base/folders.h"
#include "db/clickhouse/clickhouse.h"
#include "db/lmdb/lmdb.h"

enum pdb_status pdb_check_store_name(struct pdb_arena *arena, const char *name,
                                     struct pdb_error *err)
{
    if (pdb_is_clickhouse(name))
        return pdb_check_clickhouse_name(arena, name, err);
    if (pdb_refuse_url(name, err) == PDB_OK)
        return PDB_OK;
    return pdb_fail(err, PDB_BAD_QUERY,
                    "%.*s:// is not supported: a database is a folder, or a URL that starts with "
                    "http://, https://, clickhouse:// or clickhouses://",
                    (int)(strstr(name, "://") - name), name);
}

enum pdb_status pdb_store_open(struct pdb_arena *arena, const char *name, enum pdb_open_mode mode,
                               struct pdb_store **out, struct pdb_error *err)
{
    if (pdb_is_clickhouse(name))
        return pdb_open_clickhouse(arena, name, mode, out, err);
    PDB_TRY(pdb_refuse_url(name, err));
    return pdb_open_lmdb(arena, name, mode == PDB_OPEN_SERVE ? PDB_OPEN_CREATE : mode, out, err);
}

enum pdb_status pdb_store_open_scratch(struct pdb_arena *arena, struct pdb_store **out,
                                       struct pdb_error *err)
{
    return pdb_open_lmdb(arena, NULL, PDB_OPEN_CREATE, out, err);
}

bool pdb_is_store(const char *folder)
{
    return pdb_is_clickhouse(folder) || pdb_lmdb_exists(folder);
}

bool pdb_is_read_only_store(const char *folder)
{
    return pdb_lmdb_is_read_only(folder);
}

enum pdb_status pdb_store_schema(struct pdb_arena *arena, const char *name, const char *cluster,
                                 bool replicated, struct pdb_strs *out, struct pdb_error *err)
{
    if (!pdb_is_clickhouse(name))
        return pdb_fail(err, PDB_BAD_QUERY,
                        "only ClickHouse has a schema: give --db clickhouse://HOST:PORT/DATABASE");
    return pdb_clickhouse_schema(arena, name, cluster, replicated, out, err);
}
