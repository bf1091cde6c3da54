#include "db/text/number.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

bool pdb_parse_digits(struct pdb_str text, int64_t *value)
{
    int64_t sum = 0;
    if (!text.len)
        return false;
    for (size_t i = 0; i < text.len; i++)
        if (!pdb_is_digit(text.ptr[i]) || __builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_add_overflow(sum, text.ptr[i] - '0', &sum))
            return false;
    *value = sum;
    return true;
}

/* Only LC_CTYPE is ever set, so the decimal mark is a point. */
long double pdb_parse_decimal(struct pdb_str text)
{
    char copy[128], *end;
    if (!text.len || text.len >= sizeof copy)
        return NAN;
    memcpy(copy, text.ptr, text.len);
    copy[text.len] = '\0';
    /* strtold() alone would take blanks, "inf" and hexadecimal too. */
    if (strspn(copy, "0123456789+-.eE") < text.len)
        return NAN;
    long double number = strtold(copy, &end);
    return !*end && fabsl(number) <= DBL_MAX ? number : NAN;
}

bool pdb_parse_address(struct pdb_str text, uint64_t *value)
{
    if (text.len < 3 || text.len > 18 || !pdb_str_starts(text, "0x"))
        return false;
    uint64_t address = 0;
    for (size_t i = 2; i < text.len; i++) {
        char c = text.ptr[i], letter = (char)(c | 0x20);
        if (!pdb_is_digit(c) && (letter < 'a' || letter > 'f'))
            return false;
        address = address << 4 | (uint64_t)(pdb_is_digit(c) ? c - '0' : letter - 'a' + 10);
    }
    *value = address;
    return true;
}
