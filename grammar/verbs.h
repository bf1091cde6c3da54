/* grammar/verbs.h: everything that can follow a `|`, described once. Parsing, printing, help and
 * completion all read this table. */
#ifndef PDB_GRAMMAR_VERBS_H
#define PDB_GRAMMAR_VERBS_H

#include "grammar/ast.h"

enum pdb_verb_role { PDB_ROLE_STAGE, PDB_ROLE_SETTING, PDB_ROLE_VIEW };

enum pdb_setting_kind {
    PDB_SETTING_NAMES,
    PDB_SETTING_FRAMES,
    PDB_SETTING_SAMPLE,
    PDB_SETTING_EACH,
    PDB_SETTING_ONLY,
    PDB_SETTING_SCALE,
    PDB_SETTING_WITHIN,
    PDB_SETTING_FLOOR,
    PDB_SETTING_DETECTABLE,
    PDB_SETTING_FORCE,
};

enum pdb_argument_kind {
    PDB_ARGUMENT_NONE,
    PDB_ARGUMENT_CHOICE,
    PDB_ARGUMENT_PATTERN, /* matched against frames */
    PDB_ARGUMENT_TEXT,
    PDB_ARGUMENT_LABEL,
    PDB_ARGUMENT_LABELS,
    PDB_ARGUMENT_COUNT,
    PDB_ARGUMENT_STEP,
    PDB_ARGUMENT_PERCENT,
    PDB_ARGUMENT_NUMBER,
    PDB_ARGUMENT_SCALE, /* a choice, `per` and a basis, or a number */
};

struct pdb_argument {
    enum pdb_argument_kind kind;
    bool optional;
    const char *lead;    /* a word that comes before it, or NULL */
    const char *choices; /* "a|b", in the order of the enum that they set */
};

enum { PDB_VERB_ARGUMENTS = 2 };

struct pdb_verb {
    const char *name;
    enum pdb_verb_role role;
    int kind; /* a pdb_stage_kind, pdb_setting_kind or pdb_view_kind, by role */
    struct pdb_argument arguments[PDB_VERB_ARGUMENTS];
    const char *help;
    const char *example; /* what follows the `|` */
    enum { PDB_FOR_ANY, PDB_FOR_DIFF, PDB_FOR_CHANGE, PDB_FOR_ONE_SET } use;
};

/* In the order of the manual. The last has a NULL name. */
extern const struct pdb_verb pdb_verbs[];

/* NULL if there is none. */
const struct pdb_verb *pdb_verb_find(struct pdb_str name);
const struct pdb_verb *pdb_verb_of(enum pdb_verb_role role, int kind);
struct pdb_str pdb_argument_choice(const struct pdb_argument *argument, size_t index);
/* "top [N] [by self|total]". */
struct pdb_str pdb_verb_usage(struct pdb_arena *arena, const struct pdb_verb *verb);

#endif
