/* db/text/number.h: numbers from text. Each call reads all of the text, or fails. */
#ifndef PDB_TEXT_NUMBER_H
#define PDB_TEXT_NUMBER_H

#include "db/base/str.h"

/* Digits alone. False, with `*value` untouched, for anything else and past 63 bits. */
bool pdb_parse_digits(struct pdb_str text, int64_t *value);
/* "0x" and up to 16 hexadecimal digits. False, with `*value` untouched, for anything else. */
bool pdb_parse_address(struct pdb_str text, uint64_t *value);
/* "12", "-3", "31.23", "6." or "1e+06". NaN for anything else, and past the range of a double. */
long double pdb_parse_decimal(struct pdb_str text);

#endif
