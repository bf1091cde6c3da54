/* cli/ab/workload.h: a workload definition. Both sides share all of it but the subject and
 * the revision. */
#ifndef CLI_AB_WORKLOAD_H
#define CLI_AB_WORKLOAD_H

#include "cli/record/profilers.h"
#include "db/text/regex.h"
#include "grammar/ast.h"

struct cli_workload {
    const char *folder; /* of the file, with its slash, or ""; commands run there */
    const char *name, *command;
    const char *build; /* or NULL */
    const struct cli_profiler *profiler;
    const char *perf_options; /* NULL for any other profiler */
    struct pdb_strs inputs;   /* as they are written */
    const char *work_pattern; /* or NULL */
    struct pdb_regex *work;
    bool work_is_fixed, together;
    size_t runs; /* 0: until the verdict is settled */
    size_t warmup;
    int64_t timeout, budget;          /* 0 is no budget */
    const char *revisions[PDB_SIDES]; /* or NULL */
    const char *subjects[PDB_SIDES];
};

/* A bad definition is PDB_BAD_QUERY, and the message names its line. */
enum pdb_status cli_workload_read(struct pdb_arena *arena, const char *path,
                                  struct cli_workload *out, struct pdb_error *err);
/* Where a path that the definition names lies. */
const char *cli_workload_path(struct pdb_arena *arena, const struct cli_workload *workload,
                              struct pdb_str path);

#endif
