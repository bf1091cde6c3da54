/* The Firefox Profiler's JSON. The processed form, which samply writes too, has tables of columns,
 * each in its thread or `shared`. Gecko's own has tables of rows, and nests its processes. */
#include <inttypes.h>

#include "db/formats/common/call_tree.h"
#include "db/formats/common/text.h"
#include "db/formats/json/json_profile.h"
#include "db/model/types.h"

enum { NEWEST_VERSION = 75 };

/* From version 71, a bit of its row's `flags` says whether a cell has a value. */
enum { INLINED = 1, HAS_ADDRESS = 2, HAS_RESOURCE = 4, HAS_SOURCE = 8, HAS_LINE = 16 };

struct column {
    const struct pdb_json *list, *flags;
    int64_t field; /* where the list is of rows; or -1 */
    int64_t bit;
};

struct library {
    struct pdb_str path, build_id;
    int64_t start, end, offset; /* in Gecko's form */
};

struct libraries {
    struct library *at;
    size_t count;
};

struct tables {
    struct column strings, stack_frame, prefix, prefix_offset;
    struct column location, func, address, line, inline_depth, frame_flags, frame_lib;
    struct column name, file, source, start_line, resource, resource_lib, source_file;
    struct libraries libraries;
    struct pdb_map frames; /* the builder's id, by twice the index, plus 1 as a caller */
};

struct firefox {
    struct pdb_builder *builder;
    struct pdb_arena *scratch;
    int64_t interval;
    long double cpu_unit; /* nanoseconds in one of threadCPUDelta; 0 if that is no time */

    /* Of the thread in hand. */
    struct pdb_arena *brief;
    struct tables *tables;
    struct pdb_call_tree tree;
    struct pdb_map callers, leaves; /* nodes, by stack */
    PDB_VEC(int64_t) path;
};

static struct column column_of(const struct pdb_json *table, const char *name, int64_t bit)
{
    const struct pdb_json *schema = pdb_json_get(table, "schema");
    struct column column = {pdb_json_get(table, name), pdb_json_get(table, "flags"), -1, bit};
    if (pdb_json_integer(pdb_json_get(schema, name), &column.field))
        column.list = pdb_json_get(table, "data");
    return column;
}

static const struct pdb_json *item(const struct pdb_json *list, int64_t index)
{
    return index >= 0 && (uint64_t)index < pdb_json_length(list) ? &list->items[index] : NULL;
}

/* NULL if it has no value. */
static const struct pdb_json *cell(const struct column *column, int64_t row)
{
    int64_t flags;
    if (column->bit && pdb_json_integer(item(column->flags, row), &flags) && !(flags & column->bit))
        return NULL;
    const struct pdb_json *value = item(column->list, row);
    if (column->field >= 0)
        value = item(value, column->field);
    return pdb_json_is(value, PDB_JSON_NULL) ? NULL : value;
}

/* -1 if it has none. */
static int64_t number(const struct column *column, int64_t row)
{
    int64_t value = -1;
    pdb_json_integer(cell(column, row), &value);
    return value;
}

static struct pdb_str text(const struct tables *tables, const struct column *column, int64_t row)
{
    return pdb_json_string(cell(&tables->strings, number(column, row)));
}

static int by_start(const void *one, const void *other, void *context)
{
    (void)context;
    const struct library *a = one, *b = other;
    return (a->start > b->start) - (a->start < b->start);
}

static struct libraries read_libraries(struct pdb_arena *arena, const struct pdb_json *list)
{
    struct libraries out = {PDB_ARRAY(arena, struct library, pdb_json_length(list)),
                            pdb_json_length(list)};
    for (size_t i = 0; i < out.count; i++) {
        const struct pdb_json *given = &list->items[i];
        out.at[i].path = pdb_json_string(pdb_json_get(given, "path"));
        if (!out.at[i].path.len)
            out.at[i].path = pdb_json_string(pdb_json_get(given, "name"));
        out.at[i].build_id = pdb_json_string(pdb_json_get(given, "codeId"));
        pdb_json_integer(pdb_json_get(given, "start"), &out.at[i].start);
        pdb_json_integer(pdb_json_get(given, "end"), &out.at[i].end);
        pdb_json_integer(pdb_json_get(given, "offset"), &out.at[i].offset);
    }
    return out;
}

