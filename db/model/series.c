#include "db/model/series.h"

#include "db/base/bytes.h"
#include "db/base/hash.h"

enum { POOL_SEED = 2, CHAIN_SEED = 6 };
enum { FLAG_GAUGE = 1, FLAG_FRACTIONAL = 2 };

static void put_types(struct pdb_buf *buf, const struct pdb_series *series)
{
    pdb_put_varint(buf, series->types.count);
    for (size_t i = 0; i < series->types.count; i++) {
        const struct pdb_type *type = &series->types.at[i];
        pdb_put_str(buf, type->family);
        pdb_put_str(buf, type->name);
        pdb_put_str(buf, type->unit);
        pdb_put_str(buf, type->period_type);
        pdb_put_str(buf, type->period_unit);
        pdb_put_varint(buf,
                       (type->gauge ? FLAG_GAUGE : 0) | (type->fractional ? FLAG_FRACTIONAL : 0));
    }
}

static void put_strs(struct pdb_buf *buf, const struct pdb_strs *list)
{
    pdb_put_varint(buf, list->count);
    for (size_t i = 0; i < list->count; i++)
        pdb_put_str(buf, list->at[i]);
}

static void put_labels(struct pdb_buf *buf, const struct pdb_labels *labels)
{
    pdb_put_varint(buf, labels->count);
    for (size_t i = 0; i < labels->count; i++) {
        pdb_put_str(buf, labels->at[i].name);
        pdb_put_str(buf, labels->at[i].value);
    }
}

uint64_t pdb_series_chain(struct pdb_arena *arena, const struct pdb_series *series)
{
    struct pdb_buf buf = {.arena = arena};
    put_labels(&buf, &series->labels);
    put_types(&buf, series);
    return pdb_hash(pdb_buf_view(&buf), CHAIN_SEED);
}

struct pdb_str pdb_series_encode(struct pdb_arena *arena, const struct pdb_series *series)
{
    struct pdb_buf buf = {.arena = arena};
    put_labels(&buf, &series->labels);
    put_types(&buf, series);
    pdb_put_varint(&buf, series->default_type);
    put_strs(&buf, &series->build_ids);
    put_strs(&buf, &series->sample_labels);
    if (series->of_snapshots || series->builds.count)
        pdb_put_varint(&buf, series->of_snapshots);
    if (series->builds.count)
        put_labels(&buf, &series->builds);
    return pdb_buf_view(&buf);
}

uint64_t pdb_series_pool(struct pdb_arena *arena, const struct pdb_series *series)
{
    struct pdb_buf buf = {.arena = arena};
    put_types(&buf, series);
    for (size_t i = 0; i < series->labels.count; i++) {
        if (!pdb_is_instance_label(series->labels.at[i].name)) {
            pdb_put_str(&buf, series->labels.at[i].name);
            pdb_put_str(&buf, series->labels.at[i].value);
        }
    }
    return pdb_hash(pdb_buf_view(&buf), POOL_SEED);
}

static void read_strs(struct pdb_arena *arena, struct pdb_reader *in, struct pdb_strs *list)
{
    for (size_t left = pdb_read_count(in); left > 0; left--)
        PDB_PUSH(arena, *list, pdb_read_str(in));
}

static void read_labels(struct pdb_arena *arena, struct pdb_reader *in, struct pdb_labels *labels)
{
    for (size_t left = pdb_read_count(in); left > 0; left--) {
        struct pdb_str name = pdb_read_str(in);
        PDB_PUSH(arena, *labels, (struct pdb_label){name, pdb_read_str(in)});
    }
}

static struct pdb_type read_type(struct pdb_reader *in)
{
    struct pdb_type type;
    type.family = pdb_read_str(in);
    type.name = pdb_read_str(in);
    type.unit = pdb_read_str(in);
    type.period_type = pdb_read_str(in);
    type.period_unit = pdb_read_str(in);
    uint64_t flags = pdb_read_varint(in);
    type.gauge = flags & FLAG_GAUGE;
    type.fractional = flags & FLAG_FRACTIONAL;
    return type;
}

struct pdb_series *pdb_series_decode(struct pdb_arena *arena, struct pdb_str bytes)
{
    struct pdb_series *series = PDB_NEW(arena, struct pdb_series);
    struct pdb_reader in = pdb_reader_of(bytes);
    read_labels(arena, &in, &series->labels);
    for (size_t left = pdb_read_count(&in); left > 0; left--)
        PDB_PUSH(arena, series->types, read_type(&in));
    series->default_type = pdb_read_varint(&in);
    read_strs(arena, &in, &series->build_ids);
    read_strs(arena, &in, &series->sample_labels);
    series->of_snapshots = pdb_reader_left(&in) && pdb_read_varint(&in) == 1;
    if (pdb_reader_left(&in))
        read_labels(arena, &in, &series->builds);
    series->pool = pdb_series_pool(arena, series);
    return in.failed || series->default_type >= series->types.count ? NULL : series;
}
