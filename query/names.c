#include "query/names.h"

#include "query/names/demangle.h"
#include "query/names/steady.h"

static bool has_char(struct pdb_str text, char c)
{
    return memchr(text.ptr, c, text.len) != NULL;
}

static struct pdb_str without_end(struct pdb_str text, size_t count)
{
    return pdb_str_slice(text, 0, text.len - count);
}

/* "a.py:12" gives "a.py". */
static struct pdb_str without_line(struct pdb_str text)
{
    size_t len = text.len;
    while (len > 0 && pdb_is_digit(text.ptr[len - 1]))
        len--;
    bool found = len > 1 && len < text.len && text.ptr[len - 1] == ':';
    return found ? pdb_str_slice(text, 0, len - 1) : text;
}

/* GCC's ".cold" carries no number, so it looks like a Go function or a Java method called cold.
 * It is dropped only from what reads as a C or C++ symbol. */
static struct pdb_str without_cold(struct pdb_str name)
{
    if (!pdb_str_ends(name, ".cold"))
        return name;
    struct pdb_str base = without_end(name, strlen(".cold"));
    if (base.len == 0 || has_char(base, '.') || has_char(base, '/') || pdb_str_is(base, "main"))
        return name;
    bool java_class = base.ptr[0] >= 'A' && base.ptr[0] <= 'Z' && !has_char(base, '_') &&
                      !pdb_str_contains(base, "::");
    return java_class ? name : base;
}

/* V8 tells perf of "JS:*price /app/cart.js:12:3", with a prefix and a mark for each tier. */
static bool clean_v8(struct pdb_arena *arena, struct pdb_str *name)
{
    static const char *const prefixes[] = {
        "JS:", "LazyCompile:", "Function:", "Script:", "Eval:", "InterpretedFunction:"};
    size_t at = 0;
    for (size_t i = 0; i < PDB_COUNT(prefixes); i++)
        if (pdb_str_starts(*name, prefixes[i]))
            at = strlen(prefixes[i]);
    if (at == 0 || at == name->len || name->ptr[at] == ':') /* not C++'s JS::Call */
        return false;
    while (at < name->len && has_char(PDB_STR("~^+*'"), name->ptr[at]))
        at++;
    struct pdb_str rest = pdb_str_slice(*name, at, name->len);
    if (pdb_str_starts(rest, " ")) /* only its place tells it from others */
        *name = pdb_format(arena, "(anonymous)%.*s", PDB_FMT(rest));
    else
        *name = without_line(without_line(rest));
    return true;
}

/* Samplers of Python and Ruby name the line that was running. The file stays, since it is all that
 * tells one __init__ from another. */
static struct pdb_str without_running_line(struct pdb_arena *arena, struct pdb_str name)
{
    if (pdb_str_ends(name, ")") && pdb_str_contains(name, " (")) { /* py-spy: f (a.py:12) */
        struct pdb_str head = without_line(without_end(name, 1));
        if (head.len + 1 == name.len || without_line(head).len < head.len)
            return name; /* with a column, it is where a JavaScript function starts */
        struct pdb_buf out = {.arena = arena};
        pdb_buf_str(&out, head);
        pdb_buf_char(&out, ')');
        return pdb_buf_view(&out);
    }
    bool austin = pdb_str_contains(name, ".py:") || pdb_str_starts(name, "<frozen ");
    bool rbspy = pdb_str_contains(name, " - ") && pdb_str_contains(name, ".rb:");
    return austin || rbspy ? without_line(name) : name;
}

struct pdb_str pdb_clean_name(struct pdb_arena *arena, struct pdb_str raw)
{
    if (raw.len == 0)
        return raw;
    struct pdb_str name = pdb_steady_name(arena, raw);
    if (pdb_demangle(arena, &name))
        return pdb_steady_name(arena, name); /* now "[clone .cold]" shows */
    if (has_char(name, '$'))
        name = pdb_unescape_rust(arena, name);
    if (has_char(name, ':') && !clean_v8(arena, &name))
        name = without_running_line(arena, name);
    name = without_cold(name);
    return name.len ? name : raw;
}
