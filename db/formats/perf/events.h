/* db/formats/perf/events.h: whether text that was printed with `-F -event` holds several events,
 * which nothing in it then tells apart. Start zeroed. */
#ifndef PDB_FORMATS_PERF_EVENTS_H
#define PDB_FORMATS_PERF_EVENTS_H

#include "db/formats/common/builder.h"

struct pdb_perf_events {
    size_t declared, samples;
    int64_t last_period;
    struct pdb_map by_period;
    PDB_VEC(struct pdb_perf_period) periods;
};

/* `perf script --header` lists the events. */
void pdb_perf_events_comment(struct pdb_perf_events *events, struct pdb_str line);
void pdb_perf_events_sample(struct pdb_arena *arena, struct pdb_perf_events *events,
                            int64_t period);
/* Fails if there are several, and adds a note if there could be. */
enum pdb_status pdb_perf_events_judge(const struct pdb_perf_events *events,
                                      struct pdb_builder *builder, struct pdb_error *err);

#endif
