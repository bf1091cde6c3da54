/* db/net/libcurl.h: libcurl, loaded on first use. With its thirty libraries, linking it would more
 * than double the start of every command. */
#ifndef PDB_NET_LIBCURL_H
#define PDB_NET_LIBCURL_H

#include <curl/curl.h>

#include "db/base/error.h"

#define PDB_CURL_CALLS(each)                                                                    \
    each(global_init) each(easy_init) each(easy_setopt) each(easy_perform) each(easy_getinfo)   \
        each(easy_strerror) each(easy_cleanup) each(multi_init) each(multi_setopt)              \
            each(multi_add_handle) each(multi_remove_handle) each(multi_socket_action)          \
                each(multi_info_read) each(multi_strerror) each(multi_cleanup) each(share_init) \
                    each(share_setopt) each(share_cleanup)

/* `pdb_curl.easy_init` is curl_easy_init, and so on. */
extern struct pdb_curl {
#define PDB_CURL_MEMBER(name) __typeof__(curl_##name) *(name);
    PDB_CURL_CALLS(PDB_CURL_MEMBER)
} pdb_curl;

/* Fills that in. Safe on any thread. */
enum pdb_status pdb_curl_load(struct pdb_error *err);

#endif
