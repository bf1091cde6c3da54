/* One profile of a request: its type, its samples, and the frames that they use. */
#include "db/formats/otlp/reader.h"
#include "db/formats/pprof/counters.h"
#include "db/formats/pprof/pprof.h"
#include "db/model/types.h"

struct decoder {
    struct otlp_reader *reader;
    struct pdb_arena *scratch;
    struct pdb_builder builder;
    int64_t scales[2];          /* by column: what an observation of 1 adds to it */
    struct pdb_map frames;      /* from the dictionary's to the profile's */
    struct pdb_map mappings;    /* those whose builds are noted */
    PDB_VEC(uint32_t) stack;    /* of the sample being read */
    struct pdb_labels labels;   /* likewise, in any order */
    uint64_t first_observation; /* its time; or 0 */
};

static enum pdb_status read_type(const struct decoder *d, struct pdb_str bytes,
                                 struct pdb_str *name, struct pdb_str *unit, struct pdb_error *err)
{
    struct otlp_message type = otlp_message_of(bytes);
    PDB_TRY(otlp_string(&d->reader->dictionary, type.number[OTLP_TYPE], name, err));
    PDB_TRY(otlp_string(&d->reader->dictionary, type.number[OTLP_UNIT], unit, err));
    otlp_spend(d->reader, 1, name->len + unit->len);
    return PDB_OK;
}

static enum pdb_status add_column(struct decoder *d, struct pdb_type type, int64_t period,
                                  int64_t scale, struct pdb_error *err)
{
    uint32_t column;
    PDB_TRY(pdb_builder_column(&d->builder, type, &column, err));
    d->builder.profile.columns.at[column].period = period;
    d->builder.profile.default_column = column;
    d->scales[column] = scale;
    return PDB_OK;
}

/* Ticks of a clock give that clock's time as well, unless the sender has sent it beside them. */
static enum pdb_status add_columns(struct decoder *d, const struct otlp_resource *resource,
                                   const struct otlp_message *profile, struct pdb_error *err)
{
    struct pdb_str name, unit, period_name, period_unit;
    PDB_TRY(read_type(d, profile->bytes[OTLP_SAMPLE_TYPE], &name, &unit, err));
    PDB_TRY(read_type(d, profile->bytes[OTLP_PERIOD_TYPE], &period_name, &period_unit, err));
    if (!name.len)
        return pdb_fail(err, PDB_BAD_INPUT, "it has no sample type");
    struct pdb_type type = pdb_type_of(name, unit.len ? unit : PDB_STR("count"));
    struct pdb_type clock = pdb_type_of(period_name, period_unit);
    type.period_type = clock.period_type = clock.name;
    type.period_unit = clock.period_unit = clock.unit;
    int64_t period, tick = pdb_unit_nanoseconds(period_unit);
    if (__builtin_mul_overflow(profile->number[OTLP_PERIOD], PDB_MAX(tick, 1), &period))
        period = 0;
    PDB_TRY(add_column(d, type, period, PDB_MAX(pdb_unit_nanoseconds(unit), 1), err));
    bool ticks = pdb_str_is(name, "samples") && pdb_is_among(type.unit, "count samples {sample}");
    if (!ticks || !tick || !period || !clock.name.len ||
        pdb_intern_find(&resource->types, clock.name) != PDB_NONE)
        return PDB_OK;
    return add_column(d, clock, period, period, err);
}

static void note_build(struct decoder *d, size_t index)
{
    struct pdb_builder *builder = &d->builder;
    const struct otlp_mapping *mapping = &d->reader->dictionary.mappings.at[index];
    if (!mapping->build_id.len || !pdb_map_add(d->scratch, &d->mappings, index))
        return;
    struct pdb_label build = {pdb_builder_str(builder, mapping->module),
                              pdb_builder_str(builder, mapping->build_id)};
    PDB_PUSH(builder->arena, builder->profile.build_ids, build.value);
    if (build.name.len)
        PDB_PUSH(builder->arena, builder->profile.builds, build);
}

