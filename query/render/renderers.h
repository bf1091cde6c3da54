/* query/render/renderers.h: the function behind each row of the renderer table. */
#ifndef PDB_RENDER_RENDERERS_H
#define PDB_RENDER_RENDERERS_H

#include "query/render/render.h"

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
