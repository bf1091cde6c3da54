#include "db/model/label_sets.h"

#include "db/base/bytes.h"

uint32_t pdb_label_set_of_key(struct pdb_arena *arena, struct pdb_set_table *table)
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
    return pdb_label_set_of_key(arena, table);
}
