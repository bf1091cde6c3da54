#include "db/lmdb/kv/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "db/lmdb/kv/env.h"
#include "db/lmdb/kv/signs.h"

/* How long to wait for other processes, which are often just ending. */
#define PATIENCE (2 * PDB_SECOND)

enum {
    POLL_MICROSECONDS = 2000,
    LOCK_FILE_SIZE = (PDB_MAX_READERS + 2) * 64,
};

bool pdb_folder_has_other_files(const char *folder)
{
    static const char *const harmless[] = {".", "..", "lost+found", PDB_LOCK_FILE,
                                           PDB_UNFINISHED_FILE};
    DIR *listing = opendir(folder);
    bool found = false;
    for (struct dirent *entry; listing && !found && (entry = readdir(listing));) {
        found = true;
        for (size_t i = 0; i < PDB_COUNT(harmless); i++)
            found &= strcmp(entry->d_name, harmless[i]) != 0;
    }
    if (listing)
        closedir(listing);
    return found;
}

bool pdb_folder_try_to_share(struct pdb_lmdb *store)
{
    bool kept_out = flock(store->fd, LOCK_SH | LOCK_NB) != 0;
    int cause = errno;
    pdb_write_lock_look_from_outside(store, kept_out);
    errno = cause;
    return !kept_out;
}

enum pdb_status pdb_folder_share(struct pdb_lmdb *store, struct pdb_error *err)
{
    for (; !pdb_folder_try_to_share(store); usleep(POLL_MICROSECONDS)) {
        if (errno != EWOULDBLOCK)
            return pdb_fail_errno(err, "cannot lock %s", store->name);
        PDB_TRY(pdb_write_lock_check(store, store->writers.patience, err));
        PDB_TRY(pdb_stop_check(pdb_heeded_stop(), err));
    }
    return PDB_OK;
}

static enum pdb_status wait_to_be_alone(const struct pdb_lmdb *store, struct pdb_error *err)
{
    int64_t deadline = pdb_monotonic() + PATIENCE;
    while (TEMP_FAILURE_RETRY(flock(store->fd, LOCK_EX | LOCK_NB)) != 0) {
        if (errno != EWOULDBLOCK)
            return pdb_fail_errno(err, "cannot lock %s", store->name);
        if (pdb_monotonic() > deadline)
            return pdb_fail(err, PDB_IO,
                            "the database %s is in use by another process: try again when that is "
                            "idle or has ended",
                            store->name);
        usleep(POLL_MICROSECONDS);
    }
    return PDB_OK;
}

enum pdb_status pdb_folder_take(const struct pdb_lmdb *store, struct pdb_error *err)
{
    pdb_set_sign(store->fd, PDB_WANTED_ALONE, true);
    enum pdb_status status = wait_to_be_alone(store, err);
    pdb_set_sign(store->fd, PDB_WANTED_ALONE, false);
    return status;
}

bool pdb_folder_is_wanted(const struct pdb_lmdb *store)
{
    return pdb_sees_sign(store->fd, PDB_WANTED_ALONE);
}

void pdb_folder_leave(const struct pdb_lmdb *store)
{
    int64_t deadline = pdb_monotonic() + PATIENCE;
    flock(store->fd, LOCK_UN);
    while (pdb_folder_is_wanted(store) && pdb_monotonic() < deadline)
        usleep(POLL_MICROSECONDS);
}

/* A new one is for whoever may use the data file: root may be looking at a server's backup. */
static int open_lock_file(int folder)
{
    struct stat data;
    int fd = openat(folder, PDB_LOCK_FILE, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return errno == EEXIST ? openat(folder, PDB_LOCK_FILE, O_RDWR | O_CLOEXEC) : -1;
    if (fstatat(folder, PDB_DATA_FILE, &data, 0) == 0 && fchown(fd, data.st_uid, data.st_gid) == 0)
        fchmod(fd, 0600 | (data.st_mode & 0066));
    return fd;
}

/* LMDB maps the file with holes in it, and on a full disk touching one is SIGBUS. */
int pdb_folder_reserve_lock_file(int folder)
{
    int fd = open_lock_file(folder), code = 0;
    if (fd < 0)
        return errno;
    struct stat info;
    if (fstat(fd, &info) == 0 && info.st_blocks * 512 < LOCK_FILE_SIZE &&
        fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, LOCK_FILE_SIZE) != 0 &&
        (errno == ENOSPC || errno == EDQUOT))
        code = errno;
    close(fd);
    return code;
}

/* Each side puts up its sign, then looks for the other's. False if that is there and stays. */
static bool join_writers(int folder)
{
    int64_t deadline = pdb_monotonic() + PATIENCE;
    pdb_set_sign(folder, PDB_WRITING, true);
    for (; pdb_sees_sign(folder, PDB_READING_UNSEEN); usleep(POLL_MICROSECONDS))
        if (pdb_monotonic() > deadline)
            return false;
    return true;
}

static bool join_unseen_readers(int folder)
{
    pdb_set_sign(folder, PDB_READING_UNSEEN, true);
    return !pdb_sees_sign(folder, PDB_WRITING);
}

enum pdb_status pdb_folder_join(const struct pdb_lmdb *store, bool writable, bool *unseen,
                                struct pdb_error *err)
{
    int code = pdb_folder_reserve_lock_file(store->fd);
    *unseen = code != 0;
    if (writable && code)
        return pdb_env_fail(store, code, err);
    if (writable && !join_writers(store->fd))
        return pdb_fail(err, PDB_IO,
                        "cannot write the database %s while a process that has no write access "
                        "to %s is reading it",
                        store->name, PDB_LOCK_FILE);
    if (*unseen && !join_unseen_readers(store->fd)) {
        errno = code;
        return pdb_fail_errno(err,
                              "another process is writing the database %s, so reading it needs "
                              "write access to %s",
                              store->name, PDB_LOCK_FILE);
    }
    return PDB_OK;
}
