#include "bench/calibrate/world.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "db/base/order.h"
#include "db/formats/format.h"
#include "query/tree/names/names.h"

void must(enum pdb_status status, const struct pdb_error *err)
{
    if (status == PDB_OK)
        return;
    fprintf(stderr, "calibrate: %s\n", err->message);
    exit(2);
}

struct world *world_new(struct pdb_arena *arena)
{
    struct world *world = PDB_NEW(arena, struct world);
    world->arena = arena;
    pdb_intern(arena, &world->endpoints, PDB_STR(""));
    return world;
}

uint32_t world_path(struct world *world, struct pdb_str stack, struct pdb_str endpoint)
{
    char key[8192];
    snprintf(key, sizeof key, "%.*s;%.*s", PDB_FMT(endpoint), PDB_FMT(stack));
    uint32_t id = pdb_intern(world->arena, &world->known, pdb_str_of(key));
    if (id == world->paths.count) {
        struct path path = {pdb_str_copy(world->arena, stack),
                            pdb_intern(world->arena, &world->endpoints, endpoint)};
        PDB_PUSH(world->arena, world->paths, path);
    }
    return id;
}

void run_count(struct pdb_arena *arena, struct run *run, uint32_t path, int64_t count)
{
    if (count > 0)
        PDB_PUSH(arena, run->entries, (struct entry){path, count});
    run->events += (double)count;
}

struct run run_read(struct world *world, const char *path)
{
    struct pdb_arena *arena = world->arena;
    struct pdb_error err;
    struct pdb_profile profile;
    int fd = open(path, O_RDONLY);
    must(fd < 0 ? pdb_fail_errno(&err, "%s", path)
                : pdb_read_fd(arena, fd, path, &(struct pdb_read_options){0}, &profile, &err),
         &err);
    close(fd);
    const struct pdb_column *column = &profile.columns.at[0];
    double total = 0;
    for (size_t i = 0; i < profile.samples.count; i++)
        total += (double)column->values[i];
    PDB_VEC(int64_t) counts = {0}; /* by path */
    for (size_t i = 0; i < profile.samples.count; i++) {
        struct pdb_sample sample = profile.samples.at[i];
        struct pdb_buf stack = {.arena = arena};
        for (size_t at = 0; at < sample.depth; at++) {
            struct pdb_str name =
                pdb_clean_name(arena, profile.frames.at[profile.stacks.at[sample.start + at]].name);
            pdb_buf_printf(&stack, "%s%.*s", at ? ";" : "", PDB_FMT(name));
        }
        struct pdb_str endpoint =
            pdb_labels_get(&profile.label_sets.at[sample.label_set], PDB_STR("endpoint"));
        uint32_t id = world_path(world, pdb_buf_view(&stack), endpoint);
        while (counts.count <= id)
            PDB_PUSH(arena, counts, 0);
        counts.at[id] += llround((double)column->values[i] * (double)column->events / total);
    }
    struct run run = {0};
    for (uint32_t id = 0; id < counts.count; id++)
        run_count(arena, &run, id, counts.at[id]);
    return run;
}

struct run *runs_shuffled(struct pdb_arena *arena, struct dice *dice, struct runs pool)
{
    struct run *runs = pdb_copy(arena, pool.at, pool.count, sizeof *runs);
    for (size_t i = pool.count; i > 1; i--) {
        size_t other = below(dice, i);
        struct run run = runs[other];
        runs[other] = runs[i - 1];
        runs[i - 1] = run;
    }
    return runs;
}

/* Frame by frame, so that the paths come in pre-order. */
static int by_stack(const void *a, const void *b, void *context)
{
    const struct path *paths = context;
    struct pdb_str x = paths[*(const uint32_t *)a].stack, y = paths[*(const uint32_t *)b].stack, f,
                   g;
    for (;;) {
        bool more_x = pdb_str_next(&x, ';', &f), more_y = pdb_str_next(&y, ';', &g);
        if (!more_x || !more_y || !pdb_str_equal(f, g))
            return more_x && more_y ? pdb_str_compare(f, g) : more_x - more_y;
    }
}

