#include "query/tree/names/demangle.h"

#include <setjmp.h>
#include <stdlib.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

/* libiberty recurses over its input, and back-references can double the output at each step. */
enum {
    LONGEST_SYMBOL = 8192,
    LONGEST_OUTPUT = 64 * 1024,
    MOST_TEMPLATE_COPIES = 32 * 1024,
    MOST_PACK_REFERENCES = 36,
};

struct output {
    jmp_buf too_long;
    size_t len;
    char text[LONGEST_OUTPUT];
};

typedef int demangler(const char *symbol, int options, demangle_callbackref emit, void *context);

static void collect(const char *text, size_t len, void *context)
{
    struct output *out = context;
    if (len > sizeof out->text - out->len)
        longjmp(out->too_long, 1); /* the callback has no other way to stop the demangler */
    if (len)
        memcpy(out->text + out->len, text, len);
    out->len += len;
}

static bool run(demangler *demangle, const char *symbol, int options, struct output *out)
{
    out->len = 0;
    if (setjmp(out->too_long))
        return false;
    return demangle(symbol, options, collect, out) && out->len > 0;
}

/* libiberty's own limit refuses every C++ symbol over 1,024 bytes, and real ones are longer. What
 * it guards is a table on the stack, of templates (I) times references (R, O). */
static bool fits_the_stack(const char *symbol)
{
    size_t templates = 0, references = 0;
    for (; *symbol; symbol++) {
        templates += *symbol == 'I';
        references += *symbol == 'R' || *symbol == 'O';
    }
    return templates * references <= MOST_TEMPLATE_COPIES;
}

/* For a parameter pack, libiberty searches the expanded tree before it prints anything. Only
 * back-references (S_, S0_, ...) make that tree large. */
static bool packs_are_small(const char *symbol)
{
    if (!strstr(symbol, "Dp") && !strstr(symbol, "sp") && !strstr(symbol, "sZ"))
        return true;
    size_t references = 0;
    for (const char *at = symbol; (at = strchr(at, 'S'));) {
        at += strspn(at, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ");
        references += *at == '_';
    }
    return references <= MOST_PACK_REFERENCES;
}

/* Whether `at` is the second letter of "F?" or "D?", where a Rust binder's 'G' stands. */
static bool follows_binder_tag(const char *start, const char *at)
{
    return at > start && (at[-1] == 'F' || at[-1] == 'D');
}

/* A letter that is an error in place of a binder, and that `symbol` never has in such a place. */
static char spare_letter(const char *symbol)
{
    for (const char *letter = "ZWVJH"; *letter; letter++)
        if (!strstr(symbol, (char[]){'F', *letter, 0}) &&
            !strstr(symbol, (char[]){'D', *letter, 0}))
            return *letter;
    return 0;
}

/* A binder, 'G' and a count in base 62, makes libiberty loop that many times, even where it prints
 * nothing and so cannot be stopped. No real count has three digits, but hashes and identifiers
 * can read the same. So such a 'G' is swapped for a spare letter, and swapped back in the output.
 */
static bool run_rust_v0(char *symbol, struct output *out)
{
    static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    char spare = spare_letter(symbol);
    if (!spare)
        return false;
    for (char *at = symbol; (at = strchr(at, 'G')); at++)
        if (follows_binder_tag(symbol, at) && strspn(at + 1, digits) >= 3)
            *at = spare;
    if (!run(rust_demangle_callback, symbol, DMGL_NO_OPTS, out))
        return false;
    for (char *at = out->text; at < out->text + out->len; at++)
        if (*at == spare && follows_binder_tag(out->text, at))
            *at = 'G';
    return true;
}

/* Rust first, since its legacy symbols are also valid C++. */
static bool run_itanium(const char *symbol, struct output *out)
{
    int options = DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT;
    return run(rust_demangle_callback, symbol, DMGL_NO_OPTS, out) ||
           (fits_the_stack(symbol) && packs_are_small(symbol) &&
            run(cplus_demangle_v3_callback, symbol, options, out));
}

bool pdb_demangle(struct pdb_arena *arena, struct pdb_str *name)
{
    size_t start = pdb_str_starts(*name, "__") ? 1 : 0; /* Mach-O adds an underscore */
    struct pdb_str rest = pdb_str_slice(*name, start, name->len);
    if (!pdb_str_starts(rest, "_Z") && !pdb_str_starts(rest, "_R"))
        return false;
    /* Whatever follows the symbol, such as "@plt", is kept. */
    size_t len = 0;
    while (len < rest.len && !strchr("@ ", rest.ptr[len]))
        len++;
    if (len > LONGEST_SYMBOL)
        return false;
    char symbol[LONGEST_SYMBOL + 1];
    memcpy(symbol, rest.ptr, len);
    symbol[len] = '\0';

    struct output out;
    if (!(symbol[1] == 'R' ? run_rust_v0(symbol, &out) : run_itanium(symbol, &out)))
        return false;
    struct pdb_buf result = {.arena = arena};
    pdb_buf_add(&result, out.text, out.len);
    pdb_buf_str(&result, pdb_str_slice(rest, len, rest.len));
    *name = pdb_buf_view(&result);
    return true;
}

/* The character that `text` starts by escaping, or 0. */
static char rust_escape(struct pdb_str text, size_t *len)
{
    static const struct {
        const char *code;
        char meaning;
    } escapes[] = {{"$LT$", '<'}, {"$GT$", '>'}, {"$LP$", '('}, {"$RP$", ')'},
                   {"$RF$", '&'}, {"$BP$", '*'}, {"$SP$", '@'}, {"$C$", ','}};
    if (!pdb_str_starts(text, "$"))
        return 0;
    for (size_t i = 0; i < PDB_COUNT(escapes); i++) {
        *len = strlen(escapes[i].code);
        if (pdb_str_starts(text, escapes[i].code))
            return escapes[i].meaning;
    }
    *len = strlen("$u7b$");
    if (text.len < *len || text.ptr[1] != 'u' || text.ptr[4] != '$')
        return 0;
    char digits[] = {text.ptr[2], text.ptr[3], '\0'}, *end;
    long code = strtol(digits, &end, 16);
    return *end == '\0' && code >= ' ' && code <= '~' ? (char)code : 0;
}

struct pdb_str pdb_unescape_rust(struct pdb_arena *arena, struct pdb_str name)
{
    /* Other languages use dollar signs too, but a Rust name with any escape has one of these. */
    if (!pdb_str_contains(name, "$LT$") && !pdb_str_contains(name, "$u7b$"))
        return name;
    struct pdb_buf out = {.arena = arena};
    for (size_t at = 0, len; at < name.len; at += len) {
        struct pdb_str rest = pdb_str_slice(name, at, name.len);
        char meaning = rust_escape(rest, &len);
        if (meaning) {
            pdb_buf_char(&out, meaning);
        } else if (pdb_str_starts(rest, "..")) {
            pdb_buf_text(&out, "::");
            len = 2;
        } else {
            /* An underscore pads a part of the path that would start with an escape. */
            bool padding = pdb_str_starts(rest, "_$") && (at == 0 || name.ptr[at - 1] == ':');
            if (!padding)
                pdb_buf_char(&out, *rest.ptr);
            len = 1;
        }
    }
    return pdb_buf_view(&out);
}
