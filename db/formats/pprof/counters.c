#include "db/formats/pprof/counters.h"

#include "db/formats/common/text.h"

enum { ALLOC_SPACE = 1, INUSE_SPACE = 3 };

const char *pdb_counting_name(size_t index)
{
    static const char *const names[] = {"one-process", "separate-runs"};
    return index < PDB_COUNT(names) ? names[index] : NULL;
}

enum pdb_counting pdb_counting_called(struct pdb_str name)
{
    for (size_t i = 0; pdb_counting_name(i); i++)
        if (pdb_str_is(name, pdb_counting_name(i)))
            return PDB_ONE_PROCESS + i;
    return PDB_UNTOLD;
}

/* Whether its types are these, in order. */
static bool has_types(const struct pdb_profile *profile, const char *names)
{
    struct pdb_str rest = pdb_str_of(names), name;
    size_t count = 0;
    while (pdb_str_next(&rest, ' ', &name))
        if (count == profile->columns.count ||
            !pdb_str_equal(profile->columns.at[count++].type.name, name))
            return false;
    return count == profile->columns.count;
}

static bool is_go_heap(const struct pdb_profile *profile)
{
    return has_types(profile, "alloc_objects alloc_space inuse_objects inuse_space");
}

/* Go's counters, perhaps with some of its types left out. */
static bool could_be_counters(const struct pdb_profile *profile)
{
    size_t counters = 0, gauges = 0;
    for (size_t i = 0; i < profile->columns.count; i++) {
        const struct pdb_type *type = &profile->columns.at[i].type;
        if (type->gauge)
            gauges++;
        else
            counters += pdb_is_among(type->name, "alloc_objects alloc_space contentions delay");
    }
    return counters && counters + gauges == profile->columns.count;
}

static bool has_negatives(const struct pdb_profile *profile, bool gauges)
{
    int64_t bits = 0;
    for (size_t column = 0; column < profile->columns.count; column++)
        if (profile->columns.at[column].type.gauge == gauges)
            for (size_t i = 0; i < profile->samples.count; i++)
                bits |= profile->columns.at[column].values[i];
    return bits < 0;
}

/* What is in use cannot have grown by more than was allocated meanwhile. */
static bool holds_older_memory(const struct pdb_profile *heap)
{
    enum { ROUNDING = 2 };
    const int64_t *allocated = heap->columns.at[ALLOC_SPACE].values;
    const int64_t *in_use = heap->columns.at[INUSE_SPACE].values;
    for (size_t i = 0; i < heap->samples.count; i++)
        if (in_use[i] > ROUNDING && in_use[i] - ROUNDING > allocated[i])
            return true;
    return false;
}

/* Go itself states a duration only where it has subtracted. */
static bool has_subtracted_gauges(const struct pdb_profile *profile, bool from_agent)
{
    if (!profile->duration)
        return false;
    if (has_negatives(profile, true))
        return true;
    return !from_agent && (has_types(profile, "goroutine") || has_types(profile, "threadcreate") ||
                           (is_go_heap(profile) && !holds_older_memory(profile)));
}

void pdb_rename_subtracted_gauges(struct pdb_builder *builder)
{
    struct pdb_profile *profile = &builder->profile;
    bool lost_default = profile->columns.at[profile->default_column].type.gauge;
    for (size_t i = 0; i < profile->columns.count; i++) {
        struct pdb_type *type = &profile->columns.at[i].type;
        if (type->gauge)
            type->name = pdb_format(builder->arena, "delta_%.*s", PDB_FMT(type->name));
        else if (lost_default)
            profile->default_column = i;
        type->gauge = false;
    }
}

void pdb_find_counters(struct pdb_read *read, bool described, bool types_first)
{
    struct pdb_profile *profile = &read->builder->profile;
    const struct pdb_read_options *options = read->options;
    if (!described && has_subtracted_gauges(profile, options->from_agent || !types_first))
        pdb_rename_subtracted_gauges(read->builder);

    bool of_go = is_go_heap(profile) || has_types(profile, "contentions delay");
    bool expected = described ? profile->is_snapshot : of_go && !options->from_agent;
    profile->is_snapshot = (expected || options->counting) && !profile->duration &&
                           could_be_counters(profile) && !has_negatives(profile, false) &&
                           !has_negatives(profile, true);
    if (options->counting)
        profile->counting = options->counting;
}
