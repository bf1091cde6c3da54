#include "grammar/editing/spans.h"

#include "db/text/json_write.h"
#include "grammar/resolve.h"

struct spans {
    struct pdb_buf *json;
    struct pdb_str text;
    struct pdb_resolver resolver;
};

/* Opens an object for the tokens from `first` up to `end`, which may be none. */
static void open_span(const struct spans *spans, const struct pdb_token *first,
                      const struct pdb_token *end)
{
    size_t from = first->span.offset;
    size_t to = first < end ? end[-1].span.offset + end[-1].span.length : from;
    pdb_buf_printf(spans->json, "{\"from\": %zu, \"to\": %zu, \"text\": ", from, to);
    pdb_put_json_string(spans->json, pdb_str_slice(spans->text, from, to));
}

/* A string decoded, and any other token as it is. Empty for no token. */
static struct pdb_str value_of(const struct spans *spans, const struct pdb_token *token,
                               enum pdb_quoting quoting)
{
    struct pdb_str value = token ? token->text : PDB_STR("");
    if (token && token->kind == PDB_TOKEN_STRING)
        pdb_resolve_text(&spans->resolver, token, quoting, &value);
    return value;
}

static void put_member(const struct spans *spans, const char *key, struct pdb_str value)
{
    pdb_buf_printf(spans->json, ", \"%s\": ", key);
    pdb_put_json_string(spans->json, value);
}

static void put_token(const struct spans *spans, const char *key, const struct pdb_token *token)
{
    put_member(spans, key, value_of(spans, token, PDB_QUOTING_TEXT));
}

static void put_matcher(const struct spans *spans, const struct pdb_matcher_syntax *matcher)
{
    struct pdb_str label;
    if (pdb_resolve_label(&spans->resolver, matcher->label, &label) != PDB_OK)
        label = matcher->label->text;
    bool exact = pdb_str_ends(matcher->op->text, "==");
    open_span(spans, matcher->label, matcher->value + 1);
    put_member(spans, "label", label);
    put_token(spans, "operator", matcher->op);
    put_member(spans, "value",
               value_of(spans, matcher->value, exact ? PDB_QUOTING_EXACT : PDB_QUOTING_TEXT));
    pdb_buf_char(spans->json, '}');
}

static void put_range(const struct spans *spans, const struct pdb_selector_syntax *selector)
{
    const struct pdb_token *end = selector->last + 1;
    const struct pdb_token *operand = selector->from ? selector->from : selector->offset;
    open_span(spans, operand ? operand - 1 : end, end);
    put_token(spans, "duration", selector->to ? NULL : selector->from);
    put_token(spans, "start", selector->to ? selector->from : NULL);
    put_token(spans, "end", selector->to);
    put_token(spans, "offset", selector->offset);
    pdb_buf_char(spans->json, '}');
}

static void put_selector(const struct spans *spans, const struct pdb_selector_syntax *selector)
{
    open_span(spans, selector->first, selector->last + 1);
    put_member(spans, "name", selector->head ? selector->head->text : PDB_STR(""));
    pdb_buf_text(spans->json, ", \"matchers\": [");
    for (size_t i = 0; i < selector->matchers.count; i++) {
        pdb_buf_text(spans->json, i ? ", " : "");
        put_matcher(spans, &selector->matchers.at[i]);
    }
    pdb_buf_text(spans->json, "], \"range\": ");
    put_range(spans, selector);
    pdb_buf_char(spans->json, '}');
}

static bool parse_source(struct pdb_arena *arena, const struct pdb_token *first,
                         const struct pdb_token *end, struct pdb_syntax *syntax)
{
    size_t count = (size_t)(end - first);
    struct pdb_token *tokens = pdb_copy(arena, first, count + 1, sizeof *tokens);
    tokens[count].kind = PDB_TOKEN_END;
    *syntax = (struct pdb_syntax){.arena = arena};
    for (size_t i = 0; i < count; i++)
        if (tokens[i].kind == PDB_TOKEN_END)
            return false;
    return pdb_syntax_feed(syntax, PDB_GOAL_STATEMENT, tokens, count + 1) > count && !syntax->let &&
           !syntax->redirect;
}

