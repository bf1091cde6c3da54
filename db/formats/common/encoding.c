#include "db/formats/common/unpack.h"
#include "db/text/utf8.h"

enum { LONGEST_CHARACTER = 4, BYTE_ORDER_MARK = 0xfeff, REPLACEMENT = 0xfffd };

/* UTF-16 or UTF-32. */
struct wide_text {
    struct pdb_input *bytes;
    size_t width;
    bool big_endian;
};

static uint32_t unit_at(const struct wide_text *text, const char *at)
{
    uint32_t unit = 0;
    for (size_t i = 0; i < text->width; i++)
        unit = unit << 8 | (uint8_t)at[text->big_endian ? i : text->width - 1 - i];
    return unit;
}

/* Takes a character off the front of `bytes`. */
static uint32_t take_character(const struct wide_text *text, struct pdb_str *bytes)
{
    uint32_t code = unit_at(text, bytes->ptr);
    *bytes = pdb_str_slice(*bytes, text->width, bytes->len);
    if (text->width == 2 && code >> 10 == 0xd800 >> 10 && bytes->len >= 2) {
        uint32_t low = unit_at(text, bytes->ptr);
        if (low >> 10 == 0xdc00 >> 10) {
            *bytes = pdb_str_slice(*bytes, 2, bytes->len);
            return 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
        }
    }
    return code > 0x10ffff || code >> 11 == 0xd800 >> 11 ? REPLACEMENT : code;
}

static enum pdb_status fill_from_wide(void *source, char *into, size_t room, size_t *count,
                                      struct pdb_error *err)
{
    struct wide_text *text = source;
    struct pdb_str seen;
    PDB_TRY(pdb_input_peek(text->bytes, LONGEST_CHARACTER, &seen, err));
    if (seen.len && seen.len < text->width)
        return pdb_fail(err, PDB_BAD_INPUT, "the UTF-%zu text is cut off inside a character",
                        text->width * 8);
    /* Until the end is in sight, the last bytes may be half of a pair. */
    size_t least = seen.len < LONGEST_CHARACTER ? text->width : LONGEST_CHARACTER;
    struct pdb_str left = seen;
    for (*count = 0; left.len >= least && room - *count >= LONGEST_CHARACTER;)
        *count += pdb_utf8_encode(into + *count, take_character(text, &left));
    pdb_input_skip(text->bytes, seen.len - left.len);
    return PDB_OK;
}

enum pdb_status pdb_decode_text(struct pdb_arena *arena, struct pdb_input **input,
                                struct pdb_error *err)
{
    static const struct wide_text encodings[] = {
        {NULL, 4, false}, {NULL, 4, true}, {NULL, 2, false}, {NULL, 2, true}};
    struct pdb_str head;
    PDB_TRY(pdb_input_peek(*input, LONGEST_CHARACTER, &head, err));
    for (size_t i = 0; i < PDB_COUNT(encodings); i++) {
        if (head.len < encodings[i].width || unit_at(&encodings[i], head.ptr) != BYTE_ORDER_MARK)
            continue;
        struct wide_text *text = pdb_copy(arena, &encodings[i], 1, sizeof *text);
        text->bytes = *input;
        text->bytes->endless = true;
        *input = pdb_input_of_source(arena, fill_from_wide, text, text->bytes->limit);
        break;
    }
    for (;;) {
        PDB_TRY(pdb_input_peek(*input, 3, &head, err));
        if (!pdb_str_starts(head, "\xef\xbb\xbf"))
            return PDB_OK;
        pdb_input_skip(*input, 3);
    }
}
