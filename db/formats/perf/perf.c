/* The text that `perf script` prints, read as a stream. */
#include "db/formats/common/words.h"
#include "db/formats/perf/events.h"
#include "db/formats/perf/header.h"
#include "db/formats/perf/layout.h"
#include "db/formats/perf/places.h"
#include "db/formats/perf/stack.h"

struct perf {
    struct pdb_read *read;
    struct pdb_perf_layout layout;
    struct pdb_perf_stack *stack;

    /* The sample being read. */
    bool open, after_blank, after_frame;
    bool frame_from_header; /* it stands only if no call chain follows */
    bool in_text;           /* a tracepoint's text may go on, up to the first frame */
    bool in_tracing_data;   /* simpleperf lists a tracepoint's fields below the frames */
    uint32_t column, label_set;
    int64_t weight;

    struct pdb_str event; /* of `column` */
    bool weighed;         /* likewise */
    struct pdb_perf_events unnamed;
    int64_t first_time, last_time;
    struct pdb_line_tally warnings, texts, stray_frames, broken_names;
    struct pdb_buf held; /* a line, kept while the next is looked at */
};

/* Whether the event is `name`, with or without modifiers (`:u`, `/freq=99/`) or a unit's prefix. */
static bool is_event(struct pdb_str event, const char *name)
{
    const char *found = memmem(event.ptr, event.len, name, strlen(name));
    if (!found || (found > event.ptr && found[-1] != '/'))
        return false;
    const char *end = found + strlen(name);
    return end == event.ptr + event.len || *end == ':' || *end == '/' || *end == ',';
}

static enum pdb_status find_column(struct perf *p, struct pdb_str event, int64_t period,
                                   struct pdb_error *err)
{
    struct pdb_profile *profile = &p->read->builder->profile;
    if (!event.len) {
        pdb_perf_events_sample(p->read->scratch, &p->unnamed, period);
        event = period >= 0 ? PDB_STR("events") : PDB_STR("samples");
    }
    if (!pdb_str_equal(event, p->event) || p->weighed != (period >= 0)) {
        bool clock = is_event(event, "cpu-clock") || is_event(event, "task-clock");
        bool cpu = clock || is_event(event, "cycles") || is_event(event, "cpu-cycles") ||
                   pdb_str_is(event, "samples");
        struct pdb_type type = {
            .family = cpu ? PDB_STR("process_cpu") : PDB_STR("perf"),
            .name = event,
            .unit = clock && period >= 0 ? PDB_STR("nanoseconds") : PDB_STR("count"),
            .period_type = clock ? PDB_STR("cpu") : event,
            .period_unit = clock ? PDB_STR("nanoseconds") : PDB_STR("count"),
        };
        PDB_TRY(pdb_builder_column(p->read->builder, type, &p->column, err));
        p->event = profile->columns.at[p->column].type.name;
        p->weighed = period >= 0;
    }
    /* The period is known only if it never varies. */
    struct pdb_column *column = &profile->columns.at[p->column];
    column->period = !column->events++ || column->period == period ? PDB_MAX(period, 0) : 0;
    return PDB_OK;
}

static enum pdb_status end_sample(struct perf *p, struct pdb_error *err)
{
    uint32_t sample;
    if (!p->open)
        return PDB_OK;
    p->open = false;
    PDB_TRY(pdb_perf_stack_finish(p->stack, p->label_set, p->frame_from_header, &sample, err));
    return pdb_builder_add(p->read->builder, sample, p->column, p->weight, err);
}

static enum pdb_status add_own_frame(struct perf *p, struct pdb_str frame, struct pdb_error *err)
{
    uint64_t address;
    p->after_frame = p->frame_from_header = frame.len && pdb_perf_take_address(&frame, &address);
    return p->after_frame ? pdb_perf_stack_add(p->stack, address, frame, err) : PDB_OK;
}

static enum pdb_status begin_sample(struct perf *p, struct pdb_perf_header header,
                                    struct pdb_error *err)
{
    PDB_TRY(end_sample(p, err));
    if (!p->layout.ids) {
        header.comm = header.task;
        header.pid.len = header.tid.len = 0;
    }
    const struct pdb_label labels[] = {
        {PDB_STR("comm"), header.comm}, {PDB_STR("pid"), header.pid}, {PDB_STR("tid"), header.tid}};
    PDB_TRY(pdb_builder_labels(p->read->builder, labels, PDB_COUNT(labels), &p->label_set, err));
    PDB_TRY(find_column(p, header.event, header.period, err));
    p->weight = header.period >= 0 ? header.period : 1;
    if (header.time > 0) {
        p->first_time = p->first_time ? PDB_MIN(p->first_time, header.time) : header.time;
        p->last_time = PDB_MAX(p->last_time, header.time);
    }
    p->open = true;
    p->after_blank = p->in_tracing_data = false;
    p->in_text = header.has_text;
    return add_own_frame(p, header.frame, err);
}

