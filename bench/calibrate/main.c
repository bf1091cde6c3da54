/* calibrate SHOP HELD_OUT PROGRAMS TRIALS [WORDS]: scores query/stats on cases whose truth is
 * known, and fails if a score misses its bound. Weeks, which are slow, get a quarter of the
 * trials; in a very short run a tenth, and the other models a quarter. Held-out cases are only
 * reported, so that nobody tunes to them. WORDS picks cases by name. The output is a Markdown
 * table; with $SHOW set, the sentence of each wrong verdict goes to standard error. $SEED gives
 * other draws. */
#include "bench/calibrate/cases.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* The bounds are for this many trials. Fewer may miss them by chance. */
enum { FULL_TRIALS = 1000 };

bool is_alarm(const struct trial *trial)
{
    return trial->trust.verdict != PDB_VERDICT_UNCHANGED &&
           trial->trust.verdict != PDB_VERDICT_INCONCLUSIVE;
}

bool is_pass(const struct trial *trial)
{
    enum pdb_verdict verdict = trial->trust.verdict;
    return verdict == PDB_VERDICT_UNCHANGED || verdict == PDB_VERDICT_IMPROVED ||
           verdict == PDB_VERDICT_MIXED;
}

/* Each case has its own seed, so adding one does not change the others' figures. */
static bool meets_bound(struct pdb_arena *arena, const struct test_case *test, size_t trials,
                        bool is_short)
{
    uint64_t seed = getenv("SEED") ? strtoull(getenv("SEED"), NULL, 10) : 0;
    struct dice dice = {pdb_hash(pdb_str_of(test->name), test->runs + (seed << 32))};
    double sum = 0, bound = test->percent / 100, sign = test->bound == AT_MOST ? 1 : -1;
    for (size_t i = 0; i < trials; i++) {
        struct trial trial = {.arena = pdb_arena_child(arena), .dice = &dice};
        double score = test->score(&trial, test);
        if ((test->bound == AT_MOST ? score >= 1 : score == 0) && getenv("SHOW"))
            fprintf(stderr, "%.*s\n", PDB_FMT(trial.trust.summary));
        sum += score;
        pdb_arena_free(trial.arena);
    }
    double mean = sum / (double)trials, chance = 3 * sqrt(bound * (1 - bound) / (double)trials);
    bool met = sign * (mean - bound) <= (is_short ? chance : 1e-9);
    printf("| %s | %zu | %.1f%% | %s %g%% |%s\n", test->name, test->runs, 100 * mean,
           test->bound == AT_MOST ? "≤" : "≥", test->percent, met ? "" : " MISSED");
    fflush(stdout);
    return met;
}

static size_t trials_for(const struct test_case *table, size_t trials)
{
    bool brief = trials < FULL_TRIALS / 10;
    size_t fewer = table == week_cases ? (brief ? 10 : 4) : table == model_cases && brief ? 4 : 1;
    return (trials + fewer - 1) / fewer;
}

int main(int argc, char **argv)
{
    size_t trials = argc > 4 ? strtoul(argv[4], NULL, 10) : 0, missed = 0;
    struct pdb_arena *arena = pdb_arena_root();
    if (trials == 0 || !arena) {
        fputs("usage: calibrate SHOP HELD_OUT PROGRAMS TRIALS [WORDS]\n", stderr);
        return 2;
    }
    shop_load(arena, argv[1]);
    if (!held_out_load(arena, argv[2])) {
        perror(argv[2]);
        return 2;
    }
    bool has_programs = programs_load(arena, argv[3]);
    if (!has_programs)
        fprintf(stderr, "calibrate: skipping the recorded programs, which are not at %s\n",
                argv[3]);
    puts("| case | runs | score | bound |\n|---|---:|---:|---:|");
    const struct test_case *tables[] = {shop_cases, has_programs ? program_cases : NULL,
                                        held_out_cases, model_cases, week_cases};
    for (size_t i = 0; i < PDB_COUNT(tables); i++)
        for (const struct test_case *test = tables[i]; test && test->name; test++)
            if (argc < 6 || strstr(test->name, argv[5]))
                missed += !meets_bound(arena, test, trials_for(tables[i], trials),
                                       trials < FULL_TRIALS) &&
                          tables[i] != held_out_cases;
    pdb_arena_free(arena);
    if (missed)
        fprintf(stderr, "calibrate: %zu bounds were missed\n", missed);
    return missed > 0;
}
