#include "grammar/literal.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "db/text/utf8.h"

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

static int hex_digit(char c)
{
    if (pdb_is_digit(c))
        return c - '0';
    return is_one_of(c, "abcdefABCDEF") ? (c | 0x20) - 'a' + 10 : -1;
}

/* The length of the escape at `at`, or 0 if there is none that we know. */
static size_t escape_at(struct pdb_str body, size_t at, enum pdb_quoting quoting, char *meant)
{
    if (body.ptr[at] != '\\' || at + 1 == body.len)
        return 0;
    char c = body.ptr[at + 1];
    if (is_one_of(c, quoting == PDB_QUOTING_ITEM ? "\\\"'|*?-" : "\\\"'")) {
        *meant = c;
        return 2;
    }
    if (quoting == PDB_QUOTING_EXACT)
        return 0;
    if (c == 'n') {
        *meant = '\n';
        return 2;
    }
    if (c != 'x' || body.len - at < 4)
        return 0;
    int high = hex_digit(body.ptr[at + 2]), low = hex_digit(body.ptr[at + 3]);
    int byte = high * 16 + low;
    /* A regex's \x2e must reach PCRE2 as it is, not as a dot. */
    if (high < 0 || low < 0 || (byte >= ' ' && byte <= '~'))
        return 0;
    *meant = (char)byte;
    return 4;
}

struct pdb_str pdb_unescape(struct pdb_arena *arena, struct pdb_str body, enum pdb_quoting quoting)
{
    struct pdb_buf buf = {.arena = arena};
    for (size_t at = 0; at < body.len;) {
        char c = body.ptr[at];
        size_t length = escape_at(body, at, quoting, &c);
        pdb_buf_char(&buf, c);
        at += length ? length : 1;
    }
    return pdb_buf_view(&buf);
}

/* A backslash stays single where it cannot be taken for an escape, as in main\.run. */
static bool backslash_is_plain(struct pdb_str text, size_t at, enum pdb_quoting quoting)
{
    char meant;
    size_t next = at + 1;
    return next < text.len && !escape_at(text, at, quoting, &meant) &&
           pdb_is_printable(pdb_utf8_next(text, &next));
}

void pdb_put_escaped(struct pdb_buf *buf, struct pdb_str text, enum pdb_quoting quoting, char quote)
{
    if (quoting == PDB_QUOTING_ITEM && pdb_str_is(text, "-"))
        pdb_buf_char(buf, '\\');
    for (size_t at = 0, next = 0; at < text.len; at = next) {
        char c = text.ptr[at];
        if (pdb_is_printable(pdb_utf8_next(text, &next)) || quoting == PDB_QUOTING_EXACT) {
            if (c == quote || (quoting == PDB_QUOTING_ITEM && is_one_of(c, "|*?")) ||
                (c == '\\' && !backslash_is_plain(text, at, quoting)))
                pdb_buf_char(buf, '\\');
            pdb_buf_str(buf, pdb_str_slice(text, at, next));
        } else if (c == '\n') {
            pdb_buf_text(buf, "\\n");
        } else {
            for (; at < next; at++)
                pdb_buf_printf(buf, "\\x%02x", (unsigned char)text.ptr[at]);
        }
    }
}

void pdb_put_quoted(struct pdb_buf *buf, struct pdb_str text, enum pdb_quoting quoting)
{
    pdb_buf_char(buf, '"');
    pdb_put_escaped(buf, text, quoting, '"');
    pdb_buf_char(buf, '"');
}

/* The first of `set` that has no backslash before it, or the length. */
static size_t find_unescaped(struct pdb_str body, const char *set)
{
    size_t at = 0;
    while (at < body.len && !is_one_of(body.ptr[at], set))
        at += body.ptr[at] == '\\' ? 2 : 1;
    return PDB_MIN(at, body.len);
}

size_t pdb_list_item_length(struct pdb_str body)
{
    return find_unescaped(body, "|");
}

