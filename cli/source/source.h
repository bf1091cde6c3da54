/* cli/source/source.h: what git adds to results: the rows of `source` and `commits`, and the
 * likeliest commit of a finding or a verdict. The database gives only costs, so it may be remote.
 */
#ifndef CLI_SOURCE_SOURCE_H
#define CLI_SOURCE_SOURCE_H

#include "cli/source/inquiry.h"

/* As the client's `run`, with all of that added. */
enum pdb_status cli_run_with_source(struct cli_inquiry *inquiry,
                                    const struct pdb_statement *statement,
                                    const struct pdb_shapes *shapes, struct pdb_result *out,
                                    struct pdb_error *err);

/* Gives a result of `regressions` the fields `commit`, `subject` and `author`, null where no commit
 * is named, and ends each `detail` with a sentence that names it or says why not. Without sources
 * it does nothing, and a service with none keeps its `detail` and gets a warning.
 *
 * Each row takes a diff and a few runs of git. What goes wrong with one goes into its sentence, so
 * this fails only if it is stopped or out of memory. The result must be in the inquiry's arena. */
enum pdb_status cli_name_commits(struct cli_inquiry *inquiry, struct pdb_result *findings,
                                 struct pdb_error *err);

#endif
