#include "db/clickhouse/tables/records.h"

enum kind { STATE, NOTE }; /* the numbers are stored */

static int compare_notes(const void *a, const void *b, void *unused)
{
    (void)unused;
    return pdb_str_compare(((const struct pdb_note *)a)->key, ((const struct pdb_note *)b)->key);
}

static enum pdb_status read_records(struct ch_call *call, enum kind kind, struct pdb_notes *out,
                                    struct pdb_error *err)
{
    struct ch_rows rows;
    PDB_TRY(ch_select(call, "String, String",
                      CH_SQL(call,
                             "SELECT key, argMax(value, written) AS latest FROM records "
                             "WHERE kind = %d GROUP BY key HAVING latest != ''",
                             kind),
                      &rows, err));
    *out = (struct pdb_notes){0};
    while (ch_next(&rows)) {
        struct pdb_str key = pdb_str_copy(call->arena, pdb_read_str(&rows.in));
        struct pdb_str value = pdb_str_copy(call->arena, pdb_read_str(&rows.in));
        PDB_PUSH(call->arena, *out, (struct pdb_note){key, value});
    }
    pdb_sort(out->at, out->count, sizeof *out->at, compare_notes, NULL);
    return ch_end(call, &rows, err);
}

static enum pdb_status set_record(struct ch_call *call, enum kind kind, struct pdb_note record,
                                  struct pdb_error *err)
{
    struct pdb_buf row = {.arena = call->arena};
    ch_put(&row, kind);
    pdb_put_str(&row, record.key);
    pdb_put_str(&row, record.value);
    return ch_insert(call, "records (kind, key, value)", &row, err);
}

enum pdb_status ch_read_notes(struct ch_call *call, struct pdb_notes *out, struct pdb_error *err)
{
    return read_records(call, NOTE, out, err);
}

enum pdb_status ch_set_note(struct ch_call *call, struct pdb_note note, struct pdb_error *err)
{
    return set_record(call, NOTE, note, err);
}

enum pdb_status ch_read_state(struct ch_call *call, const char *key, int64_t *numbers, size_t count,
                              struct pdb_error *err)
{
    struct pdb_notes all;
    struct pdb_reader in = pdb_reader_of(PDB_STR(""));
    PDB_TRY(read_records(call, STATE, &all, err));
    for (size_t i = 0; i < all.count; i++)
        if (pdb_str_is(all.at[i].key, key))
            in = pdb_reader_of(all.at[i].value);
    for (size_t i = 0; i < count; i++)
        numbers[i] = ch_get_signed(&in);
    return PDB_OK;
}

enum pdb_status ch_set_state(struct ch_call *call, const char *key, const int64_t *numbers,
                             size_t count, struct pdb_error *err)
{
    struct pdb_buf value = {.arena = call->arena};
    ch_put_all(&value, (const uint64_t *)numbers, count);
    return set_record(call, STATE, (struct pdb_note){pdb_str_of(key), pdb_buf_view(&value)}, err);
}

enum pdb_status ch_new_epoch(struct ch_call *call, struct pdb_error *err)
{
    return ch_set_state(call, "epoch", &(int64_t){pdb_now()}, 1, err);
}

enum pdb_status ch_read_epoch(struct ch_call *call, int64_t *out, struct pdb_error *err)
{
    PDB_TRY(ch_read_state(call, "epoch", out, 1, err));
    if (*out)
        return PDB_OK;
    *out = pdb_now();
    return ch_set_state(call, "epoch", out, 1, err);
}
