/* speedscope's JSON: shared frames, and a profile for each thread, sampled or evented. */
#include <inttypes.h>

#include "db/formats/common/call_tree.h"
#include "db/formats/json/json_profile.h"

/* Profiles of one file may differ in unit. Each measure is a family, so a query can name it. */
enum measure { COUNT, TIME, BYTES, MEASURES };

static const struct unit {
    const char *name;
    enum measure measure;
    int exponent; /* of ten, to nanoseconds */
} units[] = {{"none", COUNT},           {"bytes", BYTES},          {"nanoseconds", TIME, 0},
             {"microseconds", TIME, 3}, {"milliseconds", TIME, 6}, {"seconds", TIME, 9}};

/* The format does not say whether a sample is one observation or the sum of many. Where all weigh
 * the same, each is a tick of a timer. */
struct ticks {
    int64_t count;
    long double weight;
    bool uneven;
};

struct speedscope {
    struct pdb_builder *builder;
    struct pdb_call_tree tree;
    PDB_VEC(uint32_t) frames; /* the builder's id for each shared frame */
    PDB_VEC(uint32_t) stack;
    struct ticks ticks[MEASURES]; /* by column */

    /* Of the profile in hand. */
    const struct unit *unit;
    uint32_t column;
};

static enum pdb_status read_frame(struct speedscope *file, const struct pdb_json *json,
                                  struct pdb_error *err)
{
    if (!pdb_json_is(json, PDB_JSON_OBJECT))
        return pdb_fail(err, PDB_BAD_INPUT, "expected an object");
    struct pdb_frame frame = {
        .name = pdb_json_string(pdb_json_get(json, "name")),
        .file = pdb_json_string(pdb_json_get(json, "file")),
        .line = pdb_json_position(pdb_json_get(json, "line"), 1),
    };
    if (frame.name.len == 0 || pdb_str_is(frame.name, "(anonymous)"))
        frame.name = pdb_anonymous_name(file->tree.scratch, frame.file, frame.line,
                                        pdb_json_position(pdb_json_get(json, "col"), 1));
    uint32_t id;
    PDB_TRY(pdb_builder_frame(file->builder, frame, &id, err));
    PDB_PUSH(file->tree.scratch, file->frames, id);
    return PDB_OK;
}

static enum pdb_status find_frame(const struct speedscope *file, const struct pdb_json *reference,
                                  uint32_t *frame, struct pdb_error *err)
{
    int64_t index;
    *frame = PDB_NONE;
    if (!pdb_json_integer(reference, &index))
        return pdb_fail(err, PDB_BAD_INPUT, "expected the index of a frame");
    if (index < 0 || (uint64_t)index >= file->frames.count)
        return pdb_fail(err, PDB_BAD_INPUT, "there is no frame %" PRId64 " among the %zu shared",
                        index, file->frames.count);
    *frame = file->frames.at[index];
    return PDB_OK;
}

/* Whole nanoseconds, or a count to six decimal places. */
static bool read_amount(const struct speedscope *file, const struct pdb_json *json,
                        long double *out)
{
    int64_t value;
    if (file->unit->measure != TIME && pdb_json_scaled(json, 6, &value))
        *out = (long double)value / PDB_FRACTION_SCALE;
    else if (pdb_json_scaled(json, file->unit->exponent, &value))
        *out = value;
    else
        return false;
    return true;
}

static enum pdb_status read_sample(struct speedscope *file, const struct pdb_json *stack,
                                   const struct pdb_json *weight_json, struct pdb_error *err)
{
    long double weight;
    if (!pdb_json_is(stack, PDB_JSON_ARRAY))
        return pdb_fail(err, PDB_BAD_INPUT, "expected a list of frames");
    if (!read_amount(file, weight_json, &weight))
        return pdb_fail(err, PDB_BAD_INPUT, "its weight is not a number, or is too large");
    PDB_RESERVE(file->tree.scratch, file->stack, stack->count);
    for (size_t i = 0; i < stack->count; i++)
        PDB_TRY(find_frame(file, &stack->items[i], &file->stack.at[i], err));
    struct ticks *ticks = &file->ticks[file->column];
    ticks->uneven |= weight <= 0 || (ticks->count > 0 && weight != ticks->weight);
    ticks->weight = weight;
    ticks->count++;
    uint32_t sample;
    PDB_TRY(pdb_builder_sample(file->builder, file->stack.at, stack->count, file->tree.label_set,
                               &sample, err));
    return pdb_builder_add_real(file->builder, sample, file->column, weight, err);
}

