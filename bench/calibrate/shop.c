/* Cases made of the shop's real profiles: drawn at random, and some with a change injected. */
#include "bench/calibrate/cases.h"

#include <math.h>

enum { RUNS_PER_ARM = 10 };
#define SLOW "main.applyDiscounts"

static struct world *world;
static struct runs unchanged, slower;

void shop_load(struct pdb_arena *arena, const char *folder)
{
    world = world_new(arena);
    for (int i = 1; i <= RUNS_PER_ARM; i++) {
        PDB_PUSH(arena, unchanged,
                 run_read(world, pdb_format(arena, "%s/%s/%02d.pb.gz", folder, "base", i).ptr));
        PDB_PUSH(arena, unchanged,
                 run_read(world, pdb_format(arena, "%s/%s/%02d.pb.gz", folder, "same", i).ptr));
        PDB_PUSH(arena, slower,
                 run_read(world, pdb_format(arena, "%s/%s/%02d.pb.gz", folder, "slower", i).ptr));
    }
}

static void split(struct trial *trial, size_t count)
{
    struct run *runs = runs_shuffled(trial->arena, trial->dice, unchanged);
    trial->world = world;
    trial->sides[PDB_BASELINE] = (struct runs){runs, count};
    trial->sides[PDB_NEW] = (struct runs){runs + count, count};
}

/* Samples whose stack holds `match`: each becomes `times` samples, on average, with `match`
 * replaced if there is a `replacement`. */
struct edit {
    const char *match, *replacement;
    double times;
};

static void edit_side(struct trial *trial, size_t side, struct edit edit)
{
    size_t length = strlen(edit.match);
    for (size_t i = 0; i < trial->sides[side].count; i++) {
        struct run *run = &trial->sides[side].at[i], edited = {0};
        for (size_t at = 0; at < run->entries.count; at++) {
            struct entry entry = run->entries.at[at];
            struct path path = world->paths.at[entry.path];
            const char *found = strstr(path.stack.ptr, edit.match);
            if (found) {
                entry.value = entry.value * (int64_t)edit.times +
                              binomial(trial->dice, entry.value, fmod(edit.times, 1));
                if (edit.replacement)
                    entry.path = world_path(
                        world,
                        pdb_format(trial->arena, "%.*s%s%s", (int)(found - path.stack.ptr),
                                   path.stack.ptr, edit.replacement, found + length),
                        world->endpoints.keys.at[path.endpoint]);
            }
            run_count(trial->arena, &edited, entry.path, entry.value);
        }
        *run = edited;
    }
}

/* Adds `functions` functions under `caller`, each costing `share` of what the run did. */
static void add_work(struct trial *trial, size_t side, const char *caller, const char *endpoint,
                     size_t functions, double share)
{
    for (size_t i = 0; i < trial->sides[side].count; i++) {
        struct run *run = &trial->sides[side].at[i];
        double mean = share * run->events * jitter(trial->dice, 0.03);
        run->entries.at =
            pdb_copy(trial->arena, run->entries.at, run->entries.count, sizeof(struct entry));
        run->entries.capacity = run->entries.count;
        for (size_t k = 0; k < functions; k++) {
            struct pdb_str stack = pdb_format(
                trial->arena, "runtime.main;main.main;runtime/pprof.Do;main.main.func2;%s%.0zu",
                caller, k);
            run_count(trial->arena, run, world_path(world, stack, pdb_str_of(endpoint)),
                      poisson(trial->dice, mean));
        }
    }
}

/* The shop's totals are too noisy to rule out a rise, so `inconclusive` serves for `unchanged`. */
static bool gives(struct trial *trial, enum pdb_verdict verdict)
{
    trial_judge(trial);
    return verdict == PDB_VERDICT_UNCHANGED ? !is_alarm(trial) : trial->trust.verdict == verdict;
}

static double false_alarm(struct trial *trial, const struct test_case *test)
{
    split(trial, test->runs);
    return !gives(trial, PDB_VERDICT_UNCHANGED);
}

