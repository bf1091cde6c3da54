#include "db/text/utf8.h"

struct range {
    uint32_t first, last;
};

static bool is_in(uint32_t character, const struct range *ranges, size_t count)
{
    for (size_t i = 0; i < count && ranges[i].first <= character; i++)
        if (character <= ranges[i].last)
            return true;
    return false;
}

uint32_t pdb_utf8_next(struct pdb_str text, size_t *at)
{
    static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    uint32_t first = (uint8_t)text.ptr[(*at)++];
    if (first < 0x80)
        return first;
    size_t more = first >= 0xf0 ? 3 : first >= 0xe0 ? 2 : 1;
    if (first < 0xc0 || first > 0xf4 || text.len - *at < more)
        return PDB_BAD_BYTE;
    uint32_t character = first & (0x3fU >> more);
    for (size_t i = 0; i < more; i++) {
        uint32_t byte = (uint8_t)text.ptr[*at + i];
        if ((byte & 0xc0) != 0x80)
            return PDB_BAD_BYTE;
        character = character << 6 | (byte & 0x3f);
    }
    bool surrogate = character >= 0xd800 && character <= 0xdfff;
    if (character < smallest[more] || character > 0x10ffff || surrogate)
        return PDB_BAD_BYTE;
    *at += more;
    return character;
}

size_t pdb_utf8_encode(char *into, uint32_t character)
{
    static const uint8_t leads[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t length = character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, character >>= 6)
        into[i] = (char)(0x80 | (character & 0x3f));
    into[0] = (char)(leads[length] | character);
    return length;
}

bool pdb_is_printable(uint32_t character)
{
    /* Controls, line separators, direction marks, and the two characters that XML forbids. */
    static const struct range hidden[] = {
        {0, 0x1f},        {0x7f, 0x9f},     {0x61c, 0x61c},   {0x200e, 0x200f},
        {0x2028, 0x202e}, {0x2066, 0x2069}, {0xfffe, 0xffff}, {PDB_BAD_BYTE, PDB_BAD_BYTE},
    };
    return !is_in(character, hidden, PDB_COUNT(hidden));
}

/* Where the printable run that starts at `from` ends. */
static size_t printable_end(struct pdb_str text, size_t from)
{
    for (size_t next = from; from < text.len; from = next)
        if (!pdb_is_printable(pdb_utf8_next(text, &next)))
            break;
    return from;
}

static void spell_out(struct pdb_buf *buf, struct pdb_str text, size_t *at)
{
    unsigned byte = (uint8_t)text.ptr[*at];
    uint32_t character = pdb_utf8_next(text, at);
    if (byte == '\n' || byte == '\r' || byte == '\t')
        pdb_buf_text(buf, byte == '\n' ? "\\n" : byte == '\r' ? "\\r" : "\\t");
    else if (character == PDB_BAD_BYTE || character < 0x80)
        pdb_buf_printf(buf, "\\x%02x", byte);
    else
        pdb_buf_printf(buf, "\\u%04x", (unsigned)character);
}

void pdb_put_printable(struct pdb_buf *buf, struct pdb_str text)
{
    for (size_t at = 0; at < text.len;) {
        size_t end = printable_end(text, at);
        pdb_buf_str(buf, pdb_str_slice(text, at, end));
        at = end;
        if (at < text.len)
            spell_out(buf, text, &at);
    }
}

struct pdb_str pdb_printable(struct pdb_arena *arena, struct pdb_str text)
{
    if (printable_end(text, 0) == text.len)
        return text;
    struct pdb_buf buf = {.arena = arena};
    pdb_put_printable(&buf, text);
    return pdb_buf_view(&buf);
}

/* wcwidth() needs a UTF-8 locale. These are the main blocks that it would tell us about. */
static size_t character_width(uint32_t character)
{
    static const struct range combining[] = {
        {0x300, 0x36f},   {0x483, 0x489},   {0x591, 0x5bd},   {0x64b, 0x65f},   {0x1ab0, 0x1aff},
        {0x1dc0, 0x1dff}, {0x200b, 0x200d}, {0x2060, 0x2064}, {0x20d0, 0x20ff}, {0x3099, 0x309a},
        {0xfe00, 0xfe0f}, {0xfe20, 0xfe2f}, {0xfeff, 0xfeff},
    };
    static const struct range wide[] = {
        {0x1100, 0x115f},   {0x2e80, 0x303e},   {0x3041, 0xa4cf},   {0xac00, 0xd7a3},
        {0xf900, 0xfaff},   {0xfe30, 0xfe6f},   {0xff00, 0xff60},   {0xffe0, 0xffe6},
        {0x1f300, 0x1f64f}, {0x1f680, 0x1f6ff}, {0x1f900, 0x1faff}, {0x20000, 0x3fffd},
    };
    if (is_in(character, combining, PDB_COUNT(combining)))
        return 0;
    return is_in(character, wide, PDB_COUNT(wide)) ? 2 : 1;
}

size_t pdb_text_width(struct pdb_str text)
{
    size_t width = 0;
    for (size_t at = 0; at < text.len;)
        width += character_width(pdb_utf8_next(text, &at));
    return width;
}

struct pdb_str pdb_text_head(struct pdb_str text, size_t width)
{
    size_t end = 0, used = 0;
    for (size_t next = 0; end < text.len; end = next) {
        used += character_width(pdb_utf8_next(text, &next));
        if (used > width)
            break;
    }
    return pdb_str_slice(text, 0, end);
}

struct pdb_str pdb_text_tail(struct pdb_str text, size_t width)
{
    size_t start = 0;
    for (size_t left = pdb_text_width(text); left > width;)
        left -= character_width(pdb_utf8_next(text, &start));
    return pdb_str_slice(text, start, text.len);
}
