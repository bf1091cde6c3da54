#include "cli/http/routes/pyroscope/selector.h"

#include <stdlib.h>

#include "cli/http/routes/pyroscope/labels.h"
#include "db/text/regex.h"
#include "grammar/parse.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_:."

struct parser {
    struct pdb_arena *arena;
    struct pdb_selector *selector;
    const char *start, *at; /* a C string */
};

static enum pdb_status expected(const struct parser *parser, const char *what,
                                struct pdb_error *err)
{
    return pdb_fail(err, PDB_BAD_QUERY, "in the selector, at byte %zu: expected %s",
                    (size_t)(parser->at - parser->start) + 1, what);
}

static char peek(struct parser *parser)
{
    parser->at += strspn(parser->at, " \t\r\n");
    return *parser->at;
}

static bool take(struct parser *parser, const char *token)
{
    peek(parser);
    bool found = strncmp(parser->at, token, strlen(token)) == 0;
    parser->at += found ? strlen(token) : 0;
    return found;
}

static struct pdb_str take_word(struct parser *parser)
{
    peek(parser);
    struct pdb_str word = {parser->at, strspn(parser->at, NAME_CHARACTERS)};
    parser->at += word.len;
    return word;
}

static void put_character(struct pdb_buf *text, unsigned long code)
{
    static const unsigned leads[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    pdb_buf_char(text, (char)(leads[more] | code >> 6 * more));
    while (more-- > 0)
        pdb_buf_char(text, (char)(0x80 | (code >> 6 * more & 0x3f)));
}

/* What follows a backslash in a string of Go's. */
static bool take_escape(struct parser *parser, struct pdb_buf *text)
{
    static const char letters[] = "abfnrtv\\'\"", meanings[] = "\a\b\f\n\r\t\v\\'\"";
    char kind = *parser->at;
    const char *letter = kind ? strchr(letters, kind) : NULL;
    if (letter) {
        pdb_buf_char(text, meanings[letter - letters]);
        parser->at++;
        return true;
    }
    bool character = kind == 'u' || kind == 'U', hex = character || kind == 'x';
    size_t count = kind == 'U' ? 8 : kind == 'u' ? 4 : kind == 'x' ? 2 : 3;
    char digits[9] = "";
    parser->at += hex;
    memcpy(digits, parser->at, strnlen(parser->at, count));
    unsigned long code = strtoul(digits, NULL, hex ? 16 : 8);
    if (strspn(digits, hex ? "0123456789abcdefABCDEF" : "01234567") < count ||
        code > (character ? 0x10ffff : 0xff))
        return false;
    parser->at += count;
    if (character)
        put_character(text, code);
    else
        pdb_buf_char(text, (char)code);
    return true;
}

static bool is_quote(char c)
{
    return c == '"' || c == '\'' || c == '`';
}

static enum pdb_status take_string(struct parser *parser, struct pdb_str *out,
                                   struct pdb_error *err)
{
    char quote = peek(parser);
    if (!is_quote(quote))
        return expected(parser, "a quoted string", err);
    struct pdb_buf text = {.arena = parser->arena};
    for (parser->at++; *parser->at != quote;) {
        if (*parser->at == '\0')
            return expected(parser, "a closing quote", err);
        char c = *parser->at++;
        if (c != '\\' || quote == '`')
            pdb_buf_char(&text, c);
        else if (!take_escape(parser, &text))
            return expected(parser, "an escape such as \\\\, \\n or \\x41", err);
    }
    parser->at++;
    *out = pdb_buf_view(&text);
    return PDB_OK;
}

static void add_literal(struct pdb_arena *arena, struct pdb_matcher *matcher, struct pdb_str value)
{
    PDB_PUSH(arena, matcher->patterns, (struct pdb_pattern){.text = value});
}

/* A profile with no service is shown as PYROSCOPE_NO_SERVICE, so it must match as that does. */
static enum pdb_status stand_in_for_no_service(struct pdb_arena *arena, struct pdb_matcher *matcher,
                                               struct pdb_error *err)
{
    if (matcher->op == PDB_MATCH_ANY) {
        struct pdb_str value = matcher->patterns.at[0].text;
        if (pdb_str_is(value, PYROSCOPE_NO_SERVICE))
            add_literal(arena, matcher, PDB_STR(""));
        if (value.len == 0)
            matcher->patterns.count = 0;
        return PDB_OK;
    }
    struct pdb_regex *regex;
    bool matched;
    PDB_TRY(pdb_regex_compile(arena, matcher->text, true, &regex, err));
    PDB_TRY(pdb_regex_match(regex, PDB_STR(PYROSCOPE_NO_SERVICE), &matched, err));
    matcher->text = pdb_format(arena, matched ? "|%s" : "(?!\\z)(?:%s)", matcher->text.ptr);
    return PDB_OK;
}

static enum pdb_status add_term(struct parser *parser, struct pdb_str name, const char *op,
                                struct pdb_str value, struct pdb_error *err)
{
    struct pdb_arena *arena = parser->arena;
    struct pdb_matcher matcher = {.label = pyroscope_stored_name(arena, name),
                                  .negated = op[0] == '!'};
    if (op[1] == '~') {
        matcher.op = PDB_MATCH_REGEX;
        matcher.text = pdb_format(arena, "(?s)%.*s", PDB_FMT(value));
    } else {
        add_literal(arena, &matcher, value);
    }
    if (pdb_str_is(matcher.label, "service"))
        PDB_TRY(stand_in_for_no_service(arena, &matcher, err));
    if (parser->selector->matchers.count >= PDB_MAX_MATCHERS)
        return pdb_fail(err, PDB_BAD_QUERY, "the selector has over %d terms", PDB_MAX_MATCHERS);
    PDB_PUSH(arena, parser->selector->matchers, matcher);
    return PDB_OK;
}

static enum pdb_status parse_term(struct parser *parser, struct pdb_error *err)
{
    static const char *const ops[] = {"=~", "!~", "!=", "="};
    bool quoted = is_quote(peek(parser));
    struct pdb_str name = take_word(parser), value = {0};
    if (quoted)
        PDB_TRY(take_string(parser, &name, err));
    if (name.len == 0)
        return expected(parser, "a label's name or '}'", err);
    for (size_t i = 0; i < PDB_COUNT(ops); i++) {
        if (!take(parser, ops[i]))
            continue;
        PDB_TRY(take_string(parser, &value, err));
        return add_term(parser, name, ops[i], value, err);
    }
    return quoted ? add_term(parser, PDB_STR("__name__"), "=", name, err)
                  : expected(parser, "=, !=, =~ or !~", err);
}

enum pdb_status pyroscope_add_matchers(struct pdb_arena *arena, struct pdb_selector *selector,
                                       struct pdb_str text, struct pdb_error *err)
{
    const char *start = pdb_str_copy(arena, text).ptr;
    struct parser parser = {arena, selector, start, start};
    struct pdb_str family = take_word(&parser);
    if (family.len > 0)
        PDB_TRY(add_term(&parser, PDB_STR("__name__"), "=", family, err));
    if (take(&parser, "{")) {
        while (!take(&parser, "}")) {
            PDB_TRY(parse_term(&parser, err));
            if (!take(&parser, ",") && peek(&parser) != '}')
                return expected(&parser, "',' or '}'", err);
        }
    }
    peek(&parser);
    return parser.at == start + text.len ? PDB_OK : expected(&parser, "'{' or the end", err);
}

struct pdb_type pyroscope_type_of(struct pdb_str id)
{
    struct pdb_type type = {0};
    struct pdb_str *parts[] = {&type.family, &type.name, &type.unit, &type.period_type,
                               &type.period_unit};
    for (size_t i = 0; i < PDB_COUNT(parts); i++)
        pdb_str_next(&id, ':', parts[i]);
    return type;
}

enum pdb_status pyroscope_add_type(struct pdb_arena *arena, struct pdb_selector *selector,
                                   struct pdb_str id, struct pdb_error *err)
{
    size_t parts = 1;
    for (size_t i = 0; i < id.len; i++)
        parts += id.ptr[i] == ':';
    if (parts != 5 && parts != 6)
        return pdb_fail(err, PDB_BAD_QUERY,
                        "a profile type has five parts, as in "
                        "process_cpu:cpu:nanoseconds:cpu:nanoseconds; not '%.*s'",
                        PDB_FMT(id));
    if (parts == 6) /* ":delta" */
        id.len = (size_t)((const char *)memrchr(id.ptr, ':', id.len) - id.ptr);
    struct pdb_matcher matcher = {.label = PDB_STR("__profile_type__")};
    add_literal(arena, &matcher, id);
    PDB_PUSH(arena, selector->matchers, matcher);
    return PDB_OK;
}

static int64_t nanoseconds(int64_t milliseconds)
{
    const int64_t most = INT64_MAX / PDB_MILLISECOND - 1;
    return PDB_MAX(-most, PDB_MIN(milliseconds, most)) * PDB_MILLISECOND;
}

enum pdb_status pyroscope_check_range(int64_t start, int64_t end, struct pdb_error *err)
{
    if (end == 0)
        return pdb_fail(err, PDB_BAD_QUERY, "start and end are required, in Unix milliseconds");
    if (start > end)
        return pdb_fail(err, PDB_BAD_QUERY, "the start of the range is after its end");
    return PDB_OK;
}

void pyroscope_set_range(struct pdb_selector *selector, int64_t start, int64_t end)
{
    selector->ranged = true;
    selector->from = nanoseconds(start);
    selector->to = nanoseconds(end) + PDB_MILLISECOND;
}

void pyroscope_add_choice(struct pdb_arena *arena, struct pdb_selector *selector, const char *label,
                          char *const *values, size_t count)
{
    struct pdb_matcher matcher = {.label = pdb_str_of(label)};
    for (size_t i = 0; i < count; i++)
        add_literal(arena, &matcher, pdb_str_of(values[i]));
    if (count > 0)
        PDB_PUSH(arena, selector->matchers, matcher);
}
