/* db/formats/perf/elf_file.h: the little that finding source lines needs to know of a binary. */
#ifndef PDB_FORMATS_PERF_ELF_FILE_H
#define PDB_FORMATS_PERF_ELF_FILE_H

#include "db/base/str.h"

/* Bytes of a file, and where they are in memory. */
struct pdb_segment {
    uint64_t offset, address, size;
};

struct pdb_elf {
    bool has_lines;
    struct pdb_str build_id; /* in hex; may be empty */
    PDB_VEC(struct pdb_segment) segments;
};

/* Zeroed for anything but a readable 64-bit ELF file. */
struct pdb_elf pdb_elf_read(struct pdb_arena *arena, const char *path);
/* The address that the linker gave the byte at `offset`; 0 if it is never loaded. */
uint64_t pdb_elf_address(const struct pdb_elf *elf, uint64_t offset);

#endif
