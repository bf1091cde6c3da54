/* grammar/editing/spans.h: a statement's parts as they were typed, for whatever edits it in parts.
 */
#ifndef PDB_GRAMMAR_EDITING_SPANS_H
#define PDB_GRAMMAR_EDITING_SPANS_H

#include "db/base/str.h"

/* Appends JSON, which docs/openapi.yaml describes under /api/parse. Any text has them: it is
 * cut at each `|`, and a source that does not parse has no selectors. It also says what is
 * wrong with the text as a script, whose relative times count from `now`. */
void pdb_put_spans(struct pdb_buf *json, struct pdb_str text, int64_t now);

#endif
