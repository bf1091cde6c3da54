/* Chrome's trace events: V8's CPU profiles, which come in chunks, and durations, which nest. */
#include "db/formats/common/call_tree.h"
#include "db/formats/common/text.h"
#include "db/formats/json/cpuprofile.h"
#include "db/model/types.h"

/* Times are rounded to this, so a child may seem to outlast its parent by as much. */
#define ROUNDING INT64_C(1000)
/* Leaves room to add and subtract times. */
#define LAST_TIME (INT64_MAX / 2)
/* Every `ph` that the format defines, whether it is read or not. */
#define PHASES "BEXiICbneSTpFstfPNODMVvRc()="

struct event {
    const struct pdb_json *json;
    int64_t start, end;
    uint32_t node;
    char phase;
};

struct events {
    struct event *at;
    size_t count, capacity;
};

struct thread {
    struct pdb_str name, pid, tid;
    struct events spans, marks; /* X; B and E */
    int64_t sampled_until;
};

struct recording {
    uint32_t thread;
    int64_t start;
    bool opened;
    struct events chunks;
};

struct trace {
    struct pdb_read *read;
    struct pdb_arena *scratch;
    struct pdb_buf key;
    struct pdb_intern thread_keys, recording_keys;
    PDB_VEC(struct thread) threads;
    PDB_VEC(struct recording) recordings;
    int64_t first, last;
    size_t unpaired, cut_short, repeated, unknown;
};

static struct pdb_str field(const struct pdb_json *object, const char *key)
{
    return pdb_json_string(pdb_json_get(object, key));
}

/* Ids of threads and of recordings both count within a process. */
static uint32_t number_of(struct trace *trace, struct pdb_intern *keys,
                          const struct pdb_json *event, const char *id)
{
    trace->key.len = 0;
    pdb_buf_str(&trace->key, field(event, "pid"));
    pdb_buf_char(&trace->key, '\0');
    pdb_buf_str(&trace->key, field(event, id));
    return pdb_intern(trace->scratch, keys, pdb_buf_view(&trace->key));
}

static struct thread *thread_of(struct trace *trace, const struct pdb_json *event)
{
    uint32_t index = number_of(trace, &trace->thread_keys, event, "tid");
    if (index == trace->threads.count)
        PDB_PUSH(trace->scratch, trace->threads,
                 (struct thread){.pid = field(event, "pid"),
                                 .tid = field(event, "tid"),
                                 .sampled_until = -LAST_TIME});
    return &trace->threads.at[index];
}

/* Chunks come from the sampler's thread; the event that opens them names the one sampled. */
static void take_chunk(struct trace *trace, struct event event, bool opens)
{
    const struct thread *thread = thread_of(trace, event.json);
    uint32_t index = number_of(trace, &trace->recording_keys, event.json, "id");
    if (index == trace->recordings.count)
        PDB_PUSH(trace->scratch, trace->recordings, (struct recording){0});
    struct recording *recording = &trace->recordings.at[index];
    if (opens || (!recording->opened && !recording->chunks.count)) {
        recording->thread = (uint32_t)(thread - trace->threads.at);
        recording->start = event.start;
    }
    recording->opened |= opens;
    if (!opens)
        PDB_PUSH(trace->scratch, recording->chunks, event);
}

static bool read_time(const struct pdb_json *event, const char *key, int64_t *out)
{
    return pdb_json_scaled(pdb_json_get(event, key), 3, out) && *out > -LAST_TIME &&
           *out < LAST_TIME;
}