static void build_tree(struct world *world)
{
    struct pdb_arena *arena = world->arena;
    uint32_t *order = PDB_RAW_ARRAY(arena, uint32_t, world->paths.count);
    for (uint32_t i = 0; i < world->paths.count; i++)
        order[i] = i;
    pdb_sort(order, world->paths.count, sizeof *order, by_stack, world->paths.at);
    PDB_VEC(uint32_t) parent = {0}, function = {0};
    PDB_PUSH(arena, parent, PDB_NONE);
    PDB_PUSH(arena, function, PDB_NONE);
    struct pdb_map children = {0};
    for (size_t i = 0; i < world->paths.count; i++) {
        struct path *path = &world->paths.at[order[i]];
        path->node = 0;
        for (struct pdb_str rest = path->stack, frame; pdb_str_next(&rest, ';', &frame);) {
            uint32_t id = pdb_intern(arena, &world->functions, frame);
            uint32_t *child = pdb_map_slot(arena, &children, (uint64_t)path->node << 32 | id);
            if (*child == PDB_NONE) {
                *child = (uint32_t)parent.count;
                PDB_PUSH(arena, parent, path->node);
                PDB_PUSH(arena, function, id);
            }
            path->node = *child;
        }
    }
    struct pdb_tree *tree = &world->tree;
    *tree = (struct pdb_tree){parent.count, parent.at, PDB_ARRAY(arena, uint32_t, parent.count),
                              function.at, world->functions.keys.count};
    for (uint32_t node = (uint32_t)tree->count; node-- > 0;) {
        tree->end[node] = PDB_MAX(tree->end[node], node + 1);
        if (node > 0)
            tree->end[parent.at[node]] = PDB_MAX(tree->end[parent.at[node]], tree->end[node]);
    }
    tree->frames = PDB_ARRAY(arena, struct pdb_frame, tree->functions);
    for (size_t i = 0; i < tree->functions; i++)
        tree->frames[i].name = world->functions.keys.at[i];
    world->paths_in_tree = world->paths.count;
}

static struct pdb_side side_of(struct trial *trial, struct runs runs)
{
    struct pdb_side side = {.members = PDB_ARRAY(trial->arena, struct pdb_member, runs.count),
                            .count = runs.count,
                            .profiles = runs.count,
                            .divisor = trial->gauge ? (double)runs.count : 1};
    struct pdb_map series = {0};
    for (size_t i = 0; i < runs.count; i++) {
        const struct run *run = &runs.at[i];
        struct pdb_member *member = &side.members[i];
        /* Runs that share their labels are one series, as in the engine. */
        uint32_t *first = pdb_map_slot(trial->arena, &series, (uintptr_t)run->labels.at + 1);
        *first = PDB_MIN(*first, (uint32_t)i);
        *member = (struct pdb_member){&runs.at[*first].labels, 1, run->time, run->time,
                                      .events = run->events};
        for (size_t at = 0; at < run->entries.count; at++) {
            struct entry entry = run->entries.at[at];
            member->total += entry.value;
            member->digests[0] += pdb_mix(entry.path + 1) * (uint64_t)entry.value;
        }
        member->digests[1] = member->digests[0];
        member->spread = fabs((double)member->total);
        member->variance = run->events > 0 ? member->spread * member->spread / run->events : 0;
        member->uncounted = run->events <= 0 && member->total;
        side.total += member->total;
        side.last = run->time;
    }
    return side;
}

static int by_keys(const void *a, const void *b, void *context)
{
    (void)context;
    const struct pdb_slice *x = a, *y = b;
    return x->side != y->side             ? PDB_ORDER(x->side, y->side)
           : x->replicate != y->replicate ? PDB_ORDER(x->replicate, y->replicate)
                                          : PDB_ORDER(x->label_set, y->label_set);
}

static void add_slices(struct trial *trial, struct pdb_dataset *dataset, const struct run *run,
                       struct pdb_slice slice)
{
    const struct world *world = trial->world;
    size_t count = run->entries.count;
    struct pdb_keyed *order = PDB_RAW_ARRAY(trial->arena, struct pdb_keyed, count);
    uint64_t *nodes = PDB_RAW_ARRAY(trial->arena, uint64_t, count);
    int64_t *values = PDB_RAW_ARRAY(trial->arena, int64_t, count);
    for (size_t at = 0; at < count; at++)
        order[at] = (struct pdb_keyed){world->paths.at[run->entries.at[at].path].node, at};
    order = pdb_order(trial->arena, order, count);
    for (; slice.label_set < world->endpoints.keys.count; slice.label_set++) {
        size_t kept = 0;
        for (size_t at = 0; at < count; at++) {
            struct entry entry = run->entries.at[order[at].index];
            if (world->paths.at[entry.path].endpoint != slice.label_set)
                continue;
            nodes[kept] = order[at].key;
            values[kept++] = entry.value;
            dataset->self[slice.side][order[at].key] += entry.value;
        }
        slice.entries = pdb_sparse_pack(trial->arena, nodes, values, kept, 1);
        if (kept > 0)
            PDB_PUSH(trial->arena, dataset->slices, slice);
    }
}

static struct pdb_slots a_slot_for_each_node(struct pdb_arena *arena, size_t count)
{
    uint32_t *ids = PDB_RAW_ARRAY(arena, uint32_t, count);
    for (uint32_t node = 0; node < count; node++)
        ids[node] = node;
    return (struct pdb_slots){count, count, ids, ids};
}

