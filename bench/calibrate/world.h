/* bench/calibrate/world.h: profiles made in memory, and put to query/stats as the engine does. */
#ifndef CALIBRATE_WORLD_H
#define CALIBRATE_WORLD_H

#include "bench/calibrate/dice.h"
#include "db/base/hash.h"
#include "query/stats/changes.h"
#include "query/stats/verdict/judge.h"

/* A stack, as in folded text, with its endpoint. */
struct path {
    struct pdb_str stack;
    uint32_t endpoint, node;
};

/* The paths that runs share. It grows as they are named. */
struct world {
    struct pdb_arena *arena;
    struct pdb_intern known, endpoints, functions;
    PDB_VEC(struct path) paths;
    struct pdb_tree tree;
    size_t paths_in_tree;
};

struct world *world_new(struct pdb_arena *arena);
uint32_t world_path(struct world *world, struct pdb_str stack, struct pdb_str endpoint);

struct entry {
    uint32_t path;
    int64_t value;
};

/* One profile. */
struct run {
    PDB_VEC(struct entry) entries;
    double events; /* 0 if unknown */
    int64_t time;
    struct pdb_labels labels;
};

struct runs {
    struct run *at;
    size_t count, capacity;
};

/* Adds samples, each of which is one event. */
void run_count(struct pdb_arena *arena, struct run *run, uint32_t path, int64_t count);

/* Counts a file's samples, under the names that results show. */
struct run run_read(struct world *world, const char *path);
/* A copy of the runs, in random order. */
struct run *runs_shuffled(struct pdb_arena *arena, struct dice *dice, struct runs pool);

/* One comparison: what to compare, and then how it came out. */
struct trial {
    struct pdb_arena *arena;
    struct dice *dice;
    struct world *world;
    struct runs sides[PDB_SIDES];
    struct pdb_settings settings;
    bool gauge;

    struct pdb_trust trust;
    struct pdb_change *functions;
    struct pdb_history history;
};

void trial_judge(struct trial *trial);
/* Looks for steps in the baseline's runs. */
struct pdb_events trial_steps(struct trial *trial, enum pdb_wanted wanted);

const struct pdb_change *change_of(const struct trial *trial, const char *function);
/* How many functions grew, shrank, came or went. */
size_t changed_count(const struct trial *trial);
enum pdb_check_status status_of(const struct trial *trial, const char *check);

/* Ends the program if the call failed. */
void must(enum pdb_status status, const struct pdb_error *err);

#endif
