#include "cli/source/touch.h"

#include <math.h>

#include "cli/source/syntax.h"
#include "db/base/stop.h"
#include "db/text/scan.h"
#include "query/render/common/words.h"

/* The weight of an edit that changed, of the lines that grew: */
#define AROUND 0.7    /* a loop or a condition around them */
#define CONSTANT 0.5  /* the definition of a name that they use, outside the function */
#define RELATED 0.4   /* a line that shares a name with them, or one that jumps or loops */
#define WORDING 0.35  /* only their names or strings */
#define RENAMING 0.2  /* the same, in a commit that does that to several lines and no more */
#define ELSEWHERE 0.3 /* nothing, in a function that grew itself */
#define UNRELATED 0.1 /* nothing, in a caller */
/* Where the profiles have no lines, the chance that an edit wrote those that grew. */
#define UNSEEN 0.5
/* A line with less of the growth than this is taken for noise. */
#define LEAST_SHARE 0.05

enum { MOST_MOVES = 4, MOST_OLD_HOMES = 32, MOST_CONSTANTS = 8 };

struct codes {
    struct cli_code *at;
    size_t count, capacity;
};

struct study {
    struct pdb_arena *arena;
    const struct cli_evidence *evidence;
    const struct cli_function *function;
    bool own;
    struct pdb_str path;
    /* By the lines of the new side. */
    struct pdb_strs text;
    struct codes codes, baseline;
    double *shares;          /* of the growth; all 0 if the profiles have no lines */
    struct pdb_intern names; /* in the lines that grew, and in those around them */
};

static struct codes codes_of(const struct study *study, struct pdb_strs text, bool keep_blanks)
{
    struct codes codes = {0};
    for (size_t i = 0; i < text.count; i++) {
        struct cli_code code = cli_code_of(study->arena, study->path, text.at[i]);
        if (keep_blanks || code.exact.len)
            PDB_PUSH(study->arena, codes, code);
    }
    return codes;
}

static struct pdb_str key_of(const struct cli_code *code, bool by_shape)
{
    return by_shape ? code->shape : code->exact;
}

static size_t count_of(const struct codes *codes, const struct cli_code *code, bool by_shape)
{
    size_t count = 0;
    pdb_tick(codes->count);
    for (size_t i = 0; i < codes->count; i++)
        count += pdb_str_equal(key_of(&codes->at[i], by_shape), key_of(code, by_shape));
    return count;
}

static bool are_alike(const struct codes *a, const struct codes *b, bool by_shape)
{
    size_t same = 0;
    while (same < PDB_MIN(a->count, b->count) &&
           pdb_str_equal(key_of(&a->at[same], by_shape), key_of(&b->at[same], by_shape)))
        same++;
    return same == a->count && same == b->count;
}

/* The line that opens the block which `index` is in; 0, the function's own, if there is none. */
static size_t opener_of(const struct study *study, size_t index)
{
    size_t indent = cli_indent_of(study->text.at[index]);
    while (index &&
           (!study->codes.at[index].exact.len || pdb_str_is(study->codes.at[index].exact, "{") ||
            cli_indent_of(study->text.at[index]) >= indent))
        index--;
    return index;
}

static double *costs_by_line(struct pdb_arena *arena, const struct cli_side_code *code)
{
    double *costs = PDB_ARRAY(arena, double, cli_text_at(&code->place).count);
    for (size_t i = 0; i < code->costs.count; i++)
        if (cli_index_of(code, &code->costs.at[i]) != SIZE_MAX)
            costs[cli_index_of(code, &code->costs.at[i])] += code->costs.at[i].total;
    return costs;
}

/* Lines are paired by what they say, since their numbers shift. */
static void share_growth(struct study *study)
{
    const struct cli_side_code *sides = study->function->sides;
    double *left = costs_by_line(study->arena, &sides[PDB_BASELINE]), sum = 0;
    double *shares = study->shares = costs_by_line(study->arena, &sides[PDB_NEW]);
    for (int by_shape = 0; by_shape < 2; by_shape++)
        for (size_t i = 0; i < study->codes.count; i++)
            for (size_t k = 0; k < study->baseline.count && shares[i] > 0; k++) {
                if (left[k] <= 0 || !pdb_str_equal(key_of(&study->baseline.at[k], by_shape),
                                                   key_of(&study->codes.at[i], by_shape)))
                    continue;
                double paired = fmin(left[k], shares[i]);
                shares[i] -= paired;
                left[k] -= paired;
            }
    for (size_t i = 0; i < study->codes.count; i++)
        sum += shares[i] = fmax(shares[i], 0);
    for (size_t i = 0; i < study->codes.count && sum > 0; i++)
        shares[i] /= sum;
}

