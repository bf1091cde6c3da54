/* cli/client/messages.h: what a remote client and a server say to one another. Each operation is a
 * POST of one JSON object to CLI_ROUTE(its name), and the reply is another. A change that an older
 * peer could misread takes a new number in the route. */
#ifndef CLI_CLIENT_MESSAGES_H
#define CLI_CLIENT_MESSAGES_H

#include "cli/client/client.h"
#include "query/files.h"

#define CLI_ROUTE(name) "/api/client/1/" name

/* Describes one kind of message, whose type is named beside it. */
typedef void cli_coder(struct pdb_codec *codec, void *message);

void cli_write_message(struct pdb_buf *out, cli_coder *code, void *message);
/* `message` starts zeroed. Fails with PDB_BAD_INPUT. */
enum pdb_status cli_read_message(struct pdb_arena *arena, struct pdb_str text, cli_coder *code,
                                 void *message, struct pdb_error *err);

/* struct pdb_error: an operation was tried and failed. A refused request has the API's usual error.
 */
cli_coder cli_code_failure;

struct cli_run_request {
    struct pdb_str statement;
    struct pdb_engine engine; /* only what a user can set */
    struct pdb_shapes shapes;
    PDB_VEC(struct pdb_file) files;
};

struct cli_run_reply {
    PDB_VEC(struct pdb_result) results; /* by shape */
};

cli_coder cli_code_run_request, cli_code_run_reply;

struct cli_receipt {
    struct pdb_str id;
    bool duplicate, ambiguous;
};

struct cli_write_reply {
    PDB_VEC(struct cli_receipt) receipts; /* by upload */
};

cli_coder cli_code_write_request; /* struct pdb_uploads */
cli_coder cli_code_write_reply;

cli_coder cli_code_listing; /* struct pdb_listing, either way */

/* For count, delete and export. */
struct cli_pick_request {
    struct pdb_str selector; /* empty, for an export, is all that can be found */
    struct pdb_str after;    /* the last page's */
    /* An export that sifts looks at CLI_MOST_LISTED profiles, and lists them. It reads only those
     * that are `wanted`. */
    bool sifts;
    struct pdb_listing wanted;
};

struct cli_remove_reply {
    struct cli_removal removal;
    struct pdb_strs warnings;
};

struct cli_export_reply {
    struct pdb_export export; /* `paused` if there is another page */
    PDB_VEC(struct pdb_exported) files;
    struct pdb_listing listing; /* if it sifts, and none was wanted */
    struct pdb_strs warnings;
};

cli_coder cli_code_pick_request, cli_code_remove_reply, cli_code_export_reply;
cli_coder cli_code_survey; /* struct pdb_survey; the request for it is empty */

/* Either way, for every operation on symbols. Each uses the parts that its call has. */
struct cli_symbols_message {
    struct pdb_str build_id, table;
    struct pdb_strs builds;
    bool changed;
};

cli_coder cli_code_symbols;

#endif
