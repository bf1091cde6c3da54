/* query/complete.h: what could be typed next, for the shell and the pages. */
#ifndef PDB_QUERY_COMPLETE_H
#define PDB_QUERY_COMPLETE_H

#include "grammar/parse.h"
#include "query/engine.h"

enum { PDB_MAX_COMPLETIONS = 500 };

struct pdb_completion {
    struct pdb_str text;   /* to insert: quoted and escaped as its place needs */
    struct pdb_str label;  /* to show in a list: the plain name or value */
    const char *kind;      /* "keyword", "stage", "type", "name", "label", "value" or "function" */
    struct pdb_str detail; /* a few words of help; may be empty */
};

struct pdb_completions {
    size_t from, to; /* an item's `text` replaces these bytes of the input */
    PDB_VEC(struct pdb_completion) items;
    bool truncated; /* there were more than PDB_MAX_COMPLETIONS */
    bool is_path;   /* a file's name is being typed, in quotes; listing files is up to the caller */
};

/* Where names come from: pdb_run(), or whatever stands for it. */
struct pdb_lister {
    enum pdb_status (*run)(void *context, struct pdb_arena *arena, const struct pdb_engine *engine,
                           const struct pdb_statement *statement, struct pdb_result *out,
                           struct pdb_error *err);
    void *context;
};

/* Completes `text` at the byte offset `cursor`. Text that does not parse, or data that cannot be
 * read, just gives fewer items. Fails only with PDB_STOPPED. */
enum pdb_status pdb_complete(struct pdb_arena *arena, struct pdb_lister lister,
                             const struct pdb_engine *engine, const struct pdb_scope *scope,
                             struct pdb_str text, size_t cursor, struct pdb_completions *out,
                             struct pdb_error *err);

#endif
