#include "db/formats/folded/layout.h"

#include "db/formats/common/words.h"
#include "db/formats/folded/line.h"

/* Its count may be misspelt, as "1,5" is, but it has one. */
static bool is_deep_stack(struct pdb_str line)
{
    struct pdb_str last = pdb_last_word(line).text;
    return pdb_is_deep(line) && last.len < line.len && pdb_is_digit(*last.ptr) &&
           pdb_is_digit(last.ptr[last.len - 1]);
}

/* Not even a damaged one, such as "idle 1,234". */
static bool cannot_be_stack(struct pdb_str line)
{
    struct pdb_str last = pdb_last_word(line).text;
    return !pdb_is_deep(line) &&
           (!pdb_made_of(last, "0123456789,.") || !pdb_is_digit(*last.ptr) ||
            !pdb_is_digit(last.ptr[last.len - 1]) || !pdb_str_contains(last, ","));
}

struct pdb_folded_layout pdb_folded_find_layout(const struct pdb_read *read, struct pdb_str head)
{
    struct pdb_folded_layout layout = {0};
    bool runs_on = false;
    for (struct pdb_str rest = head, line; pdb_text_next_line(read->input, &rest, &line);) {
        line = pdb_str_trim(line);
        if (pdb_folded_is_comment(line))
            continue;
        struct pdb_str stack = line;
        bool process = pdb_opens_command_line(line);
        if (pdb_take_count(&stack, &(struct pdb_count){0}) || process) {
            layout.stacks++;
            layout.deep_stacks += process || pdb_is_deep(stack);
            layout.empty_stacks += !stack.len;
            runs_on |= process;
            layout.spoilt += !runs_on && pdb_folded_spoilage(line);
        } else if (!layout.stacks && !layout.unreadable && cannot_be_stack(line)) {
            layout.title_size = head.len - rest.len;
            layout.title_lines++;
        } else if (!runs_on) {
            layout.unreadable++;
            layout.deep_stacks += is_deep_stack(line);
        }
    }
    return layout;
}

struct pdb_str pdb_folded_first_spoilt(const struct pdb_read *read, struct pdb_str head)
{
    enum { SEARCHED_LINES = 32 };
    struct pdb_str line;
    for (size_t i = 0; i < SEARCHED_LINES && pdb_text_next_line(read->input, &head, &line); i++)
        if (!pdb_folded_is_comment(line = pdb_str_trim(line)) && pdb_folded_spoilage(line))
            return line;
    return PDB_STR("");
}

/* In Markdown's fence or indentation, below other text. */
static bool is_quoted(struct pdb_str head, size_t title_size)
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
    if (layout.title_lines && is_quoted(head, layout.title_size))
        return false;
    if (layout.deep_stacks)
        return layout.deep_stacks * 2 >= layout.unreadable &&
               layout.title_lines <= LONG_TITLE + layout.stacks;
    /* A column of bare numbers is no profile, nor is a table. */
    return !layout.spoilt && layout.empty_stacks * 2 <= layout.stacks &&
           layout.unreadable * 4 < layout.stacks && layout.title_lines <= layout.stacks;
}
