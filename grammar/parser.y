// grammar/parser.y: the shape of one statement. The lexer decides where a statement ends, and the
// table in verbs.c what each stage takes. Errors and completion replay tokens through this parser,
// so actions must touch nothing but `syntax` and its arena.

%name pdb_lemon
%token_prefix PDB_TOKEN_
%token_type {const struct pdb_token *}
%extra_context {struct pdb_syntax *syntax}

%include {
#include "grammar/syntax.h"

#define NDEBUG
#define YYNOERRORRECOVERY
#define pdb_lemon_ENGINEALWAYSONSTACK
}

// No rule nests or recurses on the right, so the stack cannot overflow.
%stack_size 16
%syntax_error { syntax->failed = true; }

%token STRAY UNCLOSED.
%wildcard ANY.
%token_class name NAME|STRING|PARAMETER.
%token_class literal WORD|STRING|PARAMETER.
%token_class path STRING|PARAMETER.

// The first token is not typed: it says what the caller wants.
input ::= START_STATEMENT statement.
input ::= START_SELECTOR selector(S). { syntax->sides[0] = S; }
input ::= START_STAGES tail.
input ::= START_REFINEMENT tail.
input ::= START_REFINEMENT VS selector(S) stages redirect. { syntax->sides[PDB_NEW] = S; }

tail ::= stages redirect.
tail ::= stage stages redirect.

statement ::= LET NAME(N) EQUALS selector(S). { syntax->let = N; syntax->sides[0] = S; }
statement ::= source stages redirect.

source ::= selector(S). { syntax->sides[0] = S; }
source ::= DIFF selector(S). { syntax->diff = true; syntax->sides[0] = S; }
source ::= DIFF selector(B) VS selector(N). {
    syntax->diff = true;
    syntax->sides[PDB_BASELINE] = B;
    syntax->sides[PDB_NEW] = N;
}

%type selector {struct pdb_selector_syntax *}
selector(S) ::= ranged(S).
selector(S) ::= ranged(S) OFFSET literal(D). { S->offset = S->last = D; }

%type ranged {struct pdb_selector_syntax *}
ranged(S) ::= matched(S).
ranged(S) ::= matched(S) LBRACKET literal(D) RBRACKET(R). { S->from = D; S->last = R; }
ranged(S) ::= matched(S) LBRACKET literal(F) DOTS literal(T) RBRACKET(R). {
    S->from = F;
    S->to = T;
    S->last = R;
}

%type matched {struct pdb_selector_syntax *}
matched(S) ::= head(S).
matched(S) ::= open(S) RBRACE(R). { S->last = R; }
matched(S) ::= matchers(S) RBRACE(R). { S->last = R; }

%type head {struct pdb_selector_syntax *}
head(S) ::= name(N). {
    S = PDB_NEW(syntax->arena, struct pdb_selector_syntax);
    S->head = S->first = S->last = N;
}

// Inside braces, where a matcher may come next.
%type open {struct pdb_selector_syntax *}
open(S) ::= LBRACE(L). { S = PDB_NEW(syntax->arena, struct pdb_selector_syntax); S->first = L; }
open(S) ::= head(S) LBRACE.
open(S) ::= matchers(S) COMMA.

%type matchers {struct pdb_selector_syntax *}
matchers(S) ::= open(S) name(L) OPERATOR(O) literal(V). {
    PDB_PUSH(syntax->arena, S->matchers, (struct pdb_matcher_syntax){L, O, V});
}

stages ::= .
stages ::= stages PIPE stage.

stage ::= NAME(N) arguments. { PDB_PUSH(syntax->arena, syntax->stages, N); }

arguments ::= .
arguments ::= arguments ANY.

redirect ::= .
redirect ::= REDIRECT path(P). { syntax->redirect = P; }

%code {
size_t pdb_syntax_feed(struct pdb_syntax *syntax, enum pdb_goal goal,
                       const struct pdb_token *tokens, size_t count)
{
    yyParser parser;
    pdb_lemonInit(&parser, syntax);
    pdb_lemon(&parser, (int)goal, NULL);
    for (size_t i = 0; i < count; i++) {
        pdb_lemon(&parser, tokens[i].kind, &tokens[i]);
        if (syntax->failed)
            return i;
    }
    return count;
}
}
