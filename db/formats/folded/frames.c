#include "db/formats/folded/frames.h"

#include "db/formats/common/words.h"
#include "db/formats/folded/line.h"

/* No further back or ahead of a semicolon is looked at, which keeps the time linear. */
enum { LONGEST_TYPE = 1024 };

static bool is_in_class_name(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || pdb_is_digit(c) || (c & 0x80) ||
           c == '/' || c == '$' || c == '_' || c == '.' || c == '+';
}

/* The name of a class that ends at `end`, with whatever letters run into it. */
static struct pdb_str class_before(struct pdb_str text, size_t end)
{
    size_t start = end;
    while (start && end - start < LONGEST_TYPE && is_in_class_name(text.ptr[start - 1]))
        start--;
    return pdb_str_slice(text, start, end);
}

/* perf's JVM agents write "Lshop/Cart;::add", or once "Lshop/Cart;.add". An allocated class is
 * "Lshop/Cart;_[i]". */
static bool ends_owner(struct pdb_str text, size_t at)
{
    struct pdb_str owner = class_before(text, at), after = pdb_str_slice(text, at + 1, text.len);
    return pdb_str_starts(owner, "L") &&
           (pdb_str_starts(after, "::") || pdb_str_starts(after, "_[") ||
            (pdb_str_starts(after, ".") && pdb_str_contains(owner, "/")));
}

/* Past the JVM type at `at`, or `at` itself if there is none. */
static size_t skip_type(struct pdb_str text, size_t at)
{
    size_t end = at;
    while (end < text.len && text.ptr[end] == '[')
        end++;
    if (end == text.len || !text.ptr[end] || !strchr("BCDFIJSVZL", text.ptr[end]))
        return at;
    if (text.ptr[end++] != 'L')
        return end;
    while (end < text.len && is_in_class_name(text.ptr[end]))
        end++;
    return end < text.len && text.ptr[end] == ';' ? end + 1 : at;
}

/* Past the signature, such as "(Lshop/Item;I)V", that opens at `open`; 0 if it is none. */
static size_t skip_signature(struct pdb_str text, size_t open)
{
    text.len = PDB_MIN(text.len, open + 16 * LONGEST_TYPE);
    size_t at = open + 1, next;
    while ((next = skip_type(text, at)) > at)
        at = next;
    if (at == text.len || text.ptr[at] != ')')
        return 0;
    size_t end = skip_type(text, at + 1);
    struct pdb_str after = pdb_str_slice(text, end, text.len);
    bool ends_name =
        !after.len || *after.ptr == ';' || *after.ptr == ':' || pdb_str_starts(after, "_[");
    return ends_name ? end : at + 1;
}

/* Rust's "[u8; 32]" and Go's "struct { a int; b int }": a blank follows, inside brackets. */
static bool lies_in_brackets(struct pdb_str text, size_t at)
{
    int open = 0;
    for (size_t i = at; open <= 0 && i-- > 0 && at - i < LONGEST_TYPE;)
        open +=
            (text.ptr[i] == '[' || text.ptr[i] == '{') - (text.ptr[i] == ']' || text.ptr[i] == '}');
    for (size_t i = at + 1; open > 0 && i < text.len && i - at < LONGEST_TYPE / 4; i++) {
        if (text.ptr[i] == ';' && (i + 1 == text.len || text.ptr[i + 1] != ' '))
            return false;
        open +=
            (text.ptr[i] == '[' || text.ptr[i] == '{') - (text.ptr[i] == ']' || text.ptr[i] == '}');
        if (!open)
            return true;
    }
    return false;
}

static size_t find(struct pdb_str text, size_t from, char wanted)
{
    const char *found = memchr(text.ptr + from, wanted, text.len - from);
    return found ? (size_t)(found - text.ptr) : text.len;
}

/* Past the quote that closes a command line, or 0 if there is none. `inside`: it opened earlier. */
static size_t skip_command_line(struct pdb_str text, bool inside)
{
    for (size_t at = inside ? 0 : find(text, 0, '"') + 1; (at = find(text, at, '"')) < text.len;
         at++)
        if (at + 1 == text.len || text.ptr[at + 1] == ';')
            return at + 1;
    return 0;
}

struct splitter {
    struct pdb_str rest;
    const char *parenthesis; /* the next one, or the end */
};

/* Past a signature that opens between `from` and the semicolon at `end`, or 0. */
static size_t skip_open_signature(struct splitter *frames, size_t from, size_t end)
{
    struct pdb_str text = frames->rest;
    if (frames->parenthesis > text.ptr + end || text.ptr[end - 1] == ')')
        return 0;
    if (frames->parenthesis < text.ptr + from)
        frames->parenthesis = text.ptr + find(text, from, '(');
    if (frames->parenthesis > text.ptr + end)
        return 0;
    const char *open = memrchr(text.ptr + from, '(', end - from);
    return skip_signature(text, (size_t)(open - text.ptr));
}

static size_t frame_end(struct splitter *frames)
{
    struct pdb_str text = frames->rest;
    for (size_t from = 0;;) {
        size_t end = find(text, from, ';');
        if (end == from || end == text.len)
            return end;
        char next = end + 1 < text.len ? text.ptr[end + 1] : '\0';
        if ((from = skip_open_signature(frames, from, end)) > end)
            continue;
        if (next == ' ' ? !lies_in_brackets(text, end)
                        : (next != ':' && next != '.' && next != '_') || !ends_owner(text, end))
            return end;
        from = end + 1;
    }
}

void pdb_folded_split(struct pdb_arena *arena, struct pdb_str stack, size_t most,
                      struct pdb_strs *names)
{
    struct splitter frames = {stack, stack.ptr + find(stack, 0, '(')};
    for (names->count = 0; frames.rest.len && names->count < most;) {
        struct pdb_str text = frames.rest;
        bool process = *text.ptr == 'p' && pdb_opens_command_line(text);
        size_t end = process ? skip_command_line(text, false) : 0;
        struct pdb_str name = {text.ptr, end ? end : frame_end(&frames)};
        frames.rest = pdb_str_slice(text, PDB_MIN(name.len + 1, text.len), text.len);
        if (name.len && (*name.ptr <= ' ' || name.ptr[name.len - 1] <= ' '))
            name = pdb_str_trim(name);
        if (name.len)
            PDB_PUSH(arena, *names, name);
    }
}

void pdb_folded_split_plainly(struct pdb_arena *arena, struct pdb_str stack, size_t most,
                              struct pdb_strs *names)
{
    names->count = 0;
    for (struct pdb_str name; names->count < most && pdb_str_next(&stack, ';', &name);)
        if (name.len)
            PDB_PUSH(arena, *names, name);
}

bool pdb_folded_runs_on(struct pdb_str line, bool inside)
{
    if (!inside && !pdb_opens_command_line(line))
        return false;
    if (!pdb_take_count(&line, &(struct pdb_count){0}))
        return true;
    for (; inside || pdb_opens_command_line(line); inside = false) {
        size_t end = skip_command_line(line, inside);
        if (!end)
            return true;
        line = pdb_str_slice(line, PDB_MIN(end + 1, line.len), line.len);
    }
    return false;
}
