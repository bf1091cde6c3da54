#include "grammar/verbs.h"

/* clang-format off */
#define STAGE(kind) PDB_ROLE_STAGE, PDB_STAGE_##kind
#define SETTING(kind) PDB_ROLE_SETTING, PDB_SETTING_##kind
#define VIEW(kind) PDB_ROLE_VIEW, PDB_VIEW_##kind
#define NEEDS(kind, ...) {PDB_ARGUMENT_##kind, false, __VA_ARGS__}
#define MAYBE(kind, ...) {PDB_ARGUMENT_##kind, true, __VA_ARGS__}

const struct pdb_verb pdb_verbs[] = {
    {"focus", STAGE(FOCUS), {NEEDS(PATTERN, NULL)},
     "keep samples with a frame that matches", "focus \"Checkout\""},
    {"ignore", STAGE(IGNORE), {NEEDS(PATTERN, NULL)},
     "drop samples with a frame that matches", "ignore \"gcBgMarkWorker\""},
    {"hide", STAGE(HIDE), {NEEDS(PATTERN, NULL)},
     "remove matching frames from stacks", "hide \"^runtime\\.\""},
    {"root", STAGE(ROOT), {NEEDS(PATTERN, NULL)},
     "start stacks at the outermost match", "root \"Checkout\" | tree"},
    {"invert", STAGE(INVERT), {{0}},
     "turn stacks leaf first", "invert | tree"},
    {"rename", STAGE(RENAME), {NEEDS(PATTERN, NULL), NEEDS(TEXT, "to")},
     "rewrite frame names; $1 is a group", "rename \"^(\\w+)\\..*\" to \"$1\""},

    {"names", SETTING(NAMES), {NEEDS(CHOICE, NULL, "clean|raw")},
     "names tidied to compare builds, or as stored", "names raw"},
    {"frames", SETTING(FRAMES), {NEEDS(CHOICE, NULL, "function|line|file|module")},
     "what makes two frames the same", "frames file"},
    {"sample", SETTING(SAMPLE), {NEEDS(COUNT, NULL)},
     "at most N profiles a side, chosen repeatably", "sample 10"},
    {"each", SETTING(EACH), {NEEDS(LABEL, NULL)},
     "run once for each value of a label", "each service | top 3"},
    {"only", SETTING(ONLY), {NEEDS(CHOICE, NULL, "grew|shrank|changed")},
     "filter a diff's rows", "only grew", PDB_FOR_DIFF},
    {"scale", SETTING(SCALE), {NEEDS(SCALE, NULL, "auto|share|absolute")},
     "how the new side is made comparable", "scale per profile", PDB_FOR_DIFF},
    {"within", SETTING(WITHIN), {NEEDS(LABEL, NULL)},
     "compare inside each value of a label", "within endpoint", PDB_FOR_DIFF},
    {"floor", SETTING(FLOOR), {NEEDS(PERCENT, NULL)},
     "the smallest change that counts (0.5%)", "floor 2%", PDB_FOR_CHANGE},
    {"detectable", SETTING(DETECTABLE), {NEEDS(PERCENT, NULL)},
     "the rise that a pass must rule out (10%)", "detectable 5%", PDB_FOR_DIFF},
    {"force", SETTING(FORCE), {{0}},
     "waive the declared and service checks", "force", PDB_FOR_DIFF},

    {"top", VIEW(TOP), {MAYBE(COUNT, NULL), MAYBE(CHOICE, "by", "self|total")},
     "the costliest functions; the default view", "top 10 by total"},
    {"tree", VIEW(TREE), {MAYBE(COUNT, NULL)},
     "call paths, trimmed to N nodes", "tree 30"},
    {"callers", VIEW(CALLERS), {NEEDS(PATTERN, NULL)},
     "what calls the matching functions", "callers \"mallocgc\""},
    {"callees", VIEW(CALLEES), {NEEDS(PATTERN, NULL)},
     "what the matching functions call", "callees \"Checkout\""},
    {"lines", VIEW(LINES), {NEEDS(PATTERN, NULL)},
     "source lines of the matching functions", "lines \"applyDiscounts\""},
    {"source", VIEW(SOURCE), {NEEDS(PATTERN, NULL)},
     "the same with their text; needs --source", "source \"applyDiscounts\""},
    {"commits", VIEW(COMMITS), {MAYBE(COUNT, NULL), MAYBE(PATTERN, "for")},
     "the commits that touched what grew; needs --source", "commits 5", PDB_FOR_DIFF},
    {"sum", VIEW(SUM), {NEEDS(LABELS, "by")},
     "totals for the values of labels", "sum by service, endpoint"},
    {"series", VIEW(SERIES), {MAYBE(STEP, NULL), MAYBE(LABEL, "by")},
     "cost over time", "series 10m by service"},
    {"changes", VIEW(CHANGES), {MAYBE(COUNT, NULL)},
     "functions whose share stepped, and when", "changes 5", PDB_FOR_ONE_SET},
    {"regressions", VIEW(REGRESSIONS), {MAYBE(COUNT, NULL)},
     "what got worse, in any service and type", "regressions 10", PDB_FOR_ONE_SET},
    {"profiles", VIEW(PROFILES), {MAYBE(COUNT, NULL)},
     "the profiles selected, newest first", "profiles 10"},
    {"types", VIEW(TYPES), {{0}},
     "the types in the selection", "types"},
    {"labels", VIEW(LABELS), {{0}},
     "the labels in the selection", "labels"},
    {"values", VIEW(VALUES), {NEEDS(LABEL, NULL), MAYBE(COUNT, NULL)},
     "the values of one label", "values service"},
    {"unnamed", VIEW(UNNAMED), {{0}},
     "the builds whose frames have no names", "unnamed", PDB_FOR_ONE_SET},
    {0},
};
/* clang-format on */

