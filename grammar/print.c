#include "grammar/print.h"

#include "db/text/utf8.h"
#include "grammar/resolve.h"

static void put_label(struct pdb_buf *buf, struct pdb_str name)
{
    if (pdb_token_kind(buf->arena, name) == PDB_TOKEN_NAME)
        pdb_buf_str(buf, name);
    else
        pdb_put_quoted(buf, name, PDB_QUOTING_TEXT);
}

/* Whether == spares the reader escapes that = would need. */
static bool reads_better_exact(struct pdb_arena *arena, const struct pdb_matcher *matcher)
{
    if (matcher->patterns.count != 1 || matcher->patterns.at[0].glob)
        return false;
    struct pdb_str text = matcher->patterns.at[0].text;
    return pdb_printable(arena, text).len == text.len &&
           (pdb_str_is(text, "-") || pdb_str_contains(text, "|") || pdb_str_contains(text, "*") ||
            pdb_str_contains(text, "?"));
}

static void put_operator(struct pdb_buf *buf, const struct pdb_matcher *matcher)
{
    static const char *const operators[][2] = {
        [PDB_MATCH_ANY] = {"=", "!="},    [PDB_MATCH_REGEX] = {"=~", "!~"},
        [PDB_MATCH_LESS] = {"<", "<"},    [PDB_MATCH_LESS_EQUAL] = {"<=", "<="},
        [PDB_MATCH_GREATER] = {">", ">"}, [PDB_MATCH_GREATER_EQUAL] = {">=", ">="},
    };
    pdb_buf_text(buf, operators[matcher->op][matcher->negated]);
}

/* The times of a `timestamp` matcher, else the patterns. */
static void put_list(struct pdb_buf *buf, const struct pdb_matcher *matcher)
{
    size_t count = matcher->times.count ? matcher->times.count : matcher->patterns.count;
    pdb_buf_char(buf, '"');
    for (size_t i = 0; i < count; i++) {
        pdb_buf_text(buf, i ? "|" : "");
        if (matcher->times.count)
            pdb_put_time(buf, matcher->times.at[i]);
        else if (count > 1 || matcher->patterns.at[i].text.len)
            pdb_put_pattern(buf, &matcher->patterns.at[i]);
    }
    pdb_buf_char(buf, '"');
}

static void put_matcher(struct pdb_buf *buf, const struct pdb_matcher *matcher)
{
    put_label(buf, matcher->label);
    put_operator(buf, matcher);
    if (matcher->newest) {
        pdb_buf_str(buf, matcher->patterns.at[0].text);
    } else if (matcher->op == PDB_MATCH_ANY && reads_better_exact(buf->arena, matcher)) {
        pdb_buf_char(buf, '=');
        pdb_put_quoted(buf, matcher->patterns.at[0].text, PDB_QUOTING_EXACT);
    } else if (matcher->op == PDB_MATCH_ANY || matcher->times.count) {
        put_list(buf, matcher);
    } else if (!matcher->numeric) {
        pdb_put_quoted(buf, matcher->text, PDB_QUOTING_TEXT);
    } else if (matcher->text.len) {
        pdb_buf_str(buf, matcher->text);
    } else {
        pdb_put_number(buf, matcher->number);
    }
}

static void put_selector(struct pdb_buf *buf, const struct pdb_selector *selector)
{
    bool type_leads =
        !selector->path.len && pdb_token_kind(buf->arena, selector->type) == PDB_TOKEN_NAME;
    bool type_in_braces = selector->type.len && !type_leads;
    bool braces = selector->matchers.count || type_in_braces || !(type_leads || selector->path.len);
    if (selector->path.len)
        pdb_put_quoted(buf, selector->path, PDB_QUOTING_TEXT);
    if (type_leads)
        pdb_buf_str(buf, selector->type);
    pdb_buf_text(buf, braces ? "{" : "");
    if (type_in_braces) {
        pdb_buf_text(buf, "event_type=");
        pdb_put_quoted(buf, selector->type, PDB_QUOTING_ITEM);
    }
    for (size_t i = 0; i < selector->matchers.count; i++) {
        pdb_buf_text(buf, i || type_in_braces ? ", " : "");
        put_matcher(buf, &selector->matchers.at[i]);
    }
    pdb_buf_text(buf, braces ? "}" : "");
    if (selector->ranged)
        pdb_buf_printf(buf, "[%s .. %s]", pdb_time_text(buf->arena, selector->from).ptr,
                       pdb_time_text(buf->arena, selector->to).ptr);
}

