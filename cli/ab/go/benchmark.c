#include "cli/ab/go/benchmark.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "cli/ab/experiment.h"
#include "cli/common/io.h"
#include "cli/record/scratch.h"

enum { LONGEST_OUTPUT = 1 << 28, MOST_ITERATIONS = 1000000000, MOST_GROWTH = 100 };
/* Many short runs say more about the noise than a few long ones. This gives each over 100 samples.
 */
#define RUN_TIME (500.0 * PDB_MILLISECOND)
/* A benchmark's set-up is in the profile too, and waters a change down, so it has to be outrun. */
#define TIMES_THE_SET_UP 10
#define LONGEST_RUN (10.0 * PDB_SECOND)
#define NEAR_ENOUGH 0.7
/* One that mostly waits would take too long to use that much CPU time. */
#define WAIT_WEIGHT 0.2

/* A benchmark's own output may come before this on the line. */
static const char result_line[] = "(Benchmark\\S*) *\\t *\\d+(?:\\t *([\\d.]+) ns/op|\\t|$)";

static struct cli_process command(struct pdb_arena *arena, const struct cli_go_package *package,
                                  const char *scratch, const char *pattern, int64_t iterations)
{
    struct cli_process process = cli_process_in(arena, scratch);
    process.folder = package->folder;
    process.timeout = 10 * PDB_MINUTE; /* as for `go test` */
    cli_add_words(arena, &process.argv, package->program, "-test.run=^$",
                  pdb_format(arena, "-test.bench=%s", pattern).ptr,
                  pdb_format(arena, "-test.benchtime=%" PRId64 "x", iterations).ptr, NULL);
    return process;
}

enum pdb_status cli_go_find(struct pdb_arena *arena, const struct cli_go_package *package,
                            const char *pattern, const char *scratch, struct cli_go_benchmarks *out,
                            struct pdb_error *err)
{
    struct cli_process process = command(arena, package, scratch, pattern, 1);
    struct pdb_regex *result;
    struct pdb_str lines, line;
    /* With -v a result's line is written whole, and with one core its name has no suffix. */
    cli_add_words(arena, &process.argv, "-test.v", "-test.cpu=1", NULL);
    if (cli_run_step(arena, &process, err) != PDB_OK)
        return pdb_error_prefix(err, "the benchmarks of %s", package->path);
    PDB_TRY(cli_read_file(arena, process.output, LONGEST_OUTPUT, &lines, err));
    PDB_TRY(pdb_regex_compile(arena, pdb_str_of(result_line), false, &result, err));
    while (pdb_str_next(&lines, '\n', &line)) {
        bool matched;
        PDB_TRY(pdb_regex_match(result, line, &matched, err));
        if (!matched)
            continue;
        const char *name = pdb_str_copy(arena, pdb_regex_group(result, line, 1)).ptr;
        double time = strtod(pdb_str_copy(arena, pdb_regex_group(result, line, 2)).ptr, NULL);
        PDB_PUSH(arena, *out, (struct cli_go_benchmark){package, scratch, name, time});
    }
    return PDB_OK;
}

/* Go matches each part between slashes with a regex of its own. */
static const char *exactly(struct pdb_arena *arena, const char *name)
{
    struct pdb_buf pattern = {.arena = arena};
    pdb_buf_char(&pattern, '^');
    for (; *name; name++) {
        if (*name == '/')
            pdb_buf_text(&pattern, "$/^");
        else
            pdb_buf_printf(&pattern, "%s%c", strchr("\\.+*?()|[]{}^$", *name) ? "\\" : "", *name);
    }
    pdb_buf_char(&pattern, '$');
    return pattern.ptr;
}

struct cli_recorder cli_go_recorder(struct pdb_arena *arena,
                                    const struct cli_go_benchmark *benchmark, int64_t iterations,
                                    const struct pdb_read_options *read)
{
    const char *scratch = benchmark->scratch, *pattern = exactly(arena, benchmark->name);
    struct cli_recorder recorder = {
        .command = command(arena, benchmark->package, scratch, pattern, iterations),
        .profiler = &cli_profiler_self,
        .read = read,
        .covers_process = true};
    PDB_PUSH(arena, recorder.command.argv,
             pdb_format(arena, "-test.cpuprofile=%s", cli_profile_path(arena, scratch)).ptr);
    cli_recorder_start(arena, scratch, &recorder);
    return recorder;
}

static bool runs_in_parallel(const struct pdb_profile *profile)
{
    for (size_t i = 0; i < profile->frames.count; i++)
        if (pdb_str_starts(profile->frames.at[i].name, "testing.(*B).RunParallel"))
            return true;
    return false;
}

/* Runs each side once with the plan so far. */
static enum pdb_status try_plan(struct pdb_arena *arena,
                                const struct cli_go_benchmark *const *sides,
                                struct cli_go_plan *plan, double *costs, struct pdb_error *err)
{
    static const struct pdb_read_options read;
    struct pdb_arena *brief = pdb_arena_child(arena);
    for (size_t side = 0; side < PDB_SIDES; side++) {
        struct cli_recorder recorder = cli_go_recorder(brief, sides[side], plan->iterations, &read);
        struct cli_capture capture;
        PDB_TRY(cli_recorder_clear(&recorder, err));
        if (cli_run_step(brief, &recorder.process, err) != PDB_OK ||
            cli_capture(brief, &recorder, &capture, err) != PDB_OK)
            return pdb_error_prefix(err, "warm-up of %s (%s)", cli_side_names[side],
                                    sides[side]->name);
        plan->parallel |= runs_in_parallel(&capture.profile);
        costs[side] = fmax(recorder.process.cpu, WAIT_WEIGHT * recorder.process.elapsed);
    }
    pdb_arena_free(brief);
    return PDB_OK;
}

/* The slower side sets the number, or a bad regression would take all day. */
enum pdb_status cli_go_plan(struct pdb_arena *arena, const struct cli_go_benchmark *const *sides,
                            struct cli_go_plan *out, struct pdb_error *err)
{
    double costs[PDB_SIDES] = {0}, set_up = 0;
    *out = (struct cli_go_plan){.iterations = 1};
    PDB_TRY(try_plan(arena, sides, out, costs, err));
    for (size_t side = 0; side < PDB_SIDES; side++)
        set_up = fmax(set_up, costs[side] - sides[side]->first_time);
    /* Go repeats the set-up for its trial iteration. */
    double goal = fmin(fmax(RUN_TIME, 2 * TIMES_THE_SET_UP * set_up), LONGEST_RUN);
    for (;;) {
        double cost = fmax(costs[PDB_BASELINE], costs[PDB_NEW]);
        if (cost >= NEAR_ENOUGH * goal || out->iterations == MOST_ITERATIONS)
            return PDB_OK;
        double growth = fmin(goal / fmax(cost - set_up, 1), MOST_GROWTH);
        out->iterations = (int64_t)fmin(ceil(growth * out->iterations), MOST_ITERATIONS);
        PDB_TRY(try_plan(arena, sides, out, costs, err));
    }
}