const struct pdb_verb *pdb_verb_find(struct pdb_str name)
{
    for (const struct pdb_verb *verb = pdb_verbs; verb->name; verb++)
        if (pdb_str_is(name, verb->name))
            return verb;
    return NULL;
}

const struct pdb_verb *pdb_verb_of(enum pdb_verb_role role, int kind)
{
    for (const struct pdb_verb *verb = pdb_verbs; verb->name; verb++)
        if (verb->role == role && verb->kind == kind)
            return verb;
    return NULL;
}

struct pdb_str pdb_argument_choice(const struct pdb_argument *argument, size_t index)
{
    struct pdb_str rest = pdb_str_of(argument->choices), choice;
    while (pdb_str_next(&rest, '|', &choice))
        if (index-- == 0)
            return choice;
    return PDB_STR("");
}

struct pdb_str pdb_verb_usage(struct pdb_arena *arena, const struct pdb_verb *verb)
{
    static const char *const placeholders[] = {
        [PDB_ARGUMENT_CHOICE] = "",
        [PDB_ARGUMENT_PATTERN] = "RE",
        [PDB_ARGUMENT_TEXT] = "TEXT",
        [PDB_ARGUMENT_LABEL] = "LABEL",
        [PDB_ARGUMENT_LABELS] = "LABEL, ...",
        [PDB_ARGUMENT_COUNT] = "N",
        [PDB_ARGUMENT_STEP] = "STEP",
        [PDB_ARGUMENT_PERCENT] = "PERCENT",
        [PDB_ARGUMENT_NUMBER] = "NUMBER",
        [PDB_ARGUMENT_SCALE] = "|per second|per profile|per LABEL|NUMBER",
    };
    struct pdb_buf buf = {.arena = arena};
    pdb_buf_text(&buf, verb->name);
    for (size_t i = 0; i < PDB_VERB_ARGUMENTS && verb->arguments[i].kind; i++) {
        const struct pdb_argument *argument = &verb->arguments[i];
        pdb_buf_text(&buf, argument->optional ? " [" : " ");
        if (argument->lead)
            pdb_buf_printf(&buf, "%s ", argument->lead);
        pdb_buf_str(&buf, pdb_str_of(argument->choices));
        pdb_buf_text(&buf, placeholders[argument->kind]);
        pdb_buf_text(&buf, argument->optional ? "]" : "");
    }
    return pdb_buf_view(&buf);
}
