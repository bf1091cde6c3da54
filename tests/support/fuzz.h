/* tests/support/fuzz.h: what the fuzzers do with one input. `make test` replays inputs with it. */
#ifndef PDB_TESTS_FUZZ_H
#define PDB_TESTS_FUZZ_H

#include "db/base/str.h"

/* `target` is a format's name, "symbols" or "query". Gives NULL, or the promise that the input
 * broke. */
const char *fuzz_one(const char *target, struct pdb_str input);

#endif
