#include "grammar/editing/cursor.h"

#include "grammar/resolve.h"

struct analysis {
    struct pdb_arena *arena;
    struct pdb_str text;
    const struct pdb_token *tokens; /* of the last statement */
    size_t count;                   /* those before the unfinished word */
    struct pdb_cursor *out;
};

static struct pdb_str text_between(const struct analysis *analysis, const struct pdb_token *first,
                                   const struct pdb_token *end)
{
    return pdb_str_slice(analysis->text, first->span.offset, end->span.offset);
}

/* An error only leaves `has_statement` false. */
static void parse_context(struct analysis *analysis, struct pdb_str text)
{
    struct pdb_cursor *out = analysis->out;
    struct pdb_script script;
    struct pdb_error error;
    out->has_statement =
        pdb_parse_script(analysis->arena, &out->scope, &(struct pdb_source){.text = text}, &script,
                         &error) == PDB_OK &&
        script.count == 1;
    if (out->has_statement)
        out->statement = script.at[0];
}

/* Steps over whole statements, keeping the names that they define. */
static void skip_to_last_statement(struct analysis *analysis)
{
    const struct pdb_token *word = analysis->tokens + analysis->count;
    for (const struct pdb_token *token = analysis->tokens; token < word; token++) {
        if (token->kind != PDB_TOKEN_END)
            continue;
        if (analysis->tokens->kind == PDB_TOKEN_LET)
            parse_context(analysis, text_between(analysis, analysis->tokens, token));
        analysis->tokens = token + 1;
    }
    analysis->count = (size_t)(word - analysis->tokens);
}

/* The index after the last token of any of these kinds that is before `end`; else 0. */
static size_t after_last(const struct analysis *analysis, size_t end, int one, int two, int three)
{
    for (; end > 0; end--) {
        int kind = analysis->tokens[end - 1].kind;
        if (kind == one || kind == two || kind == three)
            break;
    }
    return end;
}

static void read_word(struct analysis *analysis)
{
    struct pdb_cursor *out = analysis->out;
    const struct pdb_token *word = &analysis->tokens[analysis->count];
    if (word->kind == PDB_TOKEN_UNCLOSED)
        out->quote = word->text.ptr[0];
    out->from = word->span.offset + (out->quote != 0);
    out->typed = pdb_str_slice(analysis->text, out->from, analysis->text.len);
}

/* In "a|b", only b is being typed. */
static void skip_to_last_item(struct pdb_cursor *out)
{
    for (size_t length;
         out->quote && (length = pdb_list_item_length(out->typed)) < out->typed.len;) {
        out->from += length + 1;
        out->typed = pdb_str_slice(out->typed, length + 1, out->typed.len);
        out->in_regex |= out->slot == PDB_SLOT_FUNCTION;
    }
    if (out->quote && out->quoting == PDB_QUOTING_TEXT && pdb_str_starts(out->typed, "^")) {
        out->from++;
        out->typed = pdb_str_slice(out->typed, 1, out->typed.len);
        out->in_regex = true;
    }
}

static void want_value(struct analysis *analysis)
{
    struct pdb_cursor *out = analysis->out;
    const struct pdb_token *op = &analysis->tokens[analysis->count - 1];
    struct pdb_error error;
    struct pdb_resolver resolver = {analysis->arena, &out->scope, &error};
    if (pdb_resolve_label(&resolver, op - 1, &out->label) != PDB_OK)
        return;
    out->slot = PDB_SLOT_VALUE;
    out->in_regex = pdb_str_ends(op->text, "~");
    if (pdb_str_ends(op->text, "=="))
        out->quoting = PDB_QUOTING_EXACT;
    if (pdb_str_is(op->text, "=") || pdb_str_is(op->text, "!="))
        out->quoting = PDB_QUOTING_ITEM;
    if (out->in_regex || out->quoting == PDB_QUOTING_ITEM)
        skip_to_last_item(out);
}

/* The context is the selector up to its last whole matcher. */
static void analyse_braces(struct analysis *analysis)
{
    size_t end = analysis->count;
    if (analysis->tokens[end - 1].kind == PDB_TOKEN_OPERATOR) {
        want_value(analysis);
        end -= 2;
    } else {
        analysis->out->slot = PDB_SLOT_MATCHER;
    }
    size_t start = after_last(analysis, end, PDB_TOKEN_DIFF, PDB_TOKEN_VS, PDB_TOKEN_EQUALS);
    struct pdb_buf selector = {.arena = analysis->arena};
    pdb_buf_str(&selector,
                text_between(analysis, &analysis->tokens[start], &analysis->tokens[end]));
    pdb_buf_char(&selector, '}');
    parse_context(analysis, pdb_buf_view(&selector));
}

