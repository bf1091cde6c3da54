#include "cli/source/source.h"

#include "cli/source/commits.h"
#include "cli/source/listing.h"
#include "cli/source/syntax.h"
#include "grammar/parse.h"
#include "grammar/print.h"
#include "query/render/common/words.h"

enum { DEFAULT_COMMITS = 10 };
/* Where everything rose, one hot function among many does not explain it. */
#define PART_OF_EVERYTHING 0.5

static union pdb_cell *add_texts(struct pdb_arena *arena, struct pdb_result *result,
                                 const char *name)
{
    return pdb_result_add_field(arena, result, pdb_str_of(name), PDB_FIELD_TEXT, false);
}

/* A commit with no id gives nulls. */
static void show_authors(struct pdb_arena *arena, const struct cli_commit *commits,
                         struct pdb_result *out)
{
    union pdb_cell *id = add_texts(arena, out, "commit"),
                   *subject = add_texts(arena, out, "subject");
    union pdb_cell *author = add_texts(arena, out, "author");
    for (size_t row = 0; row < out->rows; row++) {
        id[row] = cli_text_cell(arena, commits[row].id);
        subject[row] = cli_text_cell(arena, commits[row].subject);
        author[row] = cli_text_cell(arena, commits[row].author);
    }
}

/* The sentence follows the verdict, and comes before what to do next. */
static void add_to_verdict(struct pdb_arena *arena, const struct cli_commits *commits,
                           struct pdb_trust *trust)
{
    struct pdb_str verdict = pdb_words_verdict(trust);
    struct pdb_buf summary = {.arena = arena};
    pdb_buf_str(&summary, verdict);
    pdb_buf_char(&summary, ' ');
    pdb_buf_str(&summary, commits->sentence);
    pdb_buf_str(&summary, pdb_str_slice(trust->summary, verdict.len, trust->summary.len));
    trust->summary = pdb_buf_view(&summary);
    trust->commit = commits->count ? commits->at[0].id : PDB_STR("");
}

static struct pdb_trust *trust_of(struct pdb_result *result, size_t part)
{
    return result->parts.count ? &result->parts.at[part].trust : &result->trust;
}

static enum pdb_status show_commits(struct pdb_arena *arena, const struct cli_gathered *gathered,
                                    size_t limit, struct pdb_result *out, struct pdb_error *err)
{
    PDB_VEC(struct cli_commit) rows = {0};
    for (size_t part = 0; part < gathered->parts.count && !out->refused; part++) {
        struct cli_commits commits;
        PDB_TRY(cli_rank_commits(arena, &gathered->parts.at[part], 0, &commits, err));
        add_to_verdict(arena, &commits, trust_of(out, part));
        for (size_t i = 0; i < PDB_MIN(commits.count, limit); i++)
            PDB_PUSH(arena, rows, commits.at[i]);
        out->rows_cut += commits.count - PDB_MIN(commits.count, limit);
    }
    out->rows = rows.count;
    if (out->each.len) {
        const struct pdb_field *label = gathered->result.fields.at;
        union pdb_cell *values =
            pdb_result_add_field(arena, out, label->name, PDB_FIELD_TEXT, false);
        out->fields.at[0].is_label = true;
        for (size_t row = 0; row < rows.count; row++)
            values[row] = label->cells[rows.at[row].row];
    }
    show_authors(arena, rows.at, out);
    union pdb_cell *name = add_texts(arena, out, "name");
    union pdb_cell *delta =
        pdb_result_add_field(arena, out, PDB_STR("delta"), PDB_FIELD_AMOUNT, true);
    union pdb_cell *reason = add_texts(arena, out, "reason");
    for (size_t row = 0; row < rows.count; row++) {
        name[row] = cli_text_cell(arena, rows.at[row].name);
        delta[row].real = rows.at[row].delta;
        reason[row] = cli_text_cell(arena, rows.at[row].reason);
    }
    return PDB_OK;
}

static enum pdb_status show_source(struct pdb_arena *arena, const struct cli_gathered *gathered,
                                   struct pdb_result *out, struct pdb_error *err)
{
    struct cli_listing listing = {0};
    for (size_t part = 0; part < gathered->parts.count; part++) {
        const struct cli_evidence *evidence = &gathered->parts.at[part];
        PDB_TRY(cli_list_source(arena, evidence, &listing, err));
        if (!evidence->git)
            PDB_PUSH(arena, out->warnings,
                     pdb_format(arena, "no text for %s: %s",
                                pdb_words_part(arena, out, &out->parts.at[part]).ptr,
                                evidence->problem.message));
    }
    for (size_t i = 0; i < listing.warnings.count; i++)
        PDB_PUSH(arena, out->warnings, listing.warnings.at[i]);
    cli_show_listing(arena, &listing, &gathered->result, out);
    return PDB_OK;
}

