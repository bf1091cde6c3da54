#include "cli/http/mhd.h"

#include <dlfcn.h>

/* The number has been the same since 0.9.45, in 2015. */
#define LIBRARY "libmicrohttpd.so.12"

enum pdb_status mhd_load(struct mhd *mhd, struct pdb_error *err)
{
    void *library = dlopen(LIBRARY, RTLD_NOW);
    bool found = library != NULL;
#define MHD_FIND(name) found = found && (mhd->name = dlsym(library, "MHD_" #name));
    MHD_CALLS(MHD_FIND)
    return found ? PDB_OK : pdb_fail(err, PDB_IO, "the server needs libmicrohttpd: %s", dlerror());
}
