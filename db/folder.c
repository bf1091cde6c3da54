#include "db/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "db/env.h"

/* How long to wait for other processes, which are often just ending. */
#define PATIENCE (2 * PDB_SECOND)

enum {
    POLL_MICROSECONDS = 2000,
    LOCK_FILE_SIZE = (PDB_MAX_READERS + 2) * 64,
};

/* Bytes of the folder. Each side takes a shared lock on its own, then looks at the other's. */
enum side { WRITERS, UNSEEN_READERS };

enum pdb_status pdb_make_folders(struct pdb_arena *arena, const char *folder, struct pdb_error *err)
{
    char *path = (char *)pdb_format(arena, "%s/", folder).ptr;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (access(path, F_OK) != 0 && mkdir(path, 0700) != 0 && errno != EEXIST)
            return pdb_fail_errno(err, "cannot create %s", path);
        *slash = '/';
    }
    return PDB_OK;
}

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

enum pdb_status pdb_folder_lock(const struct pdb_store *store, bool alone, struct pdb_error *err)
{
    int64_t deadline = pdb_monotonic() + PATIENCE;
    while (TEMP_FAILURE_RETRY(flock(store->fd, alone ? LOCK_EX | LOCK_NB : LOCK_SH)) != 0) {
        if (errno != EWOULDBLOCK)
            return pdb_fail_errno(err, "cannot lock %s", store->name);
        if (pdb_monotonic() > deadline)
            return pdb_fail(err, PDB_IO,
                            "the database %s is in use by another process, such as a server or a "
                            "shell: end that first",
                            store->name);
        usleep(POLL_MICROSECONDS);
    }
    return PDB_OK;
}

/* LMDB maps the file with holes in it, and on a full disk touching one is SIGBUS. Closing the file
 * drops this process's locks on it, so this is done only before LMDB has taken any. Gives errno. */
static int reserve_lock_file(int folder)
{
    int fd = openat(folder, PDB_LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600), code = 0;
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

/* False if the other side is there and stays. */
static bool take_side(int folder, enum side side)
{
    struct flock ours = {.l_type = F_RDLCK, .l_start = side, .l_len = 1};
    int64_t deadline = pdb_monotonic() + PATIENCE;
    fcntl(folder, F_OFD_SETLK, &ours);
    for (;;) {
        struct flock theirs = {.l_type = F_WRLCK, .l_start = !side, .l_len = 1};
        if (fcntl(folder, F_OFD_GETLK, &theirs) != 0 || theirs.l_type == F_UNLCK)
            return true;
        if (side == UNSEEN_READERS || pdb_monotonic() > deadline)
            return false;
        usleep(POLL_MICROSECONDS);
    }
}

enum pdb_status pdb_folder_join(const struct pdb_store *store, bool writable, bool *unseen,
                                struct pdb_error *err)
{
    int code = reserve_lock_file(store->fd);
    *unseen = code != 0;
    if (writable && code)
        return pdb_env_fail(store, code, err);
    if (writable && !take_side(store->fd, WRITERS))
        return pdb_fail(err, PDB_IO,
                        "cannot write the database %s while a process that has no write access "
                        "to %s is reading it",
                        store->name, PDB_LOCK_FILE);
    if (*unseen && !take_side(store->fd, UNSEEN_READERS)) {
        errno = code;
        return pdb_fail_errno(err,
                              "another process is writing the database %s, so reading it needs "
                              "write access to %s",
                              store->name, PDB_LOCK_FILE);
    }
    return PDB_OK;
}
