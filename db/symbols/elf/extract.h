/* db/symbols/elf/extract.h: a table of symbols from a binary. A server leaves this to another
 * process. */
#ifndef PDB_SYMBOLS_ELF_EXTRACT_H
#define PDB_SYMBOLS_ELF_EXTRACT_H

#include "db/symbols/elf/binary.h"
#include "db/symbols/lookup.h"

/* A binary with no DWARF gets that of its debug file, if one of the same build is in a usual place.
 * With `wanted`, the table is made sooner, and is good only for those offsets. It borrows nothing
 * from `binary`. Fails with PDB_BAD_INPUT; the message lacks the binary's path. */
enum pdb_status pdb_extract_symbols(struct pdb_arena *arena, const struct pdb_binary *binary,
                                    const struct pdb_offsets *wanted, struct pdb_symbol_table *out,
                                    struct pdb_error *err);
/* For a file from a stranger, in a process that does nothing else. Meanwhile that can open no file,
 * whatever this one links to, and has a limit on memory and on time, past which it is killed. */
enum pdb_status pdb_extract_confined(struct pdb_arena *arena, const char *path,
                                     struct pdb_symbol_table *out, struct pdb_error *err);

#endif
