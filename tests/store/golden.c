/* Profiles with the ids that version 0.1.0 gave them. Between them they have all that an id is made
 * of. A store knows a duplicate by its id, so these must never change. */
#include "tests/store/model.h"

static struct profile *folded(void)
{
    const struct pdb_type types[] = {{PDB_STR("process_cpu"), PDB_STR("samples"), PDB_STR("count")},
                                     {{0}}};
    struct profile *profile = new_profile(types, START);
    add_sample(profile, (struct pdb_frame[]){{PDB_STR("a")}, {PDB_STR("b")}}, 2,
               (struct pdb_labels){0}, (int64_t[MOST_TYPES]){1000});
    return profile;
}

static struct profile *detailed(void)
{
    const struct pdb_type types[] = {
        {PDB_STR("memory"), PDB_STR("alloc_space"), PDB_STR("bytes"), PDB_STR("space"),
         PDB_STR("bytes"), .fractional = true},
        {PDB_STR("memory"), PDB_STR("inuse_space"), PDB_STR("bytes"), .gauge = true},
        {{0}}};
    const struct pdb_frame frames[] = {
        {PDB_STR("main"), PDB_STR("main.c"), PDB_STR("app"), .line = 12, .start_line = 10},
        {PDB_STR("über"), PDB_STR("util.h"), PDB_STR("app"), .line = 7, .inlined = true},
        {.module = PDB_STR("libc.so.6"), .address = 0x7f0000001234},
    };
    struct profile *profile = new_profile(types, START + 1);
    struct pdb_labels labels = {0};
    profile->file.default_column = 1;
    set_label(&profile->file.labels, "service", "shop");
    set_label(&profile->file.labels, "pod", "p1");
    PDB_PUSH(arena, profile->file.build_ids, PDB_STR("abc123"));
    set_label(&labels, "endpoint", "a\037b");
    add_sample(profile, frames, 3, labels, (int64_t[MOST_TYPES]){1500000, 8});
    add_sample(profile, frames, 2, (struct pdb_labels){0}, (int64_t[MOST_TYPES]){7, 0});
    add_sample(profile, frames, 0, labels, (int64_t[MOST_TYPES]){0, INT64_C(1) << 40});
    return profile;
}

static struct profile *timed(void)
{
    struct profile *profile = detailed();
    profile->file.duration = 10 * PDB_SECOND;
    profile->file.columns.at[0].values[1] = -2;
    return profile;
}

static struct profile *snapshot(void)
{
    struct profile *profile = detailed();
    profile->file.is_snapshot = true;
    profile->file.time_is_assumed = true;
    return profile;
}

struct profile *golden_profile(size_t index, const char **id)
{
    static const struct {
        struct profile *(*make)(void);
        const char *id;
    } all[GOLDEN_PROFILES] = {
        {folded, "9a987725c0e7150f04489138fe57ac6f"},
        {detailed, "5d3c95695fc2453c4df16a0c0ad1b0a2"},
        {timed, "bf1b3d3f0a74bd62fd0838ae08e202b4"},
        {snapshot, "8f4c68c023e2ddd28da387be38159ace"},
    };
    *id = all[index].id;
    return all[index].make();
}
