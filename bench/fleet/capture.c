/* What the profiler of one pod sees in one minute. */
#include "bench/fleet/fleet.h"
#include "db/base/hash.h"

#define LOAD_SPREAD 0.03

/* The slots change pods at different times, as in a rolling restart. */
static size_t pod_in(const struct plan *plan, size_t minute, size_t slot)
{
    if (!plan->pod_life)
        return slot;
    size_t head_start = slot * plan->pod_life / plan->pods;
    return slot + (minute + head_start) / plan->pod_life * plan->pods;
}

static size_t count_ticks(const struct program *program, bool regressed, struct dice *dice)
{
    double cost = program->costs[regressed].total / program->costs[0].total;
    return (size_t)(TICKS * cost * (1 + LOAD_SPREAD * (2 * uniform(dice) - 1)));
}

struct capture capture_take(struct pdb_arena *arena, const struct plan *plan,
                            struct program *const *programs, size_t minute, size_t slot)
{
    uint64_t seed = pdb_mix(((uint64_t)minute << 32 | slot) + 1);
    struct dice dice = {seed};
    struct capture capture = {
        .program = programs[slot % plan->services],
        .minute = minute,
        .pod = pod_in(plan, minute, slot),
        .service = slot % plan->services,
        .deploy = plan->deploy_every ? minute / plan->deploy_every : 0,
        .start = plan->start,
        .regressed = !plan->steady && minute >= plan->minutes / 2,
    };
    capture.ticks = count_ticks(capture.program, capture.regressed, &dice);

    struct pdb_map sample_of_call = {0};
    pdb_map_reserve(arena, &sample_of_call, capture.ticks);
    for (size_t tick = 0; tick < capture.ticks; tick++) {
        uint32_t call = program_draw(capture.program, capture.regressed, &dice);
        uint32_t *sample = pdb_map_slot(arena, &sample_of_call, call);
        if (*sample == PDB_NONE) {
            uint64_t span_id = plan->span_ids ? pdb_mix(seed + tick) | 1 : 0;
            *sample = (uint32_t)capture.samples.count;
            PDB_PUSH(arena, capture.samples, (struct sample){call, 0, span_id});
        }
        capture.samples.at[*sample].ticks++;
    }
    return capture;
}
