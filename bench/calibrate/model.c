/* Cases made of a modelled service, with kinds of noise that the shop lacks. */
#include "bench/calibrate/cases.h"

#include <math.h>

enum { ENDPOINTS = 3, FUNCTIONS = 60, TARGET = 4 };
#define TARGET_NAME "f4"

/* Function k has a share in proportion to 1 / (k + 1), so the target has 4.3%. Noise is the
 * standard deviation of a log. Zeroed fields have no effect. */
struct model {
    double events;         /* in a run */
    size_t functions;      /* if only the largest few are there */
    double function_noise; /* each function, from run to run */
    double erratic_noise;  /* the second largest function alone */
    double spike_chance;   /* of some function costing 10 times as much in a run */
    double wander;         /* each function, slowly */
    size_t wanderers;      /* how many of the largest do, if not all */
    double speed_wander;   /* all alike, slowly */
    double pod_noise;      /* each function, from pod to pod */
    size_t pods[PDB_SIDES];
    size_t new_runs;     /* if not as many as the baseline's */
    double period_noise; /* samples weigh this differently from run to run */
    bool unlabelled;     /* the pods are */
    bool uncounted, gauge, equal_work;
    double daily;     /* how far traffic and its mix swing in a day */
    int64_t interval; /* between runs; a minute if 0 */

    double target;     /* what the new side, or the second half, multiplies the target by */
    double second;     /* the same for the second largest function, which has 11% */
    double others;     /* the same for every fourth function */
    double everything; /* the same for all */
    double leak;       /* the target rises steadily by this ratio over the new side */
    size_t burst;      /* the target costs 3 times as much for this many runs */
    size_t roll_out;   /* the change takes this many runs to arrive */
    bool half_way;     /* it arrives in the middle of the new side */
    enum pdb_verdict verdict;
};

struct service {
    struct trial *trial;
    const struct model *model;
    uint32_t paths[FUNCTIONS];
    double wander[FUNCTIONS], speed;
    double phase; /* of the day, when time starts */
};

static struct service service_of(struct trial *trial, const struct model *model)
{
    struct service service = {trial, model, .phase = 2 * M_PI * uniform(trial->dice)};
    trial->world = world_new(trial->arena);
    trial->gauge = model->gauge;
    service.speed = model->speed_wander ? model->speed_wander * normal(trial->dice) : 0;
    for (size_t k = 0; k < FUNCTIONS; k++) {
        struct pdb_str endpoint = pdb_format(trial->arena, "e%zu", k % ENDPOINTS);
        service.paths[k] = world_path(
            trial->world, pdb_format(trial->arena, "main;%s;part%zu;f%zu", endpoint.ptr, k % 12, k),
            endpoint);
        service.wander[k] = model->wander * normal(trial->dice);
    }
    return service;
}

/* `effects` is by function. */
static struct run make_run(struct service *service, int64_t time, const double *effects)
{
    const struct model *model = service->model;
    struct trial *trial = service->trial;
    struct dice *dice = trial->dice;
    struct run run = {.time = time};
    double day = sin(service->phase + 2 * M_PI * (double)time / PDB_DAY);
    double period = jitter(dice, model->period_noise), speed = jitter(dice, 0.03);
    if (model->speed_wander)
        speed *=
            exp(service->speed = 0.9 * service->speed + 0.436 * model->speed_wander * normal(dice));
    size_t spiked = uniform(dice) < model->spike_chance ? below(dice, FUNCTIONS) : FUNCTIONS;
    for (size_t k = 0; k < (model->functions ? model->functions : FUNCTIONS); k++) {
        service->wander[k] = 0.9 * service->wander[k] + 0.436 * model->wander * normal(dice);
        double mean = model->events / 4.68 / (double)(k + 1) * effects[k] * speed *
                      jitter(dice, k == 1 && model->erratic_noise ? model->erratic_noise
                                                                  : model->function_noise) *
                      exp(model->wanderers && k >= model->wanderers ? 0 : service->wander[k]) *
                      (k == spiked ? 10 : 1) *
                      (1 + model->daily * day * (double)(k % ENDPOINTS) / 2);
        int64_t count = poisson(dice, mean / period);
        if (count > 0)
            PDB_PUSH(trial->arena, run.entries,
                     (struct entry){service->paths[k], llround((double)count * period * 1000)});
        run.events += model->uncounted ? 0 : (double)count;
    }
    if (model->equal_work)
        pdb_labels_set(trial->arena, &run.labels, PDB_STR("workload.hash"), PDB_STR("1"));
    return run;
}