static enum pdb_status take_event(struct trace *trace, const struct pdb_json *json,
                                  struct pdb_error *err)
{
    struct pdb_str phase = field(json, "ph"), name = field(json, "name");
    const struct pdb_json *args = pdb_json_get(json, "args");
    struct event event = {json, .phase = phase.len == 1 ? phase.ptr[0] : '?'};
    if (!pdb_json_is(json, PDB_JSON_OBJECT))
        return pdb_fail(err, PDB_BAD_INPUT, "expected an object");
    trace->unknown += !memchr(PHASES, event.phase, sizeof PHASES - 1);
    if (event.phase == 'M' && pdb_str_is(name, "thread_name"))
        thread_of(trace, json)->name = field(args, "name");
    bool opens = pdb_str_is(name, "Profile");
    bool sampled = event.phase == 'P' && (opens || pdb_str_is(name, "ProfileChunk"));
    if (!sampled && event.phase != 'X' && event.phase != 'B' && event.phase != 'E')
        return PDB_OK;
    /* clang ends with the sums of its events, as events. */
    if (pdb_str_starts(name, "Total ") && pdb_json_get(args, "avg ms"))
        return PDB_OK;
    int64_t length = 0;
    if (!read_time(json, "ts", &event.start))
        return pdb_fail(err, PDB_BAD_INPUT, "`ts` is not a time in microseconds");
    bool timed = event.phase == 'X' && pdb_json_get(json, "dur");
    if (timed && !read_time(json, "dur", &length))
        return pdb_fail(err, PDB_BAD_INPUT, "`dur` is not a time in microseconds");
    event.end = PDB_MIN(event.start + PDB_MAX(length, 0), LAST_TIME);
    trace->first = PDB_MIN(trace->first, event.start);
    trace->last = PDB_MAX(trace->last, event.end);
    struct thread *thread = thread_of(trace, json);
    if (sampled)
        take_chunk(trace, event, opens);
    else if (event.phase != 'X')
        PDB_PUSH(trace->scratch, thread->marks, event);
    else if (timed && length >= 0)
        PDB_PUSH(trace->scratch, thread->spans, event);
    else
        trace->unpaired++;
    return PDB_OK;
}

/* By start, then the longest first, then as written. */
static int outer_first(const void *one, const void *other, void *context)
{
    (void)context;
    const struct event *a = one, *b = other;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (a->end != b->end)
        return a->end > b->end ? -1 : 1;
    return (a->json > b->json) - (a->json < b->json);
}

static void sort_events(struct events *events)
{
    pdb_sort(events->at, events->count, sizeof *events->at, outer_first, NULL);
}

static enum pdb_status labels_of(struct trace *trace, const struct thread *thread,
                                 uint32_t *label_set, struct pdb_error *err)
{
    const struct pdb_label labels[] = {{PDB_STR("thread"), thread->name},
                                       {PDB_STR("pid"), thread->pid},
                                       {PDB_STR("tid"), thread->tid}};
    return pdb_builder_labels(trace->read->builder, labels, PDB_COUNT(labels), label_set, err);
}

/* One member of a cpuprofile, from its parts in the chunks. */
static struct pdb_json_member join(struct trace *trace, const struct events *chunks,
                                   const char *key)
{
    PDB_VEC(struct pdb_json) items = {0};
    for (size_t i = 0; i < chunks->count; i++) {
        const struct pdb_json *data =
            pdb_json_get(pdb_json_get(chunks->at[i].json, "args"), "data");
        const struct pdb_json *part = pdb_json_get(data, key);
        if (!part)
            part = pdb_json_get(pdb_json_get(data, "cpuProfile"), key);
        for (size_t k = 0; k < pdb_json_length(part); k++)
            PDB_PUSH(trace->scratch, items, part->items[k]);
    }
    return (struct pdb_json_member){{PDB_JSON_STRING, (uint32_t)strlen(key), .text = key},
                                    {PDB_JSON_ARRAY, (uint32_t)items.count, .items = items.at}};
}

static enum pdb_status add_recording(struct trace *trace, struct recording *recording,
                                     struct pdb_error *err)
{
    struct thread *thread = &trace->threads.at[recording->thread];
    struct events *chunks = &recording->chunks;
    sort_events(chunks);
    const struct pdb_json_member members[] = {join(trace, chunks, "samples"),
                                              join(trace, chunks, "nodes"),
                                              join(trace, chunks, "timeDeltas")};
    if (!members[0].value.count)
        return PDB_OK;
    if (recording->start < thread->sampled_until) {
        trace->repeated++;
        return PDB_OK;
    }
    thread->sampled_until = chunks->at[chunks->count - 1].start;
    struct pdb_json root = {PDB_JSON_OBJECT, PDB_COUNT(members), .members = members};
    uint32_t label_set;
    PDB_TRY(labels_of(trace, thread, &label_set, err));
    if (pdb_add_cpuprofile(trace->read, &root, label_set, err) != PDB_OK)
        return pdb_error_prefix(err, "the CPU profile of process %.*s, thread %.*s",
                                PDB_FMT(thread->pid), PDB_FMT(thread->tid));
    return PDB_OK;
}

