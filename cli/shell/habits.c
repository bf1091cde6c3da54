/* What people type out of habit from pprof's prompt, and slips of the finger. */
#include "cli/shell/shell.h"
#include "db/text/nearest.h"
#include "db/text/scan.h"
#include "grammar/verbs.h"

/* pprof names profiles, where we name one of their types. */
static const char *const profiles[][2] = {
    {"heap", "inuse_space"},  {"allocs", "alloc_space"}, {"mutex", "mutex:delay"},
    {"block", "block:delay"}, {"profile", "cpu"},
};

/* `top10`, `top -cum`, `top 10 -cum`, `top -cum 10`. */
static bool translate_top(struct pdb_arena *arena, struct pdb_str line, struct pdb_str *out)
{
    struct pdb_str rest = line;
    if (!pdb_take_prefix(&rest, "top"))
        return false;
    rest = pdb_str_trim(rest);
    struct pdb_str count = pdb_take_digits(&rest);
    rest = pdb_str_trim(rest);
    bool cumulative = pdb_take_prefix(&rest, "-cum");
    rest = pdb_str_trim(rest);
    if (!count.len)
        count = pdb_take_digits(&rest);
    *out = pdb_format(arena, "top %.*s%s", PDB_FMT(count), cumulative ? " by total" : "");
    return !rest.len && (cumulative || count.len);
}

struct pdb_strs shell_translate(const struct shell *shell, struct pdb_str text)
{
    struct pdb_arena *arena = shell->scratch;
    struct pdb_str line = pdb_str_trim(text), operand = line, word = {0}, top;
    struct pdb_strs inputs = {0};
    pdb_str_next(&operand, ' ', &word);
    bool free_word = !pdb_scope_find(&shell->runner.scope, word);
    if (free_word && translate_top(arena, line, &top)) {
        PDB_PUSH(arena, inputs, top);
    } else if (free_word && pdb_str_is(word, "list")) {
        PDB_PUSH(arena, inputs, pdb_format(arena, "lines %.*s", PDB_FMT(operand)));
    } else if (free_word && pdb_str_is(word, "peek")) {
        PDB_PUSH(arena, inputs, pdb_format(arena, "callers %.*s", PDB_FMT(operand)));
        PDB_PUSH(arena, inputs, pdb_format(arena, "callees %.*s", PDB_FMT(operand)));
    } else {
        PDB_PUSH(arena, inputs, text);
    }
    return inputs;
}

const char *shell_type_meant(struct pdb_str word)
{
    for (size_t i = 0; i < PDB_COUNT(profiles); i++)
        if (pdb_str_is(word, profiles[i][0]))
            return profiles[i][1];
    return NULL;
}

const char *shell_verb_meant(struct pdb_str word)
{
    struct pdb_nearest nearest = {.word = word};
    for (const struct pdb_verb *verb = pdb_verbs; verb->name; verb++)
        pdb_nearest_offer(&nearest, pdb_str_of(verb->name));
    return pdb_nearest_is_close(&nearest) ? nearest.best.ptr : NULL;
}
