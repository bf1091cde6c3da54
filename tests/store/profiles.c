/* Making up profiles. */
#include "tests/store/model.h"

enum { MOST_DEPTH = 5, FUNCTIONS = 14 };

struct profile *new_profile(const struct pdb_type *types, int64_t time)
{
    struct profile *profile = PDB_NEW(arena, struct profile);
    profile->file.time = time;
    profile->origin.time = PDB_NO_TIME;
    for (; types->name.len; types++)
        PDB_PUSH(arena, profile->file.columns, (struct pdb_column){*types});
    return profile;
}

void set_label(struct pdb_labels *labels, const char *name, const char *value)
{
    pdb_labels_set(arena, labels, pdb_str_of(name), pdb_str_of(value));
}

void add_sample(struct profile *profile, const struct pdb_frame *frames, size_t depth,
                struct pdb_labels labels, const int64_t *values)
{
    struct pdb_profile *file = &profile->file;
    size_t count = file->samples.count;
    PDB_PUSH(arena, file->samples,
             (struct pdb_sample){file->stacks.count, (uint32_t)depth, (uint32_t)count});
    PDB_PUSH(arena, file->label_sets, labels);
    for (size_t i = 0; i < depth; i++) {
        PDB_PUSH(arena, file->stacks, (uint32_t)file->frames.count);
        PDB_PUSH(arena, file->frames, frames[i]);
    }
    for (size_t i = 0; i < file->columns.count; i++) {
        struct pdb_column *column = &file->columns.at[i];
        column->values = pdb_resize(arena, column->values, count, count + 1, sizeof *values);
        column->values[count] = values[i];
    }
}

struct profile *finish(struct profile *profile)
{
    assert_ok(pdb_prepare(arena, &profile->file, &profile->origin, &profile->prepared, &error));
    profile->series = series_text(&profile->prepared.samples->series);
    profile->samples = profile->written = merged_samples(&profile->file);
    profile->duration = profile->file.duration;
    return profile;
}

/* Lines move from day to day, and a few functions differ in no more than their file, module,
 * address, build or first line. */
static struct pdb_frame random_frame(uint64_t *seed, size_t function, int64_t time)
{
    struct pdb_frame frame = {TEXT("f%zu", function), PDB_STR("a.c"), PDB_STR("app"),
                              .start_line = (int32_t)function * 10};
    frame.line = frame.start_line + (int32_t)(time / PDB_DAY % 3) + ONE_IN(seed, 4);
    frame.inlined = function % 3 == 1 && ONE_IN(seed, 2);
    switch (random_below(seed, 60)) {
    case 0:
        frame.file = PDB_STR("b.c");
        break;
    case 1:
        frame.module = PDB_STR("lib");
        break;
    case 2:
        frame.start_line++;
        break;
    case 3:
        frame.line = 0;
        break;
    case 4:
        return (struct pdb_frame){.module = PDB_STR("lib"), .address = 0x1000 + function};
    case 5:
        return (struct pdb_frame){.module = PDB_STR("lib"),
                                  .address = 0x1000 + function,
                                  .build_id = TEXT("b%d", (int)random_below(seed, 2)),
                                  .offset = function};
    default:
        break;
    }
    /* Some profiles have no lines at all. */
    return time % (7 * PDB_MINUTE) ? frame : pdb_function_of(frame);
}

enum labelling { UNLABELLED, FEW_VALUES, MANY_VALUES };

static struct pdb_labels random_sample_labels(uint64_t *seed, const struct profile *profile,
                                              enum labelling labelling)
{
    static const char *const endpoints[] = {"a", "a", "b", "c", "", "a\037b", "c\037c"};
    static const char *const pids[] = {"1", "2"};
    const struct pdb_labels *own = &profile->file.labels;
    struct pdb_labels labels = {0};
    if (labelling >= FEW_VALUES && !pdb_labels_get(own, PDB_STR("endpoint")).len)
        set_label(&labels, "endpoint", PICK(seed, endpoints));
    if (labelling >= FEW_VALUES)
        set_label(&labels, "tenant", ONE_IN(seed, 30) ? "rare" : "common");
    if (labelling == MANY_VALUES)
        set_label(&labels, "span_id", TEXT("%d", (int)random_below(seed, 300)).ptr);
    if (labelling == MANY_VALUES && !pdb_labels_get(own, PDB_STR("pid")).len)
        set_label(&labels, "pid", PICK(seed, pids));
    return labels;
}

static void add_random_sample(uint64_t *seed, struct profile *profile, enum labelling labelling)
{
    struct pdb_frame frames[MOST_DEPTH];
    size_t depth = random_below(seed, MOST_DEPTH + 1), function = 0;
    for (size_t i = 0; i < depth; i++) {
        function = (function * 3 + random_below(seed, 3)) % FUNCTIONS;
        function += ONE_IN(seed, 30) ? FUNCTIONS * random_below(seed, 100) : 0;
        frames[i] = random_frame(seed, function, profile->file.time);
    }
    int64_t ticks = (int64_t)random_below(seed, 9), scale = ONE_IN(seed, 200) ? 1 << 20 : 10;
    int64_t values[MOST_TYPES] = {ticks * scale, ticks, (int64_t)random_below(seed, 5) - 2};
    struct pdb_labels labels = random_sample_labels(seed, profile, labelling);
    for (int copies = 1 + ONE_IN(seed, 10); copies > 0; copies--)
        add_sample(profile, frames, depth, labels, values);
}

/* Busy enough for sums by the minute, hour and day, and on a grid, so that many times are equal or
 * on an edge. */
