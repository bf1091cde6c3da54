#include "db/text/json_write.h"

#include <math.h>

#include "db/text/utf8.h"

enum { MAX_DIGITS = 15, NUMBER_ROOM = 32 };

static bool is_plain(char c)
{
    return c >= ' ' && c <= '~' && c != '"' && c != '\\';
}

static void put_special(struct pdb_buf *buf, struct pdb_str text, size_t *at)
{
    size_t start = *at;
    uint32_t character = pdb_utf8_next(text, at);
    if (character == '"' || character == '\\')
        pdb_buf_text(buf, character == '"' ? "\\\"" : "\\\\");
    else if (character == '\n' || character == '\t')
        pdb_buf_text(buf, character == '\n' ? "\\n" : "\\t");
    else if (character == PDB_BAD_BYTE)
        pdb_buf_printf(buf, "\\\\x%02x", (unsigned)(uint8_t)text.ptr[start]);
    else if (!pdb_is_printable(character))
        pdb_buf_printf(buf, "\\u%04x", (unsigned)character);
    else
        pdb_buf_str(buf, pdb_str_slice(text, start, *at));
}

void pdb_put_json_string(struct pdb_buf *buf, struct pdb_str text)
{
    pdb_buf_char(buf, '"');
    for (size_t at = 0; at < text.len;) {
        size_t start = at;
        while (at < text.len && is_plain(text.ptr[at]))
            at++;
        pdb_buf_add(buf, text.ptr + start, at - start);
        if (at < text.len)
            put_special(buf, text, &at);
    }
    pdb_buf_char(buf, '"');
}

/* Writes the last `count` digits of `*value` before `at`, and takes them off it. Two at a time,
 * since each division waits for the one before. */
static char *put_digits(char *at, uint64_t *value, int count)
{
    uint64_t left = *value;
    for (; count >= 2; count -= 2, left /= 100) {
        uint8_t pair = (uint8_t)(left % 100);
        *--at = (char)('0' + pair % 10);
        *--at = (char)('0' + pair / 10);
    }
    if (count) {
        *--at = (char)('0' + left % 10);
        left /= 10;
    }
    *value = left;
    return at;
}

/* Appends magnitude / 10^decimals, where `decimals` leaves room in NUMBER_ROOM. */
static void put_decimal(struct pdb_buf *buf, bool negative, uint64_t magnitude, int decimals)
{
    char text[NUMBER_ROOM];
    char *end = text + sizeof text, *at = end;
    for (; decimals && magnitude % 10 == 0; decimals--)
        magnitude /= 10;
    if (decimals) {
        at = put_digits(at, &magnitude, decimals);
        *--at = '.';
    }
    while (magnitude >= 100)
        at = put_digits(at, &magnitude, 2);
    at = put_digits(at, &magnitude, magnitude >= 10 ? 2 : 1);
    if (negative)
        *--at = '-';
    pdb_buf_add(buf, at, (size_t)(end - at));
}

void pdb_put_integer(struct pdb_buf *buf, int64_t value)
{
    put_decimal(buf, value < 0, value < 0 ? -(uint64_t)value : (uint64_t)value, 0);
}

/* For a size from 1e-6 to 2^63. It is several times quicker than printf. */
static void put_fixed(struct pdb_buf *buf, double value, int digits)
{
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    double size = fabs(value);
    int decimals = digits;
    while (decimals > 0 && size * powers[decimals] >= powers[digits])
        decimals--;
    while (size * powers[decimals] < powers[digits - 1])
        decimals++;
    put_decimal(buf, value < 0, (uint64_t)(size * powers[decimals] + 0.5), decimals);
}

void pdb_put_json_rounded(struct pdb_buf *buf, double value, int digits)
{
    double size = fabs(value);
    if (!isfinite(value))
        pdb_buf_text(buf, "null");
    else if (size < 0x1p63 && (double)(int64_t)value == value)
        pdb_put_integer(buf, (int64_t)value);
    else if (size >= 1e-6 && size < 0x1p63)
        put_fixed(buf, value, digits);
    else
        pdb_buf_printf(buf, "%.*g", digits, value);
}

void pdb_put_json_number(struct pdb_buf *buf, double value)
{
    pdb_put_json_rounded(buf, value, MAX_DIGITS);
}
