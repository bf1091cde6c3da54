/* db/symbols/wanted.h: the frames that symbols could name, sorted by their build. */
#ifndef PDB_SYMBOLS_WANTED_H
#define PDB_SYMBOLS_WANTED_H

#include "db/base/hash.h"
#include "db/symbols/lookup.h"

struct pdb_wanted_build {
    struct pdb_offsets offsets;
    PDB_VEC(uint32_t) askers; /* one for each offset */
    struct pdb_map seen;
};

/* Zeroed is empty. */
struct pdb_wanted {
    struct pdb_intern ids;
    PDB_VEC(struct pdb_wanted_build) builds; /* one for each id */
};

static inline bool pdb_wants_symbols(const struct pdb_frame *frame)
{
    return frame->offset && frame->build_id.len && !frame->name.len;
}

/* For such a frame. `asker` is the caller's own number for it. */
void pdb_want(struct pdb_arena *arena, struct pdb_wanted *wanted, const struct pdb_frame *frame,
              uint32_t asker);
/* For those of a profile, but each offset only once. */
void pdb_want_all(struct pdb_arena *arena, struct pdb_wanted *wanted,
                  const struct pdb_profile *profile);

#endif