static enum pdb_status run_view(struct cli_inquiry *inquiry, const struct pdb_statement *statement,
                                struct pdb_result *out, struct pdb_error *err)
{
    const struct pdb_view *view = &statement->view;
    struct cli_gathered gathered;
    if (!cli_has_sources(&inquiry->sources)) {
        pdb_fail(err, PDB_BAD_QUERY, "'%s' needs a git checkout; give --source DIR",
                 pdb_view_name(view->kind));
        return pdb_error_place(err, view->span.offset, view->span.length);
    }
    PDB_TRY(cli_gather(inquiry, *statement, NULL, &gathered, err));
    bool any = false;
    for (size_t part = 0; part < gathered.parts.count; part++)
        any |= gathered.parts.at[part].git != NULL;
    if (!any)
        return (*err = gathered.parts.at[0].problem).status;
    *out = gathered.result;
    out->rows = out->rows_cut = 0;
    memset(&out->fields, 0, sizeof out->fields);
    if (view->kind == PDB_VIEW_SOURCE)
        return show_source(inquiry->arena, &gathered, out, err);
    return show_commits(inquiry->arena, &gathered, view->limit ? view->limit : DEFAULT_COMMITS, out,
                        err);
}

/* A report is worth having without its commits, so a failure becomes their sentence. */
static enum pdb_status excuse(struct pdb_arena *arena, enum pdb_status status,
                              const struct pdb_error *err, struct cli_commits *commits)
{
    if (status == PDB_OK || status == PDB_STOPPED || status == PDB_NO_MEMORY)
        return status;
    *commits = (struct cli_commits){.sentence =
                                        pdb_format(arena, "No commit is named: %s.", err->message)};
    return PDB_OK;
}

static struct pdb_str only_that_name(struct pdb_arena *arena, struct pdb_str name)
{
    struct pdb_buf pattern = {.arena = arena};
    pdb_buf_char(&pattern, '^');
    for (size_t i = 0; i < name.len; i++) {
        pdb_buf_text(&pattern, cli_is_name_character(name.ptr[i]) ? "" : "\\");
        pdb_buf_char(&pattern, name.ptr[i]);
    }
    pdb_buf_char(&pattern, '$');
    return pdb_buf_view(&pattern);
}

static enum pdb_status search_finding(struct cli_inquiry *inquiry,
                                      const struct pdb_result *findings, size_t row,
                                      struct cli_commits *out, struct pdb_error *err)
{
    struct pdb_arena *arena = inquiry->arena;
    struct pdb_str name = pdb_text_in(findings, "name", row);
    struct pdb_str versions[] = {pdb_text_in(findings, "from_version", row),
                                 pdb_text_in(findings, "to_version", row)};
    struct pdb_source text = {.text = pdb_text_in(findings, "statement", row)};
    struct pdb_script script;
    struct cli_gathered gathered;
    PDB_TRY(pdb_parse_script(arena, &(struct pdb_scope){arena}, &text, &script, err));
    if (script.count != 1)
        return pdb_fail(err, PDB_BAD_QUERY, "the finding has no statement");
    struct pdb_statement statement = script.at[0];
    if (!statement.diff) { /* a leak's series, whose last stage keeps only that function */
        if (pdb_str_equal(versions[PDB_BASELINE], versions[PDB_NEW]))
            return pdb_fail(err, PDB_NO_MATCH, "it did not begin with a deploy");
        statement.diff = true;
        statement.sides[PDB_NEW] = statement.sides[PDB_BASELINE];
        statement.stages.count -= statement.stages.count > 0;
    }
    statement.view = (struct pdb_view){PDB_VIEW_COMMITS,
                                       .pattern = name.len ? only_that_name(arena, name) : name};
    PDB_TRY(cli_gather(inquiry, statement, versions, &gathered, err));
    double everything = pdb_amount_number(gathered.result.sets[PDB_BASELINE].total) *
                        cli_number_in(findings, "cost_percent", row) / 100;
    return cli_rank_commits(arena, gathered.parts.at,
                            name.len ? 0 : PART_OF_EVERYTHING * everything, out, err);
}

