/* query/select/match.h: one matcher against one value, and the labels that every profile has built
 * in. */
#ifndef PDB_QUERY_SELECT_MATCH_H
#define PDB_QUERY_SELECT_MATCH_H

#include "db/store/bucket.h"
#include "db/text/regex.h"
#include "grammar/ast.h"

/* What a label's value depends on. */
enum pdb_reach {
    PDB_REACH_STORED, /* an ordinary label, on the profile or its samples */
    PDB_REACH_TYPE,   /* event_type, and Pyroscope's __name__ and the like */
    PDB_REACH_BUILDS,
    PDB_REACH_ID,
    PDB_REACH_TIME,
};

enum pdb_reach pdb_label_reach(struct pdb_str label);
struct pdb_str pdb_type_label(struct pdb_arena *arena, const struct pdb_type *type,
                              struct pdb_str label);
/* The bucket's labels, with whichever of `names` are built in. For `id` and `timestamp` it must
 * hold one profile. */
struct pdb_labels pdb_bucket_labels(struct pdb_arena *arena, const struct pdb_bucket *bucket,
                                    size_t type, const struct pdb_strs *names);
/* Whether one of them is `id` or `timestamp`. */
bool pdb_tell_profiles_apart(const struct pdb_strs *names);

/* For one thread at a time. */
struct pdb_test {
    const struct pdb_matcher *matcher;
    enum pdb_reach reach;
    struct pdb_regex *regex;
};

enum pdb_status pdb_test_compile(struct pdb_arena *arena, const struct pdb_matcher *matcher,
                                 struct pdb_test *out, struct pdb_error *err);
/* A value may hold several (PDB_VALUE_SEPARATOR): one must fit, or none if it is negated. */
enum pdb_status pdb_test_value(const struct pdb_test *test, struct pdb_str value, bool *passed,
                               struct pdb_error *err);
bool pdb_test_time(const struct pdb_test *test, int64_t time);

#endif
