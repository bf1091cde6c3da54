/* db/formats/perf/header.h: the line that opens a sample of `perf script`. The user picks the
 * fields, so any of them may be missing:
 *
 *     comm pid/tid [cpu] misc time: period event: trace text, or the only frame */
#ifndef PDB_FORMATS_PERF_HEADER_H
#define PDB_FORMATS_PERF_HEADER_H

#include "db/base/str.h"

enum { PDB_PERF_LONGEST_COMM = 15 };

struct pdb_perf_header {
    struct pdb_str comm, pid, tid, event;
    struct pdb_str task;   /* `comm` with the ids, which may be part of it */
    bool padded_id;        /* as perf pads them, and so beyond doubt */
    struct pdb_str frame;  /* of a sample with no call chain, from its address on */
    struct pdb_str record; /* PERF_RECORD_..., if this is no sample */
    int64_t time, period;  /* -1 if not printed */
    bool metric;           /* from `-F +metric`, and no sample */
    bool has_text;         /* a tracepoint's, which can run on over more lines */
};

/* Any line is a `comm` at least: the caller judges by the fields that were found. `line` comes
 * without blanks at its end, and the results point into it. */
void pdb_perf_parse_header(struct pdb_str line, struct pdb_perf_header *header);
/* Whether `start`, the line above a header's, can be what its `comm` has before a newline. */
bool pdb_perf_name_runs_on(struct pdb_str start, struct pdb_str line,
                           const struct pdb_perf_header *header);
/* A `comm` can start with # too. Its header is padded as perf pads it, or has a frame `next`. */
bool pdb_perf_is_comment(struct pdb_str line, struct pdb_str next);

#endif
