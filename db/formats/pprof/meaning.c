/* What a pprof file leaves to convention. */
#include "db/formats/common/text.h"
#include "db/formats/pprof/counters.h"
#include "db/formats/pprof/pprof.h"
#include "db/model/types.h"

/* Go's two contention profiles have the same types. The mutex profile blames the goroutine that
 * lets go of a lock, and the block profile the one that waits. */
bool pdb_pprof_is_block(const struct pdb_profile *profile)
{
    static const char *const waits[] = {
        "runtime.selectgo", "runtime.chanrecv", "runtime.chansend",       "runtime.block",
        "Mutex).Lock",      "Mutex).RLock",     "sync.(*WaitGroup).Wait", "sync.(*Cond).Wait"};
    int64_t evidence = 0;
    for (size_t i = 0; i < profile->samples.count; i++) {
        struct pdb_sample sample = profile->samples.at[i];
        if (!sample.depth)
            continue;
        struct pdb_str leaf =
            profile->frames.at[profile->stacks.at[sample.start + sample.depth - 1]].name;
        leaf.len = PDB_MIN(leaf.len, 64); /* the runtime's names are short */
        evidence -= pdb_str_contains(leaf, "nlock");
        for (size_t j = 0; j < PDB_COUNT(waits); j++)
            evidence += pdb_str_contains(leaf, waits[j]);
    }
    return evidence > 0;
}

/* False if the family is a guess. */
static bool set_family(struct pdb_read *read)
{
    struct pdb_profile *profile = &read->builder->profile;
    struct pdb_str *names = PDB_ARRAY(read->scratch, struct pdb_str, profile->columns.count);
    for (size_t i = 0; i < profile->columns.count; i++)
        names[i] = profile->columns.at[i].type.name;
    struct pdb_str family = pdb_family_of(names, NULL, profile->columns.count);
    bool told = pdb_is_among(read->options->go_name, "block mutex");
    bool contention = pdb_str_is(family, "mutex") && (told || pdb_str_is(names[0], "contentions"));
    if (contention &&
        (told ? pdb_str_is(read->options->go_name, "block") : pdb_pprof_is_block(profile)))
        family = PDB_STR("block");
    for (size_t i = 0; i < profile->columns.count; i++)
        profile->columns.at[i].type.family = family;
    return !contention || told || profile->samples.count;
}

/* The total in `step`s, or 0 unless every value is a whole number of them, and none negative. */
static int64_t whole_steps(const struct pdb_profile *profile, size_t column, int64_t step)
{
    const int64_t *values = profile->columns.at[column].values;
    for (size_t i = 0; i < profile->samples.count; i++)
        if (values[i] < 0 || (step > 1 && values[i] % step))
            return 0;
    return pdb_column_total(profile, column) / step;
}

static bool counts_ticks(const struct pdb_type *type)
{
    return (pdb_str_is(type->name, "samples") || pdb_str_is(type->name, "sample")) &&
           (pdb_str_is(type->unit, "count") || pdb_str_is(type->unit, "samples"));
}

/* Waits are timed, not sampled by a clock. */
static bool is_sampled_time(const struct pdb_type *type)
{
    return pdb_str_is(type->unit, "nanoseconds") && !pdb_str_contains(type->name, "lock_") &&
           !pdb_str_contains(type->name, "lock-") && !pdb_str_is(type->name, "delay");
}

/* perf_to_profile writes each event as the pair NAME_sample, NAME_event. */
static bool is_perf_pair(const struct pdb_profile *profile, size_t first)
{
    return first + 1 < profile->columns.count &&
           pdb_str_ends(profile->columns.at[first].type.name, "_sample") &&
           pdb_str_ends(profile->columns.at[first + 1].type.name, "_event");
}

