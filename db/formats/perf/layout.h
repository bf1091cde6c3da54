/* db/formats/perf/layout.h: whether a text is from `perf script`, and which fields it has. */
#ifndef PDB_FORMATS_PERF_LAYOUT_H
#define PDB_FORMATS_PERF_LAYOUT_H

#include "db/formats/common/reader.h"

/* The first sample shows which fields were printed, and the rest must agree. That is what tells a
 * header from a frame, and a whole header from a damaged one. */
struct pdb_perf_layout {
    size_t title_size;
    bool headers, time, event, ids, own_frame;
};

/* False if the head has no samples. */
bool pdb_perf_find_layout(const struct pdb_read *read, struct pdb_str head,
                          struct pdb_perf_layout *layout);
bool pdb_perf_sniff(struct pdb_read *read, struct pdb_str head);

#endif
