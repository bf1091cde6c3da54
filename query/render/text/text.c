/* Text for a terminal: what was selected, how far to trust it, and the table. */
#include "db/text/utf8.h"
#include "query/render/common/finding.h"
#include "query/render/common/renderers.h"
#include "query/render/common/words.h"
#include "query/render/text/table.h"

struct page {
    struct pdb_buf *out;
    const struct pdb_result *result;
    const struct pdb_render_options *options;
};

/* Wraps at the terminal's width, if there is one. Later lines hang a little further in. */
static void put_paragraph(const struct page *page, size_t indent, struct pdb_str text,
                          const char *style)
{
    size_t width = page->options->width;
    text = pdb_printable(page->out->arena, text);
    for (size_t margin = indent; text.len; margin = indent + 2) {
        struct pdb_str line = pdb_take_line(&text, width > margin ? width - margin : SIZE_MAX);
        pdb_put_repeated(page->out, " ", margin);
        pdb_put_styled(page->out, line, style, page->options);
        pdb_buf_char(page->out, '\n');
    }
}

static const char *verdict_style(enum pdb_verdict verdict, enum pdb_palette palette)
{
    if (verdict == PDB_VERDICT_REGRESSED)
        return "1;31";
    if (verdict == PDB_VERDICT_IMPROVED)
        return palette == PDB_PALETTE_GREEN ? "1;32" : "1;94";
    return verdict == PDB_VERDICT_UNCHANGED || verdict == PDB_VERDICT_MIXED ? "1" : "1;33";
}

static void put_sets(const struct page *page)
{
    const struct pdb_result *result = page->result;
    for (size_t side = 0; side < (result->diff ? PDB_SIDES : 1); side++) {
        struct pdb_buf line = {.arena = page->out->arena};
        if (result->diff)
            pdb_buf_printf(&line, "%-9s ", pdb_side_name(side));
        pdb_buf_str(&line, pdb_words_source(line.arena, result, result->sets, side));
        if (side == PDB_NEW)
            pdb_buf_str(&line, pdb_words_compared(line.arena, result, &result->trust));
        put_paragraph(page, 0, pdb_buf_view(&line), "2");
    }
}

static void put_checks(const struct page *page, const struct pdb_trust *trust, size_t indent)
{
    struct pdb_arena *arena = page->out->arena;
    for (size_t i = 0; i < trust->checks.count; i++) {
        const struct pdb_check *check = &trust->checks.at[i];
        bool failed = check->status == PDB_CHECK_FAIL, warned = check->status == PDB_CHECK_WARN;
        put_paragraph(page, indent, pdb_words_check(arena, check),
                      failed   ? "31"
                      : warned ? "33"
                               : NULL);
        if (check->fix.len)
            put_paragraph(page, indent + 2, check->fix, NULL);
    }
}

static void put_method(const struct page *page, const struct pdb_trust *trust, size_t indent)
{
    put_paragraph(page, indent, pdb_words_method(page->out->arena, trust), NULL);
    put_checks(page, trust, indent);
}

static void put_parts(const struct page *page)
{
    const struct pdb_result *result = page->result;
    struct pdb_arena *arena = page->out->arena;
    for (size_t i = 0; i < result->parts.count; i++) {
        const struct pdb_part *part = &result->parts.at[i];
        struct pdb_buf line = {.arena = arena};
        pdb_buf_printf(&line, "%s  ", pdb_words_part(arena, result, part).ptr);
        pdb_buf_str(&line, pdb_words_verdict(&part->trust));
        pdb_buf_char(&line, ' ');
        pdb_buf_str(&line, pdb_words_overall(arena, result, part->sets, &part->trust));
        pdb_buf_text(page->out, i == 0 ? "\n" : "");
        put_paragraph(page, 0, pdb_buf_view(&line), NULL);
        if (pdb_is_explained(result))
            put_method(page, &part->trust, 2);
    }
}

