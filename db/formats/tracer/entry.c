#include "db/formats/tracer/entry.h"

#include "db/formats/common/counts.h"

static struct pdb_str without_offset(struct pdb_str symbol)
{
    const char *plus = symbol.len ? memrchr(symbol.ptr, '+', symbol.len) : NULL;
    size_t at = plus ? (size_t)(plus - symbol.ptr) : 0;
    if (!at)
        return symbol;
    struct pdb_str offset = pdb_str_slice(symbol, at + 1, symbol.len);
    uint64_t address;
    if (pdb_made_of(offset, "0123456789") || pdb_parse_address(offset, &address))
        symbol.len = at;
    return symbol;
}

enum pdb_status pdb_tracer_entry_frame(struct pdb_tracer_entry *entry, struct pdb_str symbol,
                                       struct pdb_str module, struct pdb_error *err)
{
    struct pdb_builder *builder = entry->read->builder;
    struct pdb_frame frame = {.module = module};
    uint32_t id;
    if (entry->frames.count >= builder->limits.depth)
        return pdb_past_depth(builder->limits.depth, err);
    if (!pdb_parse_address(symbol, &frame.address))
        frame.name = without_offset(symbol);
    PDB_TRY(pdb_builder_frame(builder, frame, &id, err));
    PDB_PUSH(entry->read->scratch, entry->frames, id);
    return PDB_OK;
}

void pdb_tracer_entry_key(struct pdb_tracer_entry *entry, struct pdb_str key)
{
    key = pdb_str_trim(key);
    if (key.len && entry->keys.len)
        pdb_buf_text(&entry->keys, ", ");
    pdb_buf_str(&entry->keys, key);
}

enum pdb_status pdb_tracer_entry_finish(struct pdb_tracer_entry *entry, struct pdb_str name,
                                        int64_t count, struct pdb_error *err)
{
    struct pdb_builder *builder = entry->read->builder;
    struct pdb_counts counts = pdb_counts_of(entry->read->options, name);
    struct pdb_label key = {PDB_STR("key"), pdb_buf_view(&entry->keys)};
    uint32_t column, label_set, sample;
    PDB_TRY(pdb_builder_column(builder, counts.type, &column, err));
    PDB_TRY(pdb_builder_labels(builder, &key, 1, &label_set, err));
    pdb_reverse_frames(entry->frames.at, entry->frames.count);
    PDB_TRY(pdb_builder_sample(builder, entry->frames.at, entry->frames.count, label_set, &sample,
                               err));
    entry->frames.count = entry->keys.len = 0;
    PDB_TRY(pdb_builder_add_real(builder, sample, column,
                                 (long double)count * PDB_MAX(counts.scale, 1), err));
    struct pdb_column *filled = &builder->profile.columns.at[column];
    filled->period = counts.period;
    /* Only --hz says that these are ticks: a map may as well hold a sum of times or sizes. */
    if (counts.period && count > 0)
        filled->events += count;
    return PDB_OK;
}

bool pdb_tracer_entry_count(struct pdb_str text, int64_t *count)
{
    text = pdb_str_trim(text);
    bool negative = pdb_take_prefix(&text, "-");
    if (!pdb_parse_digits(text, count))
        return false;
    *count = negative ? -*count : *count;
    return true;
}
