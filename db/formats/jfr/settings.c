#include "db/formats/jfr/settings.h"

#include "db/model/types.h"
#include "db/text/number.h"
#include "db/text/scan.h"

/* The JDK writes "20 ms", and async-profiler a number of nanoseconds. Anything else gives 0. */
static int64_t parse_period(struct pdb_str text)
{
    enum { LONGEST = 32 };
    int64_t count, period;
    if (text.len > LONGEST || !pdb_parse_digits(pdb_take_digits(&text), &count))
        return 0;
    struct pdb_str unit = pdb_str_trim(text);
    int64_t scale = unit.len ? pdb_unit_nanoseconds(unit) : 1;
    return __builtin_mul_overflow(count, scale, &period) ? 0 : period;
}

static void apply(const struct pdb_jfr_chunk *chunk, struct pdb_jfr_record setting,
                  struct pdb_jfr_settings *settings)
{
    struct pdb_str name = pdb_jfr_text(chunk, setting, "name");
    struct pdb_str value = pdb_jfr_text(chunk, setting, "value");
    uint32_t subject = pdb_map_get(&chunk->type_by_id, (uint64_t)pdb_jfr_number(setting, "id"));
    enum pdb_jfr_source source =
        subject == PDB_NONE ? PDB_JFR_SOURCES : pdb_jfr_source_of(chunk->types.at[subject].name);
    if (pdb_str_is(name, "event")) {
        settings->event = value;
    } else if (pdb_str_is(name, "wall")) {
        settings->wall_apart = true;
        settings->wall_period = parse_period(value);
    } else if (pdb_str_is(name, "live")) {
        settings->enabled[PDB_JFR_LIVE] |= pdb_str_is(value, "true");
    } else if (source != PDB_JFR_SOURCES && pdb_str_is(name, "enabled")) {
        settings->enabled[source] |= pdb_str_is(value, "true");
    } else if (source == PDB_JFR_EXECUTION &&
               (pdb_str_is(name, "period") || pdb_str_is(name, "interval"))) {
        settings->execution_period = parse_period(value);
    }
}

/* With a hardware counter or a method as the event, the interval is a count of those. */
static bool is_timer(struct pdb_str event)
{
    static const char *const timers[] = {"",       "cpu",    "cpu-clock", "task-clock",
                                         "itimer", "ctimer", "wall"};
    for (size_t i = 0; i < PDB_COUNT(timers); i++)
        if (pdb_str_is(event, timers[i]))
            return true;
    return false;
}

bool pdb_jfr_read_settings(const struct pdb_jfr_chunk *chunk, struct pdb_jfr_settings *settings)
{
    struct pdb_jfr_settings found = {0};
    bool any = false;
    for (struct pdb_jfr_event event = {0}; pdb_jfr_next(chunk, &event);) {
        const struct pdb_jfr_type *type =
            event.type == PDB_NONE ? NULL : &chunk->types.at[event.type];
        if (!type || !pdb_str_is(type->name, "jdk.ActiveSetting"))
            continue;
        struct pdb_jfr_value values[PDB_JFR_MAX_FIELDS];
        apply(chunk, pdb_jfr_read_record(chunk, &event.body, type, values), &found);
        any = true;
    }
    found.counts_events = !is_timer(found.event);
    if (found.counts_events)
        found.execution_period = 0;
    found.wall_only = pdb_str_is(found.event, "wall");
    found.wall_apart &= !found.wall_only;
    found.enabled[PDB_JFR_WALL] |= found.wall_only || found.wall_apart;
    if (found.wall_only && !found.wall_period)
        found.wall_period = found.execution_period;
    if (any)
        *settings = found;
    return any;
}