/* `arrived` says how much of the change has, from 0 to 1. */
static void apply_change(const struct model *model, double arrived, double *effects)
{
    for (size_t k = 0; k < FUNCTIONS; k++) {
        double times = k == TARGET  ? model->target
                       : k == 1     ? model->second
                       : k % 4 == 2 ? model->others
                                    : 0;
        times = model->everything ? model->everything : times;
        effects[k] *= times ? 1 + (times - 1) * arrived : 1;
    }
}

static void make_side(struct service *service, size_t side, size_t runs, int64_t *time)
{
    const struct model *model = service->model;
    struct trial *trial = service->trial;
    for (size_t pod = 0; pod < PDB_MAX(model->pods[side], 1); pod++) {
        double of_pod[FUNCTIONS], effects[FUNCTIONS],
            speed = jitter(trial->dice, model->pod_noise / 2);
        for (size_t k = 0; k < FUNCTIONS; k++)
            of_pod[k] = speed * jitter(trial->dice, model->pod_noise);
        for (size_t i = 0; i < runs; i++) {
            memcpy(effects, of_pod, sizeof effects);
            apply_change(model, side == PDB_NEW && (!model->half_way || 2 * i >= runs), effects);
            effects[TARGET] *=
                side == PDB_NEW ? 1 + model->leak * (double)(i + 1) / (double)runs : 1;
            struct run run = make_run(service, *time += PDB_MINUTE, effects);
            if (model->pods[side] && !model->unlabelled)
                pdb_labels_set(trial->arena, &run.labels, PDB_STR("pod"),
                               pdb_format(trial->arena, "%zu-%zu", side, pod));
            PDB_PUSH(trial->arena, trial->sides[side], run);
        }
    }
}

static void compare(struct trial *trial, const struct test_case *test)
{
    const struct model *model = test->details;
    struct service service = service_of(trial, model);
    int64_t time = 0;
    make_side(&service, PDB_BASELINE, test->runs, &time);
    make_side(&service, PDB_NEW, model->new_runs ? model->new_runs : test->runs, &time);
    trial_judge(trial);
}

static double false_alarm(struct trial *trial, const struct test_case *test)
{
    compare(trial, test);
    return is_alarm(trial);
}

static double blames_code(struct trial *trial, const struct test_case *test)
{
    return false_alarm(trial, test) && trial->trust.verdict != PDB_VERDICT_MISMATCH;
}

static double passes(struct trial *trial, const struct test_case *test)
{
    compare(trial, test);
    return is_pass(trial);
}

static double right_verdict(struct trial *trial, const struct test_case *test)
{
    compare(trial, test);
    return trial->trust.verdict == ((const struct model *)test->details)->verdict;
}

static double target_alone(struct trial *trial, const struct test_case *test)
{
    return right_verdict(trial, test) && changed_count(trial) == 1 &&
           change_of(trial, TARGET_NAME)->kind != PDB_CHANGE_NONE;
}

/* Unchanged code must get neither the blame nor the credit. */
static double second_or_none(struct trial *trial, const struct test_case *test)
{
    compare(trial, test);
    return !is_pass(trial) &&
           changed_count(trial) == (change_of(trial, "f1")->kind == PDB_CHANGE_GREW);
}

/* One long selection, which changes half way. */
static struct pdb_events watch(struct trial *trial, const struct test_case *test)
{
    const struct model *model = test->details;
    struct service service = service_of(trial, model);
    size_t burst = test->runs / 8 + below(trial->dice, test->runs / 2);
    for (size_t i = 0; i < test->runs; i++) {
        double effects[FUNCTIONS], since = (double)i - floor((double)test->runs / 2);
        for (size_t k = 0; k < FUNCTIONS; k++)
            effects[k] = k == TARGET && i >= burst && i < burst + model->burst ? 3 : 1;
        apply_change(model, fmin(1, fmax(0, (since + 1) / (double)(model->roll_out + 1))), effects);
        int64_t time = (int64_t)i * (model->interval ? model->interval : PDB_MINUTE);
        PDB_PUSH(trial->arena, trial->sides[PDB_BASELINE], make_run(&service, time, effects));
    }
    return trial_steps(trial, PDB_ALL_CHANGES);
}

static double false_step(struct trial *trial, const struct test_case *test)
{
    return watch(trial, test).count > 0;
}

/* The target alone, within a run or two of when it changed. */
static double step_found(struct trial *trial, const struct test_case *test)
{
    struct pdb_events steps = watch(trial, test);
    const struct run *half = &trial->sides[PDB_BASELINE].at[test->runs / 2];
    return steps.count == 1 && steps.at[0].kind == PDB_EVENT_STEP &&
           pdb_str_is(trial->world->tree.frames[steps.at[0].function].name, TARGET_NAME) &&
           pdb_point_start(&trial->history, steps.at[0].at) >= half[-2].time &&
           pdb_point_start(&trial->history, steps.at[0].at) <=
               half[2 + ((const struct model *)test->details)->roll_out].time;
}

