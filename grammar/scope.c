/* Names and parameters, and the literals that a parameter can stand for. */
#include "db/text/nearest.h"
#include "grammar/resolve.h"

enum pdb_status pdb_scope_bind(struct pdb_scope *scope, struct pdb_str name, struct pdb_str value,
                               struct pdb_error *err)
{
    struct pdb_str typed = pdb_format(scope->arena, "$%.*s", PDB_FMT(name));
    if (typed.len != name.len + 1 || pdb_token_kind(scope->arena, typed) != PDB_TOKEN_PARAMETER)
        return pdb_fail(err, PDB_BAD_QUERY,
                        "'%.*s' cannot name a parameter: use letters, digits and _, with . or : "
                        "between them, and do not start with a digit",
                        PDB_BRIEF(name));
    struct pdb_label bound = {pdb_str_slice(typed, 1, typed.len),
                              pdb_str_copy(scope->arena, value)};
    PDB_PUSH(scope->arena, scope->parameters, bound);
    return PDB_OK;
}

const struct pdb_let *pdb_scope_find(const struct pdb_scope *scope, struct pdb_str name)
{
    for (size_t i = scope->lets.count; i-- > 0;)
        if (pdb_str_equal(scope->lets.at[i].name, name))
            return &scope->lets.at[i];
    return NULL;
}

static enum pdb_status parameter_value(const struct pdb_resolver *resolver,
                                       const struct pdb_token *token, struct pdb_str *out)
{
    const struct pdb_scope *scope = resolver->scope;
    struct pdb_nearest nearest = {.word = pdb_str_slice(token->text, 1, token->text.len)};
    for (size_t i = scope->parameters.count; i-- > 0;) {
        if (pdb_str_equal(scope->parameters.at[i].name, nearest.word)) {
            *out = scope->parameters.at[i].value;
            return PDB_OK;
        }
        pdb_nearest_offer(&nearest, scope->parameters.at[i].name);
    }
    if (pdb_nearest_is_close(&nearest))
        return pdb_fail_at(resolver->err, token, "%.*s has no value; did you mean $%.*s?",
                           PDB_BRIEF(token->text), PDB_BRIEF(nearest.best));
    return pdb_fail_at(resolver->err, token, "%.*s has no value; give it one with --set %.*s=VALUE",
                       PDB_BRIEF(token->text), PDB_BRIEF(nearest.word));
}

enum pdb_status pdb_resolve_text(const struct pdb_resolver *resolver, const struct pdb_token *token,
                                 enum pdb_quoting quoting, struct pdb_str *out)
{
    if (token->kind == PDB_TOKEN_PARAMETER)
        return parameter_value(resolver, token, out);
    if (token->kind == PDB_TOKEN_STRING)
        *out = pdb_unescape(resolver->arena, pdb_str_slice(token->text, 1, token->text.len - 1),
                            quoting);
    else
        *out = pdb_str_copy(resolver->arena, token->text);
    return PDB_OK;
}

enum pdb_status pdb_resolve_label(const struct pdb_resolver *resolver,
                                  const struct pdb_token *token, struct pdb_str *out)
{
    PDB_TRY(pdb_resolve_text(resolver, token, PDB_QUOTING_TEXT, out));
    if (!out->len)
        return pdb_fail_at(resolver->err, token, "a label name cannot be empty");
    if (pdb_str_is(*out, "service_name"))
        *out = PDB_STR("service");
    return PDB_OK;
}

enum pdb_status pdb_resolve_path(const struct pdb_resolver *resolver, const struct pdb_token *token,
                                 struct pdb_str *out)
{
    PDB_TRY(pdb_resolve_text(resolver, token, PDB_QUOTING_TEXT, out));
    if (!out->len || memchr(out->ptr, '\0', out->len))
        return pdb_fail_at(resolver->err, token, "a file name cannot be empty or hold a NUL");
    return PDB_OK;
}

enum pdb_status pdb_resolve_duration(const struct pdb_resolver *resolver,
                                     const struct pdb_token *token, int64_t *out)
{
    struct pdb_str text;
    PDB_TRY(pdb_resolve_text(resolver, token, PDB_QUOTING_TEXT, &text));
    if (pdb_parse_duration(text, out, resolver->err) != PDB_OK)
        return pdb_place_at(resolver->err, token);
    return PDB_OK;
}

enum pdb_status pdb_resolve_time(const struct pdb_resolver *resolver, const struct pdb_token *token,
                                 int64_t *out)
{
    struct pdb_str text;
    PDB_TRY(pdb_resolve_text(resolver, token, PDB_QUOTING_TEXT, &text));
    if (pdb_parse_time(text, resolver->scope->now, out, resolver->err) != PDB_OK)
        return pdb_place_at(resolver->err, token);
    return PDB_OK;
}
