#include "db/clickhouse/read/singles.h"

static int compare_claims(const void *a, const void *b, void *unused)
{
    const struct ch_claim *x = a, *y = b;
    (void)unused;
    return x->first != y->first ? PDB_ORDER(x->first, y->first) : pdb_id_compare(x->id, y->id);
}

enum pdb_status ch_start_singles(struct ch_claims *claims, struct ch_singles *out,
                                 struct pdb_error *err)
{
    struct ch_call *call = claims->call;
    struct pdb_buf keys = {.arena = call->arena};
    const char *passes;
    *out = (struct ch_singles){call, claims};
    ch_drop_idle_claims(claims);
    PDB_TRY(ch_split_claims(claims, 0, err));
    ch_drop_idle_claims(claims);
    if (!claims->count)
        return PDB_OK;
    pdb_sort(claims->at, claims->count, sizeof *claims->at, compare_claims, NULL);
    for (const struct ch_claim *at = claims->at; at < claims->at + claims->count; at++) {
        ch_put_key(&keys, (struct ch_key){ch_series_of(at)->pool, at->series, at->first});
        ch_put(&keys, at->members);
    }
    out->keys =
        CH_SQL(call, "%s AND (" CH_KEY_NAMES ", vector) IN %s",
               ch_between(call, claims->at[0].first, claims->at[claims->count - 1].first + 1),
               ch_table(call, CH_KEY_COLUMNS ", vector UInt64", &keys));
    PDB_TRY(ch_test_samples(call, &claims->subset, out->keys, &passes, err));
    out->matching = passes ? CH_SQL(call, "%s AND %s", out->keys, passes) : out->keys;
    return PDB_OK;
}

static uint64_t key_of(struct ch_singles *singles, const struct pdb_destination *to,
                       const struct pdb_strs *names)
{
    uint64_t key =
        pdb_mix(pdb_mix((uint64_t)to->multiplier) + ((uint64_t)to->bin << 32 | to->type));
    bool by_sample = false;
    for (size_t i = 0; i < names->count; i++) {
        struct pdb_str name = names->at[i];
        bool on_samples = pdb_strs_has(&to->series->sample_labels, name);
        if (on_samples && !pdb_strs_has(&singles->names, name))
            PDB_PUSH(singles->call->arena, singles->names, name);
        by_sample |= on_samples;
        key = pdb_hash(pdb_labels_get(to->labels, name), key);
    }
    return key + by_sample;
}

void ch_place_singles(struct ch_singles *singles, const struct pdb_strs *names)
{
    struct ch_call *call = singles->call;
    struct pdb_buf rows = {.arena = call->arena}, values = {.arena = call->arena};
    struct pdb_map places = {0};
    for (size_t i = 0; i < singles->claims->count; i++) {
        const struct ch_claim *claim = &singles->claims->at[i];
        uint32_t *place = pdb_map_slot(call->arena, &places, key_of(singles, claim->to, names));
        if (*place == PDB_NONE) {
            *place = (uint32_t)singles->places.count;
            PDB_PUSH(call->arena, singles->places, claim->to);
        }
        CH_PUT(&rows, claim->members, *place, claim->to->type + 1, i);
    }
    for (size_t i = 0; i < singles->names.count; i++)
        pdb_buf_printf(&values, "%slabels[%s]", i ? ", " : "", ch_text(call, singles->names.at[i]));
    singles->values = values.len ? CH_SQL(call, "[%s]", values.ptr) : "emptyArrayString()";
    singles->from =
        CH_SQL(call, "vectors AS v FINAL JOIN %s AS w ON vector = wanted",
               ch_table(call, "wanted UInt64, place UInt64, type UInt64, claim UInt64", &rows));
}

uint32_t ch_read_place(struct pdb_arena *arena, const struct ch_singles *singles,
                       struct pdb_reader *in, struct pdb_set_table *sets,
                       const struct pdb_destination **to)
{
    uint64_t place = ch_get(in);
    in->failed |= place >= singles->places.count || pdb_read_count(in) != singles->names.count;
    if (in->failed)
        return PDB_NONE;
    struct pdb_reader values = *in;
    *to = singles->places.at[place];
    sets->key.arena = arena;
    sets->key.len = 0;
    for (size_t i = 0; i < sets->names.count; i++) {
        struct pdb_str name = sets->names.at[i], value = pdb_labels_get((*to)->labels, name);
        *in = values;
        for (size_t k = 0; k < singles->names.count; k++) {
            struct pdb_str own = pdb_read_str(in);
            value = own.len && pdb_str_equal(singles->names.at[k], name) ? own : value;
        }
        pdb_put_str(&sets->key, value);
    }
    return in->failed ? PDB_NONE : pdb_label_set_of_key(arena, sets);
}
