/* db/symbols/elf/binary.h: a program, a library or a debug file, and where its parts are. */
#ifndef PDB_SYMBOLS_ELF_BINARY_H
#define PDB_SYMBOLS_ELF_BINARY_H

#include <gelf.h>

#include "db/symbols/table.h"

struct pdb_section {
    const char *name;
    GElf_Shdr header;
    Elf_Scn *handle;
    struct pdb_str bytes; /* as they are in the file; empty if it has none there */
};

struct pdb_binary {
    const char *path;
    Elf *elf;
    GElf_Ehdr header;
    struct pdb_str bytes;
    struct pdb_str build_id; /* GNU's in hex, or else Go's; may be empty */
    bool has_dwarf;
    bool lacks_code;              /* a debug file, whose segments' offsets are inferred */
    struct pdb_segments segments; /* of code */
    PDB_VEC(struct pdb_section) sections;
};

/* It stays open as long as `arena`. Fails with PDB_NOT_PROFILE if it is no ELF file that can be run
 * or loaded, and with PDB_BAD_INPUT if it is damaged. The message lacks the path. */
enum pdb_status pdb_binary_open(struct pdb_arena *arena, const char *path, struct pdb_binary *out,
                                struct pdb_error *err);
/* PDB_NOT_PROFILE unless it has a build id and code. */
enum pdb_status pdb_binary_require_build(const struct pdb_binary *binary, struct pdb_error *err);
/* NULL if there is none. */
const struct pdb_section *pdb_section_named(const struct pdb_binary *binary, const char *name);
/* Whether the address is in a segment of code. */
bool pdb_is_code(const struct pdb_binary *binary, uint64_t address);
/* PDB_BAD_INPUT, with libelf's reason. */
enum pdb_status pdb_binary_damaged(const char *part, struct pdb_error *err);

#endif
