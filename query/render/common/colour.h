/* query/render/common/colour.h: the colours of a flame graph, as 0xRRGGBB. */
#ifndef PDB_QUERY_RENDER_COMMON_COLOUR_H
#define PDB_QUERY_RENDER_COMMON_COLOUR_H

#include "query/render/common/renderers.h"
#include "query/render/common/rows.h"

/* For a frame of a diff. `relative` counts for GREW and SHRANK: full colour is twice the cost, or
 * half. */
uint32_t pdb_change_colour(enum pdb_mark mark, double relative, enum pdb_palette palette);
/* For a frame on one side only whose cost is within noise. */
uint32_t pdb_faint_colour(enum pdb_mark mark, enum pdb_palette palette);
/* For a frame of one set: a warm colour, alike for the functions of one package. */
uint32_t pdb_name_colour(struct pdb_str name);
/* For the root of one set, and trimmed frames. */
uint32_t pdb_plain_colour(void);
/* Whether text on this colour should be white. */
bool pdb_colour_is_dark(uint32_t colour);

#endif
