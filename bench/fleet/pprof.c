/* A capture as pprof. Like Go's profiler, it numbers locations in the order that it meets them, so
 * no two files share ids. profdb's own writer is not used: a change to it must not change the
 * benchmark's input. */
#include "db/formats/pprof.h"

#include <inttypes.h>

#include "bench/fleet/fleet.h"
#include "db/base/hash.h"

#define SECOND INT64_C(1000000000)
#define FIRST_MINUTE (1767225600 * SECOND) /* 2026-01-01T00:00:00Z */

/* The string table holds these, then endpoints, files, span ids and function names. */
enum { EMPTY, SAMPLES, COUNT, CPU, NANOSECONDS, ENDPOINT, SPAN_ID, FIRST_ENDPOINT };
enum { FIRST_FILE = FIRST_ENDPOINT + ENDPOINTS, FIRST_SPAN = FIRST_FILE + FILES };
static const char *const words[] = {"",         "samples", "count", "cpu", "nanoseconds",
                                    "endpoint", "span_id"};

/* Each deploy edits one file in this many. */
enum { EDITS_ONE_IN = 5 };

struct encoder {
    const struct capture *capture;
    struct pdb_buf out, message, part;
    size_t spans, used;
    uint16_t id_of[FUNCTIONS];       /* from 1; a function and its one location share an id */
    uint16_t function_at[FUNCTIONS]; /* by id, less 1 */
};

/* Moves `inner` into `out` as a field. */
static void nest(struct pdb_buf *out, unsigned field, struct pdb_buf *inner)
{
    pdb_put_bytes_field(out, field, pdb_buf_view(inner));
    inner->len = 0;
}

static void put_pair(struct encoder *e, struct pdb_buf *out, unsigned field, uint64_t first,
                     uint64_t second)
{
    pdb_put_number_field(&e->part, 1, first);
    pdb_put_number_field(&e->part, 2, second);
    nest(out, field, &e->part);
}

/* Most of a file is these ids, and each fits a varint of two bytes. */
static void put_stack(struct encoder *e, uint32_t leaf)
{
    const struct call *calls = e->capture->program->calls;
    uint8_t bytes[2 * (UINT8_MAX + 1)];
    size_t size = 0;
    for (uint32_t at = leaf; at != PDB_NONE; at = calls[at].parent) {
        uint16_t function = calls[at].function;
        if (!e->id_of[function]) {
            e->function_at[e->used++] = function;
            e->id_of[function] = (uint16_t)e->used;
        }
        unsigned id = e->id_of[function], is_long = id > 0x7f;
        bytes[size] = (uint8_t)((id & 0x7f) | is_long << 7);
        bytes[size + 1] = (uint8_t)(id >> 7);
        size += 1 + is_long;
    }
    pdb_put_bytes_field(&e->message, SAMPLE_LOCATION, (struct pdb_str){(char *)bytes, size});
}

static void put_sample(struct encoder *e, const struct sample *sample)
{
    put_stack(e, sample->call);
    pdb_put_varint(&e->part, sample->ticks);
    pdb_put_varint(&e->part, (uint64_t)sample->ticks * PERIOD);
    nest(&e->message, SAMPLE_VALUE, &e->part);
    unsigned endpoint = e->capture->program->calls[sample->call].endpoint;
    put_pair(e, &e->message, SAMPLE_LABEL, ENDPOINT, FIRST_ENDPOINT + endpoint);
    if (sample->span_id)
        put_pair(e, &e->message, SAMPLE_LABEL, SPAN_ID, FIRST_SPAN + e->spans++);
    nest(&e->out, PROFILE_SAMPLE, &e->message);
}

static size_t line_of(size_t function, size_t deploy)
{
    size_t file = function / FUNCTIONS_PER_FILE;
    size_t edits = (deploy + pdb_mix(file) % EDITS_ONE_IN) / EDITS_ONE_IN;
    return 10 + function % 400 + 3 * edits;
}

static void put_code(struct encoder *e, size_t id)
{
    size_t function = e->function_at[id - 1];
    pdb_put_number_field(&e->message, LOCATION_ID, id);
    put_pair(e, &e->message, LOCATION_LINE, id, line_of(function, e->capture->deploy));
    nest(&e->out, PROFILE_LOCATION, &e->message);

    pdb_put_number_field(&e->message, FUNCTION_ID, id);
    pdb_put_number_field(&e->message, FUNCTION_NAME, FIRST_SPAN + e->spans + id - 1);
    pdb_put_number_field(&e->message, FUNCTION_FILE, FIRST_FILE + function / FUNCTIONS_PER_FILE);
    nest(&e->out, PROFILE_FUNCTION, &e->message);
}

static void put_strings(struct encoder *e)
{
    const struct capture *capture = e->capture;
    for (size_t i = 0; i < PDB_COUNT(words); i++)
        pdb_put_bytes_field(&e->out, PROFILE_STRING, pdb_str_of(words[i]));
    for (int i = 0; i < ENDPOINTS; i++) {
        pdb_buf_printf(&e->part, "/api/e%d", i);
        nest(&e->out, PROFILE_STRING, &e->part);
    }
    for (size_t i = 0; i < FILES; i++)
        pdb_put_bytes_field(&e->out, PROFILE_STRING, capture->program->files[i]);
    for (size_t i = 0; i < e->spans; i++) {
        pdb_buf_printf(&e->part, "%016" PRIx64, capture->samples.at[i].span_id);
        nest(&e->out, PROFILE_STRING, &e->part);
    }
    for (size_t i = 0; i < e->used; i++)
        pdb_put_bytes_field(&e->out, PROFILE_STRING, capture->program->names[e->function_at[i]]);
}

struct pdb_str pprof_encode(struct pdb_arena *arena, const struct capture *capture)
{
    struct encoder e = {capture, {.arena = arena}, {.arena = arena}, {.arena = arena}};
    put_pair(&e, &e.out, PROFILE_SAMPLE_TYPE, SAMPLES, COUNT);
    put_pair(&e, &e.out, PROFILE_SAMPLE_TYPE, CPU, NANOSECONDS);
    for (size_t i = 0; i < capture->samples.count; i++)
        put_sample(&e, &capture->samples.at[i]);
    for (size_t id = 1; id <= e.used; id++)
        put_code(&e, id);
    put_strings(&e);

    /* Pods start at different seconds, but always within their minute. */
    uint64_t second = capture->minute * 60 + capture->pod % 60;
    pdb_put_number_field(&e.out, PROFILE_TIME, FIRST_MINUTE + second * SECOND);
    pdb_put_number_field(&e.out, PROFILE_DURATION, 60 * SECOND);
    put_pair(&e, &e.out, PROFILE_PERIOD_TYPE, CPU, NANOSECONDS);
    pdb_put_number_field(&e.out, PROFILE_PERIOD, PERIOD);
    return pdb_buf_view(&e.out);
}
