/* db/symbols/elf/libdw.h: elfutils, loaded on first use, so that other commands start no slower. */
#ifndef PDB_SYMBOLS_ELF_LIBDW_H
#define PDB_SYMBOLS_ELF_LIBDW_H

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <gelf.h>

#include "db/base/error.h"

/* clang-format off */
#define PDB_DW_CALLS(each)                                                                        \
    each(elf_version) each(elf_begin) each(elf_end) each(elf_errmsg) each(elf_getphdrnum)         \
    each(elf_getshdrnum) each(elf_getshdrstrndx) each(elf_getscn) each(elf_getdata)               \
    each(elf_rawfile) each(elf_strptr) each(gelf_getehdr) each(gelf_getphdr) each(gelf_getshdr)   \
    each(gelf_getsym) each(gelf_getrela)                                                          \
    each(dwelf_elf_gnu_build_id) each(dwelf_elf_gnu_debuglink) each(dwelf_dwarf_gnu_debugaltlink) \
    each(dwarf_begin_elf) each(dwarf_end) each(dwarf_errmsg) each(dwarf_getalt)                   \
    each(dwarf_getelf) each(dwarf_get_units) each(dwarf_ranges) each(dwarf_tag) each(dwarf_child) \
    each(dwarf_siblingof) each(dwarf_attr) each(dwarf_attr_integrate) each(dwarf_formstring)      \
    each(dwarf_formudata) each(dwarf_getsrclines) each(dwarf_getsrcfiles) each(dwarf_filesrc)     \
    each(dwarf_onesrcline) each(dwarf_lineaddr) each(dwarf_lineno) each(dwarf_linesrc)            \
    each(dwarf_lineendsequence)
/* clang-format on */

/* `pdb_dw.elf_begin` is elf_begin, and so on. */
extern struct pdb_dw {
#define PDB_DW_MEMBER(name) __typeof__(name) *(name);
    PDB_DW_CALLS(PDB_DW_MEMBER)
} pdb_dw;

/* Fills that in. Safe on any thread. */
enum pdb_status pdb_dw_load(struct pdb_error *err);

#endif