/* `own` is a thread, or `shared`. What it lacks is taken from `common`. */
static struct tables *read_tables(struct pdb_arena *arena, const struct pdb_json *own,
                                  const struct tables *common)
{
    const struct pdb_json *stacks = pdb_json_get(own, "stackTable");
    const struct pdb_json *frames = pdb_json_get(own, "frameTable");
    const struct pdb_json *funcs = pdb_json_get(own, "funcTable");
    struct tables *tables = PDB_NEW(arena, struct tables);
    *tables = (struct tables){
        .strings =
            column_of(own, pdb_json_get(own, "stringArray") ? "stringArray" : "stringTable", 0),
        .stack_frame = column_of(stacks, "frame", 0),
        .prefix = column_of(stacks, "prefix", 0),
        .prefix_offset = column_of(stacks, "prefixOffset", 0),
        .location = column_of(frames, "location", 0),
        .func = column_of(frames, "func", 0),
        .address = column_of(frames, "address", HAS_ADDRESS),
        .line = column_of(frames, "line", HAS_LINE),
        .inline_depth = column_of(frames, "inlineDepth", 0),
        .frame_flags = column_of(frames, "flags", 0),
        .frame_lib = column_of(frames, "lib", HAS_ADDRESS),
        .name = column_of(funcs, "name", 0),
        .file = column_of(funcs, "fileName", 0),
        .source = column_of(funcs, "source", HAS_SOURCE),
        .start_line = column_of(funcs, "lineNumber", HAS_LINE),
        .resource = column_of(funcs, "resource", HAS_RESOURCE),
        .resource_lib = column_of(pdb_json_get(own, "resourceTable"), "lib", 0),
        .source_file = column_of(pdb_json_get(own, "sources"), "filename", 0),
        .libraries = common->libraries,
    };
    if (!tables->strings.list)
        tables->strings = common->strings;
    if (!tables->source_file.list)
        tables->source_file = common->source_file;
    if (pdb_json_get(own, "libs")) /* up to version 40 */
        tables->libraries = read_libraries(arena, pdb_json_get(own, "libs"));
    return tables;
}

/* A frame whose name is only an address loses it. `address` counts from the library's start. */
static void place(struct firefox *file, struct pdb_frame *frame, const struct library *library,
                  int64_t address)
{
    struct pdb_builder *builder = file->builder;
    bool unnamed = pdb_parse_address(frame->name, &frame->address);
    if (unnamed)
        frame->name = PDB_STR("");
    if (!library)
        return;
    frame->module = library->path;
    if (unnamed && address >= 0) {
        frame->address = (uint64_t)address;
        frame->build_id = library->build_id;
        frame->offset = frame->address | PDB_OFFSET_IN_MEMORY;
    }
    if (library->build_id.len && library->path.len) {
        struct pdb_label build = {pdb_builder_str(builder, library->path),
                                  pdb_builder_str(builder, library->build_id)};
        PDB_PUSH(builder->arena, builder->profile.build_ids, build.value);
        PDB_PUSH(builder->arena, builder->profile.builds, build);
    }
}

