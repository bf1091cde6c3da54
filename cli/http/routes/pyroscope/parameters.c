#include "cli/http/routes/pyroscope/parameters.h"

#include <errno.h>
#include <stdlib.h>

#include "grammar/parse.h"

#define DIGITS "0123456789"

static bool is_word(struct pdb_str text, const char *marks)
{
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        bool letter = (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
        if (!letter && !(c >= '0' && c <= '9') && !(c && strchr(marks, c)))
            return false;
    }
    return text.len > 0;
}

static enum pdb_status parse_labels(struct pdb_arena *arena, struct pdb_str text,
                                    struct pdb_labels *labels, struct pdb_error *err)
{
    struct pdb_str pair, key;
    while (pdb_str_next(&text, ',', &pair)) {
        if (pdb_str_trim(pair).len == 0)
            continue;
        if (!pdb_str_contains(pair, "="))
            return pdb_fail(err, PDB_BAD_QUERY, "name: expected KEY=VALUE, found '%.*s'",
                            PDB_FMT(pair));
        pdb_str_next(&pair, '=', &key);
        if (!is_word(pdb_str_trim(key), "_."))
            return pdb_fail(err, PDB_BAD_QUERY,
                            "name: a label's key takes letters, digits, '_' and '.', not '%.*s'",
                            PDB_FMT(key));
        pdb_labels_set(arena, labels, pdb_str_trim(key), pdb_str_trim(pair));
        if (labels->count > PYROSCOPE_MAX_LABELS)
            return pdb_fail(err, PDB_BAD_QUERY, "name: over %d labels", PYROSCOPE_MAX_LABELS);
    }
    return PDB_OK;
}

enum pdb_status pyroscope_parse_name(struct pdb_arena *arena, struct pdb_str text,
                                     struct pdb_str *app, struct pdb_labels *labels,
                                     struct pdb_error *err)
{
    struct pdb_str rest = pdb_str_trim(text);
    *app = PDB_STR("");
    *labels = (struct pdb_labels){0};
    if (pdb_str_contains(rest, "{") && !pdb_str_ends(rest, "}"))
        return pdb_fail(err, PDB_BAD_QUERY, "name: the labels must end with '}'");
    pdb_str_next(&rest, '{', app);
    if (rest.len > 0)
        PDB_TRY(parse_labels(arena, pdb_str_slice(rest, 0, rest.len - 1), labels, err));

    struct pdb_str renamed = pdb_labels_get(labels, PDB_STR("__name__"));
    *app = renamed.len > 0 ? renamed : pdb_str_trim(*app);
    if (app->len == 0)
        return pdb_fail(err, PDB_BAD_QUERY, "name is required, such as name=shop{region=eu}");
    if (!is_word(*app, "_.-/"))
        return pdb_fail(err, PDB_BAD_QUERY,
                        "name: an application takes letters, digits and _ . - /, not '%.*s'",
                        PDB_FMT(*app));
    return PDB_OK;
}

static bool scale(const char *digits, int64_t unit, int64_t *out)
{
    errno = 0;
    int64_t count = strtoll(digits, NULL, 10);
    return errno == 0 && !__builtin_mul_overflow(count, unit, out);
}

static bool parse_digits(struct pdb_arena *arena, struct pdb_str text, int64_t *out)
{
    struct pdb_error no_date;
    if (text.len == 8 && strncmp(text.ptr, "1900", 4) > 0 &&
        pdb_parse_time(pdb_format(arena, "%.4s-%.2s-%.2s", text.ptr, text.ptr + 4, text.ptr + 6), 0,
                       out, &no_date) == PDB_OK)
        return true;
    int64_t unit = text.len == 19   ? 1
                   : text.len == 16 ? 1000
                   : text.len == 13 ? PDB_MILLISECOND
                                    : PDB_SECOND;
    return scale(text.ptr, unit, out);
}

/* "-1h", "+30sec", "-1d12h". A unit is told by how it starts. */
static bool add_offset(const char *text, int64_t *time)
{
    static const struct {
        const char *start;
        int64_t size;
    } units[] = {{"s", PDB_SECOND},  {"mon", 30 * PDB_DAY}, {"M", 30 * PDB_DAY},
                 {"m", PDB_MINUTE},  {"h", PDB_HOUR},       {"d", PDB_DAY},
                 {"w", 7 * PDB_DAY}, {"y", 365 * PDB_DAY}};
    if (*text != '-' && *text != '+')
        return *text == '\0';
    int sign = *text++ == '-' ? -1 : 1;
    do {
        size_t digits = strspn(text, DIGITS), unit = 0;
        while (unit < PDB_COUNT(units) &&
               !pdb_str_starts(pdb_str_of(text + digits), units[unit].start))
            unit++;
        int64_t span;
        if (digits == 0 || unit == PDB_COUNT(units) ||
            !scale(text, sign * units[unit].size, &span) ||
            __builtin_add_overflow(*time, span, time))
            return false;
        text += digits + strcspn(text + digits, DIGITS);
    } while (*text);
    return true;
}

enum pdb_status pyroscope_time_parameter(const struct http_request *request, const char *name,
                                         int64_t *out, struct pdb_error *err)
{
    struct pdb_str given = http_parameter(request, name);
    struct pdb_buf text = {.arena = request->work};
    for (size_t i = 0; i < given.len; i++)
        if (!strchr("_, ", given.ptr[i]))
            pdb_buf_char(&text, given.ptr[i]);
    if (text.len == 0)
        return PDB_OK;

    *out = request->now;
    bool read;
    if (strspn(text.ptr, DIGITS) == text.len)
        read = parse_digits(request->work, pdb_buf_view(&text), out);
    else if (pdb_str_starts(pdb_buf_view(&text), "now"))
        read = add_offset(text.ptr + strlen("now"), out);
    else
        read = pdb_parse_time(given, request->now, out, err) == PDB_OK;
    if (read)
        return PDB_OK;
    return pdb_fail(err, PDB_BAD_QUERY,
                    "%s must be a Unix time, or one such as now-1h, before the year 2262; not '%s'",
                    name, given.ptr);
}
