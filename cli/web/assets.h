/* cli/web/assets.h: the pages' files, embedded in the binary by mk/web.mk.
 *
 * The pages use only relative URLs and no inline script or style, so they work under a path prefix
 * and under WEB_SECURITY_POLICY. */
#ifndef PDB_CLI_WEB_ASSETS_H
#define PDB_CLI_WEB_ASSETS_H

#include "db/base/str.h"

/* For Content-Security-Policy. It leaves framing open, which `embed=1` needs. */
#define WEB_SECURITY_POLICY                                                     \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " \
    "connect-src 'self'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"

struct web_asset {
    const char *media_type;
    struct pdb_str bytes; /* static */
};

/* Finds what to serve for a URL's path: "/" and "/diff" are the page, and the rest is under
 * "/static/". False if there is nothing. */
bool web_asset_find(struct pdb_str path, struct web_asset *out);

#endif
