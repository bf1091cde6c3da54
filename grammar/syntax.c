/* Runs the parser, and words its errors. */
#include "grammar/syntax.h"

#include <stdio.h>

#include "db/text/nearest.h"
#include "db/text/utf8.h"
#include "grammar/verbs.h"

enum pdb_status pdb_place_at(struct pdb_error *err, const struct pdb_token *token)
{
    return pdb_error_place(err, token->span.offset, token->span.length);
}

enum pdb_status pdb_fail_at(struct pdb_error *err, const struct pdb_token *token,
                            const char *format, ...)
{
    va_list args;
    *err = (struct pdb_error){.status = PDB_BAD_QUERY};
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    return pdb_place_at(err, token);
}

static void put_found(struct pdb_buf *buf, const struct pdb_token *token)
{
    enum { WIDEST = 40 };
    struct pdb_str shown = pdb_printable(buf->arena, token->text);
    struct pdb_str head = pdb_text_head(shown, WIDEST);
    const char *quote = token->kind == PDB_TOKEN_STRING ? "" : "'";
    if (!token->text.len)
        pdb_buf_text(buf, "the end of the query");
    else if (pdb_str_is(token->text, "\n"))
        pdb_buf_text(buf, "the end of the line");
    else
        pdb_buf_printf(buf, "%s%.*s%s%s", quote, PDB_FMT(head), head.len < shown.len ? "..." : "",
                       quote);
}

enum pdb_status pdb_fail_expected(struct pdb_arena *arena, const struct pdb_strs *expected,
                                  const struct pdb_token *found, const char *hint,
                                  struct pdb_error *err)
{
    struct pdb_buf buf = {.arena = arena};
    if (found->kind == PDB_TOKEN_UNCLOSED)
        return pdb_fail_at(err, found, "this string has no closing %c", found->text.ptr[0]);
    if (found->kind == PDB_TOKEN_STRAY && found->text.len > 1)
        return pdb_fail_at(err, found, "this is a typographic quote; write \" or ' in its place");
    if (found->text.len && !*found->text.ptr)
        return pdb_fail_at(err, found,
                           "this is a NUL byte; if the text is UTF-16, save it as UTF-8");
    for (size_t i = 0; i < expected->count; i++) {
        pdb_buf_text(&buf, i == 0 ? "expected " : i + 1 < expected->count ? ", " : " or ");
        pdb_buf_str(&buf, expected->at[i]);
    }
    pdb_buf_text(&buf, ", found ");
    put_found(&buf, found);
    if (hint)
        pdb_buf_printf(&buf, "; %s", hint);
    return pdb_fail_at(err, found, "%s", buf.ptr);
}

/* lemon cannot say what it expected, so each candidate is tried in a fresh parser. */
bool pdb_syntax_accepts(struct pdb_arena *arena, enum pdb_goal goal, const struct pdb_token *tokens,
                        size_t count, int kind)
{
    struct pdb_syntax syntax = {.arena = pdb_arena_child(arena)};
    struct pdb_tokens trial = {0};
    for (size_t i = 0; i <= count; i++)
        PDB_PUSH(syntax.arena, trial, i < count ? tokens[i] : (struct pdb_token){kind});
    bool accepted = pdb_syntax_feed(&syntax, goal, trial.at, trial.count) == trial.count;
    pdb_arena_free(syntax.arena);
    return accepted;
}

/* What must come after a token, if that is a name or a literal. */
static const char *operand_after(int kind)
{
    switch (kind) {
    case PDB_TOKEN_START_STATEMENT:
    case PDB_TOKEN_START_SELECTOR:
    case PDB_TOKEN_DIFF:
    case PDB_TOKEN_VS:
    case PDB_TOKEN_EQUALS:
        return "a selector";
    case PDB_TOKEN_START_STAGES:
    case PDB_TOKEN_START_REFINEMENT:
    case PDB_TOKEN_PIPE:
        return "a stage or a view";
    case PDB_TOKEN_LET:
        return "a name";
    case PDB_TOKEN_LBRACE:
    case PDB_TOKEN_COMMA:
        return "a label name";
    case PDB_TOKEN_OPERATOR:
        return "a value";
    case PDB_TOKEN_LBRACKET:
        return "a duration or a time";
    case PDB_TOKEN_DOTS:
        return "a time";
    case PDB_TOKEN_OFFSET:
        return "a duration";
    case PDB_TOKEN_REDIRECT:
        return "a file name in quotes";
    default:
        return NULL;
    }
}

