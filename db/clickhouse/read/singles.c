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
    bool by_sample = pdb_strs_meet(&to->series->sample_labels, names);
    singles->by_sample |= by_sample;
    for (size_t i = 0; i < names->count; i++)
        key = pdb_hash(pdb_labels_get(to->labels, names->at[i]), key);
    return key + by_sample;
}

void ch_place_singles(struct ch_singles *singles, const struct pdb_strs *names)
{
    struct ch_call *call = singles->call;
    struct pdb_buf rows = {.arena = call->arena}, asked = {.arena = call->arena};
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
    for (size_t i = 0; i < names->count; i++)
        pdb_put_str(&asked, names->at[i]);
    singles->values =
        singles->by_sample
            ? CH_SQL(call, "mapFilter((name, _) -> name IN (SELECT * FROM %s), labels)",
                     ch_table(call, "name String", &asked))
            : "CAST(map() AS Map(String, String))";
    singles->from =
        CH_SQL(call, "vectors AS v FINAL JOIN %s AS w ON vector = wanted",
               ch_table(call, "wanted UInt64, place UInt64, type UInt64, claim UInt64", &rows));
}

uint32_t ch_read_place(struct pdb_arena *arena, const struct ch_singles *singles,
                       struct pdb_reader *in, struct pdb_set_table *sets,
                       const struct pdb_destination **to)
{
    uint64_t place = ch_get(in);
    struct pdb_labels own = ch_get_labels(singles->call->arena, in);
    in->failed |= place >= singles->places.count;
    if (in->failed)
        return PDB_NONE;
    *to = singles->places.at[place];
    sets->key.arena = arena;
    sets->key.len = 0;
    for (size_t i = 0; i < sets->names.count; i++) {
        struct pdb_str name = sets->names.at[i], value = pdb_labels_get(&own, name);
        pdb_put_str(&sets->key, value.len ? value : pdb_labels_get((*to)->labels, name));
    }
    return pdb_label_set_of_key(arena, sets);
}