static void against_slower(struct trial *trial, size_t runs)
{
    split(trial, runs);
    trial->sides[PDB_NEW].at = runs_shuffled(trial->arena, trial->dice, slower);
    trial_judge(trial);
}

/* Of unchanged runs, to show that the bounds on false alarms are not met by never answering. */
static double passes_by_share(struct trial *trial, const struct test_case *test)
{
    split(trial, test->runs);
    trial->settings.scale = PDB_SCALE_SHARE;
    trial_judge(trial);
    return trial->trust.verdict == PDB_VERDICT_UNCHANGED;
}

/* With details, one function has all of the rise. */
static double rise_passes(struct trial *trial, const struct test_case *test)
{
    split(trial, test->runs);
    if (test->details)
        add_work(trial, PDB_NEW, "main.handleSearch;main.rankHits;main.scoreProduct", "search", 1,
                 0.12);
    else
        edit_side(trial, PDB_NEW, (struct edit){"", NULL, 1.12});
    trial_judge(trial);
    return is_pass(trial);
}

static double slower_found(struct trial *trial, const struct test_case *test)
{
    against_slower(trial, test->runs);
    return trial->trust.verdict == PDB_VERDICT_REGRESSED &&
           change_of(trial, SLOW)->kind == PDB_CHANGE_GREW;
}

static double slower_called_mix(struct trial *trial, const struct test_case *test)
{
    against_slower(trial, test->runs);
    return status_of(trial, "mix") == PDB_CHECK_FAIL;
}

static double detectable(struct trial *trial, const struct test_case *test)
{
    split(trial, test->runs);
    trial_judge(trial);
    return trial->trust.detectable_percent / 100;
}

static double zero_covered(struct trial *trial, const struct test_case *test)
{
    split(trial, test->runs);
    trial_judge(trial);
    double covered = 0, tested = 0;
    for (size_t i = 0; i < world->tree.functions; i++) {
        tested += !isnan(trial->functions[i].low);
        covered += trial->functions[i].low <= 0 && trial->functions[i].high >= 0;
    }
    return covered / tested;
}

static double change_covered(struct trial *trial, const struct test_case *test)
{
    const double share = 0.07;
    split(trial, test->runs);
    add_work(trial, PDB_NEW, "main.handleCheckout;" SLOW, "checkout", 1, share);
    trial_judge(trial);
    double truth = 0;
    for (size_t i = 0; i < test->runs; i++)
        truth += share * trial->sides[PDB_BASELINE].at[i].events;
    return change_of(trial, SLOW)->low <= truth && truth <= change_of(trial, SLOW)->high;
}

static double overall_covered(struct trial *trial, const struct test_case *test)
{
    split(trial, test->runs);
    trial_judge(trial);
    return trial->trust.low <= 0 && trial->trust.high >= 0;
}

static double grows_to_most(struct trial *trial, const struct test_case *test)
{
    split(trial, test->runs);
    add_work(trial, PDB_NEW, "main.handleCheckout;" SLOW, "checkout", 1, 1.34);
    return gives(trial, PDB_VERDICT_REGRESSED) && change_of(trial, SLOW)->kind == PDB_CHANGE_GREW;
}

static double subtree_grows(struct trial *trial, const struct test_case *test)
{
    split(trial, test->runs);
    add_work(trial, PDB_BASELINE, "main.handleSearch;index;lookUp", "search", 10, 0.15);
    add_work(trial, PDB_NEW, "main.handleSearch;index;lookUp", "search", 10, 0.15 * 1.5);
    return gives(trial, PDB_VERDICT_REGRESSED);
}

/* So little of the endpoint is left that this often cannot be told from more requests. */
static double most_of_an_endpoint_grows(struct trial *trial, const struct test_case *test)
{
    split(trial, test->runs);
    for (size_t s = 0; s < PDB_SIDES; s++) {
        double times = s == PDB_NEW ? 1.5 : 1;
        edit_side(trial, s, (struct edit){"main.matchCatalog", "find;main.matchCatalog", times});
        edit_side(trial, s, (struct edit){"main.rankHits", "find;main.rankHits", times});
    }
    return gives(trial, PDB_VERDICT_REGRESSED) ||
           (trial->trust.verdict == PDB_VERDICT_MISMATCH && !test->details);
}

