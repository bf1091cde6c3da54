/* query/render/data/json.h: results and errors as JSON objects, with no line end. docs/results.md
 * describes them. `<` is not escaped: a page that embeds one must see to that. */
#ifndef PDB_QUERY_RENDER_DATA_JSON_H
#define PDB_QUERY_RENDER_DATA_JSON_H

#include "query/result/result.h"

void pdb_put_json_result(struct pdb_buf *out, const struct pdb_result *result);
/* As an object. */
void pdb_put_json_row(struct pdb_buf *out, const struct pdb_result *result, size_t row);
/* `line` and `column` count from 1; 0 is written as null. */
void pdb_put_json_error(struct pdb_buf *out, struct pdb_str message, size_t line, size_t column);
/* As an object of strings. */
void pdb_put_json_labels(struct pdb_buf *out, const struct pdb_labels *labels);
/* A numeric or flag cell that is not null. */
void pdb_put_json_scalar(struct pdb_buf *out, const struct pdb_field *field, size_t row);

#endif