static int earliest_first(const void *one, const void *other, void *context)
{
    (void)context;
    const struct recording *a = one, *b = other;
    return (a->start > b->start) - (a->start < b->start);
}

/* Makes a span of each B and its E. */
static void pair_marks(struct trace *trace, struct thread *thread)
{
    struct events *marks = &thread->marks;
    size_t open = 0; /* those are kept at the front */
    sort_events(marks);
    for (size_t i = 0; i < marks->count; i++) {
        struct event mark = marks->at[i];
        if (mark.phase == 'B') {
            marks->at[open++] = mark;
        } else if (open) {
            marks->at[--open].end = mark.start;
            PDB_PUSH(trace->scratch, thread->spans, marks->at[open]);
        } else {
            trace->unpaired++;
        }
    }
    trace->unpaired += open;
}

/* The spans that are open at one time, and the time up to which all is counted. */
struct sweep {
    struct pdb_call_tree tree;
    struct pdb_map node_by_call;
    struct events open;
    int64_t at;
    uint32_t column;
};

/* Gives each stretch of time to the innermost span, and closes those that have ended. */
static enum pdb_status pass_time(struct sweep *sweep, int64_t until, struct pdb_error *err)
{
    for (; sweep->open.count; sweep->open.count--) {
        const struct event *inner = &sweep->open.at[sweep->open.count - 1];
        int64_t end = PDB_MIN(inner->end, until);
        uint32_t sample;
        if (end > sweep->at) {
            PDB_TRY(pdb_call_tree_sample(&sweep->tree, inner->node, &sample, err));
            PDB_TRY(
                pdb_builder_add(sweep->tree.builder, sample, sweep->column, end - sweep->at, err));
            sweep->at = end;
        }
        if (inner->end > until)
            break;
    }
    sweep->at = until;
    return PDB_OK;
}

static enum pdb_status open_span(struct trace *trace, struct sweep *sweep, struct event span,
                                 struct pdb_error *err)
{
    uint32_t parent = PDB_NONE, frame;
    PDB_TRY(pass_time(sweep, span.start, err));
    /* What is left of a span is no more than rounding: this one follows it. */
    while (sweep->open.count) {
        int64_t end = sweep->open.at[sweep->open.count - 1].end;
        if (end - span.start > ROUNDING || span.end <= end)
            break;
        sweep->open.count--;
    }
    if (sweep->open.count) {
        const struct event *outer = &sweep->open.at[sweep->open.count - 1];
        trace->cut_short += span.end - outer->end > ROUNDING;
        span.end = PDB_MIN(span.end, outer->end);
        parent = outer->node;
    }
    PDB_TRY(pdb_builder_frame(sweep->tree.builder,
                              (struct pdb_frame){.name = field(span.json, "name")}, &frame, err));
    uint32_t *node =
        pdb_map_slot(trace->scratch, &sweep->node_by_call, (uint64_t)parent << 32 | frame);
    if (*node == PDB_NONE)
        *node = pdb_call_tree_add(&sweep->tree, parent, frame);
    span.node = *node;
    PDB_PUSH(trace->scratch, sweep->open, span);
    return PDB_OK;
}

static enum pdb_status add_durations(struct trace *trace, struct thread *thread,
                                     struct pdb_error *err)
{
    struct sweep sweep = {.tree = {trace->read->builder, trace->scratch}};
    struct pdb_type type = pdb_type_of(PDB_STR("events"), PDB_STR("ns"));
    type.family = PDB_STR("trace");
    pair_marks(trace, thread);
    if (!thread->spans.count)
        return PDB_OK;
    PDB_TRY(pdb_builder_column(sweep.tree.builder, type, &sweep.column, err));
    PDB_TRY(labels_of(trace, thread, &sweep.tree.label_set, err));
    sort_events(&thread->spans);
    for (size_t i = 0; i < thread->spans.count; i++)
        PDB_TRY(open_span(trace, &sweep, thread->spans.at[i], err));
    return pass_time(&sweep, LAST_TIME, err);
}

