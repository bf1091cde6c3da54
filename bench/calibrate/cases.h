/* bench/calibrate/cases.h: the situations that the statistics are scored on. */
#ifndef CALIBRATE_CASES_H
#define CALIBRATE_CASES_H

#include "bench/calibrate/world.h"

enum bound { AT_MOST, AT_LEAST };

struct test_case {
    const char *name;
    /* Sets up a trial, runs it, and scores it from 0 to 1. */
    double (*score)(struct trial *trial, const struct test_case *test);
    size_t runs; /* on each side */
    enum bound bound;
    double percent; /* for the mean score */
    const void *details;
};

/* Each ends with a row that has no name. */
extern const struct test_case shop_cases[], program_cases[], held_out_cases[], model_cases[],
    week_cases[];

/* Reads the shop's profiles from `folder`, for every later shop case. */
void shop_load(struct pdb_arena *arena, const char *folder);

/* Likewise for the recorded programs. False if the folder is not there. */
bool programs_load(struct pdb_arena *arena, const char *folder);
bool held_out_load(struct pdb_arena *arena, const char *folder);

/* A verdict that says the code changed, or that the sides mismatch. */
bool is_alarm(const struct trial *trial);
/* A verdict on which `check` exits 0. */
bool is_pass(const struct trial *trial);

#endif
