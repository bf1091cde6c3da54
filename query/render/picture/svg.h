/* query/render/picture/svg.h: what the parts of the SVG renderer share. */
#ifndef PDB_QUERY_RENDER_PICTURE_SVG_H
#define PDB_QUERY_RENDER_PICTURE_SVG_H

#include "query/render/common/colour.h"

enum { PDB_SVG_WIDTH = 1200, PDB_SVG_MARGIN = 16 };

/* A picture being drawn from the top down. */
struct pdb_svg {
    struct pdb_buf *out;
    const struct pdb_result *result;
    const struct pdb_render_options *options;
    size_t y; /* how far down it is filled */
};

void pdb_svg_attribute(struct pdb_buf *out, const char *name, double value);
/* Goes over a box, if `mark` is NEW or GONE. */
void pdb_svg_stripes(struct pdb_buf *out, enum pdb_mark mark, double x, double y, double width,
                     double height);

/* The verdict, selectors, counts and scale of the whole result, or of `part` if there is one. */
void pdb_svg_heading(struct pdb_svg *svg, const struct pdb_part *part);
/* What colour and width mean. `marker` is NULL for one set. */
void pdb_svg_legend(struct pdb_svg *svg, const struct pdb_marker *marker);

#endif
