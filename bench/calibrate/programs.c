/* Cases made of real runs of small programs, recorded on very busy machines. */
#include "bench/calibrate/cases.h"

#include <stdio.h>

enum { MAX_ARMS = 24 };

static struct arm {
    const char *name; /* "c/base" */
    struct world *world;
    struct runs runs; /* in the order of their rounds, each with its `work` */
} arms[MAX_ARMS];

static struct arm *arm_named(const char *name)
{
    struct arm *arm = arms;
    while (arm->name && strcmp(arm->name, name) != 0)
        arm++;
    return arm;
}

/* runs.tsv has the columns order, arm, file, wall_s, cpu_s, ops, all_ops and load. */
static bool load_program(struct pdb_arena *arena, const char *folder, const char *program)
{
    FILE *list = fopen(pdb_format(arena, "%s/%s/runs.tsv", folder, program).ptr, "r");
    struct world *world = world_new(arena);
    char line[512];
    for (size_t row = 0; list && fgets(line, sizeof line, list); row++) {
        struct pdb_str rest = pdb_str_of(line), cells[7] = {0};
        for (size_t i = 0; i < PDB_COUNT(cells); i++)
            pdb_str_next(&rest, '\t', &cells[i]);
        if (row == 0)
            continue;
        const char *name = pdb_format(arena, "%s/%.*s", program, PDB_FMT(cells[1])).ptr;
        struct arm *arm = arm_named(name);
        struct run run = run_read(
            world, pdb_format(arena, "%s/%s/%.*s", folder, program, PDB_FMT(cells[2])).ptr);
        pdb_labels_set(arena, &run.labels, PDB_STR("work"), pdb_str_copy(arena, cells[6]));
        *arm = (struct arm){name, world, arm->runs};
        PDB_PUSH(arena, arm->runs, run);
    }
    return list && fclose(list) == 0;
}

bool held_out_load(struct pdb_arena *arena, const char *folder)
{
    return load_program(arena, folder, "java") && load_program(arena, folder, "node");
}

bool programs_load(struct pdb_arena *arena, const char *folder)
{
    return load_program(arena, folder, "c") && load_program(arena, folder, "python") &&
           load_program(arena, folder, "go") && load_program(arena, folder, "c-together");
}

struct comparison {
    const char *baseline, *new; /* one arm twice is split */
    enum { UNKNOWN, COUNTED, PAIRED } work;
    enum pdb_verdict verdict;
    const char *function; /* that must have grown */
};

static void compare(struct trial *trial, const struct test_case *test)
{
    const struct comparison *comparison = test->details;
    const struct arm *sides[] = {arm_named(comparison->baseline), arm_named(comparison->new)};
    struct run *runs = NULL;
    trial->world = sides[0]->world;
    for (size_t s = 0; s < PDB_SIDES; s++) {
        if (comparison->work == PAIRED)
            runs = pdb_copy(trial->arena, sides[s]->runs.at, test->runs, sizeof *runs);
        else
            runs = s && sides[0] == sides[1]
                       ? runs + test->runs
                       : runs_shuffled(trial->arena, trial->dice, sides[s]->runs);
        trial->sides[s] = (struct runs){runs, test->runs};
        for (size_t i = 0; i < test->runs && comparison->work != COUNTED; i++) {
            struct pdb_labels *labels = &runs[i].labels;
            *labels = (struct pdb_labels){0};
            if (comparison->work == PAIRED) {
                pdb_labels_set(trial->arena, labels, PDB_STR("workload.hash"), PDB_STR("1"));
                pdb_labels_set(trial->arena, labels, PDB_STR("experiment"), PDB_STR("1"));
                pdb_labels_set(trial->arena, labels, PDB_STR("run"),
                               pdb_format(trial->arena, "%zu", i));
            }
        }
    }
    trial_judge(trial);
}

static double false_alarm(struct trial *trial, const struct test_case *test)
{
    compare(trial, test);
    return is_alarm(trial);
}