/* `name` is the index of the stage's name. */
static void analyse_arguments(struct analysis *analysis, size_t name)
{
    struct pdb_cursor *out = analysis->out;
    const struct pdb_verb *verb = pdb_verb_find(analysis->tokens[name].text);
    if (!verb)
        return;
    size_t count = analysis->count - name;
    struct pdb_token *tokens =
        pdb_copy(analysis->arena, &analysis->tokens[name + 1], count, sizeof *tokens);
    tokens[count - 1] = (struct pdb_token){PDB_TOKEN_END};
    struct pdb_error error;
    struct pdb_resolver resolver = {analysis->arena, &out->scope, &error};
    struct pdb_arguments arguments;
    pdb_read_arguments(&resolver, verb, tokens, &arguments); /* it may well want more */
    for (size_t i = 0; arguments.next == &tokens[count - 1] && i < arguments.wants.count; i++) {
        struct pdb_want want = arguments.wants.at[i];
        if (want.word.len > 1)
            PDB_PUSH(analysis->arena, out->keywords, want.word);
        if (want.kind == PDB_ARGUMENT_LABEL)
            out->slot = PDB_SLOT_LABEL;
        if (want.kind == PDB_ARGUMENT_PATTERN)
            out->slot = PDB_SLOT_FUNCTION;
    }
    if (out->slot == PDB_SLOT_FUNCTION)
        skip_to_last_item(out);
}

/* The context is the longest run of whole stages that parses. */
static void analyse_stage(struct analysis *analysis, size_t name)
{
    enum { TRIES = 4 };
    size_t end = name;
    for (int i = 0; i < TRIES && end > 0 && !analysis->out->has_statement; i++) {
        parse_context(analysis,
                      text_between(analysis, analysis->tokens, &analysis->tokens[end - 1]));
        end = after_last(analysis, end - 1, PDB_TOKEN_PIPE, PDB_TOKEN_PIPE, PDB_TOKEN_PIPE);
    }
    if (name == analysis->count)
        analysis->out->slot = PDB_SLOT_VERB;
    else
        analyse_arguments(analysis, name);
}

static bool accepts(const struct analysis *analysis, int kind)
{
    return pdb_syntax_accepts(analysis->arena, PDB_GOAL_STATEMENT, analysis->tokens,
                              analysis->count, kind);
}

static void analyse_source(struct analysis *analysis)
{
    static const struct {
        int kind;
        const char *word;
    } keywords[] = {{PDB_TOKEN_DIFF, "diff"},
                    {PDB_TOKEN_LET, "let"},
                    {PDB_TOKEN_VS, "vs"},
                    {PDB_TOKEN_OFFSET, "offset"},
                    {PDB_TOKEN_PIPE, "|"}};
    struct pdb_cursor *out = analysis->out;
    for (size_t i = 0; i < PDB_COUNT(keywords); i++)
        if (accepts(analysis, keywords[i].kind))
            PDB_PUSH(analysis->arena, out->keywords, pdb_str_of(keywords[i].word));
    if (accepts(analysis, PDB_TOKEN_NAME) && accepts(analysis, PDB_TOKEN_LBRACE))
        out->slot = out->quote ? PDB_SLOT_PATH : PDB_SLOT_SELECTOR;
}

static void analyse(struct analysis *analysis)
{
    struct pdb_cursor *out = analysis->out;
    size_t count = analysis->count;
    int previous = count ? analysis->tokens[count - 1].kind : PDB_TOKEN_END;
    size_t stage = after_last(analysis, count, PDB_TOKEN_PIPE, PDB_TOKEN_PIPE, PDB_TOKEN_REDIRECT);
    if (analysis->tokens[count].kind == PDB_TOKEN_PARAMETER)
        out->slot = PDB_SLOT_PARAMETER;
    else if (previous == PDB_TOKEN_REDIRECT)
        out->slot = out->quote ? PDB_SLOT_PATH : PDB_SLOT_NONE;
    else if (stage > 0)
        analyse_stage(analysis, stage);
    else if (previous == PDB_TOKEN_LBRACKET || previous == PDB_TOKEN_DOTS)
        PDB_PUSH(analysis->arena, out->keywords, PDB_STR("now"));
    else if ((previous == PDB_TOKEN_LBRACE || previous == PDB_TOKEN_COMMA ||
              previous == PDB_TOKEN_OPERATOR) &&
             accepts(analysis, PDB_TOKEN_STRING))
        analyse_braces(analysis);
    else
        analyse_source(analysis);
}

struct pdb_cursor pdb_cursor_after(struct pdb_arena *arena, const struct pdb_scope *scope,
                                   struct pdb_str text)
{
    struct pdb_cursor cursor = {.from = text.len, .scope = *scope};
    cursor.scope.arena = arena;
    cursor.scope.lets.capacity = scope->lets.count;
    cursor.scope.lets.at =
        pdb_copy(arena, scope->lets.at, scope->lets.count, sizeof *scope->lets.at);
    if (text.len > PDB_MAX_SCRIPT_BYTES)
        return cursor;

    /* With one more letter, there is always an unfinished word, unless we are in a comment. */
    struct pdb_buf longer = {.arena = arena};
    pdb_buf_str(&longer, text);
    pdb_buf_char(&longer, 'x');
    struct pdb_tokens tokens = pdb_lex(arena, &(struct pdb_source){.text = pdb_buf_view(&longer)});
    struct pdb_span last =
        tokens.count > 1 ? tokens.at[tokens.count - 2].span : (struct pdb_span){0};
    if (last.offset + last.length != longer.len)
        return cursor;

    struct analysis analysis = {arena, text, tokens.at, tokens.count - 2, &cursor};
    skip_to_last_statement(&analysis);
    read_word(&analysis);
    analyse(&analysis);
    if (cursor.quote) {
        cursor.typed = pdb_unescape(arena, cursor.typed, cursor.quoting);
        cursor.keywords.count = 0;
    }
    return cursor;
}