static bool processed_frame(struct firefox *file, int64_t row, struct pdb_frame *frame)
{
    const struct tables *t = file->tables;
    int64_t func = number(&t->func, row);
    *frame = (struct pdb_frame){
        .name = text(t, &t->name, func),
        .file = t->source.list ? text(t, &t->source_file, number(&t->source, func))
                               : text(t, &t->file, func),
        .start_line = pdb_json_position(cell(&t->start_line, func), 1),
        .inlined = t->frame_flags.list ? number(&t->frame_flags, row) & INLINED
                                       : number(&t->inline_depth, row) > 0,
    };
    int64_t lib = t->frame_lib.list ? number(&t->frame_lib, row)
                                    : number(&t->resource_lib, number(&t->resource, func));
    place(file, frame, (uint64_t)lib < t->libraries.count ? &t->libraries.at[lib] : NULL,
          number(&t->address, row));
    return cell(&t->strings, number(&t->name, func)) != NULL;
}

/* Takes ":12" off the end; 0 if it is not there. */
static int32_t take_position(struct pdb_str *place)
{
    const char *colon = memrchr(place->ptr, ':', place->len);
    size_t at = colon ? (size_t)(colon - place->ptr) : 0;
    int64_t value;
    if (!colon || !pdb_parse_digits(pdb_str_slice(*place, at + 1, place->len), &value))
        return 0;
    place->len = at;
    return (int32_t)PDB_MIN(value, INT32_MAX);
}

/* "send (in libxul.so) + 12", or "paint (https://a.test/a.js:12:5)[3]". Labels stay whole. */
static void split_location(struct pdb_frame *frame)
{
    struct pdb_str all = frame->name;
    const char *in = memmem(all.ptr, all.len, " (in ", 5);
    const char *open = in ? in : memmem(all.ptr, all.len, " (", 2);
    if (!open)
        return;
    size_t name = (size_t)(open - all.ptr);
    struct pdb_str rest = pdb_str_slice(all, name + (in ? 5 : 2), all.len);
    const char *close = in ? memchr(rest.ptr, ')', rest.len) : memrchr(rest.ptr, ')', rest.len);
    rest.len = close ? (size_t)(close - rest.ptr) : 0;
    int32_t last = in ? 0 : take_position(&rest), line = last ? take_position(&rest) : 0;
    if (!in && !last)
        return;
    frame->name.len = name;
    frame->start_line = line ? line : last;
    *(in ? &frame->module : &frame->file) = rest;
}