static void put_scale(struct pdb_buf *buf, const struct pdb_argument *argument,
                      const struct pdb_arguments *values)
{
    if (values->choice == PDB_SCALE_NUMBER) {
        pdb_put_number(buf, values->number);
    } else if (values->choice == PDB_SCALE_PER_LABEL) {
        struct pdb_str label = values->labels.at[0];
        pdb_buf_text(buf, "per ");
        if (pdb_str_is(label, "second") || pdb_str_is(label, "profile"))
            pdb_put_quoted(buf, label, PDB_QUOTING_TEXT);
        else
            put_label(buf, label);
    } else if (values->choice >= PDB_SCALE_PER_SECOND) {
        pdb_buf_text(buf, values->choice == PDB_SCALE_PER_SECOND ? "per second" : "per profile");
    } else {
        pdb_buf_str(buf, pdb_argument_choice(argument, values->choice));
    }
}

static void put_value(struct pdb_buf *buf, const struct pdb_argument *argument,
                      const struct pdb_arguments *values)
{
    switch (argument->kind) {
    case PDB_ARGUMENT_CHOICE:
        pdb_buf_str(buf, pdb_argument_choice(argument, values->choice));
        break;
    case PDB_ARGUMENT_PATTERN:
        pdb_put_quoted(buf, values->pattern, PDB_QUOTING_TEXT);
        break;
    case PDB_ARGUMENT_TEXT:
        pdb_put_quoted(buf, values->text, PDB_QUOTING_TEXT);
        break;
    case PDB_ARGUMENT_COUNT:
        pdb_buf_printf(buf, "%zu", values->count);
        break;
    case PDB_ARGUMENT_STEP:
        pdb_put_duration(buf, values->step);
        break;
    case PDB_ARGUMENT_PERCENT:
        pdb_put_number(buf, values->number);
        pdb_buf_char(buf, '%');
        break;
    case PDB_ARGUMENT_SCALE:
        put_scale(buf, argument, values);
        break;
    default:
        for (size_t i = 0; i < values->labels.count; i++) {
            pdb_buf_text(buf, i ? ", " : "");
            put_label(buf, values->labels.at[i]);
        }
    }
}

static bool is_left_out(const struct pdb_argument *argument, const struct pdb_arguments *values)
{
    return argument->optional &&
           ((argument->kind == PDB_ARGUMENT_CHOICE && !values->choice) ||
            (argument->kind == PDB_ARGUMENT_COUNT && !values->count) ||
            (argument->kind == PDB_ARGUMENT_PATTERN && !values->pattern.len) ||
            (argument->kind == PDB_ARGUMENT_STEP && !values->step) ||
            (argument->kind == PDB_ARGUMENT_LABEL && !values->labels.count));
}

static void put_verb(struct pdb_buf *buf, enum pdb_verb_role role, int kind,
                     struct pdb_arguments values)
{
    const struct pdb_verb *verb = pdb_verb_of(role, kind);
    pdb_buf_printf(buf, " | %s", verb->name);
    for (size_t i = 0; i < PDB_VERB_ARGUMENTS && verb->arguments[i].kind; i++) {
        const struct pdb_argument *argument = &verb->arguments[i];
        if (is_left_out(argument, &values))
            continue;
        if (argument->lead)
            pdb_buf_printf(buf, " %s", argument->lead);
        pdb_buf_char(buf, ' ');
        put_value(buf, argument, &values);
    }
}

