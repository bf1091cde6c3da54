/* Folded stacks, lines and speedscope. */
#include <math.h>

#include "cli/http/routes/pyroscope/selector.h"
#include "cli/http/routes/pyroscope/upload/uploads.h"
#include "cli/http/server/writer.h"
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

static enum pdb_status read_stacks(struct pyroscope_upload *upload, enum pdb_strict strict,
                                   struct pdb_error *err)
{
    struct http_request *request = upload->request;
    struct pdb_read_options options = http_read_options(request, "folded");
    struct pdb_profile profile;
    struct pdb_type type;
    options.strict = strict;
    PDB_TRY(take_type(&upload->app, &type, err));
    PDB_TRY(pdb_read_memory(request->work, request->body, &options, &profile, err));
    if (profile.samples.count == 0)
        return PDB_OK;
    upload->profile = profile;
    return give_type(upload, &upload->profile.columns.at[0], type, err);
}

enum pdb_status pyroscope_read_folded(struct pyroscope_upload *upload, struct pdb_error *err)
{
    return read_stacks(upload, PDB_STRICT_COUNTS, err);
}

enum pdb_status pyroscope_read_lines(struct pyroscope_upload *upload, struct pdb_error *err)
{
    return read_stacks(upload, PDB_STRICT_LINES, err);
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