static void put_source(const struct spans *spans, const struct pdb_token *first,
                       const struct pdb_token *end)
{
    struct pdb_syntax syntax;
    bool parsed = parse_source(spans->resolver.arena, first, end, &syntax);
    open_span(spans, first, end);
    pdb_buf_printf(spans->json, ", \"keyword\": \"%s\", \"selectors\": [",
                   first->kind == PDB_TOKEN_DIFF  ? "diff"
                   : first->kind == PDB_TOKEN_LET ? "let"
                                                  : "");
    for (size_t side = 0; parsed && side < PDB_SIDES && syntax.sides[side]; side++) {
        pdb_buf_text(spans->json, side ? ", " : "");
        put_selector(spans, syntax.sides[side]);
    }
    pdb_buf_text(spans->json, "]}");
}

static void put_stage(const struct spans *spans, const struct pdb_token *name,
                      const struct pdb_token *end)
{
    static const char *const roles[] = {
        [PDB_ROLE_STAGE] = "stage", [PDB_ROLE_SETTING] = "setting", [PDB_ROLE_VIEW] = "view"};
    const struct pdb_verb *verb = pdb_verb_find(name->text);
    open_span(spans, name, end);
    put_member(spans, "name", name->text);
    pdb_buf_printf(spans->json, ", \"role\": \"%s\", \"arguments\": [",
                   verb ? roles[verb->role] : "");
    for (const struct pdb_token *token = name + 1; token < end; token++) {
        pdb_buf_text(spans->json, token > name + 1 ? ", " : "");
        pdb_put_json_string(spans->json, value_of(spans, token, PDB_QUOTING_TEXT));
    }
    pdb_buf_text(spans->json, "]}");
}

static const struct pdb_token *next_pipe(const struct pdb_token *token,
                                         const struct pdb_token *last)
{
    while (token < last && token->kind != PDB_TOKEN_PIPE)
        token++;
    return token;
}

static void put_validity(struct pdb_buf *json, struct pdb_scope *scope, struct pdb_str text)
{
    struct pdb_source source = {.text = text};
    struct pdb_script script;
    struct pdb_error err;
    if (pdb_parse_script(scope->arena, scope, &source, &script, &err) == PDB_OK) {
        pdb_buf_printf(json, "\"statements\": %zu, \"error\": null", script.count);
        return;
    }
    struct pdb_position place = pdb_error_position(&err, &source, 1);
    pdb_buf_text(json, "\"statements\": 0, \"error\": {\"message\": ");
    pdb_put_json_string(json, pdb_str_of(err.message));
    pdb_buf_printf(json, ", \"line\": %zu, \"column\": %zu}", place.line, place.column);
}

void pdb_put_spans(struct pdb_buf *json, struct pdb_str text, int64_t now)
{
    struct pdb_arena *scratch = pdb_arena_child(json->arena);
    struct pdb_scope no_names = {.arena = scratch};
    struct pdb_error ignored;
    struct spans spans = {json, text, {scratch, &no_names, &ignored}};
    struct pdb_tokens tokens = pdb_lex(scratch, &(struct pdb_source){.text = text});
    const struct pdb_token *first = tokens.at, *last = &tokens.at[tokens.count - 1];
    while (first < last && first->kind == PDB_TOKEN_END)
        first++;
    while (last > first && last[-1].kind == PDB_TOKEN_END)
        last--;
    const struct pdb_token *end = next_pipe(first, last);
    pdb_buf_text(json, "{\"source\": ");
    put_source(&spans, first, end);
    pdb_buf_text(json, ", \"stages\": [");
    for (size_t count = 0; end < last;) {
        first = end + 1;
        end = next_pipe(first, last);
        if (first == end)
            continue;
        pdb_buf_text(json, count++ ? ", " : "");
        put_stage(&spans, first, end);
    }
    pdb_buf_text(json, "], ");
    put_validity(json, &(struct pdb_scope){.arena = scratch, .now = now}, text);
    pdb_buf_text(json, "}\n");
    pdb_arena_free(scratch);
}