static enum pdb_status push_location(struct decoder *d, const struct otlp_location *location,
                                     struct pdb_error *err)
{
    const struct otlp_dictionary *dictionary = &d->reader->dictionary;
    if (d->stack.count + location->frames.count > d->reader->limits.depth)
        return pdb_past_depth(d->reader->limits.depth, err);
    for (size_t i = 0; i < location->frames.count; i++) {
        const struct pdb_frame *frame = &dictionary->frames.at[location->frames.first + i];
        uint32_t *id = pdb_map_slot(d->scratch, &d->frames, location->frames.first + i);
        if (*id == PDB_NONE) {
            otlp_spend(d->reader, 16,
                       frame->name.len + frame->file.len + frame->module.len +
                           dictionary->mappings.at[location->mapping].build_id.len);
            PDB_TRY(pdb_builder_frame(&d->builder, *frame, id, err));
            note_build(d, location->mapping);
        }
        PDB_PUSH(d->scratch, d->stack, *id);
    }
    otlp_spend(d->reader, location->frames.count, 0);
    return PDB_OK;
}

static enum pdb_status read_stack(struct decoder *d, uint64_t index, struct pdb_error *err)
{
    const struct otlp_dictionary *dictionary = &d->reader->dictionary;
    PDB_TRY(otlp_check_index(index, dictionary->stacks.count, "stack", err));
    struct otlp_run run = dictionary->stacks.at[index];
    d->stack.count = 0;
    for (size_t i = run.first; i < run.first + run.count; i++)
        PDB_TRY(
            push_location(d, &dictionary->locations.at[dictionary->stack_locations.at[i]], err));
    pdb_reverse_frames(d->stack.at, d->stack.count);
    return PDB_OK;
}

/* In protocol 1.9 a sample has its values where the attributes now are, and decodes without error.
 * So unless the request is known to be newer, this fault is taken for that. */
static enum pdb_status suspect(struct decoder *d, const char *sign, struct pdb_error *err)
{
    if (!d->reader->is_current)
        d->reader->sign = sign;
    return err->status;
}

static void push_label(struct decoder *d, struct pdb_str name, struct pdb_str value)
{
    otlp_spend(d->reader, 1, name.len + value.len);
    if (name.len && value.len && d->labels.count <= d->reader->limits.labels)
        PDB_PUSH(d->scratch, d->labels, (struct pdb_label){name, value});
}

static enum pdb_status read_labels(struct decoder *d, struct pdb_str sample, uint64_t link,
                                   uint32_t *label_set, struct pdb_error *err)
{
    const struct otlp_dictionary *dictionary = &d->reader->dictionary;
    struct otlp_items indexes = otlp_items_of(sample, OTLP_SAMPLE_ATTRIBUTES);
    d->labels.count = 0;
    for (uint64_t previous = 0; otlp_next_varint(&indexes); previous = indexes.value) {
        if (otlp_check_index(indexes.value, dictionary->attributes.count, "attribute", err))
            return suspect(d, "a sample's attributes are not in the dictionary", err);
        if (previous && indexes.value == previous) {
            pdb_fail(err, PDB_BAD_INPUT, "it has an attribute twice");
            return suspect(d, "a sample has an attribute twice", err);
        }
        struct pdb_label label = dictionary->attributes.at[indexes.value];
        push_label(d, otlp_sample_label(label.name), label.value);
    }
    PDB_TRY(otlp_check_index(link, dictionary->links.count, "link", err));
    push_label(d, PDB_STR("trace_id"), dictionary->links.at[link].trace);
    push_label(d, PDB_STR("span_id"), dictionary->links.at[link].span);
    return pdb_builder_labels(&d->builder, d->labels.at, d->labels.count, label_set, err);
}

static enum pdb_status too_large(struct pdb_error *err)
{
    return pdb_fail(err, PDB_BAD_INPUT, "its values add up to more than 64 bits hold");
}

/* Values are observations to add up. With timestamps alone, each counts 1. */
static enum pdb_status read_sum(struct decoder *d, struct pdb_str sample, int64_t *sum,
                                struct pdb_error *err)
{
    size_t values = 0, times = 0;
    *sum = 0;
    for (struct otlp_items each = otlp_items_of(sample, OTLP_VALUES); otlp_next_varint(&each);
         values++)
        if (__builtin_add_overflow(*sum, (int64_t)each.value, sum))
            return too_large(err);
    for (struct otlp_items run = otlp_items_of(sample, OTLP_TIMESTAMPS); otlp_next(&run);) {
        times += run.bytes.len / 8;
        uint64_t time = run.bytes.len ? pdb_load64(run.bytes.ptr) : 0;
        if (time && (!d->first_observation || time < d->first_observation))
            d->first_observation = time;
    }
    if (!values && !times) {
        pdb_fail(err, PDB_BAD_INPUT, "it has neither values nor timestamps");
        return suspect(d, "a sample has no values where they now are", err);
    }
    if (values && times && values != times)
        return pdb_fail(err, PDB_BAD_INPUT, "it has %zu values for %zu timestamps", values, times);
    *sum = values ? *sum : (int64_t)times;
    return PDB_OK;
}

