#include "grammar/resolve.h"

static enum pdb_status lex_within_limit(struct pdb_arena *arena, const struct pdb_source *source,
                                        struct pdb_tokens *out, struct pdb_error *err)
{
    if (source->text.len > PDB_MAX_SCRIPT_BYTES) {
        pdb_fail(err, PDB_BAD_QUERY, "the query is over the limit of %d bytes",
                 PDB_MAX_SCRIPT_BYTES);
        return pdb_error_place(err, source->base + PDB_MAX_SCRIPT_BYTES, 1);
    }
    if (pdb_str_starts(source->text, "\xff\xfe") || pdb_str_starts(source->text, "\xfe\xff"))
        return pdb_fail(err, PDB_BAD_QUERY, "the query is in UTF-16; send it as UTF-8");
    *out = pdb_lex(arena, source);
    return PDB_OK;
}

/* The number of tokens from `first` up to and including the next END. */
static size_t statement_length(const struct pdb_token *first)
{
    size_t count = 0;
    while (first[count].kind != PDB_TOKEN_END)
        count++;
    return count + 1;
}

static enum pdb_status define(struct pdb_scope *scope, const struct pdb_syntax *syntax,
                              struct pdb_error *err)
{
    struct pdb_resolver resolver = {scope->arena, scope, err};
    struct pdb_let let;
    PDB_TRY(pdb_resolve_selector(&resolver, syntax->sides[0], &let));
    let.name = pdb_str_copy(scope->arena, syntax->let->text);
    PDB_PUSH(scope->arena, scope->lets, let);
    return PDB_OK;
}

static enum pdb_status add_statement(struct pdb_arena *arena, struct pdb_scope *scope,
                                     const struct pdb_token *tokens, size_t count,
                                     struct pdb_script *out, struct pdb_error *err)
{
    struct pdb_resolver resolver = {arena, scope, err};
    struct pdb_statement statement = {.span =
                                          pdb_span_join(tokens[0].span, tokens[count - 2].span)};
    struct pdb_syntax syntax;
    PDB_TRY(pdb_syntax_parse(arena, PDB_GOAL_STATEMENT, tokens, count, &syntax, err));
    if (syntax.let)
        return define(scope, &syntax, err);
    PDB_TRY(pdb_resolve_sides(&resolver, &syntax, &statement));
    PDB_TRY(pdb_resolve_stages(&resolver, &syntax, &statement));
    PDB_PUSH(arena, *out, statement);
    return PDB_OK;
}

static enum pdb_status add_statements(struct pdb_arena *arena, struct pdb_scope *scope,
                                      const struct pdb_tokens *tokens, struct pdb_script *out,
                                      struct pdb_error *err)
{
    size_t statements = 0;
    for (size_t at = 0, count; at < tokens->count; at += count) {
        count = statement_length(&tokens->at[at]);
        if (count == 1)
            continue;
        if (++statements > PDB_MAX_STATEMENTS)
            return pdb_fail_at(err, &tokens->at[at], "a script can have at most %d statements",
                               PDB_MAX_STATEMENTS);
        PDB_TRY(add_statement(arena, scope, &tokens->at[at], count, out, err));
    }
    return PDB_OK;
}

enum pdb_status pdb_parse_script(struct pdb_arena *arena, struct pdb_scope *scope,
                                 const struct pdb_source *source, struct pdb_script *out,
                                 struct pdb_error *err)
{
    struct pdb_tokens tokens = {0};
    size_t lets = scope->lets.count;
    *out = (struct pdb_script){0};
    PDB_TRY(lex_within_limit(arena, source, &tokens, err));
    enum pdb_status status = add_statements(arena, scope, &tokens, out, err);
    if (status != PDB_OK)
        scope->lets.count = lets;
    return status;
}

/* For a text that holds one part of one statement. */
static enum pdb_status parse_part(struct pdb_arena *arena, enum pdb_goal goal,
                                  const struct pdb_source *source, struct pdb_syntax *out,
                                  struct pdb_error *err)
{
    struct pdb_tokens tokens = {0};
    PDB_TRY(lex_within_limit(arena, source, &tokens, err));
    size_t at = tokens.count > 1 && pdb_str_is(tokens.at[0].text, "\n");
    size_t count = statement_length(&tokens.at[at]);
    PDB_TRY(pdb_syntax_parse(arena, goal, &tokens.at[at], count, out, err));
    for (at += count; at < tokens.count; at++)
        if (tokens.at[at].kind != PDB_TOKEN_END)
            return pdb_fail_at(err, &tokens.at[at], "a second statement cannot go here");
    return PDB_OK;
}

enum pdb_status pdb_parse_selector(struct pdb_arena *arena, const struct pdb_scope *scope,
                                   const struct pdb_source *source, struct pdb_selector *out,
                                   struct pdb_error *err)
{
    struct pdb_resolver resolver = {arena, scope, err};
    struct pdb_syntax syntax;
    struct pdb_let resolved;
    PDB_TRY(parse_part(arena, PDB_GOAL_SELECTOR, source, &syntax, err));
    PDB_TRY(pdb_resolve_selector(&resolver, syntax.sides[0], &resolved));
    *out = resolved.selector;
    return PDB_OK;
}

