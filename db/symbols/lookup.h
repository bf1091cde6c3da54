/* db/symbols/lookup.h: from offsets in a file to frames. */
#ifndef PDB_SYMBOLS_LOOKUP_H
#define PDB_SYMBOLS_LOOKUP_H

#include "db/model/profile.h"
#include "db/symbols/table.h"

struct pdb_offsets {
    uint64_t *at;
    size_t count, capacity;
};

/* The function first, then what was inlined into it. They have no module. */
struct pdb_inlining {
    struct pdb_frame *at;
    size_t count; /* 0 if the table has no name for the place */
};

/* Fills in one of `out` for each offset. Fails with PDB_BAD_INPUT. */
enum pdb_status pdb_symbols_look_up(struct pdb_arena *arena, const struct pdb_symbol_table *table,
                                    const struct pdb_offsets *offsets, struct pdb_inlining *out,
                                    struct pdb_error *err);
/* As pdb_symbols_decode(), for bytes from outside: no lookup in `out` will fail. Its blocks may
 * unpack to `limit` bytes in all. */
enum pdb_status pdb_symbols_accept(struct pdb_arena *arena, struct pdb_str bytes, size_t limit,
                                   struct pdb_symbol_table *out, struct pdb_error *err);

#endif
