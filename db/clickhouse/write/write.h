/* db/clickhouse/write/write.h: storing and removing profiles, as db/store/store.h has it. */
#ifndef PDB_CLICKHOUSE_WRITE_WRITE_H
#define PDB_CLICKHOUSE_WRITE_WRITE_H

#include <pthread.h>

#include "db/clickhouse/write/sent.h"

/* Threads take turns with it. */
struct ch_writer {
    pthread_mutex_t lock;
    const struct ch_server *server;
    struct ch_sent sent;
};

enum pdb_status ch_write(struct ch_writer *writer, struct pdb_prepared *const *profiles,
                         size_t count, struct pdb_error *err);

enum pdb_status ch_remove(struct pdb_arena *arena, const struct ch_server *server,
                          const struct pdb_subset *subset, size_t *removed, struct pdb_error *err);
/* Those of `rows`, which is what follows FROM and has the columns of `profiles`. Unless they are to
 * be `erased`, their samples stay until their day is dropped. */
enum pdb_status ch_remove_rows(struct ch_call *call, const char *rows, bool erased, size_t *removed,
                               struct pdb_error *err);

#endif
