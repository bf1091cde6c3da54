/* Java Flight Recorder files, from the JDK and from async-profiler. jfr/ has the parts. */
#include "db/formats/jfr/jfr.h"

#include <inttypes.h>
#include <math.h>

#include "db/formats/common/text.h"
#include "db/formats/jfr/allocations.h"
#include "db/formats/jfr/events.h"
#include "db/formats/jfr/labels.h"
#include "db/formats/jfr/settings.h"
#include "db/formats/jfr/stacks.h"

/* What async-profiler uses when it records an interval of 0. */
#define DEFAULT_WALL_PERIOD (50 * PDB_MILLISECOND)

struct recording {
    struct pdb_builder *builder;
    const struct pdb_jfr_agent *agent; /* or NULL */
    struct pdb_jfr_allocations allocations;
    struct pdb_jfr_settings settings;
    uint32_t columns[PDB_JFR_SOURCES][2]; /* of the count and the amount; PDB_NONE until needed */
    bool watched[PDB_JFR_SOURCES];        /* in any chunk */
    int64_t executions, truncated, lost;
    int64_t end; /* of the chunk that ends last */
    bool guessed_wall_period;

    /* Of the chunk in hand. */
    struct pdb_jfr_chunk chunk;
    struct pdb_jfr_stacks stacks;
    struct pdb_jfr_labels labels;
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

/* Nanoseconds between a timer's ticks; 0 if unknown. An agent's word is second to the file's. */
static int64_t period_of(struct recording *rec, enum pdb_jfr_source source)
{
    const struct pdb_jfr_settings *settings = &rec->settings;
    bool wall = source == PDB_JFR_WALL;
    int64_t stated = wall ? settings->wall_period : settings->execution_period;
    if (stated)
        return stated;
    if (rec->agent && (!wall || !settings->wall_apart))
        return rec->agent->period;
    rec->guessed_wall_period |= wall;
    return wall ? DEFAULT_WALL_PERIOD : 0;
}

/* A file's execution samples stay counts: the JDK samples only a few threads each period, so they
 * do not add up to CPU time. */
static void choose_measures(const struct recording *rec, struct observation seen, bool *count,
                            bool *time)
{
    *time = rec->agent ? seen.period > 0 : seen.source == PDB_JFR_WALL;
    *count = !rec->agent || !*time;
}

static enum pdb_status add_ticks(struct recording *rec, enum pdb_jfr_source source,
                                 struct observation seen, struct pdb_error *err)
{
    bool count, time;
    seen.source = source;
    seen.period = period_of(rec, source);
    choose_measures(rec, seen, &count, &time);
    if (time)
        PDB_TRY(add_value(rec, seen, true, (long double)seen.count * seen.period, err));
    return count ? add_value(rec, seen, false, seen.count, err) : PDB_OK;
}

/* Under `nobatch`, and before it had an event for them, async-profiler writes wall-clock samples as
 * these. Where a CPU timer runs too, that one's have STATE_DEFAULT. */
static enum pdb_status add_execution(struct recording *rec, struct pdb_jfr_record event,
                                     struct observation seen, struct pdb_error *err)
{
    struct pdb_str state = pdb_jfr_text(&rec->chunk, event, "state");
    bool sleeping = pdb_str_is(state, "STATE_SLEEPING");
    if (rec->settings.wall_apart && !pdb_str_is(state, "STATE_DEFAULT"))
        return add_ticks(rec, PDB_JFR_WALL, seen, err);
    if (!sleeping)
        PDB_TRY(add_ticks(rec, PDB_JFR_EXECUTION, seen, err));
    return rec->settings.wall_only ? add_ticks(rec, PDB_JFR_WALL, seen, err) : PDB_OK;
}

static enum pdb_status add_wall(struct recording *rec, struct pdb_jfr_record event,
                                struct observation seen, struct pdb_error *err)
{
    if (rec->agent && rec->settings.wall_only &&
        pdb_str_is(pdb_jfr_text(&rec->chunk, event, "state"), "STATE_RUNNABLE"))
        PDB_TRY(add_ticks(rec, PDB_JFR_EXECUTION, seen, err));
    return add_ticks(rec, PDB_JFR_WALL, seen, err);
}

static enum pdb_status add_measured(struct recording *rec, struct pdb_jfr_record event,
                                    size_t offset, struct observation seen, struct pdb_error *err)
{
    const struct pdb_jfr_mapping *mapping = &pdb_jfr_mappings[seen.source];
    if (mapping->count)
        PDB_TRY(add_value(rec, seen, false, 1, err));
    if (!mapping->amount)
        return PDB_OK;
    long double amount = seen.source == PDB_JFR_ALLOC_SAMPLE
                             ? pdb_jfr_allocated(&rec->allocations, &rec->chunk, event, offset)
                             : pdb_jfr_number(event, mapping->amount_field);
    if (strcmp(mapping->amount_unit, "nanoseconds") == 0)
        amount = roundl(amount * PDB_SECOND / rec->chunk.ticks_per_second);
    return add_value(rec, seen, true, amount, err);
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
    PDB_TRY(pdb_jfr_label_set(&rec->labels, event, &label_set, err));
    PDB_TRY(pdb_jfr_sample(&rec->stacks, trace, label_set, &seen.sample, err));
    if (source == PDB_JFR_WALL)
        return add_wall(rec, event, seen, err);
    if (source != PDB_JFR_EXECUTION)
        return add_measured(rec, event, raw->offset, seen, err);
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
    rec->labels = (struct pdb_jfr_labels){chunk, rec->builder, rec->agent};
    if (pdb_jfr_read_settings(chunk, &rec->settings))
        rec->settings.event = pdb_builder_str(rec->builder, rec->settings.event);
    rec->executions_typed = false;
    for (size_t source = 0; source < PDB_JFR_SOURCES; source++)
        rec->watched[source] |= rec->settings.enabled[source];
    pdb_jfr_survey_allocations(&rec->allocations, chunk);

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

static size_t default_column(const struct recording *rec)
{
    for (size_t source = 0; source < PDB_JFR_SOURCES; source++)
        for (int amount = 1; amount >= 0; amount--)
            if (rec->columns[source][amount] != PDB_NONE)
                return rec->columns[source][amount];
    return 0;
}

/* An event that was watched for and never came has cost nothing. Without its types, the recording
 * would drop out of every mean. Any file has `samples`. */
static enum pdb_status add_zeros(struct recording *rec, struct pdb_error *err)
{
    for (enum pdb_jfr_source source = 0; source < PDB_JFR_SOURCES; source++) {
        uint32_t *columns = rec->columns[source];
        if (!rec->watched[source] || columns[false] != PDB_NONE || columns[true] != PDB_NONE)
            continue;
        const struct pdb_jfr_mapping *mapping = &pdb_jfr_mappings[source];
        bool count = mapping->count, amount = mapping->amount;
        if (source == PDB_JFR_EXECUTION || source == PDB_JFR_WALL)
            choose_measures(rec, (struct observation){source, .period = period_of(rec, source)},
                            &count, &amount);
        if (count)
            PDB_TRY(pdb_builder_column(rec->builder, type_of(rec, source, false), &columns[false],
                                       err));
        if (amount)
            PDB_TRY(
                pdb_builder_column(rec->builder, type_of(rec, source, true), &columns[true], err));
    }
    return PDB_OK;
}

/* Where the JVM's own figure is much larger, other tools show that. */
static void note_allocations(const struct recording *rec)
{
    enum { MEBIBYTE = 1 << 20, SHARE = 10 };
    uint32_t column = rec->columns[PDB_JFR_ALLOC_SAMPLE][true];
    long double left_out = rec->allocations.left_out;
    if (left_out >= MEBIBYTE && left_out * SHARE > pdb_column_total(&rec->builder->profile, column))
        pdb_builder_note(
            rec->builder,
            "`alloc_sample_bytes` leaves out %.0Lf MiB from before the recording; in a "
            "recording of a second or less it also lacks much that came after a "
            "thread's last sample",
            left_out / MEBIBYTE);
}

static enum pdb_status finish(struct recording *rec, struct pdb_error *err)
{
    struct pdb_builder *builder = rec->builder;
    /* A recording of locks alone may well have no events. */
    bool locks = rec->watched[PDB_JFR_MONITOR] || rec->watched[PDB_JFR_PARK];
    bool locks_alone = locks && !rec->watched[PDB_JFR_EXECUTION];
    bool empty = !builder->profile.columns.count;
    if (empty && locks_alone)
        PDB_TRY(add_zeros(rec, err));
    builder->profile.default_column = default_column(rec);
    rec->watched[PDB_JFR_EXECUTION] |= !rec->agent;
    PDB_TRY(add_zeros(rec, err));
    if (rec->agent) {
        pdb_labels_set(builder->arena, &builder->profile.labels, PDB_STR("jfr_event"),
                       rec->settings.event);
        return PDB_OK;
    }
    if (empty && !locks_alone)
        pdb_builder_note(builder, "the recording has no samples; record for longer, with "
                                  "-XX:StartFlightRecording=settings=profile");
    if (rec->guessed_wall_period)
        pdb_builder_note(builder,
                         "the recording gives no wall-clock interval, so `wall` assumes "
                         "async-profiler's default of 50ms; `wall_samples` has the counts");
    note_allocations(rec);
    if (rec->lost)
        pdb_builder_note(builder, "the JVM lost %" PRId64 " CPU-time samples, which `cpu` lacks",
                         rec->lost);
    if (rec->truncated > rec->executions / 20)
        pdb_builder_note(builder,
                         "%" PRId64 " of %" PRId64 " samples lack their outermost frames; record "
                         "with a larger -XX:FlightRecorderOptions=stackdepth=N",
                         rec->truncated, rec->executions);
    return PDB_OK;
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
    struct recording rec = {read->builder, read->options->jfr_agent, {read->scratch}};
    memset(rec.columns, 0xff, sizeof rec.columns);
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
