/* db/symbols/table.h: what is kept of one build: its names, lines and inlining, by address. The
 * same bytes are stored, sent to a server and exported (docs/format.md). */
#ifndef PDB_SYMBOLS_TABLE_H
#define PDB_SYMBOLS_TABLE_H

#include "db/base/str.h"

/* The numbers are stored, and rise with what a table tells. */
enum pdb_detail { PDB_EXPORTED_NAMES, PDB_ALL_NAMES, PDB_LINES, PDB_DETAILS };

const char *pdb_detail_name(enum pdb_detail detail);

/* Bytes of a file, and where they are in memory. */
struct pdb_segment {
    uint64_t offset, address, size;
};

struct pdb_segments {
    struct pdb_segment *at;
    size_t count, capacity;
};

/* A table is unpacked a block at a time, so a query pays for the code that it touches. */
struct pdb_symbol_block {
    uint64_t address; /* its first */
    size_t size;      /* unpacked */
    struct pdb_str packed;
};

struct pdb_symbol_table {
    struct pdb_str build_id;
    struct pdb_str name; /* of the file that it came from */
    enum pdb_detail detail;
    bool layout_is_inferred; /* from a debug file, which has lost the segments' offsets */
    struct pdb_segments segments;
    PDB_VEC(struct pdb_symbol_block) blocks;
};

enum { PDB_MOST_BLOCK_BYTES = 64 << 20 };

/* Equal for the ways in which profilers write one build id. */
struct pdb_str pdb_build_key(struct pdb_arena *arena, struct pdb_str build_id);

bool pdb_is_symbol_table(struct pdb_str head);
struct pdb_str pdb_symbols_encode(struct pdb_arena *arena, const struct pdb_symbol_table *table);
/* `out` borrows from `bytes`. Fails with PDB_BAD_INPUT. */
enum pdb_status pdb_symbols_decode(struct pdb_arena *arena, struct pdb_str bytes,
                                   struct pdb_symbol_table *out, struct pdb_error *err);
/* Takes from `other`, of the same build, whatever it has better. False if that is nothing. */
bool pdb_symbols_merge(struct pdb_symbol_table *table, const struct pdb_symbol_table *other);

/* The address that the linker gave the byte at `offset`; 0 if it is no code. */
uint64_t pdb_address_at(const struct pdb_segments *segments, uint64_t offset);

#endif
