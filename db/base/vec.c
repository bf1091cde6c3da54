#include "db/base/vec.h"

#include <stdlib.h>

#include "db/base/stop.h"

enum { CALLS_PER_LOOK = 4096 };

void *pdb_vec_grow(struct pdb_arena *arena, void *items, size_t *capacity, size_t needed,
                   size_t size)
{
    size_t wanted = PDB_MAX(needed, *capacity ? *capacity * 2 : 4);
    items = pdb_resize(arena, items, *capacity, wanted, size);
    *capacity = wanted;
    return items;
}

struct sorting {
    int (*compare)(const void *, const void *, void *);
    void *context;
    size_t calls;
    bool stopped;
    struct pdb_error *why;
};

/* A jump out of qsort_r would leak its memory. So after a stop all is equal, which ends it soon. */
static int compare_until_stopped(const void *a, const void *b, void *context)
{
    struct sorting *sorting = context;
    if (++sorting->calls % CALLS_PER_LOOK == 0 && !sorting->stopped)
        sorting->stopped = pdb_stop_check(pdb_heeded_stop(), sorting->why) != PDB_OK;
    return sorting->stopped ? 0 : sorting->compare(a, b, sorting->context);
}

void pdb_sort(void *items, size_t count, size_t size,
              int (*compare)(const void *, const void *, void *), void *context)
{
    struct pdb_error why;
    struct sorting sorting = {compare, context, .why = &why};
    if (count > CALLS_PER_LOOK && pdb_heeded_stop())
        qsort_r(items, count, size, compare_until_stopped, &sorting);
    else if (count > 1)
        qsort_r(items, count, size, compare, context);
    if (sorting.stopped)
        pdb_raise(PDB_STOPPED, why.message);
    pdb_tick(128 * count);
}
