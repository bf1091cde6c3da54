/* query/render/render.h: a result to bytes, in any output format. */
#ifndef PDB_QUERY_RENDER_H
#define PDB_QUERY_RENDER_H

#include "query/result/result.h"

enum pdb_palette { PDB_PALETTE_BLUE, PDB_PALETTE_GREEN };

/* Zeroed is the default. */
struct pdb_render_options {
    bool colour;       /* text may hold terminal colours */
    size_t width;      /* of the terminal; 0 never cuts a name */
    bool colour_noise; /* changes within noise are coloured too */
    enum pdb_palette palette;
};

struct pdb_renderer {
    const char *name;
    const char *extensions; /* separated by spaces, each with its dot */
    const char *media_type;
    enum pdb_shape shape; /* what to ask the engine for */
    bool binary;          /* not for a terminal */
    bool joins;           /* several results can follow one another in one file */
    /* Appends to `out`, and takes scratch memory from its arena. A view that the format cannot
     * show is PDB_BAD_QUERY. */
    enum pdb_status (*render)(const struct pdb_result *result,
                              const struct pdb_render_options *options, struct pdb_buf *out,
                              struct pdb_error *err);
};

/* Each gives NULL if there is none. */
const struct pdb_renderer *pdb_renderer_at(size_t index);
const struct pdb_renderer *pdb_renderer_named(struct pdb_str name);
const struct pdb_renderer *pdb_renderer_for_path(struct pdb_str path);

#endif
