#include "query/render/render.h"

#include <strings.h>

static const struct pdb_renderer renderers[] = {
    {"text", ".txt", "text/plain; charset=utf-8", PDB_SHAPE_TEXT, .joins = true,
     .render = pdb_render_text},
    {"json", ".json .jsonl .ndjson", "application/json", PDB_SHAPE_DATA, .joins = true,
     .render = pdb_render_json},
    {"csv", ".csv", "text/csv; charset=utf-8", PDB_SHAPE_DATA, .joins = true,
     .render = pdb_render_csv},
    {"markdown", ".md .markdown", "text/markdown; charset=utf-8", PDB_SHAPE_TEXT, .joins = true,
     .render = pdb_render_markdown},
    {"folded", ".folded .collapsed", "text/plain; charset=utf-8", PDB_SHAPE_STACKS, .joins = true,
     .render = pdb_render_folded},
    {"pprof", ".pb.gz .pprof .pb .prof .pgo", "application/octet-stream", PDB_SHAPE_RAW,
     .binary = true, .render = pdb_render_pprof},
    {"svg", ".svg", "image/svg+xml", PDB_SHAPE_PICTURE, .render = pdb_render_svg},
    {"html", ".html .htm", "text/html; charset=utf-8", PDB_SHAPE_PAGE, .render = pdb_render_html},
};

const struct pdb_renderer *pdb_renderer_at(size_t index)
{
    return index < PDB_COUNT(renderers) ? &renderers[index] : NULL;
}

const struct pdb_renderer *pdb_renderer_named(struct pdb_str name)
{
    for (size_t i = 0; i < PDB_COUNT(renderers); i++)
        if (pdb_str_is(name, renderers[i].name))
            return &renderers[i];
    return NULL;
}

static bool has_extension(struct pdb_str path, struct pdb_str extension)
{
    return path.len >= extension.len &&
           strncasecmp(path.ptr + path.len - extension.len, extension.ptr, extension.len) == 0;
}

const struct pdb_renderer *pdb_renderer_for_path(struct pdb_str path)
{
    for (size_t i = 0; i < PDB_COUNT(renderers); i++) {
        struct pdb_str rest = pdb_str_of(renderers[i].extensions), extension;
        while (pdb_str_next(&rest, ' ', &extension))
            if (has_extension(path, extension))
                return &renderers[i];
    }
    return NULL;
}
