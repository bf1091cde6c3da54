/* cli/source/inquiry.h: asking the database for evidence, and finding the code that it is of. */
#ifndef CLI_SOURCE_INQUIRY_H
#define CLI_SOURCE_INQUIRY_H

#include "cli/client/client.h"
#include "cli/common/command.h"
#include "cli/source/evidence.h"

/* What --source says. It never changes, so threads may share it. Zeroed, it is none. */
struct cli_sources {
    struct pdb_labels folders; /* by service */
    const char *otherwise;     /* for any other service; or NULL */
    bool in_verdicts;          /* a diff that has regressed names the likeliest commit */
};

/* Fails unless each folder is in a git repository. */
enum pdb_status cli_read_sources(const struct cli_call *call, struct cli_sources *out,
                                 struct pdb_error *err);
/* NULL if there is none. */
const char *cli_folder_of(const struct cli_sources *sources, struct pdb_str service);
#define CLI_NO_CHECKOUT "no --source names a checkout for the service '%.*s'"

static inline bool cli_has_sources(const struct cli_sources *sources)
{
    return sources->folders.count || sources->otherwise;
}

/* For one thread, under a guard. Start with the first four. All that comes of it is in `arena`. */
struct cli_inquiry {
    struct pdb_arena *arena;
    struct cli_sources sources;
    struct cli_client *client; /* open, unless the statements name only files */
    const struct pdb_engine *engine;
    struct pdb_intern folders;
    PDB_VEC(struct cli_git *) repositories; /* by those */
};

struct cli_gathered {
    struct pdb_result result;
    PDB_VEC(struct cli_evidence) parts; /* one for each of the result's; without `each`, one */
};

/* Runs a statement whose view needs git. Line numbers are of one build, so a side with several
 * revisions is narrowed: to its one of `versions`, which may be NULL or empty; or else, with a
 * warning, to the commonest. */
enum pdb_status cli_gather(struct cli_inquiry *inquiry, struct pdb_statement statement,
                           const struct pdb_str *versions, struct cli_gathered *out,
                           struct pdb_error *err);

#endif
