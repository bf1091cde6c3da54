/* query/select/sample.h: a fair few of a selection's profiles, without listing the rest. */
#ifndef PDB_QUERY_SELECT_SAMPLE_H
#define PDB_QUERY_SELECT_SAMPLE_H

#include "query/select/select.h"

/* Keeps the `count` profiles with the lowest ids, which are a fair sample, as single ones. */
enum pdb_status pdb_selection_sample(struct pdb_selection *selection, size_t count,
                                     struct pdb_error *err);

#endif
