/* db/text/scan.h: reading text from its front. Each take_ function steps past what it reads, and
 * leaves `*rest` alone if that is not there. */
#ifndef PDB_TEXT_SCAN_H
#define PDB_TEXT_SCAN_H

#include "db/base/str.h"

static inline bool pdb_is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

static inline bool pdb_take_prefix(struct pdb_str *rest, const char *prefix)
{
    size_t length = strlen(prefix);
    if (rest->len < length || memcmp(rest->ptr, prefix, length) != 0)
        return false;
    *rest = pdb_str_slice(*rest, length, rest->len);
    return true;
}

static inline struct pdb_str pdb_take_digits(struct pdb_str *rest)
{
    size_t count = 0;
    while (count < rest->len && pdb_is_digit(rest->ptr[count]))
        count++;
    struct pdb_str digits = pdb_str_slice(*rest, 0, count);
    *rest = pdb_str_slice(*rest, count, rest->len);
    return digits;
}

#endif
