/* tests/support/model.h: a deliberately naive second engine, to compare the real one with.
 *
 * It keeps plain lists of samples, walks every stack for every statement, and shares nothing with
 * the engine: not the store, the parser, the syntax tree or the regex library. */
#ifndef PDB_TESTS_MODEL_H
#define PDB_TESTS_MODEL_H

#include "db/store/store.h"
#include "query/result/result.h"
#include "tests/support/unit.h"

enum { MODEL_DEPTH = 7, MODEL_SAMPLES = 14, MODEL_PROFILES = 24, MODEL_LIST = 6 };

/* 2026-01-01T00:00Z. The profiles fall in the two days after it. */
#define MODEL_START (INT64_C(1767225600) * PDB_SECOND)
#define MODEL_NOW (MODEL_START + 50 * PDB_HOUR)

#define PICK(seed, array) ((array)[random_below(seed, PDB_COUNT(array))])
#define ONE_IN(seed, n) (random_below(seed, n) == 0)
#define TEXT(...) (pdb_format(arena, __VA_ARGS__).ptr)

static inline bool same(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

/* ---- The data ---- */

struct model_frame {
    const char *raw, *clean, *file, *module;
    int start_line, line; /* a function starts on a multiple of 10, and has under 10 lines */
};

struct model_labels {
    const char *names[MODEL_LIST], *values[MODEL_LIST];
    size_t count;
};

struct model_sample {
    struct model_frame frames[MODEL_DEPTH];
    size_t depth;
    struct model_labels labels;
    double values[2];
};

struct model_type {
    const char *family, *name, *unit;
    bool gauge;
};

struct model_profile {
    const struct model_type *types; /* two */
    bool fractional;
    struct model_labels labels;
    const char *id, *build_id;
    int64_t time, duration;
    struct model_sample samples[MODEL_SAMPLES];
    size_t count;
};

struct model_world {
    struct model_profile profiles[MODEL_PROFILES];
    size_t count;
    const char *folder;
    bool negatives;
};

/* Makes up profiles, and writes them to `store`, and as pprof files to `folder`. */
struct model_world *model_world(uint64_t *seed, struct pdb_store *store, const char *folder);
/* "" if it is missing. */
const char *model_label(const struct model_labels *labels, const char *name);

/* ---- A statement ---- */

struct model_matcher {
    const char *label, *op, *value;
    bool bare;             /* written without quotes */
    double number;         /* what a bare bound, or a time, stands for */
    const char *parameter; /* if set, the text has $PARAMETER, which is bound to `value` */
};

struct model_selector {
    const char *type; /* NULL for every type */
    struct model_matcher matchers[MODEL_LIST];
    size_t count;
    bool ranged;
    int64_t from, to;
    const bool *chosen; /* by profile, for `sample`; NULL for all */
};

struct model_stage {
    const char *name, *pattern, *replacement;
};

struct model_query {
    const char *source, *settings, *view_text; /* with `only`, the script */
    size_t sides;
    struct model_selector selectors[2];
    struct model_stage stages[MODEL_LIST];
    size_t stage_count;
    bool raw_names;
    const char *frames, *scale;
    const char *each, *only; /* or NULL */
    size_t sample;

    const char *view, *pattern;
    const char *labels[2];
    size_t label_count, limit;
    bool by_total;
    int64_t step;
};

struct model_query model_query(uint64_t *seed, const struct model_world *world);

/* ---- Answers ---- */

/* A sample that a selector picked. Its frames' `clean` is the name in force. */
struct model_pick {
    const struct model_profile *profile;
    struct model_sample sample;
    double value;
    bool dropped; /* by a stack stage */
};

struct model_set {
    PDB_VEC(const struct model_profile *) profiles;
    PDB_VEC(struct model_pick) picks;
    double divisor; /* the number of profiles for a gauge, else 1 */
    double total;
    bool gauge;
};

struct model_set model_select(const struct model_world *world,
                              const struct model_selector *selector);
/* The profile's label if it has one, else the sample's. `sample` may be NULL. */
const char *model_value(const struct model_profile *profile, const struct model_sample *sample,
                        const char *label);
/* Searches with a POSIX regex. With a `replacement`, gives the text with the match replaced, or
 * else the text itself; NULL if nothing matches. */
const char *model_search(const char *pattern, const char *text, const char *replacement);

void model_apply_stages(const struct model_query *query, struct model_set *set);
const char *model_frame_name(const struct model_query *query, const struct model_frame *frame);
bool model_frame_matches(const struct model_query *query, const struct model_frame *frame,
                         const char *pattern);

/* One number of an answer. `row` is the row's text fields, joined by '/'; in a tree, its path. */
struct model_figure {
    const char *row, *field;
    double value;
};

struct model_answer {
    struct model_figure *at;
    size_t count, capacity;
};

/* `sets` has one for each side, with the stages applied. `factor` scales the new side. */
struct model_answer model_answer(const struct model_query *query, const struct model_set *sets,
                                 double factor);
/* The figure, or 0. */
double model_figure(const struct model_answer *answer, const char *row, const char *field);
/* What the query's scale multiplies the new side by; NaN where that takes statistics. */
double model_factor(const struct model_query *query, const struct model_set *sets);

#endif
