#include "query/select/whole_profiles.h"

/* Whether one says how many there were of what the other weighs. */
static bool are_twins(const struct pdb_type *a, const struct pdb_type *b)
{
    return pdb_str_equal(a->family, b->family) && a->gauge == b->gauge &&
           pdb_str_is(a->unit, "count") != pdb_str_is(b->unit, "count");
}

/* A type of the profile that the selector leaves out, or NULL. */
static const struct pdb_type *left_out(const struct pdb_chosen *chosen)
{
    const struct pdb_series *series = chosen->entry->series;
    for (size_t type = 0; type < series->types.count; type++) {
        size_t twins = 0, chosen_twins = 0;
        for (size_t other = 0; !chosen->types[type] && other < series->types.count; other++) {
            bool twin = are_twins(&series->types.at[type], &series->types.at[other]);
            twins += twin;
            chosen_twins += twin && chosen->types[other];
        }
        if (!chosen->types[type] && (!twins || chosen_twins < twins))
            return &series->types.at[type];
    }
    return NULL;
}

enum pdb_status pdb_whole_profiles(struct pdb_selection *selection, struct pdb_entries *out,
                                   struct pdb_error *err)
{
    struct pdb_arena *arena = selection->arena;
    *out = (struct pdb_entries){0};
    for (size_t i = 0; i < selection->profiles.count; i++) {
        const struct pdb_chosen *chosen = &selection->profiles.at[i];
        const struct pdb_type *type = left_out(chosen);
        if (type)
            return pdb_fail(err, PDB_BAD_QUERY,
                            "only whole profiles can be picked, and profile %s holds %.*s too: "
                            "name no type, or a family as in {__name__=\"%.*s\"}",
                            pdb_id_text(arena, chosen->entry->id).ptr, PDB_FMT(type->name),
                            PDB_FMT(type->family));
        /* The groups are filled in only where some matcher was left to the samples. */
        if (chosen->groups && memchr(chosen->groups, false, chosen->head->group_count))
            return pdb_fail(err, PDB_BAD_QUERY,
                            "only whole profiles can be picked, and the selector matches only part "
                            "of profile %s: use labels of profiles, not of samples",
                            pdb_id_text(arena, chosen->entry->id).ptr);
        PDB_PUSH(arena, *out, *chosen->entry);
    }
    return PDB_OK;
}
