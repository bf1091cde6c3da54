#include "db/formats/jfr/stacks.h"

/* "package.Class.method", as `jfr print` has it. For native code, async-profiler gives the library
 * as the class, and a descriptor that no Java method has. */
static struct pdb_frame name_method(struct pdb_jfr_stacks *stacks, struct pdb_jfr_record method)
{
    const struct pdb_jfr_chunk *chunk = stacks->chunk;
    struct pdb_str name = pdb_jfr_text(chunk, method, "name");
    struct pdb_str owner = pdb_jfr_text(chunk, pdb_jfr_constant(chunk, method, "type"), "name");
    if (name.len == 0)
        name = PDB_STR("[unknown]");
    if (owner.len == 0 || pdb_str_ends(pdb_jfr_text(chunk, method, "descriptor"), ")L;"))
        return (struct pdb_frame){.name = name, .module = owner};
    stacks->name.len = 0;
    pdb_buf_str(&stacks->name, owner);
    for (size_t i = 0; i < owner.len; i++)
        if (owner.ptr[i] == '/')
            stacks->name.ptr[i] = '.';
    pdb_buf_char(&stacks->name, '.');
    pdb_buf_str(&stacks->name, name);
    return (struct pdb_frame){.name = pdb_buf_view(&stacks->name)};
}

static enum pdb_status find_frame(struct pdb_jfr_stacks *stacks, struct pdb_jfr_record record,
                                  uint32_t *id, struct pdb_error *err)
{
    const struct pdb_jfr_chunk *chunk = stacks->chunk;
    struct pdb_jfr_record method = pdb_jfr_constant(chunk, record, "method");
    int64_t line = pdb_jfr_number(record, "lineNumber");
    if (line < 0 || line > INT32_MAX)
        line = 0;
    bool inlined = pdb_str_is(pdb_jfr_text(chunk, record, "type"), "Inlined");
    uint64_t place =
        (uint64_t)pdb_jfr_constant_id(chunk, method) << 32 | (uint64_t)line << 1 | inlined;
    uint32_t *known = pdb_map_slot(chunk->arena, &stacks->frame_by_place, place);
    if (*known == PDB_NONE) {
        struct pdb_frame frame = name_method(stacks, method);
        frame.line = (int32_t)line;
        frame.inlined = inlined;
        /* A few bytes can name a long symbol again and again. */
        stacks->name_bytes += frame.name.len + frame.module.len;
        if (stacks->name_bytes > stacks->builder->limits.size)
            return pdb_past_size(stacks->builder->limits.size, err);
        PDB_TRY(pdb_builder_frame(stacks->builder, frame, known, err));
    }
    *id = *known;
    return PDB_OK;
}

static enum pdb_status add_trace(struct pdb_jfr_stacks *stacks, struct pdb_jfr_record trace,
                                 struct pdb_error *err)
{
    const struct pdb_jfr_chunk *chunk = stacks->chunk;
    const struct pdb_jfr_type *frame_type;
    struct pdb_reader in;
    size_t depth = pdb_jfr_array(chunk, trace, "frames", &frame_type, &in);
    if (depth > stacks->builder->limits.depth)
        return pdb_past_depth(stacks->builder->limits.depth, err);
    if (stacks->traces.count + depth >= PDB_NONE - 1)
        return pdb_past_size(stacks->builder->limits.size, err);
    PDB_PUSH(chunk->arena, stacks->traces, (uint32_t)depth);
    PDB_RESERVE(chunk->arena, stacks->traces, depth);
    for (size_t i = depth; i-- > 0;) { /* the file has the leaf first */
        struct pdb_jfr_value values[PDB_JFR_MAX_FIELDS];
        struct pdb_jfr_record frame = pdb_jfr_read_record(chunk, &in, frame_type, values);
        PDB_TRY(find_frame(stacks, frame, &stacks->traces.at[stacks->traces.count + i], err));
    }
    stacks->traces.count += depth;
    return PDB_OK;
}

enum pdb_status pdb_jfr_sample(struct pdb_jfr_stacks *stacks, struct pdb_jfr_record trace,
                               uint32_t label_set, uint32_t *sample, struct pdb_error *err)
{
    struct pdb_arena *arena = stacks->chunk->arena;
    uint64_t id = pdb_jfr_constant_id(stacks->chunk, trace);
    uint32_t *known = pdb_map_slot(arena, &stacks->sample_by_trace, id << 32 | label_set);
    if (*known == PDB_NONE) {
        uint32_t *start = pdb_map_slot(arena, &stacks->trace_by_constant, id);
        if (*start == PDB_NONE) {
            *start = (uint32_t)stacks->traces.count;
            PDB_TRY(add_trace(stacks, trace, err));
        }
        const uint32_t *depth = &stacks->traces.at[*start];
        PDB_TRY(pdb_builder_sample(stacks->builder, depth + 1, *depth, label_set, known, err));
    }
    *sample = *known;
    return PDB_OK;
}
