/* cli/http/mhd.h: libmicrohttpd, loaded only when a server starts. It brings in GnuTLS and eight
 * more libraries, so linking it would add 2 ms to the start of every other command. */
#ifndef PDB_CLI_HTTP_MHD_H
#define PDB_CLI_HTTP_MHD_H

#include <microhttpd.h>

#include "db/base/error.h"

#define MHD_CALLS(each)                                                                         \
    each(start_daemon) each(add_connection) each(stop_daemon) each(get_connection_info)         \
        each(get_connection_values) each(create_response_from_buffer) each(add_response_header) \
            each(queue_response) each(destroy_response) each(http_unescape)

/* `mhd.start_daemon` is MHD_start_daemon, and so on. */
struct mhd {
#define MHD_MEMBER(name) __typeof__(MHD_##name) *(name);
    MHD_CALLS(MHD_MEMBER)
};

enum pdb_status mhd_load(struct mhd *mhd, struct pdb_error *err);

#endif