/* Where the profiles have no lines but a function's first, its calls stand in. */
static void share_among_calls(struct study *study, struct pdb_str callee)
{
    double calls = 0;
    for (size_t i = 1; i < study->codes.count; i++) {
        if (study->shares[i] > 0)
            return;
        calls += cli_has_word(study->codes.at[i].bare, callee);
    }
    for (size_t i = 1; i < study->codes.count && calls > 0; i++)
        study->shares[i] = cli_has_word(study->codes.at[i].bare, callee) / calls;
}

static void gather_names(struct study *study)
{
    for (size_t i = 0; i < study->codes.count; i++)
        for (size_t at = i; at && study->shares[i] >= LEAST_SHARE; at = opener_of(study, at))
            for (struct pdb_str rest = study->codes.at[at].bare, word; cli_next_word(&rest, &word);)
                if (cli_is_own_name(word))
                    pdb_intern(study->arena, &study->names, word);
}

struct change {
    struct codes before, after;
    size_t added, removed; /* lines */
    bool same_shape, only_names, related;
};

static bool bears_on_growth(const struct study *study, const struct cli_code *code)
{
    for (struct pdb_str rest = code->bare, word; cli_next_word(&rest, &word);)
        if (pdb_intern_find(&study->names, word) != PDB_NONE ||
            pdb_is_among(word, "return break continue for while"))
            return true;
    return false;
}

/* Counts the lines that `these` has more often than `those`. */
static size_t count_surplus(const struct study *study, const struct codes *these,
                            const struct codes *those, bool *related)
{
    size_t count = 0;
    for (size_t i = 0; i < these->count; i++)
        if (count_of(these, &these->at[i], false) > count_of(those, &these->at[i], false)) {
            count++;
            *related |= i && bears_on_growth(study, &these->at[i]);
        }
    return count;
}

static struct change change_of(const struct study *study, const struct cli_edit *edit)
{
    struct change change = {codes_of(study, edit->before, false),
                            codes_of(study, edit->after, false)};
    change.added = count_surplus(study, &change.after, &change.before, &change.related);
    change.removed = count_surplus(study, &change.before, &change.after, &change.related);
    /* Renaming takes two lines at least: the one that declares a name, and one that uses it. */
    change.same_shape = are_alike(&change.before, &change.after, true);
    change.only_names = change.added > 1 && change.same_shape;
    change.related |= !change.added && !change.removed; /* lines changed places, as into a loop */
    return change;
}

/* How far the change is the author of a line of the new side. */
static double authorship(const struct change *change, const struct cli_code *line)
{
    if (count_of(&change->after, line, true) > count_of(&change->before, line, true))
        return 1;
    if (count_of(&change->after, line, false) <= count_of(&change->before, line, false))
        return 0;
    return change->only_names ? RENAMING : WORDING;
}

static struct pdb_str how_at(const struct study *study, const char *verb, size_t line)
{
    return pdb_format(study->arena, "%s %.*s:%zu in", verb, PDB_FMT(study->path), line);
}

static struct cli_touch weigh(const struct study *study, const struct cli_edit *edit)
{
    struct change change = change_of(study, edit);
    struct cli_touch touch = {*edit, 0, PDB_STR("changed")};
    if (are_alike(&change.before, &change.after, false))
        return touch;
    double written = 0, most = LEAST_SHARE;
    for (size_t i = 0; i < study->codes.count; i++) {
        double best = 0;
        for (size_t at = i; at && study->shares[i] > 0; at = opener_of(study, at)) {
            double part = study->shares[i] * (at == i ? 1 : AROUND) *
                          authorship(&change, &study->codes.at[at]);
            if (part > most)
                touch.how =
                    how_at(study, "wrote", study->function->sides[PDB_NEW].place.range.first + at);
            most = fmax(most, part);
            best = fmax(best, part);
        }
        written += best;
    }
    bool in_caller = !study->own && study->names.keys.count;
    double least = change.related && !change.same_shape ? RELATED
                   : change.only_names || in_caller     ? UNRELATED
                                                        : ELSEWHERE;
    if (study->own && !study->names.keys.count && !change.same_shape)
        written = UNSEEN;
    touch.weight = least + (1 - least) * written;
    return touch;
}

