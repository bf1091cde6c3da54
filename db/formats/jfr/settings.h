/* db/formats/jfr/settings.h: how a recording was sampled, from its jdk.ActiveSetting events. */
#ifndef PDB_FORMATS_JFR_SETTINGS_H
#define PDB_FORMATS_JFR_SETTINGS_H

#include "db/formats/jfr/chunk.h"
#include "db/formats/jfr/events.h"

/* Periods are in nanoseconds, and 0 if the recording does not give them. */
struct pdb_jfr_settings {
    struct pdb_str event; /* async-profiler's: cpu, wall, cache-misses, ...; empty from the JDK */
    bool counts_events;   /* execution samples are taken every so many of `event`, not by a timer */
    bool wall_only;       /* event=wall */
    bool wall_apart;      /* wall=INTERVAL, beside the event if there is one */
    int64_t execution_period, wall_period;
    bool enabled[PDB_JFR_SOURCES]; /* at any time in the chunk */
};

/* False, leaving `settings` alone, if the chunk has none. `event` points into the chunk. */
bool pdb_jfr_read_settings(const struct pdb_jfr_chunk *chunk, struct pdb_jfr_settings *settings);

#endif
