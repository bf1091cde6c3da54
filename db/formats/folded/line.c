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

bool pdb_folded_has_cells(struct pdb_str stack)
{
    if (pdb_str_starts(stack, "\"") && pdb_ends_in(stack, '"'))
        return pdb_is_deep(stack) && !pdb_str_contains(stack, "\";");
    pdb_take_count(&stack, &(struct pdb_count){0}); /* a differential file has two */
    return pdb_str_contains(stack, "\t") && !pdb_str_contains(stack, ";");
}

bool pdb_opens_command_line(struct pdb_str text)
{
    return pdb_take_prefix(&text, "process ") && pdb_take_digits(&text).len &&
           pdb_str_starts(text, ":\"");
}