/* What must come before a frame's line is added. */
static enum pdb_status make_way(struct perf *p, struct pdb_str line, struct pdb_error *err)
{
    /* With no headers, a call chain is indented with tabs, and a lone frame is not. */
    if (!p->layout.headers && (!p->open || p->after_blank || *line.ptr != '\t'))
        PDB_TRY(begin_sample(p, (struct pdb_perf_header){.time = -1, .period = -1}, err));
    if (!p->open)
        return pdb_fail(err, PDB_BAD_INPUT, "a frame has no sample header above it");
    if (p->frame_from_header)
        pdb_perf_stack_clear(p->stack);
    if (p->after_blank && pdb_perf_stack_depth(p->stack))
        pdb_tally_line(p->read, &p->stray_frames);
    if (pdb_perf_stack_depth(p->stack) > p->read->builder->limits.depth)
        return pdb_past_depth(p->read->builder->limits.depth, err);
    p->frame_from_header = p->after_blank = p->in_text = false;
    p->after_frame = true;
    return PDB_OK;
}

static bool is_header(const struct perf *p, const struct pdb_perf_header *header,
                      struct pdb_str line)
{
    const struct pdb_perf_layout *layout = &p->layout;
    if (!layout->headers || header->record.len || (header->time >= 0) != layout->time ||
        (header->event.len > 0) != layout->event || (layout->ids && !header->tid.len))
        return false;
    if (layout->time || layout->event)
        return true;
    /* Any line could be a bare `comm`, so it must also stand where a header does. */
    if (layout->own_frame)
        return header->frame.len > 0;
    return (p->after_blank || !p->open) && *line.ptr != '\t' && !pdb_perf_is_warning(line);
}

/* Where there is no call chain, the frame follows the last line of the text. */
static enum pdb_status read_text(struct perf *p, struct pdb_str line, struct pdb_error *err)
{
    pdb_tally_line(p->read, &p->texts);
    struct pdb_str frame = pdb_perf_own_frame(line);
    if (pdb_perf_stack_depth(p->stack) || !pdb_perf_is_evident_frame(frame))
        return PDB_OK;
    return add_own_frame(p, frame, err);
}

static enum pdb_status read_other(struct perf *p, struct pdb_str line, struct pdb_error *err)
{
    struct pdb_perf_source source;
    if (pdb_perf_is_warning(line) || pdb_str_contains(line, "PERF_RECORD_LOST"))
        pdb_tally_line(p->read, &p->warnings);
    else if (pdb_str_contains(line, "PERF_RECORD_"))
        return PDB_OK;
    else if (p->after_frame && pdb_perf_parse_source(line, &source))
        return pdb_perf_stack_set_source(p->stack, source, err);
    else if (p->in_text)
        return read_text(p, line, err);
    else
        return pdb_fail(err, PDB_BAD_INPUT,
                        "%s is neither a frame nor a header like the first sample's; if it is a "
                        "remark, start it with #",
                        pdb_text_quote(p->read->scratch, line));
    return PDB_OK;
}

/* At a blank line, or at a line of other fields in its place. */
static enum pdb_status end_frames(struct perf *p)
{
    p->after_blank = true;
    return PDB_OK;
}

/* Whether the line is "tracing data:" or one of its "name : value". A value can run on. */
static bool take_tracing_data(struct perf *p, struct pdb_str line)
{
    if (p->open && pdb_str_is(pdb_str_trim(line), "tracing data:"))
        return p->in_text = p->in_tracing_data = true;
    pdb_take_word(&line);
    return p->in_tracing_data && pdb_str_is(pdb_first_word(line).text, ":");
}

/* `line` starts with what could be an address. So does a damaged header of `dd` or `cc1`, and so
 * can a tracepoint's text. */
