/* db/symbols/elf/sources.h: the three parts of a binary that can name its code. Each adds to a
 * draft, and fails with PDB_BAD_INPUT. */
#ifndef PDB_SYMBOLS_ELF_SOURCES_H
#define PDB_SYMBOLS_ELF_SOURCES_H

#include "db/symbols/draft.h"
#include "db/symbols/elf/binary.h"
#include "db/symbols/lookup.h"

/* symtab.c. It comes first. `*complete` says that there were more than the exported names. */
enum pdb_status pdb_read_symtab(const struct pdb_binary *binary, struct pdb_draft *draft,
                                bool *complete, struct pdb_error *err);
/* dwarf.c. With `wanted`, rising addresses, it passes over the units that have none of them. */
enum pdb_status pdb_read_dwarf(const struct pdb_binary *binary, const struct pdb_offsets *wanted,
                               struct pdb_draft *draft, struct pdb_error *err);
/* go.c: the tables that Go's runtime needs, and so a stripped program keeps. It may have none. */
enum pdb_status pdb_read_go_tables(const struct pdb_binary *binary, struct pdb_draft *draft,
                                   struct pdb_error *err);

#endif
