/* libFuzzer's entry. The program is built once for each target, and takes its name from that. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *broken =
        fuzz_one(program_invocation_short_name, (struct pdb_str){(const char *)data, size});
    if (broken) {
        fprintf(stderr, "broken promise: %s\n", broken);
        abort();
    }
    return 0;
}
