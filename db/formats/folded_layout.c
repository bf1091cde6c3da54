#include "db/formats/folded_layout.h"

#include "db/formats/folded_line.h"
#include "db/formats/words.h"

static bool is_caption(struct pdb_str text)
{
    return pdb_ends_in(text, ':') || pdb_ends_in(text, '=');
}

/* Words, with none of the punctuation that a frame with blanks in it has. */
static bool is_prose(struct pdb_str text)
{
    if (is_caption(text))
        return true;
    for (size_t i = 0; i < text.len; i++)
        if (memchr("([<`;", text.ptr[i], 5))
            return false;
    return pdb_last_word(text).text.len < text.len && !pdb_str_contains(text, "::");
}

/* It starts with a date or a time. */
static bool is_log_entry(struct pdb_str text)
{
    size_t start = pdb_str_starts(text, "["), end = start;
    while (end < text.len && pdb_is_digit(text.ptr[end]))
        end++;
    return end - start >= 2 && end < text.len && memchr("-/:", text.ptr[end], 3);
}

/* A title has words that the name of a thread or of a runtime's state lacks. */
static bool reads_as_title(struct pdb_str text)
{
    static const char words[] = "a at by for from in of on the to with build date exported "
                                "generated profile report results run samples stacks total version";
    if (is_log_entry(text))
        return true;
    while (text.len) {
        struct pdb_str word = pdb_take_word(&text).text;
        if (pdb_is_among(word, words) || pdb_ends_in(word, ',') || pdb_ends_in(word, '.'))
            return true;
    }
    return false;
}

bool pdb_folded_is_worded(struct pdb_str text)
{
    return is_prose(text) && reads_as_title(text);
}

static bool is_root_elsewhere(const struct pdb_read *read, struct pdb_str head, struct pdb_str name)
{
    for (struct pdb_str line; pdb_text_next_line(read->input, &head, &line);)
        if (line.len > name.len && line.ptr[name.len] == ';' &&
            pdb_str_equal(pdb_str_slice(line, 0, name.len), name))
            return true;
    return false;
}

static bool is_blank_next(const struct pdb_read *read, struct pdb_str rest)
{
    struct pdb_str line;
    return pdb_text_next_line(read->input, &rest, &line) && !line.len;
}

/* Whether a line that ends in a number, and has no stack above it, is a title. `text` is the line
 * without its numbers. A named format says that there are stacks, so wording then counts for
 * nothing. */
static bool is_title(const struct pdb_read *read, struct pdb_str head, struct pdb_str text,
                     struct pdb_str rest)
{
    if (pdb_ends_in(text, ';'))
        return false;
    bool set_apart = pdb_last_word(text).text.len < text.len && is_blank_next(read, rest);
    bool worded = !read->options->format && pdb_folded_is_worded(text);
    return (set_apart || worded || is_caption(text)) && !is_root_elsewhere(read, head, text);
}

/* The title runs to the last line before the first deep stack that is no stack itself. It may end
 * in a number, as "Profile of build 42" does. With no deep stack, it ends at the first stack. */
static void find_title(const struct pdb_read *read, struct pdb_str head,
                       struct pdb_folded_layout *layout)
{
    enum { MOST_DOUBTFUL_LINES = 32 };
    struct pdb_folded_layout deep = {0};
    struct pdb_str rest = head, line;
    struct pdb_count count;
    size_t lines = 0, counted = 0, stacks = 0;
    bool begun = false; /* a line has been taken for a stack */
    while (pdb_text_next_line(read->input, &rest, &line) && counted < MOST_DOUBTFUL_LINES) {
        line = pdb_str_trim(line);
        if (pdb_line_is_idle(line))
            continue;
        lines++;
        struct pdb_str whole = line;
        bool has_count = pdb_take_count(&line, &count);
        /* A stack that lacks its count is damage, not a title. */
        if (pdb_is_deep(line) &&
            (has_count || !pdb_str_contains(line, " ") || pdb_is_digit(line.ptr[line.len - 1]))) {
            *layout = deep;
            return;
        }
        counted += has_count;
        for (bool more = has_count; more;)
            more = pdb_take_count(&line, &count);
        bool first = !begun;
        begun = has_count && (begun || !is_title(read, head, line, rest));
        if (begun && first && !read->options->format && is_prose(line) &&
            !is_root_elsewhere(read, head, line))
            deep.doubtful = whole;
        if (!begun)
            deep =
                (struct pdb_folded_layout){.title_size = head.len - rest.len, .title_lines = lines};
        if (!stacks)
            *layout = deep;
        stacks += begun;
    }
}

