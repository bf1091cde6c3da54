/* A capture as pprof. Like Go's profiler, it numbers locations in the order that it meets them, so
 * no two files share ids. profdb's own writer is not used: a change to it must not change the
 * benchmark's input. */
#include "db/formats/pprof/pprof.h"

#include <inttypes.h>

#include "bench/fleet/fleet.h"
#include "db/base/clock.h"
#include "db/base/hash.h"

/* The string table holds these, then endpoints, files, span ids and function names. */
enum { EMPTY, SAMPLES, COUNT, CPU, NANOSECONDS, ENDPOINT, SPAN_ID, FIRST_ENDPOINT };
enum { FIRST_FILE = FIRST_ENDPOINT + ENDPOINTS, FIRST_SPAN = FIRST_FILE + FILES };
static const char *const words[] = {"",         "samples", "count", "cpu", "nanoseconds",
                                    "endpoint", "span_id"};

/* Each deploy edits one file in this many. */
enum { EDITS_ONE_IN = 5 };
/* Bounds on the bytes for a sample, and for a function or a file, strings included. */
enum { SAMPLE_ROOM = 2 * DEEPEST + 128, CODE_ROOM = 256 };

/* Fields go straight into room that was set aside. Building each message in a buffer of its own,
 * as protobuf.h does, takes about twice as long. */
struct encoder {
    const struct capture *capture;
    size_t spans, used;
    uint16_t id_of[FUNCTIONS];       /* from 1; a function and its one location share an id */
    uint16_t function_at[FUNCTIONS]; /* by id, less 1 */
};

