/* Random profiles, kept as plain lists, in a real store and in files. */
#include <stdio.h>

#include "db/formats/format.h"
#include "db/store/store.h"
#include "tests/support/model.h"

static const struct model_frame functions[] = {
    {"main", "main", "main.go", "app", 10},
    {"serve", "serve", "main.go", "app", 30},
    {"main.(*Cart).Price", "main.(*Cart).Price", "cart.go", "app", 20},
    {"walk", "walk", "tree.go", "app", 50},
    {"walk.isra.0", "walk", "tree.go", "app", 50},
    {"_ZN3zip7deflateE", "zip::deflate", "zip.cc", "libzip", 70},
    {"zip_crc", "zip_crc", "zip.cc", "libzip", 90},
    {"sys_read_[k]", "sys_read", "read.c", "kernel", 40},
};

static const struct model_type type_pairs[][2] = {
    {{"process_cpu", "samples", "count"}, {"process_cpu", "cpu", "nanoseconds"}},
    {{"memory", "alloc_space", "bytes"}, {"memory", "inuse_space", "bytes", true}},
};

const char *model_label(const struct model_labels *labels, const char *name)
{
    for (size_t i = 0; i < labels->count; i++)
        if (same(labels->names[i], name))
            return labels->values[i];
    return "";
}

static void add_label(struct model_labels *labels, const char *name, const char *value)
{
    if (!*value)
        return;
    labels->names[labels->count] = name;
    labels->values[labels->count++] = value;
}

static double random_value(uint64_t *seed, bool fractional, bool negatives)
{
    double value = ONE_IN(seed, 8) ? 0 : (double)(1 + random_below(seed, 60));
    return (fractional ? value / 8 : value) * (negatives && ONE_IN(seed, 4) ? -1 : 1);
}

static struct model_sample random_sample(uint64_t *seed, const struct model_profile *profile,
                                         bool negatives)
{
    static const char *const endpoints[] = {"cart", "search", "search2", ""};
    static const char *const sizes[] = {"512", "4096", "10000", ""};
    struct model_sample sample = {.depth = random_below(seed, MODEL_DEPTH + 1)};
    /* In this build every function starts further down its file. */
    int shift = same(model_label(&profile->labels, "version"), "1.10") ? 100 : 0;
    for (size_t i = 0; i < sample.depth; i++) {
        struct model_frame *frame = &sample.frames[i];
        *frame = i < 2 && !ONE_IN(seed, 4) ? functions[i] : PICK(seed, functions);
        frame->start_line += shift;
        frame->line = frame->start_line + (int)random_below(seed, 3);
    }
    add_label(&sample.labels, "endpoint", PICK(seed, endpoints));
    add_label(&sample.labels, "bytes", PICK(seed, sizes));
    sample.values[0] = random_value(seed, profile->fractional, negatives);
    sample.values[1] = profile->types == type_pairs[0]
                           ? sample.values[0] * 1e7
                           : random_value(seed, profile->fractional, negatives);
    return sample;
}

static void add_random_labels(uint64_t *seed, struct model_labels *labels)
{
    static const char *const services[] = {"shop", "shop", "shop", "mail"};
    static const char *const versions[] = {"1.9", "1.10", "1.4.2", ""};
    static const char *const pods[] = {"pod-1", "pod-2", "pod-10"};
    static const char *const regions[] = {"eu", "eu", "us", "eu|us", ""};
    static const char *const requests[] = {"100", "250", "4000"};
    add_label(labels, "service", PICK(seed, services));
    add_label(labels, "version", PICK(seed, versions));
    add_label(labels, "pod", PICK(seed, pods));
    add_label(labels, "region", PICK(seed, regions));
    add_label(labels, "requests", PICK(seed, requests));
    add_label(labels, "endpoint", ONE_IN(seed, 8) ? "batch" : "");
}

static void fill_profile(uint64_t *seed, struct model_profile *profile, size_t index,
                         bool fractions, bool negatives)
{
    /* Close enough to share roll-ups, often on a bucket's edge, and on both sides of midnight. */
    static const int64_t hours[] = {0, 0, 23, 24, 25, 49};
    profile->time = MODEL_START + PICK(seed, hours) * PDB_HOUR;
    profile->time += (int64_t)random_below(seed, 12) * 5 * PDB_MINUTE;
    bool memory = ONE_IN(seed, 3);
    profile->types = type_pairs[memory];
    /* No two are alike, so the store keeps them all. Memory is profiled for far longer than CPU, or
     * the two might seem to keep step, and the model knows no quiet minutes (select/quiet.h). */
    profile->duration = (int64_t)(1 + index + (memory ? 2 * MODEL_PROFILES : 0)) * PDB_SECOND;
    profile->fractional = fractions && ONE_IN(seed, 2);
    profile->build_id = ONE_IN(seed, 2) ? "b1" : "b2";
    if (index && ONE_IN(seed, 3))
        profile->labels = profile[-1].labels;
    else
        add_random_labels(seed, &profile->labels);
    profile->count = random_below(seed, MODEL_SAMPLES + 1);
    for (size_t i = 0; i < profile->count; i++)
        profile->samples[i] = random_sample(seed, profile, negatives);
}

