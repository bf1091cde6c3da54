/* db/net/url.h: the parts of an http:// or https:// URL. None of this loads libcurl. */
#ifndef PDB_NET_URL_H
#define PDB_NET_URL_H

#include "db/base/str.h"

struct pdb_url {
    struct pdb_str address;     /* HOST or HOST:PORT, with any user before it */
    struct pdb_str path, query; /* without the `?` */
};

bool pdb_is_url(const char *text);
/* For text that is one. */
struct pdb_url pdb_url_parts(const char *url);
/* Whether the two have the same scheme, host and port, spelt alike. */
bool pdb_same_server(const char *url, const char *other);
/* PDB_BAD_QUERY unless it has a sound address, and no user or password. Those would be shown
 * wherever the URL is, so the message leaves them out. */
enum pdb_status pdb_check_url(const char *url, struct pdb_error *err);

#endif
