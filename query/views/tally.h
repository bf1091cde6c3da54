/* query/views/tally.h: totals by replicate and label values. Samples are read only if a stage drops
 * some. */
#ifndef PDB_VIEWS_TALLY_H
#define PDB_VIEWS_TALLY_H

#include "query/plan/query.h"

struct pdb_tally {
    uint32_t side, replicate;
    const struct pdb_labels *labels;
    int64_t total;   /* after the stack stages */
    size_t profiles; /* that have such samples, before the stages */
    bool by_sample;  /* a sample label tells it from others in the same profiles */
};

struct pdb_tallies {
    struct pdb_tally *at; /* in no order */
    size_t count, capacity;
};

/* Whether a stage may drop samples, so that they must be read. */
bool pdb_drops_samples(const struct pdb_statement *statement);

/* The caller has given the sides' members their replicates. */
enum pdb_status pdb_tally(struct pdb_query *query, const struct pdb_strs *labels,
                          struct pdb_tallies *out, struct pdb_error *err);

#endif
