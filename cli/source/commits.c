#include "cli/source/commits.h"

#include <math.h>

#include "cli/source/touch.h"
#include "db/text/units.h"
#include "query/render/common/words.h"

/* Each function that has changed takes a run of `git log`, and each with no file one of `git grep`.
 */
enum { MOST_FUNCTIONS = 50 };
/* A commit that explains less of any rise has not touched what grew. */
#define LEAST_STRENGTH 0.18
/* A caller and its callee share one rise, so a commit that touches both is not twice as likely. */
#define FOR_OTHER_FUNCTIONS 0.1
/* A second commit that scores this much of the first's is named too. */
#define CLOSE 0.9

static int most_credit_first(const void *a, const void *b, void *result)
{
    const struct cli_function *x = a, *y = b;
    int order =
        PDB_ORDER(cli_number_in(result, "credit", y->row), cli_number_in(result, "credit", x->row));
    return order ? order : pdb_str_compare(x->name, y->name);
}

static int likeliest_first(const void *a, const void *b, void *unused)
{
    const struct cli_commit *x = a, *y = b;
    (void)unused;
    int order = PDB_ORDER(y->score + FOR_OTHER_FUNCTIONS * y->other_scores,
                          x->score + FOR_OTHER_FUNCTIONS * x->other_scores);
    return order ? order : pdb_str_compare(x->id, y->id);
}

static void add_commit(struct pdb_arena *arena, struct cli_commits *commits, struct cli_commit new)
{
    for (struct cli_commit *old = commits->at; old < commits->at + commits->count; old++) {
        if (!pdb_str_equal(old->id, new.id))
            continue;
        new.other_scores = old->other_scores = old->other_scores + fmin(old->score, new.score);
        *old = new.score > old->score ? new : *old;
        return;
    }
    PDB_PUSH(arena, *commits, new);
}

static enum pdb_status add_touches(struct pdb_arena *arena, const struct cli_evidence *evidence,
                                   const struct cli_function *function, struct cli_commits *commits,
                                   struct pdb_error *err)
{
    const struct pdb_result *result = evidence->result;
    size_t row = function->row;
    struct pdb_str callee = pdb_text_in(result, "callee", row);
    struct cli_touches touches;
    PDB_TRY(cli_touches_of(evidence, function, callee, &touches, err));
    for (const struct cli_touch *touch = touches.at; touch < touches.at + touches.count; touch++) {
        if (touch->weight * cli_number_in(result, "strength", row) < LEAST_STRENGTH)
            continue;
        struct pdb_buf reason = {.arena = arena};
        pdb_buf_printf(&reason, "%.*s %.*s", PDB_FMT(touch->how), PDB_FMT(function->name));
        if (callee.len)
            pdb_buf_printf(&reason, ", a caller of %.*s", PDB_FMT(callee));
        add_commit(arena, commits,
                   (struct cli_commit){
                       touch->edit.commit, touch->edit.subject, touch->edit.author, function->name,
                       pdb_buf_view(&reason), cli_number_in(result, "growth", row),
                       touch->weight * cli_number_in(result, "credit", row), .row = row});
    }
    return PDB_OK;
}

static struct pdb_str name_likeliest(struct pdb_arena *arena, const struct cli_commits *commits)
{
    const struct cli_commit *first = commits->at;
    struct pdb_buf text = {.arena = arena};
    pdb_buf_printf(&text, "The likeliest commit is %.*s \"%.*s\" by %.*s, which %s.",
                   PDB_SHORT_COMMIT, first->id.ptr, PDB_FMT(first->subject), PDB_FMT(first->author),
                   first->reason.ptr);
    if (commits->count > 1 && first[1].score >= CLOSE * first->score)
        pdb_buf_printf(&text, " About as likely is %.*s \"%.*s\".", PDB_SHORT_COMMIT,
                       first[1].id.ptr, PDB_FMT(first[1].subject));
    return pdb_buf_view(&text);
}

/* How far the search came. */
enum reach { NO_GROWTH, NO_FILES, NO_PLACES, SEARCHED };

static enum pdb_status say_why_none(struct pdb_arena *arena, const struct cli_evidence *evidence,
                                    enum reach reach, struct pdb_str *out, struct pdb_error *err)
{
    const struct cli_revision *base = &evidence->revisions[PDB_BASELINE], *new = base + 1;
    int64_t count;
    PDB_TRY(cli_git_count(evidence->git, base->commit, new->commit, &count, err));
    if (reach == NO_GROWTH)
        *out = PDB_STR("No commit is named, as no function grew beyond noise; `commits for RE` "
                       "looks at one all the same.");
    else if (strcmp(base->commit, new->commit) == 0)
        *out =
            pdb_format(arena, CLI_NO_COMMIT_TOUCHED ": both sides ran %.*s.", PDB_FMT(new->name));
    else if (!count)
        *out = pdb_format(arena, "No commit is named, as %.*s is older than %.*s.",
                          PDB_FMT(new->name), PDB_FMT(base->name));
    else if (reach == NO_FILES)
        *out = PDB_STR("No commit is named, as the profiles give no files, and that code was not "
                       "found by name.");
    else if (reach == NO_PLACES)
        *out = pdb_format(arena, "No commit is named, as that code is not in the checkout at %.*s.",
                          PDB_FMT(new->name));
    else
        *out = pdb_format(arena, CLI_NO_COMMIT_TOUCHED ", of %s from %.*s to %.*s.",
                          pdb_plural(arena, (uint64_t)count, "commit").ptr, PDB_FMT(base->name),
                          PDB_FMT(new->name));
    return PDB_OK;
}

enum pdb_status cli_rank_commits(struct pdb_arena *arena, const struct cli_evidence *evidence,
                                 double least, struct cli_commits *out, struct pdb_error *err)
{
    *out = (struct cli_commits){0};
    if (!evidence->git) {
        out->sentence = pdb_format(arena, "No commit is named: %s.", evidence->problem.message);
        return PDB_OK;
    }
    struct cli_functions functions = cli_functions_of(arena, evidence);
    enum reach reach = functions.count ? NO_FILES : NO_GROWTH;
    pdb_sort(functions.at, functions.count, sizeof *functions.at, most_credit_first,
             (void *)evidence->result);
    for (size_t i = 0, searched = 0; i < functions.count && searched < MOST_FUNCTIONS; i++) {
        struct cli_function *function = &functions.at[i];
        const struct cli_side_code *new = &function->sides[PDB_NEW];
        PDB_TRY(cli_place_function(evidence, function, err));
        reach = PDB_MAX(reach, new->place.file          ? SEARCHED
                               : new->sighting.path.len ? NO_PLACES
                                                        : NO_FILES);
        searched += new->place.file || !new->sighting.path.len;
        if (!new->place.file || cli_number_in(evidence->result, "credit", function->row) < least)
            continue;
        PDB_TRY(add_touches(arena, evidence, function, out, err));
    }
    pdb_sort(out->at, out->count, sizeof *out->at, likeliest_first, NULL);
    if (!out->count)
        return say_why_none(arena, evidence, reach, &out->sentence, err);
    out->sentence = name_likeliest(arena, out);
    return PDB_OK;
}
