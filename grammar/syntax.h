/* grammar/syntax.h: one statement as it was typed, before anything in it is given a meaning.
 * It points at tokens; a part that was left out is NULL. */
#ifndef PDB_GRAMMAR_SYNTAX_H
#define PDB_GRAMMAR_SYNTAX_H

#include "grammar/lexer.h"

struct pdb_matcher_syntax {
    const struct pdb_token *label, *op, *value;
};

struct pdb_selector_syntax {
    const struct pdb_token *head; /* a name or a path */
    PDB_VEC(struct pdb_matcher_syntax) matchers;
    const struct pdb_token *from, *to; /* without `to`, `from` is a duration */
    const struct pdb_token *offset;
    const struct pdb_token *first, *last;
};

struct pdb_syntax {
    struct pdb_arena *arena;
    bool failed;
    const struct pdb_token *let; /* the name */
    bool diff;
    struct pdb_selector_syntax *sides[PDB_SIDES];
    /* Each one's name. Its arguments follow it, up to `|`, `>` or the END. */
    PDB_VEC(const struct pdb_token *) stages;
    const struct pdb_token *redirect;
};

enum pdb_goal {
    PDB_GOAL_STATEMENT = PDB_TOKEN_START_STATEMENT,
    PDB_GOAL_SELECTOR = PDB_TOKEN_START_SELECTOR,
    PDB_GOAL_STAGES = PDB_TOKEN_START_STAGES,
    PDB_GOAL_REFINEMENT = PDB_TOKEN_START_REFINEMENT,
};

/* Feeds the generated parser, and gives how many tokens it took before one that does not fit. */
size_t pdb_syntax_feed(struct pdb_syntax *syntax, enum pdb_goal goal,
                       const struct pdb_token *tokens, size_t count);

/* `tokens` run up to and including an END. */
enum pdb_status pdb_syntax_parse(struct pdb_arena *arena, enum pdb_goal goal,
                                 const struct pdb_token *tokens, size_t count,
                                 struct pdb_syntax *out, struct pdb_error *err);

/* Whether a token of `kind` may follow these. */
bool pdb_syntax_accepts(struct pdb_arena *arena, enum pdb_goal goal, const struct pdb_token *tokens,
                        size_t count, int kind);

/* A PDB_BAD_QUERY placed at `token`. */
enum pdb_status pdb_fail_at(struct pdb_error *err, const struct pdb_token *token,
                            const char *format, ...) PDB_PRINTF(3, 4);
/* Places the error already there at `token`. */
enum pdb_status pdb_place_at(struct pdb_error *err, const struct pdb_token *token);
/* "expected A, B or C, found X; HINT". `hint` may be NULL. */
enum pdb_status pdb_fail_expected(struct pdb_arena *arena, const struct pdb_strs *expected,
                                  const struct pdb_token *found, const char *hint,
                                  struct pdb_error *err);

/* The arguments for "%.*s", cut to a length that leaves room for the rest of a message. */
#define PDB_BRIEF(str) (int)PDB_MIN((str).len, 80), (str).ptr ? (str).ptr : ""

#endif
