/* cli/record/profilers.h: the profilers that `record` and `ab` can put around a command. */
#ifndef CLI_RECORD_PROFILERS_H
#define CLI_RECORD_PROFILERS_H

#include "cli/record/process.h"
#include "db/model/profile.h"

/* What a profiler is to record, and where. */
struct cli_subject {
    const char *scratch;
    const char *perf_options;
    const char *pid, *seconds; /* for a process that is running already */
};

struct cli_profiler {
    const char *name;
    const char *file;   /* the recording, in `scratch` */
    const char *joined; /* if set, `file` is a folder: its files are read as one, after this text */

    /* Changes the process so that it leaves the recording. */
    enum pdb_status (*wrap)(struct pdb_arena *arena, const struct cli_subject *subject,
                            const char *recording, struct cli_process *process,
                            struct pdb_error *err);
    /* Gives an empty process the words that record `pid`. NULL if it cannot. */
    void (*attach)(struct pdb_arena *arena, const struct cli_subject *subject,
                   const char *recording, struct cli_process *process);
    void (*tidy)(const struct cli_subject *subject, struct pdb_profile *profile); /* may be NULL */

    const char *wrapper, *attacher; /* the program that each of those needs, or NULL */
    const char *install;            /* how to get it */
    const char *no_profile;         /* what to do if it leaves no recording */
};

extern const struct cli_profiler cli_profiler_self, cli_profiler_perf, cli_profiler_py_spy,
    cli_profiler_node, cli_profiler_java;

/* NULL past the last. */
const char *cli_profiler_name(size_t index);
/* Whatever its case; NULL if there is none. */
const struct cli_profiler *cli_profiler_named(struct pdb_str name);
/* Fails, with what to install, unless the program that it needs is on the PATH. */
enum pdb_status cli_require_profiler(struct pdb_arena *arena, const struct cli_profiler *profiler,
                                     bool attaching, struct pdb_error *err);

#endif
