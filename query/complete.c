#include "query/complete.h"

#include "db/base/hash.h"
#include "grammar/editing/cursor.h"
#include "grammar/print.h"
#include "grammar/verbs.h"

struct completer {
    struct pdb_arena *arena;
    struct pdb_lister lister;
    struct pdb_engine engine;
    struct pdb_cursor cursor;
    struct pdb_intern offered;
    struct pdb_completions *out;
};

static char lower(char c)
{
    return c >= 'A' && c <= 'Z' ? (char)(c - 'A' + 'a') : c;
}

/* Whether `part` is at `at` in `name`, letter case aside. */
static bool is_at(struct pdb_str name, size_t at, struct pdb_str part)
{
    size_t i = 0;
    while (i < part.len && at + i < name.len && lower(name.ptr[at + i]) == lower(part.ptr[i]))
        i++;
    return i == part.len;
}

static struct pdb_str as_regex(struct pdb_arena *arena, struct pdb_str name)
{
    struct pdb_buf buf = {.arena = arena};
    for (size_t i = 0; i < name.len; i++) {
        if (name.ptr[i] && strchr("\\^$.|?*+()[]{}", name.ptr[i]))
            pdb_buf_char(&buf, '\\');
        pdb_buf_char(&buf, name.ptr[i]);
    }
    return pdb_buf_view(&buf);
}

/* People know a function by its own name, not its package's, so any part of it will do. */
static bool fits(const struct completer *completer, struct pdb_str name)
{
    const struct pdb_cursor *cursor = &completer->cursor;
    size_t last = cursor->slot == PDB_SLOT_FUNCTION ? name.len : 0;
    for (size_t at = 0; at <= last; at++)
        if (is_at(name, at, cursor->typed))
            return true;
    return cursor->in_regex && is_at(as_regex(completer->arena, name), 0, cursor->typed);
}

static bool is_wanted(struct completer *completer, struct pdb_str name)
{
    if (!name.len || completer->out->truncated || !fits(completer, name) ||
        pdb_intern_find(&completer->offered, name) != PDB_NONE)
        return false;
    completer->out->truncated = completer->out->items.count == PDB_MAX_COMPLETIONS;
    pdb_intern(completer->arena, &completer->offered, name);
    return !completer->out->truncated;
}

/* `name` as a string, or the rest of the one that is open. */
static struct pdb_str quoted(const struct completer *completer, struct pdb_str name)
{
    const struct pdb_cursor *cursor = &completer->cursor;
    struct pdb_buf buf = {.arena = completer->arena};
    char quote = cursor->quote ? cursor->quote : '"';
    if (!cursor->quote)
        pdb_buf_char(&buf, quote);
    pdb_put_escaped(&buf, cursor->in_regex ? as_regex(buf.arena, name) : name, cursor->quoting,
                    quote);
    pdb_buf_char(&buf, quote);
    return pdb_buf_view(&buf);
}

static struct pdb_str text_for(const struct completer *completer, struct pdb_str name)
{
    const struct pdb_cursor *cursor = &completer->cursor;
    if (cursor->slot == PDB_SLOT_SELECTOR) {
        struct pdb_selector selector = {.type = name};
        return pdb_selector_text(completer->arena, &selector);
    }
    if (cursor->quote || cursor->slot == PDB_SLOT_VALUE || cursor->slot == PDB_SLOT_FUNCTION)
        return quoted(completer, name);
    return pdb_label_text(completer->arena, name);
}

/* A word of the language, which goes in as it is. */
static void offer_word(struct completer *completer, const char *kind, struct pdb_str word,
                       struct pdb_str detail)
{
    if (!completer->cursor.quote && is_wanted(completer, word))
        PDB_PUSH(completer->arena, completer->out->items,
                 (struct pdb_completion){word, word, kind, detail});
}

/* A name from the data. */
static void offer_name(struct completer *completer, const char *kind, struct pdb_str name,
                       struct pdb_str detail)
{
    if (is_wanted(completer, name))
        PDB_PUSH(completer->arena, completer->out->items,
                 (struct pdb_completion){text_for(completer, name), name, kind, detail});
}

/* The rows of `statement`; none if it fails. */
static struct pdb_result rows_of(const struct completer *completer,
                                 const struct pdb_statement *statement)
{
    struct pdb_result result;
    struct pdb_error error;
    if (completer->lister.run(completer->lister.context, completer->arena, &completer->engine,
                              statement, &result, &error) != PDB_OK)
        return (struct pdb_result){0};
    return result;
}

static struct pdb_str text_at(const struct pdb_result *result, const char *field, size_t row)
{
    const struct pdb_str *text = pdb_result_field(result, field)->cells[row].text;
    return text ? *text : PDB_STR("");
}

static void offer_types(struct completer *completer, const struct pdb_selector *selector)
{
    struct pdb_statement statement = {.sides = {*selector}, .view.kind = PDB_VIEW_TYPES};
    struct pdb_result types = rows_of(completer, &statement);
    for (size_t row = 0; row < types.rows; row++) {
        struct pdb_str name = text_at(&types, "name", row);
        size_t namesakes = 0;
        for (size_t other = 0; other < types.rows; other++)
            namesakes += pdb_str_equal(name, text_at(&types, "name", other));
        if (namesakes > 1)
            name = pdb_format(completer->arena, "%.*s:%.*s",
                              PDB_FMT(text_at(&types, "family", row)), PDB_FMT(name));
        offer_name(completer, "type", name, text_at(&types, "unit", row));
    }
}

