/* Folded stacks, lines and speedscope. The first two are read here, by Pyroscope's rules: our own
 * folded reader guesses at titles and second counts, which a protocol must not. */
#include <math.h>

#include "cli/http/routes/pyroscope/selector.h"
#include "cli/http/routes/pyroscope/upload/uploads.h"
#include "cli/http/routes/wire/unpack.h"
#include "cli/http/server/writer.h"
#include "db/formats/common/text.h"
#include "db/model/types.h"

#define CPU "process_cpu:cpu:nanoseconds:cpu:nanoseconds"
#define WALL "wall:wall:nanoseconds:cpu:nanoseconds"

static const struct {
    const char *suffix, *id;
} suffixes[] = {
    {"cpu", CPU},
    {"itimer", CPU},
    {"wall", WALL},
    {"seconds", WALL},
    {"milliseconds", WALL},
    {"microseconds", WALL},
    {"nanoseconds", WALL},
    {"inuse_objects", "memory:inuse_objects:count::"},
    {"alloc_objects", "memory:alloc_objects:count::"},
    {"alloc_in_new_tlab_objects", "memory:alloc_in_new_tlab_objects:count::"},
    {"alloc_outside_tlab_objects", "memory:alloc_outside_tlab_objects:count::"},
    {"live", "memory:live:count::"},
    {"inuse_space", "memory:inuse_space:bytes::"},
    {"alloc_space", "memory:alloc_space:bytes::"},
    {"alloc_in_new_tlab_bytes", "memory:alloc_in_new_tlab_bytes:bytes::"},
    {"alloc_outside_tlab_bytes", "memory:alloc_outside_tlab_bytes:bytes::"},
    {"mutex_count", "mutex:contentions:count::"},
    {"mutex_duration", "mutex:delay:nanoseconds::"},
    {"block_count", "block:contentions:count::"},
    {"lock_count", "block:contentions:count::"},
    {"block_duration", "block:delay:nanoseconds::"},
    {"lock_duration", "block:delay:nanoseconds::"},
    {"goroutines", "goroutine:goroutines:count::"},
    {"exceptions", "exceptions:samples:count::"},
    {"bytes", "memory:samples:bytes::"},
};

static enum pdb_status take_type(struct pdb_str *app, struct pdb_type *type, struct pdb_error *err)
{
    const char *dot = memrchr(app->ptr, '.', app->len);
    size_t length = dot ? (size_t)(dot - app->ptr) : app->len;
    struct pdb_str suffix = dot ? pdb_str_slice(*app, length + 1, app->len) : PDB_STR("cpu");
    for (size_t i = 0; i < PDB_COUNT(suffixes); i++) {
        if (!pdb_str_is(suffix, suffixes[i].suffix))
            continue;
        app->len = length;
        *type = pyroscope_type_of(pdb_str_of(suffixes[i].id));
        type->gauge = pdb_is_gauge(type->name);
        return PDB_OK;
    }
    return pdb_fail(err, PDB_BAD_QUERY,
                    "name: what follows the last dot must be a type, such as cpu or alloc_space, "
                    "not '%.*s'",
                    PDB_FMT(suffix));
}

static enum pdb_status scale_ticks(const struct pyroscope_upload *upload, struct pdb_column *column,
                                   struct pdb_error *err)
{
    long double divisor = column->type.fractional ? PDB_FRACTION_SCALE : 1;
    for (size_t i = 0; i < upload->profile.samples.count; i++) {
        long double time = roundl((long double)column->values[i] * upload->period / divisor);
        if (fabsl(time) >= 0x1p63L)
            return pdb_fail(err, PDB_BAD_INPUT, "a count passes 64 bits as nanoseconds");
        column->values[i] = (int64_t)time;
    }
    column->type.fractional = false;
    column->period = upload->period;
    return PDB_OK;
}

/* Says what a column of plain counts measures. For cpu and wall they are ticks. */
static enum pdb_status give_type(const struct pyroscope_upload *upload, struct pdb_column *column,
                                 struct pdb_type type, struct pdb_error *err)
{
    bool ticks = type.period_type.len > 0;
    if (ticks && upload->period > 0)
        PDB_TRY(scale_ticks(upload, column, err));
    else if (ticks)
        type = (struct pdb_type){type.family, PDB_STR("samples"), PDB_STR("count")};
    else
        column->events = 0;
    type.fractional = column->type.fractional;
    column->type = type;
    return PDB_OK;
}

