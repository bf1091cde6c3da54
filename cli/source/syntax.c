#include "cli/source/syntax.h"

#include "db/text/scan.h"

enum { TAB = 8 };

size_t cli_indent_of(struct pdb_str line)
{
    size_t width = 0;
    for (size_t i = 0; i < line.len && pdb_is_one_of(line.ptr[i], " \t"); i++)
        width += line.ptr[i] == ' ' ? 1 : TAB - width % TAB;
    return width;
}

bool cli_is_name_character(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || pdb_is_digit(c) || c == '_' ||
           (uint8_t)c >= 0x80;
}

bool cli_next_word(struct pdb_str *rest, struct pdb_str *word)
{
    size_t start = 0;
    while (start < rest->len && !cli_is_name_character(rest->ptr[start]))
        start++;
    size_t end = start;
    while (end < rest->len && cli_is_name_character(rest->ptr[end]))
        end++;
    *word = pdb_str_slice(*rest, start, end);
    *rest = pdb_str_slice(*rest, end, rest->len);
    return word->len > 0;
}

bool cli_has_word(struct pdb_str line, struct pdb_str word)
{
    for (struct pdb_str next; cli_next_word(&line, &next);)
        if (pdb_str_equal(next, word))
            return true;
    return false;
}

bool cli_is_own_name(struct pdb_str word)
{
    return !pdb_is_digit(word.ptr[0]) &&
           !pdb_is_among(word, "_ if else for while in range return break continue and or not var "
                               "let const int err nil null none true false len new self this");
}

struct pdb_str cli_short_name(struct pdb_str name)
{
    struct pdb_str last = {0};
    int depth = 0;
    for (size_t i = 0; i < name.len; i++) {
        struct pdb_str rest = pdb_str_slice(name, i, name.len), word;
        depth += pdb_is_one_of(name.ptr[i], "([<") - (depth && pdb_is_one_of(name.ptr[i], ")]>"));
        if (!cli_is_name_character(name.ptr[i]))
            continue;
        cli_next_word(&rest, &word);
        last = depth || pdb_str_is(word, "const") ? last : word;
        i += word.len - 1;
    }
    struct pdb_str stem = last;
    while (stem.len && pdb_is_digit(stem.ptr[stem.len - 1]))
        stem.len--;
    bool numbered = stem.len < last.len && pdb_is_among(stem, "func gowrap deferwrap range");
    bool unnamed =
        !stem.len || numbered || pdb_str_starts(name, "(anonymous)") || pdb_str_is(last, "closure");
    return unnamed ? PDB_STR("") : last;
}

static struct pdb_str extension_of(struct pdb_str path)
{
    const char *dot = memrchr(path.ptr, '.', path.len);
    return dot ? pdb_str_slice(path, (size_t)(dot - path.ptr) + 1, path.len) : PDB_STR("");
}

/* Of the string at the front of `text`; 0 if there is none, or it does not end on this line. */
static size_t string_length(struct pdb_str text)
{
    for (size_t i = 1; i < text.len && pdb_is_one_of(text.ptr[0], "\"'`"); i++) {
        if (text.ptr[i] == text.ptr[0])
            return i + 1;
        i += text.ptr[i] == '\\';
    }
    return 0;
}

/* Likewise of a blank or a comment. */
static size_t gap_length(struct pdb_str text, bool hash_comments)
{
    if (pdb_str_starts(text, hash_comments ? "#" : "//"))
        return text.len;
    if (hash_comments || !pdb_str_starts(text, "/*"))
        return pdb_is_one_of(text.ptr[0], " \t");
    const char *end = memmem(text.ptr + 2, text.len - 2, "*/", 2);
    return end ? (size_t)(end - text.ptr) + 2 : text.len;
}

struct cli_code cli_code_of(struct pdb_arena *arena, struct pdb_str path, struct pdb_str line)
{
    struct pdb_buf exact = {.arena = arena}, bare = exact, shape = exact;
    bool hash_comments = pdb_is_among(extension_of(path), "py rb sh pl r jl ex exs");
    struct pdb_str rest = pdb_str_trim(line);
    if (pdb_str_starts(rest, "* ") || pdb_str_is(rest, "*") || pdb_str_is(rest, "*/"))
        rest.len = 0;
    while (rest.len) {
        size_t gap = gap_length(rest, hash_comments), string = string_length(rest);
        struct pdb_str token = pdb_str_slice(rest, 0, PDB_MAX(PDB_MAX(gap, string), 1));
        bool word = cli_is_name_character(rest.ptr[0]);
        if (word)
            cli_next_word(&rest, &token);
        else
            rest = pdb_str_slice(rest, token.len, rest.len);
        if (gap)
            continue;
        if (word && bare.len && cli_is_name_character(bare.ptr[bare.len - 1]))
            pdb_buf_char(&bare, ' ');
        pdb_buf_str(&exact, token);
        token = string ? PDB_STR("\"\"") : token;
        pdb_buf_str(&bare, token);
        bool renamable = word && cli_is_own_name(token) && !pdb_str_starts(rest, "(");
        pdb_buf_str(&shape, renamable ? PDB_STR("x") : token);
    }
    if (exact.len && pdb_str_is(extension_of(path), "py")) {
        pdb_buf_printf(&exact, " %zu", cli_indent_of(line));
        pdb_buf_printf(&shape, " %zu", cli_indent_of(line));
    }
    return (struct cli_code){pdb_buf_view(&exact), pdb_buf_view(&bare), pdb_buf_view(&shape)};
}
