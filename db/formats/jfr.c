/* Java Flight Recorder files, from the JDK and from async-profiler. jfr/ has the parts. */
#include "db/formats/jfr.h"

#include <inttypes.h>
#include <math.h>

#include "db/formats/jfr/events.h"
#include "db/formats/jfr/settings.h"
#include "db/formats/jfr/stacks.h"
#include "db/formats/text.h"

/* What async-profiler uses when it records an interval of 0. */
#define DEFAULT_WALL_PERIOD (50 * PDB_MILLISECOND)

struct recording {
    struct pdb_builder *builder;
    const struct pdb_jfr_agent *agent; /* or NULL */
    struct pdb_map labels_by_context;
    struct pdb_jfr_settings settings;
    uint32_t columns[PDB_JFR_SOURCES][2]; /* of the count and the amount; PDB_NONE until needed */
    int64_t executions, truncated, lost;
    int64_t end; /* of the chunk that ends last */
    bool guessed_wall_period;

    /* Of the chunk in hand. */
    struct pdb_jfr_chunk chunk;
    struct pdb_jfr_stacks stacks;
    struct pdb_map labels_by_thread;
    bool executions_typed; /* chunks can differ in what they sample */
};

/* One event's part in one source. */
struct observation {
    enum pdb_jfr_source source;
    uint32_t sample;
    int64_t count;
    int64_t period; /* 0 if it has none, or that is unknown */
};

/* Samples of page faults, or of calls to a method, must not be added to or compared with CPU's. */
static struct pdb_type type_of(const struct recording *rec, enum pdb_jfr_source source, bool amount)
{
    struct pdb_type type = pdb_jfr_sample_type(source, amount);
    if (source == PDB_JFR_EXECUTION && rec->settings.counts_events && !rec->agent) {
        type.period_type = rec->settings.event;
        type.period_unit = PDB_STR("count");
        if (!pdb_is_among(rec->settings.event, "cycles cpu-cycles"))
            type.family = rec->settings.event;
    }
    return type;
}

static enum pdb_status add_value(struct recording *rec, struct observation seen, bool amount,
                                 long double value, struct pdb_error *err)
{
    uint32_t *index = &rec->columns[seen.source][amount];
    bool execution = seen.source == PDB_JFR_EXECUTION;
    if (*index == PDB_NONE || (execution && !rec->executions_typed))
        PDB_TRY(pdb_builder_column(rec->builder, type_of(rec, seen.source, amount), index, err));
    rec->executions_typed |= execution;
    struct pdb_column *column = &rec->builder->profile.columns.at[*index];
    column->period = seen.period;
    column->events += seen.count;
    return pdb_builder_add_real(rec->builder, seen.sample, *index, value, err);
}

/* A timer's ticks. A file's execution samples stay counts: the JDK samples only a few threads each
 * period, so they do not add up to CPU time. */
static enum pdb_status add_ticks(struct recording *rec, struct observation seen,
                                 struct pdb_error *err)
{
    bool wall = seen.source == PDB_JFR_WALL;
    if (rec->agent)
        seen.period = rec->agent->period;
    else
        seen.period = wall ? rec->settings.wall_period : rec->settings.execution_period;
    if (wall && !rec->agent && !seen.period) {
        seen.period = DEFAULT_WALL_PERIOD;
        rec->guessed_wall_period = true;
    }
    bool as_time = rec->agent ? seen.period > 0 : wall;
    if (as_time)
        PDB_TRY(add_value(rec, seen, true, (long double)seen.count * seen.period, err));
    return rec->agent && as_time ? PDB_OK : add_value(rec, seen, false, seen.count, err);
}

