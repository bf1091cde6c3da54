/* db/symbols/elf/debuginfod.h: debug files from the servers in $DEBUGINFOD_URLS, through elfutils'
 * own client and its cache. */
#ifndef PDB_SYMBOLS_ELF_DEBUGINFOD_H
#define PDB_SYMBOLS_ELF_DEBUGINFOD_H

#include "db/base/str.h"

bool pdb_debuginfod_is_set(void);
/* `*path` is NULL if no server has the build. Nobody has checked that the file is of it. */
enum pdb_status pdb_debuginfod_fetch(struct pdb_arena *arena, struct pdb_str build_id,
                                     const char **path, struct pdb_error *err);

#endif