static struct pdb_labels real_labels(const struct model_labels *labels)
{
    struct pdb_labels real = {0};
    for (size_t i = 0; i < labels->count; i++)
        pdb_labels_set(arena, &real, pdb_str_of(labels->names[i]), pdb_str_of(labels->values[i]));
    return real;
}

static void add_real_sample(struct pdb_profile *real, const struct model_sample *sample)
{
    PDB_PUSH(arena, real->samples,
             (struct pdb_sample){real->stacks.count, (uint32_t)sample->depth,
                                 (uint32_t)real->label_sets.count});
    PDB_PUSH(arena, real->label_sets, real_labels(&sample->labels));
    for (const struct model_frame *at = sample->frames; at < sample->frames + sample->depth; at++) {
        PDB_PUSH(arena, real->stacks, (uint32_t)real->frames.count);
        PDB_PUSH(arena, real->frames,
                 (struct pdb_frame){pdb_str_of(at->raw), pdb_str_of(at->file),
                                    pdb_str_of(at->module), 0, at->line, at->start_line});
    }
}

static struct pdb_column real_column(const struct model_profile *profile, size_t index)
{
    const struct model_type *type = &profile->types[index];
    struct pdb_column column = {
        .type = {pdb_str_of(type->family), pdb_str_of(type->name), pdb_str_of(type->unit),
                 .gauge = type->gauge, .fractional = profile->fractional},
        .values = PDB_ARRAY(arena, int64_t, profile->count),
    };
    for (size_t i = 0; i < profile->count; i++)
        column.values[i] = (int64_t)(profile->samples[i].values[index] *
                                     (profile->fractional ? PDB_FRACTION_SCALE : 1));
    return column;
}

static void write_file(const char *path, struct pdb_profile real, struct pdb_labels labels)
{
    struct pdb_buf bytes = {.arena = arena};
    real.labels = labels;
    pdb_write_pprof(&real, false, &bytes);
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes.ptr, 1, bytes.len, file), bytes.len);
    assert_int_equal(fclose(file), 0);
}

static struct pdb_prepared *prepare(struct model_profile *profile, const char *path)
{
    struct pdb_profile *real = PDB_NEW(arena, struct pdb_profile);
    struct pdb_origin *origin = PDB_NEW(arena, struct pdb_origin);
    struct pdb_prepared *prepared = PDB_NEW(arena, struct pdb_prepared);
    *origin = (struct pdb_origin){real_labels(&profile->labels), PDB_NO_TIME};
    *real = (struct pdb_profile){.time = profile->time, .duration = profile->duration};
    PDB_PUSH(arena, real->build_ids, pdb_str_of(profile->build_id));
    for (size_t i = 0; i < profile->count; i++)
        add_real_sample(real, &profile->samples[i]);
    for (size_t i = 0; i < 2; i++)
        PDB_PUSH(arena, real->columns, real_column(profile, i));
    write_file(path, *real, origin->labels);
    assert_ok(pdb_prepare(arena, real, origin, prepared, &error));
    profile->id = pdb_str_copy(arena, pdb_id_text(arena, prepared->id)).ptr;
    return prepared;
}

struct model_world *model_world(uint64_t *seed, struct pdb_store *store, const char *folder)
{
    struct model_world *world = PDB_NEW(arena, struct model_world);
    struct pdb_prepared *prepared[MODEL_PROFILES];
    bool fractions = ONE_IN(seed, 3), negatives = ONE_IN(seed, 3);
    world->folder = folder;
    world->negatives = negatives;
    world->count = MODEL_PROFILES - random_below(seed, MODEL_PROFILES / 2);
    for (size_t i = 0; i < world->count; i++) {
        fill_profile(seed, &world->profiles[i], i, fractions, negatives);
        prepared[i] = prepare(&world->profiles[i], TEXT("%s/%zu.pb", folder, i));
    }
    /* Some arrive after their buckets were rolled up. */
    size_t early = world->count - 1 - random_below(seed, 4);
    assert_ok(pdb_store_write(store, prepared, early, &error));
    if (!ONE_IN(seed, 4))
        assert_ok(store->upkeep->roll_up(store, MODEL_NOW, NULL, &error));
    assert_ok(pdb_store_write(store, prepared + early, world->count - early, &error));
    return world;
}
