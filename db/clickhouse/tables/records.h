/* db/clickhouse/tables/records.h: small values by key: the program's notes, and the store's own
 * state. */
#ifndef PDB_CLICKHOUSE_TABLES_RECORDS_H
#define PDB_CLICKHOUSE_TABLES_RECORDS_H

#include "db/clickhouse/tables/view.h"

enum pdb_status ch_read_notes(struct ch_call *call, struct pdb_notes *out, struct pdb_error *err);
enum pdb_status ch_set_note(struct ch_call *call, struct pdb_note note, struct pdb_error *err);

/* The state is a few numbers under each key, which are zeros until they are set. */
enum pdb_status ch_read_state(struct ch_call *call, const char *key, int64_t *numbers, size_t count,
                              struct pdb_error *err);
enum pdb_status ch_set_state(struct ch_call *call, const char *key, const int64_t *numbers,
                             size_t count, struct pdb_error *err);

/* A number that is never 0, and changes whenever rows that writers rely on may have gone. */
enum pdb_status ch_read_epoch(struct ch_call *call, int64_t *out, struct pdb_error *err);
enum pdb_status ch_new_epoch(struct ch_call *call, struct pdb_error *err);

#endif
