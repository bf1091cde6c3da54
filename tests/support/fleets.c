#include "tests/support/fleets.h"

#include <stdio.h>

#include "db/formats/common/builder.h"
#include "db/formats/format.h"

enum { FUNCTIONS = 6 };

struct visit {
    const struct fleet *fleet;
    uint64_t *seed;
    int pod, round;
    int64_t time;
    int64_t allocated[FUNCTIONS]; /* since the pod started */
};

static struct pdb_builder *start(const struct pdb_type *types, size_t count)
{
    struct pdb_builder *builder = PDB_NEW(arena, struct pdb_builder);
    uint32_t column;
    pdb_builder_start(builder, arena, arena, (struct pdb_limits){0});
    for (size_t i = 0; i < count; i++)
        assert_ok(pdb_builder_column(builder, types[i], &column, &error));
    return builder;
}

static uint32_t add_sample(struct pdb_builder *builder, int function, const char *endpoint,
                           const char *tenant, int64_t value)
{
    struct pdb_label labels[] = {{PDB_STR("endpoint"), pdb_str_of(endpoint)},
                                 {PDB_STR("tenant"), pdb_str_of(tenant)}};
    struct pdb_frame leaf = {pdb_format(arena, "f%d", function), PDB_STR("f.c"), .line = 1};
    uint32_t stack[2], set, sample;
    assert_ok(pdb_builder_frame(builder, (struct pdb_frame){PDB_STR("main")}, &stack[0], &error));
    assert_ok(pdb_builder_frame(builder, leaf, &stack[1], &error));
    assert_ok(pdb_builder_labels(builder, labels, PDB_COUNT(labels), &set, &error));
    assert_ok(pdb_builder_sample(builder, stack, 2, set, &sample, &error));
    assert_ok(pdb_builder_add(builder, sample, 0, value, &error));
    return sample;
}

static bool is_late(const struct visit *visit)
{
    return visit->round >= visit->fleet->rounds / 2;
}

static int64_t cost_of(const struct visit *visit, uint64_t *seed, int function)
{
    bool dearer = function == 1 && is_late(visit) && !visit->fleet->unchanged;
    return 40 + function % 2 * 20 + (int64_t)random_below(seed, 20) + (dearer ? 25 : 0);
}

static struct pdb_profile *cpu_profile(const struct visit *visit)
{
    struct pdb_type type = {PDB_STR("process_cpu"), PDB_STR("cpu"), PDB_STR("nanoseconds"),
                            PDB_STR("cpu"), PDB_STR("nanoseconds")};
    struct pdb_builder *builder = start(&type, 1);
    uint64_t same =
        (uint64_t)visit->pod * 1000 + (uint64_t)(visit->round % PDB_MAX(visit->fleet->variants, 1));
    uint64_t *seed = visit->fleet->variants ? &same : visit->seed;
    for (int i = 0; i < FUNCTIONS; i++)
        add_sample(builder, i, i % 2 ? "a" : "b", random_below(seed, 30) ? "common" : "rare",
                   cost_of(visit, seed, i) * PDB_MILLISECOND);
    struct pdb_column *column = builder->profile.columns.at;
    column->period = PDB_MILLISECOND;
    column->events = pdb_column_total(&builder->profile, 0) / PDB_MILLISECOND;
    builder->profile.duration = visit->fleet->duration * PDB_SECOND;
    return &builder->profile;
}

static struct pdb_profile *lock_profile(const struct visit *visit)
{
    struct pdb_type type = {PDB_STR("mutex"), PDB_STR("delay"), PDB_STR("nanoseconds")};
    struct pdb_builder *builder = start(&type, 1);
    for (int i = 0; i < 3; i++)
        add_sample(builder, i, "", "", cost_of(visit, visit->seed, i) * 1000);
    builder->profile.duration = visit->fleet->duration * PDB_SECOND;
    return &builder->profile;
}

