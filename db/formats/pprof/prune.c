/* drop_frames and keep_frames, as pprof applies them: a stack ends above its first dropped frame.
 */
#include "db/formats/pprof/pprof.h"
#include "db/text/regex.h"

/* The patterns come from the file, and may be slow on purpose. */
#define MATCHING_TIME (2 * PDB_SECOND)

/* Without parameters, and without the dot that PowerPC puts first. */
static struct pdb_str bare_name(struct pdb_str name)
{
    name = pdb_str_slice(name, pdb_str_starts(name, "."), name.len);
    for (size_t at = 0; at < name.len; at++)
        if (name.ptr[at] == '(' && !pdb_str_ends(pdb_str_slice(name, 0, at), "operator") &&
            !pdb_str_starts(pdb_str_slice(name, at, name.len), "(anonymous namespace)"))
            return pdb_str_slice(name, 0, at);
    return name;
}

/* By frame. `keep` may be NULL. */
static enum pdb_status find_dropped(struct pdb_read *read, struct pdb_regex *drop,
                                    struct pdb_regex *keep, bool *dropped, struct pdb_error *err)
{
    const struct pdb_profile *profile = &read->builder->profile;
    struct pdb_map first_by_name = {0}; /* the frames of a function share its string */
    int64_t deadline = pdb_monotonic() + MATCHING_TIME;
    for (uint32_t i = 0; i < profile->frames.count; i++) {
        struct pdb_str name = profile->frames.at[i].name;
        if (!name.len)
            continue;
        uint32_t *first = pdb_map_slot(read->scratch, &first_by_name, (uintptr_t)name.ptr);
        if (*first != PDB_NONE) {
            dropped[i] = dropped[*first];
            continue;
        }
        *first = i;
        bool kept = false;
        name = bare_name(name);
        if (pdb_regex_match(drop, name, &dropped[i], err) != PDB_OK ||
            (dropped[i] && keep && pdb_regex_match(keep, name, &kept, err) != PDB_OK) ||
            pdb_monotonic() > deadline)
            return pdb_fail(err, PDB_BAD_INPUT,
                            "its drop_frames or keep_frames takes too long to match; pprof -proto "
                            "writes a copy with those applied");
        dropped[i] &= !kept;
    }
    return PDB_OK;
}

/* Dropped frames at the root stay, or nothing would be left. */
static uint32_t kept_depth(const uint32_t *stack, uint32_t depth, const bool *dropped)
{
    uint32_t level = 0;
    while (level < depth && dropped[stack[level]])
        level++;
    while (level < depth && !dropped[stack[level]])
        level++;
    return level;
}

enum pdb_status pdb_pprof_prune(struct pdb_read *read, struct pdb_str drop_frames,
                                struct pdb_str keep_frames, struct pdb_error *err)
{
    struct pdb_profile *profile = &read->builder->profile;
    struct pdb_regex *drop, *keep = NULL;
    struct pdb_error problem;
    if (!drop_frames.len)
        return PDB_OK;
    if (pdb_regex_compile(read->scratch, drop_frames, true, &drop, &problem) != PDB_OK ||
        (keep_frames.len &&
         pdb_regex_compile(read->scratch, keep_frames, true, &keep, &problem) != PDB_OK)) {
        pdb_builder_note(read->builder, "as in pprof, drop_frames is not applied: %s",
                         problem.message);
        return PDB_OK;
    }
    bool *dropped = PDB_ARRAY(read->scratch, bool, profile->frames.count);
    PDB_TRY(find_dropped(read, drop, keep, dropped, err));
    for (size_t i = 0; i < profile->samples.count; i++) {
        struct pdb_sample *sample = &profile->samples.at[i];
        sample->depth = kept_depth(profile->stacks.at + sample->start, sample->depth, dropped);
    }
    return PDB_OK;
}
