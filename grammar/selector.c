/* Selectors: narrowing a `let`, ranges, offsets and auto-select. */
#include "grammar/resolve.h"

#define AUTO_SELECT_RANGE (15 * PDB_MINUTE)
#define AUTO_SELECT_OFFSET PDB_HOUR

static enum pdb_status fail_too_early(const struct pdb_resolver *resolver,
                                      const struct pdb_token *token)
{
    return pdb_fail_at(resolver->err, token, "the range would start before the year 1678");
}

/* Errors are placed at `cause`. */
static enum pdb_status move_back(const struct pdb_resolver *resolver, const struct pdb_token *cause,
                                 int64_t duration, int64_t *time)
{
    if (*time <= PDB_NO_TIME + duration)
        return fail_too_early(resolver, cause);
    *time -= duration;
    return PDB_OK;
}

static enum pdb_status move_range_back(const struct pdb_resolver *resolver,
                                       const struct pdb_token *cause, int64_t duration,
                                       struct pdb_selector *selector)
{
    PDB_TRY(move_back(resolver, cause, duration, &selector->from));
    return move_back(resolver, cause, duration, &selector->to);
}

static enum pdb_status select_latest(const struct pdb_resolver *resolver,
                                     const struct pdb_token *cause, int64_t duration,
                                     struct pdb_selector *selector)
{
    selector->ranged = true;
    selector->from = selector->to = resolver->scope->now;
    return move_back(resolver, cause, duration, &selector->from);
}

static enum pdb_status read_head(const struct pdb_resolver *resolver, const struct pdb_token *head,
                                 struct pdb_let *out)
{
    struct pdb_selector *selector = &out->selector;
    if (head->kind != PDB_TOKEN_NAME)
        return pdb_resolve_path(resolver, head, &selector->path);
    const struct pdb_let *let = pdb_scope_find(resolver->scope, head->text);
    if (!let)
        return pdb_resolve_text(resolver, head, PDB_QUOTING_TEXT, &selector->type);
    *out = *let;
    selector->matchers.capacity = selector->matchers.count;
    selector->matchers.at = pdb_copy(resolver->arena, selector->matchers.at,
                                     selector->matchers.count, sizeof(struct pdb_matcher));
    /* The text that they came from may be gone. */
    for (size_t i = 0; i < selector->matchers.count; i++)
        selector->matchers.at[i].span = head->span;
    return PDB_OK;
}

static enum pdb_status read_latest(const struct pdb_resolver *resolver,
                                   const struct pdb_token *token, struct pdb_selector *out)
{
    int64_t duration, time;
    struct pdb_error error;
    if (pdb_resolve_duration(resolver, token, &duration) == PDB_OK)
        return select_latest(resolver, token, duration, out);
    bool is_time = pdb_parse_time(token->text, resolver->scope->now, &time, &error) == PDB_OK;
    if (is_time && time > PDB_DAY) /* a small number more likely lacks its unit */
        return pdb_fail_at(resolver->err, token, "a range of times needs both ends: [%.*s .. now]",
                           PDB_BRIEF(token->text));
    return resolver->err->status;
}

static enum pdb_status read_range(const struct pdb_resolver *resolver,
                                  const struct pdb_selector_syntax *syntax,
                                  struct pdb_selector *out)
{
    if (syntax->to) {
        out->ranged = true;
        PDB_TRY(pdb_resolve_time(resolver, syntax->from, &out->from));
        PDB_TRY(pdb_resolve_time(resolver, syntax->to, &out->to));
    } else {
        PDB_TRY(read_latest(resolver, syntax->from, out));
    }
    if (out->from < out->to)
        return PDB_OK;
    return pdb_fail_at(resolver->err, syntax->to ? syntax->to : syntax->from,
                       "the range is empty: its end, %s, is not after its start, %s",
                       pdb_time_text(resolver->arena, out->to).ptr,
                       pdb_time_text(resolver->arena, out->from).ptr);
}

static enum pdb_status read_offset(const struct pdb_resolver *resolver,
                                   const struct pdb_token *token, struct pdb_let *out)
{
    int64_t offset;
    PDB_TRY(pdb_resolve_duration(resolver, token, &offset));
    if (!out->selector.ranged)
        return pdb_fail_at(resolver->err, token,
                           "'offset' needs a range to move, as in [15m] offset %s",
                           pdb_duration_text(resolver->arena, offset).ptr);
    if (__builtin_add_overflow(out->offset, offset, &out->offset))
        return fail_too_early(resolver, token);
    return move_range_back(resolver, token, offset, &out->selector);
}

enum pdb_status pdb_resolve_selector(const struct pdb_resolver *resolver,
                                     const struct pdb_selector_syntax *syntax, struct pdb_let *out)
{
    struct pdb_selector *selector = &out->selector;
    *out = (struct pdb_let){0};
    if (syntax->head)
        PDB_TRY(read_head(resolver, syntax->head, out));
    for (size_t i = 0; i < syntax->matchers.count; i++) {
        struct pdb_matcher matcher;
        if (selector->matchers.count == PDB_MAX_MATCHERS)
            return pdb_fail_at(resolver->err, syntax->matchers.at[i].label,
                               "a selector can have at most %d matchers", PDB_MAX_MATCHERS);
        PDB_TRY(pdb_resolve_matcher(resolver, &syntax->matchers.at[i], &matcher));
        PDB_PUSH(resolver->arena, selector->matchers, matcher);
    }
    if (syntax->from) {
        PDB_TRY(read_range(resolver, syntax, selector));
        PDB_TRY(move_range_back(resolver, syntax->from, out->offset, selector));
    }
    if (syntax->offset)
        PDB_TRY(read_offset(resolver, syntax->offset, out));
    selector->span = pdb_span_join(syntax->first->span, syntax->last->span);
    return PDB_OK;
}

enum pdb_status pdb_resolve_sides(const struct pdb_resolver *resolver,
                                  const struct pdb_syntax *syntax, struct pdb_statement *out)
{
    out->diff = syntax->diff;
    for (size_t side = 0; side < PDB_SIDES && syntax->sides[side]; side++) {
        struct pdb_let resolved;
        PDB_TRY(pdb_resolve_selector(resolver, syntax->sides[side], &resolved));
        out->sides[side] = resolved.selector;
    }
    if (!syntax->diff || syntax->sides[PDB_NEW])
        return PDB_OK;

    const struct pdb_token *cause = syntax->sides[0]->first;
    if (!out->sides[0].ranged)
        PDB_TRY(select_latest(resolver, cause, AUTO_SELECT_RANGE, &out->sides[0]));
    out->sides[PDB_NEW] = out->sides[0];
    return move_range_back(resolver, cause, AUTO_SELECT_OFFSET, &out->sides[PDB_BASELINE]);
}