static bool is_merge(const struct cli_edit *edit)
{
    return pdb_str_contains(edit->parents, " ");
}

/* git shows no patch for a merge. It wrote the lines that neither the baseline nor any other commit
 * has, as when a conflict was settled by hand. */
static void fill_merges(const struct study *study, struct cli_edits *edits)
{
    struct codes *known = PDB_ARRAY(study->arena, struct codes, edits->count);
    struct pdb_strs explained = {0};
    for (size_t i = 0; i < edits->count; i++)
        known[i] = codes_of(study, edits->at[i].after, false);
    for (size_t line = 0; line < study->codes.count; line++) {
        size_t count = count_of(&study->baseline, &study->codes.at[line], true);
        for (size_t i = 0; i < edits->count && !count; i++)
            count += count_of(&known[i], &study->codes.at[line], true);
        if (count)
            PDB_PUSH(study->arena, explained, study->text.at[line]);
    }
    for (size_t i = 0; i < edits->count; i++)
        if (is_merge(&edits->at[i]) && !edits->at[i].after.count) {
            edits->at[i].before = explained;
            edits->at[i].after = study->text;
        }
}

static bool start_alike(struct pdb_strs a, struct pdb_strs b)
{
    return a.count && b.count && pdb_str_equal(pdb_str_trim(a.at[0]), pdb_str_trim(b.at[0]));
}

/* Where the edit took the function from, among the files that it changed. */
static enum pdb_status find_old_home(const struct study *study, const struct cli_edit *edit,
                                     const char *parent, struct cli_place *out,
                                     struct pdb_error *err)
{
    struct cli_git *git = study->evidence->git;
    struct pdb_strs paths;
    PDB_TRY(cli_git_changed(git, parent, pdb_str_copy(git->arena, edit->commit).ptr, &paths, err));
    for (size_t i = 0; i < PDB_MIN(paths.count, MOST_OLD_HOMES); i++) {
        struct cli_sighting sighting = {study->function->name, paths.at[i]};
        PDB_TRY(cli_locate(git, parent, &sighting, out, err));
        if (start_alike(cli_text_at(out), edit->after))
            return PDB_OK;
    }
    *out = (struct cli_place){0};
    return PDB_OK;
}

/* To git, a function that was cut and pasted begins there. This follows it on. */
static enum pdb_status find_edits(const struct study *study, struct cli_edits *out,
                                  struct pdb_error *err)
{
    const struct cli_evidence *evidence = study->evidence;
    struct cli_place place = study->function->sides[PDB_NEW].place;
    const char *commit = evidence->revisions[PDB_NEW].commit;
    for (size_t moves = 0; place.file && moves <= MOST_MOVES; moves++) {
        size_t known = out->count;
        PDB_TRY(cli_git_edits(evidence->git, evidence->revisions[PDB_BASELINE].commit, commit,
                              place.file, place.range, out, err));
        struct cli_edit *oldest = out->count > known ? &out->at[out->count - 1] : NULL;
        if (oldest && !oldest->parents.len) /* it would seem to have written everything */
            return pdb_fail(err, PDB_NO_MATCH,
                            "the checkout's history ends at %.*s, before it reaches %.*s; if it is "
                            "a shallow clone, fetch more",
                            PDB_SHORT_COMMIT, oldest->commit.ptr,
                            PDB_FMT(evidence->revisions[PDB_BASELINE].name));
        if (!oldest || is_merge(oldest) || start_alike(oldest->before, oldest->after))
            break;
        commit = pdb_str_copy(study->arena, oldest->parents).ptr;
        PDB_TRY(find_old_home(study, oldest, commit, &place, err));
        oldest->before = place.file ? cli_text_at(&place) : oldest->before;
    }
    return PDB_OK;
}