struct pdb_pattern pdb_pattern_read(struct pdb_arena *arena, struct pdb_str item)
{
    if (pdb_str_is(item, "-"))
        return (struct pdb_pattern){PDB_STR(""), false};
    if (pdb_str_is(item, "*"))
        return (struct pdb_pattern){PDB_STR("?*"), true};
    if (find_unescaped(item, "*?") == item.len)
        return (struct pdb_pattern){pdb_unescape(arena, item, PDB_QUOTING_ITEM), false};
    struct pdb_buf glob = {.arena = arena};
    for (size_t at = 0; at < item.len;) {
        char c = item.ptr[at];
        size_t length = escape_at(item, at, PDB_QUOTING_ITEM, &c);
        if (c == '\\' || (length && is_one_of(c, "*?")))
            pdb_buf_char(&glob, '\\');
        pdb_buf_char(&glob, c);
        at += length ? length : 1;
    }
    return (struct pdb_pattern){pdb_buf_view(&glob), true};
}

static void put_glob(struct pdb_buf *buf, struct pdb_str glob)
{
    struct pdb_buf plain = {.arena = buf->arena};
    for (size_t at = 0; at < glob.len; at++) {
        if (is_one_of(glob.ptr[at], "*?")) {
            pdb_put_escaped(buf, pdb_buf_view(&plain), PDB_QUOTING_ITEM, '"');
            pdb_buf_char(buf, glob.ptr[at]);
            plain.len = 0;
            continue;
        }
        at += glob.ptr[at] == '\\' && at + 1 < glob.len;
        pdb_buf_char(&plain, glob.ptr[at]);
    }
    pdb_put_escaped(buf, pdb_buf_view(&plain), PDB_QUOTING_ITEM, '"');
}

void pdb_put_pattern(struct pdb_buf *buf, const struct pdb_pattern *pattern)
{
    if (!pattern->text.len)
        pdb_buf_char(buf, '-');
    else if (!pattern->glob)
        pdb_put_escaped(buf, pattern->text, PDB_QUOTING_ITEM, '"');
    else if (pdb_str_is(pattern->text, "?*"))
        pdb_buf_char(buf, '*');
    else
        put_glob(buf, pattern->text);
}

/* `digits` times what `suffix` stands for; NaN if it stands for nothing. */
static double scaled(const char *digits, const char *suffix)
{
    static const char prefixes[] = "KMGTPE";
    char prefix = suffix[0] == 'k' ? 'K' : suffix[0];
    if (!is_one_of(prefix, prefixes))
        return NAN;
    int power = (int)(strchr(prefixes, prefix) - prefixes) + 1;
    bool binary = suffix[1] == 'i';
    suffix += 1 + binary;
    if (suffix[is_one_of(suffix[0], "bB")] || strpbrk(digits, "eE"))
        return NAN;
    if (binary)
        return ldexp(strtod(digits, NULL), 10 * power);
    char exact[80]; /* 1.1 * 1000 is not 1100, but "1.1e3" is */
    snprintf(exact, sizeof exact, "%se%d", digits, 3 * power);
    return strtod(exact, NULL);
}

bool pdb_number_read(struct pdb_str text, double *out)
{
    char copy[64] = {0}, digits[64] = {0}, *end;
    if (!text.len || text.len >= sizeof copy || memchr(text.ptr, '\0', text.len))
        return false;
    memcpy(copy, text.ptr, text.len);
    /* strtod() alone would take "inf" and hexadecimal too. */
    memcpy(digits, copy, strspn(copy, "0123456789+-.eE"));
    *out = strtod(digits, &end);
    size_t used = (size_t)(end - digits);
    digits[used] = '\0';
    if (used && copy[used])
        *out = scaled(digits, copy + used);
    return used && isfinite(*out);
}

void pdb_put_number(struct pdb_buf *buf, double number)
{
    char text[32];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if (strtod(text, NULL) == number)
            break;
    }
    pdb_buf_text(buf, text);
}
