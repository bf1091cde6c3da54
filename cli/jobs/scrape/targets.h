/* cli/jobs/scrape/targets.h: the processes to scrape, as flags and discovery files name them. */
#ifndef CLI_JOBS_SCRAPE_TARGETS_H
#define CLI_JOBS_SCRAPE_TARGETS_H

#include "db/model/labels.h"

struct scrape_target {
    struct pdb_str url;       /* of what lies above /debug/pprof/; a C string */
    struct pdb_labels labels; /* with `service` and `instance` */
};

struct scrape_targets {
    struct scrape_target *at;
    size_t count, capacity;
};

/* Appends HOST:PORT or a URL. */
enum pdb_status scrape_add_target(struct pdb_arena *arena, const char *text,
                                  struct scrape_targets *out, struct pdb_error *err);
/* Appends those in Prometheus's file discovery, in JSON. They borrow from `text`. */
enum pdb_status scrape_add_discovered(struct pdb_arena *arena, struct pdb_str text,
                                      struct scrape_targets *out, struct pdb_error *err);

/* A copy in order of service and instance, with each process once. Processes that share those two
 * labels get their URL as the label `target`, or one's counters would be taken from the other's. */
struct scrape_targets scrape_distinct_targets(struct pdb_arena *arena,
                                              const struct scrape_targets *all);
/* The order of that copy. */
int scrape_compare_targets(const struct scrape_target *a, const struct scrape_target *b);

#endif
