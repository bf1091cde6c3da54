/* Reads a verb's arguments as its row in the table describes them. Each attempt that fails notes
 * what it wanted, which gives both the error's wording and the completions. */
#include <math.h>

#include "db/text/nearest.h"
#include "grammar/resolve.h"

struct reader {
    const struct pdb_resolver *resolver;
    const struct pdb_verb *verb;
    struct pdb_arguments *out;
};

static bool ends_stage(const struct pdb_token *token)
{
    return token->kind == PDB_TOKEN_PIPE || token->kind == PDB_TOKEN_REDIRECT ||
           token->kind == PDB_TOKEN_END;
}

/* The next token if it `fits`; else NULL. */
static const struct pdb_token *take_if(struct reader *reader, bool fits, struct pdb_want want)
{
    if (!fits) {
        PDB_PUSH(reader->resolver->arena, reader->out->wants, want);
        return NULL;
    }
    reader->out->wants.count = 0;
    return reader->out->next++;
}

static bool take_word(struct reader *reader, struct pdb_str word)
{
    return take_if(reader, pdb_str_equal(reader->out->next->text, word),
                   (struct pdb_want){PDB_ARGUMENT_CHOICE, word});
}

static bool take_choice(struct reader *reader, const struct pdb_argument *argument)
{
    struct pdb_str word;
    for (size_t i = 0; (word = pdb_argument_choice(argument, i)).len; i++) {
        if (take_word(reader, word)) {
            reader->out->choice = i;
            return true;
        }
    }
    return false;
}

static bool is_shaped_like(const struct pdb_token *token, enum pdb_argument_kind kind)
{
    if (token->kind == PDB_TOKEN_STRING || token->kind == PDB_TOKEN_PARAMETER)
        return true;
    if (token->kind != PDB_TOKEN_NAME && token->kind != PDB_TOKEN_WORD)
        return false;
    if (kind == PDB_ARGUMENT_PATTERN || kind == PDB_ARGUMENT_TEXT)
        return true;
    if (kind == PDB_ARGUMENT_LABEL) /* not Prometheus's "by (a, b)" */
        return !pdb_str_contains(token->text, "(") && !pdb_str_contains(token->text, ")");
    return token->kind == PDB_TOKEN_WORD;
}

static const struct pdb_token *take_value(struct reader *reader, enum pdb_argument_kind kind)
{
    return take_if(reader, is_shaped_like(reader->out->next, kind), (struct pdb_want){kind});
}

static const char *hint_for(const struct reader *reader)
{
    struct pdb_arena *arena = reader->resolver->arena;
    const struct pdb_arguments *out = reader->out;
    struct pdb_nearest nearest = {.word = out->next->text};
    for (size_t i = 0; i < out->wants.count; i++)
        if (out->wants.at[i].word.len > 1)
            pdb_nearest_offer(&nearest, out->wants.at[i].word);
    if (out->next->kind == PDB_TOKEN_VS && !ends_stage(out->next + 1))
        return "stages come after both sides, and apply to both";
    if (pdb_token_is_reserved(out->next->kind))
        return "that word is reserved, so put it in quotes";
    if (out->next->kind == PDB_TOKEN_NAME && pdb_nearest_is_close(&nearest))
        return pdb_format(arena, "did you mean '%.*s'?", PDB_FMT(nearest.best)).ptr;
    if (pdb_verb_find(out->next->text))
        return "put '|' before it";
    return pdb_format(arena, "the form is %s", pdb_verb_usage(arena, reader->verb).ptr).ptr;
}

static enum pdb_status fail_wanted(const struct reader *reader, bool may_end)
{
    static const char *const descriptions[] = {
        [PDB_ARGUMENT_PATTERN] = "a frame pattern", [PDB_ARGUMENT_TEXT] = "the new name",
        [PDB_ARGUMENT_LABEL] = "a label name",      [PDB_ARGUMENT_COUNT] = "a count",
        [PDB_ARGUMENT_STEP] = "a duration",         [PDB_ARGUMENT_PERCENT] = "a percentage",
        [PDB_ARGUMENT_NUMBER] = "a number",
    };
    struct pdb_arena *arena = reader->resolver->arena;
    struct pdb_strs expected = {0};
    for (size_t i = 0; i < reader->out->wants.count; i++) {
        struct pdb_want want = reader->out->wants.at[i];
        PDB_PUSH(arena, expected,
                 want.word.len ? pdb_format(arena, "'%.*s'", PDB_FMT(want.word))
                               : pdb_str_of(descriptions[want.kind]));
    }
    if (may_end)
        PDB_PUSH(arena, expected, PDB_STR("the end of the stage"));
    return pdb_fail_expected(arena, &expected, reader->out->next, hint_for(reader),
                             reader->resolver->err);
}

