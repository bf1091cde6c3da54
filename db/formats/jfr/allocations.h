/* db/formats/jfr/allocations.h: what a jdk.ObjectAllocationSample weighs.
 *
 * Its `weight` is all that the thread has allocated since its last sample. So the first sample of a
 * thread that is older than the recording can carry hours of earlier work (JDK-8307488). */
#ifndef PDB_FORMATS_JFR_ALLOCATIONS_H
#define PDB_FORMATS_JFR_ALLOCATIONS_H

#include "db/formats/jfr/chunk.h"

/* Start as `{arena}`. */
struct pdb_jfr_allocations {
    struct pdb_arena *arena;
    long double left_out; /* bytes */

    /* Private. */
    struct pdb_map by_id;
    PDB_VEC(struct pdb_jfr_allocator) threads;
    int64_t end; /* of the last chunk */
};

/* Finds the first samples. Call it on each chunk in turn, before weighing any of its events. */
void pdb_jfr_survey_allocations(struct pdb_jfr_allocations *allocations,
                                const struct pdb_jfr_chunk *chunk);
/* Such a first sample weighs no more than the mean of its thread's others in the chunk, or than
 * what jdk.ThreadAllocationStatistics leaves for it. */
int64_t pdb_jfr_allocated(struct pdb_jfr_allocations *allocations,
                          const struct pdb_jfr_chunk *chunk, struct pdb_jfr_record event,
                          size_t offset);

#endif
