/* grammar/lexer.h: text to tokens. It never fails: what fits nowhere is a STRAY token. */
#ifndef PDB_GRAMMAR_LEXER_H
#define PDB_GRAMMAR_LEXER_H

#include "grammar/ast.h"
#include "grammar/parser.h"
#include "grammar/source.h"

/* lemon's end of input, which here ends each statement: `;`, a line end, or the end of the text. */
#define PDB_TOKEN_END 0

struct pdb_token {
    int kind;            /* PDB_TOKEN_..., from parser.y */
    struct pdb_str text; /* as typed, quotes included; empty at the end of the text */
    struct pdb_span span;
};

struct pdb_tokens {
    struct pdb_token *at;
    size_t count, capacity;
};

/* The last token is an END at the end of the text. Tokens point into a copy made in `arena`. */
struct pdb_tokens pdb_lex(struct pdb_arena *arena, const struct pdb_source *source);

/* The one token that all of `text` would be outside brackets, or STRAY. */
int pdb_token_kind(struct pdb_arena *arena, struct pdb_str text);

/* Whether the statement goes on past a line end that follows this token. */
bool pdb_token_continues(int kind);

static inline bool pdb_token_is_reserved(int kind)
{
    return kind == PDB_TOKEN_LET || kind == PDB_TOKEN_DIFF || kind == PDB_TOKEN_VS ||
           kind == PDB_TOKEN_OFFSET;
}

/* From the start of `first` to the end of `last`. */
static inline struct pdb_span pdb_span_join(struct pdb_span first, struct pdb_span last)
{
    return (struct pdb_span){first.offset, last.offset + last.length - first.offset};
}

#endif
