/* db/formats/perf_header.h: the line that opens a sample of `perf script`. The user picks the
 * fields, so any of them may be missing:
 *
 *     comm pid/tid [cpu] misc time: period event: trace text, or the only frame */
#ifndef PDB_FORMATS_PERF_HEADER_H
#define PDB_FORMATS_PERF_HEADER_H

#include "db/base/str.h"

struct pdb_perf_header {
    struct pdb_str comm, pid, tid, event;
    struct pdb_str frame;  /* of a sample with no call chain, from its address on */
    struct pdb_str record; /* PERF_RECORD_..., if this is no sample */
    int64_t time, period;  /* -1 if not printed */
    bool has_text;         /* a tracepoint's, which can run on over more lines */
};

/* Any line is a `comm` at least: the caller judges by the fields that were found. `line` comes
 * without blanks at its end, and the results point into it. */
void pdb_perf_parse_header(struct pdb_str line, struct pdb_perf_header *header);

#endif
