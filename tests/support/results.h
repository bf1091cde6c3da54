/* tests/support/results.h: results written out by hand, for testing renderers without an engine. */
#ifndef PDB_TESTS_RESULTS_H
#define PDB_TESTS_RESULTS_H

#include "query/engine.h"
#include "query/render/render.h"
#include "tests/support/unit.h"

/* `table` is a line of field names, then a line for each row, with cells between commas. Amounts
 * are milliseconds of cpu, times are seconds, and an empty cell is null. Each set is 10 profiles.
 * A table with `delta` is a diff, which has regressed. */
struct pdb_result result_of(enum pdb_view_kind view, const char *table);
/* Replaces a text cell. */
void set_text(struct pdb_result *result, const char *field, size_t row, struct pdb_str text);

struct pdb_str render_with(const char *format, const struct pdb_result *result,
                           struct pdb_render_options options);
/* With the default options. */
struct pdb_str render(const char *format, const struct pdb_result *result);

#define assert_holds(text, part)                                  \
    do {                                                          \
        struct pdb_str whole = (text);                            \
        if (!pdb_str_contains(whole, part))                       \
            fail_msg("no \"%s\" in\n%.*s", part, PDB_FMT(whole)); \
    } while (0)

#define assert_lacks(text, part) assert_false(pdb_str_contains(text, part))

/* Markup, a formula, separators, a terminal escape, NUL, a line end and a byte that is not UTF-8.
 */
#define AWKWARD_NAME PDB_STR("=<script>&a|b;\"c\",`d`\x1b[2J\0\n\xff")

#endif