static double passes(struct trial *trial, const struct test_case *test)
{
    compare(trial, test);
    return is_pass(trial);
}

static double right(struct trial *trial, const struct test_case *test)
{
    const struct comparison *comparison = test->details;
    compare(trial, test);
    enum pdb_change_kind kind =
        comparison->function ? change_of(trial, comparison->function)->kind : PDB_CHANGE_GREW;
    return (!comparison->verdict || trial->trust.verdict == comparison->verdict) &&
           (kind == PDB_CHANGE_GREW || kind == PDB_CHANGE_NEW);
}

/* The baseline's runs as two versions, and then any other arm as a third. */
static struct pdb_events deploy(struct trial *trial, const struct test_case *test)
{
    const struct comparison *comparison = test->details;
    const struct arm *sides[] = {arm_named(comparison->baseline), arm_named(comparison->new)};
    struct runs *all = &trial->sides[PDB_BASELINE];
    trial->world = sides[0]->world;
    for (size_t s = 0; s < (sides[0] == sides[1] ? 1 : PDB_SIDES); s++) {
        struct run *runs = runs_shuffled(trial->arena, trial->dice, sides[s]->runs);
        for (size_t i = 0; i < (s ? test->runs : sides[s]->runs.count); i++) {
            runs[i].time = (int64_t)all->count * PDB_MINUTE;
            runs[i].labels = (struct pdb_labels){0};
            pdb_labels_set(trial->arena, &runs[i].labels, PDB_STR("version"),
                           pdb_str_of(s                              ? "3"
                                      : 2 * i < sides[s]->runs.count ? "1"
                                                                     : "2"));
            PDB_PUSH(trial->arena, *all, runs[i]);
        }
    }
    return trial_steps(trial, PDB_REGRESSIONS);
}

static double false_rows(struct trial *trial, const struct test_case *test)
{
    return (double)deploy(trial, test).count;
}

static double only_row(struct trial *trial, const struct test_case *test)
{
    struct pdb_events rows = deploy(trial, test);
    return rows.count == 1 && rows.at->kind == PDB_EVENT_STEP &&
           pdb_str_is(trial->world->tree.frames[rows.at->function].name,
                      ((const struct comparison *)test->details)->function) &&
           pdb_str_is(trial->history.points.at[rows.at->at].version, "3");
}

#define ARMS(...) (&(const struct comparison){__VA_ARGS__})
#define AT_3_AND_5(name, score, bound, percent, ...)      \
    {name, score, 3, bound, percent, ARMS(__VA_ARGS__)},  \
    {                                                     \
        name, score, 5, bound, percent, ARMS(__VA_ARGS__) \
    }