static void put_settings(struct pdb_buf *buf, struct pdb_settings settings)
{
    const struct {
        bool given;
        struct pdb_arguments values;
    } rows[] = {
        [PDB_SETTING_NAMES] = {settings.raw_names, {.choice = 1}},
        [PDB_SETTING_FRAMES] = {settings.frames != PDB_FRAMES_FUNCTION,
                                {.choice = settings.frames}},
        [PDB_SETTING_SAMPLE] = {settings.sample > 0, {.count = settings.sample}},
        [PDB_SETTING_EACH] = {settings.each.len > 0, {.labels = {&settings.each, 1}}},
        [PDB_SETTING_ONLY] = {settings.only != PDB_ONLY_ALL,
                              {.choice = (size_t)settings.only - PDB_ONLY_GREW}},
        [PDB_SETTING_SCALE] = {settings.scale != PDB_SCALE_AUTO,
                               {.choice = settings.scale,
                                .labels = {&settings.scale_label, 1},
                                .number = settings.scale_number}},
        [PDB_SETTING_WITHIN] = {settings.within.len > 0, {.labels = {&settings.within, 1}}},
        [PDB_SETTING_FLOOR] = {settings.has_floor, {.number = settings.floor_percent}},
        [PDB_SETTING_DETECTABLE] = {settings.has_detectable,
                                    {.number = settings.detectable_percent}},
        [PDB_SETTING_FORCE] = {settings.force},
    };
    for (size_t kind = 0; kind < PDB_COUNT(rows); kind++)
        if (rows[kind].given)
            put_verb(buf, PDB_ROLE_SETTING, (int)kind, rows[kind].values);
}

struct pdb_str pdb_statement_text(struct pdb_arena *arena, const struct pdb_statement *statement)
{
    struct pdb_buf buf = {.arena = arena};
    const struct pdb_view *view = &statement->view;
    pdb_buf_text(&buf, statement->diff ? "diff " : "");
    put_selector(&buf, &statement->sides[0]);
    if (statement->diff) {
        pdb_buf_text(&buf, " vs ");
        put_selector(&buf, &statement->sides[PDB_NEW]);
    }
    for (size_t i = 0; i < statement->stages.count; i++) {
        const struct pdb_stage *stage = &statement->stages.at[i];
        put_verb(&buf, PDB_ROLE_STAGE, (int)stage->kind,
                 (struct pdb_arguments){.pattern = stage->pattern, .text = stage->replacement});
    }
    put_settings(&buf, statement->settings);
    if (view->kind != PDB_VIEW_DEFAULT)
        put_verb(&buf, PDB_ROLE_VIEW, (int)view->kind,
                 (struct pdb_arguments){.choice = view->by_total,
                                        .count = view->limit,
                                        .pattern = view->pattern,
                                        .labels = view->labels,
                                        .step = view->step});
    return pdb_buf_view(&buf);
}

struct pdb_str pdb_selector_text(struct pdb_arena *arena, const struct pdb_selector *selector)
{
    struct pdb_buf buf = {.arena = arena};
    put_selector(&buf, selector);
    return pdb_buf_view(&buf);
}

struct pdb_str pdb_matcher_text(struct pdb_arena *arena, const struct pdb_matcher *matcher)
{
    struct pdb_buf buf = {.arena = arena};
    put_matcher(&buf, matcher);
    return pdb_buf_view(&buf);
}

struct pdb_str pdb_label_text(struct pdb_arena *arena, struct pdb_str name)
{
    struct pdb_buf buf = {.arena = arena};
    put_label(&buf, name);
    return pdb_buf_view(&buf);
}

const char *pdb_view_name(enum pdb_view_kind kind)
{
    return pdb_verb_of(PDB_ROLE_VIEW, kind == PDB_VIEW_DEFAULT ? PDB_VIEW_TOP : (int)kind)->name;
}
