#include "db/store/parts/assemble.h"

#include "db/model/function.h"

static struct pdb_type copy_type(struct pdb_arena *arena, struct pdb_type type)
{
    struct pdb_str *texts[] = {&type.family, &type.name, &type.unit, &type.period_type,
                               &type.period_unit};
    for (size_t i = 0; i < PDB_COUNT(texts); i++)
        *texts[i] = pdb_str_copy(arena, *texts[i]);
    return type;
}

static void describe(struct pdb_arena *arena, const struct pdb_kept *kept, struct pdb_profile *out)
{
    const struct pdb_series *series = kept->series;
    *out = (struct pdb_profile){
        .labels = pdb_labels_copy(arena, &series->labels),
        .builds = pdb_labels_copy(arena, &series->builds),
        .time = kept->time,
        .duration = kept->duration,
        .default_column = series->default_type,
    };
    if (kept->counted) {
        out->duration = 0;
        out->is_snapshot = true;
        out->is_continued = kept->counted->continued;
        out->counting = kept->counted->told;
    }
    for (size_t i = 0; i < series->build_ids.count; i++)
        PDB_PUSH(arena, out->build_ids, pdb_str_copy(arena, series->build_ids.at[i]));
    for (size_t i = 0; i < series->types.count; i++)
        PDB_PUSH(arena, out->columns,
                 (struct pdb_column){copy_type(arena, series->types.at[i]), kept->values[i],
                                     kept->measures[i].period, kept->measures[i].events});
    for (size_t group = 0; group < kept->group_count; group++)
        PDB_PUSH(arena, out->label_sets, kept->labels[group]);
}

/* Gives, for each node of `paths`, its frame. */
static uint32_t *add_frames(struct pdb_arena *arena, const struct pdb_paths *paths,
                            struct pdb_profile *out)
{
    uint32_t *frames = PDB_RAW_ARRAY(arena, uint32_t, paths->count);
    struct pdb_map known = {0};
    for (size_t i = 0; i < paths->count; i++) {
        struct pdb_node node = paths->nodes[i];
        uint64_t key = ((uint64_t)node.symbol << 1 | node.inlined) << 32 | (uint32_t)node.line;
        uint32_t *slot = pdb_map_slot(arena, &known, key);
        if (*slot == PDB_NONE) {
            struct pdb_frame frame = pdb_frame_copy(arena, paths->symbols[node.symbol]);
            frame.line = node.line;
            frame.inlined = node.inlined;
            *slot = (uint32_t)out->frames.count;
            PDB_PUSH(arena, out->frames, frame);
        }
        frames[i] = *slot;
    }
    return frames;
}

static void add_samples(struct pdb_arena *arena, const struct pdb_kept *kept,
                        const struct pdb_paths *paths, struct pdb_profile *out)
{
    const uint32_t *frames = add_frames(arena, paths, out);
    uint32_t *places = PDB_RAW_ARRAY(arena, uint32_t, paths->node_count); /* in `paths`, by node */
    for (uint32_t i = 0; i < paths->count; i++)
        places[paths->ids[i]] = i;
    for (uint32_t i = 0, group = 0; i < kept->count; i++) {
        while (i >= kept->starts[group + 1])
            group++;
        struct pdb_sample sample = {.start = out->stacks.count, .label_set = group};
        for (uint32_t node = kept->nodes[i]; node; node = paths->nodes[places[node]].parent)
            sample.depth++;
        PDB_RESERVE(arena, out->stacks, sample.depth);
        size_t at = out->stacks.count += sample.depth;
        for (uint32_t node = kept->nodes[i]; node; node = paths->nodes[places[node]].parent)
            out->stacks.at[--at] = frames[places[node]];
        PDB_PUSH(arena, out->samples, sample);
    }
    pdb_resize(arena, places, paths->node_count, 0, sizeof *places);
}

void pdb_assemble(struct pdb_arena *arena, const struct pdb_kept *kept,
                  const struct pdb_paths *paths, struct pdb_profile *out)
{
    describe(arena, kept, out);
    add_samples(arena, kept, paths, out);
}
