/* bench/fleet/fleet.h: a synthetic fleet of Go services, and the files that profiling it gives.
 * Everything is seeded: the same plan gives the same bytes, on any number of threads. */
#ifndef FLEET_FLEET_H
#define FLEET_FLEET_H

#include <stdio.h>

#include "bench/calibrate/dice.h"
#include "db/base/str.h"

enum {
    FUNCTIONS = 6000,
    FUNCTIONS_PER_FILE = 40,
    FILES = FUNCTIONS / FUNCTIONS_PER_FILE,
    ENDPOINTS = 6,
    DEEPEST = 61,      /* the root is at 0 */
    TRUNK = 9,         /* the frames that every stack starts with */
    TICKS = 3000,      /* in a profile, on average, before the regression */
    PERIOD = 10000000, /* nanoseconds of CPU in a tick */
};

struct plan {
    const char *folder;
    size_t pods, minutes;
    size_t paths;        /* in each service's call tree */
    size_t services;     /* the pods are dealt out among them */
    size_t every;        /* minutes from one profile to the next */
    size_t deploy_every; /* minutes; 0 for never */
    size_t pod_life;     /* minutes; 0 for ever */
    int64_t start;       /* of the first minute */
    bool span_ids, csv, steady;
};

/* program.c */

struct call {
    uint32_t parent; /* an earlier call, or PDB_NONE */
    uint16_t function;
    uint8_t depth, endpoint;
};

/* The calls' self costs, laid end to end. */
struct costs {
    double *up_to;            /* where each call's stretch ends */
    uint32_t *first_in_slice; /* the whole in as many equal slices as calls: spares a search */
    double total;
};

/* One service. A call stands for the stack that ends in it. */
struct program {
    size_t count;
    struct call *calls;
    struct costs costs[2]; /* before the regression, and after */
    uint16_t regressing;   /* the function that costs half as much again after it */
    struct pdb_str names[FUNCTIONS], files[FILES];
};

struct program *program_grow(struct pdb_arena *arena, size_t paths, size_t service);
/* The call that a tick lands in. */
uint32_t program_draw(const struct program *program, bool regressed, struct dice *dice);

/* capture.c */

struct sample {
    uint32_t call, ticks;
    uint64_t span_id; /* 0 for none */
};

/* One minute of one pod. */
struct capture {
    const struct program *program;
    size_t minute, pod, service, deploy;
    int64_t start; /* the plan's */
    bool regressed;
    size_t ticks;
    PDB_VEC(struct sample) samples;
};

/* `slot` is below plan->pods; the pods that replace each other share one. */
struct capture capture_take(struct pdb_arena *arena, const struct plan *plan,
                            struct program *const *programs, size_t minute, size_t slot);

/* pprof.c */

/* Not compressed. */
void pprof_add(struct pdb_buf *out, const struct capture *capture);

/* csv.c */

void csv_add_samples(struct pdb_buf *out, const struct plan *plan, const struct capture *capture);
void csv_add_stacks(struct pdb_buf *out, const struct program *program, size_t service);

/* perf.c */

/* Whole samples as `perf script` prints them, until there are `bytes` or more. */
void perf_print(FILE *out, const struct program *program, size_t bytes);

/* folder.c */

enum pdb_status folder_write(struct pdb_arena *arena, const struct plan *plan,
                             struct pdb_error *err);

#endif
