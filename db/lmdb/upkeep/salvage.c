#include "db/lmdb/upkeep/salvage.h"

#include "db/base/bytes.h"
#include "db/lmdb/kv/env.h"
#include "db/lmdb/upkeep/scan.h"

struct attempt {
    struct pdb_arena *scratch;
    pdb_salvage_step *step;
    void *context;
};

static enum pdb_status run_step(void *context, struct pdb_error *err)
{
    const struct attempt *attempt = context;
    pdb_survives_fault = true;
    return attempt->step(attempt->scratch, attempt->context, err);
}

/* A fault may have left the lock held. After an error of its own, LMDB answers no more. */
static enum pdb_status mend(struct pdb_txn *txn, struct pdb_error *err)
{
    MDB_stat unused;
    if (pdb_faulted) {
        (void)pthread_mutex_trylock(&txn->lock);
        pthread_mutex_unlock(&txn->lock);
    }
    for (size_t table = 0; table < PDB_TABLES; table++) {
        mdb_cursor_close(txn->cursors[table]);
        txn->cursors[table] = NULL;
    }
    MDB_dbi meta = txn->store->tables[PDB_TABLE_META];
    if (PDB_IN_PAGES(txn->store, mdb_stat(txn->lmdb, meta, &unused)) != MDB_BAD_TXN)
        return PDB_OK;
    mdb_txn_reset(txn->lmdb);
    int code = PDB_IN_PAGES(txn->store, mdb_txn_renew(txn->lmdb));
    return code ? pdb_env_fail(txn->store, code, err) : PDB_OK;
}

/* A message of damage without the database's name before it, or the advice after it. */
static struct pdb_str cause_of(const struct pdb_error *err)
{
    static const char opening[] = " is damaged: ";
    const char *start = strstr(err->message, opening);
    start = start ? start + strlen(opening) : err->message;
    return (struct pdb_str){start, strcspn(start, ";")};
}

enum pdb_status pdb_salvage(struct pdb_salvage *salvage, const struct pdb_str *subject,
                            pdb_salvage_step *step, void *context, struct pdb_error *err)
{
    struct attempt attempt = {pdb_arena_child(salvage->arena), step, context};
    pdb_faulted = false;
    enum pdb_status status = pdb_guard(run_step, &attempt, err);
    pdb_survives_fault = false;
    if (pdb_faulted)
        status = pdb_fail(err, PDB_CORRUPT, "a page is broken, or past the end of the file");
    if (status == PDB_CORRUPT)
        PDB_PUSH(
            salvage->arena, salvage->damage,
            pdb_format(salvage->arena, "%.*s: %.*s", PDB_FMT(*subject), PDB_FMT(cause_of(err))));
    pdb_arena_free(attempt.scratch);
    return status == PDB_CORRUPT ? mend(salvage->txn, err) : status;
}

struct listing {
    struct pdb_arena *arena;
    struct pdb_txn *txn;
    enum pdb_table table;
    struct pdb_keys *keys;
};

static enum pdb_status list_keys(struct pdb_arena *scratch, void *context, struct pdb_error *err)
{
    const struct listing *listing = context;
    struct pdb_scan *scan;
    bool whole = true;
    PDB_TRY(pdb_scan_start(scratch, listing->txn, listing->table, &scan, err));
    for (struct pdb_record record;;) {
        PDB_TRY(pdb_scan_next(scan, &record, err));
        if (!record.key.ptr)
            break;
        whole &= record.value.ptr != NULL;
        if (record.value.ptr)
            PDB_PUSH(listing->arena, *listing->keys,
                     pdb_key_from(listing->table == PDB_TABLE_IDS ? record.value : record.key));
    }
    return whole ? PDB_OK : pdb_damaged(listing->txn, listing->table, "fails its checksum", err);
}

static int compare_keys(const void *a, const void *b, void *unused)
{
    (void)unused;
    return pdb_str_compare(pdb_key_bytes(a), pdb_key_bytes(b));
}

void pdb_sort_keys(struct pdb_keys *keys)
{
    pdb_sort(keys->at, keys->count, sizeof *keys->at, compare_keys, NULL);
}

enum pdb_status pdb_salvage_profiles(struct pdb_arena *arena, struct pdb_salvage *salvage,
                                     struct pdb_keys *out, struct pdb_error *err)
{
    struct listing listing = {arena, salvage->txn, PDB_TABLE_PROFILES, out};
    size_t known = salvage->damage.count, kept = 0;
    *out = (struct pdb_keys){0};
    PDB_TRY(pdb_salvage(salvage, &PDB_STR("the index of profiles"), list_keys, &listing, err));
    if (salvage->damage.count == known)
        return PDB_OK;
    listing.table = PDB_TABLE_IDS;
    PDB_TRY(pdb_salvage(salvage, &PDB_STR("the index of ids"), list_keys, &listing, err));
    pdb_sort_keys(out);
    for (size_t i = 0; i < out->count; i++)
        if (!kept || compare_keys(&out->at[kept - 1], &out->at[i], NULL) != 0)
            out->at[kept++] = out->at[i];
    out->count = kept;
    return PDB_OK;
}

struct pdb_str pdb_key_subject(struct pdb_arena *arena, struct pdb_key key)
{
    struct pdb_reader in = pdb_reader_of(pdb_key_bytes(&key));
    unsigned series = (unsigned)pdb_read_big(&in, 4);
    struct pdb_str time = pdb_time_text(arena, (int64_t)pdb_read_big(&in, 8));
    return pdb_format(arena, "profile of %s in series %u", time.ptr, series);
}

struct pdb_str pdb_entry_subject(struct pdb_arena *arena, const struct pdb_entry *entry)
{
    const struct pdb_labels *labels = &entry->series->labels;
    struct pdb_buf text = {.arena = arena};
    pdb_buf_printf(&text, "profile %s of %s {", pdb_id_text(arena, entry->id).ptr,
                   pdb_time_text(arena, entry->time).ptr);
    for (size_t i = 0; i < labels->count; i++)
        pdb_buf_printf(&text, "%s%.*s=%.*s", i ? ", " : "", PDB_FMT(labels->at[i].name),
                       PDB_FMT(labels->at[i].value));
    pdb_buf_char(&text, '}');
    return pdb_buf_view(&text);
}
