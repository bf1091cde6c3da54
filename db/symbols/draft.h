/* db/symbols/draft.h: a table of symbols while it is put together, in any order. */
#ifndef PDB_SYMBOLS_DRAFT_H
#define PDB_SYMBOLS_DRAFT_H

#include "db/base/hash.h"
#include "db/symbols/table.h"

/* Names and files are numbers of strings. */
struct pdb_line {
    uint32_t file; /* or PDB_NONE */
    int32_t line;
};

/* A function, or one inlined copy of it. */
struct pdb_routine {
    uint32_t name;
    int32_t start_line;
    uint32_t caller; /* the earlier routine that it was inlined into, or PDB_NONE */
    struct pdb_line call;
    uint32_t depth; /* its callers, in number */
};

enum { PDB_MOST_INLINED = 256 };

/* Where spans overlap, the one that starts later counts, or else the one that was added later. */
struct pdb_code_span {
    uint64_t low, high;
    uint32_t item;
};

struct pdb_code_spans {
    struct pdb_code_span *at;
    size_t count, capacity;
};

/* Start as `{arena}`. */
struct pdb_draft {
    struct pdb_arena *arena;
    struct pdb_intern strings;
    PDB_VEC(struct pdb_routine) routines;
    PDB_VEC(struct pdb_line) places;
    struct pdb_code_spans scopes;  /* of `routines` */
    struct pdb_code_spans symbols; /* likewise, for code in no scope */
    struct pdb_code_spans lines;   /* of `places` */
};

/* A long one is cut. NULL and "" are PDB_NONE. */
uint32_t pdb_draft_string(struct pdb_draft *draft, const char *text);
/* Gives its number, or its caller's if it has no name or lies too deep. Fills in `depth`. */
uint32_t pdb_draft_routine(struct pdb_draft *draft, struct pdb_routine routine);
void pdb_draft_span(struct pdb_draft *draft, struct pdb_code_spans *spans, uint64_t low,
                    uint64_t high, uint32_t item);
void pdb_draft_line(struct pdb_draft *draft, uint64_t low, uint64_t high, struct pdb_line line);

/* Gives `table` its blocks, in `arena`. */
void pdb_draft_finish(struct pdb_arena *arena, struct pdb_draft *draft,
                      struct pdb_symbol_table *table);

#endif