static enum pdb_status read_sampled(struct speedscope *file, const struct pdb_json *profile,
                                    struct pdb_error *err)
{
    const struct pdb_json *samples = pdb_json_get(profile, "samples");
    const struct pdb_json *weights = pdb_json_get(profile, "weights");
    if (!pdb_json_is(samples, PDB_JSON_ARRAY))
        return pdb_fail(err, PDB_BAD_INPUT, "it has no list of samples");
    if (pdb_json_length(weights) != samples->count)
        return pdb_fail(err, PDB_BAD_INPUT, "it has %" PRIu32 " samples but %zu weights",
                        samples->count, pdb_json_length(weights));
    for (size_t i = 0; i < samples->count; i++)
        if (read_sample(file, &samples->items[i], &weights->items[i], err) != PDB_OK)
            return pdb_error_prefix(err, "samples[%zu]", i);
    return PDB_OK;
}

/* Where an evented profile has got to. */
struct cursor {
    uint32_t open; /* the innermost node, or PDB_NONE */
    long double at;
    struct pdb_map node_by_call;
};

/* The gap before an event belongs to the stack that was open during it. */
static enum pdb_status pass_time(struct speedscope *file, struct cursor *cursor,
                                 const struct pdb_json *event, struct pdb_error *err)
{
    long double at;
    if (!read_amount(file, pdb_json_get(event, "at"), &at))
        return pdb_fail(err, PDB_BAD_INPUT, "`at` is not a number, or is too large");
    long double gap = at - cursor->at;
    cursor->at = at;
    if (cursor->open == PDB_NONE || gap == 0)
        return PDB_OK;
    if (gap < 0)
        return pdb_fail(err, PDB_BAD_INPUT, "it is earlier than the event before");
    uint32_t sample;
    PDB_TRY(pdb_call_tree_sample(&file->tree, cursor->open, &sample, err));
    return pdb_builder_add_real(file->builder, sample, file->column, gap, err);
}

static enum pdb_status read_event(struct speedscope *file, struct cursor *cursor,
                                  const struct pdb_json *event, struct pdb_error *err)
{
    struct pdb_str type = pdb_json_string(pdb_json_get(event, "type"));
    uint32_t frame;
    PDB_TRY(find_frame(file, pdb_json_get(event, "frame"), &frame, err));
    PDB_TRY(pass_time(file, cursor, event, err));
    if (pdb_str_is(type, "O")) {
        uint64_t call = (uint64_t)cursor->open << 32 | frame;
        uint32_t *node = pdb_map_slot(file->tree.scratch, &cursor->node_by_call, call);
        if (*node == PDB_NONE)
            *node = pdb_call_tree_add(&file->tree, cursor->open, frame);
        cursor->open = *node;
        return PDB_OK;
    }
    if (!pdb_str_is(type, "C"))
        return pdb_fail(err, PDB_BAD_INPUT, "its type is neither \"O\" nor \"C\"");
    if (cursor->open == PDB_NONE || file->tree.nodes.at[cursor->open].frame != frame)
        return pdb_fail(err, PDB_BAD_INPUT, "it closes a frame that is not the innermost one open");
    cursor->open = file->tree.nodes.at[cursor->open].parent;
    return PDB_OK;
}

static enum pdb_status read_evented(struct speedscope *file, const struct pdb_json *profile,
                                    struct pdb_error *err)
{
    const struct pdb_json *events = pdb_json_get(profile, "events");
    if (!pdb_json_is(events, PDB_JSON_ARRAY))
        return pdb_fail(err, PDB_BAD_INPUT, "it has no list of events");
    file->ticks[file->column].uneven = true;
    file->tree.nodes.count = 0;
    struct cursor cursor = {.open = PDB_NONE};
    for (size_t i = 0; i < events->count; i++)
        if (read_event(file, &cursor, &events->items[i], err) != PDB_OK)
            return pdb_error_prefix(err, "events[%zu]", i);
    if (cursor.open != PDB_NONE)
        return pdb_fail(err, PDB_BAD_INPUT, "its events end with a frame still open");
    return PDB_OK;
}

