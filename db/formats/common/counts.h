/* db/formats/common/counts.h: what counts mean, in formats that do not say. */
#ifndef PDB_FORMATS_COMMON_COUNTS_H
#define PDB_FORMATS_COMMON_COUNTS_H

#include "db/formats/common/options.h"

struct pdb_counts {
    struct pdb_type type;
    int64_t scale;  /* nanoseconds in a count of 1; 0 if they are no times */
    int64_t period; /* 0 unless they are ticks at a known rate */
};

/* As --as and --hz say. With neither, they are counts of `name`. */
struct pdb_counts pdb_counts_of(const struct pdb_read_options *options, struct pdb_str name);

#endif
