/* cli/source/touch.h: the commits that touched one function, and how near each came to the lines
 * that grew. One that changed only comments or layout touched nothing. */
#ifndef CLI_SOURCE_TOUCH_H
#define CLI_SOURCE_TOUCH_H

#include "cli/source/evidence.h"

struct cli_touch {
    struct cli_edit edit;
    double weight;      /* up to 1, for one that wrote every line that grew */
    struct pdb_str how; /* "wrote cart.go:42 in", which the function's name can follow */
};

struct cli_touches {
    struct cli_touch *at; /* the newest first */
    size_t count, capacity;
};

/* The function must have a place on the new side. `callee` is empty if it grew itself; otherwise it
 * is a mere caller of that. They live in the repository's arena. */
enum pdb_status cli_touches_of(const struct cli_evidence *evidence,
                               const struct cli_function *function, struct pdb_str callee,
                               struct cli_touches *out, struct pdb_error *err);

#endif
