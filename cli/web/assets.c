#include "cli/web/assets.h"

#include "db/text/scan.h"
#include "web_files.h" /* generated: `embedded_files` */

static const struct {
    const char *extension, *media_type;
} media_types[] = {
    {".html", "text/html; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".svg", "image/svg+xml"},
};

static const char *media_type_of(struct pdb_str path)
{
    for (size_t i = 0; i < PDB_COUNT(media_types); i++)
        if (pdb_str_ends(path, media_types[i].extension))
            return media_types[i].media_type;
    return "application/octet-stream";
}

bool web_asset_find(struct pdb_str path, struct web_asset *out)
{
    if (pdb_str_is(path, "/") || pdb_str_is(path, "/explore") || pdb_str_is(path, "/diff"))
        path = PDB_STR("index.html");
    else if (!pdb_take_prefix(&path, "/static/"))
        return false;

    for (size_t i = 0; i < PDB_COUNT(embedded_files); i++) {
        if (pdb_str_is(path, embedded_files[i].name)) {
            out->media_type = media_type_of(path);
            out->bytes = (struct pdb_str){embedded_files[i].bytes, embedded_files[i].size};
            return true;
        }
    }
    return false;
}
