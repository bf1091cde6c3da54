#include "db/text/utf8.h"

#include <utf8proc.h>

uint32_t pdb_utf8_next(struct pdb_str text, size_t *at)
{
    utf8proc_int32_t character = (uint8_t)text.ptr[*at];
    utf8proc_ssize_t length = 1;
    if (character >= 0x80) /* nearly all text is ASCII, which is not worth a call */
        length = utf8proc_iterate((const uint8_t *)text.ptr + *at,
                                  (utf8proc_ssize_t)(text.len - *at), &character);
    *at += length > 0 ? (size_t)length : 1;
    return length > 0 ? (uint32_t)character : PDB_BAD_BYTE;
}

void pdb_put_character(struct pdb_buf *buf, uint32_t character)
{
    uint8_t bytes[4];
    pdb_buf_add(buf, bytes, (size_t)utf8proc_encode_char((utf8proc_int32_t)character, bytes));
}

bool pdb_is_printable(uint32_t character)
{
    /* Controls, line separators, direction marks, and the two characters that XML forbids. */
    static const struct {
        uint32_t first, last;
    } hidden[] = {
        {0, 0x1f},        {0x7f, 0x9f},     {0x61c, 0x61c},   {0x200e, 0x200f},
        {0x2028, 0x202e}, {0x2066, 0x2069}, {0xfffe, 0xffff}, {PDB_BAD_BYTE, PDB_BAD_BYTE},
    };
    for (size_t i = 0; i < PDB_COUNT(hidden) && hidden[i].first <= character; i++)
        if (character <= hidden[i].last)
            return false;
    return true;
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

static size_t character_width(uint32_t character)
{
    return character < 0x80 ? 1 : (size_t)utf8proc_charwidth((utf8proc_int32_t)character);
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
