/* db/formats/perf_line.h: the kinds of line that `perf script` prints. The user picks the fields,
 * so any of them may be missing:
 *
 *     comm pid/tid [cpu] misc time: period event: trace text, or the only frame
 *             address symbol+0xoffset (module)
 *       file:line
 *
 * Lines come without blanks at their end, and results point into them. */
#ifndef PDB_FORMATS_PERF_LINE_H
#define PDB_FORMATS_PERF_LINE_H

#include "db/base/str.h"

struct pdb_perf_header {
    struct pdb_str comm, pid, tid, event;
    struct pdb_str frame;  /* of a sample with no call chain, from its address on */
    struct pdb_str record; /* PERF_RECORD_..., if this is no sample */
    int64_t time, period;  /* -1 if not printed */
};

struct pdb_perf_frame {
    struct pdb_str symbol, module; /* empty if unknown */
    bool has_module, inlined;
};

struct pdb_perf_source {
    struct pdb_str file; /* empty if unknown */
    int32_t line;
    bool inlined;
};

/* Any line is a `comm` at least: the caller judges by the fields that were found. */
void pdb_perf_parse_header(struct pdb_str line, struct pdb_perf_header *header);
/* Takes the address off a frame's line, leaving the symbol and module. */
bool pdb_perf_take_address(struct pdb_str *line, uint64_t *address);
/* Whether the line starts with an address padded as perf pads it. */
bool pdb_perf_is_aligned_frame(struct pdb_str line);
/* `text` is what follows the address. */
struct pdb_perf_frame pdb_perf_parse_frame(struct pdb_str text);
bool pdb_perf_parse_source(struct pdb_str line, struct pdb_perf_source *source);
/* Whether the line has only fields that follow a sample's frames: registers, the instruction,
 * branches, source code. */
bool pdb_perf_is_trailer(struct pdb_str line);
/* Whether perf writes such a line to standard error, which people save along with the rest. */
bool pdb_perf_is_warning(struct pdb_str line);

#endif
