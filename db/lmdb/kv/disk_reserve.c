#include "db/lmdb/kv/disk_reserve.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "db/lmdb/kv/env.h"

#define MEGABYTE ((size_t)1 << 20)

/* Enough for copies of the pages that list one profile with 100 labels, or of all pages if those
 * are fewer. And LMDB notes each page that is freed, in 8 bytes. */
static size_t reserve_for(size_t used)
{
    return PDB_MIN(used + MEGABYTE / 16, 2 * MEGABYTE) + used / 256;
}

enum pdb_status pdb_disk_reserve_keep(struct pdb_txn *txn, struct pdb_error *err)
{
    struct stat info;
    size_t used;
    int file;
    PDB_TRY(pdb_used_bytes(txn, &used, err));
    size_t reserve = reserve_for(used);
    if (txn->store->scratch || mdb_env_get_fd(txn->store->env, &file) != 0 ||
        fstat(file, &info) != 0 || (size_t)info.st_blocks * 512 >= used + reserve)
        return PDB_OK;
    /* A quarter more, so as to ask seldom. A file system that cannot do this goes without. */
    off_t size = (off_t)(used + reserve + reserve / 4);
    if (TEMP_FAILURE_RETRY(fallocate(file, FALLOC_FL_KEEP_SIZE, 0, size)) != 0 &&
        (errno == ENOSPC || errno == EDQUOT))
        return pdb_env_fail(txn->store, errno, err);
    return PDB_OK;
}
