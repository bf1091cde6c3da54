/* db/base/divisor.h: the greatest common divisor. */
#ifndef PDB_BASE_DIVISOR_H
#define PDB_BASE_DIVISOR_H

#include <stdint.h>

/* With a 0, it is the other number. Equal numbers are the usual case, and cost no division. */
static inline uint64_t pdb_common_divisor(uint64_t a, uint64_t b)
{
    while (b && a != b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

#endif
