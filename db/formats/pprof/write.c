#include "db/formats/pprof/write.h"

#include <stdlib.h>

#include "db/formats/common/text.h"
#include "db/formats/common/unpack.h"
#include "db/formats/pprof/pprof.h"

/* The addresses that one build of a module has at one place in memory. */
struct mapping {
    struct pdb_str module, build_id;
    bool placed;     /* the offsets are known */
    uint64_t shift;  /* from an offset to its address */
    uint64_t offset; /* of its start */
    uint64_t least, most;
};

/* Equal messages are written once: each table holds them as encoded, without their ids. */
struct encoder {
    const struct pdb_profile *profile;
    struct pdb_arena *arena;
    struct pdb_buf *out;
    struct pdb_intern strings, mappings, functions, locations;
    PDB_VEC(struct mapping) places;  /* one for each of `mappings`, which has only their keys */
    struct pdb_intern frame_runs;    /* runs of frames already seen, */
    PDB_VEC(uint32_t) run_locations; /* and the location of each */
    struct pdb_buf message, part, location, line;
};

static void put_string(struct encoder *e, struct pdb_buf *out, unsigned field, struct pdb_str text)
{
    pdb_put_number_field(out, field, pdb_intern(e->arena, &e->strings, text));
}

/* Moves `inner` into `out` as a field. */
static void put_message(struct pdb_buf *out, unsigned field, struct pdb_buf *inner)
{
    pdb_put_bytes_field(out, field, pdb_buf_view(inner));
    inner->len = 0;
}

/* Moves `message` into a table, and gives its id. */
static uint32_t id_in(struct encoder *e, struct pdb_intern *table, struct pdb_buf *message)
{
    uint32_t id = pdb_intern(e->arena, table, pdb_buf_view(message)) + 1;
    message->len = 0;
    return id;
}

static void put_value_type(struct encoder *e, unsigned field, struct pdb_str name,
                           struct pdb_str unit)
{
    put_string(e, &e->message, TYPE_NAME, name);
    put_string(e, &e->message, TYPE_UNIT, unit);
    put_message(e->out, field, &e->message);
}

static int by_module(const void *module, const void *build)
{
    return pdb_str_compare(*(const struct pdb_str *)module,
                           ((const struct pdb_label *)build)->name);
}

static struct pdb_str build_of(const struct pdb_profile *profile, struct pdb_str module)
{
    const struct pdb_labels *builds = &profile->builds;
    const struct pdb_label *build =
        builds->count ? bsearch(&module, builds->at, builds->count, sizeof *build, by_module)
                      : NULL;
    return build ? build->value : PDB_STR("");
}

static uint32_t mapping_id(struct encoder *e, const struct pdb_frame *frame)
{
    struct mapping key = {frame->module,         frame->build_id,
                          frame->offset != 0,    frame->offset ? frame->address - frame->offset : 0,
                          frame->mapping_offset, UINT64_MAX};
    if (frame->name.len)
        key.build_id = build_of(e->profile, frame->module);
    pdb_put_str(&e->line, key.module);
    pdb_put_str(&e->line, key.build_id);
    if (key.placed) {
        pdb_put_varint(&e->line, key.shift);
        pdb_put_varint(&e->line, key.offset);
    }
    uint32_t id = id_in(e, &e->mappings, &e->line);
    if (id > e->places.count)
        PDB_PUSH(e->arena, e->places, key);
    struct mapping *mapping = &e->places.at[id - 1];
    mapping->least = PDB_MIN(mapping->least, frame->address);
    mapping->most = PDB_MAX(mapping->most, frame->address);
    return id;
}

/* Go's pprof goes by the start alone, so that is the true one, unless it would lie below 0. The
 * limit is not kept. Unless the addresses can be looked up, it claims to have functions, or pprof
 * would search for the binary. */
static void put_mapping(struct encoder *e, const struct mapping *mapping, size_t id)
{
    enum { PAGE = 4096 };
    uint64_t first = mapping->least - mapping->shift;
    uint64_t offset = first - PDB_MIN(first - mapping->offset, mapping->least);
    pdb_put_number_field(&e->message, MAPPING_ID, id);
    if (mapping->placed) {
        pdb_put_number_field(&e->message, MAPPING_START, offset + mapping->shift);
        pdb_put_number_field(&e->message, MAPPING_LIMIT,
                             PDB_MIN(mapping->most | (PAGE - 1), UINT64_MAX - 1) + 1);
        pdb_put_number_field(&e->message, MAPPING_OFFSET, offset);
    }
    put_string(e, &e->message, MAPPING_FILE, mapping->module);
    put_string(e, &e->message, MAPPING_BUILD_ID, mapping->build_id);
    pdb_put_number_field(&e->message, MAPPING_HAS_FUNCTIONS, !mapping->placed);
    put_message(e->out, PROFILE_MAPPING, &e->message);
}

