#include "db/base/str.h"

#include <stdio.h>
#include <strings.h>

#include "db/base/stop.h"

bool pdb_str_starts(struct pdb_str str, const char *prefix)
{
    size_t len = strlen(prefix);
    return str.len >= len && pdb_str_is(pdb_str_slice(str, 0, len), prefix);
}

bool pdb_str_ends(struct pdb_str str, const char *suffix)
{
    size_t len = strlen(suffix);
    return str.len >= len && pdb_str_is(pdb_str_slice(str, str.len - len, str.len), suffix);
}

bool pdb_str_contains(struct pdb_str str, const char *part)
{
    return !*part || (str.len && memmem(str.ptr, str.len, part, strlen(part)));
}

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

struct pdb_str pdb_str_trim(struct pdb_str str)
{
    size_t from = 0, to = str.len;
    while (from < to && is_space(str.ptr[from]))
        from++;
    while (from < to && is_space(str.ptr[to - 1]))
        to--;
    return pdb_str_slice(str, from, to);
}

struct pdb_str pdb_str_basename(struct pdb_str path)
{
    const char *slash = path.len ? memrchr(path.ptr, '/', path.len) : NULL;
    return slash ? pdb_str_slice(path, (size_t)(slash - path.ptr) + 1, path.len) : path;
}

bool pdb_str_next(struct pdb_str *rest, char separator, struct pdb_str *piece)
{
    if (!rest->ptr)
        return false;
    const char *end = memchr(rest->ptr, separator, rest->len);
    *piece = (struct pdb_str){rest->ptr, end ? (size_t)(end - rest->ptr) : rest->len};
    *rest = end ? pdb_str_slice(*rest, piece->len + 1, rest->len) : (struct pdb_str){0};
    return true;
}

int pdb_str_compare(struct pdb_str a, struct pdb_str b)
{
    size_t shared = PDB_MIN(a.len, b.len);
    int order = shared ? memcmp(a.ptr, b.ptr, shared) : 0;
    return order ? order : PDB_ORDER(a.len, b.len);
}

static bool digit_at(struct pdb_str str, size_t at)
{
    return at < str.len && str.ptr[at] >= '0' && str.ptr[at] <= '9';
}

/* Steps over the digits at `*at` and gives them without leading zeros. */
static struct pdb_str take_number(struct pdb_str str, size_t *at)
{
    while (digit_at(str, *at) && str.ptr[*at] == '0')
        ++*at;
    size_t from = *at;
    while (digit_at(str, *at))
        ++*at;
    return pdb_str_slice(str, from, *at);
}

int pdb_str_compare_natural(struct pdb_str a, struct pdb_str b)
{
    size_t i = 0, j = 0;
    while (i < a.len && j < b.len) {
        int order;
        if (digit_at(a, i) && digit_at(b, j)) {
            struct pdb_str x = take_number(a, &i), y = take_number(b, &j);
            order = x.len != y.len ? PDB_ORDER(x.len, y.len) : pdb_str_compare(x, y);
        } else {
            order = (unsigned char)a.ptr[i++] - (unsigned char)b.ptr[j++];
        }
        if (order)
            return order;
    }
    return i < a.len || j < b.len ? PDB_ORDER(a.len - i, b.len - j) : pdb_str_compare(a, b);
}

struct pdb_str pdb_str_copy(struct pdb_arena *arena, struct pdb_str str)
{
    char *copy = pdb_alloc_raw(arena, str.len + 1, 1);
    if (str.len)
        memcpy(copy, str.ptr, str.len);
    copy[str.len] = '\0';
    return (struct pdb_str){copy, str.len};
}

struct pdb_str pdb_format(struct pdb_arena *arena, const char *format, ...)
{
    struct pdb_buf buf = {.arena = arena};
    va_list args;
    va_start(args, format);
    pdb_buf_vprintf(&buf, format, args);
    va_end(args);
    return pdb_buf_view(&buf);
}

