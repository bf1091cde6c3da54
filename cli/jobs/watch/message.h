/* cli/jobs/watch/message.h: a row of `regressions` as a finding, and a finding as it is told. */
#ifndef CLI_JOBS_WATCH_MESSAGE_H
#define CLI_JOBS_WATCH_MESSAGE_H

#include "cli/jobs/watch/ledger.h"
#include "query/result/result.h"

/* Only the fields of its row are set. It borrows from the result. */
struct watch_finding watch_finding_of(struct pdb_arena *arena, const struct pdb_result *result,
                                      size_t row);
/* One line, in which a name can neither be markup nor mention anyone. */
struct pdb_str watch_text(struct pdb_arena *arena, const struct watch_finding *finding, bool gone);
/* A JSON object: `id`, `status` and `text`, and the columns of the row. */
void watch_put_message(struct pdb_buf *out, const struct watch_finding *finding, bool gone);

#endif
