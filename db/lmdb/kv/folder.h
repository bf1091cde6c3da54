/* db/lmdb/kv/folder.h: a database's folder, and the locks on it that LMDB's own leave out. All of
 * them end when the store's descriptor is closed, so a killed process leaves none. */
#ifndef PDB_LMDB_KV_FOLDER_H
#define PDB_LMDB_KV_FOLDER_H

#include "db/lmdb/kv/open.h"

/* Whether it holds more than an interrupted creation could have left. */
bool pdb_folder_has_other_files(const char *folder);

/* Every open store shares the folder. This waits for whoever has it alone, as for the write lock.
 */
enum pdb_status pdb_folder_share(struct pdb_lmdb *store, struct pdb_error *err);
/* The same without waiting. False sets errno. */
bool pdb_folder_try_to_share(struct pdb_lmdb *store);
/* Whoever replaces the data file has it alone. This asks others to leave, and soon gives up. */
enum pdb_status pdb_folder_take(const struct pdb_lmdb *store, struct pdb_error *err);
/* Whether another process is asking. */
bool pdb_folder_is_wanted(const struct pdb_lmdb *store);
/* Ends this store's share, and waits until the process that asked has the folder or has given up.
 */
void pdb_folder_leave(const struct pdb_lmdb *store);

/* Makes LMDB's lock file if need be, and gives errno. It would drop this process's locks on that,
 * so LMDB must not have it open. */
int pdb_folder_reserve_lock_file(int folder);
/* Readies LMDB's lock file. A reader who cannot write that file, as on read-only media, must do
 * without: `*unseen` is then set. Writers would reuse the pages that it is reading, so such readers
 * and writers keep each other out. */
enum pdb_status pdb_folder_join(const struct pdb_lmdb *store, bool writable, bool *unseen,
                                struct pdb_error *err);

#endif
