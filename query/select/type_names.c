#include "query/select/type_names.h"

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
