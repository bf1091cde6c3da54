/* query/render/render.h: a result to bytes, in any output format. */
#ifndef PDB_QUERY_RENDER_H
#define PDB_QUERY_RENDER_H

#include "query/render/common/renderers.h"

struct pdb_renderer {
    const char *name;
    const char *extensions; /* separated by spaces, each with its dot */
    const char *media_type;
    enum pdb_shape shape; /* what to ask the engine for */
    bool binary;          /* not for a terminal */
    bool joins;           /* several results can follow one another in one file */
    pdb_render *render;
};

/* Each gives NULL if there is none. */
const struct pdb_renderer *pdb_renderer_at(size_t index);
const struct pdb_renderer *pdb_renderer_named(struct pdb_str name);
const struct pdb_renderer *pdb_renderer_for_path(struct pdb_str path);

#endif