static int64_t random_time(uint64_t *seed)
{
    static const int64_t ends[] = {0, 1, PDB_LAST_TIME - 1};
    static const struct {
        int64_t from, step;
        uint64_t steps;
    } grids[] = {
        {PDB_DAY + PDB_HOUR, 300 * PDB_MILLISECOND, 200},
        {PDB_DAY - PDB_HOUR, 10 * PDB_SECOND, 1080},
        {PDB_DAY - PDB_HOUR, 5 * PDB_MINUTE, 36},
        {0, 10 * PDB_MINUTE, 432},
        {0, PDB_HOUR + 1, 240},
    };
    size_t grid = random_below(seed, PDB_COUNT(grids));
    if (ONE_IN(seed, 200))
        return PICK(seed, ends);
    return START + grids[grid].from +
           grids[grid].step * (int64_t)random_below(seed, grids[grid].steps);
}

static void label_at_random(uint64_t *seed, struct pdb_profile *file)
{
    static const char *const services[] = {"shop", "shop", "shop", "shop", "shop", "bank", ""};
    static const char *const pods[] = {"p0", "p0", "p0", "p1", "p1", "p2", ""};
    set_label(&file->labels, "service", PICK(seed, services));
    set_label(&file->labels, "pod", PICK(seed, pods));
    set_label(&file->labels, "region", ONE_IN(seed, 10) ? "us" : "eu");
    set_label(&file->labels, "endpoint", ONE_IN(seed, 30) ? "a" : "");
    set_label(&file->labels, "pid", ONE_IN(seed, 30) ? "1" : "");
    if (ONE_IN(seed, 20))
        PDB_PUSH(arena, file->build_ids, PDB_STR("b1"));
    file->default_column = ONE_IN(seed, 30);
}

struct profile *random_profile(uint64_t *seed)
{
    static const int64_t durations[] = {0,          0,       10 * PDB_SECOND, 10 * PDB_SECOND,
                                        PDB_SECOND, PDB_HOUR};
    const struct pdb_type work[] = {
        {PDB_STR("process_cpu"), PDB_STR("cpu"), PDB_STR("nanoseconds"), PDB_STR("cpu"),
         PDB_STR("nanoseconds")},
        {PDB_STR("process_cpu"), PDB_STR("samples"), PDB_STR("count")},
        {PDB_STR("process_cpu"), PDB_STR("balance"), PDB_STR("count"), .fractional = true},
        {{0}}};
    const struct pdb_type levels[] = {
        {PDB_STR("memory"), PDB_STR("inuse_space"), PDB_STR("bytes"), .gauge = true},
        {PDB_STR("memory"), PDB_STR("alloc_objects"), PDB_STR("count")},
        {{0}}};
    struct profile *profile = new_profile(ONE_IN(seed, 8) ? levels : work, random_time(seed));
    struct pdb_profile *file = &profile->file;
    enum labelling labelling = (enum labelling)random_below(seed, MANY_VALUES + 1);
    label_at_random(seed, file);
    /* Those that start together last alike, since a store may put them in any order. */
    file->duration = durations[pdb_mix((uint64_t)file->time) % PDB_COUNT(durations)];
    for (size_t left = random_below(seed, ONE_IN(seed, 40) ? 200 : 8); left > 0; left--)
        add_random_sample(seed, profile, labelling);
    for (size_t i = 0; i < file->columns.count; i++) {
        file->columns.at[i].period = ONE_IN(seed, 8) ? 20 * (int64_t)i : 10;
        file->columns.at[i].events = ONE_IN(seed, 8) ? 0 : 1 + (int64_t)random_below(seed, 50);
    }
    return finish(profile);
}

enum { STACKS = 5 };

static struct profile *snapshot_of(uint64_t *seed, const char *pod, int64_t time,
                                   const int64_t *counts)
{
    const struct pdb_type types[] = {
        {PDB_STR("memory"), PDB_STR("alloc_space"), PDB_STR("bytes")},
        {PDB_STR("memory"), PDB_STR("inuse_space"), PDB_STR("bytes"), .gauge = true},
        {{0}}};
    struct profile *profile = new_profile(types, time);
    profile->file.is_snapshot = true;
    set_label(&profile->file.labels, "service", "shop");
    set_label(&profile->file.labels, "pod", pod);
    for (size_t i = 0; i < STACKS; i++) {
        struct pdb_frame frames[] = {{PDB_STR("main")}, {TEXT("g%zu", i / 2), .line = (int)i % 3}};
        struct pdb_labels labels = {0};
        int64_t level = counts[i] && ONE_IN(seed, 3) ? (int64_t)random_below(seed, 9) : 0;
        set_label(&labels, "endpoint", i < 3 ? "" : "a");
        add_sample(profile, frames, 2, labels, (int64_t[MOST_TYPES]){counts[i], level});
    }
    return finish(profile);
}

void add_random_snapshots(uint64_t *seed, struct profiles *out)
{
    static const char *const pods[] = {"p0", "p1", "p2"};
    static const int64_t gaps[] = {PDB_SECOND, PDB_MINUTE, PDB_MINUTE, PDB_MINUTE, 20 * PDB_HOUR};
    for (size_t pod = 0; pod < PDB_COUNT(pods); pod++) {
        int64_t counts[STACKS] = {1}, time = START + PDB_DAY - 5 * PDB_MINUTE;
        for (size_t left = 1 + pod * 12; left > 0; left--, time += PICK(seed, gaps)) {
            if (ONE_IN(seed, 10))
                memset(counts + 1, 0, sizeof counts - sizeof *counts);
            for (size_t i = 0; i < STACKS; i++)
                counts[i] += ONE_IN(seed, 3) ? (int64_t)random_below(seed, 50) : 0;
            PDB_PUSH(arena, *out, snapshot_of(seed, pods[pod], time, counts));
        }
    }
}
