/* cli/record/choice.h: which profiler suits a program. */
#ifndef CLI_RECORD_CHOICE_H
#define CLI_RECORD_CHOICE_H

#include "cli/record/profilers.h"

/* By the name that it is run under, and by the `#!` line of its file. */
const struct cli_profiler *cli_profiler_for_program(struct pdb_arena *arena, const char *path);
/* By the program that it runs, and by whether it has loaded a JVM. */
const struct cli_profiler *cli_profiler_for_process(struct pdb_arena *arena, const char *pid);
/* With call stacks that need no frame pointers, unless the program is sure to have them. */
const char *cli_perf_options_for(struct pdb_arena *arena, const char *path);

#endif