/* A build that no frame is in has a mapping too. */
static void put_mappings(struct encoder *e)
{
    const struct pdb_profile *profile = e->profile;
    struct pdb_intern named = {0}, builds = {0};
    for (size_t i = 0; i < e->places.count; i++)
        pdb_intern(e->arena, &named, e->places.at[i].build_id);
    for (size_t i = 0; i < profile->builds.count; i++) {
        struct pdb_label build = profile->builds.at[i];
        if (pdb_intern_find(&named, build.value) == PDB_NONE)
            PDB_PUSH(e->arena, e->places, (struct mapping){build.name, build.value});
        pdb_intern(e->arena, &builds, build.value);
    }
    for (size_t i = 0; i < profile->build_ids.count; i++) {
        struct pdb_str id = profile->build_ids.at[i];
        if (pdb_intern_find(&named, id) == PDB_NONE && pdb_intern_find(&builds, id) == PDB_NONE)
            PDB_PUSH(e->arena, e->places, (struct mapping){.build_id = id});
    }
    for (size_t i = 0; i < e->places.count; i++)
        put_mapping(e, &e->places.at[i], i + 1);
}

static void put_line(struct encoder *e, const struct pdb_frame *frame)
{
    put_string(e, &e->line, FUNCTION_NAME, frame->name);
    put_string(e, &e->line, FUNCTION_SYSTEM_NAME, frame->name);
    put_string(e, &e->line, FUNCTION_FILE, frame->file);
    pdb_put_number_field(&e->line, FUNCTION_START_LINE, (uint64_t)(int64_t)frame->start_line);
    uint32_t function = id_in(e, &e->functions, &e->line);
    pdb_put_number_field(&e->line, LINE_FUNCTION, function);
    pdb_put_number_field(&e->line, LINE_NUMBER, (uint64_t)(int64_t)frame->line);
    put_message(&e->location, LOCATION_LINE, &e->line);
}

static uint32_t location_id(struct encoder *e, const uint32_t *run, size_t count)
{
    struct pdb_str key = {(const char *)run, count * sizeof *run};
    uint32_t seen = pdb_intern(e->arena, &e->frame_runs, key);
    if (seen < e->run_locations.count)
        return e->run_locations.at[seen];
    const struct pdb_frame *outer = &e->profile->frames.at[run[0]];
    if (outer->module.len || outer->build_id.len || outer->offset)
        pdb_put_number_field(&e->location, LOCATION_MAPPING, mapping_id(e, outer));
    pdb_put_number_field(&e->location, LOCATION_ADDRESS, outer->address);
    if (count > 1 || outer->name.len || outer->file.len || outer->line || outer->start_line)
        for (size_t i = count; i-- > 0;)
            put_line(e, &e->profile->frames.at[run[i]]);
    pdb_put_number_field(&e->location, LOCATION_INLINED, outer->inlined);
    uint32_t id = id_in(e, &e->locations, &e->location);
    PDB_PUSH(e->arena, e->run_locations, id);
    return id;
}

/* A location has one module and one address, which a named frame does not take. */
static bool shares_location(const struct pdb_frame *caller, const struct pdb_frame *frame)
{
    return frame->inlined && frame->name.len && pdb_str_equal(caller->module, frame->module);
}

static void put_own_locations(struct encoder *e, struct pdb_sample sample)
{
    const struct pdb_frame *frames = e->profile->frames.at;
    for (size_t end = sample.depth, start; end > 0; end = start) {
        const uint32_t *stack = e->profile->stacks.at + sample.start;
        start = end - 1;
        while (start > 0 && shares_location(&frames[stack[start - 1]], &frames[stack[start]]))
            start--;
        pdb_put_varint(&e->part, location_id(e, stack + start, end - start));
    }
}

static void put_locations(struct encoder *e, struct pdb_sample sample)
{
    put_own_locations(e, sample);
    while (sample.above)
        put_own_locations(e, sample = e->profile->samples.at[sample.above - 1]);
    if (sample.depth)
        put_message(&e->message, SAMPLE_LOCATION, &e->part);
}

/* Only `bytes` goes back to being a number: pprof's heap views rely on that. */
static struct pdb_str encode_labels(struct encoder *e, const struct pdb_labels *labels)
{
    struct pdb_buf out = {.arena = e->arena};
    for (size_t i = 0; i < labels->count; i++) {
        struct pdb_str rest = labels->at[i].value, name = labels->at[i].name, value;
        while (pdb_str_next(&rest, PDB_VALUE_SEPARATOR, &value)) {
            int64_t number;
            put_string(e, &e->part, LABEL_KEY, name);
            if (pdb_str_is(name, "bytes") && pdb_parse_digits(value, &number) && *value.ptr != '0')
                pdb_put_number_field(&e->part, LABEL_NUMBER, (uint64_t)number);
            else
                put_string(e, &e->part, LABEL_TEXT, value);
            put_message(&out, SAMPLE_LABEL, &e->part);
        }
    }
    return pdb_buf_view(&out);
}

