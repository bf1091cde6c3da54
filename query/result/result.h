/* query/result/result.h: the answer to a statement: a header and flat rows, held by column.
 * It lives in the arena given to the engine, and holds nothing of the database. */
#ifndef PDB_QUERY_RESULT_RESULT_H
#define PDB_QUERY_RESULT_RESULT_H

#include "db/model/profile.h"
#include "grammar/ast.h"

/* What the result is for. It picks the default view, and how far `tree` trims without an N. */
enum pdb_shape {
    PDB_SHAPE_DATA,    /* top; 16,384 nodes */
    PDB_SHAPE_TEXT,    /* top; a screenful or two of nodes */
    PDB_SHAPE_PICTURE, /* tree; 16,384 nodes */
    PDB_SHAPE_PAGE,    /* as PICTURE, with every function in `table` */
    PDB_SHAPE_STACKS,  /* tree; all nodes, untested */
    PDB_SHAPE_RAW,     /* as STACKS, with stored names, lines and inlining in `frames` */
};

/* What a field's cells mean, which tells a renderer how to show them to people. */
enum pdb_field_kind {
    PDB_FIELD_TEXT,     /* .text; NULL is null */
    PDB_FIELD_LABELS,   /* .labels */
    PDB_FIELD_FLAG,     /* .integer, 0 or 1 */
    PDB_FIELD_TIME,     /* .integer, nanoseconds since 1970 */
    PDB_FIELD_DURATION, /* .integer, nanoseconds */
    PDB_FIELD_NUMBER,   /* .integer: a count, an id, a line */
    PDB_FIELD_AMOUNT,   /* in the result's unit: .real if the field is `real`, else .integer */
    PDB_FIELD_RATE,     /* .real, in the result's unit per second */
    PDB_FIELD_PERCENT,  /* .real, 0 to 100, or points */
    PDB_FIELD_RATIO,    /* .real: `relative` (0.066 is +6.6%), `q` */
};

/* A null .integer. A null .real is NaN. */
#define PDB_NULL_INTEGER INT64_MIN

union pdb_cell {
    int64_t integer;
    double real;
    const struct pdb_str *text;
    const struct pdb_labels *labels;
};

struct pdb_field {
    struct pdb_str name; /* unique in its result */
    enum pdb_field_kind kind;
    bool real;     /* the cells are .real */
    bool is_label; /* named after a label, by `each`, `sum by` or `series by` */
    union pdb_cell *cells;
};

/* A sum is exact, unless it is a mean or has a fraction. */
struct pdb_amount {
    bool real;
    union pdb_cell value;
};

/* The labels that say which code ran: the service, then those that may name a revision. */
enum { PDB_ORIGIN_SERVICE, PDB_ORIGIN_FIRST_REVISION, PDB_ORIGIN_LABELS = 5 };
extern const char *const pdb_origin_labels[PDB_ORIGIN_LABELS];

/* The values of each in a set, the commonest first. An empty one stands for profiles with none. */
struct pdb_origins {
    struct pdb_strs values[PDB_ORIGIN_LABELS];
};

struct pdb_set {
    struct pdb_str selector;
    int64_t from, to; /* the selector's range, else the span of its profiles; or PDB_NO_TIME */
    size_t profiles;
    bool has_total; /* false for a listing of mixed types */
    struct pdb_amount total;
    struct pdb_origins *origins; /* only for a view that needs git */
};

enum pdb_verdict {
    PDB_VERDICT_NONE, /* not a diff, or a listing */
    PDB_VERDICT_UNCHANGED,
    PDB_VERDICT_MIXED,
    PDB_VERDICT_IMPROVED,
    PDB_VERDICT_REGRESSED,
    PDB_VERDICT_INCONCLUSIVE,
    PDB_VERDICT_MISMATCH,
    PDB_VERDICT_COMPARISON,
};

enum pdb_check_status {
    PDB_CHECK_OK,
    PDB_CHECK_WARN,
    PDB_CHECK_FAIL,
    PDB_CHECK_WAIVED,
    PDB_CHECK_UNKNOWN,
};