static struct pdb_dataset *dataset_of(struct trial *trial, const struct pdb_side *sides)
{
    struct world *world = trial->world;
    if (world->paths_in_tree < world->paths.count)
        build_tree(world);
    struct pdb_dataset *dataset = PDB_NEW(trial->arena, struct pdb_dataset);
    dataset->tree = world->tree;
    dataset->slots = a_slot_for_each_node(trial->arena, world->tree.count);
    PDB_PUSH(trial->arena, dataset->labels, PDB_STR("endpoint"));
    for (size_t i = 0; i < world->endpoints.keys.count; i++) {
        struct pdb_labels labels = {0};
        pdb_labels_set(trial->arena, &labels, PDB_STR("endpoint"), world->endpoints.keys.at[i]);
        PDB_PUSH(trial->arena, dataset->label_sets, labels);
    }
    for (uint32_t s = 0; s < PDB_SIDES; s++) {
        dataset->self[s] = PDB_ARRAY(trial->arena, int64_t, world->tree.count);
        for (size_t i = 0; i < sides[s].count; i++)
            add_slices(trial, dataset, &trial->sides[s].at[i],
                       (struct pdb_slice){s, sides[s].members[i].replicate});
    }
    pdb_sort(dataset->slices.at, dataset->slices.count, sizeof *dataset->slices.at, by_keys, NULL);
    return dataset;
}

void trial_judge(struct trial *trial)
{
    struct pdb_side sides[PDB_SIDES] = {side_of(trial, trial->sides[PDB_BASELINE]),
                                        side_of(trial, trial->sides[PDB_NEW])};
    struct pdb_type type = {.gauge = trial->gauge};
    struct pdb_comparison comparison = {sides, &type, &trial->settings};
    struct pdb_judgement *judgement;
    struct pdb_error err;
    bool refused;
    must(pdb_judge_begin(trial->arena, &comparison, &trial->trust, &refused, &judgement, &err),
         &err);
    const struct pdb_dataset *dataset = dataset_of(trial, sides);
    must(pdb_judge(judgement, dataset, dataset, &err), &err);
    struct pdb_rows rows = {
        PDB_ROWS_FUNCTIONS, dataset, {dataset->tree.function, dataset->tree.functions}};
    must(pdb_judge_rows(judgement, &rows, &trial->functions, &err), &err);
}

/* Adds them to the sentence that SHOW prints. */
static void describe(struct trial *trial, struct pdb_events events)
{
    struct pdb_buf text = {.arena = trial->arena};
    pdb_buf_str(&text, trial->trust.summary);
    for (const struct pdb_event *at = events.at; at < events.at + events.count; at++)
        pdb_buf_printf(&text, " %.*s at %zu to %zu, %.3g%% to %.3g%%, q %.2g;",
                       PDB_FMT(at->function == PDB_NONE
                                   ? PDB_STR("everything")
                                   : trial->world->tree.frames[at->function].name),
                       at->at, at->settled, 100 * at->before, 100 * at->after, at->q);
    trial->trust.summary = pdb_buf_view(&text);
}

struct pdb_events trial_steps(struct trial *trial, enum pdb_wanted wanted)
{
    struct pdb_side sides[PDB_SIDES] = {side_of(trial, trial->sides[PDB_BASELINE])};
    struct pdb_type *type = PDB_NEW(trial->arena, struct pdb_type);
    struct pdb_history *history = &trial->history;
    struct pdb_events events;
    struct pdb_error err;
    type->gauge = trial->gauge;
    *history = pdb_history_plan(trial->arena, sides, type);
    history->dataset = dataset_of(trial, sides);
    history->floor =
        (trial->settings.has_floor ? trial->settings.floor_percent : PDB_DEFAULT_FLOOR_PERCENT) /
        100;
    must(pdb_changes_find(history, wanted, &events, &err), &err);
    describe(trial, events);
    return events;
}

const struct pdb_change *change_of(const struct trial *trial, const char *function)
{
    return &trial->functions[pdb_intern_find(&trial->world->functions, pdb_str_of(function))];
}

size_t changed_count(const struct trial *trial)
{
    size_t count = 0;
    for (size_t i = 0; i < trial->world->tree.functions; i++)
        count += trial->functions[i].kind != PDB_CHANGE_NONE &&
                 trial->functions[i].kind != PDB_CHANGE_MOVED;
    return count;
}

enum pdb_check_status status_of(const struct trial *trial, const char *check)
{
    const struct pdb_check *found = trial->trust.checks.at;
    while (strcmp(found->name, check) != 0)
        found++;
    return found->status;
}