static int compare_bytes(const void *a, const void *b, void *unused)
{
    (void)unused;
    return pdb_str_compare(*(const struct pdb_str *)a, *(const struct pdb_str *)b);
}

void pdb_strs_sort_bytes(struct pdb_strs *list)
{
    pdb_sort(list->at, list->count, sizeof *list->at, compare_bytes, NULL);
}

static int compare_natural(const void *a, const void *b, void *unused)
{
    (void)unused;
    return pdb_str_compare_natural(*(const struct pdb_str *)a, *(const struct pdb_str *)b);
}

void pdb_strs_sort_unique(struct pdb_strs *list)
{
    size_t kept = 0;
    pdb_sort(list->at, list->count, sizeof *list->at, compare_natural, NULL);
    for (size_t i = 0; i < list->count; i++)
        if (kept == 0 || !pdb_str_equal(list->at[kept - 1], list->at[i]))
            list->at[kept++] = list->at[i];
    list->count = kept;
}

bool pdb_strs_equal(const struct pdb_strs *a, const struct pdb_strs *b)
{
    bool same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++)
        same = pdb_str_equal(a->at[i], b->at[i]);
    return same;
}

bool pdb_strs_has(const struct pdb_strs *list, struct pdb_str str)
{
    for (size_t i = 0; i < list->count; i++)
        if (pdb_str_equal(list->at[i], str))
            return true;
    return false;
}

char *pdb_buf_reserve(struct pdb_buf *buf, size_t more)
{
    pdb_tick(16 + more);
    if (buf->limit && buf->len > buf->limit->bytes)
        pdb_raise(PDB_LIMIT, buf->limit->message);
    if (buf->capacity - buf->len <= more)
        buf->ptr = pdb_vec_grow(buf->arena, buf->ptr, &buf->capacity, buf->len + more + 32, 1);
    return buf->ptr + buf->len;
}

void pdb_buf_add(struct pdb_buf *buf, const void *bytes, size_t count)
{
    char *end = pdb_buf_reserve(buf, count);
    if (count)
        memcpy(end, bytes, count);
    end[count] = '\0';
    buf->len += count;
}

void pdb_buf_str(struct pdb_buf *buf, struct pdb_str str)
{
    pdb_buf_add(buf, str.ptr, str.len);
}

void pdb_buf_text(struct pdb_buf *buf, const char *text)
{
    pdb_buf_add(buf, text, strlen(text));
}

void pdb_buf_char(struct pdb_buf *buf, char c)
{
    pdb_buf_add(buf, &c, 1);
}

void pdb_buf_vprintf(struct pdb_buf *buf, const char *format, va_list args)
{
    char *end = pdb_buf_reserve(buf, 0);
    va_list first_try;
    va_copy(first_try, args);
    int length = vsnprintf(end, buf->capacity - buf->len, format, first_try);
    va_end(first_try);
    if (length < 0)
        pdb_out_of_memory();
    if ((size_t)length >= buf->capacity - buf->len)
        vsnprintf(pdb_buf_reserve(buf, (size_t)length), (size_t)length + 1, format, args);
    buf->len += (size_t)length;
}

void pdb_buf_printf(struct pdb_buf *buf, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    pdb_buf_vprintf(buf, format, args);
    va_end(args);
}

bool pdb_strs_meet(const struct pdb_strs *a, const struct pdb_strs *b)
{
    for (size_t i = 0; i < a->count; i++)
        if (pdb_strs_has(b, a->at[i]))
            return true;
    return false;
}

bool pdb_is_among(struct pdb_str word, const char *words)
{
    struct pdb_str rest = pdb_str_of(words), other;
    while (word.len && pdb_str_next(&rest, ' ', &other))
        if (other.len == word.len && strncasecmp(other.ptr, word.ptr, word.len) == 0)
            return true;
    return false;
}