static double giant(struct trial *trial, const struct test_case *test)
{
    double times = *(const double *)test->details;
    split(trial, test->runs);
    add_work(trial, PDB_BASELINE, "main.handleSearch;giant", "search", 1, 9);
    add_work(trial, PDB_NEW, "main.handleSearch;giant", "search", 1, 9 * times);
    return gives(trial, times > 1 ? PDB_VERDICT_REGRESSED : PDB_VERDICT_UNCHANGED);
}

static double edited(struct trial *trial, const struct test_case *test)
{
    const struct edit *edit = test->details;
    split(trial, test->runs);
    edit_side(trial, PDB_NEW, *edit);
    return gives(trial, edit->times > 1   ? PDB_VERDICT_REGRESSED
                        : edit->times < 1 ? PDB_VERDICT_IMPROVED
                                          : PDB_VERDICT_UNCHANGED);
}

static double children_grow(struct trial *trial, const struct test_case *test)
{
    split(trial, test->runs);
    add_work(trial, PDB_BASELINE, "main.handleCheckout;rules;rule", "checkout", 40, 0.002);
    add_work(trial, PDB_NEW, "main.handleCheckout;rules;rule", "checkout", 40, 0.005);
    return gives(trial, PDB_VERDICT_REGRESSED);
}

static double new_endpoint(struct trial *trial, const struct test_case *test)
{
    split(trial, test->runs);
    add_work(trial, PDB_NEW, "main.handleExport;export", "export", 5, 0.15 / 5);
    return gives(trial, PDB_VERDICT_MISMATCH) && status_of(trial, "mix") == PDB_CHECK_FAIL;
}

/* Search is 66% of the work; `points` of that go to the others. */
static double mix_moves(struct trial *trial, const struct test_case *test)
{
    double points = *(const double *)test->details, share = 0.66 - points / 100;
    split(trial, test->runs);
    edit_side(trial, PDB_NEW, (struct edit){"main.handleSearch", NULL, share / 0.66});
    edit_side(trial, PDB_NEW, (struct edit){"main.handleCheckout", NULL, (1 - share) / 0.34});
    edit_side(trial, PDB_NEW, (struct edit){"main.handleThumbnail", NULL, (1 - share) / 0.34});
    if (test->bound == AT_MOST)
        return !gives(trial, PDB_VERDICT_MISMATCH) && is_alarm(trial);
    if (points < 5)
        return gives(trial, PDB_VERDICT_UNCHANGED);
    return gives(trial, PDB_VERDICT_MISMATCH) && status_of(trial, "mix") == PDB_CHECK_FAIL;
}

/* Twice the requests, beside housekeeping that costs what it did. */
static double load_doubles(struct trial *trial, const struct test_case *test)
{
    split(trial, test->runs);
    for (size_t s = 0; s < PDB_SIDES; s++)
        add_work(trial, s, "sweep;expire", "", 2, 0.06);
    edit_side(trial, PDB_NEW, (struct edit){"main.handle", NULL, 2});
    return gives(trial, PDB_VERDICT_MISMATCH);
}

static double copies(struct trial *trial, const struct test_case *test)
{
    split(trial, test->runs);
    for (size_t s = 0; s < PDB_SIDES; s++)
        for (size_t i = 1; i < test->runs; i++)
            trial->sides[s].at[i] = trial->sides[s].at[0];
    return gives(trial, PDB_VERDICT_INCONCLUSIVE);
}

#define NUMBER(value) (&(const double){value})
#define EDIT(...) (&(const struct edit){__VA_ARGS__})

