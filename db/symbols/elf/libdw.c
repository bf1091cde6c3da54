#include "db/symbols/elf/libdw.h"

#include <dlfcn.h>
#include <pthread.h>

#define LIBRARY "libdw.so.1" /* it brings libelf */

struct pdb_dw pdb_dw;
static struct pdb_error failure;

static void load(void)
{
    void *library = dlopen(LIBRARY, RTLD_NOW);
    bool found = library != NULL;
#define FIND(name) found = found && (pdb_dw.name = dlsym(library, #name));
    PDB_DW_CALLS(FIND)
    if (found)
        pdb_dw.elf_version(EV_CURRENT);
    else
        pdb_fail(&failure, PDB_IO, "reading symbols needs libdw, from elfutils: %s", dlerror());
}

enum pdb_status pdb_dw_load(struct pdb_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return failure.status == PDB_OK ? PDB_OK : pdb_fail(err, PDB_IO, "%s", failure.message);
}
