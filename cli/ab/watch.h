/* cli/ab/watch.h: files that must stay the same throughout an experiment. */
#ifndef CLI_AB_WATCH_H
#define CLI_AB_WATCH_H

#include "db/base/str.h"

struct cli_watch {
    const char *path; /* a file or a folder */
    uint64_t content; /* of names and bytes: the same on any machine, wherever `path` lies */
    uint64_t status;  /* of sizes and times, which spares reading everything again */
};

enum pdb_status cli_watch_start(struct pdb_arena *arena, const char *path, struct cli_watch *out,
                                struct pdb_error *err);
/* Fails if the content has changed. */
enum pdb_status cli_watch_check(struct pdb_arena *arena, struct cli_watch *watch,
                                struct pdb_error *err);

#endif
