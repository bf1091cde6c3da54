#include "db/formats/jfr/allocations.h"

#include <math.h>

#include "db/formats/jfr/events.h"

struct pdb_jfr_allocator {
    bool accounted; /* it started during the recording, or was sampled in an earlier chunk */
    /* Of its samples in the chunk in hand. Buffers are flushed in any order. */
    int64_t count, first_time, first_weight;
    size_t first_offset;
    long double weight;
    int64_t before, after; /* all that it had allocated at the chunk's ends; 0 if unknown */
};

/* A thread that runs no Java code has only the system's id. */
static uint64_t id_of(struct pdb_jfr_record thread)
{
    uint64_t id = (uint64_t)pdb_jfr_number(thread, "javaThreadId");
    return id ? id : ~(uint64_t)pdb_jfr_number(thread, "osThreadId");
}

static struct pdb_jfr_allocator *find(struct pdb_jfr_allocations *allocations,
                                      struct pdb_jfr_record thread)
{
    uint32_t *index = pdb_map_slot(allocations->arena, &allocations->by_id, id_of(thread));
    if (*index == PDB_NONE) {
        *index = (uint32_t)allocations->threads.count;
        /* A virtual thread's weights are those of its carriers, which the file does not name. */
        PDB_PUSH(allocations->arena, allocations->threads,
                 (struct pdb_jfr_allocator){pdb_jfr_number(thread, "virtual") != 0});
    }
    return &allocations->threads.at[*index];
}

static void count_sample(struct pdb_jfr_allocator *thread, struct pdb_jfr_record event,
                         size_t offset)
{
    int64_t time = pdb_jfr_number(event, "startTime"), weight = pdb_jfr_number(event, "weight");
    thread->weight += weight;
    if (thread->count++ && time >= thread->first_time)
        return;
    thread->first_time = time;
    thread->first_weight = weight;
    thread->first_offset = offset;
}

static void count_total(struct pdb_jfr_allocator *thread, struct pdb_jfr_record event)
{
    int64_t total = PDB_MAX(pdb_jfr_number(event, "allocated"), 1);
    thread->before = thread->before ? PDB_MIN(thread->before, total) : total;
    thread->after = PDB_MAX(thread->after, total);
}

/* What the totals leave for the first sample. That weighs all since the thread began, unless an
 * earlier recording sampled it. */
static long double first_by_totals(const struct pdb_jfr_allocator *thread)
{
    if (thread->before && thread->first_weight >= thread->before)
        return thread->first_weight - thread->before;
    return thread->after - thread->before - (thread->weight - thread->first_weight);
}

static void begin_chunk(struct pdb_jfr_allocations *allocations, const struct pdb_jfr_chunk *chunk)
{
    /* After a gap it is another recording, perhaps of another JVM. */
    if (chunk->time != allocations->end)
        *allocations = (struct pdb_jfr_allocations){allocations->arena, allocations->left_out};
    allocations->end = (int64_t)((uint64_t)chunk->time + (uint64_t)chunk->duration);
    for (size_t i = 0; i < allocations->threads.count; i++) {
        struct pdb_jfr_allocator *thread = &allocations->threads.at[i];
        *thread = (struct pdb_jfr_allocator){thread->accounted || thread->count};
    }
}

static uint32_t type_named(const struct pdb_jfr_chunk *chunk, const char *name)
{
    for (uint32_t i = 0; i < chunk->types.count; i++)
        if (pdb_str_is(chunk->types.at[i].name, name))
            return i;
    return PDB_NONE;
}

void pdb_jfr_survey_allocations(struct pdb_jfr_allocations *allocations,
                                const struct pdb_jfr_chunk *chunk)
{
    uint32_t sample = type_named(chunk, pdb_jfr_mappings[PDB_JFR_ALLOC_SAMPLE].event);
    uint32_t start = type_named(chunk, "jdk.ThreadStart");
    uint32_t total = type_named(chunk, "jdk.ThreadAllocationStatistics");
    if (sample == PDB_NONE)
        return;
    begin_chunk(allocations, chunk);
    for (struct pdb_jfr_event raw = {0}; pdb_jfr_next(chunk, &raw);) {
        if (raw.type == PDB_NONE || (raw.type != sample && raw.type != start && raw.type != total))
            continue;
        struct pdb_jfr_value values[PDB_JFR_MAX_FIELDS];
        struct pdb_jfr_record event =
            pdb_jfr_read_record(chunk, &raw.body, &chunk->types.at[raw.type], values);
        if (raw.type == sample)
            count_sample(find(allocations, pdb_jfr_constant(chunk, event, "eventThread")), event,
                         raw.offset);
        else if (raw.type == total)
            count_total(find(allocations, pdb_jfr_constant(chunk, event, "thread")), event);
        else if (pdb_jfr_number(event, "parentThread")) /* main has none, and is announced late */
            find(allocations, pdb_jfr_constant(chunk, event, "thread"))->accounted = true;
    }
}

int64_t pdb_jfr_allocated(struct pdb_jfr_allocations *allocations,
                          const struct pdb_jfr_chunk *chunk, struct pdb_jfr_record event,
                          size_t offset)
{
    int64_t weight = pdb_jfr_number(event, "weight");
    uint32_t index =
        pdb_map_get(&allocations->by_id, id_of(pdb_jfr_constant(chunk, event, "eventThread")));
    if (index == PDB_NONE)
        return weight;
    const struct pdb_jfr_allocator *thread = &allocations->threads.at[index];
    if (thread->accounted || thread->first_offset != offset)
        return weight;
    long double mean = (thread->weight - thread->first_weight) / PDB_MAX(thread->count - 1, 1);
    if (mean < 0 || mean >= weight)
        return weight;
    int64_t kept = (int64_t)fminl(fmaxl(mean, first_by_totals(thread)), weight);
    allocations->left_out += weight - kept;
    return kept;
}
