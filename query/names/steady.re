/* A number is dropped where it names generated glue or a copy of a function. It stays where it
 * tells apart code that someone wrote: lambda$main$0, Outer$1, main.run.func2, {lambda()#2}. */
#include "query/names/steady.h"

struct scan {
    const char *at, *end;
    const char *kept; /* text from here on has not been copied to `out` */
    struct pdb_buf out;
};

/* The rules see NUL at the end of the name and nowhere else. */
static unsigned char peek(const struct scan *scan)
{
    if (scan->at >= scan->end)
        return 0;
    return *scan->at ? (unsigned char)*scan->at : 1;
}

/* Puts `text` in place of what lies between `from` and the end of the match. */
static void replace(struct scan *scan, const char *from, const char *text)
{
    if (!*text && scan->at == scan->end) {
        scan->end = scan->at = from;
        return;
    }
    pdb_buf_add(&scan->out, scan->kept, (size_t)(from - scan->kept));
    pdb_buf_text(&scan->out, text);
    scan->kept = scan->at;
}

/*!re2c
    re2c:api = custom;
    re2c:api:style = free-form;
    re2c:yyfill:enable = 0;
    re2c:tags = 1;
    re2c:define:YYCTYPE = "unsigned char";
    re2c:define:YYPEEK = "peek(scan)";
    re2c:define:YYSKIP = "scan->at++;";
    re2c:define:YYBACKUP = "marker = scan->at;";
    re2c:define:YYRESTORE = "scan->at = marker;";
    re2c:define:YYSTAGP = "@@{tag} = scan->at;";
    re2c:define:YYSTAGN = "@@{tag} = NULL;";
    re2c:define:YYRESTORETAG = "scan->at = @@{tag};";
    re2c:define:YYSHIFT = "scan->at += @@{shift};";
    re2c:define:YYSHIFTSTAG = "@@{tag} += @@{shift};";

    end = [\x00];
    number = [0-9]+;
    hex = [0-9a-fA-F];
    address = "0x" hex+;
    // As wide as an address that the loader picks at random. Shorter ones are the same in each run.
    loaded = "0x" "0"* [1-9a-fA-F] hex{8,15};
    word_end = [^A-Za-z0-9_];
    mark = "_[" [kjiw01] "]";
    symbol_end = [\x00.+@ ] | mark;
    class_end = [\x00./;:];

    clone = ("." ("isra" | "constprop" | "part" | "cold" | "lto_priv" | "localalias" | "clone"
                 | "specialized" | "__uniq" | "__part") "." number)
          | ".llvm." hex+ | ".localalias";
    clones = (clone | ".cold")+;
    reflected = "Method" | "Serialization"? "Constructor";
    // What the JVM adds to the name of a class that it makes at run time, as each tool spells it.
    hidden = [./+_] address ([./] number)? | [./] number;
*/

/* Frames that stand for no function, but for a bare address, a thread or a process. */
static void scan_start(struct scan *scan)
{
    const char *start = scan->at, *marker, *from;
    /*!stags:re2c:start format = "const char *@@ = NULL;"; */
    /*!local:re2c:start
        loaded / (end | " (" | mark)           { replace(scan, start, "[unknown]"); return; }
        "thread" @from " (" (address | number) ")" / [\x00:] { replace(scan, from, ""); return; }
        "process" @from " " number / ":"       { replace(scan, from, ""); return; }
        *                                      { scan->at = start; return; }
    */
}

/* Moves on by one match, and says from where it is to be cut; NULL keeps all of it. */
static const char *next_cut(struct scan *scan)
{
    const char *start = scan->at, *marker, *from;
    /*!stags:re2c:rest format = "const char *@@ = NULL;"; */
    /*!local:re2c:rest
        // Profilers and linkers.
        mark / end                                                          { return start; }
        "+" address ("/" address)? / (end | mark | " ")                     { return start; }
        "@" "@"? ("GLIBC" | "GLIBCXX" | "CXXABI") "_" [0-9.]+               { return start; }
        " tid=" number / "]"                                                { return start; }
        " at " address / ">"                                                { return start; }
        "perf" @from "-" number / ".map"                                    { return from; }
        "jitted" @from "-" number "-" number / ".so"                        { return from; }

        // GCC and LLVM.
        clone / symbol_end                                                  { return start; }
        " [clone " clones "]" | " (" clones ")"                             { return start; }

        // Rust: the hash of a legacy name, and the disambiguator of a crate.
        "::h" [0-9a-f]{16} / symbol_end                                     { return start; }
        "[" [0-9a-f]{8,16} "]" / "::"                                       { return start; }

        // The JVM, and libraries that generate classes or unpack native code for it.
        "$$Lambda" @from ("$" number hidden? | hidden) / word_end           { return from; }
        "LambdaForm$" [A-Za-z]+ @from hidden / class_end                    { return from; }
        [/+] "0x0000" hex{12} ([./] number)? / class_end                    { return start; }
        "Generated" reflected "Accessor" @from number / class_end           { return from; }
        "jdk" [./] "proxy" @from number / [./]                              { return from; }
        "$Proxy" @from number / class_end                                   { return from; }
        [.:] "access$" @from [0-9]{3,6} / (symbol_end | "(")                { return from; }
        ("CGLIB" | "ByGuice") @from "$$" hex+ / word_end                    { return from; }
        ("$HibernateProxy" | "$ByteBuddy" | "$MockitoMock") @from "$" [A-Za-z0-9]+ { return from; }
        "-" hex{8} ("-" hex{4}){3} "-" hex{12} / "-lib"                     { return start; }
        [0-9]{14,} / ".so"                                                  { return start; }

        // Digits are passed in one step, or a long run of them would take quadratic time.
        number                                                              { return NULL; }
        *                                                                   { return NULL; }
    */
}

struct pdb_str pdb_steady_name(struct pdb_arena *arena, struct pdb_str name)
{
    struct scan scan = {name.ptr, name.ptr + name.len, name.ptr, {.arena = arena}};
    scan_start(&scan);
    while (scan.at < scan.end) {
        const char *cut = next_cut(&scan);
        if (cut)
            replace(&scan, cut, "");
    }
    struct pdb_str rest = {scan.kept, (size_t)(scan.end - scan.kept)};
    if (scan.out.len == 0)
        return rest;
    pdb_buf_str(&scan.out, rest);
    return pdb_buf_view(&scan.out);
}
