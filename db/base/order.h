/* db/base/order.h: sorting by an integer key, without a call for each comparison. */
#ifndef PDB_BASE_ORDER_H
#define PDB_BASE_ORDER_H

#include "db/base/vec.h"

struct pdb_keyed {
    uint64_t key;
    size_t index;
};

/* Sorts by key, keeping the order of equal ones. The result may be `items` itself. */
struct pdb_keyed *pdb_order(struct pdb_arena *arena, struct pdb_keyed *items, size_t count);

/* Sorts ids that are below `bound`. The result is in one of the two arrays. */
uint32_t *pdb_order_ids(uint32_t *ids, uint32_t *spare, size_t count, size_t bound);

/* As pdb_order(), for items of any type, in place. */
void pdb_sort_by(struct pdb_arena *arena, void *items, size_t count, size_t size,
                 uint64_t (*key_of)(const void *item));

#endif