/* Five lines at most: the verdict, the total, the two sides, and what to do. */
static void put_verdict(const struct page *page)
{
    const struct pdb_result *result = page->result;
    const struct pdb_trust *trust = &result->trust;
    struct pdb_arena *arena = page->out->arena;
    put_paragraph(page, 0, pdb_words_verdict(trust),
                  verdict_style(trust->verdict, page->options->palette));
    put_paragraph(page, 0, pdb_words_overall(arena, result, result->sets, trust), NULL);
    put_sets(page);
    put_paragraph(page, 0, pdb_words_next(arena, result), NULL);
    if (pdb_is_explained(result) && !result->parts.count) {
        pdb_buf_char(page->out, '\n');
        put_method(page, trust, 0);
    }
    put_parts(page);
}

static void put_rows(const struct page *page)
{
    const struct pdb_result *result = page->result;
    pdb_buf_char(page->out, '\n');
    if (!result->rows) {
        pdb_buf_text(page->out, "No rows.\n");
        return;
    }
    if (result->view == PDB_VIEW_SERIES)
        pdb_put_chart(page->out, result, page->options);
    if (result->view == PDB_VIEW_SOURCE) {
        pdb_put_listing(page->out, result, page->options);
    } else {
        struct pdb_table table = pdb_table_of(page->out->arena, result, page->options);
        pdb_put_table(page->out, &table, page->options);
    }
    put_paragraph(page, 0, pdb_words_rows_cut(page->out->arena, result), "2");
}

static void put_findings(const struct page *page)
{
    struct pdb_buf *out = page->out;
    pdb_buf_printf(out, "\n%s.\n", pdb_words_findings(out->arena, page->result).ptr);
    for (size_t row = 0; row < page->result->rows; row++) {
        struct pdb_finding_words words = pdb_words_finding(out->arena, page->result, row);
        pdb_buf_char(out, '\n');
        put_paragraph(page, 0,
                      pdb_format(out->arena, "%s %s: %.*s", words.cost.ptr, words.where.ptr,
                                 PDB_FMT(words.name.len ? words.name : PDB_STR("everything"))),
                      "1;31");
        put_paragraph(page, 2,
                      pdb_format(out->arena, "%.*s  %s", PDB_FMT(words.chart), words.what.ptr),
                      NULL);
        put_paragraph(page, 2, words.detail, NULL);
        pdb_buf_text(out, "  "); /* it is there to be copied, so it is not wrapped */
        pdb_put_styled(out, pdb_printable(out->arena, words.statement), "2", page->options);
        pdb_buf_char(out, '\n');
    }
    put_paragraph(page, 0, pdb_words_rows_cut(out->arena, page->result), "2");
}

static void put_steps(const struct page *page)
{
    const struct pdb_result *result = page->result;
    int width = 0;
    for (size_t i = 0; i < result->steps.count; i++)
        width = PDB_MAX(width, (int)strlen(result->steps.at[i].name));
    for (size_t i = 0; i < result->steps.count; i++) {
        const struct pdb_step *step = &result->steps.at[i];
        pdb_buf_printf(page->out, "%s%-*s %9.2f ms%s", i ? "" : "\n", width, step->name,
                       (double)step->elapsed / PDB_MILLISECOND, step->detail.len ? "  " : "");
        pdb_put_printable(page->out, step->detail);
        pdb_buf_char(page->out, '\n');
    }
}

enum pdb_status pdb_render_text(const struct pdb_result *result,
                                const struct pdb_render_options *options, struct pdb_buf *out,
                                struct pdb_error *err)
{
    (void)err;
    struct page page = {out, result, options};
    (result->trust.verdict == PDB_VERDICT_NONE ? put_sets : put_verdict)(&page);
    if (result->view == PDB_VIEW_REGRESSIONS)
        put_findings(&page);
    else if (!result->refused)
        put_rows(&page);
    put_steps(&page);
    return PDB_OK;
}
