/* tests/store/model.h: a store as plain lists of samples, written from the comments in db/store/.
 * It shares only pdb_prepare() with the real ones, for ids, digests and series. */
#ifndef PDB_TESTS_STORE_MODEL_H
#define PDB_TESTS_STORE_MODEL_H

#include "db/open.h"
#include "tests/support/unit.h"

#define START (INT64_C(1767225600) * PDB_SECOND) /* 2026-01-01T00:00Z */

#define TEXT(...) pdb_format(arena, __VA_ARGS__)
#define PICK(seed, array) ((array)[random_below(seed, PDB_COUNT(array))])
#define ONE_IN(seed, n) (random_below(seed, n) == 0)

enum { MOST_TYPES = 4 };

struct sample {
    struct pdb_str stack; /* see put_frame() */
    struct pdb_labels labels;
    int64_t values[MOST_TYPES];
};

struct samples {
    struct sample *at;
    size_t count, capacity;
};

struct profile {
    struct pdb_profile file;
    struct pdb_origin origin;
    struct pdb_prepared prepared;
    struct pdb_str series;  /* see series_text() */
    struct samples written; /* merged */
    /* As it counts, which for a snapshot depends on the others: */
    struct samples samples;
    int64_t duration;
    bool base, continued;
    size_t bytes; /* the store's word for it */
};

struct profiles {
    struct profile **at;
    size_t count, capacity;
};

struct world {
    uint64_t seed;
    struct pdb_arena *holder; /* of the store */
    const char *name;
    struct pdb_store *store;
    struct profiles profiles; /* that it should hold, by time */
};

/* Figures by name, so that two answers can be compared whatever their order. Zeroed is empty. */
struct ledger {
    struct pdb_intern names;
    PDB_VEC(int64_t) figures;
};

/* ---- ledger.c ---- */

void enter(struct ledger *ledger, struct pdb_str name, int64_t figure);
/* A missing figure is 0. Gives the number of others. */
size_t assert_ledgers_equal(const char *what, const struct ledger *real,
                            const struct ledger *model);
void put_frame(struct pdb_buf *stack, const struct pdb_frame *frame);
const char *without_lines(const char *stack);
const char *labels_text(const struct pdb_labels *labels);
struct pdb_str series_text(const struct pdb_series *series);

/* ---- profiles.c ---- */

/* Types are a list that ends in one with no name. */
struct profile *new_profile(const struct pdb_type *types, int64_t time);
void set_label(struct pdb_labels *labels, const char *name, const char *value);
void add_sample(struct profile *profile, const struct pdb_frame *frames, size_t depth,
                struct pdb_labels labels, const int64_t *values);
/* Prepares it. It must not change afterwards. */
struct profile *finish(struct profile *profile);
struct profile *random_profile(uint64_t *seed);
/* The snapshots of a few processes, which now and then restart. */
void add_random_snapshots(uint64_t *seed, struct profiles *out);

/* ---- golden.c ---- */

enum { GOLDEN_PROFILES = 4 };

/* It is yet to be finished. */
struct profile *golden_profile(size_t index, const char **id);

/* ---- model.c ---- */

/* The profiles of a bucket, and its figures. */
struct model_bucket {
    struct pdb_bucket figures;
    struct profiles profiles;
    double size_slack; /* how far `size` may be off, where it is an estimate */
    bool tied;         /* one of them starts with a profile of another bucket */
};

struct model_buckets {
    struct model_bucket *at;
    size_t count, capacity;
};

struct model_pick {
    struct pdb_pick pick;
    const struct pdb_subset *subset;
    const struct profiles *profiles;
};

struct model_picks {
    struct model_pick *at;
    size_t count, capacity;
};

struct samples merged_samples(const struct pdb_profile *file);
/* False for a duplicate. */
bool model_write(struct world *world, struct profile *profile);
size_t model_remove(struct world *world, const struct pdb_subset *subset);
struct samples matching_samples(const struct pdb_subset *subset, const struct profile *profile);
bool is_idle(const struct pdb_subset *subset, const struct profile *profile);
/* Those of one stream, idle or not, by time. */
struct profiles profiles_of(const struct world *world, const struct pdb_subset *subset,
                            const struct pdb_stream *stream);
struct model_buckets model_buckets(const struct world *world, const struct pdb_subset *subset,
                                   const struct pdb_stream *stream, struct pdb_split split);
bool is_larger(const struct pdb_largest *a, const struct pdb_largest *b);

/* ---- world.c ---- */

/* With an empty store. A test that makes one ends with empty_the_store(). */
struct world new_world(uint64_t seed);
int empty_the_store(void **state);
/* Closes it first. */
void open_store(struct world *world, enum pdb_open_mode mode);
struct pdb_snapshot *begin(struct pdb_arena *holder, const struct world *world);
struct pdb_subset everything(const struct world *world);
struct pdb_buckets all_buckets(const struct world *world, int64_t width);
/* Some are there twice. */
struct profiles random_profiles(struct world *world, size_t count);
struct pdb_prepared **batch_of(struct profile *const *profiles, size_t count);
/* "Both" are the store and the model. */
void write_both(struct world *world, struct profile *const *profiles, size_t count);
void write_some(struct world *world, size_t count);
size_t remove_both(struct world *world, const struct pdb_subset *subset, bool in_parts);
void roll_up(const struct world *world, int64_t now);

/* ---- questions.c ---- */

struct pdb_subset whole_subset(struct pdb_snapshot *snapshot);
struct pdb_subset *random_subset(uint64_t *seed, struct pdb_snapshot *snapshot);
struct pdb_split random_split(uint64_t *seed);
struct pdb_hints random_hints(uint64_t *seed);
struct pdb_strs random_names(uint64_t *seed);

/* ---- check_listings.c and check_sums.c: each asks the store, and compares with the model ---- */

void learn_bytes(struct world *world, struct pdb_snapshot *snapshot);
void check_series(const struct world *world, struct pdb_snapshot *snapshot, struct pdb_hints hints);
/* Gives a pick for each bucket. */
struct model_picks check_buckets(const struct world *world, struct pdb_snapshot *snapshot,
                                 const struct pdb_subset *subset, struct pdb_split split);
/* Reads a page at a time, each in a snapshot of its own. `subset` may be NULL. */
void check_read(const struct world *world, const struct pdb_subset *subset, size_t page);

/* These give the number of figures that were not 0. */
size_t check_values(struct pdb_snapshot *snapshot, const struct model_picks *picks,
                    struct pdb_values values);
size_t check_totals(struct pdb_snapshot *snapshot, const struct model_picks *picks,
                    struct pdb_totals totals);
/* `lists` has `request.list_count` items. */
size_t check_sum(const struct world *world, struct pdb_snapshot *snapshot,
                 const struct model_picks *lists, struct pdb_sum_request request);

/* ---- examine.c: likewise ---- */

size_t ask_many(struct world *world, struct pdb_snapshot *snapshot);
/* The same in a snapshot of its own, and `read` too. */
size_t examine(struct world *world);

#endif
