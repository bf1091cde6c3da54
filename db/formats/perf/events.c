#include "db/formats/perf/events.h"

struct pdb_perf_period {
    int64_t value;
    size_t samples, runs;
};

void pdb_perf_events_comment(struct pdb_perf_events *events, struct pdb_str line)
{
    /* perf adds the dummy itself, and it has no samples. */
    events->declared +=
        pdb_str_starts(line, "# event : name = ") && !pdb_str_contains(line, "name = dummy");
}

void pdb_perf_events_sample(struct pdb_arena *arena, struct pdb_perf_events *events, int64_t period)
{
    enum { MOST_PERIODS = 4096 };
    uint32_t index = pdb_map_get(&events->by_period, (uint64_t)period);
    if (index == PDB_NONE && events->periods.count < MOST_PERIODS) {
        index = (uint32_t)events->periods.count;
        *pdb_map_slot(arena, &events->by_period, (uint64_t)period) = index;
        PDB_PUSH(arena, events->periods, (struct pdb_perf_period){period});
    }
    if (index != PDB_NONE) {
        events->periods.at[index].samples++;
        events->periods.at[index].runs += period != events->last_period;
    }
    events->samples++;
    events->last_period = period;
}

/* An event's period is fixed, or else drifts as the kernel adjusts it. A long one that many samples
 * share, and that resumes after others, is fixed: so those others are another event's. */
static bool has_fixed_period_among_others(const struct pdb_perf_events *events)
{
    enum { LONG_PERIOD = 10000, MANY = 16, LEAST_SHARE = 10, LEAST_RUNS = 3 };
    for (size_t i = 0; i < events->periods.count; i++) {
        struct pdb_perf_period period = events->periods.at[i];
        if (period.value >= LONG_PERIOD && period.runs >= LEAST_RUNS &&
            period.samples >= PDB_MAX(MANY, events->samples / LEAST_SHARE))
            return true;
    }
    return false;
}

enum pdb_status pdb_perf_events_judge(const struct pdb_perf_events *events,
                                      struct pdb_builder *builder, struct pdb_error *err)
{
    if (events->declared > 1 || (!events->declared && has_fixed_period_among_others(events)))
        return pdb_fail(err, PDB_BAD_INPUT,
                        "its %s several events, but its samples do not say which each is of; print "
                        "it again with perf script -F +event",
                        events->declared ? "header lists" : "periods show");
    if (!events->declared && events->periods.count > 1)
        pdb_builder_note(builder, "it names no event, so if several were recorded they are added "
                                  "together; perf script -F +event keeps them apart");
    return PDB_OK;
}
