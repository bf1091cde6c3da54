/* V8's .cpuprofile, from Chrome and Node: a call tree, and the id of the node that each sample hit.
 * The new form lists `nodes`; the old one nests them under `head`. */
#include "db/formats/json/cpuprofile.h"

#include <inttypes.h>
#include <math.h>

#include "db/formats/common/call_tree.h"
#include "db/model/types.h"

/* In `node_by_id`, for an id that several nodes have. Converters do that where it is not sampled.
 */
#define AMBIGUOUS (PDB_NONE - 1)

/* By column: `samples`, then `wall` if the file has times. */
struct cost {
    long double of[2];
};

struct cpuprofile {
    const struct pdb_json *root;
    bool old_form;
    struct pdb_call_tree tree;
    PDB_VEC(const struct pdb_json *) sources; /* for each node of the file */
    struct pdb_map node_by_id;
    uint32_t columns[2], column_count;
};

static enum pdb_status add_node(struct cpuprofile *file, const struct pdb_json *node,
                                uint32_t parent, struct pdb_error *err)
{
    uint32_t frame = PDB_NONE;
    if (pdb_v8_frame(file->tree.builder, file->tree.scratch, node, &frame, err) != PDB_OK)
        return pdb_error_prefix(err, "nodes[%zu]", file->sources.count);
    uint32_t index = pdb_call_tree_add(&file->tree, parent, frame);
    PDB_PUSH(file->tree.scratch, file->sources, node);
    int64_t id;
    if (pdb_json_integer(pdb_json_get(node, "id"), &id)) {
        uint32_t *slot = pdb_map_slot(file->tree.scratch, &file->node_by_id, (uint64_t)id);
        *slot = *slot == PDB_NONE ? index : AMBIGUOUS;
    }
    return PDB_OK;
}

static enum pdb_status find_node(const struct cpuprofile *file, const struct pdb_json *reference,
                                 uint32_t *node, struct pdb_error *err)
{
    int64_t id;
    *node = PDB_NONE;
    if (!pdb_json_integer(reference, &id))
        return pdb_fail(err, PDB_BAD_INPUT, "expected the id of a node");
    *node = pdb_map_get(&file->node_by_id, (uint64_t)id);
    if (*node >= AMBIGUOUS)
        return pdb_fail(err, PDB_BAD_INPUT, "%s node has the id %" PRId64,
                        *node == PDB_NONE ? "no" : "more than one", id);
    return PDB_OK;
}

static enum pdb_status set_parent(struct cpuprofile *file, uint32_t child, uint32_t parent,
                                  struct pdb_error *err)
{
    uint32_t *link = &file->tree.nodes.at[child].parent;
    if (*link != PDB_NONE && *link != parent)
        return pdb_fail(err, PDB_BAD_INPUT, "nodes[%" PRIu32 "] has two parents", child);
    *link = parent;
    return PDB_OK;
}

/* Nodes name their children, or, when taken from a trace, their parent. */
static enum pdb_status link_node(struct cpuprofile *file, uint32_t node, struct pdb_error *err)
{
    const struct pdb_json *children = pdb_json_get(file->sources.at[node], "children");
    const struct pdb_json *parent = pdb_json_get(file->sources.at[node], "parent");
    uint32_t other;
    for (size_t i = 0; i < pdb_json_length(children); i++) {
        PDB_TRY(find_node(file, &children->items[i], &other, err));
        PDB_TRY(set_parent(file, other, node, err));
    }
    if (!parent || file->tree.nodes.at[node].frame == PDB_NONE) /* the root's may be a dummy */
        return PDB_OK;
    PDB_TRY(find_node(file, parent, &other, err));
    return set_parent(file, node, other, err);
}

static enum pdb_status read_listed(struct cpuprofile *file, const struct pdb_json *nodes,
                                   struct pdb_error *err)
{
    for (size_t i = 0; i < nodes->count; i++)
        PDB_TRY(add_node(file, &nodes->items[i], PDB_NONE, err));
    for (uint32_t i = 0; i < nodes->count; i++)
        if (link_node(file, i, err) != PDB_OK)
            return pdb_error_prefix(err, "nodes[%" PRIu32 "]", i);
    return PDB_OK;
}

/* Breadth first, with the nodes so far as the queue. */
static enum pdb_status read_nested(struct cpuprofile *file, const struct pdb_json *head,
                                   struct pdb_error *err)
{
    PDB_TRY(add_node(file, head, PDB_NONE, err));
    for (uint32_t node = 0; node < file->sources.count; node++) {
        const struct pdb_json *children = pdb_json_get(file->sources.at[node], "children");
        for (size_t i = 0; i < pdb_json_length(children); i++)
            PDB_TRY(add_node(file, &children->items[i], node, err));
    }
    return PDB_OK;
}

/* When each sample was taken, in nanoseconds, after the time at which sampling began: one more than
 * there are samples. NULL where the file does not say. */
