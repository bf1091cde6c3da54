/* query/select/label_counts.h: the labels of a selection and their values, on profiles and samples
 * alike. */
#ifndef PDB_QUERY_SELECT_LABEL_COUNTS_H
#define PDB_QUERY_SELECT_LABEL_COUNTS_H

#include "db/base/hash.h"
#include "query/select/select.h"

struct pdb_value_count {
    struct pdb_str value;
    size_t profiles;
    const struct pdb_chosen *last; /* the latest profile counted */
};

struct pdb_value_counts {
    struct pdb_str name;
    PDB_VEC(struct pdb_value_count) values; /* none is empty */
    struct pdb_intern ids;
    bool sometimes_missing;
};

/* Counts one label, which may be built in. There may be millions of values, so they are unsorted,
 * and it gives up once it has met more than `most`. */
enum pdb_status pdb_count_values(struct pdb_selection *selection, struct pdb_str label, size_t most,
                                 struct pdb_value_counts *out, struct pdb_error *err);
/* Into natural order. */
void pdb_sort_values(struct pdb_value_counts *label);

struct pdb_label_count {
    struct pdb_str name;
    struct pdb_map values; /* their hashes */
};

struct pdb_label_counts {
    PDB_VEC(struct pdb_label_count) labels; /* in natural order */
    struct pdb_intern ids;
};

/* Counts every stored label. With `names_only` it reads no samples: it lists each label that any
 * sample of the selected profiles has, with no values. */
enum pdb_status pdb_count_labels(const struct pdb_selection *selection, bool names_only,
                                 const struct pdb_stop *stop, struct pdb_label_counts *out,
                                 struct pdb_error *err);

#endif