static bool may_be_program(struct pdb_str module)
{
    return module.len && *module.ptr != '[' && !pdb_str_ends(module, ".so") &&
           !pdb_str_contains(module, ".so.");
}

/* pprof takes the first mapping for the program: the outermost code that is no library. Frames
 * with no name come first, since the program is given to name those. */
static void put_program_first(struct encoder *e)
{
    const struct pdb_profile *profile = e->profile;
    const struct pdb_frame *program = NULL;
    for (size_t i = 0; i < profile->stacks.count && !(program && program->offset); i++) {
        const struct pdb_frame *frame = &profile->frames.at[profile->stacks.at[i]];
        if (program ? frame->offset && pdb_str_equal(frame->module, program->module)
                    : may_be_program(frame->module))
            program = frame;
    }
    if (program)
        mapping_id(e, program);
}

static void put_samples(struct encoder *e)
{
    const struct pdb_profile *profile = e->profile;
    struct pdb_str *labels = PDB_ARRAY(e->arena, struct pdb_str, profile->label_sets.count);
    for (size_t i = 0; i < profile->samples.count; i++) {
        struct pdb_sample sample = profile->samples.at[i];
        put_locations(e, sample);
        for (size_t j = 0; j < profile->columns.count; j++)
            pdb_put_varint(&e->part, (uint64_t)profile->columns.at[j].values[i]);
        for (size_t j = 0; j < profile->columns.count && profile->columns.at[j].increases; j++)
            pdb_put_varint(&e->part, (uint64_t)profile->columns.at[j].increases[i]);
        put_message(&e->message, SAMPLE_VALUE, &e->part);
        if (sample.label_set < profile->label_sets.count) {
            if (!labels[sample.label_set].ptr)
                labels[sample.label_set] =
                    encode_labels(e, &profile->label_sets.at[sample.label_set]);
            pdb_buf_str(&e->message, labels[sample.label_set]);
        }
        put_message(e->out, PROFILE_SAMPLE, &e->message);
    }
}

/* Locations and functions both have their id in field 1. */
static void put_table(struct encoder *e, unsigned field, const struct pdb_intern *table)
{
    for (size_t i = 0; i < table->keys.count; i++) {
        pdb_put_number_field(&e->message, 1, i + 1);
        pdb_buf_str(&e->message, table->keys.at[i]);
        put_message(e->out, field, &e->message);
    }
}

static void put_header(struct encoder *e)
{
    const struct pdb_profile *profile = e->profile;
    for (size_t i = 0; i < profile->columns.count; i++)
        put_value_type(e, PROFILE_SAMPLE_TYPE, profile->columns.at[i].type.name,
                       profile->columns.at[i].type.unit);
    for (size_t i = 0; i < profile->columns.count && profile->columns.at[i].increases; i++) {
        struct pdb_type type = profile->columns.at[i].type;
        put_value_type(e, PROFILE_SAMPLE_TYPE,
                       pdb_format(e->arena, PDB_PPROF_INCREASE "%.*s", PDB_FMT(type.name)),
                       type.unit);
    }
    if (profile->time != PDB_NO_TIME)
        pdb_put_number_field(e->out, PROFILE_TIME, (uint64_t)profile->time);
    pdb_put_number_field(e->out, PROFILE_DURATION, (uint64_t)profile->duration);
    if (profile->default_column < profile->columns.count) {
        const struct pdb_column *column = &profile->columns.at[profile->default_column];
        put_value_type(e, PROFILE_PERIOD_TYPE, column->type.period_type, column->type.period_unit);
        pdb_put_number_field(e->out, PROFILE_PERIOD, (uint64_t)column->period);
        put_string(e, e->out, PROFILE_DEFAULT_TYPE, column->type.name);
    }
    struct pdb_strs comments = pdb_pprof_comments(e->arena, profile);
    for (size_t i = 0; i < comments.count; i++)
        put_string(e, e->out, PROFILE_COMMENT, comments.at[i]);
}

void pdb_write_pprof(const struct pdb_profile *profile, bool gzip, struct pdb_buf *out)
{
    struct pdb_arena *arena = pdb_arena_child(out->arena);
    struct pdb_buf plain = {.arena = arena};
    struct encoder e = {.profile = profile, .arena = arena, .out = gzip ? &plain : out};
    e.message.arena = e.part.arena = e.location.arena = e.line.arena = arena;
    pdb_intern(arena, &e.strings, PDB_STR(""));
    put_header(&e);
    put_program_first(&e);
    put_samples(&e);
    put_mappings(&e);
    put_table(&e, PROFILE_LOCATION, &e.locations);
    put_table(&e, PROFILE_FUNCTION, &e.functions);
    for (size_t i = 0; i < e.strings.keys.count; i++)
        pdb_put_bytes_field(e.out, PROFILE_STRING, e.strings.keys.at[i]);
    if (gzip)
        pdb_put_gzip(out, pdb_buf_view(&plain));
    pdb_arena_free(arena);
}
