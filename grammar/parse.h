/* grammar/parse.h: text to statements that are ready to run. Every failure is PDB_BAD_QUERY, placed
 * in the source (see source.h). Results live in `arena`, and borrow from the scope but not the
 * text. */
#ifndef PDB_GRAMMAR_PARSE_H
#define PDB_GRAMMAR_PARSE_H

#include "db/model/labels.h"
#include "grammar/ast.h"
#include "grammar/source.h"

enum {
    PDB_MAX_SCRIPT_BYTES = 1 << 20,
    PDB_MAX_STATEMENTS = 10000, /* `let` included */
    PDB_MAX_MATCHERS = 100,     /* in a selector, with those of its `let` */
    PDB_MAX_LIST_ITEMS = 4096,  /* in a="x|y" */
    PDB_MAX_STAGES = 256,
    PDB_MAX_GROUP_LABELS = 16,  /* in `sum by` */
    PDB_MAX_COUNT = 1000000000, /* any N */
};

struct pdb_let {
    struct pdb_str name;
    struct pdb_selector selector;
    int64_t offset; /* already applied to the range; a new range gets it too */
};

/* What names and relative times mean. Start as `{.arena = arena, .now = pdb_now()}`. It owns copies
 * of all it holds, so a shell can keep it between inputs, setting `now` before each. */
struct pdb_scope {
    struct pdb_arena *arena;
    int64_t now;
    PDB_VEC(struct pdb_let) lets;
    PDB_VEC(struct pdb_label) parameters;
};

/* What `now` is at that time: the next whole second, so that relative times print without a
 * fraction, and a range that ends now has what was just stored. */
static inline int64_t pdb_now_at(int64_t time)
{
    return pdb_time_floor(time, PDB_SECOND) + PDB_SECOND;
}

/* Gives $name a value, which can stand for a literal and is never read as syntax. Fails if `name`
 * is not one that can follow a `$`. */
enum pdb_status pdb_scope_bind(struct pdb_scope *scope, struct pdb_str name, struct pdb_str value,
                               struct pdb_error *err);

/* The latest `let` of that name, or NULL. */
const struct pdb_let *pdb_scope_find(const struct pdb_scope *scope, struct pdb_str name);

/* The statements to run, in order; `let` leaves none. */
struct pdb_script {
    struct pdb_statement *at;
    size_t count, capacity;
};

/* The script's `let` names join `scope`, but only if all of it parses. */
enum pdb_status pdb_parse_script(struct pdb_arena *arena, struct pdb_scope *scope,
                                 const struct pdb_source *source, struct pdb_script *out,
                                 struct pdb_error *err);

/* One selector and nothing else. */
enum pdb_status pdb_parse_selector(struct pdb_arena *arena, const struct pdb_scope *scope,
                                   const struct pdb_source *source, struct pdb_selector *out,
                                   struct pdb_error *err);

/* Adds to `statement`, whose `diff` and `sides` are set, what may follow them: stages, a view and a
 * redirect. The first `|` is optional, and the text may be empty. A view replaces the one there. */
enum pdb_status pdb_parse_stages(struct pdb_arena *arena, const struct pdb_scope *scope,
                                 const struct pdb_source *source, struct pdb_statement *statement,
                                 struct pdb_error *err);

/* The same for any statement, and the text may start with `vs SELECTOR`. That makes it a diff of
 * its set, or its baseline, against the selector, which takes the type and matchers that it does
 * not name from that set. */
enum pdb_status pdb_parse_refinement(struct pdb_arena *arena, const struct pdb_scope *scope,
                                     const struct pdb_source *source,
                                     struct pdb_statement *statement, struct pdb_error *err);

/* Whether more lines must follow: a bracket is open, or the text ends in `|`, `vs`, `,` or `=`. */
bool pdb_is_unfinished(struct pdb_arena *arena, struct pdb_str text);

/* Any time of the language, without quotes; and a duration such as "1h30m". Errors are not placed.
 */
enum pdb_status pdb_parse_time(struct pdb_str text, int64_t now, int64_t *out,
                               struct pdb_error *err);
enum pdb_status pdb_parse_duration(struct pdb_str text, int64_t *out, struct pdb_error *err);

#endif
