/* query/advice.h: what to tell someone whose selector or label finds nothing. */
#ifndef PDB_QUERY_ADVICE_H
#define PDB_QUERY_ADVICE_H

#include "query/select.h"

/* PDB_NO_MATCH for an empty selection: which part of the selector emptied it, what is there in its
 * place, and the time span of the data. `subject` starts the message: "the baseline ". */
enum pdb_status pdb_explain_empty(const struct pdb_selection *selection, const char *subject,
                                  const struct pdb_stop *stop, struct pdb_error *err);

/* A warning with the nearest known name, if none of the selections' stores has seen `label`;
 * otherwise the empty string. */
enum pdb_status pdb_advise_on_label(const struct pdb_selection *selections, size_t count,
                                    struct pdb_str label, struct pdb_str *warning,
                                    struct pdb_error *err);

#endif