/* Offers one column of a view, for each side that has been typed. */
static void offer_column(struct completer *completer, const char *kind, struct pdb_view view,
                         const char *field)
{
    const struct pdb_statement *typed = &completer->cursor.statement;
    size_t sides = !completer->cursor.has_statement ? 0 : typed->diff ? PDB_SIDES : 1;
    while (sides-- > 0) {
        struct pdb_statement statement = {.sides = {typed->sides[sides]}, .view = view};
        if (view.kind == PDB_VIEW_TOP) {
            statement.stages = typed->stages;
            while (statement.stages.count &&
                   statement.stages.at[statement.stages.count - 1].kind == PDB_STAGE_INVERT)
                statement.stages.count--; /* it is slow, and leaves the same names */
            statement.settings.raw_names = typed->settings.raw_names;
            statement.settings.frames = typed->settings.frames;
            statement.settings.sample = typed->settings.sample;
        }
        struct pdb_result result = rows_of(completer, &statement);
        for (size_t row = 0; row < result.rows; row++)
            offer_name(completer, kind, text_at(&result, field, row), PDB_STR(""));
    }
}

static void offer_selectors(struct completer *completer)
{
    const struct pdb_scope *scope = &completer->cursor.scope;
    for (size_t i = scope->lets.count; i-- > 0;)
        if (fits(completer, scope->lets.at[i].name) && !completer->out->truncated)
            offer_word(completer, "name", scope->lets.at[i].name,
                       pdb_selector_text(completer->arena, &scope->lets.at[i].selector));
    offer_types(completer, &(struct pdb_selector){0});
}

static void offer_parameters(struct completer *completer)
{
    const struct pdb_scope *scope = &completer->cursor.scope;
    for (size_t i = scope->parameters.count; i-- > 0;)
        offer_word(completer, "name",
                   pdb_format(completer->arena, "$%.*s", PDB_FMT(scope->parameters.at[i].name)),
                   scope->parameters.at[i].value);
}

static void offer_verbs(struct completer *completer)
{
    const struct pdb_statement *typed = &completer->cursor.statement;
    for (const struct pdb_verb *verb = pdb_verbs; verb->name; verb++) {
        bool wrong_use = completer->cursor.has_statement &&
                         verb->use == (typed->diff ? PDB_FOR_ONE_SET : PDB_FOR_DIFF);
        bool too_late = typed->view.kind != PDB_VIEW_DEFAULT && verb->role != PDB_ROLE_SETTING;
        if (!wrong_use && !too_late)
            offer_word(completer, "stage", pdb_str_of(verb->name), pdb_str_of(verb->help));
    }
}

static void offer_labels(struct completer *completer)
{
    static const char *const built_in[] = {"build_ids", "event_type", "id", "timestamp"};
    offer_column(completer, "label", (struct pdb_view){PDB_VIEW_LABELS}, "name");
    /* Few people want these, so they wait for a first letter. */
    if (completer->cursor.slot == PDB_SLOT_MATCHER && completer->cursor.typed.len)
        for (size_t i = 0; i < PDB_COUNT(built_in); i++)
            offer_name(completer, "label", pdb_str_of(built_in[i]), PDB_STR("built in"));
}

static void offer_values(struct completer *completer)
{
    struct pdb_cursor *cursor = &completer->cursor;
    if (pdb_str_is(cursor->label, "event_type"))
        offer_types(completer, &cursor->statement.sides[0]);
    else if (pdb_str_is(cursor->label, "id"))
        offer_column(completer, "value", (struct pdb_view){PDB_VIEW_PROFILES}, "id");
    else
        offer_column(completer, "value",
                     (struct pdb_view){PDB_VIEW_VALUES, .labels = {&cursor->label, 1}}, "value");
}

static void offer_for_slot(struct completer *completer)
{
    switch (completer->cursor.slot) {
    case PDB_SLOT_NONE:
    case PDB_SLOT_PATH:
        break;
    case PDB_SLOT_SELECTOR:
        offer_selectors(completer);
        break;
    case PDB_SLOT_PARAMETER:
        offer_parameters(completer);
        break;
    case PDB_SLOT_VERB:
        offer_verbs(completer);
        break;
    case PDB_SLOT_MATCHER:
    case PDB_SLOT_LABEL:
        offer_labels(completer);
        break;
    case PDB_SLOT_VALUE:
        offer_values(completer);
        break;
    case PDB_SLOT_FUNCTION:
        offer_column(completer, "function",
                     (struct pdb_view){PDB_VIEW_TOP, PDB_MAX_COUNT, .by_total = true}, "name");
        break;
    }
}

enum pdb_status pdb_complete(struct pdb_arena *arena, struct pdb_lister lister,
                             const struct pdb_engine *engine, const struct pdb_scope *scope,
                             struct pdb_str text, size_t cursor, struct pdb_completions *out,
                             struct pdb_error *err)
{
    cursor = PDB_MIN(cursor, text.len);
    struct completer completer = {
        .arena = arena,
        .lister = lister,
        .engine = *engine,
        .cursor = pdb_cursor_after(arena, scope, pdb_str_slice(text, 0, cursor)),
        .out = out};
    completer.engine.shape = PDB_SHAPE_DATA;
    completer.engine.max_rows = 0;
    completer.engine.label_names_only = true;
    char quote = completer.cursor.quote;
    bool closed = quote && cursor < text.len && text.ptr[cursor] == quote;
    *out = (struct pdb_completions){.from = completer.cursor.from,
                                    .to = cursor + closed,
                                    .is_path = completer.cursor.slot == PDB_SLOT_PATH};
    for (size_t i = 0; i < completer.cursor.keywords.count; i++)
        offer_word(&completer, "keyword", completer.cursor.keywords.at[i], PDB_STR(""));
    offer_for_slot(&completer);
    return pdb_stop_check(engine->stop, err);
}