struct stacks {
    struct pdb_builder builder;
    struct pdb_arena *scratch;
    uint32_t column;
    PDB_VEC(uint32_t) frames;
};

static enum pdb_status add_stack(struct stacks *stacks, struct pdb_str text, int64_t count,
                                 struct pdb_error *err)
{
    struct pdb_builder *builder = &stacks->builder;
    uint32_t frame, sample;
    stacks->frames.count = 0;
    for (struct pdb_str name; pdb_str_next(&text, ';', &name);) {
        if (name.len == 0)
            continue;
        if (stacks->frames.count == builder->limits.depth)
            return pdb_past_depth(builder->limits.depth, err);
        PDB_TRY(pdb_builder_frame(builder, (struct pdb_frame){.name = name}, &frame, err));
        PDB_PUSH(stacks->scratch, stacks->frames, frame);
    }
    PDB_TRY(pdb_builder_sample(builder, stacks->frames.at, stacks->frames.count, PDB_NO_LABELS,
                               &sample, err));
    PDB_TRY(pdb_builder_add(builder, sample, stacks->column, count, err));
    builder->profile.columns.at[stacks->column].events += count;
    return PDB_OK;
}

static enum pdb_status add_counted_stack(struct stacks *stacks, struct pdb_str line,
                                         struct pdb_error *err)
{
    const char *space = memrchr(line.ptr, ' ', line.len);
    size_t end = space ? (size_t)(space - line.ptr) : 0;
    int64_t count;
    if (!pdb_parse_digits(pdb_str_slice(line, end + (space != NULL), line.len), &count))
        return pdb_fail(err, PDB_BAD_INPUT, "%s does not end in a space and a whole number",
                        pdb_text_quote(stacks->scratch, line));
    return add_stack(stacks, pdb_str_slice(line, 0, end), count, err);
}

static enum pdb_status read_stacks(struct pyroscope_upload *upload, bool counted,
                                   struct pdb_error *err)
{
    struct http_request *request = upload->request;
    struct pdb_limits limits = pdb_limits_filled(request->server->config.limits);
    struct stacks stacks = {.scratch = pdb_arena_child(request->work)};
    struct pdb_str text = request->body, line;
    struct pdb_type type;
    PDB_TRY(take_type(&upload->app, &type, err));
    pdb_builder_start(&stacks.builder, request->work, stacks.scratch, limits);
    PDB_TRY(pdb_builder_column(&stacks.builder, type, &stacks.column, err));
    PDB_TRY(http_decompress(stacks.scratch, &text, &limits.size, err));

    for (size_t number = 1; pdb_str_next(&text, '\n', &line); number++) {
        line = pdb_str_trim(line);
        if (line.len == 0)
            continue;
        if ((counted ? add_counted_stack(&stacks, line, err) : add_stack(&stacks, line, 1, err)) !=
            PDB_OK)
            return pdb_error_prefix(err, "line %zu", number);
    }
    pdb_arena_free(stacks.scratch);
    if (stacks.builder.profile.samples.count == 0)
        return PDB_OK;
    upload->profile = stacks.builder.profile;
    return give_type(upload, &upload->profile.columns.at[stacks.column], type, err);
}

enum pdb_status pyroscope_read_folded(struct pyroscope_upload *upload, struct pdb_error *err)
{
    return read_stacks(upload, true, err);
}

enum pdb_status pyroscope_read_lines(struct pyroscope_upload *upload, struct pdb_error *err)
{
    return read_stacks(upload, false, err);
}

/* A file that says what it measures is believed over a suffix that disagrees. */
enum pdb_status pyroscope_read_speedscope(struct pyroscope_upload *upload, struct pdb_error *err)
{
    struct http_request *request = upload->request;
    struct pdb_read_options options = http_read_options(request, "speedscope");
    struct pdb_type type;
    PDB_TRY(take_type(&upload->app, &type, err));
    PDB_TRY(pdb_read_memory(request->work, request->body, &options, &upload->profile, err));
    if (upload->profile.columns.count != 1)
        return PDB_OK;
    struct pdb_column *column = &upload->profile.columns.at[0];
    if (pdb_str_is(column->type.unit, "none"))
        return give_type(upload, column, type, err);
    type.fractional = column->type.fractional;
    if (pdb_str_equal(column->type.unit, type.unit))
        column->type = type;
    return PDB_OK;
}
