/* cli/ab/go/build.h: the test programs of a checkout's Go packages. */
#ifndef CLI_AB_GO_BUILD_H
#define CLI_AB_GO_BUILD_H

#include "cli/ab/checkout.h"
#include "cli/record/process.h"

struct cli_go_package {
    const char *path; /* that it is imported by */
    const char *folder, *program;
};

struct cli_go_packages {
    struct cli_go_package *at;
    size_t count, capacity;
};

/* Builds, into the folder `scratch`, those packages that `patterns` pick and that have benchmarks.
 * A pattern that picks nothing is an error only if `strict`. It adds a file to each package. */
enum pdb_status cli_go_build(struct pdb_arena *arena, const struct cli_checkout *checkout,
                             const struct cli_words *patterns, bool strict, const char *scratch,
                             struct cli_go_packages *out, struct pdb_error *err);

#endif
