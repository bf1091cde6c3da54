/* Numbers are worked on as decimal digits: a double would lose the end of a time in nanoseconds. */
#include "db/text/json.h"
#include "db/text/scan.h"

enum { LARGEST_EXPONENT = 1000000 };

/* The digits of `whole` and then `fraction`, with the point moved right by `exponent`. */
struct decimal {
    bool negative;
    struct pdb_str whole, fraction;
    int64_t exponent;
};

static bool parse_decimal(struct pdb_str text, struct decimal *out)
{
    *out = (struct decimal){.negative = pdb_take_prefix(&text, "-")};
    out->whole = pdb_take_digits(&text);
    if (pdb_take_prefix(&text, "."))
        out->fraction = pdb_take_digits(&text);
    if (pdb_take_prefix(&text, "e") || pdb_take_prefix(&text, "E")) {
        bool negative = !pdb_take_prefix(&text, "+") && pdb_take_prefix(&text, "-");
        struct pdb_str digits = pdb_take_digits(&text);
        if (digits.len == 0)
            return false;
        for (size_t i = 0; i < digits.len && out->exponent < LARGEST_EXPONENT; i++)
            out->exponent = out->exponent * 10 + (digits.ptr[i] - '0');
        if (negative)
            out->exponent = -out->exponent;
    }
    return out->whole.len > 0 && text.len == 0;
}

static int digit_at(const struct decimal *number, int64_t index)
{
    size_t at = (size_t)index;
    if (index < 0 || at >= number->whole.len + number->fraction.len)
        return 0;
    if (at < number->whole.len)
        return number->whole.ptr[at] - '0';
    return number->fraction.ptr[at - number->whole.len] - '0';
}

static bool convert(const struct pdb_json *value, int exponent, bool may_round, int64_t *out)
{
    struct decimal number;
    if (!parse_decimal(pdb_json_string(value), &number))
        return false;
    int64_t digits = (int64_t)(number.whole.len + number.fraction.len);
    int64_t point = (int64_t)number.whole.len + number.exponent + exponent, result = 0;
    int sign = number.negative ? -1 : 1; /* given to each digit, as INT64_MIN has no opposite */
    for (int64_t i = 0; i < point && (i < digits || result != 0); i++)
        if (__builtin_mul_overflow(result, 10, &result) ||
            __builtin_add_overflow(result, sign * digit_at(&number, i), &result))
            return false;
    for (int64_t i = PDB_MAX(point, 0); !may_round && i < digits; i++)
        if (digit_at(&number, i) != 0)
            return false;
    if (digit_at(&number, point) >= 5 && __builtin_add_overflow(result, sign, &result))
        return false;
    *out = result;
    return true;
}

bool pdb_json_scaled(const struct pdb_json *value, int exponent, int64_t *out)
{
    return convert(value, exponent, true, out);
}

bool pdb_json_integer(const struct pdb_json *value, int64_t *out)
{
    return convert(value, 0, false, out);
}
