/* query/select/label_counts.h: the labels of a selection and their values, on profiles and samples
 * alike. */
#ifndef PDB_QUERY_SELECT_LABEL_COUNTS_H
#define PDB_QUERY_SELECT_LABEL_COUNTS_H

#include "query/select/select.h"

/* Counts one label, which may be built in. There may be millions of values, so they are unsorted,
 * and it gives up once it has met more than `most` (0: never). */
enum pdb_status pdb_count_values(const struct pdb_selection *selection, struct pdb_str label,
                                 size_t most, struct pdb_value_counts *out, struct pdb_error *err);
/* Into natural order. */
void pdb_sort_values(struct pdb_value_counts *label);

/* Gives every stored label its `distinct`, in natural order. With `names_only` it reads no samples:
 * it lists each label that any sample of the selected profiles has, with no values. */
enum pdb_status pdb_count_labels(const struct pdb_selection *selection, bool names_only,
                                 struct pdb_values *out, struct pdb_error *err);

#endif
