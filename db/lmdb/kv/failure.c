/* LMDB's codes in words, with the true cause where it hides that. env.h declares these. */
#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/statvfs.h>

#include "db/lmdb/kv/env.h"

#define MEGABYTE ((size_t)1 << 20)

size_t pdb_env_file_size(const struct pdb_lmdb *store)
{
    struct stat info;
    const char *name = store->unfinished ? PDB_UNFINISHED_FILE : PDB_DATA_FILE;
    int failed = store->scratch ? fstat(store->fd, &info) : fstatat(store->fd, name, &info, 0);
    return failed ? 0 : (size_t)info.st_size;
}

/* A short write is all that LMDB sees of a full disk or a size limit, and it reports EIO. */
const char *pdb_disk_shortage(const struct pdb_lmdb *store, int code)
{
    struct statvfs disk;
    struct rlimit limit;
    if (code == EDQUOT)
        return "the disk quota is used up";
    if (code != EIO && code != EFBIG && code != ENOSPC)
        return NULL;
    bool limited = getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
    if (limited && (code == EFBIG || pdb_env_file_size(store) + MEGABYTE >= limit.rlim_cur))
        return "the file size limit (ulimit -f) was reached";
    if (code == ENOSPC || (fstatvfs(store->fd, &disk) == 0 && disk.f_blocks &&
                           disk.f_bavail * disk.f_frsize < MEGABYTE))
        return "the disk is full (no space left on device)";
    return NULL;
}

static const char *cause_of_failed_write(const struct pdb_lmdb *store, int code)
{
    const char *shortage = pdb_disk_shortage(store, code);
    if (shortage)
        return shortage;
    /* A damaged page can name a place or a length that cannot be written. */
    return code == EFBIG
               ? "the file is too large for its file system, or is damaged; run `profdb verify`"
               : "an I/O error: the disk is failing, or the file is damaged; run `profdb verify`";
}

enum pdb_status pdb_env_fail(const struct pdb_lmdb *store, int code, struct pdb_error *err)
{
    switch (code) {
    case ENOMEM:
        return pdb_fail(err, PDB_NO_MEMORY, "out of memory or address space for the database %s",
                        store->name);
    case EDQUOT:
    case EIO:
    case EFBIG:
    case ENOSPC:
        return pdb_fail(err, PDB_IO, "cannot write the database %s: %s", store->name,
                        cause_of_failed_write(store, code));
    case MDB_READERS_FULL:
        return pdb_fail(err, PDB_LIMIT, "the database %s has %d readers already", store->name,
                        PDB_MAX_READERS);
    case MDB_TXN_FULL:
        return pdb_fail(err, PDB_LIMIT, "too much was written to %s at once", store->name);
    default:
        if (code < 0) /* LMDB's own codes: it met something that we never write */
            return pdb_fail(err, PDB_CORRUPT, "the database %s is damaged: %s", store->name,
                            mdb_strerror(code));
        return pdb_fail(err, PDB_IO, "cannot use the database %s: %s", store->name,
                        mdb_strerror(code));
    }
}

enum pdb_status pdb_txn_outcome(struct pdb_txn *txn, int code, struct pdb_error *err)
{
    if (!code)
        return PDB_OK;
    txn->failure = code;
    return pdb_env_fail(txn->store, code, err);
}