static enum pdb_status add_execution(struct recording *rec, struct pdb_jfr_record event,
                                     struct observation seen, struct pdb_error *err)
{
    bool sleeping = pdb_str_is(pdb_jfr_text(&rec->chunk, event, "state"), "STATE_SLEEPING");
    if (!rec->agent || !sleeping)
        PDB_TRY(add_ticks(rec, seen, err));
    /* Before it had an event for them, async-profiler wrote wall-clock samples as these. */
    seen.source = PDB_JFR_WALL;
    return pdb_str_is(rec->settings.event, "wall") ? add_ticks(rec, seen, err) : PDB_OK;
}

static enum pdb_status add_measured(struct recording *rec, struct pdb_jfr_record event,
                                    struct observation seen, struct pdb_error *err)
{
    const struct pdb_jfr_mapping *mapping = &pdb_jfr_mappings[seen.source];
    if (mapping->count)
        PDB_TRY(add_value(rec, seen, false, 1, err));
    if (!mapping->amount)
        return PDB_OK;
    long double amount = pdb_jfr_number(event, mapping->amount_field);
    if (strcmp(mapping->amount_unit, "nanoseconds") == 0)
        amount = roundl(amount * PDB_SECOND / rec->chunk.ticks_per_second);
    return add_value(rec, seen, true, amount, err);
}

static enum pdb_status find_labels(struct recording *rec, struct pdb_jfr_record event,
                                   uint32_t *label_set, struct pdb_error *err)
{
    const struct pdb_jfr_chunk *chunk = &rec->chunk;
    if (rec->agent) {
        uint64_t context = (uint64_t)pdb_jfr_number(event, "contextId");
        uint32_t found = pdb_map_get(&rec->labels_by_context, context);
        *label_set = found == PDB_NONE ? PDB_NO_LABELS : found;
        return PDB_OK;
    }
    struct pdb_jfr_record thread = pdb_jfr_constant(chunk, event, "sampledThread");
    if (!thread.type)
        thread = pdb_jfr_constant(chunk, event, "eventThread");
    struct pdb_jfr_record state = pdb_jfr_constant(chunk, event, "state");
    uint64_t key =
        (uint64_t)pdb_jfr_constant_id(chunk, thread) << 32 | pdb_jfr_constant_id(chunk, state);
    uint32_t *known = pdb_map_slot(chunk->arena, &rec->labels_by_thread, key);
    if (*known == PDB_NONE) {
        struct pdb_str name = pdb_jfr_text(chunk, thread, "javaName");
        struct pdb_label labels[] = {
            {PDB_STR("thread"), name.len ? name : pdb_jfr_text(chunk, thread, "osName")},
            {PDB_STR("state"), pdb_jfr_text(chunk, state, "name")},
        };
        PDB_TRY(pdb_builder_labels(rec->builder, labels, PDB_COUNT(labels), known, err));
    }
    *label_set = *known;
    return PDB_OK;
}

static enum pdb_status add_event(struct recording *rec, struct pdb_jfr_event *raw,
                                 enum pdb_jfr_source source, struct pdb_error *err)
{
    const struct pdb_jfr_chunk *chunk = &rec->chunk;
    struct pdb_jfr_value values[PDB_JFR_MAX_FIELDS];
    struct pdb_jfr_record event =
        pdb_jfr_read_record(chunk, &raw->body, &chunk->types.at[raw->type], values);
    struct observation seen = {source, .count = 1};
    if (source == PDB_JFR_WALL) /* it stands for all the ticks through which a thread slept */
        seen.count = pdb_jfr_number(event, "samples");
    if (raw->body.failed || seen.count < 0 || seen.count > INT32_MAX)
        return pdb_fail(err, PDB_BAD_INPUT, "it is damaged");

    struct pdb_jfr_record trace = pdb_jfr_constant(chunk, event, "stackTrace");
    uint32_t label_set;
    PDB_TRY(find_labels(rec, event, &label_set, err));
    PDB_TRY(pdb_jfr_sample(&rec->stacks, trace, label_set, &seen.sample, err));
    if (source == PDB_JFR_WALL)
        return add_ticks(rec, seen, err);
    if (source != PDB_JFR_EXECUTION)
        return add_measured(rec, event, seen, err);
    rec->executions++;
    rec->truncated += pdb_jfr_number(trace, "truncated") != 0;
    return add_execution(rec, event, seen, err);
}

