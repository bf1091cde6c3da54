/* grammar/ast.h: a statement, ready to run. `let` names, parameters, offsets, auto-select and
 * relative times are already resolved. Zeroed fields are the defaults, so callers can build one. */
#ifndef PDB_GRAMMAR_AST_H
#define PDB_GRAMMAR_AST_H

#include "db/base/clock.h"

/* A part of the query's text, for errors. A length of 0 means that there is none. */
struct pdb_span {
    size_t offset, length;
};

enum pdb_match_op {
    PDB_MATCH_ANY,   /* the value fits one of `patterns` */
    PDB_MATCH_REGEX, /* the whole value fits `text` */
    PDB_MATCH_LESS,
    PDB_MATCH_LESS_EQUAL,
    PDB_MATCH_GREATER,
    PDB_MATCH_GREATER_EQUAL,
};

/* One item of a list. Presence (a="*") is the glob "?*", and absence (a="-") the empty literal. */
struct pdb_pattern {
    struct pdb_str text;
    bool glob; /* * and ? are wild, and a backslash makes the next character plain */
};

struct pdb_matcher {
    struct pdb_str label; /* `service_name` has become `service` */
    enum pdb_match_op op;
    bool negated; /* ANY and REGEX only */
    PDB_VEC(struct pdb_pattern) patterns;
    struct pdb_str text; /* the regex, or the bound of an ordering */
    bool numeric;        /* the bound was a bare number or duration: compare with `number` */
    double number;
    /* On `timestamp`, only these count: the times listed for ANY, or the one bound. */
    PDB_VEC(int64_t) times;
    struct pdb_span span;
    size_t newest; /* 1 for a bare @latest and 2 for @previous, which `patterns` spells; else 0 */
};

struct pdb_selector {
    struct pdb_str type; /* "cpu" or "mutex:delay"; empty for the default */
    struct pdb_str path; /* a file, folder or pipe to read in place of the database */
    PDB_VEC(struct pdb_matcher) matchers;
    bool ranged;
    int64_t from, to; /* half-open */
    struct pdb_span span;
};

/* Makes the selector ask for this value too, and leaves any copy of the selector alone. */
struct pdb_matcher *pdb_require_label(struct pdb_arena *arena, struct pdb_selector *selector,
                                      struct pdb_str label, struct pdb_str value);

enum pdb_stage_kind {
    PDB_STAGE_FOCUS,
    PDB_STAGE_IGNORE,
    PDB_STAGE_HIDE,
    PDB_STAGE_ROOT,
    PDB_STAGE_INVERT,
    PDB_STAGE_RENAME,
};

struct pdb_stage {
    enum pdb_stage_kind kind;
    struct pdb_str pattern, replacement;
    struct pdb_span span;
};

enum pdb_frames { PDB_FRAMES_FUNCTION, PDB_FRAMES_LINE, PDB_FRAMES_FILE, PDB_FRAMES_MODULE };
enum pdb_only { PDB_ONLY_ALL, PDB_ONLY_GREW, PDB_ONLY_SHRANK, PDB_ONLY_CHANGED };

enum pdb_scale {
    PDB_SCALE_AUTO,
    PDB_SCALE_SHARE,
    PDB_SCALE_ABSOLUTE,
    PDB_SCALE_PER_SECOND,
    PDB_SCALE_PER_PROFILE,
    PDB_SCALE_PER_LABEL,
    PDB_SCALE_NUMBER,
};

#define PDB_DEFAULT_FLOOR_PERCENT 0.5

struct pdb_settings {
    bool raw_names;
    enum pdb_frames frames;
    size_t sample; /* 0: every profile */
    struct pdb_str each;
    enum pdb_only only;
    enum pdb_scale scale;
    struct pdb_str scale_label;
    double scale_number;
    struct pdb_str within;
    bool has_floor;
    double floor_percent;
    bool has_detectable;
    double detectable_percent;
    bool force;
};

enum pdb_view_kind {
    PDB_VIEW_DEFAULT, /* top, or tree for a format that draws one */
    PDB_VIEW_TOP,
    PDB_VIEW_TREE,
    PDB_VIEW_CALLERS,
    PDB_VIEW_CALLEES,
    PDB_VIEW_LINES,
    PDB_VIEW_SUM,
    PDB_VIEW_SERIES,
    PDB_VIEW_CHANGES,
    PDB_VIEW_PROFILES,
    PDB_VIEW_TYPES,
    PDB_VIEW_LABELS,
    PDB_VIEW_VALUES,
    PDB_VIEW_UNNAMED,
    PDB_VIEW_REGRESSIONS,
    PDB_VIEW_SOURCE,
    PDB_VIEW_COMMITS,
};

struct pdb_view {
    enum pdb_view_kind kind;
    size_t limit;           /* N; 0 for the view's default */
    bool by_total;          /* top */
    struct pdb_str pattern; /* callers, callees, lines, source, commits */
    struct pdb_strs labels; /* sum by, series by, values */
    int64_t step;           /* series; 0 lets the engine choose */
    struct pdb_span span;
};

static inline bool pdb_view_finds_steps(enum pdb_view_kind view)
{
    return view == PDB_VIEW_CHANGES || view == PDB_VIEW_REGRESSIONS;
}

/* For these the engine gives evidence, from which cli/source/ makes the rows. */
static inline bool pdb_view_needs_git(enum pdb_view_kind view)
{
    return view == PDB_VIEW_SOURCE || view == PDB_VIEW_COMMITS;
}

enum pdb_side_index { PDB_BASELINE, PDB_NEW, PDB_SIDES };

struct pdb_statement {
    bool diff;
    struct pdb_selector sides[PDB_SIDES]; /* one set is sides[0] */
    PDB_VEC(struct pdb_stage) stages;
    struct pdb_settings settings;
    struct pdb_view view;
    struct pdb_str redirect; /* the file after `>`, which the engine never opens */
    struct pdb_span span;
};

#endif