static const struct library *library_at(const struct libraries *libraries, int64_t address)
{
    size_t low = 0, high = libraries->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (libraries->at[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && address < libraries->at[low - 1].end ? &libraries->at[low - 1] : NULL;
}

static bool gecko_frame(struct firefox *file, int64_t row, bool caller, struct pdb_frame *frame)
{
    const struct tables *t = file->tables;
    *frame = (struct pdb_frame){.name = text(t, &t->location, row)};
    uint64_t address;
    if (pdb_parse_address(frame->name, &address)) {
        const struct library *library = library_at(&t->libraries, (int64_t)address);
        /* A caller's address is that of what follows its call. */
        if (library)
            address += (uint64_t)library->offset - (uint64_t)library->start - caller;
        place(file, frame, library, (int64_t)address);
    } else if (frame->name.len) {
        split_location(frame);
    }
    return cell(&t->strings, number(&t->location, row)) != NULL;
}

/* Adds a node for the last frame of a stack. */
static enum pdb_status add_node(struct firefox *file, int64_t stack, uint32_t parent, bool caller,
                                uint32_t *node, struct pdb_error *err)
{
    struct tables *tables = file->tables;
    int64_t row = number(&tables->stack_frame, stack);
    if (row < 0)
        return pdb_fail(err, PDB_BAD_INPUT, "there is no stack %" PRId64, stack);
    uint64_t key = (uint64_t)row * 2 + caller;
    uint32_t id = pdb_map_get(&tables->frames, key);
    if (id == PDB_NONE) {
        struct pdb_frame frame;
        if (!(tables->location.list ? gecko_frame(file, row, caller, &frame)
                                    : processed_frame(file, row, &frame)))
            return pdb_fail(err, PDB_BAD_INPUT, "frame %" PRId64 " is missing, or has no name",
                            row);
        frame.line = pdb_json_position(cell(&tables->line, row), 1);
        PDB_TRY(pdb_builder_frame(file->builder, frame, &id, err));
        *pdb_map_slot(file->scratch, &tables->frames, key) = id;
    }
    if (parent == PDB_NONE && pdb_str_is(file->builder->profile.frames.at[id].name, "(root)"))
        id = PDB_NONE;
    *node = pdb_call_tree_add(&file->tree, parent, id);
    return PDB_OK;
}

/* Negative at a root. */
static int64_t prefix_of(const struct tables *tables, int64_t stack)
{
    int64_t offset = number(&tables->prefix_offset, stack);
    if (offset > stack)
        return stack; /* which is refused */
    return offset > 0 ? stack - offset : number(&tables->prefix, stack);
}

/* Nodes are made as samples need them, since all threads may share one table of stacks. */
static enum pdb_status find_leaf(struct firefox *file, int64_t stack, uint32_t *node,
                                 struct pdb_error *err)
{
    *node = pdb_map_get(&file->leaves, (uint64_t)stack);
    if (*node != PDB_NONE)
        return PDB_OK;
    file->path.count = 0;
    for (int64_t at = stack, prefix; *node == PDB_NONE && at >= 0; at = prefix) {
        PDB_PUSH(file->scratch, file->path, at);
        prefix = prefix_of(file->tables, at);
        if (prefix >= at)
            return pdb_fail(err, PDB_BAD_INPUT, "stack %" PRId64 " does not come after its prefix",
                            at);
        *node = pdb_map_get(&file->callers, (uint64_t)prefix);
    }
    while (file->path.count) {
        int64_t at = file->path.at[--file->path.count];
        bool caller = at != stack;
        PDB_TRY(add_node(file, at, *node, caller, node, err));
        *pdb_map_slot(file->brief, caller ? &file->callers : &file->leaves, (uint64_t)at) = *node;
    }
    return PDB_OK;
}

struct samples {
    struct column stack, weight, cpu;
    uint32_t column, cpu_column; /* the second is PDB_NONE until some CPU time is seen */
    int exponent;                /* of ten, from a weight to the column's unit */
    bool ticks;
};

static enum pdb_status add_cpu_time(struct firefox *file, struct samples *samples, int64_t row,
                                    uint32_t sample, struct pdb_error *err)
{
    int64_t used;
    if (!file->cpu_unit || !pdb_json_scaled(cell(&samples->cpu, row), 0, &used) || used <= 0)
        return PDB_OK;
    if (samples->cpu_column == PDB_NONE)
        PDB_TRY(pdb_builder_column(file->builder, pdb_type_of(PDB_STR("cpu"), PDB_STR("ns")),
                                   &samples->cpu_column, err));
    return pdb_builder_add_real(file->builder, sample, samples->cpu_column, used * file->cpu_unit,
                                err);
}

static enum pdb_status read_sample(struct firefox *file, struct samples *samples, int64_t row,
                                   struct pdb_error *err)
{
    const struct pdb_json *given = cell(&samples->stack, row);
    int64_t stack, weight = 1;
    uint32_t node, sample;
    if (!given) /* the profiler's own call tree leaves these out too */
        return PDB_OK;
    if (!pdb_json_integer(given, &stack) || stack < 0)
        return pdb_fail(err, PDB_BAD_INPUT, "expected the index of a stack");
    if (samples->weight.list &&
        !pdb_json_scaled(cell(&samples->weight, row), samples->exponent, &weight))
        return pdb_fail(err, PDB_BAD_INPUT, "its weight is not a number, or is too large");
    PDB_TRY(find_leaf(file, stack, &node, err));
    PDB_TRY(pdb_call_tree_sample(&file->tree, node, &sample, err));
    PDB_TRY(pdb_builder_add(file->builder, sample, samples->column, weight, err));
    file->builder->profile.columns.at[samples->column].events += samples->ticks;
    return add_cpu_time(file, samples, row, sample, err);
}

static enum pdb_status choose_column(struct firefox *file, const struct pdb_json *table,
                                     struct samples *samples, struct pdb_error *err)
{
    struct pdb_str kind = pdb_json_string(pdb_json_get(table, "weightType"));
    struct pdb_type type = pdb_type_of(PDB_STR("samples"), PDB_STR("count"));
    samples->ticks = !samples->weight.list || !kind.len || pdb_str_is(kind, "samples");
    if (samples->ticks) {
        type.period_type = PDB_STR("cpu");
        type.period_unit = PDB_STR("nanoseconds");
    } else if (pdb_str_is(kind, "tracing-ms")) {
        type = pdb_type_of(PDB_STR("wall"), PDB_STR("ns"));
        samples->exponent = 6;
    } else if (pdb_str_is(kind, "bytes")) {
        type = pdb_type_of(PDB_STR("alloc_space"), kind);
    } else {
        return pdb_fail(err, PDB_BAD_INPUT, "its weightType is not samples, tracing-ms or bytes");
    }
    PDB_TRY(pdb_builder_column(file->builder, type, &samples->column, err));
    if (samples->ticks)
        file->builder->profile.columns.at[samples->column].period = file->interval;
    return PDB_OK;
}

/* From its first sample to the end of its last; 0 if unknown. */
static int64_t span_of(const struct firefox *file, const struct pdb_json *table, int64_t count)
{
    struct column times = column_of(table, "time", 0), deltas = column_of(table, "timeDeltas", 0);
    int64_t first, last, delta;
    long double span = 0;
    if (pdb_json_scaled(cell(&times, 0), 6, &first) &&
        pdb_json_scaled(cell(&times, count - 1), 6, &last))
        span = (long double)last - first;
    for (int64_t i = 1; !times.list && pdb_json_scaled(cell(&deltas, i), 6, &delta); i++)
        span += delta;
    span += span > 0 ? file->interval : 0;
    return span > 0 && span < INT64_MAX ? (int64_t)span : 0;
}

static enum pdb_status read_thread(struct firefox *file, const struct pdb_json *thread,
                                   struct tables *common, struct pdb_error *err)
{
    const struct pdb_json *table = pdb_json_get(thread, "samples");
    struct samples samples = {column_of(table, "stack", 0), column_of(table, "weight", 0),
                              column_of(table, "threadCPUDelta", 0), .cpu_column = PDB_NONE};
    if (!pdb_json_is(samples.stack.list, PDB_JSON_ARRAY))
        return pdb_fail(err, PDB_BAD_INPUT, "it has no table of samples");
    int64_t count = samples.stack.list->count;
    if (!count)
        return PDB_OK;
    const struct pdb_label labels[] = {
        {PDB_STR("thread"), pdb_json_string(pdb_json_get(thread, "name"))},
        {PDB_STR("process"), pdb_json_string(pdb_json_get(thread, "processName"))},
        {PDB_STR("pid"), pdb_json_string(pdb_json_get(thread, "pid"))},
        {PDB_STR("tid"), pdb_json_string(pdb_json_get(thread, "tid"))},
    };
    PDB_TRY(
        pdb_builder_labels(file->builder, labels, PDB_COUNT(labels), &file->tree.label_set, err));
    PDB_TRY(choose_column(file, table, &samples, err));
    file->tables =
        pdb_json_get(thread, "stackTable") ? read_tables(file->scratch, thread, common) : common;
    file->tree.nodes.count = 0;
    pdb_arena_reset(file->brief);
    file->callers = file->leaves = (struct pdb_map){0};
    for (int64_t i = 0; i < count; i++)
        if (read_sample(file, &samples, i, err) != PDB_OK)
            return pdb_error_prefix(err, "samples[%" PRId64 "]", i);
    int64_t *longest = &file->builder->profile.duration, span = span_of(file, table, count);
    *longest = PDB_MAX(*longest, span);
    return PDB_OK;
}

static enum pdb_status read_process(struct firefox *file, const struct pdb_json *process,
                                    struct pdb_error *err)
{
    const struct pdb_json *threads = pdb_json_get(process, "threads");
    struct tables bare = {.libraries =
                              read_libraries(file->scratch, pdb_json_get(process, "libs"))};
    if (!pdb_json_get(pdb_json_get(process, "meta"), "preprocessedProfileVersion"))
        pdb_sort(bare.libraries.at, bare.libraries.count, sizeof(struct library), by_start, NULL);
    struct tables *common = read_tables(file->scratch, pdb_json_get(process, "shared"), &bare);
    for (size_t i = 0; i < pdb_json_length(threads); i++)
        if (read_thread(file, &threads->items[i], common, err) != PDB_OK)
            return pdb_error_prefix(err, "threads[%zu]", i);
    return PDB_OK;
}

static void read_meta(struct firefox *file, const struct pdb_json *meta)
{
    struct pdb_str unit =
        pdb_json_string(pdb_json_get(pdb_json_get(meta, "sampleUnits"), "threadCPUDelta"));
    int64_t start, version;
    file->cpu_unit = pdb_str_is(unit, "\xc2\xb5s") ? 1000 : pdb_unit_nanoseconds(unit);
    if (!pdb_json_scaled(pdb_json_get(meta, "interval"), 6, &file->interval) || file->interval < 0)
        file->interval = 0;
    if (pdb_json_scaled(pdb_json_get(meta, "startTime"), 6, &start) && pdb_is_plausible_time(start))
        file->builder->profile.time = start;
    if (pdb_json_integer(pdb_json_get(meta, "preprocessedProfileVersion"), &version) &&
        version > NEWEST_VERSION)
        pdb_builder_note(file->builder, "it has version %" PRId64 ", and was read as %d", version,
                         NEWEST_VERSION);
}

static enum pdb_status read_firefox(struct pdb_read *read, struct pdb_error *err)
{
    struct firefox file = {read->builder, read->scratch, .brief = pdb_arena_child(read->scratch),
                           .tree = {read->builder, read->scratch}};
    struct pdb_profile *profile = &read->builder->profile;
    const struct pdb_json *root;
    PDB_TRY(pdb_read_json(read, &root, err));
    if (!pdb_json_is(pdb_json_get(root, "threads"), PDB_JSON_ARRAY))
        return pdb_fail(err, PDB_BAD_INPUT, "a Firefox profile needs `threads`");
    read_meta(&file, pdb_json_get(root, "meta"));
    PDB_VEC(const struct pdb_json *) processes = {0};
    PDB_PUSH(read->scratch, processes, root);
    for (size_t i = 0; i < processes.count; i++) {
        const struct pdb_json *children = pdb_json_get(processes.at[i], "processes");
        if (read_process(&file, processes.at[i], err) != PDB_OK)
            return i ? pdb_error_prefix(err, "processes[%zu]", i - 1) : err->status;
        for (size_t k = 0; k < pdb_json_length(children); k++)
            PDB_PUSH(read->scratch, processes, &children->items[k]);
    }
    if (!profile->columns.count)
        return pdb_fail(err, PDB_BAD_INPUT, "none of its threads has samples");
    pdb_strs_sort_unique(&profile->build_ids);
    pdb_labels_keep_agreed(&profile->builds);
    return PDB_OK;
}

static bool sniff_firefox(struct pdb_read *read, struct pdb_str head)
{
    (void)read;
    return pdb_opens_json_object(head) &&
           (pdb_str_contains(head, "\"preprocessedProfileVersion\"") ||
            pdb_str_contains(head, "\"stackwalk\"") || pdb_str_contains(head, "\"stackTable\"")) &&
           pdb_json_opens_with_key(head, "meta");
}

const struct pdb_format pdb_format_firefox = {"firefox", sniff_firefox, read_firefox};
