#include "db/lmdb/upkeep/verify_roll_up.h"

#include "db/base/hash.h"
#include "db/lmdb/write/roll_up_build.h"

/* A hash of the group's values of the labels that the roll-up kept. */
static uint64_t hash_group(const struct pdb_head *head, size_t group, const struct pdb_head *rolled)
{
    uint64_t hash = 0;
    for (const struct pdb_head_label *label = rolled->labels;
         label < rolled->labels + rolled->label_count; label++)
        if (label->count > 1)
            hash = pdb_hash(pdb_head_value(head, group, pdb_head_find(head, label->name)), hash);
    return hash;
}

/* Each value times a hash of where it stands. That is linear, so the fingerprint of a sum is the
 * sum of the fingerprints. */
static uint64_t fingerprint(const struct pdb_unpacked *samples, const struct pdb_unpacked *sum_of)
{
    const struct pdb_head *head = &samples->head, *rolled = &sum_of->head;
    uint64_t sum = 0;
    for (size_t group = 0; group < head->group_count; group++) {
        uint64_t labels = hash_group(head, group, rolled);
        for (size_t type = 0; type < head->type_count; type++) {
            uint64_t seed = pdb_mix(labels + type);
            for (size_t i = head->starts[group]; i < head->starts[group + 1]; i++) {
                uint64_t variant = sum_of->variants ? samples->variants[i] : 0;
                sum += (pdb_mix(seed + (variant << 32 | samples->nodes[i])) | 1) *
                       (uint64_t)samples->values[type][i];
            }
        }
    }
    return sum;
}

enum pdb_status pdb_verify_roll_up(struct pdb_arena *arena, struct pdb_txn *txn,
                                   struct pdb_window window, const struct pdb_roll_up *roll_up,
                                   struct pdb_error *err)
{
    struct pdb_entries entries = {0};
    struct pdb_unpacked rolled, member;
    PDB_TRY(pdb_window_profiles(arena, txn, window, NULL, &entries, err));
    size_t held = 0;
    for (size_t i = 0; i < entries.count; i++)
        if (pdb_roll_up_holds(roll_up, &entries.at[i].blob))
            entries.at[held++] = entries.at[i];
    entries.count = held;
    if (!entries.count || entries.count != roll_up->profiles)
        return pdb_fail(err, PDB_CORRUPT, "it stands for %zu profiles, and there are %zu",
                        roll_up->profiles, entries.count);
    size_t types = entries.at[0].series->types.count;
    PDB_TRY(pdb_unpack_blob(arena, txn, &roll_up->blob, types, &rolled, err));
    uint64_t difference = fingerprint(&rolled, &rolled);
    struct pdb_arena *scratch = pdb_arena_child(arena);
    for (size_t i = 0; i < entries.count; i++, pdb_arena_reset(scratch)) {
        if (entries.at[i].blob.partition != roll_up->blob.partition)
            return pdb_fail(err, PDB_CORRUPT, "it is over another tree than its profiles");
        PDB_TRY(pdb_unpack_blob(scratch, txn, &entries.at[i].blob, types, &member, err));
        difference -= fingerprint(&member, &rolled);
    }
    return difference ? pdb_fail(err, PDB_CORRUPT, "it is not the sum of its profiles") : PDB_OK;
}

enum pdb_status pdb_verify_summary(struct pdb_arena *arena, struct pdb_txn *txn,
                                   const struct pdb_entry *entry,
                                   const struct pdb_unpacked *samples, struct pdb_error *err)
{
    struct pdb_unpacked summary;
    PDB_TRY(
        pdb_unpack_blob(arena, txn, &entry->summary, entry->series->types.count, &summary, err));
    if (entry->summary.partition != entry->blob.partition ||
        fingerprint(&summary, &summary) != fingerprint(samples, &summary))
        return pdb_fail(err, PDB_CORRUPT, "its summary is not the sum of its samples");
    return PDB_OK;
}
