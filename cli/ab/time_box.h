/* cli/ab/time_box.h: whether a command runs for a fixed time. Such a one does less work when it is
 * slower, and costs the same, so its profiles say nothing about its speed. */
#ifndef CLI_AB_TIME_BOX_H
#define CLI_AB_TIME_BOX_H

#include "cli/record/capture.h"

/* Finds out by experiment: it runs the command as it is, then slowed down by pauses. Equal run
 * times would prove nothing, since fixed work has those too on a quiet machine. `profile` is what
 * the recorder's latest run gave. */
enum pdb_status cli_test_time_box(struct pdb_arena *arena, struct cli_recorder *recorder,
                                  const struct pdb_profile *profile, struct cli_pace pace,
                                  bool *boxed, struct pdb_error *err);

/* Whether these CPU times are so alike that the command may stop by its own CPU clock, which pauses
 * do not show. It sorts them. */
bool cli_suspect_cpu_box(int64_t *times, size_t count);

#endif
