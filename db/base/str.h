/* db/base/str.h: strings of any bytes, NUL included, and a buffer to build them in. */
#ifndef PDB_BASE_STR_H
#define PDB_BASE_STR_H

#include <stdarg.h>
#include <string.h>

#include "db/base/vec.h"

/* Borrowed, and not terminated. Zeroed is empty. */
struct pdb_str {
    const char *ptr;
    size_t len;
};

struct pdb_strs {
    struct pdb_str *at;
    size_t count, capacity;
};

#define PDB_STR(literal) ((struct pdb_str){"" literal, sizeof(literal) - 1})
/* The arguments for "%.*s". */
#define PDB_FMT(str) (int)(str).len, (str).ptr ? (str).ptr : ""

static inline bool pdb_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline struct pdb_str pdb_str_of(const char *text)
{
    return (struct pdb_str){text, text ? strlen(text) : 0};
}

static inline bool pdb_str_equal(struct pdb_str a, struct pdb_str b)
{
    return a.len == b.len && (a.len == 0 || memcmp(a.ptr, b.ptr, a.len) == 0);
}

static inline bool pdb_str_is(struct pdb_str str, const char *text)
{
    return pdb_str_equal(str, pdb_str_of(text));
}

/* Bytes [from, to). */
static inline struct pdb_str pdb_str_slice(struct pdb_str str, size_t from, size_t to)
{
    return (struct pdb_str){str.ptr ? str.ptr + from : NULL, to - from};
}

bool pdb_str_starts(struct pdb_str str, const char *prefix);
bool pdb_str_ends(struct pdb_str str, const char *suffix);
bool pdb_str_contains(struct pdb_str str, const char *part);
/* Without ASCII white space at either end. */
struct pdb_str pdb_str_trim(struct pdb_str str);
/* What follows the last '/'. */
struct pdb_str pdb_str_basename(struct pdb_str path);
/* Takes the text before the next `separator` off the front of `*rest`. False once the last piece
 * has been taken; "a;" has two pieces. */
bool pdb_str_next(struct pdb_str *rest, char separator, struct pdb_str *piece);
/* Whatever the case of its letters. Blanks separate the `words`. */
bool pdb_is_among(struct pdb_str word, const char *words);

/* By bytes. */
int pdb_str_compare(struct pdb_str a, struct pdb_str b);
/* Runs of digits compare as numbers: "1.9" < "1.10". Only equal strings give 0. */
int pdb_str_compare_natural(struct pdb_str a, struct pdb_str b);

/* These results are followed by a NUL, so `.ptr` is also a C string. */
struct pdb_str pdb_str_copy(struct pdb_arena *arena, struct pdb_str str);
struct pdb_str pdb_format(struct pdb_arena *arena, const char *format, ...) PDB_PRINTF(2, 3);

void pdb_strs_sort_bytes(struct pdb_strs *list);
/* Sorts naturally and drops repeats. */
void pdb_strs_sort_unique(struct pdb_strs *list);
bool pdb_strs_equal(const struct pdb_strs *a, const struct pdb_strs *b);
bool pdb_strs_has(const struct pdb_strs *list, struct pdb_str str);
/* Whether they have a string in common. */
bool pdb_strs_meet(const struct pdb_strs *a, const struct pdb_strs *b);

/* Start as `{.arena = arena}`. Once anything is added, a NUL follows the bytes. */
struct pdb_buf {
    struct pdb_arena *arena;
    char *ptr;
    size_t len, capacity;
    const struct pdb_limit *limit; /* or NULL; it is raised (arena.h) soon after `len` passes it */
};

/* Room for `more` bytes and a NUL after the present ones; the caller then raises `len`. */
char *pdb_buf_reserve(struct pdb_buf *buf, size_t more);
void pdb_buf_add(struct pdb_buf *buf, const void *bytes, size_t count);
void pdb_buf_str(struct pdb_buf *buf, struct pdb_str str);
void pdb_buf_text(struct pdb_buf *buf, const char *text);
void pdb_buf_char(struct pdb_buf *buf, char c);
void pdb_buf_printf(struct pdb_buf *buf, const char *format, ...) PDB_PRINTF(2, 3);
void pdb_buf_vprintf(struct pdb_buf *buf, const char *format, va_list args) PDB_PRINTF(2, 0);

/* Valid until the buffer next grows. */
static inline struct pdb_str pdb_buf_view(const struct pdb_buf *buf)
{
    return (struct pdb_str){buf->ptr ? buf->ptr : "", buf->len};
}

#endif
