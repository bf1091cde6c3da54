/* db/lmdb/kv/signs.h: what processes show one another, by locks on the database's folder. */
#ifndef PDB_LMDB_KV_SIGNS_H
#define PDB_LMDB_KV_SIGNS_H

#include <fcntl.h>
#include <stdbool.h>

/* A folder opens only for reading, so its locks are all shared. Each is a sign for others to see.
 */
enum pdb_sign { PDB_WRITING, PDB_READING_UNSEEN, PDB_WANTED_ALONE, PDB_WRITE_AWAITED };

static inline void pdb_set_sign(int folder, enum pdb_sign sign, bool up)
{
    struct flock lock = {.l_type = up ? F_RDLCK : F_UNLCK, .l_start = sign, .l_len = 1};
    fcntl(folder, F_OFD_SETLK, &lock);
}

/* Whether another process has it up. */
static inline bool pdb_sees_sign(int folder, enum pdb_sign sign)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = sign, .l_len = 1};
    return fcntl(folder, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

#endif