/* A case that should always be right is allowed the false alarms that unchanged runs give. */
const struct test_case shop_cases[] = {
    {"shop: false alarms", false_alarm, 3, AT_MOST, 2},
    {"shop: false alarms", false_alarm, 5, AT_MOST, 2},
    {"shop: false alarms", false_alarm, 10, AT_MOST, 2},
    {"shop: unchanged runs pass under scale share", passes_by_share, 10, AT_LEAST, 90},
    {"shop: slower is found", slower_found, 3, AT_LEAST, 45},
    {"shop: slower is found", slower_found, 5, AT_LEAST, 95},
    {"shop: slower is found", slower_found, 8, AT_LEAST, 99},
    {"shop: slower is called a mix", slower_called_mix, 3, AT_MOST, 1},
    {"shop: slower is called a mix", slower_called_mix, 5, AT_MOST, 1},
    {"shop: detectable_percent", detectable, 3, AT_MOST, 25},
    {"shop: detectable_percent", detectable, 5, AT_MOST, 15},
    {"shop: detectable_percent", detectable, 10, AT_MOST, 9},
    {"shop: intervals cover no change", zero_covered, 5, AT_LEAST, 90},
    {"shop: intervals cover a 7% change", change_covered, 5, AT_LEAST, 90},
    {"shop: intervals cover a 7% change", change_covered, 10, AT_LEAST, 90},
    {"shop: the overall interval covers no change", overall_covered, 5, AT_LEAST, 90},
    {"injected: everything 12% slower passes", rise_passes, 3, AT_MOST, 5},
    {"injected: everything 12% slower passes", rise_passes, 5, AT_MOST, 5},
    {"injected: a function adds 12%, and passes", rise_passes, 3, AT_MOST, 5, "alone"},
    {"injected: a function adds 12%, and passes", rise_passes, 5, AT_MOST, 5, "alone"},
    {"injected: a function grows to 60%", grows_to_most, 10, AT_LEAST, 95},
    {"injected: a 60% subtree grows 1.5 times", subtree_grows, 10, AT_LEAST, 97.5},
    {"injected: 93% of an endpoint grows: regressed or mismatch", most_of_an_endpoint_grows, 10,
     AT_LEAST, 97.5},
    {"injected: 93% of an endpoint grows: regressed", most_of_an_endpoint_grows, 10, AT_LEAST, 45,
     "strictly"},
    {"injected: a 90% function grows 1.5 times", giant, 10, AT_LEAST, 97.5, NUMBER(1.5)},
    {"injected: a 90% function does not change", giant, 10, AT_LEAST, 97.5, NUMBER(1)},
    {"injected: renamed", edited, 10, AT_LEAST, 97.5, EDIT("main.scoreProduct", "main.score", 1)},
    {"injected: inlined", edited, 10, AT_LEAST, 97.5, EDIT(";main.scoreProduct", "", 1)},
    {"injected: wrapped", edited, 10, AT_LEAST, 97.5,
     EDIT("main.rankHits", "wrap;main.rankHits", 1)},
    {"injected: renamed and 1.5 times slower", edited, 10, AT_LEAST, 97.5,
     EDIT("main.scoreProduct", "main.score", 1.5)},
    {"injected: a fifth of the cost removed", edited, 10, AT_LEAST, 97.5,
     EDIT("main.scoreProduct", NULL, 0.05)},
    {"injected: 40 children each grow 0.3%", children_grow, 10, AT_LEAST, 97.5},
    {"injected: a new endpoint costs 15%", new_endpoint, 10, AT_LEAST, 97.5},
    {"injected: the mix moves 10 points", mix_moves, 10, AT_LEAST, 97.5, NUMBER(10)},
    {"injected: the mix moves 20 points, and code is blamed", mix_moves, 3, AT_MOST, 2, NUMBER(20)},
    {"injected: the mix moves 4 points, and no alarm", mix_moves, 10, AT_LEAST, 90, NUMBER(4)},
    {"injected: twice the load, beside steady housekeeping", load_doubles, 10, AT_LEAST, 95},
    {"injected: one file copied is inconclusive", copies, 10, AT_LEAST, 100},
    {0},
};