/* The name that a line outside any function gives a value to, as in `const rounds = 5`; or none. */
static struct pdb_str constant_in(const struct study *study, const struct cli_file *file,
                                  size_t index)
{
    struct pdb_str line = file->lines.at[index], rest = pdb_str_trim(line), word, opener = line;
    bool macro = pdb_take_prefix(&rest, "#define "), declared = !cli_indent_of(line);
    if (!macro && (!pdb_str_contains(rest, "=") || !pdb_str_next(&rest, '=', &line)))
        return PDB_STR("");
    rest = macro ? rest : line;
    while (index && (!opener.len || cli_indent_of(opener)))
        opener = file->lines.at[--index];
    declared |= pdb_str_is(opener, "const (") || pdb_str_is(opener, "var (");
    while (cli_next_word(&rest, &word) && (macro || !pdb_str_contains(line, "("))) {
        if (declared && pdb_intern_find(&study->names, word) != PDB_NONE)
            return word;
        if (macro)
            break;
        declared |= pdb_str_is(word, "static");
    }
    return PDB_STR("");
}

static bool has_line(const struct cli_file *file, struct pdb_str line)
{
    return file && pdb_strs_has(&file->lines, line);
}

/* Edits to the constants of its file that the grown lines use. */
static enum pdb_status add_constants(const struct study *study, struct cli_touches *out,
                                     struct pdb_error *err)
{
    const struct cli_evidence *evidence = study->evidence;
    const struct cli_side_code *sides = study->function->sides;
    const struct cli_file *file = sides[PDB_NEW].place.file;
    for (size_t i = 0, followed = 0; i < file->lines.count && followed < MOST_CONSTANTS; i++) {
        struct pdb_str name = constant_in(study, file, i);
        struct cli_edits edits = {0};
        if (!name.len || has_line(sides[PDB_BASELINE].place.file, file->lines.at[i]))
            continue;
        followed++;
        PDB_TRY(cli_git_edits(evidence->git, evidence->revisions[PDB_BASELINE].commit,
                              evidence->revisions[PDB_NEW].commit, file,
                              (struct cli_range){i + 1, i + 1}, &edits, err));
        struct cli_code code = cli_code_of(study->arena, study->path, file->lines.at[i]);
        for (const struct cli_edit *edit = edits.at; edit < edits.at + edits.count; edit++) {
            struct change change = change_of(study, edit);
            if (change.removed && authorship(&change, &code) > 0)
                PDB_PUSH(
                    study->arena, *out,
                    (struct cli_touch){*edit, CONSTANT,
                                       pdb_format(study->arena, "changed %.*s at %.*s:%zu, used by",
                                                  PDB_FMT(name), PDB_FMT(study->path), i + 1)});
        }
    }
    return PDB_OK;
}

enum pdb_status cli_touches_of(const struct cli_evidence *evidence,
                               const struct cli_function *function, struct pdb_str callee,
                               struct cli_touches *out, struct pdb_error *err)
{
    const struct cli_place *place = &function->sides[PDB_NEW].place;
    struct pdb_strs old_text = cli_text_at(&function->sides[PDB_BASELINE].place);
    struct study study = {evidence->git->arena, evidence,          function,
                          !callee.len,          place->file->path, cli_text_at(place)};
    struct cli_edits edits = {0};
    study.codes = codes_of(&study, study.text, true);
    study.baseline = codes_of(&study, old_text, true);
    share_growth(&study);
    share_among_calls(&study, cli_short_name(callee));
    gather_names(&study);
    struct codes before = codes_of(&study, old_text, false),
                 after = codes_of(&study, study.text, false);
    if (!are_alike(&before, &after, false)) /* else whatever was done to it has been undone */
        PDB_TRY(find_edits(&study, &edits, err));
    fill_merges(&study, &edits);
    *out = (struct cli_touches){0};
    for (size_t i = 0; i < edits.count; i++)
        PDB_PUSH(study.arena, *out, weigh(&study, &edits.at[i]));
    return add_constants(&study, out, err);
}
