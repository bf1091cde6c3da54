#include "db/base/folders.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum pdb_status pdb_refuse_url(const char *folder, struct pdb_error *err)
{
    const char *end = strstr(folder, "://");
    if (!end || strchr(folder, '/') < end)
        return PDB_OK;
    /* The rest may hold a password. */
    return pdb_fail(err, PDB_BAD_QUERY,
                    "%.*s:// is not supported: name a folder on this machine, not a URL",
                    (int)(end - folder), folder);
}

enum pdb_status pdb_make_folders(struct pdb_arena *arena, const char *folder, struct pdb_error *err)
{
    char *path = (char *)pdb_format(arena, "%s/", folder).ptr;
    PDB_TRY(pdb_refuse_url(folder, err));
    if (!*folder)
        return pdb_fail(err, PDB_IO, "the name of the folder is empty");
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (access(path, F_OK) != 0 && mkdir(path, 0700) != 0 && errno != EEXIST)
            return pdb_fail_errno(err, "cannot create %s", path);
        *slash = '/';
    }
    return PDB_OK;
}
