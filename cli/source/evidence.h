/* cli/source/evidence.h: what the engine gives for `source` and `commits` (query/views/views.h),
 * as functions with a place in each side's revision. */
#ifndef CLI_SOURCE_EVIDENCE_H
#define CLI_SOURCE_EVIDENCE_H

#include "cli/source/locate.h"
#include "query/render/common/rows.h"

struct cli_revision {
    struct pdb_str name; /* for people */
    const char *commit;
};

/* The rows of one part of `each`, or all of them, and the code that they are of. */
struct cli_evidence {
    const struct pdb_result *result;
    size_t from, to, sides;
    const struct pdb_set *sets;
    struct cli_git *git; /* NULL if there is a `problem` */
    struct cli_revision revisions[PDB_SIDES];
    struct pdb_error problem;
};

/* One side's share of a row. */
struct cli_cost {
    size_t row;
    struct pdb_str path;
    size_t line;  /* 0 if unknown */
    double total; /* as it was compared */
};

struct cli_side_code {
    PDB_VEC(struct cli_cost) costs;
    struct cli_sighting sighting; /* in the file of its costliest line */
    struct cli_place place;
};

struct cli_function {
    struct pdb_str name;
    size_t row; /* its first */
    struct cli_side_code sides[PDB_SIDES];
};

struct cli_functions {
    struct cli_function *at; /* in the order of their first rows */
    size_t count, capacity;
};

/* They have no place yet. */
struct cli_functions cli_functions_of(struct pdb_arena *arena, const struct cli_evidence *evidence);
/* A side with no samples in it is searched where the other has it. */
enum pdb_status cli_place_function(const struct cli_evidence *evidence,
                                   struct cli_function *function, struct pdb_error *err);
/* The cost's index among the lines of the place; or SIZE_MAX if it lies elsewhere. */
size_t cli_index_of(const struct cli_side_code *code, const struct cli_cost *cost);

/* A cell of the engine's rows. A missing field gives NaN. */
double cli_number_in(const struct pdb_result *result, const char *name, size_t row);
/* A cell for `text`, which is null if that has no pointer. */
union pdb_cell cli_text_cell(struct pdb_arena *arena, struct pdb_str text);

#endif
