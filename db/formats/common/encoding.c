#include <errno.h>
#include <iconv.h>

#include "db/formats/common/unpack.h"

enum { LONGEST_CHARACTER = 4 };

/* The longer marks come first, since UTF-32's little-endian one starts as UTF-16's does. */
static const struct {
    const char *name, *mark;
    size_t mark_size;
} encodings[] = {
    {"UTF-32LE", "\xff\xfe\0\0", 4},
    {"UTF-32BE", "\0\0\xfe\xff", 4},
    {"UTF-16LE", "\xff\xfe", 2},
    {"UTF-16BE", "\xfe\xff", 2},
};

struct wide_text {
    struct pdb_input *bytes;
    const char *encoding;
    iconv_t converter;
    size_t converted;
};

static enum pdb_status fill_from_wide(void *source, char *into, size_t room, size_t *count,
                                      struct pdb_error *err)
{
    struct wide_text *text = source;
    struct pdb_str seen;
    PDB_TRY(pdb_input_peek(text->bytes, LONGEST_CHARACTER, &seen, err));
    char *from = (char *)seen.ptr, *to = into;
    size_t left = seen.len;
    /* It stops short of a character that is bad or cut off, which the next call then meets. */
    iconv(text->converter, &from, &left, &to, &room);
    if (seen.len && left == seen.len)
        return pdb_fail(err, PDB_BAD_INPUT, "the %s text is %s at byte %zu", text->encoding,
                        errno == EINVAL ? "cut off inside a character" : "invalid",
                        text->converted);
    *count = (size_t)(to - into);
    text->converted += seen.len - left;
    pdb_input_skip(text->bytes, seen.len - left);
    return PDB_OK;
}

static void close_converter(void *converter)
{
    iconv_close(converter);
}

static enum pdb_status convert_from(struct pdb_arena *arena, const char *encoding,
                                    struct pdb_input **input, struct pdb_error *err)
{
    struct wide_text *text = PDB_NEW(arena, struct wide_text);
    *text = (struct wide_text){*input, encoding, iconv_open("UTF-8", encoding)};
    if ((intptr_t)text->converter == -1)
        return pdb_fail_errno(err, "iconv cannot convert from %s", encoding);
    pdb_arena_defer(arena, close_converter, text->converter);
    text->bytes->endless = true;
    *input = pdb_input_of_source(arena, fill_from_wide, text, text->bytes->limit);
    return PDB_OK;
}

enum pdb_status pdb_decode_text(struct pdb_arena *arena, struct pdb_input **input,
                                struct pdb_error *err)
{
    struct pdb_str head;
    PDB_TRY(pdb_input_peek(*input, LONGEST_CHARACTER, &head, err));
    for (size_t i = 0; i < PDB_COUNT(encodings); i++) {
        size_t size = encodings[i].mark_size;
        if (head.len >= size && memcmp(head.ptr, encodings[i].mark, size) == 0) {
            PDB_TRY(convert_from(arena, encodings[i].name, input, err));
            break;
        }
    }
    for (;;) {
        PDB_TRY(pdb_input_peek(*input, 3, &head, err));
        if (!pdb_str_starts(head, "\xef\xbb\xbf"))
            return PDB_OK;
        pdb_input_skip(*input, 3);
    }
}