/* Chunks can overlap: under jfrsync, the JDK and async-profiler each write their own. */
static enum pdb_status add_span(struct recording *rec, struct pdb_error *err)
{
    const struct pdb_jfr_chunk *chunk = &rec->chunk;
    struct pdb_profile *profile = &rec->builder->profile;
    int64_t end;
    if (profile->time == PDB_NO_TIME || chunk->time < profile->time)
        profile->time = chunk->time;
    if (__builtin_add_overflow(profile->duration, chunk->duration, &profile->duration) ||
        __builtin_add_overflow(chunk->time, chunk->duration, &end))
        return pdb_fail(err, PDB_BAD_INPUT, "its duration is impossible");
    rec->end = PDB_MAX(rec->end, end);
    profile->duration = PDB_MIN(profile->duration, rec->end - profile->time);
    return PDB_OK;
}

static void count_lost(struct recording *rec, struct pdb_jfr_event *raw)
{
    const struct pdb_jfr_type *type = &rec->chunk.types.at[raw->type];
    struct pdb_jfr_value values[PDB_JFR_MAX_FIELDS];
    if (!pdb_str_is(type->name, "jdk.CPUTimeSamplesLost"))
        return;
    int64_t lost =
        pdb_jfr_number(pdb_jfr_read_record(&rec->chunk, &raw->body, type, values), "lostSamples");
    if (lost > 0 && lost <= INT32_MAX)
        rec->lost += lost;
}

static enum pdb_status read_chunk(struct recording *rec, struct pdb_arena *arena,
                                  struct pdb_str bytes, struct pdb_error *err)
{
    struct pdb_jfr_chunk *chunk = &rec->chunk;
    PDB_TRY(pdb_jfr_open(arena, bytes, chunk, err));
    rec->stacks = (struct pdb_jfr_stacks){chunk, rec->builder, .name.arena = arena};
    rec->labels_by_thread = (struct pdb_map){0};
    if (pdb_jfr_read_settings(chunk, &rec->settings))
        rec->settings.event = pdb_builder_str(rec->builder, rec->settings.event);
    rec->executions_typed = false;

    PDB_TRY(add_span(rec, err));

    enum pdb_jfr_source *sources = PDB_ARRAY(arena, enum pdb_jfr_source, chunk->types.count);
    for (size_t i = 0; i < chunk->types.count; i++)
        sources[i] = pdb_jfr_source_of(chunk->types.at[i].name);
    for (struct pdb_jfr_event event = {0}; pdb_jfr_next(chunk, &event);) {
        if (event.type == PDB_NONE)
            continue;
        enum pdb_jfr_source source = sources[event.type];
        if (source == PDB_JFR_SOURCES)
            count_lost(rec, &event);
        else if (add_event(rec, &event, source, err) != PDB_OK)
            return pdb_error_prefix(err, "the %s at offset %zu", pdb_jfr_mappings[source].event,
                                    event.offset);
    }
    return PDB_OK;
}

static enum pdb_status add_contexts(struct recording *rec, struct pdb_arena *scratch,
                                    struct pdb_error *err)
{
    for (size_t i = 0; i < rec->agent->contexts.count; i++) {
        const struct pdb_jfr_context *context = &rec->agent->contexts.at[i];
        uint32_t *label_set = pdb_map_slot(scratch, &rec->labels_by_context, context->id);
        PDB_TRY(pdb_builder_labels(rec->builder, context->labels.at, context->labels.count,
                                   label_set, err));
    }
    return PDB_OK;
}