static bool has_matcher_on(const struct pdb_selector *selector, struct pdb_str label)
{
    for (size_t i = 0; i < selector->matchers.count; i++)
        if (pdb_str_equal(selector->matchers.at[i].label, label))
            return true;
    return false;
}

/* Puts the baseline's matchers first, but for those on labels that `other` names, and those that
 * single out the baseline's own profiles. */
static void inherit_matchers(struct pdb_arena *arena, const struct pdb_selector *baseline,
                             struct pdb_selector *other)
{
    const struct pdb_selector own = *other;
    other->matchers.at = NULL;
    other->matchers.count = other->matchers.capacity = 0;
    for (size_t i = 0; i < baseline->matchers.count; i++) {
        struct pdb_str label = baseline->matchers.at[i].label;
        if (!has_matcher_on(&own, label) && !pdb_str_is(label, "id") &&
            !pdb_str_is(label, "timestamp") && !(own.type.len && pdb_str_is(label, "event_type")))
            PDB_PUSH(arena, other->matchers, baseline->matchers.at[i]);
    }
    for (size_t i = 0; i < own.matchers.count; i++)
        PDB_PUSH(arena, other->matchers, own.matchers.at[i]);
}

static enum pdb_status compare_with(const struct pdb_resolver *resolver,
                                    const struct pdb_selector_syntax *syntax,
                                    struct pdb_statement *statement)
{
    const struct pdb_selector *baseline = &statement->sides[PDB_BASELINE];
    struct pdb_let other;
    PDB_TRY(pdb_resolve_selector(resolver, syntax, &other));
    /* A file, or a name from `let`, is a whole set already. */
    bool named = syntax->head && pdb_scope_find(resolver->scope, syntax->head->text);
    if (!named && !other.selector.path.len && !baseline->path.len)
        inherit_matchers(resolver->arena, baseline, &other.selector);
    if (!other.selector.type.len && !has_matcher_on(&other.selector, PDB_STR("event_type")))
        other.selector.type = baseline->type;
    statement->diff = true;
    statement->sides[PDB_NEW] = other.selector;
    if (pdb_view_finds_steps(statement->view.kind) || statement->view.kind == PDB_VIEW_UNNAMED)
        statement->view = (struct pdb_view){0};
    return PDB_OK;
}

static enum pdb_status extend(const struct pdb_resolver *resolver, enum pdb_goal goal,
                              const struct pdb_source *source, struct pdb_statement *statement)
{
    struct pdb_syntax syntax;
    PDB_TRY(parse_part(resolver->arena, goal, source, &syntax, resolver->err));
    if (syntax.sides[PDB_NEW])
        PDB_TRY(compare_with(resolver, syntax.sides[PDB_NEW], statement));
    /* The stages already there may be in another arena, or shared with a copy of the statement. */
    statement->stages.capacity = statement->stages.count;
    statement->stages.at = pdb_copy(resolver->arena, statement->stages.at, statement->stages.count,
                                    sizeof(struct pdb_stage));
    PDB_TRY(pdb_resolve_stages(resolver, &syntax, statement));
    /* A floor that was for `changes` goes with it. */
    statement->settings.has_floor &= statement->diff || pdb_view_finds_steps(statement->view.kind);
    return PDB_OK;
}

enum pdb_status pdb_parse_stages(struct pdb_arena *arena, const struct pdb_scope *scope,
                                 const struct pdb_source *source, struct pdb_statement *statement,
                                 struct pdb_error *err)
{
    return extend(&(struct pdb_resolver){arena, scope, err}, PDB_GOAL_STAGES, source, statement);
}

enum pdb_status pdb_parse_refinement(struct pdb_arena *arena, const struct pdb_scope *scope,
                                     const struct pdb_source *source,
                                     struct pdb_statement *statement, struct pdb_error *err)
{
    return extend(&(struct pdb_resolver){arena, scope, err}, PDB_GOAL_REFINEMENT, source,
                  statement);
}

bool pdb_is_unfinished(struct pdb_arena *arena, struct pdb_str text)
{
    struct pdb_tokens tokens = pdb_lex(arena, &(struct pdb_source){.text = text});
    bool open = false;
    for (size_t i = 0; i < tokens.count; i++) {
        int kind = tokens.at[i].kind;
        if (kind == PDB_TOKEN_UNCLOSED || kind == PDB_TOKEN_STRAY ||
            (open && kind == PDB_TOKEN_PIPE))
            return false; /* no later line can mend it */
        if (kind == PDB_TOKEN_LBRACE || kind == PDB_TOKEN_LBRACKET)
            open = true;
        if (kind == PDB_TOKEN_RBRACE || kind == PDB_TOKEN_RBRACKET)
            open = false;
    }
    return open || (tokens.count > 1 && pdb_token_continues(tokens.at[tokens.count - 2].kind));
}