static void set_events(struct pdb_profile *profile)
{
    /* A period of one unit is a placeholder, not a rate. */
    const int64_t shortest_period = 10000;
    size_t tick_column = 0, times = 0;
    while (tick_column < profile->columns.count &&
           !counts_ticks(&profile->columns.at[tick_column].type))
        tick_column++;
    bool counted = tick_column < profile->columns.count;
    int64_t ticks = counted ? whole_steps(profile, tick_column, 1) : 0;
    for (size_t i = 0; i < profile->columns.count; i++)
        times += is_sampled_time(&profile->columns.at[i].type);
    for (size_t i = 0; i < profile->columns.count; i++) {
        struct pdb_column *column = &profile->columns.at[i];
        bool timed = is_sampled_time(&column->type);
        bool paced = timed && pdb_str_is(column->type.period_unit, "nanoseconds") &&
                     column->period >= shortest_period;
        if (is_perf_pair(profile, i))
            column[0].events = column[1].events = whole_steps(profile, i, 1);
        else if (i == tick_column || (timed && counted && times == 1))
            column->events = ticks;
        else if (paced)
            column->events = whole_steps(profile, i, column->period);
    }
}

/* Adding two columns of one type would count everything twice. */
static void rename_repeats(struct pdb_read *read)
{
    struct pdb_profile *profile = &read->builder->profile;
    struct pdb_map seen = {0};
    for (size_t i = 0; i < profile->columns.count; i++) {
        struct pdb_type *type = &profile->columns.at[i].type;
        struct pdb_str name = type->name;
        uint64_t kind = pdb_hash(type->family, pdb_hash(type->unit, 0));
        while (!pdb_map_add(read->scratch, &seen, pdb_hash(type->name, kind)))
            type->name = pdb_format(read->builder->arena, "%.*s_%zu", PDB_FMT(type->name), i + 1);
        if (name.len != type->name.len)
            pdb_builder_note(read->builder,
                             "sample type %zu repeats an earlier one, so it is named %s", i + 1,
                             pdb_text_quote(read->scratch, type->name));
    }
}

/* pprof takes the last. .NET and others put several profilers' types in one file, in any order. */
size_t pdb_pprof_default_column(const struct pdb_profile *profile)
{
    size_t last = profile->columns.count - 1;
    const struct pdb_type *type = &profile->columns.at[last].type;
    if (is_sampled_time(type) || counts_ticks(type))
        return last;
    static const char *const preferred[] = {"cpu cpu-time cpu_time", "wall wall-time wall_time"};
    for (size_t rank = 0; rank < PDB_COUNT(preferred); rank++)
        for (size_t i = 0; i < last; i++)
            if (is_sampled_time(&profile->columns.at[i].type) &&
                pdb_is_among(profile->columns.at[i].type.name, preferred[rank]))
                return i;
    return last;
}

static bool has_diff_base(const struct pdb_profile *profile)
{
    for (size_t i = 0; i < profile->label_sets.count; i++)
        if (pdb_labels_get(&profile->label_sets.at[i], PDB_STR("pprof::base")).len)
            return true;
    return false;
}

static void take_increases(struct pdb_profile *profile)
{
    struct pdb_column *columns = profile->columns.at;
    size_t half = profile->columns.count / 2;
    if (!half || profile->columns.count % 2 || profile->default_column >= half ||
        !pdb_str_starts(columns[half].type.name, PDB_PPROF_INCREASE))
        return;
    for (size_t i = 0; i < half; i++)
        columns[i].increases = columns[half + i].values;
    profile->columns.count = half;
}

void pdb_pprof_interpret(struct pdb_read *read, const struct pdb_strs *comments, bool types_first)
{
    struct pdb_profile *profile = &read->builder->profile;
    take_increases(profile);
    bool sure = set_family(read);
    set_events(profile);
    bool described = pdb_pprof_apply_comments(read, comments);
    if (!described && !sure)
        pdb_builder_note(read->builder,
                         "with no samples, a block profile looks like a mutex "
                         "profile; it is stored as mutex unless it has the label __name__=block");
    rename_repeats(read);
    if (!has_diff_base(profile)) {
        pdb_find_counters(read, described, types_first);
        return;
    }
    pdb_rename_subtracted_gauges(read->builder);
    pdb_builder_note(read->builder,
                     "it is already a diff, from pprof -diff_base. Its values are differences, "
                     "so shares of their total mean nothing, nor does a diff with it; give "
                     "profdb diff the two profiles instead");
}
