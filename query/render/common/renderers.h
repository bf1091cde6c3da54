/* query/render/common/renderers.h: the function behind each row of the renderer table. */
#ifndef PDB_QUERY_RENDER_COMMON_RENDERERS_H
#define PDB_QUERY_RENDER_COMMON_RENDERERS_H

#include "query/result/result.h"

enum pdb_palette { PDB_PALETTE_BLUE, PDB_PALETTE_GREEN };

/* Zeroed is the default. */
struct pdb_render_options {
    bool colour;       /* text may hold terminal colours */
    size_t width;      /* of the terminal; 0 never cuts a name */
    bool colour_noise; /* changes within noise are coloured too */
    enum pdb_palette palette;
    bool inverted; /* a page opens with its graph leaf first */
};

/* Appends to `out`, and takes scratch memory from its arena. A view that the format cannot show is
 * PDB_BAD_QUERY. */
typedef enum pdb_status pdb_render(const struct pdb_result *result,
                                   const struct pdb_render_options *options, struct pdb_buf *out,
                                   struct pdb_error *err);

pdb_render pdb_render_text;
pdb_render pdb_render_json;
pdb_render pdb_render_csv;
pdb_render pdb_render_markdown;
pdb_render pdb_render_folded;
pdb_render pdb_render_pprof;
pdb_render pdb_render_svg;
pdb_render pdb_render_html;

#endif
