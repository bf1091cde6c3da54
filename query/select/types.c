#include "query/select/types.h"

/* Takes `part`, and the colon after it, off the front of `*text`. */
static bool take_part(struct pdb_str *text, struct pdb_str part, bool *ended)
{
    if (text->len < part.len || !pdb_str_equal(pdb_str_slice(*text, 0, part.len), part))
        return false;
    *ended = text->len == part.len;
    if (!*ended && text->ptr[part.len] != ':')
        return false;
    *text = pdb_str_slice(*text, part.len + !*ended, text->len);
    return true;
}

bool pdb_type_is_called(const struct pdb_type *type, struct pdb_str text)
{
    const struct pdb_str parts[] = {type->family, type->name, type->unit, type->period_type,
                                    type->period_unit};
    bool ended = false;
    if (pdb_str_equal(text, type->name))
        return true;
    for (size_t i = 0; i < PDB_COUNT(parts) && take_part(&text, parts[i], &ended); i++)
        if (ended)
            return i > 0;
    return false;
}

bool pdb_names_type(const struct pdb_selector *selector)
{
    for (size_t i = 0; i < selector->matchers.count; i++) {
        struct pdb_str label = selector->matchers.at[i].label;
        if (pdb_str_is(label, "event_type") || pdb_str_is(label, "__type__") ||
            pdb_str_is(label, "__profile_type__"))
            return true;
    }
    return selector->type.len > 0;
}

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

static void count_type(struct pdb_arena *arena, const struct pdb_type *type,
                       struct pdb_type_counts *counts)
{
    size_t at = 0;
    while (at < counts->count && !same_type(counts->at[at].type, type))
        at++;
    if (at == counts->count)
        PDB_PUSH(arena, *counts, (struct pdb_type_count){type});
    counts->at[at].profiles++;
}

void pdb_count_types(const struct pdb_selection *selection, bool all, struct pdb_type_counts *out)
{
    all |= selection->names_type;
    for (size_t i = 0; i < selection->profiles.count; i++) {
        const struct pdb_chosen *chosen = &selection->profiles.at[i];
        const struct pdb_series *series = chosen->entry->series;
        for (size_t type = 0; type < series->types.count; type++)
            if (all ? chosen->types[type] : type == chosen->type)
                count_type(selection->arena, &series->types.at[type], out);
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
