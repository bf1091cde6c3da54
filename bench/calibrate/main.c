/* calibrate SHOP TRIALS [WORDS]: scores query/stats on cases whose truth is known, and fails if a
 * score misses its bound. Modelled cases, which are slower, get a quarter of the trials. WORDS
 * picks cases by name. The output is a Markdown table. */
#include "bench/calibrate/cases.h"

#include <stdio.h>
#include <stdlib.h>

bool is_alarm(const struct trial *trial)
{
    enum pdb_verdict verdict = trial->trust.verdict;
    return verdict == PDB_VERDICT_REGRESSED || verdict == PDB_VERDICT_IMPROVED ||
           verdict == PDB_VERDICT_MIXED;
}

/* Each case has its own seed, so adding one does not change the others' figures. */
static bool meets_bound(struct pdb_arena *arena, const struct test_case *test, size_t trials)
{
    struct dice dice = {pdb_hash(pdb_str_of(test->name), test->runs)};
    double sum = 0;
    for (size_t i = 0; i < trials; i++) {
        struct trial trial = {.arena = pdb_arena_child(arena), .dice = &dice};
        sum += test->score(&trial, test);
        pdb_arena_free(trial.arena);
    }
    double percent = 100 * sum / (double)trials;
    bool met = test->bound == AT_MOST ? percent <= test->percent : percent >= test->percent;
    printf("| %s | %zu | %.1f%% | %s %g%% |%s\n", test->name, test->runs, percent,
           test->bound == AT_MOST ? "≤" : "≥", test->percent, met ? "" : " MISSED");
    fflush(stdout);
    return met;
}

int main(int argc, char **argv)
{
    size_t trials = argc > 2 ? strtoul(argv[2], NULL, 10) : 0, missed = 0;
    struct pdb_arena *arena = pdb_arena_root();
    if (trials == 0 || !arena) {
        fputs("usage: calibrate SHOP TRIALS [WORDS]\n", stderr);
        return 2;
    }
    shop_load(arena, argv[1]);
    puts("| case | runs | score | bound |\n|---|---:|---:|---:|");
    const struct test_case *tables[] = {shop_cases, model_cases};
    for (size_t i = 0; i < PDB_COUNT(tables); i++)
        for (const struct test_case *test = tables[i]; test->name; test++)
            if (argc < 4 || strstr(test->name, argv[3]))
                missed +=
                    !meets_bound(arena, test, tables[i] == shop_cases ? trials : (trials + 3) / 4);
    pdb_arena_free(arena);
    if (missed)
        fprintf(stderr, "calibrate: %zu bounds were missed\n", missed);
    return missed > 0;
}
