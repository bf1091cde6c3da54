#include "db/model/labels.h"

#include "db/base/hash.h"

struct pdb_str pdb_labels_get(const struct pdb_labels *labels, struct pdb_str name)
{
    for (size_t i = 0; i < labels->count; i++)
        if (pdb_str_equal(labels->at[i].name, name))
            return labels->at[i].value;
    return PDB_STR("");
}

void pdb_labels_set(struct pdb_arena *arena, struct pdb_labels *labels, struct pdb_str name,
                    struct pdb_str value)
{
    size_t at = labels->count;
    while (at > 0 && pdb_str_compare(labels->at[at - 1].name, name) >= 0)
        at--;
    if (at < labels->count && pdb_str_equal(labels->at[at].name, name)) {
        labels->count--;
        memmove(labels->at + at, labels->at + at + 1, (labels->count - at) * sizeof *labels->at);
    }
    if (!value.len)
        return;
    PDB_RESERVE(arena, *labels, 1);
    memmove(labels->at + at + 1, labels->at + at, (labels->count - at) * sizeof *labels->at);
    labels->at[at] = (struct pdb_label){name, value};
    labels->count++;
}

struct pdb_labels pdb_labels_copy(struct pdb_arena *arena, const struct pdb_labels *labels)
{
    struct pdb_labels copy = {0};
    for (size_t i = 0; i < labels->count; i++)
        PDB_PUSH(arena, copy,
                 (struct pdb_label){pdb_str_copy(arena, labels->at[i].name),
                                    pdb_str_copy(arena, labels->at[i].value)});
    return copy;
}

int pdb_labels_compare(const struct pdb_labels *a, const struct pdb_labels *b)
{
    for (size_t i = 0; i < a->count && i < b->count; i++) {
        int order = pdb_str_compare(a->at[i].name, b->at[i].name);
        if (!order)
            order = pdb_str_compare_natural(a->at[i].value, b->at[i].value);
        if (order)
            return order;
    }
    return PDB_ORDER(a->count, b->count);
}

uint64_t pdb_hash_labels(const struct pdb_labels *labels, bool (*counts)(struct pdb_str name))
{
    uint64_t hash = 0;
    for (size_t i = 0; i < labels->count; i++)
        if (!counts || counts(labels->at[i].name))
            hash = pdb_hash(labels->at[i].value, pdb_hash(labels->at[i].name, hash));
    return hash;
}

bool pdb_is_instance_label(struct pdb_str name)
{
    static const char *const names[] = {"pod",      "pod_id", "node_id", "host", "hostname",
                                        "instance", "pid",    "tid",     "run"};
    for (size_t i = 0; i < PDB_COUNT(names); i++)
        if (pdb_str_is(name, names[i]))
            return true;
    return false;
}

static int by_name(const void *a, const void *b, void *unused)
{
    (void)unused;
    return pdb_str_compare(((const struct pdb_label *)a)->name,
                           ((const struct pdb_label *)b)->name);
}

void pdb_labels_keep_agreed(struct pdb_labels *pairs)
{
    size_t kept = 0;
    pdb_sort(pairs->at, pairs->count, sizeof *pairs->at, by_name, NULL);
    for (size_t first = 0, end = 0; first < pairs->count; first = end) {
        bool agreed = true;
        for (; end < pairs->count && pdb_str_equal(pairs->at[end].name, pairs->at[first].name);
             end++)
            agreed &= pdb_str_equal(pairs->at[end].value, pairs->at[first].value);
        if (agreed)
            pairs->at[kept++] = pairs->at[first];
    }
    pairs->count = kept;
}
