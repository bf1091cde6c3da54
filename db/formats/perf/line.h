/* db/formats/perf/line.h: the lines that `perf script` prints below a sample's header:
 *
 *             address symbol+0xoffset (module)
 *       file:line
 *      registers, branches and other trailers
 *
 * Lines come without blanks at their end, and results point into them. */
#ifndef PDB_FORMATS_PERF_LINE_H
#define PDB_FORMATS_PERF_LINE_H

#include "db/base/str.h"

/* With the blank before it. Padding is all that tells some fields from others. */
enum { PDB_PERF_ADDRESS_WIDTH = 17 };

struct pdb_perf_frame {
    struct pdb_str symbol, module; /* empty if unknown */
    bool has_module, inlined;
};

struct pdb_perf_source {
    struct pdb_str file; /* empty if unknown */
    int32_t line;
    bool inlined;
};

/* Whether the word could be an address. */
bool pdb_perf_is_hex(struct pdb_str text);
/* The frame of a sample with no call chain, in what follows its event; or nothing. It starts at the
 * last padded address, since `-F +addr` puts another before it. */
struct pdb_str pdb_perf_own_frame(struct pdb_str rest);
/* Takes the address off a frame's line, leaving the symbol and module. */
bool pdb_perf_take_address(struct pdb_str *line, uint64_t *address);
/* Whether the line starts with an address padded as perf pads it. */
bool pdb_perf_is_aligned_frame(struct pdb_str line);
/* More than a line of prose that starts with a year, or with a word such as "added". */
bool pdb_perf_is_evident_frame(struct pdb_str line);
/* `text` is what follows the address. */
struct pdb_perf_frame pdb_perf_parse_frame(struct pdb_str text);
bool pdb_perf_parse_source(struct pdb_str line, struct pdb_perf_source *source);
/* Whether the line has only fields that follow a sample's frames: registers, the instruction,
 * branches, page sizes, source code. */
bool pdb_perf_is_trailer(struct pdb_str line);
/* Those of `-F +brstacksym` have no blank before them, so they are not known for a trailer. */
bool pdb_perf_has_branch(struct pdb_str text);
/* Whether perf writes such a line to standard error, which people save along with the rest. */
bool pdb_perf_is_warning(struct pdb_str line);

#endif
