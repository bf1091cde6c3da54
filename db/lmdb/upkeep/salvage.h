/* db/lmdb/upkeep/salvage.h: reading on past damage, and keeping a list of it. For one thread. */
#ifndef PDB_LMDB_UPKEEP_SALVAGE_H
#define PDB_LMDB_UPKEEP_SALVAGE_H

#include "db/lmdb/tables/entry.h"

struct pdb_salvage {
    struct pdb_arena *arena; /* of `damage` */
    struct pdb_txn *txn;
    struct pdb_strs damage; /* each is "what: why" */
};

/* `scratch` ends with the step. */
typedef enum pdb_status pdb_salvage_step(struct pdb_arena *scratch, void *context,
                                         struct pdb_error *err);

/* Runs `step`. If that meets damage, the call succeeds, and the list gains a line about `*subject`,
 * which the step may make more exact as it goes. The snapshot may then have moved on, so nothing
 * borrowed from it is to be kept from one step to the next. */
enum pdb_status pdb_salvage(struct pdb_salvage *salvage, const struct pdb_str *subject,
                            pdb_salvage_step *step, void *context, struct pdb_error *err);

struct pdb_keys {
    struct pdb_key *at;
    size_t count, capacity;
};

void pdb_sort_keys(struct pdb_keys *keys);

/* The key (entry.h) of every profile that either of their two indexes still shows, in order. */
enum pdb_status pdb_salvage_profiles(struct pdb_arena *arena, struct pdb_salvage *salvage,
                                     struct pdb_keys *out, struct pdb_error *err);

/* "profile of 2026-01-02T07:31:00Z in series 7", for as long as no more is known. */
struct pdb_str pdb_key_subject(struct pdb_arena *arena, struct pdb_key key);
/* "profile ID of 2026-01-02T07:31:00Z {service=shop}" */
struct pdb_str pdb_entry_subject(struct pdb_arena *arena, const struct pdb_entry *entry);

#endif
