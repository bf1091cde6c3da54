#include "query/select/types.h"

static int compare_types(const struct pdb_type *a, const struct pdb_type *b)
{
    int order = pdb_str_compare(a->name, b->name);
    if (!order)
        order = pdb_str_compare(a->family, b->family);
    return order ? order : pdb_str_compare(a->unit, b->unit);
}

static bool same_type(const struct pdb_type *a, const struct pdb_type *b)
{
    return a == b || compare_types(a, b) == 0;
}

static int compare_counts(const void *a, const void *b, void *unused)
{
    (void)unused;
    return compare_types(((const struct pdb_type_count *)a)->type,
                         ((const struct pdb_type_count *)b)->type);
}

static void count_type(struct pdb_arena *arena, const struct pdb_type *type, size_t profiles,
                       struct pdb_type_counts *counts)
{
    size_t at = 0;
    while (at < counts->count && !same_type(counts->at[at].type, type))
        at++;
    if (at == counts->count)
        PDB_PUSH(arena, *counts, (struct pdb_type_count){type});
    counts->at[at].profiles += profiles;
}

void pdb_count_types(const struct pdb_selection *selection, bool all, struct pdb_type_counts *out)
{
    all |= pdb_names_type(selection->selector);
    for (size_t i = 0; i < selection->chosen.count; i++) {
        const struct pdb_bucket *bucket = selection->chosen.at[i].bucket;
        const struct pdb_stream *stream = bucket->stream;
        for (size_t type = 0; type < stream->series->types.count; type++)
            if (all ? stream->allowed[type] : type == stream->type)
                count_type(selection->arena, &stream->series->types.at[type], bucket->profiles,
                           out);
    }
    pdb_sort(out->at, out->count, sizeof *out->at, compare_counts, NULL);
}

struct pdb_str pdb_type_spelling(struct pdb_arena *arena, const struct pdb_type_counts *types,
                                 size_t index)
{
    const struct pdb_type *type = types->at[index].type;
    bool same_name = false, same_family = false;
    for (size_t i = 0; i < types->count; i++) {
        const struct pdb_type *other = types->at[i].type;
        if (i != index && pdb_str_equal(other->name, type->name)) {
            same_name = true;
            same_family |= pdb_str_equal(other->family, type->family);
        }
    }
    if (same_family)
        return pdb_format(arena, "%.*s:%.*s:%.*s", PDB_FMT(type->family), PDB_FMT(type->name),
                          PDB_FMT(type->unit));
    return same_name ? pdb_format(arena, "%.*s:%.*s", PDB_FMT(type->family), PDB_FMT(type->name))
                     : type->name;
}

struct pdb_str pdb_type_choices(struct pdb_arena *arena, const struct pdb_type_counts *types)
{
    struct pdb_buf buf = {.arena = arena};
    for (size_t i = 0; i < types->count; i++) {
        pdb_buf_text(&buf, i ? ", " : "");
        pdb_buf_str(&buf, pdb_type_spelling(arena, types, i));
    }
    return pdb_buf_view(&buf);
}
