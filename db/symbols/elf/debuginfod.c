#include "db/symbols/elf/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define LIBRARY "libdebuginfod.so.1"
#define FIND(library, name) ((__typeof__(name) *)dlsym(library, #name))

bool pdb_debuginfod_is_set(void)
{
    return pdb_str_trim(pdb_str_of(getenv("DEBUGINFOD_URLS"))).len > 0;
}

enum pdb_status pdb_debuginfod_fetch(struct pdb_arena *arena, struct pdb_str build_id,
                                     const char **path, struct pdb_error *err)
{
    const char *id = pdb_str_copy(arena, build_id).ptr;
    *path = NULL;
    /* The id comes from a profile, and goes into a URL and a path. */
    if (!pdb_debuginfod_is_set() || !*id || strspn(id, "0123456789abcdef") < build_id.len)
        return PDB_OK;
    void *library = dlopen(LIBRARY, RTLD_NOW);
    if (!library)
        return pdb_fail(err, PDB_IO, "$DEBUGINFOD_URLS needs libdebuginfod: %s", dlerror());
    debuginfod_client *client = FIND(library, debuginfod_begin)();
    if (!client)
        pdb_out_of_memory();
    char *found = NULL;
    int fd = FIND(library, debuginfod_find_debuginfo)(client, (const unsigned char *)id, 0, &found);
    FIND(library, debuginfod_end)(client);
    errno = -fd;
    if (fd < 0)
        return fd == -ENOENT ? PDB_OK : pdb_fail_errno(err, "debuginfod was asked for %s", id);
    close(fd);
    pdb_arena_defer(arena, free, found);
    *path = found;
    return PDB_OK;
}
