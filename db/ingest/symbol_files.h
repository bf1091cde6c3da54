/* db/ingest/symbol_files.h: tables of symbols from files: binaries, debug files and exported
 * tables.
 */
#ifndef PDB_INGEST_SYMBOL_FILES_H
#define PDB_INGEST_SYMBOL_FILES_H

#include "db/base/stop.h"
#include "db/symbols/wanted.h"

#define PDB_SYMBOLS_SUFFIX ".symbols"

/* Any other kind of file is PDB_NOT_PROFILE, and so is a binary with no build id. `wanted` is as
 * for pdb_extract_symbols(). The message lacks the path. */
enum pdb_status pdb_read_symbol_file(struct pdb_arena *arena, const char *path,
                                     const struct pdb_offsets *wanted, struct pdb_symbol_table *out,
                                     struct pdb_error *err);

/* Whoever wants symbols. A table is valid during the call. */
struct pdb_symbol_taker {
    enum pdb_status (*take)(void *context, const struct pdb_symbol_table *table,
                            struct pdb_error *err);
    void (*warn)(void *context, const char *warning);
    void *context;
};

struct pdb_symbol_search {
    struct pdb_strs paths; /* files and folders */
    bool debuginfod;       /* it is asked, if it is set, for what they have no lines of */
    bool partial;          /* a table need only be good for the wanted offsets */
    const struct pdb_stop *stop;
};

/* Gives the taker one table for each wanted build that it finds. A file is known by its build id,
 * never by its name. What cannot be opened or fetched is a warning. */
enum pdb_status pdb_search_symbols(struct pdb_arena *arena, const struct pdb_symbol_search *search,
                                   const struct pdb_wanted *wanted, struct pdb_symbol_taker taker,
                                   struct pdb_error *err);

#endif