const struct test_case program_cases[] = {
    AT_3_AND_5("C: false alarms", false_alarm, AT_MOST, 2, "c/base", "c/base"),
    AT_3_AND_5("C, work counted: false alarms", false_alarm, AT_MOST, 2, "c/base", "c/base",
               COUNTED),
    AT_3_AND_5("Python: false alarms", false_alarm, AT_MOST, 2, "python/base", "python/base"),
    AT_3_AND_5("Go: false alarms", false_alarm, AT_MOST, 2, "go/base", "go/base"),
    AT_3_AND_5("Go, work counted: false alarms", false_alarm, AT_MOST, 2, "go/base", "go/base",
               COUNTED),
    AT_3_AND_5("C: everything 12% slower passes", passes, AT_MOST, 5, "c/base", "c/uniform"),
    AT_3_AND_5("C: 18% more in one function passes", passes, AT_MOST, 5, "c/dominant-base",
               "c/dominant"),
    AT_3_AND_5("Python: everything 12% slower passes", passes, AT_MOST, 5, "python/base",
               "python/uniform"),
    AT_3_AND_5("Go: 30% more in one function passes", passes, AT_MOST, 5, "go/base", "go/slower"),
    AT_3_AND_5("Go, work counted: 30% more in one function passes", passes, AT_MOST, 5, "go/base",
               "go/slower", COUNTED),
    AT_3_AND_5("Go: everything slower passes", passes, AT_MOST, 5, "go/base", "go/uniform"),
    AT_3_AND_5("Go, work counted: everything slower passes", passes, AT_MOST, 5, "go/base",
               "go/uniform", COUNTED),
    AT_3_AND_5("C: a function that adds 8% is found", right, AT_LEAST, 95, "c/base", "c/slower",
               UNKNOWN, PDB_VERDICT_REGRESSED, "smooth"),
    AT_3_AND_5("C: 18% more in a function of 72% is found", right, AT_LEAST, 75, "c/dominant-base",
               "c/dominant", UNKNOWN, PDB_VERDICT_REGRESSED, "find_matches"),
    AT_3_AND_5("C: a function that replaces another is new", right, AT_LEAST, 95, "c/base",
               "c/replaced", .function = "score_entropy"),
    AT_3_AND_5("Python: a function that replaces another is new", right, AT_LEAST, 50,
               "python/base", "python/replaced", .function = "find_primes (etl.py)"),
    {"versions of C: false rows", false_rows, 5, AT_MOST, 1, ARMS("c/base", "c/base")},
    {"versions of Go: false rows", false_rows, 5, AT_MOST, 1, ARMS("go/base", "go/base")},
    {"versions of Python: false rows", false_rows, 5, AT_MOST, 1,
     ARMS("python/base", "python/base")},
    {"versions of C: a function that adds 8% is the only row", only_row, 5, AT_LEAST, 95,
     ARMS("c/base", "c/slower", .function = "smooth")},
    {"C, together: everything 12% slower is regressed", right, 5, AT_LEAST, 100,
     ARMS("c-together/base", "c-together/uniform", PAIRED, PDB_VERDICT_REGRESSED)},
    {"C, together: the same is unchanged", right, 5, AT_LEAST, 100,
     ARMS("c-together/base", "c-together/same", PAIRED, PDB_VERDICT_UNCHANGED)},
    {0},
};

/* Recorded after the thresholds were set. Tune nothing to them. */
const struct test_case held_out_cases[] = {
    AT_3_AND_5("Java: false alarms", false_alarm, AT_MOST, 2, "java/base", "java/base"),
    AT_3_AND_5("Java, work counted: false alarms", false_alarm, AT_MOST, 2, "java/base",
               "java/base", COUNTED),
    AT_3_AND_5("Java: everything 15% slower passes", passes, AT_MOST, 5, "java/base",
               "java/uniform"),
    AT_3_AND_5("Java: 13% more in one function passes", passes, AT_MOST, 5, "java/base",
               "java/slower"),
    AT_3_AND_5("Java: 13% more in one function is found", right, AT_LEAST, 45, "java/base",
               "java/slower", UNKNOWN, PDB_VERDICT_REGRESSED, "Ledger.interest"),
    {"versions of Java: false rows", false_rows, 5, AT_MOST, 1, ARMS("java/base", "java/base")},
    {"versions of Java: 13% more in a function is the only row", only_row, 5, AT_LEAST, 95,
     ARMS("java/base", "java/slower", .function = "Ledger.interest")},
    AT_3_AND_5("Node: false alarms", false_alarm, AT_MOST, 2, "node/base", "node/base"),
    AT_3_AND_5("Node, work counted: false alarms", false_alarm, AT_MOST, 2, "node/base",
               "node/base", COUNTED),
    AT_3_AND_5("Node: everything 15% slower passes", passes, AT_MOST, 5, "node/base",
               "node/uniform"),
    AT_3_AND_5("Node: 8% more in one function is found", right, AT_LEAST, 45, "node/base",
               "node/slower", UNKNOWN, PDB_VERDICT_REGRESSED, "distance"),
    {0},
};