static enum pdb_status add_label(struct reader *reader, const struct pdb_token *token)
{
    const struct pdb_resolver *resolver = reader->resolver;
    struct pdb_str label;
    PDB_TRY(pdb_resolve_label(resolver, token, &label));
    if (pdb_strs_has(&reader->out->labels, label))
        return pdb_fail_at(resolver->err, token, "'%.*s' is listed twice", PDB_BRIEF(label));
    if (reader->out->labels.count == PDB_MAX_GROUP_LABELS)
        return pdb_fail_at(resolver->err, token, "'%s' takes at most %d labels", reader->verb->name,
                           PDB_MAX_GROUP_LABELS);
    PDB_PUSH(resolver->arena, reader->out->labels, label);
    return PDB_OK;
}

static enum pdb_status store_number(struct reader *reader, enum pdb_argument_kind kind,
                                    const struct pdb_token *token)
{
    struct pdb_error *err = reader->resolver->err;
    struct pdb_str text;
    double number = 0;
    PDB_TRY(pdb_resolve_text(reader->resolver, token, PDB_QUOTING_TEXT, &text));
    size_t sign = kind == PDB_ARGUMENT_PERCENT && pdb_str_ends(text, "%");
    bool valid = pdb_number_read(pdb_str_slice(text, 0, text.len - sign), &number);
    if (kind == PDB_ARGUMENT_COUNT) {
        if (!valid || number < 1 || number > PDB_MAX_COUNT || number != floor(number))
            return pdb_fail_at(err, token, "'%.*s' is not a whole number from 1 to %d",
                               PDB_BRIEF(text), PDB_MAX_COUNT);
        reader->out->count = (size_t)number;
    }
    if (kind == PDB_ARGUMENT_PERCENT && (!valid || number < 0 || number > 100))
        return pdb_fail_at(err, token, "'%.*s' is not a percentage from 0%% to 100%%",
                           PDB_BRIEF(text));
    if (kind == PDB_ARGUMENT_NUMBER && (!valid || number <= 0))
        return pdb_fail_at(err, token, "'%.*s' is not a number above 0", PDB_BRIEF(text));
    reader->out->number = number;
    return PDB_OK;
}

static enum pdb_status read_value(struct reader *reader, enum pdb_argument_kind kind, bool optional)
{
    const struct pdb_resolver *resolver = reader->resolver;
    const struct pdb_token *token = take_value(reader, kind);
    if (!token)
        return optional ? PDB_OK : fail_wanted(reader, false);
    switch (kind) {
    case PDB_ARGUMENT_PATTERN:
        return pdb_resolve_text(resolver, token, PDB_QUOTING_TEXT, &reader->out->pattern);
    case PDB_ARGUMENT_TEXT:
        return pdb_resolve_text(resolver, token, PDB_QUOTING_TEXT, &reader->out->text);
    case PDB_ARGUMENT_LABEL:
        return add_label(reader, token);
    case PDB_ARGUMENT_STEP:
        PDB_TRY(pdb_resolve_duration(resolver, token, &reader->out->step));
        return reader->out->step ? PDB_OK : pdb_fail_at(resolver->err, token, "a step cannot be 0");
    default:
        return store_number(reader, kind, token);
    }
}

/* `choice` becomes a pdb_scale. */
static enum pdb_status read_scale(struct reader *reader, const struct pdb_argument *argument)
{
    size_t *scale = &reader->out->choice;
    if (take_choice(reader, argument))
        return PDB_OK;
    if (!take_word(reader, PDB_STR("per"))) {
        *scale = PDB_SCALE_NUMBER;
        return read_value(reader, PDB_ARGUMENT_NUMBER, false);
    }
    *scale = take_word(reader, PDB_STR("second"))    ? PDB_SCALE_PER_SECOND
             : take_word(reader, PDB_STR("profile")) ? PDB_SCALE_PER_PROFILE
                                                     : PDB_SCALE_PER_LABEL;
    return *scale == PDB_SCALE_PER_LABEL ? read_value(reader, PDB_ARGUMENT_LABEL, false) : PDB_OK;
}

static enum pdb_status read_argument(struct reader *reader, const struct pdb_argument *argument)
{
    if (argument->lead && !take_word(reader, pdb_str_of(argument->lead)))
        return argument->optional ? PDB_OK : fail_wanted(reader, false);
    switch (argument->kind) {
    case PDB_ARGUMENT_CHOICE:
        return take_choice(reader, argument) ? PDB_OK : fail_wanted(reader, false);
    case PDB_ARGUMENT_SCALE:
        return read_scale(reader, argument);
    case PDB_ARGUMENT_LABELS:
        do
            PDB_TRY(read_value(reader, PDB_ARGUMENT_LABEL, false));
        while (take_word(reader, PDB_STR(",")));
        return PDB_OK;
    default:
        return read_value(reader, argument->kind, argument->optional && !argument->lead);
    }
}

enum pdb_status pdb_read_arguments(const struct pdb_resolver *resolver, const struct pdb_verb *verb,
                                   const struct pdb_token *first, struct pdb_arguments *out)
{
    struct reader reader = {resolver, verb, out};
    *out = (struct pdb_arguments){.next = first};
    for (size_t i = 0; i < PDB_VERB_ARGUMENTS && verb->arguments[i].kind; i++)
        PDB_TRY(read_argument(&reader, &verb->arguments[i]));
    return ends_stage(out->next) ? PDB_OK : fail_wanted(&reader, true);
}
