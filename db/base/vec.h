/* db/base/vec.h: growing arrays. Zeroed is empty; always grow one with the same arena.
 * The macros evaluate `vec` more than once. */
#ifndef PDB_BASE_VEC_H
#define PDB_BASE_VEC_H

#include <stdint.h>

#include "db/base/arena.h"

#define PDB_VEC(type)           \
    struct {                    \
        type *at;               \
        size_t count, capacity; \
    }

/* Makes room for `more` items after the present ones. */
#define PDB_RESERVE(arena, vec, more)                                               \
    ((vec).capacity - (vec).count < (size_t)(more)                                  \
         ? (void)((vec).at = pdb_vec_grow(arena, (void *)(vec).at, &(vec).capacity, \
                                          (vec).count + (more), sizeof(*(vec).at))) \
         : (void)0)

/* Appends an item. The expression for it must not grow the same array. */
#define PDB_PUSH(arena, vec, ...) \
    (PDB_RESERVE(arena, vec, 1), (vec).at[(vec).count] = (__VA_ARGS__), (void)(vec).count++)

#define PDB_MIN(a, b) ((a) < (b) ? (a) : (b))
#define PDB_MAX(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for comparators. */
#define PDB_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* No index, no id. */
#define PDB_NONE UINT32_MAX

void *pdb_vec_grow(struct pdb_arena *arena, void *items, size_t *capacity, size_t needed,
                   size_t size);

/* qsort_r that accepts NULL for no items. */
void pdb_sort(void *items, size_t count, size_t size,
              int (*compare)(const void *, const void *, void *), void *context);

#endif
