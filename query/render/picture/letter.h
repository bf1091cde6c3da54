/* query/render/picture/letter.h: `regressions` as HTML that can be mailed. */
#ifndef PDB_QUERY_RENDER_PICTURE_LETTER_H
#define PDB_QUERY_RENDER_PICTURE_LETTER_H

#include "query/result/result.h"

void pdb_put_letter(struct pdb_buf *out, const struct pdb_result *result);

#endif
