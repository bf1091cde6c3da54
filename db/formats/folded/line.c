#include "db/formats/folded/line.h"

#include <math.h>

#include "db/formats/common/words.h"

static bool parse_count(struct pdb_str text, struct pdb_count *count)
{
    *count = (struct pdb_count){0};
    count->whole = pdb_parse_digits(text, &count->integer);
    count->real = count->whole ? count->integer : pdb_parse_decimal(text);
    return !isnan(count->real);
}

bool pdb_take_count(struct pdb_str *line, struct pdb_count *count)
{
    struct pdb_str word = pdb_last_word(*line).text;
    if (!parse_count(word, count))
        return false;
    *line = pdb_str_trim(pdb_str_slice(*line, 0, line->len - word.len));
    return true;
}

bool pdb_is_deep(struct pdb_str stack)
{
    for (size_t i = 1; i + 1 < stack.len; i++)
        if (stack.ptr[i] == ';' && !pdb_is_blank(stack.ptr[i + 1]))
            return true;
    return false;
}

bool pdb_folded_is_comment(struct pdb_str line)
{
    return pdb_line_is_idle(line) && (!pdb_str_contains(line, ";") || pdb_is_blank(line.ptr[1]) ||
                                      !pdb_take_count(&line, &(struct pdb_count){0}));
}

static struct pdb_str without_last(struct pdb_str text, const char *characters)
{
    while (text.len && pdb_made_of(pdb_str_slice(text, text.len - 1, text.len), characters))
        text.len--;
    return text;
}

const char *pdb_folded_spoilage(struct pdb_str line)
{
    static const char cells[] = "it has a spreadsheet's quotes or cells; save it as plain text, "
                                "with lines such as main;work 3";
    struct pdb_str stack = line;
    struct pdb_count count;
    if (pdb_take_count(&stack, &count)) {
        bool quoted = pdb_str_starts(stack, "\"") && pdb_ends_in(stack, '"');
        if (quoted && pdb_is_deep(stack) && !pdb_str_contains(stack, "\";"))
            return cells;
        pdb_take_count(&stack, &count);
        return pdb_str_contains(stack, "\t") && !pdb_str_contains(stack, ";")
                   ? "it has tabs between frames; put ; there, as in main;work 3"
                   : NULL;
    }
    if (!pdb_is_deep(line))
        return NULL;
    if (pdb_made_of(pdb_first_word(line).text, "0123456789"))
        return "its count comes first; move that to the end, as in main;work 3";
    struct pdb_str counted = without_last(line, "\",;");
    stack = without_last(counted, "0123456789.");
    if (stack.len == counted.len || !stack.len)
        return NULL;
    if (pdb_str_ends(stack, "\xc2\xa0") || pdb_str_ends(stack, "\xe2\x80\xaf"))
        return "it has a no-break space in or before its count; write it as main;work 3000";
    /* The comma in "1,234" is the count's. */
    if (pdb_is_blank(stack.ptr[stack.len - 1]))
        return cells;
    bool in_count = pdb_made_of(pdb_last_word(stack).text, "0123456789,.");
    return !in_count && without_last(stack, "\",;").len < stack.len ? cells : NULL;
}

bool pdb_opens_command_line(struct pdb_str text)
{
    size_t start = strlen("process "), end = start;
    if (!pdb_str_starts(text, "process "))
        return false;
    while (end < text.len && pdb_is_digit(text.ptr[end]))
        end++;
    return end > start && pdb_str_starts(pdb_str_slice(text, end, text.len), ":\"");
}