static enum pdb_status read_times(struct cpuprofile *file, size_t count, int64_t **out,
                                  struct pdb_error *err)
{
    bool deltas = pdb_json_length(pdb_json_get(file->root, "timeDeltas")) > 0;
    const char *key = deltas ? "timeDeltas" : "timestamps";
    const struct pdb_json *list = pdb_json_get(file->root, key);
    size_t given = pdb_json_length(list);
    *out = NULL;
    if (given == 0)
        return PDB_OK;
    if (given < count) {
        pdb_builder_note(file->tree.builder,
                         "it has %zu samples but %zu %s, so only `samples` is "
                         "read, and not `wall`",
                         count, given, key);
        return PDB_OK;
    }
    int64_t *times = *out = PDB_ARRAY(file->tree.scratch, int64_t, count + 1);
    size_t first = deltas || given == count ? 1 : 0;
    for (size_t i = first; i <= count; i++)
        if (!pdb_json_scaled(&list->items[i - first], 3, &times[i]) ||
            (deltas ? __builtin_add_overflow(times[i], times[i - 1], &times[i]) : times[i] < 0))
            return pdb_fail(err, PDB_BAD_INPUT, "%s[%zu]: expected microseconds", key, i - first);
    if (!deltas && first) /* the first gap is unknown, and taken to be the mean */
        times[0] = times[1] - PDB_MAX(times[count] - times[1], 0) / (int64_t)PDB_MAX(count - 1, 1);
    return PDB_OK;
}

static enum pdb_status add_column(struct cpuprofile *file, const char *name, const char *unit,
                                  int64_t events, struct pdb_error *err)
{
    struct pdb_builder *builder = file->tree.builder;
    uint32_t column;
    PDB_TRY(
        pdb_builder_column(builder, pdb_type_of(pdb_str_of(name), pdb_str_of(unit)), &column, err));
    builder->profile.columns.at[column].events += events;
    file->columns[file->column_count++] = column;
    return PDB_OK;
}

static enum pdb_status add_cost(struct cpuprofile *file, uint32_t node, struct cost cost,
                                struct pdb_error *err)
{
    uint32_t sample;
    PDB_TRY(pdb_call_tree_sample(&file->tree, node, &sample, err));
    for (uint32_t i = 0; i < file->column_count; i++)
        PDB_TRY(
            pdb_builder_add_real(file->tree.builder, sample, file->columns[i], cost.of[i], err));
    return PDB_OK;
}

static int64_t ticks_of(const struct pdb_json *position)
{
    int64_t ticks;
    return pdb_json_integer(pdb_json_get(position, "ticks"), &ticks) ? PDB_MAX(ticks, 0) : 0;
}

/* Gives a twin of the node that is at another line of its function. */
static enum pdb_status node_at(struct cpuprofile *file, uint32_t node,
                               const struct pdb_json *position, uint32_t *twin,
                               struct pdb_error *err)
{
    struct pdb_call_node call = file->tree.nodes.at[node];
    struct pdb_frame frame = file->tree.builder->profile.frames.at[call.frame];
    int32_t line = pdb_json_position(pdb_json_get(position, "line"), 1);
    frame.line = line ? line : frame.line;
    PDB_TRY(pdb_builder_frame(file->tree.builder, frame, &call.frame, err));
    *twin = pdb_call_tree_add(&file->tree, call.parent, call.frame);
    return PDB_OK;
}

/* `positionTicks` counts a node's hits by line. Those seldom add up to its samples, so they give
 * only each line's share. */
static enum pdb_status add_by_line(struct cpuprofile *file, uint32_t node, struct cost cost,
                                   struct pdb_error *err)
{
    const struct pdb_json *positions = pdb_json_get(file->sources.at[node], "positionTicks");
    long double all = 0, passed = 0;
    for (size_t i = 0; i < pdb_json_length(positions); i++)
        all += ticks_of(&positions->items[i]);
    if (all == 0 || file->tree.nodes.at[node].frame == PDB_NONE)
        return add_cost(file, node, cost, err);
    for (size_t i = 0; i < positions->count; i++) {
        long double ticks = ticks_of(&positions->items[i]);
        struct cost share;
        for (size_t j = 0; j < PDB_COUNT(share.of); j++)
            share.of[j] =
                roundl(cost.of[j] * (passed + ticks) / all) - roundl(cost.of[j] * passed / all);
        passed += ticks;
        uint32_t twin;
        PDB_TRY(node_at(file, node, &positions->items[i], &twin, err));
        PDB_TRY(add_cost(file, twin, share, err));
    }
    return PDB_OK;
}

/* A sample stands for the time since the one before. One that is out of order gets none, and the
 * total stays that of the capture. */
