#include "query/tree/names/rule_set.h"

/* Clues are looked for among a text's characters and their pairs, which one pass finds. A few texts
 * so seem to have a clue that they lack, and only cost a match. */
enum { CHARACTERS = 128, SIGNS = CHARACTERS * CHARACTERS };

struct clue {
    uint32_t rule;
    uint16_t signs[4]; /* pairs from its start to its end, or its one character */
};

struct pdb_rule_set {
    struct pdb_arena *arena;
    const struct pdb_name_rule *rules;
    struct pdb_regex **regexes; /* by rule; NULL until needed */
    PDB_VEC(struct clue) clues; /* in the order of their rules */
    uint8_t mark, seen[SIGNS];  /* `mark` for the signs of the text in hand */
    uint8_t codes[256];         /* all digits have one */
};

static void add_clue(struct pdb_rule_set *set, uint32_t rule, struct pdb_str text)
{
    struct clue clue = {rule};
    for (size_t i = 0; i < PDB_COUNT(clue.signs); i++) {
        size_t at = text.len > 1 ? i * (text.len - 2) / (PDB_COUNT(clue.signs) - 1) : 0;
        clue.signs[i] = text.len > 1 ? (uint16_t)(text.ptr[at] * CHARACTERS + text.ptr[at + 1])
                                     : (uint8_t)*text.ptr;
    }
    PDB_PUSH(set->arena, set->clues, clue);
}

struct pdb_rule_set *pdb_rule_set_new(struct pdb_arena *arena, const struct pdb_name_rule *rules)
{
    struct pdb_rule_set *set = PDB_NEW(arena, struct pdb_rule_set);
    uint32_t count = 0;
    set->arena = arena;
    set->rules = rules;
    for (; rules[count].pattern; count++)
        for (struct pdb_str rest = pdb_str_of(rules[count].clues), clue;
             pdb_str_next(&rest, '|', &clue);)
            add_clue(set, count, clue);
    for (int c = 0; c < CHARACTERS; c++)
        set->codes[c] = pdb_is_digit((char)c) ? '0' : (uint8_t)c;
    set->regexes = PDB_ARRAY(arena, struct pdb_regex *, count);
    return set;
}

static void look_at(struct pdb_rule_set *set, struct pdb_str text)
{
    if (++set->mark == 0) {
        memset(set->seen, 0, sizeof set->seen);
        set->mark = 1;
    }
    const uint8_t mark = set->mark;
    for (size_t i = 0, last = 0; i < text.len; i++) {
        size_t code = set->codes[(uint8_t)text.ptr[i]];
        set->seen[code] = set->seen[last * CHARACTERS + code] = mark;
        last = code;
    }
}

/* The first clue from `at` on that the text shows, or their number. */
static size_t next_shown(const struct pdb_rule_set *set, size_t at)
{
    const struct clue *clue = set->clues.at + at, *end = set->clues.at + set->clues.count;
    const uint8_t *seen = set->seen, mark = set->mark;
    while (clue < end && (seen[clue->signs[0]] != mark || seen[clue->signs[3]] != mark ||
                          seen[clue->signs[1]] != mark || seen[clue->signs[2]] != mark))
        clue++;
    return (size_t)(clue - set->clues.at);
}

/* The next rule that matches, from clue `*at` on; else PDB_NONE. A pattern that meets the limit on
 * its steps does not match. */
static uint32_t next_match(struct pdb_rule_set *set, struct pdb_str text, size_t *at)
{
    const struct clue *clues = set->clues.at;
    const size_t count = set->clues.count;
    for (size_t i = *at; (i = next_shown(set, i)) < count; i++) {
        uint32_t rule = clues[i].rule;
        while (i + 1 < count && clues[i + 1].rule == rule)
            i++;
        struct pdb_regex **regex = &set->regexes[rule];
        struct pdb_error err;
        bool matched;
        if ((*regex || pdb_regex_compile(set->arena, pdb_str_of(set->rules[rule].pattern), false,
                                         regex, &err) == PDB_OK) &&
            pdb_regex_match(*regex, text, &matched, &err) == PDB_OK && matched) {
            *at = i + 1;
            return rule;
        }
    }
    return PDB_NONE;
}

struct pdb_str pdb_rule_set_apply(struct pdb_rule_set *set, struct pdb_str text)
{
    for (size_t at = 0;;) {
        look_at(set, text);
        uint32_t rule = next_match(set, text, &at);
        if (rule == PDB_NONE)
            return text;
        struct pdb_buf out = {.arena = set->arena};
        struct pdb_error err;
        if (pdb_regex_replace(set->regexes[rule], text, pdb_str_of(set->rules[rule].replacement),
                              &out, &err) == PDB_OK)
            text = pdb_buf_view(&out);
    }
}

const struct pdb_name_rule *pdb_rule_set_find(struct pdb_rule_set *set, struct pdb_str text,
                                              const struct pdb_regex **match)
{
    look_at(set, text);
    uint32_t rule = next_match(set, text, &(size_t){0});
    if (rule == PDB_NONE)
        return NULL;
    *match = set->regexes[rule];
    return &set->rules[rule];
}