/* Each put_ function gives back the end of what it wrote. */
static uint8_t *put_varint(uint8_t *at, uint64_t value)
{
    for (; value > 0x7f; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

static uint8_t *put_number(uint8_t *at, unsigned field, uint64_t value)
{
    return put_varint(put_varint(at, field << 3 | PDB_WIRE_VARINT), value);
}

/* Makes a field of the bytes from `start + HEAD` to `end`, which are fewer than 16,384. */
enum { HEAD = 2 };
static uint8_t *put_head(uint8_t *start, unsigned field, uint8_t *end)
{
    size_t size = (size_t)(end - start) - HEAD;
    if (size > 0x7f)
        memmove(start + HEAD + 1, start + HEAD, size);
    return put_varint(put_varint(start, field << 3 | PDB_WIRE_BYTES), size) + size;
}

/* A message of two numbers, in fields 1 and 2. */
static uint8_t *put_pair(uint8_t *at, unsigned field, uint64_t first, uint64_t second)
{
    return put_head(at, field, put_number(put_number(at + HEAD, 1, first), 2, second));
}

static uint8_t *put_string(uint8_t *at, struct pdb_str text)
{
    return put_head(at, PROFILE_STRING, mempcpy(at + HEAD, text.ptr, text.len));
}

/* Ids take one byte or two, at random, so they are written without a branch. */
static uint8_t *put_stack(struct encoder *e, uint8_t *start, uint32_t leaf)
{
    const struct call *calls = e->capture->program->calls;
    uint8_t *at = start + HEAD;
    for (uint32_t call = leaf; call != PDB_NONE; call = calls[call].parent) {
        uint16_t function = calls[call].function;
        if (!e->id_of[function]) {
            e->function_at[e->used++] = function;
            e->id_of[function] = (uint16_t)e->used;
        }
        unsigned id = e->id_of[function], is_long = id > 0x7f;
        at[0] = (uint8_t)((id & 0x7f) | is_long << 7);
        at[1] = (uint8_t)(id >> 7);
        at += 1 + is_long;
    }
    return put_head(start, SAMPLE_LOCATION, at);
}

static uint8_t *put_sample(struct encoder *e, uint8_t *start, const struct sample *sample)
{
    uint8_t *values = put_stack(e, start + HEAD, sample->call);
    uint8_t *at = put_varint(values + HEAD, sample->ticks);
    at = put_head(values, SAMPLE_VALUE, put_varint(at, (uint64_t)sample->ticks * PERIOD));
    unsigned endpoint = e->capture->program->calls[sample->call].endpoint;
    at = put_pair(at, SAMPLE_LABEL, ENDPOINT, FIRST_ENDPOINT + endpoint);
    if (sample->span_id)
        at = put_pair(at, SAMPLE_LABEL, SPAN_ID, FIRST_SPAN + e->spans++);
    return put_head(start, PROFILE_SAMPLE, at);
}

static size_t line_of(size_t function, size_t deploy)
{
    size_t file = function / FUNCTIONS_PER_FILE;
    size_t edits = (deploy + pdb_mix(file) % EDITS_ONE_IN) / EDITS_ONE_IN;
    return 10 + function % 400 + 3 * edits;
}

static uint8_t *put_location(const struct encoder *e, uint8_t *start, size_t id)
{
    uint8_t *at = put_number(start + HEAD, LOCATION_ID, id);
    at = put_pair(at, LOCATION_LINE, id, line_of(e->function_at[id - 1], e->capture->deploy));
    return put_head(start, PROFILE_LOCATION, at);
}

static uint8_t *put_function(const struct encoder *e, uint8_t *start, size_t id)
{
    uint8_t *at = put_number(start + HEAD, FUNCTION_ID, id);
    at = put_number(at, FUNCTION_NAME, FIRST_SPAN + e->spans + id - 1);
    at = put_number(at, FUNCTION_FILE, FIRST_FILE + e->function_at[id - 1] / FUNCTIONS_PER_FILE);
    return put_head(start, PROFILE_FUNCTION, at);
}

static uint8_t *put_strings(const struct encoder *e, uint8_t *at)
{
    const struct capture *capture = e->capture;
    char text[32];
    for (size_t i = 0; i < PDB_COUNT(words); i++)
        at = put_string(at, pdb_str_of(words[i]));
    for (int i = 0; i < ENDPOINTS; i++) {
        snprintf(text, sizeof text, "/api/e%d", i);
        at = put_string(at, pdb_str_of(text));
    }
    for (size_t i = 0; i < FILES; i++)
        at = put_string(at, capture->program->files[i]);
    for (size_t i = 0; i < e->spans; i++) {
        snprintf(text, sizeof text, "%016" PRIx64, capture->samples.at[i].span_id);
        at = put_string(at, pdb_str_of(text));
    }
    for (size_t i = 0; i < e->used; i++)
        at = put_string(at, capture->program->names[e->function_at[i]]);
    return at;
}

void pprof_add(struct pdb_buf *out, const struct capture *capture)
{
    struct encoder e = {.capture = capture};
    size_t room = capture->samples.count * SAMPLE_ROOM + (size_t)(FUNCTIONS + FILES) * CODE_ROOM;
    uint8_t *start = (uint8_t *)pdb_buf_reserve(out, room);
    uint8_t *at = put_pair(start, PROFILE_SAMPLE_TYPE, SAMPLES, COUNT);
    at = put_pair(at, PROFILE_SAMPLE_TYPE, CPU, NANOSECONDS);
    for (size_t i = 0; i < capture->samples.count; i++)
        at = put_sample(&e, at, &capture->samples.at[i]);
    for (size_t id = 1; id <= e.used; id++)
        at = put_function(&e, put_location(&e, at, id), id);
    at = put_strings(&e, at);

    /* Pods start at different seconds, but always within their minute. */
    uint64_t second = capture->minute * 60 + capture->pod % 60;
    at = put_number(at, PROFILE_TIME, capture->start + second * PDB_SECOND);
    at = put_number(at, PROFILE_DURATION, PDB_MINUTE);
    at = put_pair(at, PROFILE_PERIOD_TYPE, CPU, NANOSECONDS);
    at = put_number(at, PROFILE_PERIOD, PERIOD);
    out->len += (size_t)(at - start);
}
