/* grammar/resolve.h: gives syntax its meaning. For grammar/ only. */
#ifndef PDB_GRAMMAR_RESOLVE_H
#define PDB_GRAMMAR_RESOLVE_H

#include "grammar/literal.h"
#include "grammar/parse.h"
#include "grammar/syntax.h"
#include "grammar/verbs.h"

struct pdb_resolver {
    struct pdb_arena *arena;
    const struct pdb_scope *scope;
    struct pdb_error *err;
};

/* scope.c */

/* What a token stands for: a string decoded, a parameter's value, or a word as it is. */
enum pdb_status pdb_resolve_text(const struct pdb_resolver *resolver, const struct pdb_token *token,
                                 enum pdb_quoting quoting, struct pdb_str *out);
enum pdb_status pdb_resolve_label(const struct pdb_resolver *resolver,
                                  const struct pdb_token *token, struct pdb_str *out);
enum pdb_status pdb_resolve_path(const struct pdb_resolver *resolver, const struct pdb_token *token,
                                 struct pdb_str *out);
enum pdb_status pdb_resolve_duration(const struct pdb_resolver *resolver,
                                     const struct pdb_token *token, int64_t *out);
enum pdb_status pdb_resolve_time(const struct pdb_resolver *resolver, const struct pdb_token *token,
                                 int64_t *out);

/* matcher.c */

enum pdb_status pdb_resolve_matcher(const struct pdb_resolver *resolver,
                                    const struct pdb_matcher_syntax *syntax,
                                    struct pdb_matcher *out);

/* selector.c */

/* Fills all of `out` but its name. */
enum pdb_status pdb_resolve_selector(const struct pdb_resolver *resolver,
                                     const struct pdb_selector_syntax *syntax, struct pdb_let *out);
/* Fills `diff` and `sides`. */
enum pdb_status pdb_resolve_sides(const struct pdb_resolver *resolver,
                                  const struct pdb_syntax *syntax, struct pdb_statement *out);

/* arguments.c */

/* Something that could have come next. */
struct pdb_want {
    enum pdb_argument_kind kind;
    struct pdb_str word; /* for CHOICE */
};

/* All the values that a verb can take. No verb takes two of one kind. */
struct pdb_arguments {
    size_t choice, count;
    struct pdb_str pattern, text;
    struct pdb_strs labels;
    int64_t step;
    double number;

    const struct pdb_token *next;   /* where reading stopped, even after a failure */
    PDB_VEC(struct pdb_want) wants; /* what would have fitted there */
};

/* Reads from `first` up to the `|`, `>` or END that must follow. */
enum pdb_status pdb_read_arguments(const struct pdb_resolver *resolver, const struct pdb_verb *verb,
                                   const struct pdb_token *first, struct pdb_arguments *out);

/* stages.c */

/* Adds the stages, settings, view and redirect. */
enum pdb_status pdb_resolve_stages(const struct pdb_resolver *resolver,
                                   const struct pdb_syntax *syntax,
                                   struct pdb_statement *statement);

#endif