static struct pdb_strs expected_after(struct pdb_arena *arena, enum pdb_goal goal,
                                      const struct pdb_token *tokens, size_t count)
{
    static const struct {
        int kind;
        const char *name;
    } candidates[] = {
        {PDB_TOKEN_DIFF, "'diff'"},
        {PDB_TOKEN_LET, "'let'"},
        {PDB_TOKEN_EQUALS, "'='"},
        {PDB_TOKEN_OPERATOR, "an operator (= != == !== =~ !~ < <= > >=)"},
        {PDB_TOKEN_COMMA, "','"},
        {PDB_TOKEN_LBRACE, "'{'"},
        {PDB_TOKEN_RBRACE, "'}'"},
        {PDB_TOKEN_LBRACKET, "'['"},
        {PDB_TOKEN_DOTS, "'..'"},
        {PDB_TOKEN_RBRACKET, "']'"},
        {PDB_TOKEN_OFFSET, "'offset'"},
        {PDB_TOKEN_VS, "'vs'"},
        {PDB_TOKEN_PIPE, "'|'"},
        {PDB_TOKEN_REDIRECT, "'>'"},
        {PDB_TOKEN_END, "the end of the statement"},
    };
    struct pdb_strs expected = {0};
    const char *operand = operand_after(count ? tokens[count - 1].kind : (int)goal);
    if (operand)
        PDB_PUSH(arena, expected, pdb_str_of(operand));
    for (size_t i = 0; i < PDB_COUNT(candidates); i++) {
        bool is_selector = operand && candidates[i].kind == PDB_TOKEN_LBRACE;
        if (!is_selector && pdb_syntax_accepts(arena, goal, tokens, count, candidates[i].kind))
            PDB_PUSH(arena, expected, pdb_str_of(candidates[i].name));
    }
    return expected;
}

static const char *keyword_hint(struct pdb_arena *arena, const struct pdb_token *token,
                                const char *one, const char *other)
{
    struct pdb_nearest nearest = {.word = token->text};
    pdb_nearest_offer(&nearest, pdb_str_of(one));
    pdb_nearest_offer(&nearest, pdb_str_of(other));
    if (token->kind != PDB_TOKEN_NAME || !pdb_nearest_is_close(&nearest))
        return NULL;
    return pdb_format(arena, "did you mean '%.*s'?", PDB_FMT(nearest.best)).ptr;
}

/* Advice for the slips that people make most. `tokens[at]` did not fit. */
static const char *hint_for(struct pdb_arena *arena, enum pdb_goal goal,
                            const struct pdb_token *tokens, size_t at)
{
    const struct pdb_token *found = &tokens[at];
    int previous = at ? tokens[at - 1].kind : (int)goal;
    bool may_pipe = pdb_syntax_accepts(arena, goal, tokens, at, PDB_TOKEN_PIPE);
    bool after_one_word = goal == PDB_GOAL_STATEMENT && at == 1;
    const char *hint = after_one_word ? keyword_hint(arena, tokens, "diff", "let") : NULL;
    if (after_one_word && pdb_verb_find(tokens[0].text))
        return pdb_format(arena, "'%.*s' follows a selector, as in cpu | %s",
                          PDB_FMT(tokens[0].text), pdb_verb_find(tokens[0].text)->example)
            .ptr;
    if (may_pipe && pdb_verb_find(found->text))
        return "put '|' before it";
    if (hint)
        return hint;
    if (found->kind == PDB_TOKEN_VS && may_pipe && tokens[0].kind != PDB_TOKEN_DIFF)
        return "a comparison starts with 'diff'";
    if (previous == PDB_TOKEN_LET && pdb_token_is_reserved(found->kind))
        return "that word is reserved";
    if (after_one_word && found->kind == PDB_TOKEN_EQUALS)
        return "matchers go in braces, and a name is defined with 'let'";
    if (found->kind == PDB_TOKEN_WORD && operand_after(previous) &&
        pdb_syntax_accepts(arena, goal, tokens, at, PDB_TOKEN_LBRACE))
        return "put a file's name in quotes, and write such a type as {event_type=\"NAME\"}";
    return may_pipe ? keyword_hint(arena, found, "vs", "offset") : NULL;
}

enum pdb_status pdb_syntax_parse(struct pdb_arena *arena, enum pdb_goal goal,
                                 const struct pdb_token *tokens, size_t count,
                                 struct pdb_syntax *out, struct pdb_error *err)
{
    *out = (struct pdb_syntax){.arena = arena};
    size_t taken = pdb_syntax_feed(out, goal, tokens, count);
    if (taken == count)
        return PDB_OK;
    struct pdb_strs expected = expected_after(arena, goal, tokens, taken);
    return pdb_fail_expected(arena, &expected, &tokens[taken], hint_for(arena, goal, tokens, taken),
                             err);
}