static enum pdb_status read_samples(struct cpuprofile *file, const struct pdb_json *samples,
                                    struct pdb_error *err)
{
    int64_t *times;
    PDB_TRY(read_times(file, samples->count, &times, err));
    PDB_TRY(add_column(file, "samples", "count", samples->count, err));
    if (times)
        PDB_TRY(add_column(file, "wall", "nanoseconds", samples->count, err));
    struct cost *costs = PDB_ARRAY(file->tree.scratch, struct cost, file->sources.count);
    PDB_VEC(uint32_t) hit = {0}; /* nodes, in the order of their first samples */
    for (size_t i = 0; i < samples->count; i++) {
        uint32_t node;
        if (find_node(file, &samples->items[i], &node, err) != PDB_OK)
            return pdb_error_prefix(err, "samples[%zu]", i);
        if (costs[node].of[0]++ == 0)
            PDB_PUSH(file->tree.scratch, hit, node);
        if (!times)
            continue;
        times[i + 1] = PDB_MAX(times[i + 1], times[i]);
        costs[node].of[1] += (long double)times[i + 1] - times[i];
    }
    for (size_t i = 0; i < hit.count; i++)
        if (add_by_line(file, hit.at[i], costs[hit.at[i]], err) != PDB_OK)
            return pdb_error_prefix(err, "nodes[%" PRIu32 "]", hit.at[i]);
    return PDB_OK;
}

/* Only for a file with no list of samples: where there are both, the counts are a little off. */
static enum pdb_status read_hit_counts(struct cpuprofile *file, struct pdb_error *err)
{
    PDB_TRY(add_column(file, "samples", "count", 0, err));
    for (uint32_t node = 0; node < file->sources.count; node++) {
        const struct pdb_json *given = pdb_json_get(file->sources.at[node], "hitCount");
        int64_t hits = 0;
        if (given && (!pdb_json_integer(given, &hits) || hits < 0))
            return pdb_fail(err, PDB_BAD_INPUT, "nodes[%" PRIu32 "]: hitCount is not a count",
                            node);
        if (!given && pdb_json_get(file->sources.at[node], "selfTime"))
            return pdb_fail(err, PDB_BAD_INPUT,
                            "it has `selfTime` in place of samples or hit counts, as V8 wrote long "
                            "ago; record it again with node --cpu-prof");
        if (hits == 0)
            continue;
        if (add_by_line(file, node, (struct cost){{hits}}, err) != PDB_OK)
            return pdb_error_prefix(err, "nodes[%" PRIu32 "]", node);
        file->tree.builder->profile.columns.at[file->columns[0]].events += hits;
    }
    return PDB_OK;
}

static void read_span(struct cpuprofile *file)
{
    struct pdb_profile *profile = &file->tree.builder->profile;
    int exponent = file->old_form ? 9 : 3; /* seconds, or microseconds */
    int64_t start, end;
    if (!pdb_json_scaled(pdb_json_get(file->root, "startTime"), exponent, &start) || start < 0)
        return;
    if (pdb_is_plausible_time(start)) /* more often it counts from boot */
        profile->time = start;
    if (pdb_json_scaled(pdb_json_get(file->root, "endTime"), exponent, &end) && end > start)
        profile->duration = end - start;
}

enum pdb_status pdb_add_cpuprofile(struct pdb_read *read, const struct pdb_json *root,
                                   uint32_t label_set, struct pdb_error *err)
{
    struct cpuprofile file = {root, .tree = {read->builder, read->scratch, label_set}};
    const struct pdb_json *nodes = pdb_json_get(file.root, "nodes");
    const struct pdb_json *head = pdb_json_get(file.root, "head");
    const struct pdb_json *samples = pdb_json_get(file.root, "samples");
    file.old_form = !pdb_json_is(nodes, PDB_JSON_ARRAY);
    if (file.old_form && !head)
        return pdb_fail(err, PDB_BAD_INPUT, "a cpuprofile needs `nodes` or `head`");
    if (pdb_json_get(head, "selfSize"))
        return pdb_fail(err, PDB_BAD_INPUT, "it is a heapprofile, not a cpuprofile");
    if (samples && !pdb_json_is(samples, PDB_JSON_ARRAY))
        return pdb_fail(err, PDB_BAD_INPUT, "`samples` is not a list");
    PDB_TRY(file.old_form ? read_nested(&file, head, err) : read_listed(&file, nodes, err));
    read_span(&file);
    return pdb_json_length(samples) ? read_samples(&file, samples, err)
                                    : read_hit_counts(&file, err);
}

static enum pdb_status read_cpuprofile(struct pdb_read *read, struct pdb_error *err)
{
    const struct pdb_json *root;
    PDB_TRY(pdb_read_json(read, &root, err));
    return pdb_add_cpuprofile(read, pdb_v8_unwrap(root), PDB_NO_LABELS, err);
}

/* The keys alone are too common: graphs and heap snapshots have `nodes`. */
static bool sniff_cpuprofile(struct pdb_read *read, struct pdb_str head)
{
    (void)read;
    return (pdb_json_opens_with_key(head, "nodes") || pdb_json_opens_with_key(head, "head") ||
            pdb_json_opens_with_key(head, "profile") ||
            (pdb_json_opens_with_key(head, "result") &&
             pdb_str_contains(head, "\"timeDeltas\""))) &&
           (pdb_str_contains(head, "\"functionName\"") ||
            pdb_json_opens_with_key(head, "samples")) &&
           !pdb_json_opens_with_key(head, "snapshot");
}

const struct pdb_format pdb_format_cpuprofile = {"cpuprofile", sniff_cpuprofile, read_cpuprofile};
