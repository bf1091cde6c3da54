/* What each operator makes of its value. */
#include "db/text/regex.h"
#include "grammar/resolve.h"

static const struct operation {
    const char *text;
    enum pdb_match_op op;
    bool negated, exact;
} operations[] = {
    {"=", PDB_MATCH_ANY},
    {"!=", PDB_MATCH_ANY, .negated = true},
    {"==", PDB_MATCH_ANY, .exact = true},
    {"!==", PDB_MATCH_ANY, .negated = true, .exact = true},
    {"=~", PDB_MATCH_REGEX},
    {"!~", PDB_MATCH_REGEX, .negated = true},
    {"<", PDB_MATCH_LESS},
    {"<=", PDB_MATCH_LESS_EQUAL},
    {">", PDB_MATCH_GREATER},
    {">=", PDB_MATCH_GREATER_EQUAL},
};

static enum pdb_status read_exact(const struct pdb_resolver *resolver,
                                  const struct pdb_token *value, struct pdb_matcher *out)
{
    struct pdb_pattern pattern = {0};
    PDB_TRY(pdb_resolve_text(resolver, value, PDB_QUOTING_EXACT, &pattern.text));
    PDB_PUSH(resolver->arena, out->patterns, pattern);
    return PDB_OK;
}

static enum pdb_status read_list(const struct pdb_resolver *resolver, const struct pdb_token *value,
                                 struct pdb_matcher *out)
{
    size_t quotes = value->kind == PDB_TOKEN_STRING;
    struct pdb_str body = pdb_str_slice(value->text, quotes, value->text.len - quotes);
    for (size_t at = 0; at <= body.len; at++) {
        size_t length = pdb_list_item_length(pdb_str_slice(body, at, body.len));
        if (out->patterns.count == PDB_MAX_LIST_ITEMS)
            return pdb_fail_at(resolver->err, value, "a list can have at most %d items",
                               PDB_MAX_LIST_ITEMS);
        PDB_PUSH(resolver->arena, out->patterns,
                 pdb_pattern_read(resolver->arena, pdb_str_slice(body, at, at + length)));
        at += length;
    }
    return PDB_OK;
}

static enum pdb_status read_regex(const struct pdb_resolver *resolver,
                                  const struct pdb_token *value, struct pdb_matcher *out)
{
    PDB_TRY(pdb_resolve_text(resolver, value, PDB_QUOTING_TEXT, &out->text));
    struct pdb_arena *scratch = pdb_arena_child(resolver->arena);
    struct pdb_regex *regex;
    enum pdb_status status = pdb_regex_compile(scratch, out->text, true, &regex, resolver->err);
    pdb_arena_free(scratch);
    return status == PDB_OK ? PDB_OK : pdb_place_at(resolver->err, value);
}

static enum pdb_status read_bound(const struct pdb_resolver *resolver,
                                  const struct pdb_token *value, struct pdb_matcher *out)
{
    struct pdb_error not_a_duration;
    int64_t duration;
    double number;
    PDB_TRY(pdb_resolve_text(resolver, value, PDB_QUOTING_TEXT, &out->text));
    if (value->kind == PDB_TOKEN_STRING)
        return PDB_OK;
    if (pdb_parse_duration(out->text, &duration, &not_a_duration) == PDB_OK)
        number = (double)duration;
    else if (!pdb_number_read(out->text, &number))
        return PDB_OK;
    out->numeric = true;
    out->number = number;
    return PDB_OK;
}

static enum pdb_status add_time(const struct pdb_resolver *resolver, const struct pdb_token *value,
                                struct pdb_str text, struct pdb_matcher *out)
{
    int64_t time;
    if (pdb_parse_time(text, resolver->scope->now, &time, resolver->err) != PDB_OK)
        return pdb_place_at(resolver->err, value);
    PDB_PUSH(resolver->arena, out->times, time);
    return PDB_OK;
}

static enum pdb_status read_times(const struct pdb_resolver *resolver,
                                  const struct pdb_token *value, struct pdb_matcher *out)
{
    if (out->op != PDB_MATCH_ANY)
        return add_time(resolver, value, out->text, out);
    for (size_t i = 0; i < out->patterns.count; i++) {
        if (out->patterns.at[i].glob || !out->patterns.at[i].text.len)
            return pdb_fail_at(resolver->err, value, "timestamp is compared only with times");
        PDB_TRY(add_time(resolver, value, out->patterns.at[i].text, out));
    }
    return PDB_OK;
}

enum pdb_status pdb_resolve_matcher(const struct pdb_resolver *resolver,
                                    const struct pdb_matcher_syntax *syntax,
                                    struct pdb_matcher *out)
{
    const struct operation *operation = operations;
    const struct pdb_token *value = syntax->value;
    while (!pdb_str_is(syntax->op->text, operation->text))
        operation++;
    *out = (struct pdb_matcher){.op = operation->op,
                                .negated = operation->negated,
                                .span = pdb_span_join(syntax->label->span, value->span)};
    PDB_TRY(pdb_resolve_label(resolver, syntax->label, &out->label));
    bool on_time = pdb_str_is(out->label, "timestamp");
    if (out->op == PDB_MATCH_REGEX && on_time)
        return pdb_fail_at(resolver->err, syntax->op,
                           "timestamp takes no regular expression; use < and >, or a range");

    if (out->op == PDB_MATCH_ANY && value->kind == PDB_TOKEN_WORD)
        out->newest =
            pdb_str_is(value->text, "@latest") + 2U * pdb_str_is(value->text, "@previous");
    if (out->op == PDB_MATCH_REGEX)
        PDB_TRY(read_regex(resolver, value, out));
    else if (out->op != PDB_MATCH_ANY)
        PDB_TRY(read_bound(resolver, value, out));
    else if (operation->exact || value->kind == PDB_TOKEN_PARAMETER) /* bars and stars are syntax */
        PDB_TRY(read_exact(resolver, value, out));
    else
        PDB_TRY(read_list(resolver, value, out));
    return on_time ? read_times(resolver, value, out) : PDB_OK;
}
