#include "query/views/origins.h"

#include "query/views/cells.h"

struct count {
    uint32_t id; /* in the order of arrival */
    size_t profiles;
};

static int commonest_first(const void *a, const void *b, void *unused)
{
    const struct count *x = a, *y = b;
    (void)unused;
    return x->profiles != y->profiles ? PDB_ORDER(y->profiles, x->profiles)
                                      : PDB_ORDER(y->id, x->id);
}

static struct pdb_strs values_of(struct pdb_query *query, const struct pdb_side *side,
                                 struct pdb_str label)
{
    struct pdb_intern values = {0};
    PDB_VEC(struct count) counts = {0};
    for (const struct pdb_member *at = side->members; at < side->members + side->count; at++) {
        uint32_t id = pdb_intern(query->work, &values, pdb_labels_get(at->labels, label));
        if (id == counts.count)
            PDB_PUSH(query->work, counts, (struct count){id});
        counts.at[id].profiles += at->profiles;
    }
    pdb_sort(counts.at, counts.count, sizeof *counts.at, commonest_first, NULL);
    struct pdb_strs list = {0};
    for (size_t i = 0; i < counts.count; i++)
        PDB_PUSH(query->arena, list, *pdb_keep(query, values.keys.at[counts.at[i].id]));
    return list;
}

struct pdb_origins *pdb_origins_of(struct pdb_query *query, const struct pdb_side *side)
{
    struct pdb_origins *origins = PDB_NEW(query->arena, struct pdb_origins);
    for (size_t i = 0; i < PDB_ORIGIN_LABELS; i++)
        origins->values[i] = values_of(query, side, pdb_str_of(pdb_origin_labels[i]));
    return origins;
}
