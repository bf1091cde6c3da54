/* cli/client/link.h: one message to a server and one back, and all that can go wrong between. */
#ifndef CLI_CLIENT_LINK_H
#define CLI_CLIENT_LINK_H

#include "cli/client/messages.h"
#include "cli/common/command.h"

struct cli_link {
    const char *url; /* with no slash at its end */
    struct pdb_str token;
    int64_t timeout;
};

/* Takes --db. The URL is safe to show from then on. */
enum pdb_status cli_link_address(const struct cli_call *call, struct cli_link *out,
                                 struct pdb_error *err);
/* Takes the token and the time limit. */
enum pdb_status cli_link_open(const struct cli_call *call, struct cli_link *link,
                              struct pdb_error *err);

struct cli_exchange {
    const char *route;
    cli_coder *code_request; /* NULL if there is nothing to say */
    void *request;
    cli_coder *code_reply;
    void *reply; /* zeroed */
    const struct pdb_stop *stop;
    bool unanswered; /* set on failure: the request left, and the server never said what it did */
};

/* An operation that fails on the server gives its error unchanged, unless it ran out of time or
 * memory. Any other failure names the URL, and is never PDB_BAD_QUERY. */
enum pdb_status cli_link_exchange(const struct cli_link *link, struct pdb_arena *arena,
                                  struct cli_exchange *exchange, struct pdb_error *err);

#endif
