/* tests/support/fleets.h: services that are profiled on a schedule, for tests of the engine.
 *
 * Each has version="1" for the first half of its time, and then "2", in which f1 costs more. Its
 * CPU samples have an `endpoint`, and a few of them tenant="rare". */
#ifndef PDB_TESTS_FLEETS_H
#define PDB_TESTS_FLEETS_H

#include "db/store/store.h"
#include "tests/support/unit.h"

#define FLEET_START (INT64_C(1767304800) * PDB_SECOND) /* two hours before a midnight */

struct fleet {
    const char *service;
    int pods, rounds;
    int gap, duration; /* in seconds */
    int jitter;        /* how late a profile may be, in milliseconds */
    int life;          /* rounds until a pod is replaced; 0 for never */
    int lost;          /* one profile in so many never arrives; 0 for none */
    int variants;      /* a pod sends copies of so few profiles; 0 for no copies */
    bool unchanged;    /* f1 costs the same in both versions */
    bool replicas;     /* no label tells the pods apart */
    bool staggered;    /* the pods take turns through the gap */
    bool locks;        /* `delay` is sent too, for the rounds that had any */
    bool heap;         /* snapshots of `alloc_space` and `inuse_space` are sent too */
};

/* The CPU profiles also go to `folder` as files, unless it is NULL. */
void write_fleet(uint64_t *seed, const struct fleet *fleet, struct pdb_store *store,
                 const char *folder);

#endif
