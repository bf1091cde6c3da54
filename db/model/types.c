#include "db/model/types.h"

int64_t pdb_unit_nanoseconds(struct pdb_str unit)
{
    static const struct {
        const char *singular, *plural, *symbol;
        int64_t nanoseconds;
    } units[] = {
        {"nanosecond", "nanoseconds", "ns", 1},
        {"microsecond", "microseconds", "us", 1000},
        {"millisecond", "milliseconds", "ms", PDB_MILLISECOND},
        {"second", "seconds", "s", PDB_SECOND},
        {"minute", "minutes", "min", PDB_MINUTE},
        {"hour", "hours", "h", PDB_HOUR},
    };
    for (size_t i = 0; i < PDB_COUNT(units); i++)
        if (pdb_str_is(unit, units[i].singular) || pdb_str_is(unit, units[i].plural) ||
            pdb_str_is(unit, units[i].symbol))
            return units[i].nanoseconds;
    return 0;
}

bool pdb_is_gauge(struct pdb_str name)
{
    static const char *const names[] = {"goroutine", "goroutines", "goroutineleak", "threadcreate",
                                        "threads",   "live",       "objects",       "space"};
    static const char *const prefixes[] = {"inuse_", "inuse-", "live_", "heap-live-", "retained_"};
    for (size_t i = 0; i < PDB_COUNT(names); i++)
        if (pdb_str_is(name, names[i]))
            return true;
    for (size_t i = 0; i < PDB_COUNT(prefixes); i++)
        if (pdb_str_starts(name, prefixes[i]))
            return true;
    return false;
}

static struct pdb_str default_display_name(struct pdb_str name)
{
    static const char *const pairs[][2] = {{"samples", "cpu"},
                                           {"goroutine", "goroutines"},
                                           {"contentions", "mutex_count"},
                                           {"delay", "mutex_duration"}};
    for (size_t i = 0; i < PDB_COUNT(pairs); i++)
        if (pdb_str_is(name, pairs[i][0]))
            return pdb_str_of(pairs[i][1]);
    return name;
}

static const char *family_named_by(struct pdb_str name)
{
    static const char *const parts[][2] = {{"cpu", "process_cpu"}, {"alloc_", "memory"},
                                           {"inuse_", "memory"},   {"mutex_", "mutex"},
                                           {"block_", "block"},    {"goroutines", "goroutines"}};
    for (size_t i = 0; i < PDB_COUNT(parts); i++)
        if (pdb_str_contains(name, parts[i][0]))
            return parts[i][1];
    return pdb_str_is(name, "space") || pdb_str_is(name, "objects") ? "memory" : NULL;
}

struct pdb_str pdb_family_of(const struct pdb_str *names, const struct pdb_str *display_names,
                             size_t count)
{
    struct pdb_str shown = PDB_STR("");
    for (size_t i = 0; i < count; i++)
        if (pdb_str_is(names[i], "wall"))
            return PDB_STR("wall");
    for (size_t i = 0; i < count; i++) {
        if (display_names)
            shown = display_names[i].len ? display_names[i] : names[i];
        else
            shown = default_display_name(names[i]);
        const char *family = family_named_by(shown);
        if (family)
            return pdb_str_of(family);
    }
    return shown;
}

struct pdb_type pdb_type_of(struct pdb_str name, struct pdb_str unit)
{
    return (struct pdb_type){
        .family = pdb_family_of(&name, NULL, 1),
        .name = name,
        .unit = pdb_unit_nanoseconds(unit) ? PDB_STR("nanoseconds") : unit,
        .gauge = pdb_is_gauge(name),
    };
}
