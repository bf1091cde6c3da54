/* db/lmdb/tables/summary.h: a profile's samples again, without the labels that have many values.
 *
 * With a span id on every sample, a profile has a group for each, and its head is several times the
 * size of its body. Most queries do not ask about spans, and read the summary in its place. */
#ifndef PDB_LMDB_TABLES_SUMMARY_H
#define PDB_LMDB_TABLES_SUMMARY_H

#include "db/lmdb/tables/blob.h"

/* False if no label has many values, so that there is nothing to leave out. */
bool pdb_summarize(struct pdb_arena *arena, const struct pdb_samples *samples, size_t set_count,
                   struct pdb_samples *out);

/* Reads the head of `summary` if there is one that keeps the `needed` labels (NULL: all), and then
 * puts it in `blob`; else reads that of `blob`. */
enum pdb_status pdb_read_smallest_head(struct pdb_arena *arena, struct pdb_txn *txn,
                                       const struct pdb_blob *summary,
                                       const struct pdb_strs *needed, struct pdb_blob *blob,
                                       struct pdb_head *head, struct pdb_error *err);

#endif
