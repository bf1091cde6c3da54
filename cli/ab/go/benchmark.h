/* cli/ab/go/benchmark.h: finding Go benchmarks, and running one for a fixed number of iterations.
 * Left to itself Go tries ever larger numbers, which all end up in the profile, and reports only
 * the last. Given a number, it runs at most one iteration more, and so both sides do the same work.
 */
#ifndef CLI_AB_GO_BENCHMARK_H
#define CLI_AB_GO_BENCHMARK_H

#include "cli/ab/go/build.h"
#include "cli/record/capture.h"
#include "grammar/ast.h"

struct cli_go_benchmark {
    const struct cli_go_package *package;
    const char *scratch;
    const char *name;  /* with no suffix for the cores: BenchmarkParse, or BenchmarkParse/small */
    double first_time; /* of one iteration, in nanoseconds; 0 if it reports none */
};

struct cli_go_benchmarks {
    struct cli_go_benchmark *at;
    size_t count, capacity;
};

/* Adds those that match `pattern`, as in `go test -bench`. Sub-benchmarks show only by running, so
 * each runs one iteration. */
enum pdb_status cli_go_find(struct pdb_arena *arena, const struct cli_go_package *package,
                            const char *pattern, const char *scratch, struct cli_go_benchmarks *out,
                            struct pdb_error *err);

/* The recorder is started. */
struct cli_recorder cli_go_recorder(struct pdb_arena *arena,
                                    const struct cli_go_benchmark *benchmark, int64_t iterations,
                                    const struct pdb_read_options *read);

struct cli_go_plan {
    int64_t iterations;
    bool parallel; /* it uses b.RunParallel */
};

/* Tries both sides, and so also warms them up. */
enum pdb_status cli_go_plan(struct pdb_arena *arena, const struct cli_go_benchmark *const *sides,
                            struct cli_go_plan *out, struct pdb_error *err);

#endif
