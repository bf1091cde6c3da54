/* query/select/label_counts.h: the labels of a selection and their values, on profiles and samples
 * alike. */
#ifndef PDB_QUERY_SELECT_LABEL_COUNTS_H
#define PDB_QUERY_SELECT_LABEL_COUNTS_H

#include "query/select/select.h"

/* Counts the label that `wanted` names, which may be built in. The values are unsorted. */
enum pdb_status pdb_count_values(const struct pdb_selection *selection, struct pdb_values wanted,
                                 struct pdb_value_counts *out, struct pdb_error *err);

/* Gives every stored label, with only the number of its values, in natural order. With `names_only`
 * it reads no samples: it lists each label that any sample of the selected profiles has, with no
 * values. */
enum pdb_status pdb_count_labels(const struct pdb_selection *selection, bool names_only,
                                 struct pdb_values *out, struct pdb_error *err);

#endif