static void note_oddities(const struct trace *trace)
{
    struct pdb_builder *builder = trace->read->builder;
    if (trace->unknown)
        pdb_builder_note(builder,
                         "events whose `ph` is missing or unknown, which were left out: %zu",
                         trace->unknown);
    if (trace->unpaired)
        pdb_builder_note(builder, "events with no start or no end, which were left out: %zu",
                         trace->unpaired);
    if (trace->cut_short)
        pdb_builder_note(builder,
                         "events that outlast the one they start in, and were cut to it: %zu",
                         trace->cut_short);
    if (trace->repeated)
        pdb_builder_note(builder,
                         "CPU profiles of a thread that was being sampled already, which were left "
                         "out: %zu",
                         trace->repeated);
}

/* A bare list need not be closed, so that a program that dies still leaves a trace. */
static enum pdb_status close_list(struct pdb_read *read, struct pdb_error *err)
{
    struct pdb_str all;
    PDB_TRY(pdb_input_all(read->input, &all, err));
    struct pdb_str text = pdb_str_trim(all);
    if (!pdb_str_starts(text, "[") || pdb_str_ends(text, "]"))
        return PDB_OK;
    struct pdb_buf closed = {.arena = read->scratch};
    pdb_buf_add(&closed, all.ptr,
                (size_t)(text.ptr - all.ptr) + text.len - pdb_str_ends(text, ","));
    pdb_buf_char(&closed, ']');
    read->input = pdb_input_of_bytes(read->scratch, pdb_buf_view(&closed), closed.len);
    return PDB_OK;
}

static enum pdb_status read_trace(struct pdb_read *read, struct pdb_error *err)
{
    struct trace trace = {
        read, read->scratch, {.arena = read->scratch}, .first = LAST_TIME, .last = -LAST_TIME};
    const struct pdb_json *events;
    PDB_TRY(close_list(read, err));
    PDB_TRY(pdb_read_json(read, &events, err));
    if (pdb_json_is(events, PDB_JSON_OBJECT))
        events = pdb_json_get(events, "traceEvents");
    if (!pdb_json_is(events, PDB_JSON_ARRAY))
        return pdb_fail(err, PDB_BAD_INPUT, "a trace needs a list of events, or `traceEvents`");
    for (size_t i = 0; i < events->count; i++)
        if (take_event(&trace, &events->items[i], err) != PDB_OK)
            return pdb_error_prefix(err, "traceEvents[%zu]", i);

    pdb_sort(trace.recordings.at, trace.recordings.count, sizeof(struct recording), earliest_first,
             NULL);
    for (size_t i = 0; i < trace.recordings.count; i++)
        PDB_TRY(add_recording(&trace, &trace.recordings.at[i], err));
    for (size_t i = 0; i < trace.threads.count; i++)
        PDB_TRY(add_durations(&trace, &trace.threads.at[i], err));
    if (!read->builder->profile.columns.count)
        return pdb_fail(err, PDB_NOT_PROFILE,
                        "not a profile: it is a Chrome trace with no CPU profile and no durations");
    read->builder->profile.duration = trace.last - trace.first;
    note_oddities(&trace);
    return PDB_OK;
}

static bool sniff_trace(struct pdb_read *read, struct pdb_str head)
{
    (void)read;
    head = pdb_str_trim(head);
    if (pdb_str_starts(head, "["))
        return pdb_opens_json_object(pdb_str_slice(head, 1, head.len)) &&
               pdb_str_contains(head, "\"ph\"");
    return pdb_json_opens_with_key(head, "traceEvents");
}

const struct pdb_format pdb_format_chrome_trace = {"chrome-trace", sniff_trace, read_trace};
