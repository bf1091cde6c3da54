#include "cli/ab/ini_value.h"

#include <ctype.h>

/* Some editors curl quotation marks as they are typed. */
static const struct {
    const char *open, *close;
    bool apostrophe;
} quotes[] = {{"\"", "\""}, {"'", "'", true}, {"\u201c", "\u201d"}, {"\u2018", "\u2019", true}};

bool cli_take_quoted(struct pdb_str *text, struct pdb_str *inside)
{
    for (size_t i = 0; i < PDB_COUNT(quotes); i++) {
        if (!pdb_str_starts(*text, quotes[i].open))
            continue;
        size_t start = strlen(quotes[i].open), length = strlen(quotes[i].close);
        const char *close = memmem(text->ptr + start, text->len - start, quotes[i].close, length);
        if (!close)
            return false;
        *inside = pdb_str_slice(*text, start, (size_t)(close - text->ptr));
        *text = pdb_str_slice(*text, start + inside->len + length, text->len);
        return true;
    }
    return false;
}

bool cli_has_quote(struct pdb_str text)
{
    for (size_t i = 0; i < PDB_COUNT(quotes); i++) {
        const char *open = quotes[i].open, *close = quotes[i].close;
        if (quotes[i].apostrophe ? pdb_str_starts(text, open) || pdb_str_ends(text, close)
                                 : pdb_str_contains(text, open) || pdb_str_contains(text, close))
            return true;
    }
    return false;
}

/* `C#` and `a;b` hold none. */
static bool starts_comment(struct pdb_str line, size_t at, enum cli_value_kind kind)
{
    bool before = at == 0 || isblank((unsigned char)line.ptr[at - 1]);
    bool after = at + 1 == line.len || isblank((unsigned char)line.ptr[at + 1]);
    if (line.ptr[at] != '#' && line.ptr[at] != ';')
        return false;
    if (kind == CLI_VALUE_PATTERN)
        return before && after;
    return before || (after && line.ptr[at] == ';');
}

static struct pdb_str without_comment(struct pdb_str line, enum cli_value_kind kind)
{
    for (size_t at = 0; at < line.len; at++) {
        struct pdb_str rest = pdb_str_slice(line, at, line.len), inside;
        bool starts_word = at == 0 || strchr(" \t,", line.ptr[at - 1]);
        if (starts_word && cli_take_quoted(&rest, &inside)) {
            at = line.len - rest.len - 1;
            if (pdb_str_starts(rest, "#") || pdb_str_starts(rest, ";"))
                return kind == CLI_VALUE_PATTERN ? line : pdb_str_slice(line, 0, at + 1);
        } else if (starts_comment(line, at, kind)) {
            return pdb_str_trim(pdb_str_slice(line, 0, at));
        }
    }
    return line;
}

static struct pdb_str without_quotes(struct pdb_str line)
{
    struct pdb_str rest = line, inside;
    return cli_take_quoted(&rest, &inside) && !rest.len ? inside : line;
}

enum pdb_status cli_ini_value(struct pdb_arena *arena, struct pdb_str raw, enum cli_value_kind kind,
                              const char **out, struct pdb_error *err)
{
    struct pdb_buf text = {.arena = arena};
    for (struct pdb_str line; pdb_str_next(&raw, '\n', &line);) {
        line = pdb_str_trim(line);
        bool remark = pdb_str_starts(line, "#") ||
                      (pdb_str_starts(line, ";") && !pdb_str_starts(line, ";;")); /* sh's `case` */
        if (remark || !line.len)
            continue;
        if (text.len && (kind == CLI_VALUE_TEXT || kind == CLI_VALUE_PATTERN))
            return pdb_fail(err, PDB_BAD_QUERY,
                            "it takes one line, but '%.*s' is indented further and so continues it",
                            PDB_FMT(line));
        if (kind != CLI_VALUE_SCRIPT)
            line = without_quotes(without_comment(line, kind));
        pdb_buf_printf(&text, "%s%.*s", text.len ? "\n" : "", PDB_FMT(line));
    }
    *out = pdb_buf_view(&text).ptr;
    return text.len ? PDB_OK : pdb_fail(err, PDB_BAD_QUERY, "it has no value");
}
