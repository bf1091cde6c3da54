#include "db/lmdb/tables/summary.h"

#include "db/model/label_sets.h"

static void sort_labels(struct pdb_arena *arena, const struct pdb_labels *sets, size_t count,
                        struct pdb_strs *few, struct pdb_strs *many)
{
    struct pdb_intern names = {0};
    PDB_VEC(struct pdb_intern) values = {0};
    for (const struct pdb_labels *set = sets; set < sets + count; set++) {
        for (size_t i = 0; i < set->count; i++) {
            uint32_t name = pdb_intern(arena, &names, set->at[i].name);
            if (name >= values.count)
                PDB_PUSH(arena, values, (struct pdb_intern){0});
            if (values.at[name].keys.count <= PDB_FEW_VALUES)
                pdb_intern(arena, &values.at[name], set->at[i].value);
        }
    }
    for (size_t name = 0; name < values.count; name++) {
        struct pdb_strs *list = values.at[name].keys.count > PDB_FEW_VALUES ? many : few;
        PDB_PUSH(arena, *list, names.keys.at[name]);
    }
}

bool pdb_summarize(struct pdb_arena *arena, const struct pdb_samples *samples, size_t set_count,
                   struct pdb_samples *out)
{
    struct pdb_set_table table = {0};
    *out = *samples;
    if (set_count > PDB_FEW_VALUES)
        sort_labels(arena, samples->sets, set_count, &table.names, &out->left_out);
    if (!out->left_out.count)
        return false;
    uint32_t *of_set = PDB_RAW_ARRAY(arena, uint32_t, set_count);
    uint32_t *of_sample = PDB_RAW_ARRAY(arena, uint32_t, samples->count);
    for (size_t set = 0; set < set_count; set++)
        of_set[set] = pdb_label_set_of(arena, &table, &samples->sets[set]);
    for (size_t i = 0; i < samples->count; i++)
        of_sample[i] = of_set[samples->label_sets[i]];
    out->label_sets = of_sample;
    out->sets = table.sets.at;
    return true;
}

enum pdb_status pdb_read_smallest_head(struct pdb_arena *arena, struct pdb_txn *txn,
                                       const struct pdb_blob *summary,
                                       const struct pdb_strs *needed, struct pdb_blob *blob,
                                       struct pdb_head *head, struct pdb_error *err)
{
    if (summary->head_size && needed) {
        PDB_TRY(pdb_read_head(arena, txn, summary, head, err));
        if (pdb_head_keeps(head, needed)) {
            *blob = *summary;
            return PDB_OK;
        }
    }
    return pdb_read_head(arena, txn, blob, head, err);
}
