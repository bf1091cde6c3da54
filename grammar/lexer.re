/* grammar/lexer.re: each kind of bracket has its own words, so there is a scanner for each. */
#include "grammar/lexer.h"

enum { NO_MATCH = -1 };

struct lexer {
    struct pdb_arena *arena;
    size_t base;
    const unsigned char *first, *at, *end; /* a NUL follows the text */
    int bracket;                           /* the token that opened the one we are in, or 0 */
    int previous;
    struct pdb_tokens tokens;
};

/*!re2c
    re2c:api:style = free-form;
    re2c:define:YYCTYPE = "unsigned char";
    re2c:define:YYCURSOR = "lexer->at";
    re2c:define:YYLIMIT = "lexer->end";
    re2c:define:YYMARKER = "marker";
    re2c:yyfill:enable = 0;
    re2c:eof = 0;

    comment    = "#" [^\r\n]*;
    // What editors and web pages leave: no-break and typographic spaces, a byte order mark, Ctrl-Z.
    blank      = [ \t\f\v\x1a] | "\xc2\xa0" | "\xe2\x80" [\x80-\x8b\xaf] | "\xe3\x80\x80"
               | "\xef\xbb\xbf";
    curly      = "\xe2\x80" [\x98\x99\x9c\x9d\x9e];
    more       = [\x80-\xbf];
    wide       = [\x80-\xff] \ [\xc2\xe2\xe3\xef] // the bytes of any other character beyond ASCII
               | "\xc2" (more \ [\xa0]) | [\xe2\xe3] (more \ [\x80]) | "\xef" (more \ [\xbb])
               | "\xe2\x80" (more \ [\x80-\x8b\x98\x99\x9c-\x9e\xaf])
               | "\xe3\x80" (more \ [\x80]) | "\xef\xbb" (more \ [\xbf]);
    visible    = [\x21-\x7e];
    name       = [A-Za-z_] [A-Za-z0-9_.:]*;
    parameter  = "$" [A-Za-z_] ([.:]? [A-Za-z0-9_])*; // so that [$from..$to] has its dots
    word_part  = visible \ ["'`|;,=>#{}[\]];
    word       = (word_part \ [$] | wide) (word_part | wide | curly)*;
    label      = ([A-Za-z0-9_.:/-] | wide)+;
    value_part = visible \ [,}];
    value      = (value_part \ ["'`$=~>] | wide) (value_part | wide | curly)*;
    time_part  = word_part \ [.$] | wide;
    time       = time_part (("." | [ \t]+)? time_part)*;
    in_double  = ["] ([^"\\\n] | "\\" [^\n])*;
    in_single  = ['] ([^'\\\n] | "\\" [^\n])*;
*/

/* Steps over white space and comments, and gives the first line end among them, if any. */
static const unsigned char *skip_blanks(struct lexer *lexer)
{
    const unsigned char *line_end = NULL, *marker, *start;
    if (lexer->previous == PDB_TOKEN_OPERATOR && *lexer->at == '#')
        return NULL; /* colour=#fff */
    for (;;) {
        start = lexer->at;
        /*!local:re2c
            blank+ | comment { continue; }
            [\r\n] { line_end = line_end ? line_end : start; continue; }
            *      { lexer->at = start; return line_end; }
            $      { return line_end; }
        */
    }
}

/* What reads the same everywhere. */
static int scan_common(struct lexer *lexer)
{
    const unsigned char *marker;
    /*!local:re2c
        in_double ["] | in_single ['] { return PDB_TOKEN_STRING; }
        (in_double | in_single) "\\"? { return PDB_TOKEN_UNCLOSED; }
        parameter                     { return PDB_TOKEN_PARAMETER; }
        "{" { return PDB_TOKEN_LBRACE; }
        "}" { return PDB_TOKEN_RBRACE; }
        "[" { return PDB_TOKEN_LBRACKET; }
        "]" { return PDB_TOKEN_RBRACKET; }
        "," { return PDB_TOKEN_COMMA; }
        "|" { return PDB_TOKEN_PIPE; }
        curly { return PDB_TOKEN_STRAY; }
        *   { return PDB_TOKEN_STRAY; }
        $   { return PDB_TOKEN_END; }
    */
}

