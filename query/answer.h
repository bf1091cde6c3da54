/* query/answer.h: a settled query to its rows: statistics if it is a diff, then the view. */
#ifndef PDB_QUERY_ANSWER_H
#define PDB_QUERY_ANSWER_H

#include "query/plan/query.h"

enum pdb_status pdb_query_answer(struct pdb_query *query, struct pdb_error *err);

#endif
