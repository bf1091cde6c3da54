/* db/store/parts/counted.h: how a snapshot of counters counts. chain.h says when that changes. */
#ifndef PDB_STORE_PARTS_COUNTED_H
#define PDB_STORE_PARTS_COUNTED_H

#include "db/base/bytes.h"
#include "db/model/prepare.h"

/* The numbers are stored. */
enum pdb_counted_as {
    PDB_AS_WHOLE,
    PDB_AS_BASE, /* only its gauges count */
    PDB_AS_INCREASE,
};

/* How a snapshot of counters counts. */
struct pdb_counted {
    enum pdb_counted_as as;
    enum pdb_counting told;
    bool continued; /* it is known to be one of several from its process */
    bool ambiguous; /* it counts whole, but may be of one process with others */
    int64_t size;   /* the total of its last counter, as it came */
    /* Against the snapshot before it, even if that has since been removed: */
    int64_t since; /* the time of that; PDB_NO_TIME if there was none */
    bool fell;
    size_t risen; /* stacks */
};

/* How long a process is remembered after its snapshots have gone. */
#define PDB_PROCESS_MEMORY (32 * PDB_DAY)

void pdb_put_counted(struct pdb_buf *buf, const struct pdb_counted *counted);
void pdb_read_counted(struct pdb_reader *in, struct pdb_counted *counted);

/* Whether the labels say which process a profile is of. */
bool pdb_names_process(const struct pdb_labels *labels);

/* For a new snapshot, until its chain is counted: whole, or as its export says that it counted.
 * With PDB_AS_INCREASE, its columns have the increases. `removed` is the chain's (chain.h). */
struct pdb_counted pdb_start_counting(const struct pdb_prepared *snapshot, int64_t removed,
                                      int64_t *duration);
/* For one that has come again, and may now be told how it counts. False if nothing changes. */
bool pdb_retell(struct pdb_counted *counted, enum pdb_counting told);

/* Whether the next one counts from the one before it. An empty block profile passes for a mutex
 * profile, and must not pass for a restart as well. */
static inline bool pdb_is_passed_over(const struct pdb_counted *counted)
{
    return counted->told == PDB_SEPARATE_RUNS || (counted->fell && !counted->size);
}

/* Whether, once it is removed, it must keep a later one from counting whole. */
static inline bool pdb_is_remembered(const struct pdb_counted *counted, bool names_process)
{
    return !pdb_is_passed_over(counted) && (counted->continued || counted->told || names_process);
}

/* Whether it has counted from another, which was taken at `since`. */
static inline bool pdb_follows_another(const struct pdb_counted *counted)
{
    return counted && counted->continued && counted->since != PDB_NO_TIME;
}

#endif