static struct pdb_profile *heap_snapshot(struct visit *visit)
{
    struct pdb_type types[] = {
        {PDB_STR("memory"), PDB_STR("alloc_space"), PDB_STR("bytes")},
        {PDB_STR("memory"), PDB_STR("inuse_space"), PDB_STR("bytes"), .gauge = true}};
    struct pdb_builder *builder = start(types, PDB_COUNT(types));
    for (int i = 0; i < FUNCTIONS; i++) {
        visit->allocated[i] += cost_of(visit, visit->seed, i);
        uint32_t sample = add_sample(builder, i, "", "", visit->allocated[i]);
        assert_ok(pdb_builder_add(builder, sample, 1, cost_of(visit, visit->seed, i), &error));
    }
    builder->profile.is_snapshot = true;
    return &builder->profile;
}

static int generation_of(const struct visit *visit)
{
    const struct fleet *fleet = visit->fleet;
    int head_start = fleet->staggered ? visit->pod * fleet->life / fleet->pods : 0;
    return fleet->life ? (visit->round + head_start) / fleet->life : 0;
}

static struct pdb_prepared *prepare(const struct visit *visit, const struct pdb_profile *profile)
{
    struct pdb_prepared *prepared = PDB_NEW(arena, struct pdb_prepared);
    struct pdb_origin *origin = PDB_NEW(arena, struct pdb_origin);
    struct pdb_labels *labels = &origin->labels;
    origin->time = visit->time;
    pdb_labels_set(arena, labels, PDB_STR("service"), pdb_str_of(visit->fleet->service));
    pdb_labels_set(arena, labels, PDB_STR("version"), pdb_str_of(is_late(visit) ? "2" : "1"));
    if (!visit->fleet->replicas)
        pdb_labels_set(arena, labels, PDB_STR("pod"),
                       pdb_format(arena, "p%d-%d", visit->pod, generation_of(visit)));
    assert_ok(pdb_prepare(arena, profile, origin, prepared, &error));
    return prepared;
}

static int64_t time_of(const struct visit *visit)
{
    const struct fleet *fleet = visit->fleet;
    int64_t gap = fleet->gap * PDB_SECOND;
    return FLEET_START + visit->round * gap +
           (fleet->staggered ? visit->pod * gap / fleet->pods : 0) +
           (int64_t)random_below(visit->seed, (uint64_t)fleet->jitter + 1) * PDB_MILLISECOND;
}

static void write_file(const char *folder, const struct pdb_prepared *prepared)
{
    struct pdb_profile profile = *prepared->profile;
    struct pdb_buf bytes = {.arena = arena};
    profile.labels = prepared->labels;
    profile.time = prepared->time;
    pdb_write_pprof(&profile, false, &bytes);
    FILE *file = fopen(
        pdb_format(arena, "%s/%s.pb", folder, pdb_id_text(arena, prepared->id).ptr).ptr, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes.ptr, 1, bytes.len, file), bytes.len);
    assert_int_equal(fclose(file), 0);
}

void write_fleet(uint64_t *seed, const struct fleet *fleet, struct pdb_store *store,
                 const char *folder)
{
    PDB_VEC(struct pdb_prepared *) batch = {0};
    for (struct visit visit = {fleet, seed}; visit.pod < fleet->pods; visit.pod++) {
        for (visit.round = 0; visit.round < fleet->rounds; visit.round++) {
            visit.time = time_of(&visit);
            if (fleet->lost && random_below(seed, (uint64_t)fleet->lost) == 0)
                continue;
            PDB_PUSH(arena, batch, prepare(&visit, cpu_profile(&visit)));
            if (folder)
                write_file(folder, batch.at[batch.count - 1]);
            if (fleet->locks && random_below(seed, 3) == 0)
                PDB_PUSH(arena, batch, prepare(&visit, lock_profile(&visit)));
            if (fleet->heap)
                PDB_PUSH(arena, batch, prepare(&visit, heap_snapshot(&visit)));
        }
    }
    assert_ok(pdb_store_write(store, batch.at, batch.count, &error));
}