static bool is_frame(const struct perf *p, struct pdb_str line)
{
    if (p->in_tracing_data || pdb_str_contains(line, "PERF_RECORD_") || pdb_perf_is_warning(line))
        return false;
    struct pdb_str rest = line;
    if (p->in_text)
        return pdb_take_word(&rest).width >= PDB_PERF_ADDRESS_WIDTH ||
               (pdb_perf_is_evident_frame(line) && !pdb_perf_own_frame(rest).len);
    return !p->after_blank || pdb_is_blank(*line.ptr) || pdb_perf_is_evident_frame(line);
}

static enum pdb_status read_line(struct perf *p, struct pdb_str line, struct pdb_error *err)
{
    struct pdb_str text = line;
    uint64_t address;
    bool addressed = pdb_perf_take_address(&text, &address);
    bool midway =
        p->open && !p->after_blank && !p->frame_from_header && !p->in_text && p->layout.headers;
    if (addressed && midway && text.len &&
        pdb_perf_stack_depth(p->stack) <= p->read->builder->limits.depth &&
        pdb_perf_stack_add_known(p->stack, address, text)) {
        p->after_frame = true;
        return PDB_OK;
    }
    if (!line.len)
        return end_frames(p);
    struct pdb_perf_header header;
    bool opens = false;
    if (*line.ptr != '\t' || !pdb_perf_is_aligned_frame(line)) {
        pdb_perf_parse_header(line, &header);
        if (header.metric)
            return end_frames(p);
        if (p->read->places && pdb_str_starts(header.record, "PERF_RECORD_MMAP"))
            pdb_perf_places_map(p->read->places, line);
        opens = is_header(p, &header, line);
    }
    /* A `comm` can start as any other line does. */
    if (opens && header.tid.len && header.time >= 0)
        return begin_sample(p, header, err);
    if (take_tracing_data(p, line))
        return PDB_OK;
    if (p->open && pdb_perf_is_trailer(line))
        return end_frames(p);
    if (opens)
        return begin_sample(p, header, err);
    if (p->open && !pdb_perf_is_aligned_frame(line) && pdb_perf_has_branch(line))
        return end_frames(p);
    if (pdb_str_starts(pdb_str_trim(line), "#"))
        return PDB_OK;
    if (!addressed || !is_frame(p, line))
        return read_other(p, line, err);
    PDB_TRY(make_way(p, line, err));
    return pdb_perf_stack_add(p->stack, address, text, err);
}

/* Gives the next line without taking it. `*line` moves to where that cannot spoil it. */
static enum pdb_status look_ahead(struct perf *p, struct pdb_str *line, struct pdb_str *next,
                                  struct pdb_error *err)
{
    enum { SEEN_BYTES = 4096 };
    struct pdb_str rest;
    p->held.len = 0;
    pdb_buf_str(&p->held, *line);
    *line = pdb_buf_view(&p->held);
    PDB_TRY(pdb_input_peek(p->read->input, SEEN_BYTES, &rest, err));
    rest.len = PDB_MIN(rest.len, SEEN_BYTES);
    *next = PDB_STR("");
    pdb_text_next_line(p->read->input, &rest, next);
    return PDB_OK;
}

/* Joins the lines of a header whose `comm` has a newline; `echo name > /proc/self/comm` leaves one
 * at its end. */
static enum pdb_status join_name(struct perf *p, struct pdb_str *line, struct pdb_error *err)
{
    struct pdb_str next;
    struct pdb_perf_header header;
    PDB_TRY(look_ahead(p, line, &next, err));
    pdb_perf_parse_header(next, &header);
    if ((header.time < 0 && !header.event.len) || !is_header(p, &header, next) ||
        !pdb_perf_name_runs_on(*line, next, &header) || pdb_perf_is_trailer(*line))
        return PDB_OK;
    if (header.comm.len)
        pdb_tally_line(p->read, &p->broken_names);
    PDB_TRY(pdb_input_line(p->read->input, &next, err));
    pdb_buf_char(&p->held, '\n');
    pdb_buf_str(&p->held, pdb_line_content(next));
    *line = pdb_buf_view(&p->held);
    return PDB_OK;
}

/* Settles what only the next line can tell. */
static enum pdb_status take_line(struct perf *p, struct pdb_str line, struct pdb_error *err)
{
    struct pdb_str next;
    bool between = !p->open || p->after_blank || p->layout.own_frame;
    if (line.len && *line.ptr != '\t' && *pdb_str_trim(line).ptr == '#') {
        PDB_TRY(look_ahead(p, &line, &next, err));
        if (pdb_perf_is_comment(line, between ? next : PDB_STR("")))
            return PDB_OK;
    } else if (between && line.len && line.len <= PDB_PERF_LONGEST_COMM) {
        PDB_TRY(join_name(p, &line, err));
    }
    return read_line(p, line, err);
}

