#include "db/store/totals.h"

void pdb_totals_add(struct pdb_arena *arena, struct pdb_totals *totals, struct pdb_total more)
{
    uint32_t *id = pdb_map_slot(arena, &totals->ids, (uint64_t)more.bin << 32 | more.label_set);
    if (*id == PDB_NONE) {
        *id = (uint32_t)totals->rows.count;
        PDB_PUSH(arena, totals->rows, more);
        return;
    }
    struct pdb_total *row = &totals->rows.at[*id];
    row->total += more.total;
    row->by_sample |= more.by_sample;
    if (more.profiles)
        pdb_keep_largest(&row->largest, &more.largest);
    row->profiles += more.profiles;
}
