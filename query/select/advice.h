/* query/select/advice.h: what to tell someone whose selector or label finds nothing. */
#ifndef PDB_QUERY_SELECT_ADVICE_H
#define PDB_QUERY_SELECT_ADVICE_H

#include "query/select/select.h"

/* PDB_NO_MATCH for an empty selection: which part of the selector emptied it, what is there in its
 * place, and the time span of the data. `subject` starts the message: "the baseline ". */
enum pdb_status pdb_explain_empty(const struct pdb_selection *selection, const char *subject,
                                  struct pdb_error *err);

struct pdb_label_advice {
    struct pdb_str warning; /* with the nearest known name; empty if the label is known */
    bool mistyped;          /* that name is so near that it was probably meant */
};

/* A label is known if one of the selections' stores has seen it. */
enum pdb_status pdb_advise_on_label(const struct pdb_selection *selections, size_t count,
                                    struct pdb_str label, struct pdb_label_advice *out,
                                    struct pdb_error *err);

#endif