#define MODEL(...) (&(const struct model){__VA_ARGS__})
#define REGRESSED .verdict = PDB_VERDICT_REGRESSED
#define IMPROVED .verdict = PDB_VERDICT_IMPROVED
#define HEAP .events = 2000, .function_noise = 0.1, .uncounted = true, .gauge = true

const struct test_case model_cases[] = {
    {"1 pod against 1, 20% pod effect: false alarms", false_alarm, 10, AT_MOST, 5,
     MODEL(3000, .pod_noise = 0.2, .pods = {1, 1})},
    {"2 pods against 2, 20% pod effect: false alarms", false_alarm, 10, AT_MOST, 5,
     MODEL(3000, .pod_noise = 0.2, .pods = {2, 2})},
    {"3 pods against 1, 20% pod effect: false alarms", false_alarm, 10, AT_MOST, 5,
     MODEL(3000, .pod_noise = 0.2, .pods = {3, 1})},
    {"1 pod against 1, 2% pod effect: an 11% function's doubling is found", right_verdict, 10,
     AT_LEAST, 95, MODEL(3000, .pod_noise = 0.02, .pods = {1, 1}, .second = 2, REGRESSED)},
    {"6 functions, 1 pod against 1, 20% pod effect: false alarms", false_alarm, 10, AT_MOST, 5,
     MODEL(3000, 6, .pod_noise = 0.2, .pods = {1, 1})},
    {"6 functions, 2 pods against 2, 20% pod effect: false alarms", false_alarm, 10, AT_MOST, 5,
     MODEL(3000, 6, .pod_noise = 0.2, .pods = {2, 2})},
    {"6 functions, 3 pods against 1, 20% pod effect: false alarms", false_alarm, 10, AT_MOST, 5,
     MODEL(3000, 6, .pod_noise = 0.2, .pods = {3, 1})},
    {"6 functions, 1 pod against 1, alike: a doubling is found", right_verdict, 10, AT_LEAST, 90,
     MODEL(3000, 6, .pods = {1, 1}, .target = 2, REGRESSED)},
    {"6 functions, 10% noise: false alarms", false_alarm, 3, AT_MOST, 2,
     MODEL(2e4, 6, .function_noise = 0.1)},
    {"unlabelled machines that differ by 20%: code is blamed", blames_code, 10, AT_MOST, 10,
     MODEL(3000, .pod_noise = 0.2, .unlabelled = true)},
    {"canary, 3 pods against 3, 15% pod effect: false alarms", false_alarm, 10, AT_MOST, 5,
     MODEL(3000, .pod_noise = 0.15, .pods = {3, 3})},
    {"canary, 2 pods against 8, 20% pod effect: false alarms", false_alarm, 10, AT_MOST, 5,
     MODEL(3000, .pod_noise = 0.2, .pods = {8, 2})},
    {"canary, 1 pod against 7, 10% pod effect: false alarms", false_alarm, 10, AT_MOST, 5,
     MODEL(3000, .pod_noise = 0.1, .pods = {7, 1})},
    {"canary, 2 pods against 8, 10% pod effect: a doubling is found", right_verdict, 10, AT_LEAST,
     90, MODEL(3000, .pod_noise = 0.1, .pods = {8, 2}, .target = 2, REGRESSED)},
    {"50 samples a run: false alarms", false_alarm, 5, AT_MOST, 2, MODEL(50)},
    {"a million samples a run, 5% noise: false alarms", false_alarm, 3, AT_MOST, 2,
     MODEL(1e6, .function_noise = 0.05)},
    {"a million samples a run, 10% noise: false alarms", false_alarm, 10, AT_MOST, 2,
     MODEL(1e6, .function_noise = 0.1)},
    {"a million samples a run, 5% noise: +50% is found, alone", target_alone, 5, AT_LEAST, 90,
     MODEL(1e6, .function_noise = 0.05, .target = 1.5, REGRESSED)},
    {"a million samples a run, 5% noise: -80% is found, alone", target_alone, 5, AT_LEAST, 90,
     MODEL(1e6, .function_noise = 0.05, .target = 0.2, IMPROVED)},
    {"one erratic function: false alarms", false_alarm, 3, AT_MOST, 2,
     MODEL(2e4, .function_noise = 0.02, .erratic_noise = 0.4)},
    {"one erratic function: false alarms", false_alarm, 10, AT_MOST, 2,
     MODEL(2e4, .function_noise = 0.02, .erratic_noise = 0.4)},
    {"spikes in a third of the runs: false alarms", false_alarm, 5, AT_MOST, 2,
     MODEL(2e4, .spike_chance = 0.33)},
    {"spikes, against 3 runs: false alarms", false_alarm, 30, AT_MOST, 2,
     MODEL(2e4, .spike_chance = 0.1, .new_runs = 3)},
    {"costs that wander by 5%: false alarms", false_alarm, 120, AT_MOST, 3,
     MODEL(2e4, .wander = 0.05)},
    {"two costs that wander by 10%: false alarms", false_alarm, 120, AT_MOST, 3,
     MODEL(2e4, .wander = 0.1, .wanderers = 2)},
    {"equal work, on a machine that wanders by 5%: false alarms", false_alarm, 120, AT_MOST, 3,
     MODEL(2e4, .speed_wander = 0.05, .equal_work = true)},
    {"costs that wander by 5%: a doubling is found", right_verdict, 120, AT_LEAST, 95,
     MODEL(2e4, .wander = 0.05, .target = 2, REGRESSED)},
    {"costs that wander by 5%: false alarms", false_alarm, 20, AT_MOST, 3,
     MODEL(2e4, .wander = 0.05)},
    {"varying periods: false alarms", false_alarm, 5, AT_MOST, 2, MODEL(2000, .period_noise = 0.5)},
    {"unknown sample counts: false alarms", false_alarm, 5, AT_MOST, 2,
     MODEL(1000, .uncounted = true)},
    {"unknown sample counts: a doubling is found", right_verdict, 5, AT_LEAST, 90,
     MODEL(2000, .uncounted = true, .target = 2, REGRESSED)},
    {"15 functions all double: found", right_verdict, 5, AT_LEAST, 90,
     MODEL(2e4, .function_noise = 0.03, .others = 2, REGRESSED)},
    {"heap: false alarms", false_alarm, 10, AT_MOST, 2, MODEL(HEAP)},
    {"heap: a leak is found", right_verdict, 10, AT_LEAST, 90, MODEL(HEAP, .leak = 2, REGRESSED)},
    {"equal work: false alarms", false_alarm, 10, AT_MOST, 2, MODEL(2000, .equal_work = true)},
    {"equal work: everything 10% slower is found", right_verdict, 10, AT_LEAST, 95,
     MODEL(2000, .equal_work = true, .everything = 1.1, REGRESSED)},
    {"unchanged runs with 3% noise pass", passes, 5, AT_LEAST, 90,
     MODEL(2e4, .function_noise = 0.03)},
    {"everything 12% slower passes", passes, 3, AT_MOST, 5, MODEL(2000, .everything = 1.12)},
    {"everything 12% slower passes", passes, 5, AT_MOST, 5, MODEL(2000, .everything = 1.12)},
    {"a function doubles half way: no pass, and no other is named", second_or_none, 20, AT_LEAST,
     95, MODEL(2500, .function_noise = 0.03, .second = 2, .half_way = true)},
    {"changes, steady: false steps", false_step, 60, AT_MOST, 2,
     MODEL(1e4, .function_noise = 0.05)},
    {"changes, spikes: false steps", false_step, 120, AT_MOST, 2,
     MODEL(1e4, .spike_chance = 0.1, .burst = 10)},
    {"changes, wandering costs: false steps", false_step, 120, AT_MOST, 3,
     MODEL(1e4, .wander = 0.05)},
    {"changes, a day's traffic: false steps", false_step, 96, AT_MOST, 2,
     MODEL(2e5, .daily = 0.7, .interval = 15 * PDB_MINUTE)},
    {"changes, three days' traffic: false steps", false_step, 72, AT_MOST, 2,
     MODEL(2e5, .daily = 0.7, .interval = PDB_HOUR)},
    {"changes: +50% is found, alone", step_found, 60, AT_LEAST, 95,
     MODEL(1e4, .function_noise = 0.05, .target = 1.5)},
    {"changes: 8 times as much is found, alone", step_found, 60, AT_LEAST, 95,
     MODEL(1e4, .target = 8)},
    {"changes: a roll-out over 8 runs is found", step_found, 60, AT_LEAST, 90,
     MODEL(1e4, .target = 2, .roll_out = 8)},
    {"changes: +50% in a day's traffic is found", step_found, 96, AT_LEAST, 90,
     MODEL(2e5, .daily = 0.7, .interval = 15 * PDB_MINUTE, .target = 1.5)},
    {0},
};
