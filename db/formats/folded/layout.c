#include "db/formats/folded/layout.h"

#include "db/formats/common/words.h"
#include "db/formats/folded/line.h"

/* Its count may be misspelt, as "1,5" is, but it has one. */
static bool ends_in_digits(struct pdb_str line)
{
    struct pdb_str last = pdb_last_word(line).text;
    return last.len < line.len && pdb_is_digit(*last.ptr) && pdb_is_digit(last.ptr[last.len - 1]);
}

/* Of a line with no count that can be read: "a;b", or "idle 1,234". */
static bool is_damaged_stack(struct pdb_str line)
{
    struct pdb_str last = pdb_last_word(line).text;
    return pdb_is_deep(line) || (ends_in_digits(line) && pdb_made_of(last, "0123456789,.") &&
                                 pdb_str_contains(last, ","));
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
            layout.stacks_in_cells += !runs_on && pdb_folded_has_cells(stack);
        } else if (runs_on) {
            continue;
        } else if (is_damaged_stack(line)) {
            layout.damaged++;
            layout.deep_stacks += pdb_is_deep(line) && ends_in_digits(line);
        } else if (layout.stacks || layout.damaged) {
            layout.others++;
        } else {
            layout.title_size = head.len - rest.len;
            layout.title_lines++;
        }
    }
    return layout;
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
    size_t unreadable = layout.damaged + layout.others;
    if (layout.deep_stacks && layout.deep_stacks * 2 < unreadable)
        return false;
    if (layout.deep_stacks > 1 && !layout.others)
        return layout.title_lines <= LONG_TITLE + layout.stacks;
    if (layout.deep_stacks)
        return layout.stacks + layout.damaged > layout.title_lines + layout.others;
    /* A column of bare numbers is no profile, nor is a table. */
    return !layout.stacks_in_cells && layout.empty_stacks * 2 <= layout.stacks &&
           unreadable * 4 < layout.stacks && layout.title_lines <= layout.stacks;
}