enum pdb_status cli_name_commits(struct cli_inquiry *inquiry, struct pdb_result *findings,
                                 struct pdb_error *err)
{
    struct pdb_arena *arena = inquiry->arena;
    const struct pdb_field *detail = pdb_result_field(findings, "detail");
    if (!cli_has_sources(&inquiry->sources) || !detail)
        return PDB_OK;
    struct cli_commit *likeliest = PDB_ARRAY(arena, struct cli_commit, findings->rows);
    struct pdb_strs unserved = {0};
    for (size_t row = 0; row < findings->rows; row++) {
        struct cli_commits commits = {0};
        struct pdb_str service = pdb_text_in(findings, "service", row);
        if (!cli_folder_of(&inquiry->sources, service)) {
            PDB_PUSH(arena, unserved, service);
            continue;
        }
        PDB_TRY(
            excuse(arena, search_finding(inquiry, findings, row, &commits, err), err, &commits));
        likeliest[row] = commits.count ? commits.at[0] : likeliest[row];
        detail->cells[row] = cli_text_cell(
            arena, pdb_format(arena, "%.*s %.*s", PDB_FMT(pdb_text_in(findings, "detail", row)),
                              PDB_FMT(commits.sentence)));
    }
    pdb_strs_sort_unique(&unserved);
    for (size_t i = 0; i < unserved.count; i++)
        PDB_PUSH(arena, findings->warnings,
                 pdb_format(arena, CLI_NO_CHECKOUT, PDB_FMT(unserved.at[i])));
    show_authors(arena, likeliest, findings);
    return PDB_OK;
}

static enum pdb_status search_part(struct cli_inquiry *inquiry, struct pdb_statement statement,
                                   const struct pdb_result *result, size_t part,
                                   struct cli_commits *out, struct pdb_error *err)
{
    struct cli_gathered gathered;
    for (size_t side = 0; side < PDB_SIDES && result->parts.count; side++)
        pdb_require_label(inquiry->arena, &statement.sides[side], result->each,
                          result->parts.at[part].value);
    statement.settings.each = PDB_STR("");
    statement.view = (struct pdb_view){PDB_VIEW_COMMITS};
    PDB_TRY(cli_gather(inquiry, statement, NULL, &gathered, err));
    return cli_rank_commits(inquiry->arena, gathered.parts.at, 0, out, err);
}

/* `results` are of one statement and one snapshot, and so have the same parts. */
static enum pdb_status name_in_verdicts(struct cli_inquiry *inquiry,
                                        const struct pdb_statement *statement,
                                        struct pdb_result *results, size_t count,
                                        struct pdb_error *err)
{
    for (size_t part = 0; part < PDB_MAX(results->parts.count, 1); part++) {
        struct cli_commits commits = {0};
        if (trust_of(results, part)->verdict != PDB_VERDICT_REGRESSED)
            continue;
        PDB_TRY(excuse(inquiry->arena,
                       search_part(inquiry, *statement, results, part, &commits, err), err,
                       &commits));
        for (size_t i = 0; i < count; i++)
            if (results[i].parts.count == results->parts.count)
                add_to_verdict(inquiry->arena, &commits, trust_of(&results[i], part));
    }
    return PDB_OK;
}

enum pdb_status cli_run_with_source(struct cli_inquiry *inquiry,
                                    const struct pdb_statement *statement,
                                    const struct pdb_shapes *shapes, struct pdb_result *out,
                                    struct pdb_error *err)
{
    struct cli_client *client = inquiry->client;
    bool has_sources = cli_has_sources(&inquiry->sources);
    if (pdb_view_needs_git(statement->view.kind)) {
        PDB_TRY(run_view(inquiry, statement, out, err));
    } else {
        PDB_TRY(
            client->ops->run(client, inquiry->arena, inquiry->engine, statement, shapes, out, err));
        if (has_sources && inquiry->sources.in_verdicts && statement->diff)
            return name_in_verdicts(inquiry, statement, out, shapes->count, err);
        if (!has_sources || statement->view.kind != PDB_VIEW_REGRESSIONS)
            return PDB_OK;
        PDB_TRY(cli_name_commits(inquiry, out, err));
    }
    /* These rows are the same in every shape. Only the warnings are added to later. */
    for (size_t i = 1; i < shapes->count; i++) {
        out[i] = out[0];
        out[i].warnings.capacity = out->warnings.count;
        out[i].warnings.at = pdb_copy(inquiry->arena, out->warnings.at, out->warnings.count,
                                      sizeof *out->warnings.at);
    }
    return PDB_OK;
}
