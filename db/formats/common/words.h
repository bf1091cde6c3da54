/* db/formats/common/words.h: a line of text as words between blanks. */
#ifndef PDB_FORMATS_COMMON_WORDS_H
#define PDB_FORMATS_COMMON_WORDS_H

#include "db/formats/common/text.h"
#include "db/text/scan.h"

struct pdb_word {
    struct pdb_str text; /* empty if there is none */
    size_t width;        /* with the blanks before it */
};

static inline struct pdb_word pdb_take_word(struct pdb_str *rest)
{
    size_t start = 0;
    while (start < rest->len && pdb_is_blank(rest->ptr[start]))
        start++;
    size_t end = start;
    while (end < rest->len && !pdb_is_blank(rest->ptr[end]))
        end++;
    struct pdb_word word = {pdb_str_slice(*rest, start, end), end};
    *rest = pdb_str_slice(*rest, end, rest->len);
    return word;
}

static inline struct pdb_word pdb_first_word(struct pdb_str text)
{
    return pdb_take_word(&text);
}

static inline struct pdb_word pdb_last_word(struct pdb_str text)
{
    size_t start = text.len;
    while (start && !pdb_is_blank(text.ptr[start - 1]))
        start--;
    size_t padded = start;
    while (padded && pdb_is_blank(text.ptr[padded - 1]))
        padded--;
    return (struct pdb_word){pdb_str_slice(text, start, text.len), text.len - padded};
}

static inline bool pdb_ends_in(struct pdb_str text, char last)
{
    return text.len && text.ptr[text.len - 1] == last;
}

/* False for no text. */
static inline bool pdb_made_of(struct pdb_str text, const char *characters)
{
    for (size_t i = 0; i < text.len; i++)
        if (!pdb_is_one_of(text.ptr[i], characters))
            return false;
    return text.len > 0;
}

#endif
