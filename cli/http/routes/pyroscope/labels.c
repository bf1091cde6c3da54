#include "cli/http/routes/pyroscope/labels.h"

#include "cli/http/routes/wire/message.h"

#define EXPORTED "exported_"

const char *const pyroscope_type_labels[] = {
    "__name__",        "__type__",         "__unit__", "__period_type__",
    "__period_unit__", "__profile_type__", NULL};

static bool is_reserved(struct pdb_str name)
{
    static const char *const names[] = {"service", "id", "timestamp", "event_type", "build_ids"};
    for (size_t i = 0; i < PDB_COUNT(names); i++)
        if (pdb_str_is(name, names[i]))
            return true;
    return false;
}

struct pdb_str pyroscope_stored_name(struct pdb_arena *arena, struct pdb_str name)
{
    if (pdb_str_is(name, "service_name") || pdb_str_is(name, "__service_name__"))
        return PDB_STR("service");
    return is_reserved(name) ? pdb_format(arena, EXPORTED "%.*s", PDB_FMT(name)) : name;
}

struct pdb_str pyroscope_shown_name(struct pdb_str stored)
{
    if (pdb_str_is(stored, "service"))
        return PDB_STR("service_name");
    if (!pdb_str_starts(stored, EXPORTED))
        return stored;
    struct pdb_str plain = pdb_str_slice(stored, strlen(EXPORTED), stored.len);
    return is_reserved(plain) ? plain : stored;
}

bool pyroscope_makes_series(struct pdb_str name)
{
    return !pdb_str_is(name, "span_id") && !pdb_str_is(name, "trace_id") &&
           !pdb_str_is(name, "profile_id") && !pdb_str_is(name, "bytes");
}

struct pdb_labels pyroscope_stored_labels(struct pdb_arena *arena, const struct pdb_labels *sent)
{
    struct pdb_labels stored = {0};
    for (size_t i = 0; i < sent->count; i++)
        if (!pdb_str_starts(sent->at[i].name, "__"))
            pdb_labels_set(arena, &stored, pyroscope_stored_name(arena, sent->at[i].name),
                           sent->at[i].value);
    return stored;
}

void pyroscope_rename_sample_labels(struct pdb_arena *arena, struct pdb_profile *profile)
{
    for (size_t i = 0; i < profile->label_sets.count; i++) {
        struct pdb_labels *labels = &profile->label_sets.at[i];
        *labels = pyroscope_stored_labels(arena, labels);
        struct pdb_str span = pdb_labels_get(labels, PDB_STR("profile_id"));
        if (span.len == 0 || pdb_labels_get(labels, PDB_STR("span_id")).len > 0)
            continue;
        pdb_labels_set(arena, labels, PDB_STR("profile_id"), PDB_STR(""));
        pdb_labels_set(arena, labels, PDB_STR("span_id"), span);
    }
}

Wire__LabelPair **pyroscope_label_pairs(struct pdb_arena *arena, const struct pdb_labels *labels)
{
    Wire__LabelPair **pairs = PDB_ARRAY(arena, Wire__LabelPair *, labels->count);
    for (size_t i = 0; i < labels->count; i++) {
        pairs[i] = message_new(arena, &wire__label_pair__descriptor);
        pairs[i]->name = message_text(arena, labels->at[i].name);
        pairs[i]->value = message_text(arena, labels->at[i].value);
    }
    return pairs;
}