static int scan_plain(struct lexer *lexer)
{
    const unsigned char *marker;
    /*!local:re2c
        "let"    { return PDB_TOKEN_LET; }
        "diff"   { return PDB_TOKEN_DIFF; }
        "vs"     { return PDB_TOKEN_VS; }
        "offset" { return PDB_TOKEN_OFFSET; }
        name     { return PDB_TOKEN_NAME; }
        word     { return PDB_TOKEN_WORD; }
        "="      { return PDB_TOKEN_EQUALS; }
        ">"      { return PDB_TOKEN_REDIRECT; }
        ";"      { return PDB_TOKEN_END; }
        *        { return NO_MATCH; }
        $        { return NO_MATCH; }
    */
}

static int scan_label(struct lexer *lexer)
{
    const unsigned char *marker;
    /*!local:re2c
        label { return PDB_TOKEN_NAME; }
        "=" [=~]? | "!=" "="? | "!~" | [<>] "="? { return PDB_TOKEN_OPERATOR; }
        *     { return NO_MATCH; }
        $     { return NO_MATCH; }
    */
}

static int scan_value(struct lexer *lexer)
{
    const unsigned char *marker;
    /*!local:re2c
        value { return PDB_TOKEN_WORD; }
        *     { return NO_MATCH; }
        $     { return NO_MATCH; }
    */
}

static int scan_range(struct lexer *lexer)
{
    const unsigned char *marker;
    /*!local:re2c
        time { return PDB_TOKEN_WORD; }
        ".." { return PDB_TOKEN_DOTS; }
        *    { return NO_MATCH; }
        $    { return NO_MATCH; }
    */
}

static int scan(struct lexer *lexer)
{
    const unsigned char *start = lexer->at;
    int kind = !lexer->bracket                         ? scan_plain(lexer)
               : lexer->bracket == PDB_TOKEN_LBRACKET  ? scan_range(lexer)
               : lexer->previous == PDB_TOKEN_OPERATOR ? scan_value(lexer)
                                                       : scan_label(lexer);
    if (kind != NO_MATCH)
        return kind;
    lexer->at = start;
    return scan_common(lexer);
}

bool pdb_token_continues(int kind)
{
    return kind == PDB_TOKEN_PIPE || kind == PDB_TOKEN_VS || kind == PDB_TOKEN_COMMA ||
           kind == PDB_TOKEN_EQUALS;
}

static bool line_ends_statement(const struct lexer *lexer, int next)
{
    return !lexer->bracket && !pdb_token_continues(lexer->previous) && next != PDB_TOKEN_PIPE &&
           next != PDB_TOKEN_VS && next != PDB_TOKEN_REDIRECT;
}

static void add_token(struct lexer *lexer, int kind, const unsigned char *from,
                      const unsigned char *to)
{
    size_t length = (size_t)(to - from);
    struct pdb_span span = {lexer->base + (size_t)(from - lexer->first), length};
    PDB_PUSH(lexer->arena, lexer->tokens,
             (struct pdb_token){kind, {(const char *)from, length}, span});
    if (kind == PDB_TOKEN_LBRACE || kind == PDB_TOKEN_LBRACKET)
        lexer->bracket = kind;
    if (kind == PDB_TOKEN_RBRACE || kind == PDB_TOKEN_RBRACKET)
        lexer->bracket = 0;
    lexer->previous = kind;
}

/* However the line ends, the token reads "\n". */
static void end_line(struct lexer *lexer, const unsigned char *at)
{
    add_token(lexer, PDB_TOKEN_END, at, at + 1);
    lexer->tokens.at[lexer->tokens.count - 1].text = PDB_STR("\n");
}

struct pdb_tokens pdb_lex(struct pdb_arena *arena, const struct pdb_source *source)
{
    struct pdb_str text = pdb_str_copy(arena, source->text);
    const unsigned char *first = (const unsigned char *)text.ptr, *start;
    struct lexer lexer = {arena, source->base, first, first, first + text.len};
    do {
        const unsigned char *line_end = skip_blanks(&lexer);
        start = lexer.at;
        int kind = scan(&lexer);
        if (line_end && start < lexer.end && line_ends_statement(&lexer, kind))
            end_line(&lexer, line_end);
        add_token(&lexer, kind, start, lexer.at);
    } while (start < lexer.end);
    return lexer.tokens;
}

int pdb_token_kind(struct pdb_arena *arena, struct pdb_str text)
{
    struct pdb_token first = pdb_lex(arena, &(struct pdb_source){.text = text}).at[0];
    return first.text.len == text.len ? first.kind : PDB_TOKEN_STRAY;
}
