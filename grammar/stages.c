/* Puts what follows each `|` in its place in the statement. */
#include "db/text/nearest.h"
#include "grammar/resolve.h"

static enum pdb_status fail_unknown(const struct pdb_resolver *resolver,
                                    const struct pdb_token *name)
{
    struct pdb_nearest nearest = {.word = name->text};
    struct pdb_buf known = {.arena = resolver->arena};
    for (const struct pdb_verb *verb = pdb_verbs; verb->name; verb++) {
        pdb_nearest_offer(&nearest, pdb_str_of(verb->name));
        pdb_buf_printf(&known, " %s", verb->name);
    }
    if (pdb_nearest_is_close(&nearest))
        return pdb_fail_at(resolver->err, name,
                           "no stage or view is called '%.*s'; did you mean '%.*s'?",
                           PDB_BRIEF(name->text), PDB_FMT(nearest.best));
    return pdb_fail_at(resolver->err, name, "no stage or view is called '%.*s'; there are:%s",
                       PDB_BRIEF(name->text), known.ptr);
}

static void apply_setting(enum pdb_setting_kind kind, const struct pdb_arguments *arguments,
                          struct pdb_settings *settings)
{
    struct pdb_str label = arguments->labels.count ? arguments->labels.at[0] : PDB_STR("");
    switch (kind) {
    case PDB_SETTING_NAMES:
        settings->raw_names = arguments->choice;
        break;
    case PDB_SETTING_FRAMES:
        settings->frames = (enum pdb_frames)arguments->choice;
        break;
    case PDB_SETTING_SAMPLE:
        settings->sample = arguments->count;
        break;
    case PDB_SETTING_EACH:
        settings->each = label;
        break;
    case PDB_SETTING_ONLY:
        settings->only = (enum pdb_only)(PDB_ONLY_GREW + arguments->choice);
        break;
    case PDB_SETTING_SCALE:
        settings->scale = (enum pdb_scale)arguments->choice;
        settings->scale_label = label;
        settings->scale_number = arguments->number;
        break;
    case PDB_SETTING_WITHIN:
        settings->within = label;
        break;
    case PDB_SETTING_DETECTABLE:
        settings->has_detectable = true;
        settings->detectable_percent = arguments->number;
        break;
    case PDB_SETTING_FLOOR:
        settings->has_floor = true;
        settings->floor_percent = arguments->number;
        break;
    case PDB_SETTING_FORCE:
        settings->force = true;
        break;
    }
}

static enum pdb_status apply(const struct pdb_resolver *resolver, const struct pdb_verb *verb,
                             const struct pdb_token *name, struct pdb_statement *statement)
{
    struct pdb_arguments arguments;
    PDB_TRY(pdb_read_arguments(resolver, verb, name + 1, &arguments));
    struct pdb_span span = pdb_span_join(name->span, arguments.next[-1].span);
    if (verb->role == PDB_ROLE_SETTING)
        apply_setting((enum pdb_setting_kind)verb->kind, &arguments, &statement->settings);
    else if (verb->role == PDB_ROLE_VIEW)
        statement->view = (struct pdb_view){.kind = (enum pdb_view_kind)verb->kind,
                                            .limit = arguments.count,
                                            .by_total = arguments.choice,
                                            .pattern = arguments.pattern,
                                            .labels = arguments.labels,
                                            .step = arguments.step,
                                            .span = span};
    else if (statement->stages.count < PDB_MAX_STAGES)
        PDB_PUSH(resolver->arena, statement->stages,
                 (struct pdb_stage){(enum pdb_stage_kind)verb->kind, arguments.pattern,
                                    arguments.text, span});
    else
        return pdb_fail_at(resolver->err, name, "a statement can have at most %d stack stages",
                           PDB_MAX_STAGES);
    return PDB_OK;
}

static enum pdb_status check_use(const struct pdb_resolver *resolver, const struct pdb_token *name,
                                 const struct pdb_statement *statement)
{
    const struct pdb_verb *verb = pdb_verb_find(name->text);
    if (verb->use == PDB_FOR_ONE_SET && statement->diff)
        return pdb_fail_at(resolver->err, name,
                           "'%s' looks within one set, not at a diff; write SELECTOR | %s",
                           verb->name, verb->name);
    bool finds_changes = verb->use == PDB_FOR_CHANGE && pdb_view_finds_steps(statement->view.kind);
    if ((verb->use == PDB_FOR_DIFF || verb->use == PDB_FOR_CHANGE) && !statement->diff &&
        !finds_changes)
        return pdb_fail_at(resolver->err, name,
                           "'%s' needs two sets to compare; write diff BASE vs NEW | %s",
                           verb->name, verb->example);
    return PDB_OK;
}

enum pdb_status pdb_resolve_stages(const struct pdb_resolver *resolver,
                                   const struct pdb_syntax *syntax, struct pdb_statement *statement)
{
    const char *view = NULL;
    for (size_t i = 0; i < syntax->stages.count; i++) {
        const struct pdb_token *name = syntax->stages.at[i];
        const struct pdb_verb *verb = pdb_verb_find(name->text);
        if (!verb)
            return fail_unknown(resolver, name);
        if (view && verb->role == PDB_ROLE_VIEW)
            return pdb_fail_at(resolver->err, name,
                               "a statement has one view, and this one already has '%s'", view);
        if (view && verb->role == PDB_ROLE_STAGE)
            return pdb_fail_at(resolver->err, name, "'%s' must come before the view, '%s'",
                               verb->name, view);
        PDB_TRY(apply(resolver, verb, name, statement));
        view = verb->role == PDB_ROLE_VIEW ? verb->name : view;
    }
    for (size_t i = 0; i < syntax->stages.count; i++)
        PDB_TRY(check_use(resolver, syntax->stages.at[i], statement));
    if (syntax->redirect)
        PDB_TRY(pdb_resolve_path(resolver, syntax->redirect, &statement->redirect));
    return PDB_OK;
}
