#include "grammar/literal.h"

#include <math.h>
#include <stdio.h>

#include "db/text/number.h"
#include "db/text/scan.h"
#include "db/text/utf8.h"

static int hex_digit(char c)
{
    if (pdb_is_digit(c))
        return c - '0';
    return pdb_is_one_of(c, "abcdefABCDEF") ? (c | 0x20) - 'a' + 10 : -1;
}

/* The length of the escape at `at`, or 0 if there is none that we know. */
static size_t escape_at(struct pdb_str body, size_t at, enum pdb_quoting quoting, char *meant)
{
    if (body.ptr[at] != '\\' || at + 1 == body.len)
        return 0;
    char c = body.ptr[at + 1];
    if (pdb_is_one_of(c, quoting == PDB_QUOTING_ITEM ? "\\\"'|*?-" : "\\\"'")) {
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
            if (c == quote || (quoting == PDB_QUOTING_ITEM && pdb_is_one_of(c, "|*?")) ||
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
    while (at < body.len && !pdb_is_one_of(body.ptr[at], set))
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
        if (c == '\\' || (length && pdb_is_one_of(c, "*?")))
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
        if (pdb_is_one_of(glob.ptr[at], "*?")) {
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

bool pdb_number_read(struct pdb_str text, double *out)
{
    static const char prefixes[] = "KMGTPE";
    *out = (double)pdb_parse_decimal(text);
    if (!isnan(*out))
        return true;
    text.len -= pdb_str_ends(text, "B") || pdb_str_ends(text, "b");
    bool binary = pdb_str_ends(text, "i");
    text.len -= binary;
    char prefix = text.len ? text.ptr[--text.len] : '\0';
    prefix = prefix == 'k' ? 'K' : prefix;
    if (!pdb_is_one_of(prefix, prefixes) || pdb_str_contains(text, "e") ||
        pdb_str_contains(text, "E"))
        return false;
    int power = (int)(strchr(prefixes, prefix) - prefixes) + 1;
    /* A long double has digits to spare, so 1.1k comes to exactly 1100. */
    *out = (double)(pdb_parse_decimal(text) * powl(binary ? 1024 : 1000, power));
    return isfinite(*out);
}

void pdb_put_number(struct pdb_buf *buf, double number)
{
    char text[32];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if ((double)pdb_parse_decimal(pdb_str_of(text)) == number)
            break;
    }
    pdb_buf_text(buf, text);
}
