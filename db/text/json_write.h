/* db/text/json_write.h: JSON values, appended to a buffer. The caller writes the punctuation. */
#ifndef PDB_TEXT_JSON_WRITE_H
#define PDB_TEXT_JSON_WRITE_H

#include "db/base/str.h"

/* Any bytes, quoted. A byte that is not UTF-8 becomes text such as \xff, so that different names
 * stay different. Control characters are escaped, so the result is safe for a terminal. */
void pdb_put_json_string(struct pdb_buf *buf, struct pdb_str text);
void pdb_put_integer(struct pdb_buf *buf, int64_t value);
/* Rounded to `digits` significant digits (1 to 15), without trailing zeros; but a whole number that
 * fits in 64 bits is written in full. NaN and infinities are `null`. */
void pdb_put_json_rounded(struct pdb_buf *buf, double value, int digits);
/* The same, to 15 digits. */
void pdb_put_json_number(struct pdb_buf *buf, double value);

#endif
