/* cli/source/listing.h: the rows of `source`: every line of each function, with its cost. In a diff
 * the two texts are laid side by side, so a line keeps its partner whatever was added above it. */
#ifndef CLI_SOURCE_LISTING_H
#define CLI_SOURCE_LISTING_H

#include "cli/source/evidence.h"

/* One side of a row. */
struct cli_half {
    struct cli_cost cost; /* its `row` is SIZE_MAX if it has none */
    struct pdb_str text;  /* has no pointer if the side lacks the line, or it was not found */
};

struct cli_listed_line {
    const struct cli_evidence *evidence;
    size_t row; /* some row of the function */
    struct cli_half halves[PDB_SIDES];
};

struct cli_listing {
    PDB_VEC(struct cli_listed_line) lines;
    size_t rows_cut;
    struct pdb_strs warnings;
};

/* Adds a part's functions. */
enum pdb_status cli_list_source(struct pdb_arena *arena, const struct cli_evidence *evidence,
                                struct cli_listing *listing, struct pdb_error *err);
/* Gives `out`, which has no fields yet, the rows. `engines` is the result that they were made of.
 */
void cli_show_listing(struct pdb_arena *arena, const struct cli_listing *listing,
                      const struct pdb_result *engines, struct pdb_result *out);

#endif