static enum pdb_status read_sample(struct decoder *d, struct pdb_str bytes, struct pdb_error *err)
{
    struct otlp_message message = otlp_message_of(bytes);
    uint32_t label_set, sample;
    int64_t sum, value;
    PDB_TRY(read_labels(d, bytes, message.number[OTLP_LINK], &label_set, err));
    PDB_TRY(read_sum(d, bytes, &sum, err));
    PDB_TRY(read_stack(d, message.number[OTLP_STACK], err));
    PDB_TRY(pdb_builder_sample(&d->builder, d->stack.at, d->stack.count, label_set, &sample, err));
    for (uint32_t column = 0; column < d->builder.profile.columns.count; column++) {
        if (__builtin_mul_overflow(sum, d->scales[column], &value))
            return too_large(err);
        PDB_TRY(pdb_builder_add(&d->builder, sample, column, value, err));
    }
    return PDB_OK;
}

static void set_times(struct decoder *d, const struct otlp_message *message)
{
    struct pdb_profile *profile = &d->builder.profile;
    uint64_t time = message->number[OTLP_TIME] ? message->number[OTLP_TIME] : d->first_observation;
    profile->duration = PDB_MAX((int64_t)message->number[OTLP_DURATION], 0);
    if (pdb_is_plausible_time((int64_t)time))
        profile->time = (int64_t)time;
    else if (time)
        pdb_builder_note(&d->builder, "a profile's time, %s, is implausible and was not used",
                         pdb_time_text(d->scratch, (int64_t)time).ptr);
}

/* The types mean what they do in pprof, from which many senders convert. Counters that cover no
 * duration are Go's, from the start of the process. */
static void interpret(struct decoder *d)
{
    struct pdb_profile *profile = &d->builder.profile;
    struct pdb_type *type = &profile->columns.at[0].type;
    struct pdb_read_options options = {.from_agent = true, .limits = d->reader->limits};
    struct pdb_read read = {.scratch = d->scratch, .options = &options, .builder = &d->builder};
    if (pdb_is_among(type->name, "contentions delay"))
        options.go_name = pdb_str_of(pdb_pprof_is_block(profile) ? "block" : "mutex");
    pdb_pprof_interpret(&read, &(struct pdb_strs){0}, false);
    profile->is_snapshot = true;
    pdb_find_counters(&read, true, false);
    if (pdb_str_is(type->name, "off_cpu"))
        type->family = type->name;
}

static uint64_t salt_of(struct pdb_str id)
{
    for (size_t i = 0; i < id.len; i++)
        if (id.ptr[i])
            return pdb_hash(id, 0);
    return 0;
}

enum pdb_status otlp_read_profile(struct pdb_arena *scratch, struct otlp_reader *reader,
                                  const struct otlp_resource *resource, struct pdb_str bytes,
                                  struct pdb_profile *out, struct pdb_error *err)
{
    struct decoder d = {.reader = reader, .scratch = scratch};
    struct pdb_profile *profile = &d.builder.profile;
    struct otlp_message message = otlp_message_of(bytes);
    pdb_builder_start(&d.builder, reader->arena, scratch, reader->limits);
    PDB_TRY(add_columns(&d, resource, &message, err));
    PDB_TRY(otlp_profile_labels(scratch, reader, resource, bytes, &profile->labels, err));
    struct otlp_items samples = otlp_items_of(bytes, OTLP_SAMPLES);
    for (size_t number = 1; otlp_next(&samples); number++)
        if (read_sample(&d, samples.bytes, err) != PDB_OK)
            return pdb_error_prefix(err, "sample %zu", number);
    pdb_strs_sort_unique(&profile->build_ids);
    pdb_labels_keep_agreed(&profile->builds);
    profile->salt = salt_of(message.bytes[OTLP_PROFILE_ID]);
    set_times(&d, &message);
    interpret(&d);
    *out = *profile;
    return PDB_OK;
}
