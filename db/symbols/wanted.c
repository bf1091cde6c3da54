#include "db/symbols/wanted.h"

static struct pdb_wanted_build *build_of(struct pdb_arena *arena, struct pdb_wanted *wanted,
                                         const struct pdb_frame *frame)
{
    uint32_t id = pdb_intern(arena, &wanted->ids, frame->build_id);
    if (id == wanted->builds.count)
        PDB_PUSH(arena, wanted->builds, (struct pdb_wanted_build){0});
    return &wanted->builds.at[id];
}

void pdb_want(struct pdb_arena *arena, struct pdb_wanted *wanted, const struct pdb_frame *frame,
              uint32_t asker)
{
    struct pdb_wanted_build *build = build_of(arena, wanted, frame);
    PDB_PUSH(arena, build->offsets, frame->offset);
    PDB_PUSH(arena, build->askers, asker);
}

void pdb_want_all(struct pdb_arena *arena, struct pdb_wanted *wanted,
                  const struct pdb_profile *profile)
{
    for (size_t i = 0; i < profile->frames.count; i++) {
        const struct pdb_frame *frame = &profile->frames.at[i];
        if (!pdb_wants_symbols(frame))
            continue;
        if (pdb_map_add(arena, &build_of(arena, wanted, frame)->seen, frame->offset))
            pdb_want(arena, wanted, frame, 0);
    }
}
