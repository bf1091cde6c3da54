/* query/census.h: the labels of a selection and their values, on profiles and samples alike. */
#ifndef PDB_QUERY_CENSUS_H
#define PDB_QUERY_CENSUS_H

#include "db/base/hash.h"
#include "query/select.h"

struct pdb_value_count {
    struct pdb_str value;
    size_t profiles;
    const struct pdb_chosen *last; /* the latest profile counted */
};

struct pdb_label_census {
    struct pdb_str name;
    PDB_VEC(struct pdb_value_count) values; /* in natural order; none is empty */
    struct pdb_intern ids;
    bool sometimes_missing; /* kept only when one label is asked for */
};

struct pdb_census {
    PDB_VEC(struct pdb_label_census) labels; /* in natural order */
    struct pdb_intern ids;
};

/* Counts every stored label. */
enum pdb_status pdb_count_labels(struct pdb_selection *selection, struct pdb_census *out,
                                 struct pdb_error *err);
/* Counts one label, which may be built in. */
enum pdb_status pdb_count_values(struct pdb_selection *selection, struct pdb_str label,
                                 struct pdb_label_census *out, struct pdb_error *err);

#endif
