/* One process of the fleet, as `perf record -g` and `perf script` would show it. */
#include "bench/fleet/fleet.h"

enum { PROCESS = 4000, THREADS = 8, CODE_START = 0x400000, FUNCTION_SIZE = 0x400 };

static size_t print_stack(FILE *out, const struct program *program, uint32_t leaf, size_t offset)
{
    size_t bytes = 0;
    for (uint32_t at = leaf; at != PDB_NONE; at = program->calls[at].parent) {
        size_t function = program->calls[at].function;
        bytes += (size_t)fprintf(out, "\t%16zx %s+0x%zx (/usr/local/bin/shop)\n",
                                 CODE_START + function * FUNCTION_SIZE + offset,
                                 program->names[function].ptr, offset);
        offset = function * 5 % FUNCTION_SIZE; /* the caller has one call site for each callee */
    }
    return bytes;
}

void perf_print(FILE *out, const struct program *program, size_t bytes)
{
    struct dice dice = {1};
    for (size_t tick = 0, done = 0; done < bytes && !ferror(out); tick++) {
        size_t thread = below(&dice, THREADS), offset = below(&dice, FUNCTION_SIZE);
        done += (size_t)fprintf(out, "shop %7zu [%03zu] %12.6f: %10d cpu-clock:\n",
                                PROCESS + thread, thread, 1000 + (double)tick / 100, PERIOD);
        done += print_stack(out, program, program_draw(program, false, &dice), offset);
        done += (size_t)fprintf(out, "\n");
    }
}