static enum pdb_status choose_column(struct speedscope *file, const struct pdb_json *unit,
                                     struct pdb_error *err)
{
    static const char *const families[] = {"process_cpu", "wall", "memory"};
    struct pdb_str name = unit ? pdb_json_string(unit) : PDB_STR("none");
    for (size_t i = 0; i < PDB_COUNT(units); i++) {
        if (!pdb_str_is(name, units[i].name))
            continue;
        file->unit = &units[i];
        struct pdb_type type = {
            .family = pdb_str_of(families[file->unit->measure]),
            .name = PDB_STR("samples"),
            .unit = file->unit->measure == TIME ? PDB_STR("nanoseconds") : name,
        };
        return pdb_builder_column(file->builder, type, &file->column, err);
    }
    return pdb_fail(err, PDB_BAD_INPUT,
                    "its unit is not none, bytes, or seconds down to nanoseconds");
}

static enum pdb_status read_profile(struct speedscope *file, const struct pdb_json *profile,
                                    struct pdb_error *err)
{
    PDB_TRY(choose_column(file, pdb_json_get(profile, "unit"), err));
    struct pdb_label thread = {PDB_STR("thread"), pdb_json_string(pdb_json_get(profile, "name"))};
    PDB_TRY(pdb_builder_labels(file->builder, &thread, 1, &file->tree.label_set, err));

    long double start, end;
    int64_t *longest = &file->builder->profile.duration;
    if (file->unit->measure == TIME &&
        read_amount(file, pdb_json_get(profile, "startValue"), &start) &&
        read_amount(file, pdb_json_get(profile, "endValue"), &end) && start >= 0 && end > start)
        *longest = PDB_MAX(*longest, (int64_t)(end - start));

    struct pdb_str type = pdb_json_string(pdb_json_get(profile, "type"));
    if (pdb_str_is(type, "sampled"))
        return read_sampled(file, profile, err);
    if (pdb_str_is(type, "evented"))
        return read_evented(file, profile, err);
    return pdb_fail(err, PDB_BAD_INPUT, "its type is neither \"sampled\" nor \"evented\"");
}

static enum pdb_status read_speedscope(struct pdb_read *read, struct pdb_error *err)
{
    const struct pdb_json *root;
    PDB_TRY(pdb_read_json(read, &root, err));
    const struct pdb_json *frames = pdb_json_get(pdb_json_get(root, "shared"), "frames");
    const struct pdb_json *profiles = pdb_json_get(root, "profiles");
    if (!pdb_json_is(frames, PDB_JSON_ARRAY) || !pdb_json_is(profiles, PDB_JSON_ARRAY))
        return pdb_fail(err, PDB_BAD_INPUT,
                        "a speedscope file needs `shared.frames` and `profiles`");
    if (profiles->count == 0 && !read->options->may_be_empty)
        return pdb_fail(err, PDB_BAD_INPUT, "`profiles` is empty: nothing was recorded");

    struct speedscope file = {read->builder, {read->builder, read->scratch}};
    for (size_t i = 0; i < frames->count; i++)
        if (read_frame(&file, &frames->items[i], err) != PDB_OK)
            return pdb_error_prefix(err, "shared.frames[%zu]", i);
    for (size_t i = 0; i < profiles->count; i++)
        if (read_profile(&file, &profiles->items[i], err) != PDB_OK)
            return pdb_error_prefix(err, "profiles[%zu]", i);
    for (size_t i = 0; i < read->builder->profile.columns.count; i++)
        if (!file.ticks[i].uneven)
            read->builder->profile.columns.at[i].events = file.ticks[i].count;
    return PDB_OK;
}

static bool sniff_speedscope(struct pdb_read *read, struct pdb_str head)
{
    (void)read;
    if (pdb_json_opens_with_key(head, "shared"))
        return pdb_str_contains(head, "\"frames\"") && !pdb_json_opens_with_key(head, "threads");
    /* It may have been cut off before `shared`. */
    return pdb_json_opens_with_key(head, "$schema") && pdb_str_contains(head, "speedscope.app");
}

const struct pdb_format pdb_format_speedscope = {"speedscope", sniff_speedscope, read_speedscope};
