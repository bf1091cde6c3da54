#include "db/lmdb/tables/label_sets.h"

#include "db/base/bytes.h"

struct counted {
    struct pdb_intern values;
    bool many;
};

static void count_values(struct pdb_arena *arena, const struct pdb_head_label *label,
                         struct counted *counted)
{
    counted->many |= label->count == 1; /* it has been left out already */
    for (size_t i = 1; i < label->count && !counted->many; i++)
        counted->many = pdb_intern(arena, &counted->values, label->values[i]) >= PDB_FEW_VALUES;
}

void pdb_sort_sample_labels(struct pdb_arena *arena, const struct pdb_pieces *lists, size_t count,
                            struct pdb_strs *few, struct pdb_strs *many)
{
    struct pdb_intern names = {0};
    PDB_VEC(struct counted) counts = {0};
    for (const struct pdb_pieces *pieces = lists; pieces < lists + count; pieces++) {
        for (size_t i = 0; i < pieces->count; i++) {
            const struct pdb_head *head = &pieces->at[i].head;
            for (size_t label = 0; label < head->label_count; label++) {
                struct pdb_str name = head->labels[label].name;
                uint32_t id = pdb_intern(arena, &names, name);
                if (id >= counts.count)
                    PDB_PUSH(arena, counts, (struct counted){.many = pdb_is_instance_label(name)});
                count_values(arena, &head->labels[label], &counts.at[id]);
            }
        }
    }
    for (size_t id = 0; id < counts.count; id++) {
        struct pdb_strs *list = counts.at[id].many ? many : few;
        PDB_PUSH(arena, *list, names.keys.at[id]);
    }
    pdb_strs_sort_unique(few);
}

/* The id of the values that are encoded in the table's key. */
static uint32_t intern_key(struct pdb_arena *arena, struct pdb_set_table *table)
{
    uint32_t id = pdb_intern(arena, &table->encoded, pdb_buf_view(&table->key));
    if (id == table->sets.count) {
        struct pdb_reader values = pdb_reader_of(table->encoded.keys.at[id]);
        struct pdb_labels set = {0};
        for (size_t i = 0; i < table->names.count; i++)
            pdb_labels_set(arena, &set, table->names.at[i], pdb_read_str(&values));
        PDB_PUSH(arena, table->sets, set);
    }
    return id;
}

uint32_t pdb_label_set_of(struct pdb_arena *arena, struct pdb_set_table *table,
                          const struct pdb_labels *labels)
{
    table->key.arena = arena;
    table->key.len = 0;
    for (size_t i = 0; i < table->names.count; i++)
        pdb_put_str(&table->key, pdb_labels_get(labels, table->names.at[i]));
    return intern_key(arena, table);
}

uint32_t *pdb_label_sets_of(struct pdb_arena *arena, struct pdb_set_table *table,
                            const struct pdb_labels *labels, const struct pdb_head *head,
                            const bool *wanted)
{
    size_t count = table->names.count;
    uint32_t *ids = PDB_RAW_ARRAY(arena, uint32_t, head->group_count + count);
    uint32_t *in_head = ids + head->group_count;
    for (size_t i = 0; i < count; i++)
        in_head[i] = pdb_head_find(head, table->names.at[i]);
    table->key.arena = arena;
    for (size_t group = 0; group < head->group_count; group++) {
        ids[group] = PDB_NONE;
        if (wanted && !wanted[group])
            continue;
        table->key.len = 0;
        for (size_t i = 0; i < count; i++)
            pdb_put_str(&table->key, in_head[i] == PDB_NONE
                                         ? pdb_labels_get(labels, table->names.at[i])
                                         : pdb_head_value(head, group, in_head[i]));
        ids[group] = intern_key(arena, table);
    }
    return ids;
}