static size_t default_column(const struct recording *rec)
{
    for (size_t source = 0; source < PDB_JFR_SOURCES; source++)
        for (int amount = 1; amount >= 0; amount--)
            if (rec->columns[source][amount] != PDB_NONE)
                return rec->columns[source][amount];
    return 0;
}

static enum pdb_status finish(struct recording *rec, struct pdb_error *err)
{
    struct pdb_builder *builder = rec->builder;
    builder->profile.default_column = default_column(rec);
    if (rec->agent) {
        pdb_labels_set(builder->arena, &builder->profile.labels, PDB_STR("jfr_event"),
                       rec->settings.event);
        return PDB_OK;
    }
    if (builder->profile.columns.count == 0)
        pdb_builder_note(builder, "the recording has no samples; record for longer, with "
                                  "-XX:StartFlightRecording=settings=profile");
    if (rec->guessed_wall_period)
        pdb_builder_note(builder,
                         "the recording gives no wall-clock interval, so `wall` assumes "
                         "async-profiler's default of 50ms; `wall_samples` has the counts");
    if (rec->lost)
        pdb_builder_note(builder, "the JVM lost %" PRId64 " CPU-time samples, which `cpu` lacks",
                         rec->lost);
    if (rec->truncated > rec->executions / 20)
        pdb_builder_note(builder,
                         "%" PRId64 " of %" PRId64 " samples lack their outermost frames; record "
                         "with a larger -XX:FlightRecorderOptions=stackdepth=N",
                         rec->truncated, rec->executions);
    if (rec->executions)
        return PDB_OK;
    uint32_t samples; /* every file has the type, if only with a total of 0 */
    return pdb_builder_column(builder, pdb_jfr_sample_type(PDB_JFR_EXECUTION, false), &samples,
                              err);
}

/* Whether `rest`, which follows the chunk in hand, is what a running or killed JVM had yet to
 * finish. A file that was cut off later has a finished header there, and is damaged. */
static bool is_unfinished_end(const struct recording *rec, struct pdb_str rest)
{
    bool last = rest.len && !memmem(rest.ptr + 1, rest.len - 1, "FLR\0\0\2", 6);
    return last &&
           (pdb_jfr_is_unfinished(rest) || (rec->chunk.live && !pdb_str_starts(rest, "FLR")));
}

static enum pdb_status read_jfr(struct pdb_read *read, struct pdb_error *err)
{
    struct pdb_str bytes;
    PDB_TRY(pdb_input_all(read->input, &bytes, err));
    struct recording rec = {read->builder, read->options->jfr_agent};
    memset(rec.columns, 0xff, sizeof rec.columns);
    if (rec.agent)
        PDB_TRY(add_contexts(&rec, read->scratch, err));
    struct pdb_arena *chunk_arena = pdb_arena_child(read->scratch);
    for (size_t at = 0, number = 1; at < bytes.len || number == 1; number++) {
        if (read_chunk(&rec, chunk_arena, pdb_str_slice(bytes, at, bytes.len), err) != PDB_OK)
            return pdb_error_prefix(err, "JFR chunk %zu, at byte %zu", number, at);
        at += rec.chunk.bytes.len;
        pdb_arena_reset(chunk_arena);
        if (is_unfinished_end(&rec, pdb_str_slice(bytes, at, bytes.len))) {
            pdb_builder_note(read->builder,
                             "the recording was still being written, so its last %zu of %zu bytes "
                             "cannot be read; `jcmd PID JFR.dump` writes a whole one",
                             bytes.len - at, bytes.len);
            break;
        }
    }
    return finish(&rec, err);
}

static bool sniff_jfr(struct pdb_read *read, struct pdb_str head)
{
    (void)read;
    size_t length = PDB_MIN(head.len, PDB_JFR_MAGIC.len);
    return pdb_str_equal(pdb_str_slice(head, 0, length), PDB_JFR_MAGIC);
}

const struct pdb_format pdb_format_jfr = {"jfr", sniff_jfr, read_jfr};