struct pdb_folded_layout pdb_folded_find_layout(const struct pdb_read *read, struct pdb_str head)
{
    struct pdb_folded_layout layout = {0};
    find_title(read, head, &layout);
    struct pdb_str rest = pdb_str_slice(head, layout.title_size, head.len), line;
    struct pdb_count count;
    size_t doubles = 0;
    while (pdb_text_next_line(read->input, &rest, &line)) {
        line = pdb_str_trim(line);
        if (pdb_line_is_idle(line))
            continue;
        if (!pdb_take_count(&line, &count)) {
            layout.unreadable++;
            layout.deep_stacks += pdb_is_deep(line) && pdb_str_contains(line, " ") &&
                                  pdb_is_digit(line.ptr[line.len - 1]) &&
                                  pdb_is_digit(*pdb_last_word(line).text.ptr);
            continue;
        }
        layout.stacks++;
        doubles += pdb_take_count(&line, &count);
        layout.deep_stacks += pdb_is_deep(line);
        layout.spaced_stacks += !pdb_is_deep(line) && pdb_str_contains(line, ";");
        layout.empty_stacks += !line.len;
        layout.prose += is_prose(line) || is_log_entry(line);
    }
    layout.two_counts = doubles && doubles == layout.stacks;
    return layout;
}

/* As a README does: in a fence, or indented under its prose. */
static bool quotes_an_example(struct pdb_str head, size_t title_size)
{
    struct pdb_str title = pdb_str_slice(head, 0, title_size);
    while (title_size < head.len && (head.ptr[title_size] == '\r' || head.ptr[title_size] == '\n'))
        title_size++;
    return pdb_str_contains(title, "\n```") ||
           pdb_str_starts(pdb_str_slice(head, title_size, head.len), "    ");
}

/* Its count is out of sight. Reading it meets the limit that it is past. */
static bool stops_in_huge_line(const struct pdb_read *read, struct pdb_str head)
{
    enum { HUGE_LINE = 1 << 20 };
    return head.len >= PDB_LONGEST_HEAD && !pdb_str_starts(head, "[{") &&
           !memchr(head.ptr + head.len - HUGE_LINE, read->input->line_end, HUGE_LINE);
}

/* Any text can have a line that ends in a number, so most lines must be stacks. */
bool pdb_folded_sniff(struct pdb_read *read, struct pdb_str head)
{
    enum { LONG_TITLE = 16 };
    if (!pdb_is_text(head) || pdb_opens_json_object(head))
        return false;
    if (stops_in_huge_line(read, head))
        return true;
    struct pdb_folded_layout layout = pdb_folded_find_layout(read, head);
    if (layout.title_lines && quotes_an_example(head, layout.title_size))
        return false;
    if (layout.deep_stacks || !layout.unreadable)
        layout.deep_stacks += layout.spaced_stacks;
    if (layout.deep_stacks)
        return layout.deep_stacks * 2 >= layout.unreadable &&
               layout.title_lines <= LONG_TITLE + layout.stacks;
    if (layout.two_counts && layout.title_lines) /* a table under its heading */
        return false;
    /* A column of bare numbers is no profile, nor is one with a few words among them. */
    size_t named = layout.stacks - layout.empty_stacks;
    return (layout.prose + layout.spaced_stacks) * 2 < named && layout.empty_stacks <= named &&
           layout.unreadable * 4 < layout.stacks && layout.title_lines < layout.stacks;
}