struct pdb_check {
    const char *name;
    enum pdb_check_status status;
    struct pdb_str detail; /* sentences, with the figures */
    struct pdb_str fix;    /* a sentence on what to type or recapture; empty is null */
    struct pdb_str stage;  /* the stage that the fix names, such as "within endpoint"; or empty */
};

/* Whether a diff can be trusted. A NaN is null. */
struct pdb_trust {
    enum pdb_verdict verdict;
    struct pdb_str summary;  /* the verdict in sentences */
    struct pdb_str next;     /* the one thing to do, or empty; `summary` may end with it */
    struct pdb_str compared; /* how rows take the new side: "as recorded", "as scaled by 2, ..." */
    double detectable_percent, ruled_out_percent;
    struct pdb_str scale_mode; /* "auto", "share", "per requests", ... */
    double factor;
    struct pdb_str basis; /* of `overall`: "per profile", ... */
    double relative, low, high;
    struct pdb_str replicate_unit; /* "profile", "pair", "instance", "1h", "batch" */
    size_t replicates[PDB_SIDES];
    PDB_VEC(struct pdb_check) checks;
    struct pdb_str commit; /* that `summary` names, or empty; the client adds it */
};

/* No verdict, and null figures. */
struct pdb_trust pdb_no_trust(void);

/* The outcome for one value of `each`. */
struct pdb_part {
    struct pdb_str value;
    struct pdb_set sets[PDB_SIDES];
    struct pdb_trust trust;
};

/* One line of --explain. */
struct pdb_step {
    const char *name;
    int64_t elapsed;
    struct pdb_str detail;
};

/* Views have the fields that docs/results.md lists. In `tree`, the root has a null `parent`, rows
 * are in pre-order with siblings by name, and an `other` row comes last among its siblings. */
struct pdb_result {
    enum pdb_view_kind view; /* never DEFAULT */
    struct pdb_str statement;
    struct pdb_type type; /* the name is empty for a listing of mixed types, or of nothing */
    int64_t period;       /* 0 unless every profile has the same */
    bool diff;
    bool by_total; /* a diff's `delta`, and the columns that go with it, are of totals */
    bool refused;  /* the sides declare different workloads, so there are no rows */
    struct pdb_set sets[PDB_SIDES]; /* one set is sets[0] */
    struct pdb_trust trust;
    struct pdb_str each; /* the label, if there are parts */
    PDB_VEC(struct pdb_part) parts;
    int64_t step; /* series */

    size_t rows;
    size_t rows_cut; /* left out by N */
    PDB_VEC(struct pdb_field) fields;
    struct pdb_frame *frames; /* for PDB_SHAPE_RAW: one for each row */
    struct pdb_labels builds; /* likewise: by module, its build id if the profiles agree on one */
    struct pdb_result *table; /* for a tree in PDB_SHAPE_PAGE: `top`, untrimmed */

    struct pdb_strs warnings;
    PDB_VEC(struct pdb_step) steps;
};

/* The field, or NULL. Fields named after labels are passed over. */
const struct pdb_field *pdb_result_field(const struct pdb_result *result, const char *name);
/* Adds a field with `result->rows` null cells, and gives those. */
union pdb_cell *pdb_result_add_field(struct pdb_arena *arena, struct pdb_result *result,
                                     struct pdb_str name, enum pdb_field_kind kind, bool real);

bool pdb_cell_is_null(const struct pdb_field *field, size_t row);
/* A numeric cell; NaN if it is null. */
double pdb_cell_number(const struct pdb_field *field, size_t row);
double pdb_amount_number(struct pdb_amount amount);

/* As results spell them; NULL for PDB_VERDICT_NONE. */
const char *pdb_verdict_name(enum pdb_verdict verdict);
const char *pdb_check_status_name(enum pdb_check_status status);
/* As sentences say it: "not comparable" for a mismatch. */
const char *pdb_verdict_words(enum pdb_verdict verdict);
/* The size of a ratio that is too large to read as a percentage: "35x", "over 1,000x". NULL for a
 * smaller one. */
const char *pdb_multiple_text(struct pdb_arena *arena, double ratio);

/* In a regression's `detail`, this tells a creep from a step that has a moment. */
#define PDB_CREEP_WORDS " between the first day and the last"

#endif
