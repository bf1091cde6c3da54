#include "db/formats/jfr/labels.h"

#include <inttypes.h>
#include <stdio.h>

static enum pdb_status of_thread(struct pdb_jfr_labels *labels, struct pdb_jfr_record event,
                                 uint32_t *label_set, struct pdb_error *err)
{
    const struct pdb_jfr_chunk *chunk = labels->chunk;
    struct pdb_jfr_record thread = pdb_jfr_constant(chunk, event, "sampledThread");
    if (!thread.type)
        thread = pdb_jfr_constant(chunk, event, "eventThread");
    struct pdb_jfr_record state = pdb_jfr_constant(chunk, event, "state");
    uint64_t key =
        (uint64_t)pdb_jfr_constant_id(chunk, thread) << 32 | pdb_jfr_constant_id(chunk, state);
    uint32_t *known = pdb_map_slot(chunk->arena, &labels->known, key);
    if (*known == PDB_NONE) {
        struct pdb_str name = pdb_jfr_text(chunk, thread, "javaName");
        struct pdb_label pairs[] = {
            {PDB_STR("thread"), name.len ? name : pdb_jfr_text(chunk, thread, "osName")},
            {PDB_STR("state"), pdb_jfr_text(chunk, state, "name")},
        };
        PDB_TRY(pdb_builder_labels(labels->builder, pairs, PDB_COUNT(pairs), known, err));
    }
    *label_set = *known;
    return PDB_OK;
}

static bool overrides(const struct pdb_label *own, size_t count, struct pdb_str name)
{
    for (size_t i = 0; i < count; i++)
        if (own[i].value.len && pdb_str_equal(own[i].name, name))
            return true;
    return false;
}

/* The event's `own` labels, and the rest of its context's. */
static enum pdb_status with_context(struct pdb_jfr_labels *labels, uint64_t context,
                                    const struct pdb_label *own, size_t count, uint32_t *label_set,
                                    struct pdb_error *err)
{
    uint32_t index = pdb_map_get(&labels->agent->context_by_id, context);
    struct pdb_labels shared =
        index == PDB_NONE ? (struct pdb_labels){0} : labels->agent->contexts.at[index];
    labels->gathered.count = 0;
    for (size_t i = 0; i < count; i++)
        PDB_PUSH(labels->chunk->arena, labels->gathered, own[i]);
    for (size_t i = 0; i < shared.count; i++)
        if (!overrides(own, count, shared.at[i].name))
            PDB_PUSH(labels->chunk->arena, labels->gathered, shared.at[i]);
    return pdb_builder_labels(labels->builder, labels->gathered.at, labels->gathered.count,
                              label_set, err);
}

static enum pdb_status of_agent(struct pdb_jfr_labels *labels, struct pdb_jfr_record event,
                                uint32_t *label_set, struct pdb_error *err)
{
    uint64_t context = (uint64_t)pdb_jfr_number(event, "contextId");
    uint64_t span = (uint64_t)pdb_jfr_number(event, "spanId");
    uint64_t name = (uint64_t)pdb_jfr_number(event, "spanName");
    uint64_t high = (uint64_t)pdb_jfr_number(event, "traceIdHi");
    uint64_t low = (uint64_t)pdb_jfr_number(event, "traceIdLo");
    if (!(span | name | high | low)) {
        uint32_t *known = pdb_map_slot(labels->chunk->arena, &labels->known, context);
        if (*known == PDB_NONE)
            PDB_TRY(with_context(labels, context, NULL, 0, known, err));
        *label_set = *known;
        return PDB_OK;
    }
    char span_id[17] = "", trace_id[33] = "";
    if (span)
        snprintf(span_id, sizeof span_id, "%016" PRIx64, span);
    if (high | low)
        snprintf(trace_id, sizeof trace_id, "%016" PRIx64 "%016" PRIx64, high, low);
    const struct pdb_label own[] = {
        {PDB_STR("span_id"), pdb_str_of(span_id)},
        {PDB_STR("span_name"), name ? pdb_jfr_agent_string(labels->agent, name) : PDB_STR("")},
        {PDB_STR("trace_id"), pdb_str_of(trace_id)},
    };
    return with_context(labels, context, own, PDB_COUNT(own), label_set, err);
}

enum pdb_status pdb_jfr_label_set(struct pdb_jfr_labels *labels, struct pdb_jfr_record event,
                                  uint32_t *label_set, struct pdb_error *err)
{
    return (labels->agent ? of_agent : of_thread)(labels, event, label_set, err);
}