/* The processor's time, where it was recorded; otherwise the first event. */
static size_t default_column(const struct pdb_profile *profile)
{
    size_t best = 0;
    int64_t most = 0;
    for (size_t i = 0; i < profile->columns.count; i++) {
        const struct pdb_column *column = &profile->columns.at[i];
        if (pdb_str_is(column->type.family, "process_cpu") && column->events > most) {
            best = i;
            most = column->events;
        }
    }
    return best;
}

/* A hybrid processor counts one event apart on each kind of core. */
static void note_other_cores(struct pdb_builder *builder)
{
    const struct pdb_profile *profile = &builder->profile;
    for (size_t i = 0; i < profile->columns.count; i++) {
        const struct pdb_column *shown = &profile->columns.at[profile->default_column];
        const struct pdb_column *other = &profile->columns.at[i];
        if (other != shown && pdb_str_is(other->type.family, "process_cpu") &&
            pdb_str_starts(shown->type.name, "cpu_") && pdb_str_starts(other->type.name, "cpu_"))
            pdb_builder_note(builder,
                             "the default type, %.*s, leaves out the cores counted in %.*s; "
                             "perf record -e cpu-clock covers all",
                             PDB_FMT(shown->type.name), PDB_FMT(other->type.name));
    }
}

static enum pdb_status finish(struct perf *p, struct pdb_error *err)
{
    struct pdb_builder *builder = p->read->builder;
    if (pdb_perf_stack_ends_short(p->stack) && !p->after_blank)
        return pdb_fail(err, PDB_BAD_INPUT, "the last frame has no module; is the file cut off?");
    PDB_TRY(end_sample(p, err));
    builder->profile.duration = p->last_time - p->first_time;
    builder->profile.default_column = default_column(&builder->profile);
    note_other_cores(builder);
    pdb_perf_stack_note_cuts(p->stack);
    if (pdb_perf_stacks_are_upside_down(&builder->profile))
        pdb_builder_note(builder, "its stacks seem to be upside down, as call-graph.order=caller "
                                  "prints them; run PERF_CONFIG=/dev/null perf script");
    if (!builder->profile.frames.count)
        pdb_builder_note(builder, "no sample has a frame; give perf script -F +ip,+sym");
    pdb_note_lines(p->read, p->warnings, "passed over perf's own warnings");
    pdb_note_lines(p->read, p->texts, "lines taken for the text of a tracepoint");
    pdb_note_lines(p->read, p->broken_names, "lines taken for the start of the comm below them");
    pdb_note_lines(p->read, p->stray_frames,
                   "call chains with no header, added to the sample above");
    return PDB_OK;
}

static enum pdb_status read_perf(struct pdb_read *read, struct pdb_error *err)
{
    struct perf p = {.read = read, .stack = pdb_perf_stack_new(read), .held.arena = read->scratch};
    struct pdb_str head, line;
    read->input->endless = read->may_be_endless;
    PDB_TRY(pdb_peek_head(read->input, &head, err));
    if (!pdb_perf_find_layout(read, head, &p.layout))
        return pdb_fail(err, PDB_BAD_INPUT, "it holds no samples as perf script prints them");
    for (struct pdb_str title = pdb_str_slice(head, 0, p.layout.title_size);
         pdb_text_next_line(read->input, &title, &line);)
        pdb_perf_events_comment(&p.unnamed, line);
    pdb_text_skip_title(read, head, p.layout.title_size);
    for (;;) {
        PDB_TRY(pdb_input_line(read->input, &line, err));
        enum pdb_status status =
            line.ptr ? take_line(&p, pdb_line_content(line), err) : finish(&p, err);
        if (status != PDB_OK)
            return pdb_error_prefix(err, "line %zu", read->input->line);
        if (!line.ptr)
            break;
    }
    if (!read->builder->profile.columns.count)
        return pdb_fail(err, PDB_BAD_INPUT, "it holds no samples as perf script prints them");
    return p.layout.event ? PDB_OK : pdb_perf_events_judge(&p.unnamed, read->builder, err);
}

const struct pdb_format pdb_format_perf = {"perf", pdb_perf_sniff, read_perf, .loose = true};
